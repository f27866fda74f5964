package check

import (
	"context"
	"fmt"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

// Facts is what there is to know about a finished case.
type Facts struct {
	// Commands run and files are read on Host, in Dir, with Env on top of the
	// host's own variables.
	Host drivers.Host
	Dir  string
	Env  []string

	// Message is the last one of the main agent.
	Message string
	// Tools and Actions count the calls of every agent, by name and by kind.
	Tools   map[string]int
	Actions map[drivers.ActionKind]int

	// Tokens and CostUSD are nil if unknown. CostPartial is set when some
	// calls have no price.
	Tokens      *int64
	CostUSD     *float64
	CostPartial bool

	Time      time.Duration
	Subagents int
	Prompts   int
	// Metrics is the object that the agent reported, or nil.
	Metrics drivers.JSON
}

// Run makes the checks in order, and returns a result for each.
func Run(ctx context.Context, checks []Check, facts Facts) []journal.CheckResult {
	results := make([]journal.CheckResult, len(checks))
	for i, c := range checks {
		results[i] = journal.CheckResult(c.judge(ctx, facts))
		if c.Name != "" {
			results[i].Name = c.Name
		}
	}
	return results
}

func (c Check) judge(ctx context.Context, facts Facts) Result {
	switch {
	case c.Command != "":
		return c.command(ctx, facts)
	case c.File != "":
		return c.file(ctx, facts)
	case c.Message:
		return c.text(Result{Name: "final message", Expected: c.wantedText()}, facts.Message)
	case c.Tool != "":
		return c.tool(facts)
	case c.Metric != "":
		return c.metric(facts.Metrics)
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
