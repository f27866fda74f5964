package ui

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/report"
)

func (m *model) headerHeight() int { return len(m.header()) }

func (m *model) header() []string {
	lines := []string{m.summaryLine()}
	if m.player != nil {
		lines = append(lines, m.transportLine())
	}
	alarm := ""
	if m.runner != nil && m.runner.RecordingErr() != nil {
		alarm = "NOT RECORDING: " + text.Line(m.runner.RecordingErr().Error()) + ". Prompts can still be answered."
	} else if m.run.Damaged > 0 {
		alarm = "Skipped " + text.Count(m.run.Damaged, "damaged line") + " of the journal."
	}
	if alarm != "" {
		lines = append(lines, m.th.Failed.Paint(text.Cut(" "+m.th.Glyphs.Warning+" "+alarm, m.width, m.th.Glyphs.Ellipsis)))
	}
	return lines
}

// summaryLine gives up the file's name, and then words, as the window narrows.
func (m *model) summaryLine() string {
	name, file := " "+m.th.Strong.Paint("fanloft"), ""
	if m.run.File != "" {
		file = text.Line(filepath.Base(m.run.File))
	}
	tally, unknown := m.run.Tally(), m.th.Glyphs.Unknown
	totals := m.dots(report.Tokens(tally, unknown)+m.th.Dim.Paint(" tok"), report.Cost(tally, unknown), text.Clock(m.run.Elapsed(m.now))) + " "

	counts := map[journal.Status]int{}
	for _, c := range m.run.Cases {
		counts[verdict(c)]++
	}
	counts[journal.Running] += counts[journal.Waiting]
	counts[journal.Waiting] = len(m.run.Inbox)
	var left string
	for _, left = range []string{
		m.dots(name, file) + "   " + m.counts(counts, true),
		name + "  " + m.counts(counts, true),
		name + "  " + m.counts(counts, false),
	} {
		if text.Width(left)+text.Width(totals) < m.width {
			break
		}
	}
	return m.spread(left, totals, m.width)
}

// verdict is a case's status, except that failed checks make it a failure.
func verdict(c *state.Case) journal.Status {
	if c.Status == journal.Done && !c.Passed() {
		return journal.Failed
	}
	return c.Status
}

func (m *model) counts(counts map[journal.Status]int, words bool) string {
	var parts []string
	for _, status := range statuses {
		n := counts[status]
		if n == 0 {
			continue
		}
		glyph, style := m.statusLook(status)
		label := fmt.Sprintf("%s %d", glyph, n)
		switch {
		case status == journal.Waiting && n == 1:
			label += " needs you"
		case status == journal.Waiting:
			label += " need you"
		case words:
			label += " " + string(status)
		}
		parts = append(parts, style.Paint(label))
	}
	return strings.Join(parts, "  ")
}

// footer is one line, unless a warning needs more.
func (m *model) footer() []string {
	if m.toast.text == "" || !m.toast.warning {
		return []string{m.footerLine()}
	}
	lines := text.Wrap(m.th.Warning.Paint(m.th.Glyphs.Warning+" "+text.Line(m.toast.text)), m.width-1)
	lines = lines[:min(len(lines), m.height/6)]
	for i, line := range lines {
		lines[i] = " " + line
	}
	return lines
}

func (m *model) footerLine() string {
	w := m.width - 1
	switch {
	case m.toast.text != "":
		return " " + text.Cut(text.Line(m.toast.text), w, m.th.Glyphs.Ellipsis)
	case m.quitting:
		return " " + m.th.Warning.Paint("Stopping the agents and tearing down"+m.th.Glyphs.Ellipsis)
	case m.form != nil || m.question != nil:
		return ""
	}
	hints := m.top().hints(m)
	switch {
	case m.card.full:
		hints = []hint{m.pair(keys.Up, keys.Down, "scroll"), m.hint(keys.Bottom, "end"), m.hint(keys.Back)}
	case m.query != "" && len(m.views) == 0:
		hints = append(m.searchHints(), hints...)
	case len(m.views) > 0:
		hints = append(hints, m.hint(keys.Back))
	}
	always := m.hintLine([]hint{m.hint(keys.Help), m.hint(keys.Quit)}, w)
	return " " + m.hintLine(hints, w-text.Width(always)-2) + "  " + always
}
