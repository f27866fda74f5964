package codex

import (
	"cmp"
	"fmt"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
)

type turnNews struct {
	Turn protocol.Turn `json:"turn"`
}

// tellMain gives the main agent a message. A turn that is being interrupted
// would take the message with it, and a command's turn takes none, so then it waits.
func (s *session) tellMain(text string) {
	if s.phase == starting || s.interrupting || s.command != "" {
		s.queued = append(s.queued, text)
	} else if s.phase != ended {
		s.startTurn(protocol.TurnParams{Input: protocol.TextInput(text)})
	}
}

func (s *session) sendQueued() {
	if queued := s.queued; len(queued) > 0 {
		s.queued = nil
		s.startTurn(protocol.TurnParams{Input: protocol.TextInput(queued...)})
	}
}

// startTurn starts a turn of the main agent, or steers the one that runs.
func (s *session) startTurn(params protocol.TurnParams) {
	params.ThreadID = s.main.id
	s.phase = working
	s.inFlight++
	protocol.Call(&s.peer, "turn/start", params, func(reply turnNews, err error) {
		s.inFlight--
		switch t := s.main; {
		case err != nil && t.busy():
			s.warn(t, "Codex did not take the message (%v); send it again", err)
		case err != nil:
			s.fail(fmt.Sprintf("Codex did not take the message: %v", err))
		case reply.Turn.ID != t.turn:
			t.due = true
		}
	})
}

// steer puts a message into the running turn of t, and then calls done.
func (s *session) steer(t *thread, text string, done func(delivered bool)) {
	s.inFlight++
	params := protocol.TurnParams{ThreadID: t.id, ExpectedTurn: t.turn, Input: protocol.TextInput(text)}
	protocol.Call(&s.peer, "turn/steer", params, func(_ struct{}, err error) {
		s.inFlight--
		done(err == nil)
	})
}

// interruptTurn ignores the reply: the only refusal is that the turn is over.
func (s *session) interruptTurn(t *thread) {
	if t.running {
		s.peer.Call("turn/interrupt", protocol.TurnParams{ThreadID: t.id, TurnID: t.turn}, nil)
	}
}

func (s *session) turnStarted(t *thread, news turnNews) {
	t.turn, t.running, t.due, t.mayStart = news.Turn.ID, true, false, false
	t.report, t.halt, t.lastError = "", "", nil
	if s.phase == idle {
		s.phase = working
	}
	if t != s.main {
		s.childStarted(t)
	}
	if s.interrupting || t.stopping {
		s.interruptTurn(t)
	}
}

func (s *session) turnCompleted(t *thread, news turnNews) {
	t.running = false
	s.withdraw(func(p *prompt) bool { return p.thread == t && p.TurnID != "" && p.TurnID == news.Turn.ID })

	end := s.turnEnd(t, news.Turn)
	stopped := end.Status == drivers.AgentCancelled && (s.interrupting || t.stopping)
	s.abandonCalls(t, stopped)
	if stopped {
		s.endCommands(t)
	}
	switch {
	case t != s.main:
		s.childEnded(t, end)
	case end.Status == drivers.AgentFailed:
		s.fail(end.Result)
	case end.Status == drivers.AgentCancelled && !s.interrupting:
		s.fail(cmp.Or(end.Result, t.halt, "Codex gave up the turn unasked; see the case's log, and check its hooks"))
	case s.command != "":
		s.command, t.due = "", false // a review's turn can end without having started
	}
}

// turnEnd corrects Codex where it calls a turn completed that was cut short.
func (s *session) turnEnd(t *thread, turn protocol.Turn) drivers.Completed {
	turn.Error = cmp.Or(turn.Error, t.lastError)
	end := turn.End()
	switch {
	case end.Status != drivers.AgentCompleted:
	case t.halt != "":
		end = drivers.Completed{Status: drivers.AgentFailed, Result: t.halt}
	default:
		end.Result = t.report
	}
	return end
}
