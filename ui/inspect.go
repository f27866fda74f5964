package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/report"
)

// inspectRow opens a row whole, and keeps up with it while it is open.
func inspectRow(m *model, c *state.Case, index int) *document {
	caseIndex, attempt := c.Index, c.Attempts
	// A rerun, or a replay that goes back, takes the row away; its page stays.
	find := func(s *scene) *state.Case {
		if c := s.run.Case(caseIndex); c != nil && c.Attempts == attempt && index < c.Rows.Len() {
			return c
		}
		return nil
	}
	var last page
	return liveDocument(&m.scene, func(s *scene) any {
		if c := find(s); c != nil {
			return rowVersion{row: c.Rows.At(index), streamed: len(c.Streamed(index))}
		}
		return nil
	}, func(s *scene) page {
		if c := find(s); c != nil {
			last = rowPage(s, c, c.Entry(index, s.reader))
		}
		return last
	})
}

func rowPage(s *scene, c *state.Case, entry state.Entry) page {
	agent, workspace := c.Agents[entry.Agent], c.Workspace.Dir
	name, content := rowContent(entry)
	timing := "at " + text.Clock(entry.At)
	switch {
	case entry.State == state.Open:
		timing += ", still open"
	case entry.State == state.Cut:
		timing += ", cut off after " + text.Span(entry.Took())
	case entry.End != 0:
		timing += ", took " + text.Span(entry.Took())
	}
	about := s.dots(s.pathOf(c, agent, 200), short(agent.Model), timing)
	return page{
		title: name, content: func() string { return content },
		wire: slices.Compact(slices.DeleteFunc([]int64{entry.Start.Wire, entry.Closing.Wire}, func(offset int64) bool { return offset == 0 })),
		lay: func(s *scene, w int) []string {
			return sections(text.Wrap(s.th.Dim.Over(about), w), s.wholeRow(render.Renderer{Theme: s.th, Workspace: workspace}, entry, w))
		},
	}
}

// resultOf returns a call's result, or else what has streamed in so far.
func resultOf(entry state.Entry) *drivers.ToolResult {
	result := drivers.ToolResult{}
	if closing, ok := entry.Closing.Body.(*drivers.ToolResult); ok {
		result = *closing
	}
	result.Text = cmp.Or(result.Text, entry.Partial)
	return &result
}

// callOf returns the call that a row shows, if it shows one.
func callOf(entry state.Entry) *drivers.ToolCall {
	switch b := entry.Start.Body.(type) {
	case *drivers.ToolCall:
		return b
	case *drivers.ToolResult:
		return &drivers.ToolCall{Name: cmp.Or(b.Name, "result")}
	case *journal.SetupCommand:
		return &drivers.ToolCall{Name: b.Phase, Action: drivers.Action{Kind: drivers.Run, Command: b.Command}}
	}
	return nil
}

func textOf(message *drivers.Message, entry state.Entry) string {
	if message.Delta {
		return entry.Partial
	}
	return message.Text
}

// rowContent names a row, and returns its text as it was, for copying.
func rowContent(entry state.Entry) (name, content string) {
	join := func(parts ...string) string {
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
	}
	if call := callOf(entry); call != nil {
		return short(call.Name), join(cmp.Or(call.Action.Command, string(call.Input)), resultOf(entry).Text)
	}
	switch b := entry.Start.Body.(type) {
	case *drivers.Message:
		if b.Thinking {
			return "Thinking", textOf(b, entry)
		}
		return "Message", textOf(b, entry)
	case *journal.UserMessage:
		return "Sent to the agent", b.Text
	case *journal.Asked:
		if b.Prompt == nil {
			break
		} else if call := b.Prompt.Call; call != nil {
			return "Request", cmp.Or(call.Action.Command, string(call.Input), b.Prompt.Text)
		}
		parts := []string{b.Prompt.Text, string(b.Prompt.Payload)}
		for _, q := range b.Prompt.Questions {
			parts = append(parts, q.Text)
		}
		return "Request", join(parts...)
	case *drivers.Spawn:
		return "Task", b.Prompt
	case *drivers.Completed:
		return "Report", b.Result
	case *drivers.Plan:
		var steps []string
		for _, step := range b.Steps {
			steps = append(steps, step.Text)
		}
		return "Plan", strings.Join(steps, "\n")
	case *drivers.Notice:
		return "Notice", b.Text
	case *drivers.Unknown:
		return short(b.Name), string(b.Payload)
	case *journal.Checked:
		var checks []string
		for _, result := range b.Results {
			checks = append(checks, fmt.Sprintf("%s\nexpected: %s\nactual: %s", result.Name, result.Expected, result.Actual))
		}
		return "Checks", join(checks...)
	case *journal.CaseEnded:
		return "End", join(endingWords(b), b.Stderr)
	}
	return "Damaged", "This part of the journal cannot be read."
}

func (s *scene) wholeRow(r render.Renderer, entry state.Entry, w int) []string {
	if call := callOf(entry); call != nil {
		result, heading := resultOf(entry), "Output"
		if result.Failed {
			heading = "Failed"
		}
		return sections(r.Call(call, w), s.section(heading, r.Result(call, result, w)))
	}
	_, content := rowContent(entry)
	switch b := entry.Start.Body.(type) {
	case *drivers.Message, *drivers.Spawn, *drivers.Completed:
		return r.Markdown(content, w)
	case *journal.Asked:
		if b.Prompt != nil {
			return s.wholePrompt(r, b.Prompt, entry, w)
		}
	case *drivers.Plan:
		return r.Plan(b.Steps, w)
	case *drivers.Unknown:
		return r.JSON(b.Payload, w)
	case *journal.Checked:
		return s.checkLines(b.Results, w)
	}
	return r.Plain(content, w)
}

func (s *scene) wholePrompt(r render.Renderer, prompt *drivers.Prompt, entry state.Entry, w int) []string {
	blocks := [][]string{describe(r, prompt, w)}
	for _, q := range prompt.Questions {
		lines := r.Markdown(q.Text, w)
		for _, choice := range q.Choices {
			lines = append(lines, text.Wrap(s.th.Glyphs.Bullet+" "+choiceWords(r, choice), w)...)
		}
		blocks = append(blocks, lines)
	}
	if settled, ok := entry.Closing.Body.(*journal.Settled); ok {
		words, style := s.outcome(settled)
		blocks = append(blocks, append([]string{style.Paint(words)}, r.Plain(strings.Join(answerNotes(settled), "\n"), w)...))
	}
	return sections(blocks...)
}

func rawMessages(title string, offsets []int64) *document {
	return &document{page: page{title: "Wire messages behind " + title, lay: func(s *scene, w int) []string {
		var blocks [][]string
		for _, offset := range offsets {
			if raw, ok := s.reader.Raw(offset); ok {
				heading := map[drivers.Direction]string{drivers.FromAgent: "From the agent", drivers.ToAgent: "To the agent"}[raw.Direction]
				blocks = append(blocks, s.section(heading, render.Renderer{Theme: s.th}.JSON(raw.Text, w)))
			}
		}
		if len(blocks) == 0 {
			return []string{s.th.Dim.Paint("The wire log does not have them.")}
		}
		return sections(blocks...)
	}}}
}

// inspectAgent shows what a case or an agent was given, spent and returned.
func inspectAgent(m *model, c *state.Case, a *state.Agent) *document {
	at := place{c.Index, wholeCase}
	if a != nil {
		at.agent = a.Index
	}
	var last page
	return liveDocument(&m.scene, func(s *scene) any { return [2]int{s.run.Events, s.run.Shape} }, func(s *scene) page {
		if c, a := at.in(s.run); c != nil {
			last = agentPage(s, c, a)
		}
		return last
	})
}

func agentPage(s *scene, c *state.Case, a *state.Agent) page {
	task, outcome, checks := c.Prompt, "", c.Checks
	if a != nil && a.Parent != nil {
		task, outcome = taskAndReport(s, c, a)
		checks = nil
	} else if c.Status.Ended() {
		outcome = c.FinalMessage()
	}
	facts := factsOf(s, c, a)
	return page{title: s.pathOf(c, a, 200), lay: func(s *scene, w int) []string {
		r := render.Renderer{Theme: s.th}
		var lines, checked []string
		for _, fact := range facts {
			const indent = 11
			name := fact[0]
			for _, line := range text.Wrap(text.Line(fact[1]), max(w-indent, 1)) {
				if line != "" {
					lines, name = append(lines, s.th.Dim.Paint(text.Fit(name, indent))+line), ""
				}
			}
		}
		if len(checks) > 0 {
			checked = s.checkLines(checks, w)
		}
		return sections(s.section("Prompt", r.Markdown(task, w)), lines, checked, s.section("Returned", r.Markdown(outcome, w)))
	}}
}

func taskAndReport(s *scene, c *state.Case, a *state.Agent) (task, outcome string) {
	const lateRows = 20 // results can follow an agent's end
	if len(a.Rows) == 0 {
		return "", ""
	}
	body := func(row int32) drivers.Body { return s.reader.At(c.Rows.At(int(row)).Offset).Body }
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
func factsOf(s *scene, c *state.Case, a *state.Agent) [][2]string {
	spent := func(t state.Tally) string {
		if !t.Known && !t.Priced {
			return ""
		}
		u, unknown := t.Usage, s.th.Glyphs.Unknown
		words := fmt.Sprintf("%s tokens (%d in, %d out, %d cache read, %d cache write), %s",
			report.Tokens(t, unknown), u.Input, u.Output, u.CacheRead, u.CacheCreation, report.Cost(t, unknown))
		if t.Unpriced > 0 {
			words += " with " + text.Count(t.Unpriced, "unpriced call")
		}
		return words
	}
	if a != nil {
		return [][2]string{
			{"state", string(a.Status())}, {"id", a.ID}, {"model", a.Model}, {"time", text.Span(a.Clock.At(s.now))},
			{"calls", fmt.Sprintf("%d, of which %d failed", a.Calls, a.Failures)}, {"usage", spent(a.Tally)},
		}
	}
	facts := [][2]string{
		{"state", endingWords(&c.CaseEnded)}, {"agent", c.Agent + " " + c.Version}, {"model", c.Main().Model},
		{"time", text.Span(c.Clock.At(s.now)) + ", of which " + text.Span(c.Waited.At(s.now)) + " waiting for answers"},
		{"usage", spent(c.Tally())}, {"persona", spent(c.Persona)}, {"metrics", string(c.Metrics)},
		{"workspace", c.Workspace.Dir}, {"branch", c.Workspace.Branch}, {"resume", report.ResumeCommand(c)},
	}
	for _, artifact := range c.Artifacts {
		facts = append(facts, [2]string{"artifact", artifact.Path})
	}
	return facts
}
