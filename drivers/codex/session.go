package codex

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/redact"
)

const (
	// exitPatience lets Codex end its own commands and save the thread.
	exitPatience = 3 * time.Second
	// lingerTime is how long Done waits for a turn that may or may not start.
	// One that does start takes a tenth of this on a busy machine.
	lingerTime = 1500 * time.Millisecond
)

var errEnded = errors.New("the Codex session has ended")

type connection interface {
	rpc.Conn
	Close(patience time.Duration)
}

// phase is where a session stands.
type phase int

const (
	starting phase = iota
	working
	idle // Done was emitted, and a follow-up may come
	ended
)

type session struct {
	spec drivers.Spec
	sink *redact.Sink
	conn connection

	mu           sync.Mutex
	peer         rpc.Peer
	phase        phase
	interrupting bool
	main         *thread
	threads      map[string]*thread // by Codex's id, main included
	prompts      inbox
	unsent       []string    // messages held until the handshake or an interrupt is over
	inFlight     int         // messages that Codex has yet to acknowledge
	goalActive   bool        // while it is, Codex starts turns of the main agent by itself
	linger       *time.Timer // runs while only a doubtful turn delays Done
}

func newSession(spec drivers.Spec, sink *redact.Sink, conn connection) *session {
	s := &session{spec: spec, sink: sink, conn: conn, main: newThread(""), threads: map[string]*thread{}}
	s.peer = rpc.Peer{Conn: conn, OnNotification: s.notified, OnRequest: s.requested}
	return s
}

func (s *session) handle(line []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.peer.Handle(line)
	s.settle()
}

func (s *session) exited(_ drivers.Exit, failure *drivers.Failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch s.phase {
	case starting:
		failure.Reason += "; " + adviceConfig
		s.sink.Emit(drivers.Main, failure)
	case working:
		failure.Reason += "; see the case's log, and run the case again"
		s.sink.Emit(drivers.Main, failure)
	}
	s.phase = ended
}

// operate runs one of the operator's actions.
func (s *session) operate(action func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase == ended {
		return errEnded
	}
	defer s.settle()
	return action()
}

func (s *session) Answer(promptID string, answer drivers.Answer) error {
	err := s.operate(func() error { return s.answer(promptID, answer) })
	if errors.Is(err, errEnded) {
		return nil // the end withdrew the prompt
	}
	return err
}

func (s *session) Send(text string) error {
	return s.operate(func() error {
		s.tellMain(text)
		return nil
	})
}

func (s *session) Interrupt() error {
	return s.operate(func() error {
		if s.phase == idle {
			return nil
		}
		s.interrupting = true
		s.withdraw(func(p *prompt) bool { return p.request == nil })
		for _, t := range s.threads {
			s.interruptTurn(t)
		}
		return nil
	})
}

func (s *session) StopAgent(agentID string) error {
	return s.operate(func() error {
		t := s.threads[agentID]
		if t == nil || t == s.main {
			return fmt.Errorf("there is no subagent %q", agentID)
		}
		t.stopping = t.busy()
		s.interruptTurn(t)
		return nil
	})
}

func (s *session) Close() {
	s.mu.Lock()
	s.phase = ended
	s.stopLingering()
	s.mu.Unlock()
	s.conn.Close(exitPatience)
}

// settle emits Done once nothing is left to do. It follows every change.
func (s *session) settle() {
	if s.phase != working || s.inFlight > 0 || len(s.prompts.open) > 0 || s.anyThread((*thread).busy) {
		s.stopLingering()
		return
	}
	if !s.goalActive && !s.anyThread(func(t *thread) bool { return t.nudged }) {
		s.finish()
	} else if s.linger == nil {
		s.startLingering()
	}
}

func (s *session) startLingering() {
	var timer *time.Timer
	timer = time.AfterFunc(lingerTime, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.linger == timer && s.phase == working {
			s.finish()
		}
	})
	s.linger = timer
}

func (s *session) stopLingering() {
	if s.linger != nil {
		s.linger.Stop()
		s.linger = nil
	}
}

func (s *session) finish() {
	s.stopLingering()
	for _, t := range s.threads {
		t.nudged = false
	}
	s.sink.Emit(drivers.Main, &drivers.Done{Interrupted: s.interrupting})
	s.phase, s.interrupting = idle, false
	if held := s.unsent; len(held) > 0 {
		s.unsent = nil
		s.startTurn(turnParams{Input: textInput(held...)})
	}
}

func (s *session) fail(reason string) {
	if s.phase != ended {
		s.phase = ended
		s.sink.Emit(drivers.Main, &drivers.Failure{Reason: reason})
	}
}

func (s *session) emit(t *thread, body drivers.Body) {
	if t == s.main {
		s.sink.Emit(drivers.Main, body)
	} else {
		s.sink.Emit(t.id, body)
	}
}

func (s *session) warn(t *thread, format string, args ...any) {
	s.emit(t, &drivers.Notice{Warning: true, Text: fmt.Sprintf(format, args...)})
}

// call decodes the result of a call. The reply func gets the error of either.
func call[R any](s *session, method string, params any, reply func(R, error)) {
	s.peer.Call(method, params, func(raw jsontext.Value, refusal *rpc.Error) {
		var result R
		if refusal != nil {
			reply(result, refusal)
			return
		}
		err := jsonx.Decode(raw, &result)
		reply(result, err)
	})
}
