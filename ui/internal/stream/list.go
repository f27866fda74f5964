package stream

import (
	"slices"
	"sort"

	"github.com/fanloft/fanloft/runner/state"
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
	case onlyMessages:
		return state.Messages
	}
	return state.Work
}

func (f filter) keeps(row state.Row) bool { return row.Filters()&f.classes() != 0 }

// A rowList is the rows of a case, or of one agent, by position. Not every row
// shows: a request is a mark on its call, the to-do list is pinned, and a series
// of reads and searches shows in the place of its first.
type rowList struct {
	c      *state.Case // nil when nothing is selected
	a      *state.Agent
	filter filter
	// opened has, by index, the first rows of the series that show in full.
	opened map[int]bool
	// sought is the offset of a row that shows whatever it is, or 0.
	sought int64
}

func (l *rowList) len() int {
	switch {
	case l.a != nil:
		return len(l.a.Rows)
	case l.c != nil:
		return l.c.Rows.Len()
	}
	return 0
}

// index returns the case's index for the row at a position.
func (l *rowList) index(position int) int {
	if l.a != nil {
		return int(l.a.Rows[position])
	}
	return position
}

func (l *rowList) row(position int) state.Row { return l.c.Rows.At(l.index(position)) }

// position is the reverse of index.
func (l *rowList) position(index int) int {
	if l.a != nil {
		return slices.Index(l.a.Rows, int32(index))
	}
	return index
}

// mixed reports whether the rows are those of several agents.
func (l *rowList) mixed() bool { return l.a == nil && len(l.c.Agents) > 1 }

// listed reports whether a row shows, by itself or in a series.
func (l *rowList) listed(position int) bool {
	row := l.row(position)
	switch _, paired := l.c.Partner(l.index(position)); {
	case paired && row.Kind == state.PromptRow:
		return false
	case l.filter != everything:
		return l.filter.keeps(row)
	case paired || row.Offset == l.sought || row.State == state.Bad:
		return true
	}
	// A subagent's own rows tell its task and its report.
	return row.Topic != state.Upkeep && (row.Topic != state.Delegation || !l.mixed())
}

// next returns the nearest position past from that shows, or -1.
func (l *rowList) next(from, step int) int {
	for at := min(from, l.len()) + step; at >= 0 && at < l.len(); at += step {
		if l.listed(at) {
			s, folded := l.folded(at)
			if !folded {
				return at
			} else if step < 0 || s.first == at {
				return s.first
			}
			at = s.last
			continue
		}
		// An agent's first row can be out of order, so no leap starts there or passes it.
		if first, end := l.c.SkipRange(l.index(at), l.filter.classes()); at > 0 && first < end && step > 0 {
			at = l.positionFrom(end) - 1
		} else if at > 0 && first < end {
			at = l.positionFrom(first)
		}
	}
	return -1
}

func (l *rowList) first() int { return l.next(-1, 1) }
func (l *rowList) last() int  { return l.next(l.len(), -1) }

// nearest returns the position that shows for one that may not, or -1.
func (l *rowList) nearest(position int) int {
	if before := l.next(position+1, -1); before >= 0 {
		return before
	}
	return l.first()
}

// positionFrom returns the earliest position but the first whose row is not before index.
func (l *rowList) positionFrom(index int) int {
	return 1 + sort.Search(l.len()-1, func(i int) bool { return l.index(i+1) >= index })
}

// A series is reads and searches that follow one another, from one position to
// another. One that failed, was cut off or had to be approved is in none.
type series struct {
	first, last int
	// open counts the calls that have no result yet.
	open int
}

// To bound the cost of a frame, a series is split at each multiple of
// seriesSplit that comes after seriesRunUp of its rows.
const seriesSplit, seriesRunUp = 32, 24

func (l *rowList) foldable(position int) bool {
	row := l.row(position)
	_, paired := l.c.Partner(l.index(position))
	return row.Topic == state.Lookup && !paired && (row.State == state.Open || row.State == state.Closed)
}

func (l *rowList) splitsBefore(position int) bool {
	if position%seriesSplit != 0 {
		return false
	}
	for at := max(position-seriesRunUp, 0); at < position; at++ {
		if !l.foldable(at) {
			return false
		}
	}
	return true
}

// series returns that of a position, if it is in one. A filter shows every row by itself.
func (l *rowList) series(position int) (s series, ok bool) {
	if l.filter != everything || !l.foldable(position) {
		return s, false
	}
	for s.first = position; !l.splitsBefore(s.first) && l.foldable(s.first-1); {
		s.first--
	}
	for at := s.first; at < l.len() && l.foldable(at) && (at == s.first || !l.splitsBefore(at)); at++ {
		if s.last = at; l.row(at).State == state.Open {
			s.open++
		}
	}
	return s, s.last > s.first
}

// folded is series for one that has not been opened.
func (l *rowList) folded(position int) (series, bool) {
	s, ok := l.series(position)
	return s, ok && !l.opened[l.index(s.first)]
}
