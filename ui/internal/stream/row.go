package stream

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/describe"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// How many lines of a row the stream shows. The inspector has the rest. What an
// agent says has no limit.
const (
	outputLines  = 3
	asideLines   = 4
	failureLines = 6
	diffLines    = 12
	userLines    = 12
	checkLines   = 40
)

// A rowPainter lays one row out: a glyph and a headline, and beneath that as
// much of its text as matters.
type rowPainter struct {
	*view.Context
	r       render.Renderer
	rows    *rowList
	c       *state.Case
	index   int
	entry   state.Entry
	agent   *state.Agent
	version rowVersion
	// w is the width beside the glyph.
	w int
}

func paint(vc *view.Context, rows *rowList, position int, version rowVersion, w int) *paintedRow {
	c, index := rows.Case, rows.Index(position)
	p := rowPainter{Context: vc, r: vc.Renderer(c), rows: rows, c: c, index: index, agent: c.Agents[version.row.Agent], version: version, w: w}
	if version.series != (series{}) {
		return p.painted(p.series(version.series))
	}
	p.entry = c.Entry(index, vc.Run.Reader)
	switch b := p.entry.Start.Body.(type) {
	case *drivers.Message:
		if !b.Thinking {
			return p.speech(describe.Text(b, p.entry))
		}
	case *journal.UserMessage:
		return p.userMessage(b.Text)
	}
	row := p.painted(p.content())
	switch p.entry.Start.Body.(type) {
	case *journal.Checked, *journal.CaseEnded:
		row.spaced = true
	}
	return row
}

// speech is what an agent says, whole.
func (p *rowPainter) speech(said string) *paintedRow {
	row := &paintedRow{version: p.version, parts: split(strings.TrimRight(said, "\r\n")), markdown: p.r.Markdown, spaced: p.who() == ""}
	if p.who() != "" {
		row.parts[0].lines = p.named(row.lines(0, p.w))
	}
	return row
}

func (p *rowPainter) userMessage(said string) *paintedRow {
	th := p.Theme
	lines := p.excerpt(said, userLines, p.r.Plain, false)
	for i, line := range lines {
		lines[i] = th.User.Over(text.Fit(line, p.w))
	}
	row := p.painted("", lines)
	row.glyph, row.edge, row.spaced = th.User.Over(th.Accent.Paint(th.Glyphs.Message)+" "), th.User.Over(th.Accent.Paint(th.Glyphs.Quote)+" "), true
	return row
}

func (p *rowPainter) painted(glyph string, lines []string) *paintedRow {
	if len(lines) == 0 {
		lines = []string{""}
	}
	return &paintedRow{version: p.version, glyph: cmp.Or(glyph, " ") + " ", edge: p.Theme.Border.Paint(p.Theme.Glyphs.Trunk) + " ", parts: []part{{lines: lines}}}
}

// nameOf names a subagent, where the rows are those of several.
func nameOf(vc *view.Context, a *state.Agent, mixed bool) string {
	if !mixed || a.Parent == nil {
		return ""
	}
	return vc.Theme.Accent.Paint(text.Cut(text.Short(a.Name), 16, vc.Theme.Glyphs.Ellipsis)) + " "
}

func (p *rowPainter) who() string { return nameOf(p.Context, p.agent, p.rows.mixed()) }

func (p *rowPainter) headline(left, right string) []string {
	return []string{p.Spread(p.who()+left, right, p.w)}
}

func (p *rowPainter) content() (glyph string, lines []string) {
	if call := describe.Call(p.entry); call != nil {
		return p.call(call)
	}
	g, th := &p.Theme.Glyphs, p.Theme
	switch b := p.entry.Start.Body.(type) {
	case *drivers.Message:
		return th.Dim.Paint(g.Thinking), p.named(p.excerpt(describe.Text(b, p.entry), outputLines, p.plainIn(th.Dim), p.entry.State == state.Open))
	case *journal.Asked:
		return p.request(describe.RequestOf(p.entry))
	case *drivers.Spawn:
		return th.Accent.Paint(g.Right), slices.Concat(p.headline(th.Dim.Paint("started"), th.Dim.Paint(text.Short(b.Model))), p.aside(b.Prompt))
	case *drivers.Completed:
		return p.completed(b)
	case *drivers.Plan:
		return th.Dim.Paint(g.Bullet), slices.Concat(p.headline(th.Dim.Paint("To do"), ""), p.clip(p.r.Plan(b.Steps, p.w), checkLines))
	case *drivers.Notice:
		if b.Warning {
			return th.Warning.Paint(g.Warning), p.named(p.excerpt(b.Text, asideLines, p.plainIn(th.Warning), false))
		}
		return th.Dim.Paint(g.Dot), p.named(p.aside(describe.ToYou(b.Text)))
	case *drivers.Unknown:
		return th.Dim.Paint(g.Dot), p.headline(text.Short(b.Name)+"  "+th.Dim.Paint(text.Short(string(b.Payload))), "")
	case *journal.Checked:
		return p.rowGlyph(), p.clip(describe.Checks(p.Context, b.Results, p.w), checkLines)
	case *journal.TurnEnded:
		return p.rowGlyph(), p.headline(th.Stopped.Paint("the turn was interrupted"), "")
	case *journal.CaseEnded:
		return p.ending(b)
	}
	return th.Warning.Paint(g.Warning), p.headline(th.Warning.Paint("this part of the journal cannot be read"), "")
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

// completed leaves out a report that the agent has just said.
func (p *rowPainter) completed(completed *drivers.Completed) (string, []string) {
	status := map[drivers.AgentStatus]journal.Status{drivers.AgentFailed: journal.Failed, drivers.AgentCancelled: journal.Stopped}[completed.Status]
	glyph, lines := p.Glyph(cmp.Or(status, journal.Done)), p.headline(p.Theme.Dim.Paint(text.Short(string(completed.Status))), "")
	if i, _ := slices.BinarySearch(p.agent.Rows, int32(p.index)); i > 0 && p.rows.filter == everything {
		if last := int(p.agent.Rows[i-1]); p.c.Rows.At(last).Kind == state.MessageRow {
			entry := p.c.Entry(last, p.Run.Reader)
			if said, ok := entry.Start.Body.(*drivers.Message); ok && strings.TrimSpace(describe.Text(said, entry)) == strings.TrimSpace(completed.Result) {
				return glyph, lines
			}
		}
	}
	return glyph, append(lines, p.excerpt(completed.Result, asideLines, p.r.Markdown, false)...)
}

func (p *rowPainter) ending(ended *journal.CaseEnded) (string, []string) {
	status, words := ended.Status, describe.Ending(ended)
	if status == journal.Done && p.checksFailed() {
		status, words = journal.Failed, "ended, and its checks failed"
	}
	_, style := p.StatusLook(status)
	lines := p.excerpt(words, asideLines, p.plainIn(style), false)
	return p.Glyph(status), append(lines, p.excerpt(ended.Stderr, failureLines, p.plainIn(p.Theme.Dim), true)...)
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
