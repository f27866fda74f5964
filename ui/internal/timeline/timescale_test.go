package timeline

import (
	"testing"
	"time"

	"github.com/fanloft/fanloft/runner/state"
)

func TestLongWaitsLeaveMostOfTheRoomToWork(t *testing.T) {
	for _, n := range []int{1, 5, 400} {
		var waits []state.Wait
		for i := range time.Duration(n) {
			waits = append(waits, state.Wait{From: i*time.Hour + time.Minute, To: (i + 1) * time.Hour})
		}
		end, work := time.Duration(n)*time.Hour+time.Minute, time.Duration(n+1)*time.Minute
		s := newTimeScale(waits, end, 80)
		if shown := s.shown(end); shown <= work || shown > work*3/2 {
			t.Errorf("with %d waits, %v of work shows in %v", n, work, shown)
		}
		for at := time.Duration(0); at <= end; at += 17 * time.Second {
			if back := s.real(s.shown(at)); (back - at).Abs() > time.Millisecond {
				t.Fatalf("with %d waits, %v comes back as %v", n, at, back)
			}
		}
	}
}

func TestAWaitThatTakesLittleRoomStays(t *testing.T) {
	if s := newTimeScale([]state.Wait{{From: time.Minute, To: 2 * time.Minute}}, time.Hour, 80); len(s.cuts) > 0 {
		t.Errorf("a minute in an hour was shortened: %v", s)
	}
}
