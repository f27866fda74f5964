package acp

import (
	"cmp"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
)

// A permission is a session/request_permission.
type permission struct {
	SessionID string     `json:"sessionId"`
	Call      callUpdate `json:"toolCall"`
	Options   []struct {
		ID   string `json:"optionId"`
		Kind string `json:"kind"`
	} `json:"options"`

	request rpc.Request
	// extra is what a dialect knows it to ask for beyond the call.
	extra []string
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

func (s *session) onPermissionRequest(request rpc.Request) {
	p := &permission{request: request}
	switch {
	case !s.readRequest(request, p):
	case len(p.Options) == 0:
		s.refuse(request, errNoOptions)
	default:
		s.dialect.onPermission(p)
	}
}

// choosePermission picks the option that settles this one call. An option that
// the agent would remember is never picked: the request is cancelled instead.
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
	agent := s.subagentOrMain(p.SessionID)
	c := s.findCall(agent, p.Call.ID)
	if agent == drivers.Main {
		c = s.ownerOf(p.Call.ID, p.Call.Input)
	}
	if c == nil || p.Call.ID == "" {
		c = &call{agent: agent, id: p.Call.ID}
		c.merge(&p.Call)
	} else {
		c.merge(&p.Call)
		s.show(c)
	}
	return &prompt{agent: c.agent, call: c, requestID: p.request.ID, cancel: func() { s.peer.Reply(p.request.ID, cancelled) }}
}

func (s *session) askPermission(p *permission) {
	approval := s.promptFor(p)
	approval.Prompt = s.approvalOf(approval.call)
	approval.Extra = append(approval.Extra, p.extra...)
	kind := approval.Call.Action.Kind
	approval.AcceptEdits = (kind == drivers.Edit || kind == drivers.Propose) && len(approval.Extra) == 0 && s.canAcceptEdits()
	approval.reply = func(answer drivers.Answer) bool {
		if answer.Outcome == drivers.Approved && answer.AcceptEdits && approval.AcceptEdits {
			s.acceptEdits(approval.call, kind)
		}
		reply := s.choosePermission(approval.agent, p, answer.Outcome == drivers.Approved)
		if answer.Outcome == drivers.Denied && p.withReason != nil && reply.Outcome.OptionID != "" {
			reply.Meta = p.withReason(cmp.Or(answer.Reason, carryOn))
		}
		s.peer.Reply(p.request.ID, reply)
		return reply.Meta != nil
	}
	s.ask(approval)
}

// acceptEdits moves to the mode that accepts edits. The approval of a plan sets
// a mode too, so that call must end first.
func (s *session) acceptEdits(c *call, kind drivers.ActionKind) {
	change := func() { s.configure(wantedSettings(drivers.Settings{Mode: s.dialect.greeting().acceptEditsMode})) }
	if kind == drivers.Propose {
		c.onEnd = change
	} else {
		change()
	}
}

// approvalOf describes a call to the operator. Where the neutral form says
// little, the agent's own words must.
func (s *session) approvalOf(c *call) drivers.Prompt {
	neutral := s.neutral(c)
	text := c.arguments().text("description")
	if neutral.Action.Kind == drivers.Other {
		text = strings.TrimSpace(c.title + "\n" + c.note)
	}
	return drivers.Prompt{Type: drivers.Approve, Text: text, Call: &neutral, Extra: c.extra(neutral.Action)}
}
