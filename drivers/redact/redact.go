// Package redact keeps secrets out of what is recorded of a session. It is
// shared by fanloft's drivers and its engine, and is not a stable API.
package redact

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/fanloft/fanloft/drivers"
)

const (
	replacement = "REDACTED"
	withheld    = `{"withheld":"it may hold a secret"}`
	secretReply = "(secret)"
)

// AsksForSecret reports whether the answer to a prompt is to be neither shown nor recorded.
func AsksForSecret(prompt *drivers.Prompt) bool {
	return slices.ContainsFunc(prompt.Questions, func(q drivers.Question) bool { return q.Secret })
}

// Answer returns what may be recorded of the answer to a prompt.
func Answer(prompt *drivers.Prompt, answer drivers.Answer) drivers.Answer {
	if AsksForSecret(prompt) && len(answer.Replies) > 0 {
		answer.Replies = slices.Repeat([][]string{{secretReply}}, len(answer.Replies))
	}
	return answer
}

// A Sink passes a session's output on without its secrets.
type Sink struct {
	drivers.Sink
	// Secret is replaced wherever it appears. It is set, if at all, before the
	// agent starts.
	Secret []byte

	fromAgent, toAgent atomic.Bool
}

// Withhold starts or stops leaving whole raw messages out of the record. It is
// for those whose secrets are not known word for word.
func (s *Sink) Withhold(direction drivers.Direction, on bool) { s.withholding(direction).Store(on) }

func (s *Sink) withholding(direction drivers.Direction) *atomic.Bool {
	if direction == drivers.ToAgent {
		return &s.toAgent
	}
	return &s.fromAgent
}

// Line returns a raw message without the secret. A driver that has one parses
// this, so that its events do not hold the secret either.
func (s *Sink) Line(line []byte) []byte {
	if len(s.Secret) == 0 || !bytes.Contains(line, s.Secret) {
		return line
	}
	return bytes.ReplaceAll(line, s.Secret, []byte(replacement))
}

// Wire implements [drivers.Sink].
func (s *Sink) Wire(direction drivers.Direction, line []byte) {
	if s.withholding(direction).Load() {
		line = []byte(withheld)
	}
	s.Sink.Wire(direction, s.Line(line))
}

// Emit implements [drivers.Sink]. It cleans the events that come from stderr.
func (s *Sink) Emit(agentID string, body drivers.Body) {
	if len(s.Secret) > 0 {
		switch body := body.(type) {
		case *drivers.Log:
			body.Text = string(s.Line([]byte(body.Text)))
		case *drivers.Failure:
			body.Stderr = string(s.Line([]byte(body.Stderr)))
		}
	}
	s.Sink.Emit(agentID, body)
}
