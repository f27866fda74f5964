package report

import (
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// verdict is a case's outcome in a word or two.
func verdict(c *state.Case) string {
	switch {
	case atFault(c):
		return "fault"
	case c.Status == journal.Done && len(c.Checks) > 0 && c.Passed():
		return "passed"
	case c.Status == journal.Done && !c.Passed():
		return "failed checks"
	}
	return string(c.Status)
}

// atFault reports whether it was the harness that kept a case from passing.
func atFault(c *state.Case) bool {
	failed := failedChecks(c)
	return c.Fault || len(failed) > 0 && !slices.ContainsFunc(failed, func(r journal.CheckResult) bool { return !r.Fault })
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
