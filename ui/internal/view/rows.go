package view

import (
	"sort"
	"time"

	"github.com/fanloft/fanloft/runner/state"
)

// Rows are the rows of a case or, unless Agent is nil, of one of its agents. A
// position counts among them, and an index among all rows of the case.
type Rows struct {
	Case  *state.Case
	Agent *state.Agent
}

// Len counts them. There are none without a case.
func (r Rows) Len() int {
	switch {
	case r.Agent != nil:
		return len(r.Agent.Rows)
	case r.Case != nil:
		return r.Case.Rows.Len()
	}
	return 0
}

// Index returns the index of the row at a position.
func (r Rows) Index(position int) int {
	if r.Agent != nil {
		return int(r.Agent.Rows[position])
	}
	return position
}

// At returns the row at a position.
func (r Rows) At(position int) state.Row { return r.Case.Rows.At(r.Index(position)) }

// Before counts the rows that began before a time of the run.
func (r Rows) Before(at time.Duration) int {
	return sort.Search(r.Len(), func(i int) bool { return r.At(i).At >= at })
}
