package replay

import (
	"slices"
	"sort"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// Snapshots are at least snapshotGap events apart, which bounds a seek. Each
// costs as much as the trees are big, so big trees get eventsPerAgent instead.
const (
	snapshotGap    = 10_000
	eventsPerAgent = 3
)

// An index is what one pass over the journal learns about going back in it.
// A position is the number of events that have been applied.
type index struct {
	whole        *state.Run
	moments      []moment
	snapshots    []*state.Run
	gap          int
	nextSnapshot int

	prompts, errors []marker
}

// A moment is a time at which something happened, and the position just before that.
type moment struct {
	at       time.Duration
	position int
}

// A marker is the position just after an event worth jumping to.
type marker struct{ position, caseIndex int }

func newIndex(gap int) *index {
	return &index{whole: state.New(), snapshots: []*state.Run{state.New()}, gap: gap, nextSnapshot: gap}
}

func (x *index) add(record *journal.Record) {
	before := x.whole.Now
	x.whole.Apply(record)
	if x.whole.Now > before || x.end() == 1 {
		x.moments = append(x.moments, moment{x.whole.Now, x.end() - 1})
	}
	if _, asked := record.Body.(*journal.Asked); asked {
		x.prompts = append(x.prompts, marker{x.end(), record.Case})
	} else if isError(record.Body) {
		x.errors = append(x.errors, marker{x.end(), record.Case})
	}
	if x.end() >= x.nextSnapshot {
		agents := 0
		for _, c := range x.whole.Cases {
			agents += len(c.Agents)
		}
		x.snapshots = append(x.snapshots, x.whole.Snapshot())
		x.nextSnapshot += max(x.gap, eventsPerAgent*agents)
	}
}

func isError(body drivers.Body) bool {
	switch b := body.(type) {
	case *drivers.ToolResult:
		return b.Failed
	case *drivers.Completed:
		return b.Status == drivers.AgentFailed
	case *journal.Checked:
		return !journal.AllPassed(b.Results)
	case *journal.CaseEnded:
		return b.Status == journal.Failed
	case *journal.Damaged:
		return true
	}
	return false
}

func (x *index) end() int { return x.whole.Events }

// positionAt returns the position after all that had happened by then.
func (x *index) positionAt(at time.Duration) int {
	if i := sort.Search(len(x.moments), func(i int) bool { return x.moments[i].at > at }); i < len(x.moments) {
		return x.moments[i].position
	}
	return x.end()
}

// timeAfter returns the time of the event that follows a position.
func (x *index) timeAfter(position int) time.Duration {
	return x.moments[sort.Search(len(x.moments), func(i int) bool { return x.moments[i].position > position })-1].at
}

// nearest returns the latest state that is not past position. It is not the
// caller's to change.
func (x *index) nearest(position int) *state.Run {
	if position == x.end() {
		return x.whole
	}
	return x.snapshots[sort.Search(len(x.snapshots), func(i int) bool { return x.snapshots[i].Events > position })-1]
}

// neighbour returns the closest marker after position, or before it.
func neighbour(markers []marker, position int, forward bool) (marker, bool) {
	i, here := slices.BinarySearchFunc(markers, position, func(m marker, p int) int { return m.position - p })
	switch {
	case !forward:
		i--
	case here:
		i++
	}
	if i < 0 || i >= len(markers) {
		return marker{}, false
	}
	return markers[i], true
}
