package acp

import (
	"fmt"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
)

const carryOn = "Carry on without it."

// quotedLength bounds a command that is quoted back to the agent.
const quotedLength = 1000

// A prompt is a request of the agent's that waits for the operator.
type prompt struct {
	drivers.Prompt
	agent string
	// requestID lets the agent take the request back.
	requestID drivers.JSON
	// call is the open call that the prompt ends with, if there is one.
	call *call
	// reply sends the answer, and reports whether a denial's reason went too.
	reply func(drivers.Answer) (reasonSent bool)
	// cancel tells the agent that no answer will come.
	cancel func()
}

func everyPrompt(*prompt) bool { return true }

// ask puts a prompt to the operator, unless its work is being stopped.
func (s *session) ask(p *prompt) {
	if !s.ready {
		s.warn(drivers.Main, "cancelled a request that came before the session was open")
	}
	if child := s.agents[p.agent]; !s.ready || s.interrupted || child != nil && child.stopped {
		p.cancel()
		return
	}
	s.closeMessage(p.agent)
	p.ID = s.newID("p")
	s.prompts = append(s.prompts, p)
	if s.clipped || p.call != nil && p.call.clipped {
		s.answer(p.ID, drivers.Answer{Outcome: drivers.Denied, Reason: stdio.TooLarge})
		return
	}
	shown := p.Prompt
	s.emit(p.agent, &shown)
}

func (s *session) answer(id string, answer drivers.Answer) {
	i := slices.IndexFunc(s.prompts, func(p *prompt) bool { return p.ID == id })
	if i < 0 {
		return
	}
	p := s.prompts[i]
	s.prompts = slices.Delete(s.prompts, i, i+1)
	switch {
	case answer.Outcome == drivers.Approved && answer.Command != "":
		s.warn(p.agent, "ACP cannot carry an edited command, so the call was denied")
		answer = drivers.Answer{Outcome: drivers.Denied, Reason: "Run this instead: " + answer.Command}
	case p.Type == drivers.Approve && answer.Outcome == drivers.Approved,
		p.Type == drivers.Ask && answer.Outcome == drivers.Answered:
		p.reply(answer)
		return
	}
	answer.Outcome = drivers.Denied
	if p.reply(answer) {
		return
	}
	// Several agents end their turn at a bare denial, and must be told to go on.
	s.stalled = true
	if answer.Reason != "" {
		s.tell(fmt.Sprintf("I denied %s. The reason: %s\n%s", p.subject(), answer.Reason, carryOn))
	}
}

// subject names what was asked for, in a message to the agent.
func (p *prompt) subject() string {
	whose := "your"
	if p.agent != drivers.Main {
		whose = "a subagent's"
	}
	switch {
	case p.Call == nil:
		return whose + " question"
	case p.Call.Action.Kind == drivers.Run:
		return fmt.Sprintf("%s command `%.*s`", whose, quotedLength, p.Call.Action.Command)
	}
	return fmt.Sprintf("%s %s call", whose, p.Call.Name)
}

// withdraw takes the matching prompts back from the operator, and returns them.
func (s *session) withdraw(matches func(*prompt) bool) (taken []*prompt) {
	s.prompts = slices.DeleteFunc(s.prompts, func(p *prompt) bool {
		if !matches(p) {
			return false
		}
		taken = append(taken, p)
		s.emit(p.agent, &drivers.Withdrawn{ID: p.ID})
		return true
	})
	return taken
}

func (s *session) cancelPrompts(matches func(*prompt) bool) {
	for _, p := range s.withdraw(matches) {
		p.cancel()
	}
}

// promptAbout starts the prompt of a dialect's own request about a call.
func (s *session) promptAbout(request rpc.Request, callID string, about drivers.Prompt) *prompt {
	p := &prompt{Prompt: about, requestID: request.ID, call: s.ownerOf(callID, nil)}
	if p.call != nil {
		p.agent = p.call.agent
	}
	return p
}

// proposal is the prompt for approving a plan.
func proposal(callID, tool, markdown string) drivers.Prompt {
	action := drivers.Action{Kind: drivers.Propose, Text: markdown}
	return drivers.Prompt{Type: drivers.Approve, Call: &drivers.ToolCall{ID: callID, Name: tool, Action: action}}
}
