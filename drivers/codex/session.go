package codex

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/redact"
)

const (
	// exitTimeout lets Codex end its own commands and save the thread.
	exitTimeout = 3 * time.Second
	// graceTime is how long Done waits for a turn that may or may not start.
	// One that does start takes a tenth of this on a busy machine.
	graceTime = 1500 * time.Millisecond
)

var errEnded = errors.New("the Codex session has ended")

type connection interface {
	rpc.Conn
	Close(timeout time.Duration)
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
	// clipped is set while a clipped line is handled. Only the reading goroutine uses it.
	clipped bool

	mu           sync.Mutex
	peer         rpc.Peer
	phase        phase
	interrupting bool
	main         *thread
	threads      map[string]*thread // by Codex's id, main included
	prompts      inbox
	queued       []string    // messages that wait for the end of the handshake, an interrupt or a command
	inFlight     int         // messages that Codex has yet to acknowledge
	goalActive   bool        // while it is, Codex starts turns of the main agent by itself
	grace        *time.Timer // runs while only a turn that may start delays Done
	command      string      // the slash command that runs as a turn of its own
	background   int         // the count that was last reported
	limitReached string      // the usage limit that was last reported
	hasWorked    bool        // an agent has said or called something
	settings     settings
	menu         menu
	notification protocol.Notification // the one being handled
}

func newSession(spec drivers.Spec, sink *redact.Sink, conn connection) *session {
	s := &session{spec: spec, sink: sink, conn: conn, main: newThread(""), threads: map[string]*thread{}}
	s.peer = rpc.Peer{Conn: conn, OnRequest: s.requested} // handle keeps notifications from it
	return s
}

func (s *session) handle(line []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.notification.Read(line) {
		s.notified(&s.notification)
	} else {
		s.peer.Handle(line)
	}
	s.checkDone()
}

// handleClipped takes a line that was too long to keep whole.
func (s *session) handleClipped(line []byte) {
	s.clipped = true
	s.handle(line)
	s.clipped = false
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

// whileOpen runs one of the operator's actions, unless the session has ended.
func (s *session) whileOpen(action func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase == ended {
		return errEnded
	}
	defer s.checkDone()
	return action()
}

func (s *session) Answer(promptID string, answer drivers.Answer) error {
	err := s.whileOpen(func() error { return s.answer(promptID, answer) })
	if errors.Is(err, errEnded) {
		return nil // the end withdrew the prompt
	}
	return err
}

func (s *session) Send(text string) error {
	return s.whileOpen(func() error {
		s.tellMain(text)
		return nil
	})
}

func (s *session) Interrupt() error {
	return s.whileOpen(func() error {
		if s.phase == idle {
			return nil
		}
		s.interrupting = true
		s.withdraw(func(p *prompt) bool { return p.requestID == nil })
		for _, t := range s.threads {
			s.interruptTurn(t)
		}
		return nil
	})
}

func (s *session) StopAgent(agentID string) error {
	return s.whileOpen(func() error {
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
	s.cancelGrace()
	s.mu.Unlock()
	s.conn.Close(exitTimeout)
}

// checkDone emits Done once nothing is left to do. It follows every change.
func (s *session) checkDone() {
	if s.phase == idle {
		s.reportBackground()
	}
	if s.phase != working || s.busy() {
		s.cancelGrace()
		return
	}
	if !s.goalActive && !s.anyThread(func(t *thread) bool { return t.mayStart }) {
		s.finish()
	} else if s.grace == nil {
		s.startGrace()
	}
}

func (s *session) busy() bool {
	return s.inFlight > 0 || len(s.prompts.open) > 0 || s.anyThread((*thread).busy)
}

func (s *session) startGrace() {
	var timer *time.Timer
	timer = time.AfterFunc(graceTime, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.grace == timer && s.phase == working {
			s.finish()
		}
	})
	s.grace = timer
}

func (s *session) cancelGrace() {
	if s.grace != nil {
		s.grace.Stop()
		s.grace = nil
	}
}

func (s *session) finish() {
	s.cancelGrace()
	if !s.hasWorked && !s.interrupting && s.spec.Resume == "" {
		s.fail("the model ended its turn without a word or a call; check `model` and the provider, and rerun")
		return
	}
	for _, t := range s.threads {
		t.mayStart = false
	}
	s.reportBackground()
	s.sink.Emit(drivers.Main, &drivers.Done{Interrupted: s.interrupting})
	s.phase, s.interrupting = idle, false
	s.applySettings()
	s.sendQueued()
}

func (s *session) fail(reason string) {
	if s.phase != ended {
		s.phase = ended
		s.sink.Emit(drivers.Main, &drivers.Failure{Reason: reason})
	}
}

func (s *session) emit(t *thread, body drivers.Body) {
	switch b := body.(type) {
	case *drivers.Message:
		s.hasWorked = s.hasWorked || !b.Thinking && b.Text != ""
	case *drivers.ToolCall, *drivers.Prompt, *drivers.Plan, *drivers.Spawn:
		s.hasWorked = true
	}
	if t == s.main {
		s.sink.Emit(drivers.Main, body)
	} else {
		s.sink.Emit(t.id, body)
	}
}

func (s *session) warn(t *thread, format string, args ...any) {
	s.emit(t, protocol.Warning(format, args...))
}
