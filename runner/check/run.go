package check

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// Facts is what there is to know about a finished case, live or stored.
type Facts struct {
	// Case must not change while the checks are made.
	Case    *state.Case
	Journal journal.Reader
	// Time is how long the agent ran.
	Time time.Duration

	// Commands run and files are read on Host, in Dir, with Env on top of the
	// host's own variables.
	Host drivers.Host
	Dir  string
	Env  []string
	// Unusable, if set, says why the workspace cannot serve to read a file, or
	// with no file to run a command. It returns nil if it can.
	Unusable func(file string) error

	// A judge runs on Local, and keeps its files in Folder. OnSpend is told
	// what it used.
	Local   drivers.Host
	Folder  string
	OnSpend func(*drivers.Spend)
}

// Run makes the checks in order, and returns a result for each.
func Run(ctx context.Context, checks []Check, facts Facts) []journal.CheckResult {
	results := make([]journal.CheckResult, len(checks))
	for i, c := range checks {
		results[i] = journal.CheckResult(c.evaluate(ctx, facts))
		if c.Name != "" {
			results[i].Name = c.Name
		}
	}
	return results
}

// HasCommand reports whether making the checks may change the workspace.
func HasCommand(checks []Check) bool {
	return slices.ContainsFunc(checks, func(c Check) bool { return c.Command != "" })
}

// NeedWorkspace reports whether any of the checks runs a command or reads a file.
func NeedWorkspace(checks []Check) bool {
	return HasCommand(checks) || slices.ContainsFunc(checks, func(c Check) bool { return c.File != "" || c.Judge != nil && len(c.Judge.Files) > 0 })
}

func (c Check) evaluate(ctx context.Context, facts Facts) Result {
	switch {
	case c.Command != "":
		return c.command(ctx, facts)
	case c.File != "":
		return c.file(ctx, facts)
	case c.Message:
		return c.text(Result{Name: "final message", Expected: c.wanted()}, facts.Case.FinalMessage())
	case c.Messages:
		return c.messages(facts)
	case c.Tool != "":
		return c.tool(facts)
	case c.Metric != "":
		return c.metric(facts.Case.Metrics)
	case c.Judge != nil:
		return c.judge(ctx, facts)
	default:
		return c.measure(facts)
	}
}

func (r Result) verdict(passed bool, format string, args ...any) Result {
	r.Passed, r.Actual = passed, fmt.Sprintf(format, args...)
	return r
}

func (r Result) fault(format string, args ...any) Result {
	r.Fault = true
	return r.verdict(false, format, args...)
}
