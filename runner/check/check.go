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
	Name string `json:"name,omitzero"`

	// Exactly one of the following subjects is set.

	// Command is shell text, run in the workspace, that must exit with Exit.
	Command string `json:"command,omitzero"`
	Exit    int    `json:"exit,omitzero"`
	// Timeout bounds Command. Zero means ten minutes.
	Timeout time.Duration `json:"timeout,omitzero"`
	// File must exist, or be Absent, and hold what Contains and Matches say.
	File   string `json:"file,omitzero"`
	Absent bool   `json:"absent,omitzero"`
	// Message is set when Contains and Matches are about the final message.
	Message bool `json:"message,omitzero"`
	// Tool is a tool's name or a kind of action, whose calls Min and Max
	// bound. With neither, it must have been called.
	Tool string `json:"tool,omitzero"`
	// Measure is one of tokens, cost (dollars), time (seconds), subagents
	// and prompts, and Metric one that the agent reports. Min and Max bound them.
	Measure string `json:"measure,omitzero"`
	Metric  string `json:"metric,omitzero"`

	Contains string `json:"contains,omitzero"`
	// Matches is a regular expression, in which ^ and $ match at each line.
	Matches string   `json:"matches,omitzero"`
	Min     *float64 `json:"min,omitzero"`
	Max     *float64 `json:"max,omitzero"`
}

// A Result is the verdict on one check.
type Result journal.CheckResult
