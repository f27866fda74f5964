package suite

import (
	"regexp"
	"strings"
	"time"

	"github.com/fanloft/fanloft/runner/check"
)

const maxExitCode = 255

func (p *planner) checks(entries []opt[checkEntry]) []check.Check {
	var checks []check.Check
	for _, e := range entries {
		if e.Bad {
			continue
		}
		if subject := p.subject(e); subject != "" {
			c := e.Value.check(subject)
			if why := flaw(c, e.Value); why != "" {
				p.Add(e.Line, "%s", why)
			}
			checks = append(checks, c)
		}
	}
	return checks
}

// subject returns the key that says what a check is about, provided that
// there is just one and that the other keys go with it.
func (p *planner) subject(item opt[checkEntry]) string {
	e := item.Value
	var all, written []string
	for _, s := range []struct {
		key string
		set bool
	}{
		{"command", e.Command.Set}, {"file", e.File.Set}, {"message", e.Message.Set}, {"tool", e.Tool.Set},
		{"tokens", e.Tokens.Set}, {"cost", e.Cost.Set}, {"time", e.Time.Set},
		{"subagents", e.Subagents.Set}, {"prompts", e.Prompts.Set}, {"metric", e.Metric.Set},
	} {
		if all = append(all, s.key); s.set {
			written = append(written, s.key)
		}
	}
	switch {
	case len(written) == 0:
		p.Add(item.Line, "a check needs one of %s", strings.Join(all, ", "))
		return ""
	case len(written) > 1:
		p.Add(item.Line, "%s are separate checks; start each with its own dash", strings.Join(written, " and "))
		return ""
	}
	counted := e.Tool.Set || e.Metric.Set
	if !p.only("a "+written[0]+" check",
		use{"exit", e.Exit.Mark, e.Command.Set}, use{"timeout", e.Timeout.Mark, e.Command.Set},
		use{"absent", e.Absent.Mark, e.File.Set},
		use{"contains", e.Contains.Mark, e.File.Set}, use{"matches", e.Matches.Mark, e.File.Set},
		use{"called", e.Called.Mark, e.Tool.Set}, use{"min", e.Min.Mark, counted}, use{"max", e.Max.Mark, counted}) {
		return ""
	}
	return written[0]
}

func (e checkEntry) check(subject string) check.Check {
	c := check.Check{
		Name:    e.Name,
		Command: e.Command.Value, Exit: int(e.Exit.Value), Timeout: e.Timeout.Value,
		File: e.File.Value, Absent: e.Absent.Value,
		Message: e.Message.Set, Tool: e.Tool.Value, Metric: e.Metric.Value,
		Contains: e.Contains.Or(e.Message.Value.Contains).Value,
		Matches:  e.Matches.Or(e.Message.Value.Matches).Value,
	}
	whole := func(n int64) float64 { return float64(n) }
	same := func(n float64) float64 { return n }
	switch subject {
	case "tool", "metric":
		c.Min, c.Max = bounds[float64]{e.Min, e.Max}.as(same)
	case "cost":
		c.Measure = subject
		c.Min, c.Max = e.Cost.Value.as(same)
	case "time":
		c.Measure = subject
		c.Min, c.Max = e.Time.Value.as(time.Duration.Seconds)
	case "tokens", "subagents", "prompts":
		c.Measure = subject
		c.Min, c.Max = e.Tokens.Or(e.Subagents).Or(e.Prompts).Value.as(whole)
	}
	if e.Called.Set && !e.Called.Value {
		c.Max = new(0.0)
	}
	return c
}

func (b bounds[T]) as(number func(T) float64) (least, most *float64) {
	if b.Min.Set {
		least = new(number(b.Min.Value))
	}
	if b.Max.Set {
		most = new(number(b.Max.Value))
	}
	return least, most
}

// flaw says why a check could never fail, or never pass.
func flaw(c check.Check, e checkEntry) string {
	aboutText := c.Contains != "" || c.Matches != ""
	switch {
	case c.Measure == "" && !c.Message && strings.TrimSpace(c.Command+c.File+c.Tool+c.Metric) == "":
		return "the check is empty"
	case e.Exit.Value > maxExitCode:
		return "exit must be at most 255"
	case c.Message && !aboutText:
		return "a message check needs contains or matches"
	case (e.Contains.Set || e.Matches.Set) && !aboutText:
		return "contains and matches cannot be empty"
	case c.Absent && aboutText:
		return "a file that is absent cannot also hold text"
	case e.Called.Set && (e.Min.Set || e.Max.Set):
		return "a tool check has either called, or min and max"
	case (c.Measure != "" || c.Metric != "") && c.Min == nil && c.Max == nil:
		return "the check needs min or max"
	case c.Min != nil && c.Max != nil && *c.Min > *c.Max:
		return "min is more than max"
	}
	if _, err := regexp.Compile(c.Matches); err != nil {
		return "matches is not a regular expression: " + quote(strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return ""
}
