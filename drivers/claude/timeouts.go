package claude

import (
	"fmt"
	"time"

	"github.com/fanloft/fanloft/drivers"
)

// A timeout fires once, under the session's lock. None is set at rest.
type timeout struct{ timer *time.Timer }

func (t *timeout) isSet() bool { return t.timer != nil }

func (t *timeout) stop() {
	if t.timer != nil {
		t.timer.Stop()
		t.timer = nil
	}
}

func (s *session) set(t *timeout, after time.Duration, fire func()) {
	t.stop()
	var timer *time.Timer
	timer = time.AfterFunc(after, func() {
		_ = s.enter(func() {
			if t.timer == timer {
				t.timer = nil
				fire()
			}
		})
	})
	t.timer = timer
}

// turnClock measures work against turn_timeout. It stands while a prompt waits.
type turnClock struct {
	timeout
	limit time.Duration
	used  time.Duration
	since time.Time
}

func (c *turnClock) reset() {
	c.stop()
	c.used = 0
}

func (s *session) updateClock() {
	clock := &s.clock
	shouldRun := clock.limit > 0 && s.working && !s.over && s.cli != nil && len(s.prompts) == 0
	switch {
	case shouldRun && !clock.isSet():
		clock.since = time.Now()
		s.set(&clock.timeout, clock.limit-clock.used, func() {
			s.fail(&drivers.Failure{Reason: fmt.Sprintf("Claude Code worked for longer than turn_timeout (%s); raise it or split the task", clock.limit)})
			s.end()
		})
	case !shouldRun && clock.isSet():
		clock.used += time.Since(clock.since)
		clock.stop()
	}
}
