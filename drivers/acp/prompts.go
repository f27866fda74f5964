package acp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
)

const carryOn = "Carry on without it."

// A prompt is a request of the agent's that waits for the operator.
type prompt struct {
	drivers.Prompt
	agent string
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
		return fmt.Sprintf("%s command `%s`", whose, p.Call.Action.Command)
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

// A permission is a session/request_permission.
type permission struct {
	Call    callUpdate `json:"toolCall"`
	Options []struct {
		ID   string `json:"optionId"`
		Kind string `json:"kind"`
	} `json:"options"`

	request rpc.Request
	// withReason returns the _meta that gives a denial its reason, for agents
	// that take one.
	withReason func(reason string) drivers.JSON
}

type permissionReply struct {
	Outcome outcome           `json:"outcome"`
	Answers map[string]string `json:"answers,omitempty"`
	Meta    drivers.JSON      `json:"_meta,omitzero"`
}

type outcome struct {
	Outcome  string `json:"outcome"`
	OptionID string `json:"optionId,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

var cancelled = permissionReply{Outcome: outcome{Outcome: "cancelled"}}

// choosePermission picks the option that settles this one call. An option that the agent
// would remember is never picked: the request is cancelled instead.
func (s *session) choosePermission(agent string, p *permission, allow bool) permissionReply {
	kind := "reject_once"
	if allow {
		kind = "allow_once"
	}
	for _, option := range p.Options {
		if option.Kind == kind {
			return permissionReply{Outcome: outcome{Outcome: "selected", OptionID: option.ID}}
		}
	}
	s.warn(agent, "the agent offered no %s option, so its request was cancelled", kind)
	s.stalled = true
	return cancelled
}

// promptFor starts the prompt of a permission, on the agent whose call it is.
func (s *session) promptFor(p *permission) *prompt {
	// A request only describes its call: it neither feeds nor ends it.
	c := s.ownerOf(p.Call.ID, p.Call.Input)
	if c == nil || p.Call.ID == "" {
		c = &call{id: p.Call.ID}
		c.merge(&p.Call)
	} else {
		c.merge(&p.Call)
		s.show(c)
	}
	return &prompt{agent: c.agent, call: c, cancel: func() { s.peer.Reply(p.request.ID, cancelled) }}
}

func (s *session) askPermission(p *permission) {
	approval := s.promptFor(p)
	approval.Prompt = s.approvalOf(approval.call)
	approval.reply = func(answer drivers.Answer) bool {
		reply := s.choosePermission(approval.agent, p, answer.Outcome == drivers.Approved)
		if answer.Outcome == drivers.Denied && p.withReason != nil && reply.Outcome.OptionID != "" {
			reply.Meta = p.withReason(cmp.Or(answer.Reason, carryOn))
		}
		s.peer.Reply(p.request.ID, reply)
		return reply.Meta != nil
	}
	s.ask(approval)
}

// approvalOf describes a call to the operator. Where the neutral form says
// little, the agent's own words must.
func (s *session) approvalOf(c *call) drivers.Prompt {
	neutral := s.neutral(c)
	text := c.arguments().text("description")
	if neutral.Action.Kind == drivers.Other {
		text = strings.TrimSpace(c.title + "\n" + c.note)
	}
	return drivers.Prompt{Type: drivers.Approve, Text: text, Call: &neutral}
}

// promptAbout starts the prompt of a dialect's own request about a call.
func (s *session) promptAbout(callID string, about drivers.Prompt) *prompt {
	p := &prompt{Prompt: about, call: s.ownerOf(callID, nil)}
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

// A question has nearly the same shape in Grok, OpenCode and Qwen Code.
type question struct {
	Text        string           `json:"question"`
	Header      string           `json:"header"`
	Options     []drivers.Choice `json:"options"`
	MultiSelect bool             `json:"multiSelect"`
	Multiple    bool             `json:"multiple"`
}

var errNoQuestions = errors.New("it holds no question")

func askOf(questions []question) drivers.Prompt {
	ask := drivers.Prompt{Type: drivers.Ask}
	for _, q := range questions {
		ask.Questions = append(ask.Questions, drivers.Question{
			Header: q.Header, Text: q.Text, Choices: q.Options, Multiple: q.MultiSelect || q.Multiple,
		})
	}
	return ask
}

// replyTo returns the answer to the question with that index, if there is one.
func replyTo(answer drivers.Answer, index int) []string {
	if index >= len(answer.Replies) {
		return nil
	}
	return answer.Replies[index]
}
