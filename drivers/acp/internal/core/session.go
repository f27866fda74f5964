package core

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

// exitTimeout is how long an agent has to save its session once stdin closes.
const exitTimeout = time.Second

var errEnded = errors.New("the agent has ended")

// A Session is one conversation with an agent. A dialect uses its fields and
// methods with the lock held, and so must not call those of [drivers.Session].
type Session struct {
	Preset
	Spec    drivers.Spec
	Sink    *redact.Sink
	Dialect Dialect
	conn    *stdio.Conn

	// Ctx ends with Close, which waits for the workers.
	Ctx       context.Context
	CancelCtx context.CancelFunc
	Workers   sync.WaitGroup

	mu   sync.Mutex
	Peer rpc.Peer
	// ID is the agent's name for the session, and Model what it says it uses.
	ID, Model    string
	capabilities drivers.Capabilities
	ready        bool
	// Ended is set once the session has failed or is closing.
	Ended bool
	turn

	// incoming is reused for each line, which saves its allocation.
	incoming Update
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

	Agents map[string]*subagent
	// unmetered holds the subagents that have worked and reported no tokens.
	unmetered map[string]bool
	calls     map[string][]*Call // by id, which several agents may use
	Prompts   []*Prompt
	// These are by agent.
	messages    map[string]*message
	lastSaid    map[string]string
	compactions map[string]compaction

	// unknown holds the methods that have been reported as unknown.
	unknown map[string]bool
	serial  int
	// hasWorked is set by the session's first word or call. Tokens alone are no work.
	hasWorked   bool
	promptsSent int
}

// NewSession returns a session that has no process yet.
func NewSession(p Preset, spec drivers.Spec, sink drivers.Sink) *Session {
	s := &Session{
		Spec: spec, Sink: &redact.Sink{Sink: sink},
		turn:   turn{Queued: []string{spec.Prompt}},
		Agents: map[string]*subagent{}, unmetered: map[string]bool{}, calls: map[string][]*Call{},
		messages: map[string]*message{}, lastSaid: map[string]string{}, compactions: map[string]compaction{}, unknown: map[string]bool{},
	}
	if spec.Resume != "" {
		s.Queued[0] = asPlainText(spec.Prompt) // It is a follow-up.
	}
	s.Ctx, s.CancelCtx = context.WithCancel(context.Background())
	s.Peer = rpc.Peer{Version: "2.0", OnNotification: s.routeNotification, OnRequest: s.routeRequest}
	s.usePreset(p)
	return s
}

func (s *Session) usePreset(p Preset) {
	s.Preset, s.capabilities, s.Dialect = p, p.About.Capabilities, p.Dialect(Standard{s})
}

// locked changes the session under its lock, and then advances the turn. It fails if the session has ended.
func (s *Session) locked(change func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Ended {
		return errEnded
	}
	err := change()
	s.advance()
	return err
}

// OnAgentEvent is locked for what the agent does, which is ignored after the end.
func (s *Session) OnAgentEvent(change func()) {
	_ = s.locked(func() error { change(); return nil })
}

// Emit reports an event. Nothing follows a failure.
func (s *Session) Emit(agent string, body drivers.Body) {
	if !s.Ended {
		s.Sink.Emit(agent, body)
	}
}

func (s *Session) Warn(agent, format string, args ...any) {
	s.Emit(agent, &drivers.Notice{Warning: true, Text: fmt.Sprintf(format, args...)})
}

func (s *Session) Fail(format string, args ...any) {
	s.failWith(&drivers.Failure{Reason: fmt.Sprintf(format, args...)})
}

func (s *Session) failWith(failure *drivers.Failure) {
	s.closeMessages()
	s.Emit(drivers.Main, failure)
	s.Ended = true
}

func (s *Session) exited(exit drivers.Exit, failure *drivers.Failure) {
	s.OnAgentEvent(func() {
		if s.BetweenTurns {
			s.Ended = true
			return
		}
		if exit.Lost == nil {
			failure.Reason += "; " + s.crashAdvice(failure.Stderr)
		}
		s.failWith(failure)
	})
}

func (s *Session) Answer(promptID string, answer drivers.Answer) error {
	return s.locked(func() error {
		s.answer(promptID, answer)
		return nil
	})
}

func (s *Session) Send(text string) error {
	return s.locked(func() error {
		switch {
		case s.BetweenTurns:
			s.Queued, s.modelAnswered = append(s.Queued, asPlainText(text)), false
			s.beginTurn()
		case s.capabilities.Steer:
			s.deliver(asPlainText(text))
		default:
			return drivers.ErrUnsupported
		}
		return nil
	})
}

func (s *Session) Interrupt() error {
	return s.locked(func() error {
		if !s.BetweenTurns {
			s.interrupt()
		}
		return nil
	})
}

func (s *Session) StopAgent(agentID string) error {
	return s.locked(func() error {
		if !s.capabilities.StopAgent {
			return drivers.ErrUnsupported
		}
		if !s.Running(agentID) {
			return fmt.Errorf("no subagent %q is running", agentID)
		}
		if child := s.Agents[agentID]; child.hasSession && !child.cancellable {
			return drivers.ErrUnsupported
		}
		s.Agents[agentID].stopped = true
		s.Dialect.CancelSubagent(agentID)
		s.cancelPrompts(func(p *Prompt) bool { return p.Agent == agentID })
		return nil
	})
}

func (s *Session) Close() {
	s.OnAgentEvent(func() {
		s.Ended = true
		if !s.BetweenTurns {
			s.interrupt()
		}
	})
	s.CancelCtx()
	s.conn.Close(exitTimeout)
	s.Workers.Wait()
}
