package timeline

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/ui/internal/describe"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// axis marks the cursor, the waits that are shortened with their lengths, and
// round times where there is room left.
func (t *timeline) axis(vc *view.Context) string {
	th := vc.Theme
	cells, cursor := make([]string, t.cells), t.cursorColumn()
	write := func(column int, label string, paint func(string) string) {
		marks := strings.Split(label, "")
		end := column + len(marks)
		if end > len(cells) || column < cursor && cursor < end || slices.ContainsFunc(cells[max(column-1, 0):min(end+1, len(cells))], func(cell string) bool { return cell != "" }) {
			return
		}
		for i, mark := range marks {
			cells[column+i] = paint(mark)
		}
	}
	for column, length := range t.cuts {
		if length > 0 {
			label := th.Glyphs.Gap + text.Span(length)
			write(min(column, max(len(cells)-text.Width(label)-1, 0)), label, th.Warning.Paint)
		}
	}
	step, offset := t.step(vc)
	for column := range cells {
		from, to := t.span(column)
		at := (from + offset + step - 1).Truncate(step) - offset
		if at < to && to-from <= t.cell {
			write(column, th.Glyphs.Trunk+label(vc, at, step), th.Dim.Paint)
		}
	}
	cells[cursor] = th.Accent.Paint(th.Glyphs.Open)
	var line strings.Builder
	for _, cell := range cells {
		line.WriteString(cmp.Or(cell, " "))
	}
	return line.String()
}

// step returns the time between two labels. They fall on its multiples, on a
// clock that read offset at the start of the run.
func (t *timeline) step(vc *view.Context) (step, offset time.Duration) {
	const leastGap = 10
	if describe.IsLong(vc.Run) {
		start := describe.Moment(vc.Run, 0)
		offset = start.Sub(time.Date(start.Year(), start.Month(), start.Day(), 0, 0, 0, 0, start.Location()))
	}
	for _, ms := range []time.Duration{10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 10e3, 15e3, 30e3, 60e3, 120e3, 300e3, 600e3, 900e3, 1800e3} {
		if ms*time.Millisecond >= t.cell*leastGap {
			return ms * time.Millisecond, offset
		}
	}
	return time.Hour * (t.cell*leastGap/time.Hour + 1), offset
}

// label writes a time as exactly as a step needs.
func label(vc *view.Context, at, step time.Duration) string {
	switch long := describe.IsLong(vc.Run); {
	case long && step < time.Second:
		return describe.Moment(vc.Run, at).Format("15:04:05.00")
	case long && step < time.Minute:
		return describe.Moment(vc.Run, at).Format(time.TimeOnly)
	case step < time.Second:
		return at.String()
	}
	return describe.When(vc.Run, at)
}
