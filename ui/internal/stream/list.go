package stream

import (
	"slices"
	"sort"

	"github.com/fanloft/fanloft/runner/state"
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
	view.Rows
	filter filter
	// opened has, by index, the first rows of the series that show in full.
	opened map[int]bool
	// sought is the offset of a row that shows whatever it is, or 0.
	sought int64
}

// position is the reverse of Index.
func (l *rowList) position(index int) int {
	if l.Agent != nil {
		return slices.Index(l.Agent.Rows, int32(index))
	}
	return index
}

// mixed reports whether the rows are those of several agents.
func (l *rowList) mixed() bool { return l.Agent == nil && len(l.Case.Agents) > 1 }

// listed reports whether a row shows, by itself or in a series.
func (l *rowList) listed(position int) bool {
	row := l.At(position)
	switch _, paired := l.Case.Partner(l.Index(position)); {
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
	for at := min(from, l.Len()) + step; at >= 0 && at < l.Len(); at += step {
		if l.listed(at) {
			s, collapsed := l.collapsed(at)
			if !collapsed {
				return at
			} else if step < 0 || s.first == at {
				return s.first
			}
			at = s.last
			continue
		}
		// An agent's first row can be out of order, so no leap starts there or passes it.
		if first, end := l.Case.SkipRange(l.Index(at), l.filter.classes()); at > 0 && first < end && step > 0 {
			at = l.positionFrom(end) - 1
		} else if at > 0 && first < end {
			at = l.positionFrom(first)
		}
	}
	return -1
}

func (l *rowList) first() int { return l.next(-1, 1) }
func (l *rowList) last() int  { return l.next(l.Len(), -1) }

// nearest returns the position that shows for one that may not, or -1.
func (l *rowList) nearest(position int) int {
	if before := l.next(position+1, -1); before >= 0 {
		return before
	}
	return l.first()
}

// positionFrom returns the earliest position but the first whose row is not before index.
func (l *rowList) positionFrom(index int) int {
	return 1 + sort.Search(l.Len()-1, func(i int) bool { return l.Index(i+1) >= index })
}
