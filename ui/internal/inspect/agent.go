package inspect

import (
	"cmp"
	"fmt"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/describe"
	"github.com/fanloft/fanloft/ui/internal/document"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
	"github.com/fanloft/fanloft/ui/report"
)

// Agent shows what the selected case or agent was given, spent and returned.
func Agent(vc *view.Context) *document.Document {
	id := vc.Selected.ID
	return document.Live(vc, func(vc *view.Context) any {
		return [2]int{vc.Run.State.Events, vc.Run.State.Shape}
	}, func(vc *view.Context) (page document.Page, ok bool) {
		run, c, a := vc.Find(id)
		if ok = c != nil && run == vc.Run; ok {
			page = agentPage(vc, c, a)
		}
		return page, ok
	})
}

func agentPage(vc *view.Context, c *state.Case, a *state.Agent) document.Page {
	task, outcome, checks := c.Prompt, "", c.Checks
	if a != nil && a.Parent != nil {
		task, outcome = taskAndReport(vc, c, a)
		checks = nil
	} else if c.Status.Ended() {
		outcome = c.FinalMessage()
	}
	facts := factsOf(vc, c, a)
	steps := describe.Steps(vc.Run, cmp.Or(a, c.Main()))
	return document.Page{Title: vc.PathOf(c, a, 200), Layout: func(vc *view.Context, w int) []string {
		r := render.Renderer{Theme: vc.Theme}
		var lines, checked []string
		for _, fact := range facts {
			const indent = 11
			name := fact[0]
			for _, line := range text.Wrap(text.Line(fact[1]), max(w-indent, 1)) {
				if line != "" {
					lines, name = append(lines, vc.Theme.Dim.Paint(text.Fit(name, indent))+line), ""
				}
			}
		}
		if len(checks) > 0 {
			checked = describe.Checks(vc, checks, w)
		}
		return view.Sections(vc.Section("Prompt", r.Markdown(task, w)), lines, vc.Section("To do", r.Plan(steps, w)), checked,
			vc.Section("Returned", r.Markdown(outcome, w)), shownToJudges(vc, checks, w))
	}}
}

func taskAndReport(vc *view.Context, c *state.Case, a *state.Agent) (task, outcome string) {
	const lateRows = 20 // results can follow an agent's end
	if len(a.Rows) == 0 {
		return "", ""
	}
	body := func(row int32) drivers.Body { return vc.Run.Reader.At(c.Rows.At(int(row)).Offset).Body }
	if spawn, ok := body(a.Rows[0]).(*drivers.Spawn); ok {
		task = spawn.Prompt
	}
	for _, row := range a.Rows[max(len(a.Rows)-lateRows, 0):] {
		if c.Rows.At(int(row)).Kind == state.CallRow || !a.Status().Ended() {
			continue
		}
		switch b := body(row).(type) {
		case *drivers.Message: // the last word stands in for a report
			if !b.Thinking && !b.Delta {
				outcome = b.Text
			}
		case *drivers.Completed:
			outcome = cmp.Or(b.Result, outcome)
		}
	}
	return task, outcome
}

// factsOf lists names and raw values. Those that are empty do not show.
func factsOf(vc *view.Context, c *state.Case, a *state.Agent) [][2]string {
	spent := func(t state.Tally) string {
		if t = t.Shown(); !t.Known && !t.Priced {
			return ""
		}
		u, unknown := t.Usage, vc.Theme.Glyphs.Unknown
		words := fmt.Sprintf("%s tokens (%d in, %d out, %d cache read, %d cache write), %s",
			report.Tokens(t, unknown), u.Input, u.Output, u.CacheRead, u.CacheCreation, report.Cost(t, unknown))
		if t.Unpriced > 0 {
			words += " with " + text.Count(t.Unpriced, "unpriced call")
		}
		return words
	}
	if a != nil {
		return [][2]string{
			{"state", string(a.Status())}, {"id", a.ID}, {"model", a.Model}, {"time", text.Span(a.Clock.At(vc.Run.Now))},
			{"calls", fmt.Sprintf("%d, of which %d failed", a.Calls, a.Failures)}, {"usage", spent(a.Tally)},
		}
	}
	facts := [][2]string{
		{"state", describe.Ending(&c.CaseEnded)}, {"agent", c.Agent + " " + c.Version}, {"model", c.Main().Model},
		{"time", text.Span(c.Clock.At(vc.Run.Now)) + ", of which " + text.Span(c.Waited.At(vc.Run.Now)) + " waiting for answers"},
		{"usage", spent(c.Tally())}, {"persona", spent(c.Persona)}, {"judge", spent(c.Judge)}, {"metrics", string(c.Metrics)},
		{"workspace", c.Workspace.Dir}, {"branch", c.Workspace.Branch}, {"resume", report.ResumeCommand(c)},
	}
	for _, artifact := range c.Artifacts {
		facts = append(facts, [2]string{"artifact", artifact.Path})
	}
	return facts
}
