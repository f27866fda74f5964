package core

import (
	"fmt"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
)

const CarryOn = "Carry on without it."

// quotedLength bounds a command that is quoted back to the agent.
const quotedLength = 1000

// A Prompt is a request of the agent's that waits for the operator.
type Prompt struct {
	drivers.Prompt
	Agent string
	// requestID lets the agent take the request back.
	requestID drivers.JSON
	// OpenCall is the open call that the prompt ends with, if there is one.
	OpenCall *Call
	// Reply sends the answer, and reports whether a denial's reason went too.
	Reply func(drivers.Answer) (reasonSent bool)
	// Cancel tells the agent that no answer will come.
	Cancel func()
}

func everyPrompt(*Prompt) bool { return true }

// Ask puts a prompt to the operator, unless its work is being stopped.
func (s *Session) Ask(p *Prompt) {
	if !s.ready {
		s.Warn(drivers.Main, "cancelled a request that came before the session was open")
	}
	if child := s.Agents[p.Agent]; !s.ready || s.Interrupted || child != nil && child.stopped {
		p.Cancel()
		return
	}
	s.CloseMessage(p.Agent)
	p.ID = s.newID("p")
	s.Prompts = append(s.Prompts, p)
	if s.clipped || p.OpenCall != nil && p.OpenCall.clipped {
		s.answer(p.ID, drivers.Answer{Outcome: drivers.Denied, Reason: stdio.TooLarge})
		return
	}
	shown := p.Prompt
	s.Emit(p.Agent, &shown)
}

func (s *Session) answer(id string, answer drivers.Answer) {
	i := slices.IndexFunc(s.Prompts, func(p *Prompt) bool { return p.ID == id })
	if i < 0 {
		return
	}
	p := s.Prompts[i]
	s.Prompts = slices.Delete(s.Prompts, i, i+1)
	switch {
	case answer.Outcome == drivers.Approved && answer.Command != "":
		s.Warn(p.Agent, "ACP cannot carry an edited command, so the call was denied")
		answer = drivers.Answer{Outcome: drivers.Denied, Reason: "Run this instead: " + answer.Command}
	case p.Type == drivers.Approve && answer.Outcome == drivers.Approved,
		p.Type == drivers.Ask && answer.Outcome == drivers.Answered:
		p.Reply(answer)
		return
	}
	answer.Outcome = drivers.Denied
	if p.Reply(answer) {
		return
	}
	// Several agents end their turn at a bare denial, and must be told to go on.
	s.AfterDenial = true
	if answer.Reason != "" {
		s.deliver(fmt.Sprintf("I denied %s. The reason: %s\n%s", p.subject(), answer.Reason, CarryOn))
	}
}

// subject names what was asked for, in a message to the agent.
func (p *Prompt) subject() string {
	whose := "your"
	if p.Agent != drivers.Main {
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

// Withdraw takes the matching prompts back from the operator, and returns them.
func (s *Session) Withdraw(matches func(*Prompt) bool) (taken []*Prompt) {
	s.Prompts = slices.DeleteFunc(s.Prompts, func(p *Prompt) bool {
		if !matches(p) {
			return false
		}
		taken = append(taken, p)
		s.Emit(p.Agent, &drivers.Withdrawn{ID: p.ID})
		return true
	})
	return taken
}

func (s *Session) cancelPrompts(matches func(*Prompt) bool) {
	for _, p := range s.Withdraw(matches) {
		p.Cancel()
	}
}

// PromptAbout starts the prompt of a dialect's own request about a call.
func (s *Session) PromptAbout(request rpc.Request, callID string, about drivers.Prompt) *Prompt {
	p := &Prompt{Prompt: about, requestID: request.ID, OpenCall: s.OwnerOf(callID, nil)}
	if p.OpenCall != nil {
		p.Agent = p.OpenCall.Agent
	}
	return p
}

// ReplyTo returns the answer to the question with that index, if there is one.
func ReplyTo(answer drivers.Answer, index int) []string {
	if index >= len(answer.Replies) {
		return nil
	}
	return answer.Replies[index]
}

// SplitReply separates the choices in a reply from its free text.
func SplitReply(reply []string, choices []drivers.Choice) (labels, free []string) {
	for _, text := range reply {
		if slices.ContainsFunc(choices, func(c drivers.Choice) bool { return c.Label == text }) {
			labels = append(labels, text)
		} else {
			free = append(free, text)
		}
	}
	return labels, free
}
