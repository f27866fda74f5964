package vendors

import (
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
)

// UsePort points an OpenCode session at a port, without starting the agent.
func UsePort(s *core.Session, number int) {
	s.Dialect.(*openCode).port = &port{session: s, number: number}
}

// FromPort gives an OpenCode session an event of its port, and others nothing.
func FromPort(s *core.Session, line []byte) {
	if o, ok := s.Dialect.(*openCode); ok {
		s.Receive(line, false, o.onEvent)
	}
}

// Unanswered counts the requests that OpenCode's dialect has yet to reply to.
func Unanswered(s *core.Session) int {
	if o, ok := s.Dialect.(*openCode); ok {
		return len(o.acpRequests)
	}
	return 0
}
