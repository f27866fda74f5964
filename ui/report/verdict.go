package report

import (
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// Verdict is a case's outcome in a word or two.
func Verdict(c *state.Case) string {
	switch {
	case c.AtFault():
		return "fault"
	case c.Status == journal.Done && len(c.Checks) > 0 && c.Passed():
		return "passed"
	case (c.Status == journal.Done || c.Status == journal.Idle) && !c.Passed():
		return "failed checks"
	}
	return string(c.Status)
}

func failedChecks(c *state.Case) []journal.CheckResult {
	return slices.DeleteFunc(slices.Clone(c.Checks), func(r journal.CheckResult) bool { return r.Passed })
}

// causes says, in safe lines, why a case did not pass.
func causes(c *state.Case) []string {
	var all []string
	add := func(indent, s string) {
		for line := range strings.Lines(strings.TrimSpace(text.Clean(s))) {
			all = append(all, indent+strings.TrimSuffix(line, "\n"))
		}
	}
	add("", c.Reason)
	add("stderr: ", c.Stderr)
	for _, result := range failedChecks(c) {
		add("", "check failed: "+text.Line(result.Name))
		add("  ", "expected: "+result.Expected)
		add("  ", "actual:   "+result.Actual)
	}
	return all
}

// passedByJudges has a line for each pass that rests on a model's opinion.
func passedByJudges(c *state.Case) (lines []string) {
	for _, result := range c.Checks {
		if result.Judge != nil && result.Passed {
			lines = append(lines, brief(result.Name, subjectWidth)+": "+brief(result.Actual, causeWidth))
		}
	}
	return lines
}
