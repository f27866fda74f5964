package describe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
	"github.com/fanloft/fanloft/ui/report"
)

// Gist puts a prompt on one safe line.
func Gist(r render.Renderer, prompt *drivers.Prompt) string {
	switch {
	case len(prompt.Questions) > 0:
		return text.Short(prompt.Questions[0].Text)
	case prompt.Call != nil:
		return cmp.Or(r.Summary(prompt.Call), text.Short(prompt.Call.Name), text.Short(prompt.Text))
	}
	return text.Short(cmp.Or(prompt.Text, string(prompt.Payload)))
}

// Prompt shows all that a request holds, apart from its questions.
func Prompt(r render.Renderer, prompt *drivers.Prompt, w int) []string {
	var lines []string
	for _, extra := range prompt.Extra {
		lines = append(lines, text.Wrap(r.Theme.Warning.Paint(r.Theme.Glyphs.Warning+" also grants: "+text.Line(extra)), w)...)
	}
	return append(lines, r.Request(prompt, w)...)
}

// Choice puts a choice on one safe line.
func Choice(r render.Renderer, choice drivers.Choice) string {
	if choice.Description == "" {
		return text.Line(choice.Label)
	}
	return text.Line(choice.Label) + "  " + r.Theme.Dim.Paint(text.Line(choice.Description))
}

// A Request is a prompt's row, read back. The zero Request stands for none.
type Request struct {
	state.Row
	journal.Asked
	// Settled is nil while the request waits.
	Settled *journal.Settled
	// Wire is the offset of the raw message behind it, or 0.
	Wire int64
}

// RequestOf reads the row of a prompt.
func RequestOf(entry state.Entry) Request {
	asked, ok := entry.Start.Body.(*journal.Asked)
	if !ok || asked.Prompt == nil {
		return Request{}
	}
	settled, ok := entry.Closing.Body.(*journal.Settled)
	if !ok && entry.State != state.Open {
		settled = &journal.Settled{Answer: drivers.Answer{Outcome: journal.Withdrawn}}
	}
	return Request{entry.Row, *asked, settled, entry.Start.Wire}
}

// Waits reports whether the request has no outcome yet.
func (r Request) Waits() bool { return r.State == state.Open }

// Is reports whether the request had that outcome.
func (r Request) Is(outcome drivers.Outcome) bool {
	return r.Settled != nil && r.Settled.Answer.Outcome == outcome
}

// Answerer names who settles a prompt.
func Answerer(by string) string {
	if by == journal.ByOperator {
		return "you"
	}
	return report.Answerer(by)
}

// Author names who settled a prompt, and from which screen or command.
func Author(settled *journal.Settled) string {
	if settled.From == "" {
		return Answerer(settled.By)
	}
	return Answerer(settled.By) + " (" + text.Short(settled.From) + ")"
}

// Outcome says how a prompt was settled, and by whom.
func Outcome(vc *view.Context, settled *journal.Settled) (string, theme.Style) {
	words := text.Short(string(settled.Answer.Outcome))
	if settled.By != "" {
		words += " by " + Author(settled)
	}
	switch settled.Answer.Outcome {
	case drivers.Denied:
		return words, vc.Theme.Failed
	case journal.Withdrawn:
		return words, vc.Theme.Stopped
	}
	return words, vc.Theme.Done
}

// AnswerNotes lists, as raw text, what went with an outcome.
func AnswerNotes(settled *journal.Settled) []string {
	answer, notes := settled.Answer, slices.Clone(settled.Rules)
	if answer.Command != "" {
		notes = append(notes, "edited to: "+answer.Command)
	}
	if settled.FollowUp {
		notes = append(notes, "reason, sent as a follow-up: "+answer.Reason)
	} else if restatesRule := len(notes) > 0 && strings.HasSuffix(answer.Reason, notes[0]); answer.Reason != "" && !restatesRule {
		notes = append(notes, "reason: "+answer.Reason)
	}
	if answer.AcceptEdits {
		notes = append(notes, "also granted: edits in this workspace")
	}
	for _, reply := range answer.Replies {
		notes = append(notes, strings.Join(reply, ", "))
	}
	if len(answer.Payload) > 0 {
		notes = append(notes, string(answer.Payload))
	}
	return notes
}
