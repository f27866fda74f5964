package stream

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/describe"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// How many lines of a row the stream shows. The inspector has the rest.
const (
	outputLines  = 3
	diffLines    = 7
	asideLines   = 4
	messageLines = 40
)

// A rowCache keeps the lines of recent rows until what they show has changed.
type rowCache struct {
	layout rowLayout
	rows   map[int64]cachedRow
}

type rowLayout struct {
	run           string
	th            *theme.Theme
	width, height int
	query         string
	named         bool
}

type cachedRow struct {
	version rowVersion
	lines   []string
}

type rowVersion struct {
	row      state.Row
	streamed int
	// clock is the reading that an open row shows.
	clock   time.Duration
	name    string
	blocked bool
}

func (rc *rowCache) lines(vc *view.Context, rows rowList, index, w, h int) []string {
	const capacity = 1000
	layout := rowLayout{vc.Run.Summary.ID, vc.Theme, w, h, vc.Query, rows.a == nil && len(rows.c.Agents) > 1}
	if layout != rc.layout || len(rc.rows) > capacity {
		rc.layout, rc.rows = layout, map[int64]cachedRow{}
	}
	row := rows.c.Rows.At(index)
	agent := rows.c.Agents[row.Agent]
	version := rowVersion{row: row, streamed: len(rows.c.Streamed(index)), name: agent.Name}
	if row.State == state.Open {
		version.clock, version.blocked = (vc.Run.Now - row.At).Truncate(time.Second), agent.Phase() == state.Blocked
	}
	if cached, ok := rc.rows[row.Offset]; ok && cached.version == version {
		return cached.lines
	}
	p := rowPainter{Context: vc, c: rows.c, index: index, r: vc.Renderer(rows.c), entry: rows.c.Entry(index, vc.Run.Reader), agent: agent, version: version, layout: layout}
	lines := p.paint()
	rc.rows[row.Offset] = cachedRow{version, lines}
	return lines
}

// A rowPainter lays one row out: its time, a glyph and a headline, and beneath
// that the start of whatever else it holds.
type rowPainter struct {
	*view.Context
	r       render.Renderer
	c       *state.Case
	index   int
	entry   state.Entry
	agent   *state.Agent
	version rowVersion
	layout  rowLayout

	// stamp is the time column, and w the width that is left beside it and the glyph.
	stamp string
	w     int
}

func (p *rowPainter) paint() []string {
	p.stamp = text.AlignRight(text.Clock(p.entry.At), 5) + " "
	p.w = max(p.layout.width-len(p.stamp)-2, 1)
	glyph, lines := p.content()
	if len(lines) == 0 {
		lines = []string{""}
	}
	lines[0] = p.Theme.Dim.Paint(p.stamp) + cmp.Or(glyph, " ") + " " + lines[0]
	for i := 1; i < len(lines); i++ {
		lines[i] = text.Spaces(len(p.stamp)+2) + lines[i]
	}
	return lines
}

// who names the row's agent, where the stream mixes several.
func (p *rowPainter) who() string {
	if !p.layout.named || p.agent.Parent == nil {
		return ""
	}
	return p.Theme.Accent.Paint(text.Cut(text.Short(p.agent.Name), 16, p.Theme.Glyphs.Ellipsis)) + " "
}

func (p *rowPainter) headline(left, right string) []string {
	return []string{p.Spread(p.who()+left, p.Theme.Dim.Paint(right), p.w)}
}

func (p *rowPainter) content() (glyph string, lines []string) {
	if call := describe.Call(p.entry); call != nil {
		return p.call(call)
	}
	g, th := &p.Theme.Glyphs, p.Theme
	switch b := p.entry.Start.Body.(type) {
	case *drivers.Message:
		return p.message(b)
	case *journal.UserMessage:
		return th.Accent.Paint(g.Message), p.excerpt(b.Text, asideLines, p.plainIn(th.Strong), false)
	case *journal.Asked:
		return p.prompt(b)
	case *drivers.Spawn:
		return th.Accent.Paint(g.Closed), slices.Concat(p.headline(th.Dim.Paint("started"), text.Short(b.Model)), p.aside(b.Prompt))
	case *drivers.Completed:
		status := map[drivers.AgentStatus]journal.Status{drivers.AgentFailed: journal.Failed, drivers.AgentCancelled: journal.Stopped}[b.Status]
		return p.Glyph(cmp.Or(status, journal.Done)), slices.Concat(p.headline(th.Dim.Paint(text.Short(string(b.Status))), ""), p.aside(b.Result))
	case *drivers.Plan:
		return th.Dim.Paint(g.Bullet), slices.Concat(p.headline(th.Strong.Paint("Plan"), ""), p.clip(p.r.Plan(b.Steps, p.w), diffLines))
	case *drivers.Notice:
		if b.Warning {
			return th.Warning.Paint(g.Warning), p.named(p.excerpt(b.Text, asideLines, p.plainIn(th.Warning), false))
		}
		return th.Dim.Paint(g.Dot), p.named(p.aside(b.Text))
	case *drivers.Unknown:
		return th.Dim.Paint(g.Dot), p.headline(text.Short(b.Name)+"  "+th.Dim.Paint(text.Short(string(b.Payload))), "")
	case *journal.Checked:
		return p.rowGlyph(), p.clip(describe.Checks(p.Context, b.Results, p.w), p.tallest())
	case *journal.CaseEnded:
		return p.ending(b)
	}
	return th.Warning.Paint(g.Warning), p.headline(th.Warning.Paint("this part of the journal cannot be read"), "")
}

// tallest is the most lines that a row can have and still be seen whole.
func (p *rowPainter) tallest() int { return view.Clamp(p.layout.height-1, 2, messageLines) }

func (p *rowPainter) message(message *drivers.Message) (string, []string) {
	said, streaming := describe.Text(message, p.entry), p.entry.State == state.Open
	if message.Thinking {
		return p.Theme.Dim.Paint(p.Theme.Glyphs.Thinking), p.named(p.excerpt(said, outputLines, p.plainIn(p.Theme.Dim), streaming))
	}
	return "", p.named(p.excerpt(said, p.tallest()-1, p.r.Markdown, streaming))
}

// named puts the agent's name before text, on a line of its own if need be.
func (p *rowPainter) named(lines []string) []string {
	switch who := p.who(); {
	case who == "":
		return lines
	case len(lines) > 0 && text.Width(who+lines[0]) <= p.w:
		lines[0] = who + lines[0]
		return lines
	default:
		return append([]string{who}, lines...)
	}
}

func (p *rowPainter) rowGlyph() string {
	switch {
	case p.version.blocked:
		return p.Glyph(journal.Waiting)
	case p.entry.State == state.Open:
		return p.Glyph(journal.Running)
	case p.entry.State == state.Bad:
		return p.Glyph(journal.Failed)
	case p.entry.State == state.Cut:
		return p.Glyph(journal.Stopped)
	}
	return p.Glyph(journal.Done)
}

// took keeps the wait for a call's approval apart from the time that it ran.
func (p *rowPainter) took() string {
	var took string
	waited := p.entry.Waited()
	if p.entry.State != state.Open {
		took = text.Span(p.entry.Took())
	} else if ran := p.version.clock - waited; ran >= time.Second {
		took = text.Clock(ran)
	}
	if waited >= time.Second {
		return strings.TrimSpace("waited " + text.Span(waited) + "  " + took)
	}
	return took
}

func (p *rowPainter) call(call *drivers.ToolCall) (string, []string) {
	lines := p.headline(p.Theme.Strong.Paint(text.Short(call.Name))+"  "+p.r.Summary(call), p.took())
	output := render.ResultText(call, describe.Result(p.entry))
	switch kind := call.Action.Kind; {
	case p.entry.State == state.Bad:
		lines = append(lines, p.excerpt(output, asideLines, p.r.Plain, true)...)
	case kind == drivers.Edit && weight(call.Action.Changes) < previewBytes:
		lines = append(lines, p.clip(p.r.Preview(call.Action.Changes, p.w), diffLines)...)
	case kind == drivers.Delegate:
		lines = append(lines, p.excerpt(output, outputLines, p.r.Markdown, false)...)
	case kind == drivers.Read:
		lines = append(lines, p.excerpt(output, 1, p.plainIn(p.Theme.Dim), false)...)
	default:
		lines = append(lines, p.excerpt(output, outputLines, p.plainIn(p.Theme.Dim), p.entry.State == state.Open)...)
	}
	return p.rowGlyph(), lines
}

func weight(changes []drivers.Change) (bytes int) {
	for _, change := range changes {
		bytes += len(change.Old) + len(change.New) + len(change.Diff) + len(change.InFile)
	}
	return bytes
}

func (p *rowPainter) prompt(asked *journal.Asked) (string, []string) {
	if asked.Prompt == nil {
		return "", nil
	}
	gist := describe.Gist(p.r, asked.Prompt)
	settled, _ := p.entry.Closing.Body.(*journal.Settled)
	switch {
	case p.entry.State == state.Open:
		return p.Glyph(journal.Waiting), p.headline(p.Theme.Waiting.Paint("waits for "+text.Short(asked.For))+"  "+gist, p.took())
	case settled == nil:
		settled = &journal.Settled{Answer: drivers.Answer{Outcome: journal.Withdrawn}}
	}
	words, style := describe.Outcome(p.Context, settled)
	lines := p.headline(style.Paint(words)+"  "+p.Theme.Dim.Paint(gist), p.took())
	return style.Paint(p.Theme.Glyphs.Message), append(lines, p.aside(strings.Join(describe.AnswerNotes(settled), "\n"))...)
}

func (p *rowPainter) ending(ended *journal.CaseEnded) (string, []string) {
	status, words := ended.Status, describe.Ending(ended)
	if status == journal.Done && p.checksFailed() {
		status, words = journal.Failed, "ended, and its checks failed"
	}
	_, style := p.StatusLook(status)
	lines := p.excerpt(words, asideLines, p.plainIn(style), false)
	return p.Glyph(status), append(lines, p.excerpt(ended.Stderr, view.Clamp(p.tallest()-len(lines), 1, 10), p.plainIn(p.Theme.Dim), true)...)
}

// checksFailed looks for the checks that came before an ending. The case itself
// knows only its latest, and may have been continued since.
func (p *rowPainter) checksFailed() bool {
	const teardownRows = 200
	for i := p.index - 1; i >= max(p.index-teardownRows, 0); i-- {
		if row := p.c.Rows.At(i); row.Kind == state.NoteRow {
			switch p.Run.Reader.At(row.Offset).Body.(type) {
			case *journal.Checked:
				return row.State == state.Bad
			case *journal.CaseEnded:
				return false
			}
		}
	}
	return false
}
