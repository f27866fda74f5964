// Package describe puts the entries of a journal into words, so that the
// stream, the card and the inspector agree.
package describe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Call returns the call that a row shows, if it shows one.
func Call(entry state.Entry) *drivers.ToolCall {
	switch b := entry.Start.Body.(type) {
	case *drivers.ToolCall:
		return asDone(b, entry)
	case *drivers.ToolResult:
		return &drivers.ToolCall{Name: cmp.Or(b.Name, "result")}
	case *journal.SetupCommand:
		return &drivers.ToolCall{Name: b.Phase, Action: drivers.Action{Kind: drivers.Run, Command: b.Command}}
	}
	return nil
}

// asDone puts the hunks that an edit made in place of those that it asked for.
func asDone(call *drivers.ToolCall, entry state.Entry) *drivers.ToolCall {
	result, ok := entry.Closing.Body.(*drivers.ToolResult)
	if !ok || result.Diff == "" || len(call.Action.Changes) != 1 {
		return call
	}
	done, change := *call, call.Action.Changes[0]
	change.InFile = result.Diff
	done.Action.Changes = []drivers.Change{change}
	return &done
}

// Result returns a call's result, or else what has streamed in so far.
func Result(entry state.Entry) *drivers.ToolResult {
	result := drivers.ToolResult{}
	if closing, ok := entry.Closing.Body.(*drivers.ToolResult); ok {
		result = *closing
	}
	result.Text = cmp.Or(result.Text, entry.Partial)
	return &result
}

// Text returns a message, or what has streamed in of it.
func Text(message *drivers.Message, entry state.Entry) string {
	if message.Delta {
		return entry.Partial
	}
	return message.Text
}

// Steps returns an agent's latest to-do list.
func Steps(run *view.Run, a *state.Agent) []drivers.Step {
	if a.Plan != 0 {
		if plan, ok := run.Reader.At(a.Plan).Body.(*drivers.Plan); ok {
			return plan.Steps
		}
	}
	return nil
}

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
	switch by {
	case journal.ByOperator, journal.ByRule, journal.ByTimeout, journal.ByFanloft, "persona":
		return by
	case "approve", "deny":
		return "the answerer" // its name would only repeat the outcome
	}
	return "the " + text.Short(by) + " answerer"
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

// Checks lists the results of checks, failures first.
func Checks(vc *view.Context, results []journal.CheckResult, w int) []string {
	passed := 0
	var lines []string
	for _, result := range results {
		if result.Passed {
			passed++
			lines = append(lines, text.Wrap(vc.Glyph(journal.Done)+" "+text.Line(result.Name), w)...)
			lines = append(lines, judgement(vc, result, w)...)
			continue
		}
		name := vc.Glyph(journal.Failed) + " " + text.Line(result.Name)
		if verdict := judgement(vc, result, w); verdict != nil {
			lines = slices.Concat(text.Wrap(name, w), verdict, lines)
			continue
		}
		if result.Fault {
			name += vc.Theme.Warning.Paint(" (could not be checked)")
		}
		detail := fmt.Sprintf("%s\n%s %s\n%s %s", name,
			vc.Theme.Dim.Paint("  expected"), text.Clean(result.Expected), vc.Theme.Dim.Paint("  actual  "), text.Clean(strings.TrimSpace(result.Actual)))
		lines = append(text.Wrap(detail, w), lines...)
	}
	return append([]string{vc.Theme.Strong.Paint(fmt.Sprintf("%d of %s passed", passed, text.Count(len(results), "check")))}, lines...)
}

// judgement has the lines that follow the name of a check which a model has scored.
func judgement(vc *view.Context, result journal.CheckResult, w int) []string {
	judge := result.Judge
	if judge == nil || judge.Score == nil {
		return nil
	}
	needed := vc.Theme.Dim.Paint("needs " + text.Line(strings.TrimPrefix(result.Expected, "a score of at least ")))
	score := vc.Dots(vc.Theme.Accent.Paint("model-judged")+" by "+text.Short(judge.Agent), fmt.Sprintf("scored %g", *judge.Score), needed)
	lines := text.Wrap(strings.TrimSpace(score+"\n"+text.Clean(judge.Comment)), max(w-2, 1))
	for i := range lines {
		lines[i] = "  " + lines[i]
	}
	return lines
}

// Ending says, as raw text, how a case ended.
func Ending(ended *journal.CaseEnded) string {
	words := string(ended.Status)
	switch {
	case ended.WantsReply:
		return words + ", but its last message wants a reply"
	case ended.Fault:
		words += " (a fault of the harness, not of the agent)"
	case strings.HasPrefix(ended.Reason, words):
		return ended.Reason
	}
	if ended.Reason != "" {
		words += ": " + ended.Reason
	}
	return words
}
