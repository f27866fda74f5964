package timeline

import (
	"sort"
	"time"

	"github.com/fanloft/fanloft/runner/state"
)

// A timeScale maps the time of a run to that of the timeline, on which each long
// wait takes the same short span.
type timeScale struct {
	cuts []cut
	span time.Duration
}

// A cut is a wait that is shortened, and where it starts on the timeline.
type cut struct {
	state.Wait
	start time.Duration
}

// newTimeScale gives a wait about waitCells of so many cells, and all waits
// together no more than half the room of the work.
func newTimeScale(waits []state.Wait, end time.Duration, cells int) timeScale {
	const waitCells = 4
	work := end
	for _, wait := range waits {
		work -= wait.To - wait.From
	}
	s := timeScale{span: max(work*waitCells/time.Duration(max(cells, 2*waitCells*len(waits))), time.Millisecond)}
	var saved time.Duration
	for _, wait := range waits {
		if length := wait.To - wait.From; length > 2*s.span {
			s.cuts, saved = append(s.cuts, cut{wait, wait.From - saved}), saved+length-s.span
		}
	}
	return s
}

// shown returns where a time of the run lies on the timeline.
func (s timeScale) shown(at time.Duration) time.Duration {
	i := sort.Search(len(s.cuts), func(i int) bool { return s.cuts[i].From > at })
	if i == 0 {
		return at
	}
	c := s.cuts[i-1]
	if at >= c.To {
		return c.start + s.span + at - c.To
	}
	return c.start + scaled(at-c.From, s.span, c.To-c.From)
}

// real is the reverse of shown.
func (s timeScale) real(at time.Duration) time.Duration {
	i := sort.Search(len(s.cuts), func(i int) bool { return s.cuts[i].start > at })
	if i == 0 {
		return at
	}
	c := s.cuts[i-1]
	if at >= c.start+s.span {
		return c.To + at - c.start - s.span
	}
	return c.From + scaled(at-c.start, c.To-c.From, s.span)
}

func scaled(d, by, per time.Duration) time.Duration {
	return time.Duration(float64(d) * float64(by) / float64(per))
}
