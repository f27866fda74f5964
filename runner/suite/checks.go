package suite

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/check"
	"github.com/fanloft/fanloft/runner/internal/consult"
)

const (
	maxExitCode      = 255
	defaultThreshold = 0.8
	maxJudgedFiles   = 32
)

func (p *planner) checks(entries []opt[checkEntry]) []check.Check {
	var checks []check.Check
	for _, e := range entries {
		if e.Bad {
			continue
		}
		if subject := p.subject(e); subject != "" {
			c := e.Value.check(subject)
			if e.Value.Judge.Set {
				c.Judge = p.judge(e)
			}
			p.warnIfKind(e.Value.Tool)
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
		{"messages", e.Messages.Set}, {"failed_calls", e.FailedCalls.Set}, {"judge", e.Judge.Set},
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
		use{"exit", e.Exit.Mark, e.Command.Set}, use{"timeout", e.Timeout.Mark, e.Command.Set || e.Judge.Set},
		use{"absent", e.Absent.Mark, e.File.Set},
		use{"contains", e.Contains.Mark, e.File.Set}, use{"matches", e.Matches.Mark, e.File.Set}, use{"not_contains", e.NotContains.Mark, e.File.Set},
		use{"args", e.Args.Mark, e.Tool.Set}, use{"result", e.Result.Mark, e.Tool.Set}, use{"failed", e.Failed.Mark, e.Tool.Set},
		use{"by", e.By.Mark, e.Tool.Set || e.Messages.Set || e.FailedCalls.Set},
		use{"agent", e.Agent.Mark, e.Judge.Set}, use{"threshold", e.Threshold.Mark, e.Judge.Set}, use{"files", e.Files.Mark, e.Judge.Set},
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
		Message: e.Message.Set, Messages: e.Messages.Set, Metric: e.Metric.Value,
		Tool: e.Tool.Value, Args: e.Args.Value.text(), Result: e.Result.Value.text(), By: e.By.Value,
		Text: e.Message.Or(e.Messages).Or(given(e.textEntry)).Value.text(),
	}
	if e.Failed.Set {
		c.Failed = &e.Failed.Value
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
	case "tokens", "subagents", "prompts", "failed_calls":
		c.Measure = subject
		c.Min, c.Max = e.Tokens.Or(e.Subagents).Or(e.Prompts).Or(e.FailedCalls).Value.as(whole)
	}
	if e.Called.Set && !e.Called.Value {
		c.Max = new(0.0)
	}
	return c
}

func (e textEntry) text() check.Text {
	// YAML ends a block of text with a line break, which would let the same text pass in mid-line.
	forbidden := cmp.Or(strings.TrimRight(e.NotContains.Value, "\n"), e.NotContains.Value)
	return check.Text{Contains: e.Contains.Value, Matches: e.Matches.Value, NotContains: forbidden}
}

// warnIfKind warns of a kind of action with capitals, which would match no call,
// so that called: false passes. Read and Edit are the names of real tools.
func (p *planner) warnIfKind(tool name) {
	kinds := []drivers.ActionKind{drivers.Run, drivers.Search, drivers.Fetch, drivers.Delegate, drivers.Propose}
	if kind := strings.ToLower(tool.Value); kind != tool.Value && slices.Contains(kinds, drivers.ActionKind(kind)) {
		p.Warn(tool.Line, "tool: %s counts only a tool of that name; for the kind of action, write %s", tool.Value, kind)
	}
}

func (p *planner) judge(item opt[checkEntry]) *check.Judge {
	e := item.Value
	judge := &check.Judge{Criteria: e.Judge.Value, Threshold: e.Threshold.Or(given(defaultThreshold)).Value, Files: e.Files.Value.Items}
	if !e.Agent.Set {
		p.Add(item.Line, "a judge needs an agent: {judge: CRITERIA, agent: NAME}")
	} else if agent := p.agent(e.Agent); agent != nil {
		judge.Agent = consult.Agent(agent.Agent)
	}
	if len(judge.Files) > maxJudgedFiles {
		p.Add(e.Files.Line, "a judge is shown at most %d files", maxJudgedFiles)
	}
	return judge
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
	none := check.Text{}
	switch {
	case c.Measure == "" && !c.Message && !c.Messages && strings.TrimSpace(c.Command+c.File+c.Tool+c.Metric+e.Judge.Value) == "":
		return "the check is empty"
	case e.Exit.Value > maxExitCode:
		return "exit must be at most 255"
	case (c.Message || c.Messages) && c.Text == none:
		return "a message check needs contains, matches or not_contains"
	case e.Args.Set && c.Args == none || e.Result.Set && c.Result == none:
		return "args and result need contains, matches or not_contains"
	case e.textEntry != textEntry{} && c.Text == none:
		return "contains, matches and not_contains cannot be empty"
	case c.Absent && c.Text != none:
		return "a file that is absent cannot also hold text"
	case e.Called.Set && !e.Called.Value && c.Args.NotContains+c.Result.NotContains != "":
		return "called: false does not go with not_contains; use contains to name the calls that must not be made"
	case e.Called.Set && (e.Min.Set || e.Max.Set):
		return "a tool check has either called, or min and max"
	case (c.Measure != "" || c.Metric != "") && c.Min == nil && c.Max == nil:
		return "the check needs min or max"
	case c.Min != nil && c.Max != nil && *c.Min > *c.Max:
		return "min is more than max"
	}
	for _, pattern := range []string{c.Matches, c.Args.Matches, c.Result.Matches} {
		if _, err := regexp.Compile(pattern); err != nil {
			return "matches is not a regular expression: " + quote(strings.TrimPrefix(err.Error(), "error parsing regexp: "))
		}
	}
	return ""
}

// passRates gathers those at the top of the file and those of the agents' entries.
func (p *planner) passRates(file caseFile) map[string]float64 {
	rates := map[string]float64{}
	if overall := file.PassRate.Overall; overall.Set {
		rates[""] = overall.Value
	}
	for _, row := range file.PassRate.Agents {
		if agent := p.agent(name{Value: canonical(row.Key, p.agentNames), Mark: row.Mark}); agent != nil {
			rates[agent.Name] = row.Value
		}
	}
	for _, row := range file.Agents {
		if own := row.Value.PassRate; own.Set {
			if _, twice := rates[row.Key]; twice {
				p.Add(own.Line, "agent %s also has a pass_rate at the top of the file; keep one", quote(row.Key))
			}
			rates[row.Key] = own.Value
		}
	}
	if len(rates) == 0 {
		return nil
	}
	return rates
}
