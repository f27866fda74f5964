package host

import (
	"fmt"
	"sync"
	"time"
)

const (
	// suspensionTick is how often a machine checks that we are awake, and
	// shortestSuspension the gap from which we were not.
	suspensionTick     = time.Second
	shortestSuspension = 4 * time.Second
)

// suspensions notes when fanloft or its machine stood still, and whether a
// process on a host was lost to that. It is safe for concurrent use.
type suspensions struct {
	mu sync.Mutex
	// The times are the wall clock's, since the monotonic one sleeps with the machine.
	awake, woke time.Time
	length      time.Duration
	loss        error
}

func (s *suspensions) tick() {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now().Round(0)
	if gap := now.Sub(s.awake); !s.awake.IsZero() && gap >= shortestSuspension {
		s.woke, s.length = now, gap
	}
	s.awake = now
}

// lost blames a lost process on a suspension that has ended less than within ago.
// A dead connection takes a while to show.
func (s *suspensions) lost(cause error, within time.Duration) {
	s.tick()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loss == nil && time.Since(s.woke) < within {
		s.loss = fmt.Errorf("fanloft was suspended for %s, and lost the host: %w", s.length.Round(time.Second), cause)
	}
}

// watch ticks until done is closed.
func (s *suspensions) watch(done <-chan struct{}) {
	for ticks := time.Tick(suspensionTick); ; {
		s.tick()
		select {
		case <-ticks:
		case <-done:
			return
		}
	}
}

// LostToSuspension says so if a process there was lost while fanloft or this
// machine was suspended. The far side cannot tell that from our end, and so has
// ended the process.
func (m *Machine) LostToSuspension() error {
	m.suspensions.mu.Lock()
	defer m.suspensions.mu.Unlock()
	return m.suspensions.loss
}
