package acp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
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

	agents   map[string]*subagent
	messages map[string]*message // by agent
	calls    map[string][]*call  // by id, which several agents may use
	prompts  []*prompt
	serial   int
}

func newSession(p preset, spec drivers.Spec, sink drivers.Sink) *session {
	s := &session{
		preset: p, spec: spec, sink: &redact.Sink{Sink: sink}, capabilities: p.about.Capabilities,
		turn:   turn{unsent: []string{spec.Prompt}},
		agents: map[string]*subagent{}, messages: map[string]*message{}, calls: map[string][]*call{},
	}
	s.life, s.endLife = context.WithCancel(context.Background())
	s.peer = rpc.Peer{Version: "2.0", OnNotification: s.routeNotification, OnRequest: s.routeRequest}
	s.dialect = p.dialect(standard{s})
	return s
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

func (s *session) handle(line []byte) {
	s.react(func() { s.peer.Handle(s.sink.Line(line)) })
}

func (s *session) routeNotification(method string, params drivers.JSON) {
	if method != "session/update" {
		s.dialect.onNotification(method, params)
		return
	}
	var note struct {
		SessionID string `json:"sessionId"`
		Update    update `json:"update"`
	}
	// What comes before the first prompt is a resumed session's history.
	if s.prompted && s.read(method, params, &note) {
		note.Update.raw = params
		s.dialect.onUpdate(note.SessionID, &note.Update)
	}
}

func (s *session) routeRequest(request rpc.Request) {
	if request.Method != "session/request_permission" {
		s.dialect.onRequest(request)
		return
	}
	p := &permission{request: request}
	switch {
	case !s.readRequest(request, p):
	case len(p.Options) == 0:
		s.refuse(request, errors.New("it offers no options"))
	default:
		s.dialect.onPermission(p)
	}
}

// read decodes an event. One that does not fit is shown as it stands.
func (s *session) read(name string, data drivers.JSON, v any) bool {
	if jsonx.Decode(data, v) != nil {
		s.emit(drivers.Main, &drivers.Unknown{Name: name, Payload: data})
		return false
	}
	return true
}

// readRequest decodes a request, or refuses it and says so.
func (s *session) readRequest(request rpc.Request, v any) bool {
	err := jsonx.DecodeStrict(request.Params, v)
	if err != nil {
		s.refuse(request, err)
	}
	return err == nil
}

func (s *session) refuse(request rpc.Request, cause error) {
	s.peer.Fail(request.ID, rpc.InvalidParams, cause.Error())
	s.warn(drivers.Main, "refused a request that could not be read (%s): %v", request.Method, cause)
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
			s.unsent, s.resting, s.produced = append(s.unsent, text), false, false
			s.sendPrompt()
		case s.capabilities.Steer:
			s.tell(text)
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
