// Package inspect opens a row, an agent or a log whole.
package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/describe"
	"github.com/fanloft/fanloft/ui/internal/document"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Row opens a row of the selected case whole, and keeps up with it.
func Row(vc *view.Context, index int) *document.Document {
	type version struct {
		row, partner state.Row
		streamed     int
	}
	id := vc.Selected.ID.WholeCase()
	id.Attempt = vc.Selected.Case.Number()
	find := func(vc *view.Context) (*view.Run, *state.Case, bool) {
		run, c, _ := vc.Find(id)
		return run, c, c != nil && index < c.Rows.Len()
	}
	return document.Live(vc, func(vc *view.Context) any {
		if _, c, ok := find(vc); ok {
			partner, _ := c.Partner(index)
			return version{c.Rows.At(index), c.Rows.At(partner), len(c.Streamed(index))}
		}
		return nil
	}, func(vc *view.Context) (page document.Page, ok bool) {
		run, c, ok := find(vc)
		if ok {
			var request describe.Request
			if partner, paired := c.Partner(index); paired {
				request = describe.RequestOf(c.Entry(partner, run.Reader))
			}
			page = rowPage(vc, run, c, c.Entry(index, run.Reader), request)
			page.Reader = run.Reader
		}
		return page, ok
	})
}

// rowPage shows a row and, if it is a call that had to be approved, how that went.
func rowPage(vc *view.Context, run *view.Run, c *state.Case, entry state.Entry, request describe.Request) document.Page {
	agent, workspace := c.Agents[entry.Agent], c.Workspace.Dir
	name, content := rowContent(entry)
	timing := "at " + text.Clock(entry.At)
	if describe.IsLong(run) {
		timing = describe.Moment(run, entry.At).Format("Mon 2 Jan 15:04:05")
	}
	switch {
	case entry.State == state.Open:
		timing += ", still open"
	case entry.State == state.Cut:
		timing += ", cut off after " + text.Span(entry.Took())
	case entry.End != 0:
		timing += ", took " + text.Span(entry.Took())
	}
	if entry.Waited() > 0 {
		timing += ", after " + text.Span(entry.Waited()) + " waiting for approval"
	}
	about := vc.Dots(vc.PathOf(c, agent, 200), text.Short(agent.Model), timing)
	return document.Page{
		Title: name, Content: func() string { return content },
		Wire: slices.Compact(slices.DeleteFunc([]int64{entry.Start.Wire, request.Wire, entry.Closing.Wire}, func(offset int64) bool { return offset == 0 })),
		Layout: func(vc *view.Context, w int) []string {
			r := render.Renderer{Theme: vc.Theme, Workspace: workspace}
			return view.Sections(text.Wrap(vc.Theme.Dim.Over(about), w), settlement(vc, r, request, w), wholeRow(vc, r, entry, w))
		},
	}
}

// rowContent names a row, and returns its text as it was, for copying.
func rowContent(entry state.Entry) (name, content string) {
	join := func(parts ...string) string {
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
	}
	if call := describe.Call(entry); call != nil {
		return text.Short(call.Name), join(cmp.Or(call.Action.Command, string(call.Input)), describe.Result(entry).Text)
	}
	switch b := entry.Start.Body.(type) {
	case *drivers.Message:
		if b.Thinking {
			return "Thinking", describe.Text(b, entry)
		}
		return "Message", describe.Text(b, entry)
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
		return "Notice", describe.ToYou(b.Text)
	case *drivers.Unknown:
		return text.Short(b.Name), string(b.Payload)
	case *journal.Checked:
		var checks []string
		for _, result := range b.Results {
			checks = append(checks, fmt.Sprintf("%s\nexpected: %s\nactual: %s", result.Name, result.Expected, result.Actual))
		}
		return "Checks", join(checks...)
	case *journal.TurnEnded:
		return "End", "The turn was interrupted."
	case *journal.CaseEnded:
		return "End", join(describe.Ending(b), b.Stderr)
	}
	return "Damaged", "This part of the journal cannot be read."
}

func wholeRow(vc *view.Context, r render.Renderer, entry state.Entry, w int) []string {
	if call := describe.Call(entry); call != nil {
		result, heading := describe.Result(entry), "Output"
		if result.Failed {
			heading = "Failed"
		}
		return view.Sections(r.Call(call, w), vc.Section(heading, r.Result(call, result, w)))
	}
	_, content := rowContent(entry)
	switch b := entry.Start.Body.(type) {
	case *drivers.Message, *drivers.Spawn, *drivers.Completed:
		return r.Markdown(content, w)
	case *journal.Asked:
		if b.Prompt != nil {
			return wholePrompt(vc, r, b.Prompt, entry, w)
		}
	case *drivers.Plan:
		return r.Plan(b.Steps, w)
	case *drivers.Unknown:
		return r.JSON(b.Payload, w)
	case *journal.Checked:
		return view.Sections(describe.Checks(vc, b.Results, w), shownToJudges(vc, b.Results, w))
	}
	return r.Plain(content, w)
}

func wholePrompt(vc *view.Context, r render.Renderer, prompt *drivers.Prompt, entry state.Entry, w int) []string {
	blocks := [][]string{describe.Prompt(r, prompt, w)}
	for _, q := range prompt.Questions {
		lines := r.Markdown(q.Text, w)
		for _, choice := range q.Choices {
			lines = append(lines, text.Wrap(vc.Theme.Glyphs.Bullet+" "+describe.Choice(r, choice), w)...)
		}
		blocks = append(blocks, lines)
	}
	return view.Sections(append(blocks, settlement(vc, r, describe.RequestOf(entry), w))...)
}

func settlement(vc *view.Context, r render.Renderer, request describe.Request, w int) []string {
	if request.Settled == nil {
		return nil
	}
	words, style := describe.Outcome(vc, request.Settled)
	return append(text.Wrap(style.Paint(words), w), r.Plain(strings.Join(describe.AnswerNotes(request.Settled), "\n"), w)...)
}
