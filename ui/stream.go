package ui

import (
	"slices"
	"sort"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// A streamFilter keeps some of the rows.
type streamFilter string

const (
	everything   streamFilter = ""
	onlyErrors   streamFilter = "errors"
	onlyTools    streamFilter = "tools"
	onlyMessages streamFilter = "messages"
)

func (f streamFilter) sorts() state.RowFilter {
	switch f {
	case onlyErrors:
		return state.Failures
	case onlyTools:
		return state.Tools
	}
	return state.Messages
}

func (f streamFilter) keeps(row state.Row) bool {
	return f == everything || row.Filters()&f.sorts() != 0
}

// A rowList is the rows of a case, or of one agent, by position.
type rowList struct {
	c      *state.Case // nil when nothing is selected
	a      *state.Agent
	filter streamFilter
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
		if first, end := l.c.SkipRange(l.index(at), l.filter.sorts()); at > 0 && first < end && step > 0 {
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

// A spot is a line of the stream: so many lines into the row at a position.
type spot struct{ position, line int }

// A stream shows rows of varying height, and lays out only those in sight.
type stream struct {
	of     place
	filter streamFilter
	// held is set once the operator has scrolled. Until then the tail shows.
	held   bool
	top    spot
	cursor int
	// seeking asks the next frame to bring the cursor into sight.
	seeking bool

	width, height int
	// shown has the position of the row on each line of the last frame.
	shown []int
	cache rowCache
}

// show points the stream at a case or agent, from the tail if that is news.
func (st *stream) show(c *state.Case, a *state.Agent) rowList {
	rows := rowList{c, a, st.filter}
	if c == nil {
		return rows
	}
	of := place{c.Index, wholeCase}
	if a != nil {
		of.agent = a.Index
	}
	if of != st.of || st.cursor >= rows.len() || st.top.position >= rows.len() {
		st.of, st.held = of, false
	}
	return rows
}

func (st *stream) nextFilter() {
	order := []streamFilter{everything, onlyErrors, onlyTools, onlyMessages, everything}
	st.filter, st.held = order[slices.Index(order, st.filter)+1], false
}

// current returns the case's index for the row under the cursor.
func (st *stream) current(rows rowList) (int, bool) {
	position := st.cursor
	if !st.held {
		position = rows.next(rows.len(), -1)
	}
	if position < 0 {
		return 0, false
	}
	return rows.index(position), true
}

// goTo puts the cursor on a row, with a little of what led to it above.
func (st *stream) goTo(rows rowList, index int) {
	position := index
	if rows.a != nil {
		position = slices.Index(rows.a.Rows, int32(index))
	}
	if !st.filter.keeps(rows.c.Rows.At(index)) {
		st.filter, rows.filter = everything, everything
	}
	st.held, st.seeking, st.cursor, st.top = true, true, position, spot{position: position}
	if before := rows.next(position, -1); before >= 0 {
		st.top.position = before
	}
}

func (st *stream) move(s *scene, rows rowList, action keys.Action) bool {
	lines, ok := stride(action, st.height)
	if !ok || rows.next(-1, 1) < 0 {
		return ok
	}
	switch action {
	case keys.Bottom:
		st.held = false
	case keys.Top:
		st.goTo(rows, rows.index(rows.next(-1, 1)))
	case keys.Up, keys.Down:
		st.hold(s, rows)
		if next := rows.next(st.cursor, lines); next >= 0 {
			st.cursor, st.seeking = next, true
		} else if action == keys.Down {
			st.held = false
		}
	default:
		st.scroll(s, rows, lines)
	}
	return true
}

// hold freezes the stream where it is.
func (st *stream) hold(s *scene, rows rowList) {
	if !st.held {
		st.held, st.cursor = true, rows.next(rows.len(), -1)
		st.top = st.ending(s, rows, st.cursor)
	}
}

func (st *stream) scroll(s *scene, rows rowList, lines int) {
	st.hold(s, rows)
	st.top = st.walk(s, rows, st.top, lines)
	st.cursor = st.top.position
	if tail := st.ending(s, rows, rows.next(rows.len(), -1)); lines > 0 && !st.top.before(tail) {
		st.held = false
	} else if next := rows.next(st.cursor, 1); st.top.line > 0 && next >= 0 {
		st.cursor = next
	}
}

func (st *stream) point(s *scene, rows rowList, line, wheel int) {
	switch {
	case rows.next(-1, 1) < 0:
	case wheel != 0:
		st.scroll(s, rows, wheel)
	case line >= 0 && line < len(st.shown) && st.shown[line] < rows.len():
		st.hold(s, rows)
		st.cursor = st.shown[line]
	}
}

func (a spot) before(b spot) bool {
	return a.position < b.position || a.position == b.position && a.line < b.line
}

func (st *stream) lines(s *scene, rows rowList, position int) []string {
	return st.cache.lines(s, rows, rows.index(position), st.width, st.height)
}

// walk returns the spot that is so many lines from another, or the list's end.
func (st *stream) walk(s *scene, rows rowList, from spot, lines int) spot {
	at := spot{from.position, from.line + lines}
	for at.line < 0 {
		previous := rows.next(at.position, -1)
		if previous < 0 {
			return spot{position: at.position}
		}
		at = spot{previous, at.line + len(st.lines(s, rows, previous))}
	}
	for height := len(st.lines(s, rows, at.position)); at.line >= height; height = len(st.lines(s, rows, at.position)) {
		next := rows.next(at.position, 1)
		if next < 0 {
			return spot{at.position, height - 1}
		}
		at = spot{next, at.line - height}
	}
	return at
}

// ending returns the top of a window whose last line is that of a row.
func (st *stream) ending(s *scene, rows rowList, position int) spot {
	return st.walk(s, rows, spot{position: position}, len(st.lines(s, rows, position))-max(st.height, 1))
}

func (st *stream) draw(s *scene, rows rowList, w, h int, focused bool) []string {
	if rows.c == nil {
		return s.paneBox("", focused).draw(s, nil, w, h)
	}
	queued := s.queuedLines(rows.c, w-boxMargin, h/4)
	st.width, st.height = w-boxMargin, h-2-len(queued)
	body := st.visible(s, rows, focused)
	if len(body) == 0 {
		body = []string{s.th.Dim.Paint(st.whyEmpty(rows.c))}
	}

	status := ""
	if st.held {
		status = s.th.Warning.Paint("paused") + s.th.Dim.Paint(", "+s.keys.Key(keys.Bottom)+" follows")
	} else if rows.c.Status.Active() {
		status = s.th.Dim.Paint("following")
	}
	if st.filter != everything {
		status = s.dots(s.th.Warning.Paint("only "+string(st.filter)), status)
	}
	frame := s.paneBox(s.pathOf(rows.c, rows.a, w-text.Width(status)-8), focused)
	frame.status = status
	if n := len(rows.c.Log); n > 0 {
		frame.note = s.hintLine([]hint{s.hint(keys.Log)}, w)
	}
	return frame.draw(s, append(body, queued...), w, h)
}

func (st *stream) visible(s *scene, rows rowList, focused bool) []string {
	st.shown = st.shown[:0]
	top, cursor := st.top, st.cursor
	if !st.held {
		if cursor = rows.next(rows.len(), -1); cursor < 0 {
			return nil
		}
		top = st.ending(s, rows, cursor)
	} else if st.seeking {
		if least := st.ending(s, rows, cursor); top.before(least) {
			top = least
		}
		if start := (spot{position: cursor}); start.before(top) {
			top = start
		}
		if tail := st.ending(s, rows, rows.next(rows.len(), -1)); tail.before(top) {
			top = tail // rather than leave the pane half empty
		}
		st.top, st.seeking = top, false
	}
	var body []string
	for at := top; at.position >= 0 && len(body) < st.height; at = (spot{position: rows.next(at.position, 1)}) {
		lines := st.lines(s, rows, at.position)
		for i := at.line; i < len(lines) && len(body) < st.height; i++ {
			line := lines[i]
			if focused && at.position == cursor && i == at.line {
				line = s.th.Select(text.Fit(line, st.width))
			}
			body, st.shown = append(body, s.highlight(line)), append(st.shown, at.position)
		}
	}
	return body
}

func (st *stream) whyEmpty(c *state.Case) string {
	switch {
	case st.filter != everything:
		return "No " + string(st.filter) + " here."
	case c.Status == journal.Queued:
		return "Queued."
	}
	return "Nothing yet."
}

// queuedLines shows the messages that the agent has not taken yet.
func (s *scene) queuedLines(c *state.Case, w, most int) []string {
	var lines []string
	label := " queued: "
	if c.Status.Ended() {
		label = " not delivered: "
	}
	for _, message := range c.QueuedMessages[:min(len(c.QueuedMessages), most)] {
		lines = append(lines, text.Cut(s.th.Accent.Paint(s.th.Glyphs.Message+label)+short(message), w, s.th.Glyphs.Ellipsis))
	}
	return lines
}
