// Package check judges a finished case. Every check gets a verdict in bounded
// time and memory, and one that could not be made never passes.
package check

import (
	"time"

	"github.com/fanloft/fanloft/runner/journal"
)

// A Check is one expectation.
type Check struct {
	// Name replaces the description that is made from the other fields.
	Name string

	// Exactly one of the following subjects is set.

	// Command is shell text, run in the workspace, that must exit with Exit.
	Command string
	Exit    int
	// Timeout bounds Command. Zero means ten minutes.
	Timeout time.Duration
	// File must exist, or be Absent, and hold what Contains and Matches say.
	File   string
	Absent bool
	// Message is set when Contains and Matches are about the final message.
	Message bool
	// Tool is a tool's name or a kind of action, whose calls Min and Max
	// bound. With neither, it must have been called.
	Tool string
	// Measure is one of tokens, cost (dollars), time (seconds), subagents
	// and prompts, and Metric one that the agent reports. Min and Max bound them.
	Measure string
	Metric  string

	Contains string
	// Matches is a regular expression, in which ^ and $ match at each line.
	Matches  string
	Min, Max *float64
}

// A Result is the verdict on one check.
type Result journal.CheckResult
