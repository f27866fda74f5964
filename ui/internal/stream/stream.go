// Package stream shows what the selected case or agent said and did.
package stream

import (
	"cmp"
	"slices"
	"sort"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A filter keeps some of the rows.
type filter string

const (
	everything   filter = ""
	onlyErrors   filter = "errors"
	onlyTools    filter = "tools"
	onlyMessages filter = "messages"
)

func (f filter) classes() state.RowFilter {
	switch f {
	case onlyErrors:
		return state.Failures
	case onlyTools:
		return state.Tools
	}
	return state.Messages
}

func (f filter) keeps(row state.Row) bool {
	return f == everything || row.Filters()&f.classes() != 0
}

// A rowList is the rows of a case, or of one agent, by position.
type rowList struct {
	c      *state.Case // nil when nothing is selected
	a      *state.Agent
	filter filter
}

func (l rowList) len() int {
	switch {
	case l.a != nil:
		return len(l.a.Rows)
	case l.c != nil:
		return l.c.Rows.Len()
	}
	return 0
}

// index returns the case's index for the row at a position.
func (l rowList) index(position int) int {
	if l.a != nil {
		return int(l.a.Rows[position])
	}
	return position
}

// next returns the nearest position past from that the filter keeps, or -1.
func (l rowList) next(from, step int) int {
	for at := min(from, l.len()) + step; at >= 0 && at < l.len(); at += step {
		if l.filter.keeps(l.c.Rows.At(l.index(at))) {
			return at
		}
		// An agent's first row can be out of order, so no leap starts there or passes it.
		if first, end := l.c.SkipRange(l.index(at), l.filter.classes()); at > 0 && first < end && step > 0 {
			at = l.positionOf(end) - 1
		} else if at > 0 && first < end {
			at = l.positionOf(first)
		}
	}
	return -1
}

// positionOf returns the earliest position but the first whose row is not before index.
func (l rowList) positionOf(index int) int {
	return 1 + sort.Search(l.len()-1, func(i int) bool { return l.index(i+1) >= index })
}

// A scrollPos is a line of the stream: so many lines into the row at a position.
type scrollPos struct{ position, line int }

// A Stream shows rows of varying height, and lays out only those in sight.
type Stream struct {
	of     view.NodeID
	filter filter
	// paused is set once the operator has scrolled. Until then the tail shows.
	paused bool
	top    scrollPos
	cursor int
	// seeking asks the next frame to bring the cursor into sight.
	seeking bool

	width, height int
	// shown has the position of the row on each line of the last frame.
	shown []int
	cache rowCache
}

// rows returns those of the selection. A new selection is shown from its tail.
func (st *Stream) rows(vc *view.Context) rowList {
	n := vc.Selected
	rows := rowList{n.Case, n.Agent, st.filter}
	if n.ID != st.of || st.cursor >= rows.len() || st.top.position >= rows.len() {
		st.of, st.paused = n.ID, false
	}
	return rows
}

// Paused reports whether the operator has scrolled away from the tail.
func (st *Stream) Paused() bool { return st.paused }

// Follow goes back to the tail.
func (st *Stream) Follow() { st.paused = false }

// ClearFilter shows every row again.
func (st *Stream) ClearFilter() { st.filter = everything }

// NextFailure goes through the failed rows of one case after another, and round.
func (st *Stream) NextFailure(vc *view.Context, step int) view.Request {
	run := vc.Run.State
	c, cases, from := cmp.Or(vc.Selected.Case, run.Own), len(run.Cases)+1, -1
	if row, ok := st.Current(vc); ok && st.paused {
		from = row
	} else if step < 0 {
		from = c.Rows.Len()
	}
	for range cases + 1 {
		if row := (rowList{c: c, filter: onlyErrors}).next(from, step); row >= 0 {
			return view.ShowRow{Case: vc.Run.ID(c, nil), Row: row}
		}
		if c, from = run.Case((c.Index+step+cases)%cases), -1; step < 0 {
			from = c.Rows.Len()
		}
	}
	return view.Tell("Nothing has failed.")
}

// NextFilter goes on to the next class of rows.
func (st *Stream) NextFilter() {
	order := []filter{everything, onlyErrors, onlyTools, onlyMessages, everything}
	st.filter, st.paused = order[slices.Index(order, st.filter)+1], false
}

// Current returns the case's index for the row under the cursor.
func (st *Stream) Current(vc *view.Context) (int, bool) {
	rows, position := st.rows(vc), st.cursor
	if !st.paused {
		position = rows.next(rows.len(), -1)
	}
	if position < 0 {
		return 0, false
	}
	return rows.index(position), true
}

// GoTo puts the cursor on a row, with a little of what led to it above.
func (st *Stream) GoTo(vc *view.Context, index int) {
	rows, position := st.rows(vc), index
	if rows.a != nil {
		position = slices.Index(rows.a.Rows, int32(index))
	}
	if !st.filter.keeps(rows.c.Rows.At(index)) {
		st.filter, rows.filter = everything, everything
	}
	st.paused, st.seeking, st.cursor, st.top = true, true, position, scrollPos{position: position}
	if before := rows.next(position, -1); before >= 0 {
		st.top.position = before
	}
}

// Move applies a movement, and reports whether the action is one.
func (st *Stream) Move(vc *view.Context, action keys.Action) bool {
	rows := st.rows(vc)
	lines, ok := view.Stride(action, st.height)
	if !ok || rows.next(-1, 1) < 0 {
		return ok
	}
	switch action {
	case keys.Bottom:
		st.paused = false
	case keys.Top:
		st.GoTo(vc, rows.index(rows.next(-1, 1)))
	case keys.Up, keys.Down:
		st.pause(vc, rows)
		if next := rows.next(st.cursor, lines); next >= 0 {
			st.cursor, st.seeking = next, true
		} else if action == keys.Down {
			st.paused = false
		}
	default:
		st.scroll(vc, rows, lines)
	}
	return true
}

// pause freezes the stream where it is.
func (st *Stream) pause(vc *view.Context, rows rowList) {
	if !st.paused {
		st.paused, st.cursor = true, rows.next(rows.len(), -1)
		st.top = st.ending(vc, rows, st.cursor)
	}
}

func (st *Stream) scroll(vc *view.Context, rows rowList, lines int) {
	st.pause(vc, rows)
	st.top = st.walk(vc, rows, st.top, lines)
	st.cursor = st.top.position
	if tail := st.ending(vc, rows, rows.next(rows.len(), -1)); lines > 0 && !st.top.before(tail) {
		st.paused = false
	} else if next := rows.next(st.cursor, 1); st.top.line > 0 && next >= 0 {
		st.cursor = next
	}
}

// Point takes a click on a line of the box, or a turn of the wheel.
func (st *Stream) Point(vc *view.Context, y, wheel int) {
	switch rows, line := st.rows(vc), y-1; {
	case rows.next(-1, 1) < 0:
	case wheel != 0:
		st.scroll(vc, rows, wheel)
	case line >= 0 && line < len(st.shown) && st.shown[line] < rows.len():
		st.pause(vc, rows)
		st.cursor = st.shown[line]
	}
}

func (a scrollPos) before(b scrollPos) bool {
	return a.position < b.position || a.position == b.position && a.line < b.line
}

func (st *Stream) lines(vc *view.Context, rows rowList, position int) []string {
	return st.cache.lines(vc, rows, rows.index(position), st.width, st.height)
}

// walk returns the scrollPos that is so many lines from another, or the list's end.
func (st *Stream) walk(vc *view.Context, rows rowList, from scrollPos, lines int) scrollPos {
	at := scrollPos{from.position, from.line + lines}
	for at.line < 0 {
		previous := rows.next(at.position, -1)
		if previous < 0 {
			return scrollPos{position: at.position}
		}
		at = scrollPos{previous, at.line + len(st.lines(vc, rows, previous))}
	}
	for height := len(st.lines(vc, rows, at.position)); at.line >= height; height = len(st.lines(vc, rows, at.position)) {
		next := rows.next(at.position, 1)
		if next < 0 {
			return scrollPos{at.position, height - 1}
		}
		at = scrollPos{next, at.line - height}
	}
	return at
}

// ending returns the top of a window whose last line is that of a row.
func (st *Stream) ending(vc *view.Context, rows rowList, position int) scrollPos {
	return st.walk(vc, rows, scrollPos{position: position}, len(st.lines(vc, rows, position))-max(st.height, 1))
}

// Draw returns the stream in its box.
func (st *Stream) Draw(vc *view.Context, w, h int, focused bool) []string {
	rows := st.rows(vc)
	if rows.c == nil {
		return vc.PaneBox("", focused).Draw(vc, nil, w, h)
	}
	queued := queuedLines(vc, rows.c, w-view.BoxMargin, h/4)
	st.width, st.height = w-view.BoxMargin, h-2-len(queued)
	body := st.visible(vc, rows, focused)
	if len(body) == 0 {
		body = []string{vc.Theme.Dim.Paint(st.whyEmpty(rows.c))}
	}

	status := ""
	if st.paused {
		status = vc.Theme.Warning.Paint("paused") + vc.Theme.Dim.Paint(", "+vc.Keys.Key(keys.Bottom)+" follows")
	} else if rows.c.Status.Active() {
		status = vc.Theme.Dim.Paint("following")
	}
	if activity := cmp.Or(rows.a, rows.c.Main()).Activity; activity != "" && rows.c.Status.Active() {
		status = vc.Dots(vc.Theme.Running.Paint(text.Cut(text.Short(activity), w/3, vc.Theme.Glyphs.Ellipsis)), status)
	}
	if st.filter != everything {
		status = vc.Dots(vc.Theme.Warning.Paint("only "+string(st.filter)), status)
	}
	frame := vc.PaneBox(vc.SelectionTitle(w-text.Width(status)-8), focused)
	frame.Status = status
	if n := len(rows.c.Log); n > 0 {
		frame.Note = vc.HintLine([]view.Hint{vc.Hint(keys.Log)}, w)
	}
	return frame.Draw(vc, append(body, queued...), w, h)
}

func (st *Stream) visible(vc *view.Context, rows rowList, focused bool) []string {
	st.shown = st.shown[:0]
	top, cursor := st.top, st.cursor
	if !st.paused {
		if cursor = rows.next(rows.len(), -1); cursor < 0 {
			return nil
		}
		top = st.ending(vc, rows, cursor)
	} else if st.seeking {
		if least := st.ending(vc, rows, cursor); top.before(least) {
			top = least
		}
		if start := (scrollPos{position: cursor}); start.before(top) {
			top = start
		}
		if tail := st.ending(vc, rows, rows.next(rows.len(), -1)); tail.before(top) {
			top = tail // rather than leave the pane half empty
		}
		st.top, st.seeking = top, false
	}
	var body []string
	for at := top; at.position >= 0 && len(body) < st.height; at = (scrollPos{position: rows.next(at.position, 1)}) {
		lines := st.lines(vc, rows, at.position)
		for i := at.line; i < len(lines) && len(body) < st.height; i++ {
			line := lines[i]
			if focused && at.position == cursor && i == at.line {
				line = vc.Theme.Select(text.Fit(line, st.width))
			}
			body, st.shown = append(body, vc.Highlight(line)), append(st.shown, at.position)
		}
	}
	return body
}

func (st *Stream) whyEmpty(c *state.Case) string {
	switch {
	case st.filter != everything:
		return "No " + string(st.filter) + " here."
	case c.Status == journal.Queued:
		return "Queued."
	}
	return "Nothing yet."
}

// queuedLines shows the messages that the agent has not taken yet.
func queuedLines(vc *view.Context, c *state.Case, w, most int) []string {
	var lines []string
	label := " queued: "
	if c.Status.Ended() {
		label = " not delivered: "
	}
	for _, message := range c.QueuedMessages[:min(len(c.QueuedMessages), most)] {
		lines = append(lines, text.Cut(vc.Theme.Accent.Paint(vc.Theme.Glyphs.Message+label)+text.Short(message), w, vc.Theme.Glyphs.Ellipsis))
	}
	return lines
}
