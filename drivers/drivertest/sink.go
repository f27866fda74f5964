package drivertest

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// timeout bounds every wait. Only a failing test uses it up, so it can suit
// a real agent that starts on a busy machine.
const timeout = 2 * time.Minute

// An Event is a body and the agent that it was emitted for.
type Event struct {
	Agent string
	Body  drivers.Body
}

func (e Event) String() string {
	return fmt.Sprintf("%q %s %s", e.Agent, e.Body.Kind(), jsonx.Encode(e.Body))
}

// A Sink keeps all that a session produces. The zero value is ready for use.
type Sink struct {
	mu     sync.Mutex
	events []Event
	wire   []string
}

// Emit implements [drivers.Sink].
func (s *Sink) Emit(agentID string, body drivers.Body) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events = append(s.events, Event{Agent: agentID, Body: body})
}

// Wire implements [drivers.Sink].
func (s *Sink) Wire(direction drivers.Direction, line []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wire = append(s.wire, fmt.Sprintf("%c %s", direction, line))
}

// Events returns the events so far.
func (s *Sink) Events() []Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.events)
}

// Traffic returns the raw messages so far, each after its direction and a space.
func (s *Sink) Traffic() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.wire)
}

// String lists the events, one a line, for a failure's message.
func (s *Sink) String() string {
	var list strings.Builder
	for _, event := range s.Events() {
		fmt.Fprintf(&list, "%.400s\n", event)
	}
	return list.String()
}

// Spent sums an agent's own Spend events, which leaves out relayed ones.
func (s *Sink) Spent(agentID string) drivers.Usage {
	var sum drivers.Usage
	for _, spend := range Of[*drivers.Spend](s, agentID) {
		if !spend.Relayed {
			sum = sum.Plus(spend.Usage)
		}
	}
	return sum
}

// Said returns an agent's whole messages, one a line, without its thoughts.
func (s *Sink) Said(agentID string) string {
	var said []string
	for _, message := range Of[*drivers.Message](s, agentID) {
		if !message.Delta && !message.Thinking {
			said = append(said, message.Text)
		}
	}
	return strings.Join(said, "\n")
}

// Until waits for a condition, which need not be about the sink. The test
// fails at once if the session does so first.
func (s *Sink) Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(timeout); ; time.Sleep(5 * time.Millisecond) {
		failed := len(All[*drivers.Failure](s)) > 0
		switch {
		case holds():
			return
		case failed:
			t.Fatalf("the session failed while waiting for %s:\n%s", what, s)
		case time.Now().After(deadline):
			t.Fatalf("gave up waiting for %s:\n%s", what, s)
		}
	}
}

// All returns the bodies of one type so far, whichever agent they are of.
func All[B drivers.Body](s *Sink) []B {
	return bodies[B](s, func(string) bool { return true })
}

// Of returns one agent's bodies of one type so far.
func Of[B drivers.Body](s *Sink, agentID string) []B {
	return bodies[B](s, func(agent string) bool { return agent == agentID })
}

func bodies[B drivers.Body](s *Sink, wanted func(agentID string) bool) []B {
	var found []B
	for _, event := range s.Events() {
		if body, ok := event.Body.(B); ok && wanted(event.Agent) {
			found = append(found, body)
		}
	}
	return found
}

// Await returns the first body of a type and its agent, once there is one.
func Await[B drivers.Body](t testing.TB, s *Sink) (agentID string, body B) {
	t.Helper()
	return AwaitNth[B](t, s, 1)
}

// AwaitNth is [Await] for the nth such body, counting from 1.
func AwaitNth[B drivers.Body](t testing.TB, s *Sink, n int) (agentID string, body B) {
	t.Helper()
	s.Until(t, fmt.Sprintf("%T number %d", body, n), func() bool {
		seen := 0
		for _, event := range s.Events() {
			if match, ok := event.Body.(B); ok {
				if seen++; seen == n {
					agentID, body = event.Agent, match
					return true
				}
			}
		}
		return false
	})
	return agentID, body
}
