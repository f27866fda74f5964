// Package check judges a finished case. Every check gets a verdict in bounded
// time and memory, and one that could not be made never passes.
package check

import (
	"time"

	"github.com/fanloft/fanloft/runner/internal/consult"
	"github.com/fanloft/fanloft/runner/journal"
)

// A Check is one expectation. Its JSON is how a run stores it.
type Check struct {
	// Name replaces the description that is made from the other fields.
	Name string `json:"name,omitzero"`

	// Exactly one of the following subjects is set.

	// Command is shell text, run in the workspace, that must exit with Exit.
	Command string `json:"command,omitzero"`
	Exit    int    `json:"exit,omitzero"`
	// File must exist, or be Absent, and hold Text.
	File   string `json:"file,omitzero"`
	Absent bool   `json:"absent,omitzero"`
	// Message is set when Text is about the final message, and Messages when it
	// is about all of them.
	Message  bool `json:"message,omitzero"`
	Messages bool `json:"messages,omitzero"`
	// Tool is a tool's name, a kind of action or *. Min and Max bound its calls
	// that suit Args, Result and Failed. With neither, there must be one.
	Tool   string `json:"tool,omitzero"`
	Args   Text   `json:"args,omitzero"`
	Result Text   `json:"result,omitzero"`
	Failed *bool  `json:"failed,omitzero"`
	// Measure is one of tokens, cost (dollars), time (seconds), subagents, prompts
	// and failed_calls, and Metric one that the agent reports. Min and Max bound them.
	Measure string `json:"measure,omitzero"`
	Metric  string `json:"metric,omitzero"`
	Judge   *Judge `json:"judge,omitzero"`

	Text
	// By narrows calls and messages to those of main, or of subagents.
	By  string   `json:"by,omitzero"`
	Min *float64 `json:"min,omitzero"`
	Max *float64 `json:"max,omitzero"`
	// Timeout bounds Command, and each reply of Judge. Zero is their default.
	Timeout time.Duration `json:"timeout,omitzero"`
}

// Text says what a text must hold. Empty fields ask nothing.
type Text struct {
	Contains string `json:"contains,omitzero"`
	// Matches is a regular expression, in which ^ and $ match at each line.
	Matches     string `json:"matches,omitzero"`
	NotContains string `json:"notContains,omitzero"`
}

// A Judge is an agent that scores the case by its Criteria.
type Judge struct {
	Criteria string `json:"criteria"`
	// Threshold is the lowest score that passes.
	Threshold float64 `json:"threshold"`
	// Files are paths in the workspace that it is shown.
	Files []string      `json:"files,omitzero"`
	Agent consult.Agent `json:"agent"`
}

// A Result is the verdict on one check.
type Result journal.CheckResult
