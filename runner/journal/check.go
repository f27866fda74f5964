package journal

import (
	"slices"

	"github.com/fanloft/fanloft/drivers"
)

// A CheckResult is the verdict on one check.
type CheckResult struct {
	Name     string `json:"name"`
	Passed   bool   `json:"passed"`
	Expected string `json:"expected"`
	Actual   string `json:"actual"`
	// Fault is set when the check itself could not be made, which says
	// nothing about the agent.
	Fault bool `json:"fault,omitzero"`
	// Judge is set when a model gave the verdict.
	Judge *Judgement `json:"judge,omitzero"`
}

// AllPassed reports whether no check failed.
func AllPassed(results []CheckResult) bool {
	return !slices.ContainsFunc(results, func(r CheckResult) bool { return !r.Passed })
}

// A Judgement is how a model came to a check's verdict.
type Judgement struct {
	Agent string `json:"agent"`
	// Score is from 0 to 1, or nil if the judge gave none.
	Score   *float64 `json:"score"`
	Comment string   `json:"comment"`
	// Shown is the file that holds all that the judge was told, and its replies.
	Shown string `json:"shown,omitempty"`
}

// JudgeSpend is what a judge used, which is kept apart from the case's.
type JudgeSpend struct {
	Spend *drivers.Spend `json:"spend"`
}

func (*JudgeSpend) Kind() string { return "judge-spend" }
