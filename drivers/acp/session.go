package acp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
	"github.com/fanloft/fanloft/drivers/redact"
)

// exitPatience is how long an agent has to save its session once stdin closes.
const exitPatience = time.Second

var errEnded = errors.New("the agent has ended")

type session struct {
	preset
	spec    drivers.Spec
	sink    *redact.Sink
	dialect dialect
	conn    *stdio.Conn

	// life ends with Close, which waits for the workers.
	life    context.Context
	endLife context.CancelFunc
	workers sync.WaitGroup

	mu   sync.Mutex
	peer rpc.Peer
	// id is the agent's name for the session, and model what it says it uses.
	id, model    string
	capabilities drivers.Capabilities
	ready        bool
	// ended is set once the session has failed or is closing.
	ended bool
	turn

	// clipped is set while a message that was too long is being handled.
	clipped bool

	settings  settings
	commands  []drivers.SlashCommand
	firstMode string
	// configuring counts the changes of settings that the agent has yet to answer.
	configuring int
	// These are what was last emitted.
	reported      drivers.Settings
	reportedMenu  drivers.Menu
	reportedTasks int

	agents map[string]*subagent
	// unmetered holds the subagents that have worked and reported no tokens.
	unmetered map[string]bool
	calls     map[string][]*call // by id, which several agents may use
	prompts   []*prompt
	// These are by agent.
	messages    map[string]*message
	lastSaid    map[string]string
	compactions map[string]compaction

	// unknown holds the methods that have been reported as unknown.
	unknown map[string]bool
	serial  int
}

func newSession(p preset, spec drivers.Spec, sink drivers.Sink) *session {
	s := &session{
		spec: spec, sink: &redact.Sink{Sink: sink},
		turn:   turn{unsent: []string{spec.Prompt}},
		agents: map[string]*subagent{}, unmetered: map[string]bool{}, calls: map[string][]*call{},
		messages: map[string]*message{}, lastSaid: map[string]string{}, compactions: map[string]compaction{}, unknown: map[string]bool{},
	}
	if spec.Resume != "" {
		s.unsent[0] = asPlainText(spec.Prompt) // It is a follow-up.
	}
	s.life, s.endLife = context.WithCancel(context.Background())
	s.peer = rpc.Peer{Version: "2.0", OnNotification: s.routeNotification, OnRequest: s.routeRequest}
	s.usePreset(p)
	return s
}

func (s *session) usePreset(p preset) {
	s.preset, s.capabilities, s.dialect = p, p.about.Capabilities, p.dialect(standard{s})
}

// step changes the session under its lock, and then sees what follows from the
// change. It fails if the session has ended.
func (s *session) step(change func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return errEnded
	}
	err := change()
	s.advance()
	return err
}

// react is step for what the agent does, which no longer matters after the end.
func (s *session) react(change func()) {
	_ = s.step(func() error { change(); return nil })
}

// emit reports an event. Nothing follows a failure.
func (s *session) emit(agent string, body drivers.Body) {
	if !s.ended {
		s.sink.Emit(agent, body)
	}
}

func (s *session) warn(agent, format string, args ...any) {
	s.emit(agent, &drivers.Notice{Warning: true, Text: fmt.Sprintf(format, args...)})
}

func (s *session) fail(format string, args ...any) {
	s.failWith(&drivers.Failure{Reason: fmt.Sprintf(format, args...)})
}

func (s *session) failWith(failure *drivers.Failure) {
	s.closeMessages()
	s.emit(drivers.Main, failure)
	s.ended = true
}

func (s *session) exited(exit drivers.Exit, failure *drivers.Failure) {
	s.react(func() {
		if s.resting {
			s.ended = true
			return
		}
		if exit.Lost == nil {
			failure.Reason += "; " + s.crashAdvice(failure.Stderr)
		}
		s.failWith(failure)
	})
}

func (s *session) Answer(promptID string, answer drivers.Answer) error {
	return s.step(func() error {
		s.answer(promptID, answer)
		return nil
	})
}

func (s *session) Send(text string) error {
	return s.step(func() error {
		switch {
		case s.resting:
			s.unsent, s.produced = append(s.unsent, asPlainText(text)), false
			s.beginTurn()
		case s.capabilities.Steer:
			s.tell(asPlainText(text))
		default:
			return drivers.ErrUnsupported
		}
		return nil
	})
}

func (s *session) Interrupt() error {
	return s.step(func() error {
		if !s.resting {
			s.interrupt()
		}
		return nil
	})
}

func (s *session) StopAgent(agentID string) error {
	return s.step(func() error {
		if !s.capabilities.StopAgent {
			return drivers.ErrUnsupported
		}
		if !s.running(agentID) {
			return fmt.Errorf("no subagent %q is running", agentID)
		}
		if child := s.agents[agentID]; child.hasSession && !child.cancellable {
			return drivers.ErrUnsupported
		}
		s.agents[agentID].stopped = true
		s.dialect.stopAgent(agentID)
		s.cancelPrompts(func(p *prompt) bool { return p.agent == agentID })
		return nil
	})
}

func (s *session) Close() {
	s.react(func() {
		s.ended = true
		if !s.resting {
			s.interrupt()
		}
	})
	s.endLife()
	s.conn.Close(exitPatience)
	s.workers.Wait()
}
