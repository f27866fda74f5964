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
		if e.bad {
			continue
		}
		if subject := p.subject(e); subject != "" {
			c := e.value.check(subject)
			if why := flaw(c, e.value); why != "" {
				p.add(e.line, "%s", why)
			}
			checks = append(checks, c)
		}
	}
	return checks
}

// subject returns the key that says what a check is about, provided that
// there is just one and that the other keys go with it.
func (p *planner) subject(item opt[checkEntry]) string {
	e := item.value
	var all, written []string
	for _, s := range []struct {
		key string
		set bool
	}{
		{"command", e.Command.set}, {"file", e.File.set}, {"message", e.Message.set}, {"tool", e.Tool.set},
		{"tokens", e.Tokens.set}, {"cost", e.Cost.set}, {"time", e.Time.set},
		{"subagents", e.Subagents.set}, {"prompts", e.Prompts.set}, {"metric", e.Metric.set},
	} {
		if all = append(all, s.key); s.set {
			written = append(written, s.key)
		}
	}
	switch {
	case len(written) == 0:
		p.add(item.line, "a check needs one of %s", strings.Join(all, ", "))
		return ""
	case len(written) > 1:
		p.add(item.line, "%s are separate checks; start each with its own dash", strings.Join(written, " and "))
		return ""
	}
	counted := e.Tool.set || e.Metric.set
	if !p.only("a "+written[0]+" check",
		use{"exit", e.Exit.mark, e.Command.set}, use{"timeout", e.Timeout.mark, e.Command.set},
		use{"absent", e.Absent.mark, e.File.set},
		use{"contains", e.Contains.mark, e.File.set}, use{"matches", e.Matches.mark, e.File.set},
		use{"called", e.Called.mark, e.Tool.set}, use{"min", e.Min.mark, counted}, use{"max", e.Max.mark, counted}) {
		return ""
	}
	return written[0]
}

func (e checkEntry) check(subject string) check.Check {
	c := check.Check{
		Name:    e.Name,
		Command: e.Command.value, Exit: int(e.Exit.value), Timeout: e.Timeout.value,
		File: e.File.value, Absent: e.Absent.value,
		Message: e.Message.set, Tool: e.Tool.value, Metric: e.Metric.value,
		Contains: e.Contains.or(e.Message.value.Contains).value,
		Matches:  e.Matches.or(e.Message.value.Matches).value,
	}
	whole := func(n int64) float64 { return float64(n) }
	same := func(n float64) float64 { return n }
	switch subject {
	case "tool", "metric":
		c.Min, c.Max = bounds[float64]{e.Min, e.Max}.as(same)
	case "cost":
		c.Measure = subject
		c.Min, c.Max = e.Cost.value.as(same)
	case "time":
		c.Measure = subject
		c.Min, c.Max = e.Time.value.as(time.Duration.Seconds)
	case "tokens", "subagents", "prompts":
		c.Measure = subject
		c.Min, c.Max = e.Tokens.or(e.Subagents).or(e.Prompts).value.as(whole)
	}
	if e.Called.set && !e.Called.value {
		c.Max = new(0.0)
	}
	return c
}

func (b bounds[T]) as(number func(T) float64) (least, most *float64) {
	if b.Min.set {
		least = new(number(b.Min.value))
	}
	if b.Max.set {
		most = new(number(b.Max.value))
	}
	return least, most
}

// flaw says why a check could never fail, or never pass.
func flaw(c check.Check, e checkEntry) string {
	aboutText := c.Contains != "" || c.Matches != ""
	switch {
	case c.Measure == "" && !c.Message && strings.TrimSpace(c.Command+c.File+c.Tool+c.Metric) == "":
		return "the check is empty"
	case e.Exit.value > maxExitCode:
		return "exit must be at most 255"
	case c.Message && !aboutText:
		return "a message check needs contains or matches"
	case (e.Contains.set || e.Matches.set) && !aboutText:
		return "contains and matches cannot be empty"
	case c.Absent && aboutText:
		return "a file that is absent cannot also hold text"
	case e.Called.set && (e.Min.set || e.Max.set):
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
