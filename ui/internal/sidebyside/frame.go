package sidebyside

import (
	"slices"
	"strings"

	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

const (
	headerHeight, explanationHeight = 3, 3
	// leastRows is how many must be left for the explanation to show.
	leastRows = 7
	// margin is how many rows show around the cursor.
	margin = 3
)

// An explanation says how the sides of one row differ, as drawn for a theme and a width.
type explanation struct {
	row, width int
	theme      *theme.Theme
	lines      []string
}

// Draw implements [view.View].
func (v *sideBySide) Draw(vc *view.Context, w, h int) []string {
	frame, th := vc.PaneBox("Two attempts", true), vc.Theme
	if v.width = max(w-view.BoxMargin, 1); v.table == nil {
		words := "Reading both" + th.Glyphs.Ellipsis
		if v.missing != "" {
			words = text.Line(v.missing)
		}
		return frame.Draw(vc, text.Wrap(th.Dim.Paint(words), v.width), w, h)
	}
	body, room := v.table.header(vc, v.width), h-2-headerHeight
	var below []string
	if room-explanationHeight-1 >= leastRows {
		room -= explanationHeight + 1
		below = append([]string{th.Border.Paint(strings.Repeat(th.Glyphs.Horizontal, v.width))}, v.explain(vc)...)
	}
	around := min(margin, (room-1)/2)
	v.window.Top = min(max(v.window.Top, v.window.Cursor+around-room+1), v.window.Cursor-around)
	from, to := v.window.FitCursor(len(v.rows), room)
	for i := from; i < to; i++ {
		body = append(body, vc.ListLine(v.table.line(vc, v.rows[i], v.width), v.width, i == v.window.Cursor))
	}
	var unfinished string
	if !v.shown[0].status.Ended() || !v.shown[1].status.Ended() {
		unfinished = th.Running.Paint("still at work")
	}
	frame.Status = vc.Dots(unfinished, v.table.divergences(v.current().divergence))
	frame.Note = th.Dim.Over(v.window.Hidden(vc))
	return frame.Draw(vc, slices.Concat(body, make([]string, max(room-(to-from), 0)), below), w, h)
}

func (v *sideBySide) explain(vc *view.Context) []string {
	if e := &v.explanation; e.row != v.window.Cursor || e.width != v.width || e.theme != vc.Theme {
		*e = explanation{v.window.Cursor, v.width, vc.Theme, v.table.explain(vc, v.current(), v.width)}
		for i, line := range e.lines {
			e.lines[i] = text.Cut(line, v.width, vc.Theme.Glyphs.Ellipsis)
		}
	}
	return v.explanation.lines
}
