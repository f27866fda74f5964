// Package report writes a run as text: progress lines, summaries, JSON, JUnit
// and Markdown. All of it comes from the same fold as the screen, so none can
// disagree with it. What is unknown is never written as zero, and nothing that
// an agent printed can act on a terminal or break out of the format.
package report

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/fanloft/fanloft/runner/check"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// Unknown stands for a figure that nobody reported.
const Unknown = "–"

// Tokens writes a tally's tokens, with a trailing + if some are missing.
func Tokens(t state.Tally, unknown string) string {
	switch {
	case !t.Known:
		return unknown
	case t.Gaps:
		return text.Tokens(t.Usage.Total()) + "+"
	}
	return text.Tokens(t.Usage.Total())
}

// Cost writes a tally's cost, with a ~ if it is an estimate and a trailing +
// if it leaves something out.
func Cost(t state.Tally, unknown string) string {
	if !t.Priced {
		return unknown
	}
	cost := text.Dollars(t.USD)
	if t.Estimate {
		cost = "~" + cost
	}
	if t.PartlyPriced() {
		cost += "+"
	}
	return cost
}

// ResumeCommand returns the shell line that reopens a case's session in the
// agent's own interface, or "" if there is none.
func ResumeCommand(c *state.Case) string {
	switch {
	case len(c.ResumeCommand) == 0:
		return ""
	case c.Workspace.Dir == "":
		return ShellLine(c.ResumeCommand...)
	}
	return ShellLine("cd", c.Workspace.Dir) + " && " + ShellLine(c.ResumeCommand...)
}

// ShellLine quotes words so that a shell reads them as they are. The result
// holds printable characters only.
func ShellLine(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		// A NUL is the one thing that Quote refuses, and no argument can hold one.
		quoted[i], _ = syntax.Quote(strings.ReplaceAll(word, "\x00", ""), syntax.LangBash)
	}
	return strings.Join(quoted, " ")
}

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
	return c.Fault || len(failed) > 0 && !slices.ContainsFunc(failed, func(r check.Result) bool { return !r.Fault })
}

func failedChecks(c *state.Case) []check.Result {
	return slices.DeleteFunc(slices.Clone(c.Checks), func(r check.Result) bool { return r.Passed })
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

// brief is the start of a text on one safe line, at a cost that has a bound.
func brief(s string, width int) string {
	if limit := 8 * width; len(s) > limit {
		s = strings.ToValidUTF8(s[:limit], "") + "…"
	}
	return text.Cut(text.Line(s), width, "…")
}
