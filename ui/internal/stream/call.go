package stream

import (
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/describe"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// call shows a call, with the request to approve it as a mark on its headline.
func (p *rowPainter) call(call *drivers.ToolCall) (string, []string) {
	var request describe.Request
	if partner, ok := p.c.Partner(p.index); ok {
		request = describe.RequestOf(p.c.Entry(partner, p.Run.Reader))
	}
	result := describe.Result(p.entry)
	output := render.ResultText(call, result)
	left, marks := p.Theme.Dim.Paint(text.Short(call.Name))+" "+p.r.Summary(call), p.marks(request)
	if call.Unasked && request.Prompt == nil {
		marks = []string{p.Theme.Warning.Paint("not asked")}
	}
	if render.InBackground(call) && p.entry.State == state.Closed {
		left += p.Theme.Running.Paint("  in the background")
	}
	lines := slices.Concat(p.marked(left, marks, p.took(request)), p.answer(request))

	sought := text.IndexFold(output, p.Query) >= 0
	switch {
	case request.Waits():
		return p.Glyph(journal.Waiting), lines
	case request.Is(drivers.Denied) && p.entry.State != state.Closed && !sought:
		return p.Glyph(journal.Failed), lines // its output only repeats the reason
	case request.Prompt != nil && request.Prompt.Call != nil && len(request.Prompt.Call.Action.Changes) > 0 && result.Diff == "":
		call = request.Prompt.Call // its changes have their place in the file
	}
	return p.rowGlyph(), append(lines, p.output(call, output, sought)...)
}

func (p *rowPainter) output(call *drivers.ToolCall, output string, sought bool) []string {
	dim := p.plainIn(p.Theme.Dim)
	switch kind := call.Action.Kind; {
	case p.entry.State == state.Bad:
		return p.excerpt(output, failureLines, p.r.Plain, true)
	case sought:
		return p.excerpt(output, outputLines, dim, false)
	case kind == drivers.Edit && byteSize(call.Action.Changes) < previewBytes:
		return p.clip(p.r.Preview(call.Action.Changes, p.w), diffLines)
	case kind == drivers.Propose:
		return p.r.Markdown(call.Action.Text, p.w)
	case kind == drivers.Delegate:
		return p.excerpt(output, outputLines, p.r.Markdown, false)
	case kind == drivers.Read || render.InBackground(call):
		return nil
	case p.who() != "" && p.entry.State != state.Open: // the subagent's own stream has it
		return nil
	case kind == drivers.Run && render.IsDiff(output):
		return p.excerpt(output, diffLines, p.r.PrintedDiff, false)
	}
	return p.excerpt(output, outputLines, dim, p.entry.State == state.Open)
}

func byteSize(changes []drivers.Change) (bytes int) {
	for _, change := range changes {
		bytes += len(change.Old) + len(change.New) + len(change.Diff) + len(change.InFile)
	}
	return bytes
}

// request shows a prompt that belongs to no call, such as a question.
func (p *rowPainter) request(request describe.Request) (string, []string) {
	if request.Prompt == nil {
		return "", nil
	}
	th, gist := p.Theme, describe.Gist(p.r, request.Prompt)
	if request.Waits() {
		return p.Glyph(journal.Waiting), p.marked(gist, p.marks(request), p.took(request))
	}
	// Where the answer came from goes to the right, so that the outcome stays beside its subject.
	settled, from := *request.Settled, []string{th.Dim.Paint(text.Short(request.Settled.From))}
	settled.From = ""
	words, style := describe.Outcome(p.Context, &settled)
	glyph, notes := style.Paint(th.Glyphs.Message), strings.Join(describe.AnswerNotes(request.Settled), "\n")
	switch {
	case request.Is(drivers.Answered):
		return glyph, append(p.marked(gist, p.marks(request), p.took(request)), p.answer(request)...)
	case request.Is(drivers.Denied):
		return glyph, append(p.marked(style.Paint(words)+"  "+gist, from, p.took(request)), p.excerpt(notes, asideLines, p.r.Plain, false)...)
	}
	return glyph, append(p.marked(th.Dim.Paint(words)+"  "+gist, from, p.took(request)), p.aside(notes)...)
}

// marked is a headline with the first of the marks that leaves room for left,
// or else the last. The time goes if left would have next to none.
func (p *rowPainter) marked(left string, marks []string, took string) []string {
	const gap, leastLeft = 2, 16
	right, wanted := p.Theme.Dim.Paint(took), text.Width(p.who()+left)+gap
	for _, mark := range marks {
		if right = p.Dots(mark, p.Theme.Dim.Paint(took)); wanted+text.Width(right) <= p.w {
			break
		}
	}
	if len(marks) > 0 && min(wanted, leastLeft)+text.Width(right) > p.w {
		right = marks[len(marks)-1]
	}
	return p.headline(left, right)
}

// marks says how a request stands, in ever fewer words. A denial has a line of its own.
func (p *rowPainter) marks(request describe.Request) []string {
	switch {
	case request.Prompt == nil || request.Is(drivers.Denied):
		return nil
	case request.Waits():
		return []string{p.Theme.Waiting.Paint("waits for " + describe.Answerer(request.For)), p.Theme.Waiting.Paint("waits")}
	}
	settled := request.Settled
	full, _ := describe.Outcome(p.Context, settled)
	marks := []string{full}
	if settled.By != "" && !request.Is(journal.Withdrawn) {
		marks = append(marks, "by "+describe.Author(settled), "by "+describe.Answerer(settled.By))
	}
	if len(settled.Rules) == 1 {
		marks = slices.Insert(marks, 0, full+": "+text.Short(settled.Rules[0]))
	}
	for i, mark := range marks {
		marks[i] = p.Theme.Dim.Paint(mark)
	}
	return marks
}

// answer has what must not be missed: a denial, an edit, replies, and what was granted besides.
func (p *rowPainter) answer(request describe.Request) []string {
	if request.Settled == nil {
		return nil
	}
	notes := describe.AnswerNotes(request.Settled)
	if request.Is(drivers.Denied) {
		words, style := describe.Outcome(p.Context, request.Settled)
		lines := p.excerpt(strings.Join(notes, "\n"), asideLines, p.r.Plain, false)
		if joined := p.Dots(append([]string{style.Paint(words)}, lines...)...); text.Width(joined) <= p.w {
			return []string{joined}
		}
		return append(text.Wrap(style.Paint(words), p.w), lines...)
	}
	notes = notes[len(request.Settled.Rules):]
	if request.Is(drivers.Approved) {
		for _, extra := range request.Prompt.Extra {
			notes = append(notes, "also granted: "+extra)
		}
	}
	return p.excerpt(strings.Join(notes, "\n"), asideLines, p.plainIn(p.Theme.Accent), false)
}

// took keeps the wait for a call's approval apart from the time that it ran.
func (p *rowPainter) took(request describe.Request) string {
	running := func(d time.Duration) string {
		if d < time.Second {
			return ""
		}
		return text.Clock(d)
	}
	waited := p.entry.Waited()
	switch {
	case request.Waits():
		return running(p.entry.At + p.version.clock - request.At)
	case p.entry.Kind == state.PromptRow:
		waited = request.Took()
	case waited == 0 && request.Prompt != nil:
		waited = request.Took() // it was asked for before it began
	}
	var took []string
	if waited >= time.Second {
		took = append(took, "waited "+text.Span(waited))
	}
	switch {
	case p.entry.Kind == state.PromptRow || request.Is(drivers.Denied):
	case p.entry.State == state.Open:
		took = append(took, running(p.version.clock-p.entry.Waited()))
	default:
		took = append(took, text.Span(p.entry.Took()))
	}
	return strings.Join(slices.DeleteFunc(took, func(part string) bool { return part == "" }), " "+p.Theme.Glyphs.Dot+" ")
}
