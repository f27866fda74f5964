// Package stream shows what the selected case or agent said and did. The talk is
// shown whole and the bookkeeping is collapsed. A frame costs the same however
// long the run or its messages are, since only what is in sight is laid out.
package stream

import (
	"cmp"
	"slices"

	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A Stream is a window on the rows of the selection, with a cursor.
type Stream struct {
	of     view.NodeID
	filter filter
	opened map[int]bool
	sought int64
	// paused is set once the operator has scrolled. Until then the tail shows.
	paused bool
	top    scrollPos
	cursor int
	// seek is what the next frame is to bring into sight.
	seek target

	width, height int
	// shown has the position of the row on each line of the last frame.
	shown []int
	cache rowCache
	plan  pinnedPlan
}

type target uint8

const (
	nothing target = iota
	theCursor
	// theHit is the search's first in the row at the cursor, or else that row.
	theHit
)

// page returns the rows of the selection. A new selection is shown from its tail.
func (st *Stream) page(vc *view.Context) page {
	n := vc.Selected
	rows := &rowList{Rows: view.Rows{Case: n.Case, Agent: n.Agent}, filter: st.filter}
	if n.ID != st.of || st.opened == nil {
		st.of, st.paused, st.opened, st.sought = n.ID, false, map[int]bool{}, 0
	}
	rows.opened, rows.sought = st.opened, st.sought
	if st.paused = st.paused && max(st.cursor, st.top.position) < rows.Len() && rows.first() >= 0; st.paused {
		// A row can join a collapsed series while it is in sight.
		if st.cursor = rows.nearest(st.cursor); rows.nearest(st.top.position) != st.top.position {
			st.top = scrollPos{position: rows.nearest(st.top.position)}
		}
	}
	return page{Context: vc, rows: rows, cache: &st.cache, width: st.width, height: st.height}
}

// Paused reports whether the operator has scrolled away from the tail.
func (st *Stream) Paused() bool { return st.paused }

// Follow goes back to the tail.
func (st *Stream) Follow() { st.paused = false }

// ClearFilter shows every row again, with each series collapsed.
func (st *Stream) ClearFilter() {
	st.filter, st.sought = everything, 0
	clear(st.opened)
}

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
		if row := (&rowList{Rows: view.Rows{Case: c}, filter: onlyErrors}).next(from, step); row >= 0 {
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
	rows := st.page(vc).rows
	if position := st.current(rows); position >= 0 {
		return rows.Index(position), true
	}
	return 0, false
}

func (st *Stream) current(rows *rowList) int {
	if st.paused {
		return st.cursor
	}
	return rows.last()
}

// ToggleSeries lets an action expand or collapse the series under the cursor, and reports whether it did.
func (st *Stream) ToggleSeries(vc *view.Context, action keys.Action) bool {
	return (action == keys.Open || action == keys.Right || action == keys.Left) && st.setOpen(vc, action != keys.Left)
}

func (st *Stream) setOpen(vc *view.Context, open bool) bool {
	p := st.page(vc)
	position := st.current(p.rows)
	if position < 0 {
		return false
	}
	s, ok := p.rows.series(position)
	if !ok || st.opened[p.rows.Index(s.first)] == open {
		return false
	}
	st.pause(p)
	st.opened[p.rows.Index(s.first)], st.cursor, st.seek = open, s.first, theCursor
	return true
}

// GoTo puts the cursor on a row, with a little of what led to it above. It opens
// whatever hides that row.
func (st *Stream) GoTo(vc *view.Context, index int) {
	rows := st.page(vc).rows
	if call, paired := rows.Case.Partner(index); paired && rows.Case.Rows.At(index).Kind == state.PromptRow {
		index = call
	}
	position, row := rows.position(index), rows.Case.Rows.At(index)
	if !st.filter.keeps(row) {
		st.filter, rows.filter = everything, everything
	}
	if s, ok := rows.series(position); ok {
		st.opened[rows.Index(s.first)] = true
	}
	st.paused, st.seek, st.sought, st.cursor = true, theHit, row.Offset, position
	st.top = scrollPos{position: max(rows.next(position, -1), 0)}
}

// Move applies a movement, and reports whether the action is one.
func (st *Stream) Move(vc *view.Context, action keys.Action) bool {
	p := st.page(vc)
	lines, ok := view.Stride(action, st.height)
	if !ok || p.rows.first() < 0 {
		return ok
	}
	switch action {
	case keys.Bottom:
		st.paused = false
	case keys.Top:
		st.paused, st.cursor, st.top = true, p.rows.first(), scrollPos{position: p.rows.first()}
	case keys.Up, keys.Down:
		st.step(p, lines)
	default:
		st.scroll(p, lines)
	}
	return true
}

// step goes to the next row, once all of the one at the cursor has been in sight.
func (st *Stream) step(p page, step int) {
	const linesPerStep = 3
	st.pause(p)
	start, end := scrollPos{position: st.cursor}, p.ending(st.cursor)
	next := p.rows.next(st.cursor, step)
	switch st.seek = theCursor; {
	case step < 0 && start.before(st.top), step > 0 && st.top.before(end):
		st.top = p.walk(st.top, step*linesPerStep)
	case next >= 0:
		st.cursor = next
	case step > 0:
		st.paused = false
	}
	st.bringIntoSight(p) // several keys can come before the next frame
}

// pause freezes the stream where it is.
func (st *Stream) pause(p page) {
	if !st.paused {
		st.paused, st.cursor, st.top = true, p.rows.last(), p.tail()
	}
}

func (st *Stream) scroll(p page, lines int) {
	st.pause(p)
	st.top = p.walk(st.top, lines)
	st.cursor = st.top.position
	if lines > 0 && !st.top.before(p.tail()) {
		st.paused = false
	} else if next := p.rows.next(st.cursor, 1); next >= 0 && st.top != (scrollPos{position: st.cursor}) && !st.top.before(p.ending(next)) {
		st.cursor = next
	}
}

// Point takes a click on a line of the box, or a turn of the wheel.
func (st *Stream) Point(vc *view.Context, y, wheel int) {
	switch p, line := st.page(vc), y-1; {
	case p.rows.first() < 0:
	case wheel != 0:
		st.scroll(p, wheel)
	case line >= 0 && line < len(st.shown) && st.shown[line] < p.rows.Len():
		st.pause(p)
		st.cursor = st.shown[line]
		st.setOpen(vc, true)
	}
}

// bringIntoSight moves the window as little as will show all of the row at the
// cursor or, if that is taller, nothing else.
func (st *Stream) bringIntoSight(p page) {
	const linesAboveHit = 2
	low, high := p.ending(st.cursor), scrollPos{position: st.cursor}
	if tall := high.before(low); tall {
		low, high = high, low
		if st.seek == theHit {
			st.top = low
			if hit, ok := p.hit(st.cursor); ok {
				st.top = p.walk(hit, -linesAboveHit)
			}
		}
	}
	if tail := p.tail(); tail.before(high) {
		high = tail // rather than leave the pane half empty
	}
	if st.top.before(low) {
		st.top = low
	} else if high.before(st.top) {
		st.top = high
	}
	st.seek = nothing
}
