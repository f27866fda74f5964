package codex

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
)

type turnParams struct {
	ThreadID     string         `json:"threadId"`
	TurnID       string         `json:"turnId,omitzero"`
	ExpectedTurn string         `json:"expectedTurnId,omitzero"`
	Input        []textPart     `json:"input,omitzero"`
	Effort       string         `json:"effort,omitzero"`
	Summary      string         `json:"summary,omitzero"`
	Environments jsontext.Value `json:"environments,omitzero"`
}

type textPart struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func textInput(texts ...string) []textPart {
	parts := make([]textPart, len(texts))
	for i, text := range texts {
		parts[i] = textPart{Type: "text", Text: text}
	}
	return parts
}

type turnNews struct {
	ThreadID string `json:"threadId"`
	Turn     struct {
		ID     string    `json:"id"`
		Status string    `json:"status"`
		Error  turnError `json:"error"`
	} `json:"turn"`
}

// tellMain gives the main agent a message. A turn that is being interrupted
// would take the message with it, so then it waits.
func (s *session) tellMain(text string) {
	if s.phase == starting || s.interrupting {
		s.unsent = append(s.unsent, text)
	} else if s.phase != ended {
		s.startTurn(turnParams{Input: textInput(text)})
	}
}

// startTurn starts a turn of the main agent, or steers the one that runs.
func (s *session) startTurn(params turnParams) {
	params.ThreadID = s.main.id
	s.phase = working
	s.inFlight++
	call(s, "turn/start", params, func(reply turnNews, err error) {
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
	params := turnParams{ThreadID: t.id, ExpectedTurn: t.turn, Input: textInput(text)}
	call(s, "turn/steer", params, func(_ struct{}, err error) {
		s.inFlight--
		done(err == nil)
	})
}

// interruptTurn ignores the reply: the only refusal is that the turn is over.
func (s *session) interruptTurn(t *thread) {
	if t.running {
		s.peer.Call("turn/interrupt", turnParams{ThreadID: t.id, TurnID: t.turn}, nil)
	}
}

func (s *session) turnStarted(news turnNews) {
	t := s.thread(news.ThreadID)
	t.turn, t.running, t.due, t.nudged, t.report = news.Turn.ID, true, false, false, ""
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

func (s *session) turnCompleted(news turnNews) {
	t := s.thread(news.ThreadID)
	t.running = false
	s.withdraw(func(p *prompt) bool { return p.thread == t && p.turn != "" && p.turn == news.Turn.ID })
	s.abandonCalls(t)

	end := drivers.Completed{Status: drivers.AgentCompleted, Result: t.report}
	switch news.Turn.Status {
	case "completed":
	case "interrupted":
		end = drivers.Completed{Status: drivers.AgentCancelled}
		if s.interrupting || t.stopping {
			// A command outlives the interruption of its turn.
			s.peer.Call("thread/backgroundTerminals/clean", turnParams{ThreadID: t.id}, nil)
		}
	default:
		end = drivers.Completed{Status: drivers.AgentFailed, Result: news.Turn.Error.explain()}
	}
	switch {
	case t != s.main:
		s.childEnded(t, end)
	case end.Status == drivers.AgentFailed:
		s.fail(end.Result)
	case end.Status == drivers.AgentCancelled && !s.interrupting:
		s.fail("Codex gave up the turn unasked; see the case's log, and check its hooks")
	}
}
