package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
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

func (rc *rowCache) lines(s *scene, rows rowList, index, w, h int) []string {
	const capacity = 1000
	layout := rowLayout{s.th, w, h, s.query, rows.a == nil && len(rows.c.Agents) > 1}
	if layout != rc.layout || len(rc.rows) > capacity {
		rc.layout, rc.rows = layout, map[int64]cachedRow{}
	}
	row := rows.c.Rows.At(index)
	agent := rows.c.Agents[row.Agent]
	version := rowVersion{row: row, streamed: len(rows.c.Streamed(index)), name: agent.Name}
	if row.State == state.Open {
		version.clock, version.blocked = (s.now - row.At).Truncate(time.Second), agent.Phase() == state.Blocked
	}
	if cached, ok := rc.rows[row.Offset]; ok && cached.version == version {
		return cached.lines
	}
	p := rowPainter{scene: s, r: s.renderer(rows.c), entry: rows.c.Entry(index, s.reader), agent: agent, version: version, layout: layout}
	lines := p.paint()
	rc.rows[row.Offset] = cachedRow{version, lines}
	return lines
}

// A rowPainter lays one row out: its time, a glyph and a headline, and beneath
// that the start of whatever else it holds.
type rowPainter struct {
	*scene
	r       render.Renderer
	entry   state.Entry
	agent   *state.Agent
	version rowVersion
	layout  rowLayout

	// stamp is the time column, and w the width that is left beside it and the glyph.
	stamp string
	w     int
}

func (p *rowPainter) paint() []string {
	p.stamp = alignRight(text.Clock(p.entry.At), 5) + " "
	p.w = max(p.layout.width-len(p.stamp)-2, 1)
	glyph, lines := p.content()
	if len(lines) == 0 {
		lines = []string{""}
	}
	lines[0] = p.th.Dim.Paint(p.stamp) + cmp.Or(glyph, " ") + " " + lines[0]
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
	return p.th.Accent.Paint(text.Cut(short(p.agent.Name), 16, p.th.Glyphs.Ellipsis)) + " "
}

func (p *rowPainter) headline(left, right string) []string {
	return []string{p.spread(p.who()+left, p.th.Dim.Paint(right), p.w)}
}

func (p *rowPainter) content() (glyph string, lines []string) {
	if call := callOf(p.entry); call != nil {
		return p.call(call)
	}
	g, th := &p.th.Glyphs, p.th
	switch b := p.entry.Start.Body.(type) {
	case *drivers.Message:
		return p.message(b)
	case *journal.UserMessage:
		return th.Accent.Paint(g.Message), p.excerpt(b.Text, asideLines, p.plainIn(th.Strong), false)
	case *journal.Asked:
		return p.prompt(b)
	case *drivers.Spawn:
		return th.Accent.Paint(g.Closed), slices.Concat(p.headline(th.Dim.Paint("started"), short(b.Model)), p.aside(b.Prompt))
	case *drivers.Completed:
		status := map[drivers.AgentStatus]journal.Status{drivers.AgentFailed: journal.Failed, drivers.AgentCancelled: journal.Stopped}[b.Status]
		return p.glyph(cmp.Or(status, journal.Done)), slices.Concat(p.headline(th.Dim.Paint(short(string(b.Status))), ""), p.aside(b.Result))
	case *drivers.Plan:
		return th.Dim.Paint(g.Bullet), slices.Concat(p.headline(th.Strong.Paint("Plan"), ""), p.clip(p.r.Plan(b.Steps, p.w), diffLines))
	case *drivers.Notice:
		if b.Warning {
			return th.Warning.Paint(g.Warning), p.named(p.excerpt(b.Text, asideLines, p.plainIn(th.Warning), false))
		}
		return th.Dim.Paint(g.Dot), p.named(p.aside(b.Text))
	case *drivers.Unknown:
		return th.Dim.Paint(g.Dot), p.headline(short(b.Name)+"  "+th.Dim.Paint(short(string(b.Payload))), "")
	case *journal.Checked:
		return p.rowGlyph(), p.clip(p.checkLines(b.Results, p.w), p.tallest())
	case *journal.CaseEnded:
		return p.glyph(b.Status), p.ending(b)
	}
	return th.Warning.Paint(g.Warning), p.headline(th.Warning.Paint("this part of the journal cannot be read"), "")
}

// tallest is the most lines that a row can have and still be seen whole.
func (p *rowPainter) tallest() int { return clamp(p.layout.height-1, 2, messageLines) }

func (p *rowPainter) message(message *drivers.Message) (string, []string) {
	said, streaming := textOf(message, p.entry), p.entry.State == state.Open
	if message.Thinking {
		return p.th.Dim.Paint(p.th.Glyphs.Thinking), p.named(p.excerpt(said, outputLines, p.plainIn(p.th.Dim), streaming))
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
		return p.glyph(journal.Waiting)
	case p.entry.State == state.Open:
		return p.glyph(journal.Running)
	case p.entry.State == state.Bad:
		return p.glyph(journal.Failed)
	case p.entry.State == state.Cut:
		return p.glyph(journal.Stopped)
	}
	return p.glyph(journal.Done)
}

func (p *rowPainter) took() string {
	switch {
	case p.entry.State != state.Open:
		return text.Span(p.entry.Took())
	case p.version.clock > 0:
		return text.Clock(p.version.clock)
	}
	return ""
}

func (p *rowPainter) call(call *drivers.ToolCall) (string, []string) {
	lines := p.headline(p.th.Strong.Paint(short(call.Name))+"  "+p.r.Summary(call), p.took())
	output := resultOf(p.entry).Text
	switch kind := call.Action.Kind; {
	case p.entry.State == state.Bad:
		lines = append(lines, p.excerpt(output, asideLines, p.plainIn(p.th.Failed), false)...)
	case kind == drivers.Edit && weight(call.Action.Changes) < previewBytes:
		lines = append(lines, p.clip(p.r.Preview(call.Action.Changes, p.w), diffLines)...)
	case kind == drivers.Delegate:
		lines = append(lines, p.excerpt(output, outputLines, p.r.Markdown, false)...)
	case kind == drivers.Read:
		lines = append(lines, p.excerpt(output, 1, p.plainIn(p.th.Dim), false)...)
	default:
		lines = append(lines, p.excerpt(output, outputLines, p.plainIn(p.th.Dim), p.entry.State == state.Open)...)
	}
	return p.rowGlyph(), lines
}

func weight(changes []drivers.Change) (bytes int) {
	for _, change := range changes {
		bytes += len(change.Old) + len(change.New) + len(change.Diff)
	}
	return bytes
}

func (p *rowPainter) prompt(asked *journal.Asked) (string, []string) {
	if asked.Prompt == nil {
		return "", nil
	}
	gist := gistOf(p.r, asked.Prompt)
	settled, _ := p.entry.Closing.Body.(*journal.Settled)
	switch {
	case p.entry.State == state.Open:
		return p.glyph(journal.Waiting), p.headline(p.th.Waiting.Paint("waits for "+short(asked.For))+"  "+gist, p.took())
	case settled == nil:
		settled = &journal.Settled{Answer: drivers.Answer{Outcome: journal.Withdrawn}}
	}
	words, style := p.outcome(settled)
	lines := p.headline(style.Paint(words)+"  "+p.th.Dim.Paint(gist), p.took())
	return style.Paint(p.th.Glyphs.Message), append(lines, p.aside(strings.Join(answerNotes(settled), "\n"))...)
}

// gistOf puts a prompt on one safe line.
func gistOf(r render.Renderer, prompt *drivers.Prompt) string {
	switch {
	case prompt.Call != nil:
		return cmp.Or(r.Summary(prompt.Call), short(prompt.Call.Name), short(prompt.Text))
	case len(prompt.Questions) > 0:
		return short(prompt.Questions[0].Text)
	}
	return short(cmp.Or(prompt.Text, string(prompt.Payload)))
}

func (s *scene) outcome(settled *journal.Settled) (string, theme.Style) {
	words := short(string(settled.Answer.Outcome))
	if settled.By != "" {
		words += " by " + short(settled.By)
	}
	switch settled.Answer.Outcome {
	case drivers.Denied:
		return words, s.th.Failed
	case journal.Withdrawn:
		return words, s.th.Stopped
	}
	return words, s.th.Done
}

// answerNotes lists, as raw text, what went with an outcome.
func answerNotes(settled *journal.Settled) []string {
	answer, notes := settled.Answer, slices.Clone(settled.Rules)
	if answer.Command != "" {
		notes = append(notes, "edited to: "+answer.Command)
	}
	if settled.FollowUp {
		notes = append(notes, "reason, sent as a follow-up: "+answer.Reason)
	} else if answer.Reason != "" {
		notes = append(notes, "reason: "+answer.Reason)
	}
	for _, reply := range answer.Replies {
		notes = append(notes, strings.Join(reply, ", "))
	}
	if len(answer.Payload) > 0 {
		notes = append(notes, string(answer.Payload))
	}
	return notes
}

func (s *scene) checkLines(results []journal.CheckResult, w int) []string {
	passed := 0
	var lines []string
	for _, result := range results {
		if result.Passed {
			passed++
			lines = append(lines, text.Wrap(s.glyph(journal.Done)+" "+text.Line(result.Name), w)...)
			continue
		}
		name := s.glyph(journal.Failed) + " " + text.Line(result.Name)
		if result.Fault {
			name += s.th.Warning.Paint(" (could not be checked)")
		}
		detail := fmt.Sprintf("%s\n%s %s\n%s %s", name,
			s.th.Dim.Paint("  expected"), text.Clean(result.Expected), s.th.Dim.Paint("  actual  "), text.Clean(strings.TrimSpace(result.Actual)))
		lines = append(text.Wrap(detail, w), lines...)
	}
	return append([]string{s.th.Strong.Paint(fmt.Sprintf("%d of %s passed", passed, text.Count(len(results), "check")))}, lines...)
}

func (p *rowPainter) ending(ended *journal.CaseEnded) []string {
	_, style := p.statusLook(ended.Status)
	lines := p.excerpt(endingWords(ended), asideLines, p.plainIn(style), false)
	return append(lines, p.excerpt(ended.Stderr, clamp(p.tallest()-len(lines), 1, 10), p.plainIn(p.th.Dim), true)...)
}

func endingWords(ended *journal.CaseEnded) string {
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
