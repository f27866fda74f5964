package core

import (
	"cmp"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
)

// A Permission is a session/request_permission.
type Permission struct {
	SessionID string     `json:"sessionId"`
	Call      CallUpdate `json:"toolCall"`
	Options   []struct {
		ID   string `json:"optionId"`
		Kind string `json:"kind"`
	} `json:"options"`

	Request rpc.Request
	// Extra is what a dialect knows it to ask for beyond the call.
	Extra []string
	// WithReason returns the _meta that gives a denial its reason, for agents
	// that take one.
	WithReason func(reason string) drivers.JSON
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

var Cancelled = permissionReply{Outcome: outcome{Outcome: "cancelled"}}

func (s *Session) onPermissionRequest(request rpc.Request) {
	p := &Permission{Request: request}
	switch {
	case !s.ReadRequest(request, p):
	case len(p.Options) == 0:
		s.Refuse(request, errNoOptions)
	default:
		s.Dialect.OnPermission(p)
	}
}

// ChoosePermission picks the option that settles this one call. An option that
// the agent would remember is never picked: the request is cancelled instead.
func (s *Session) ChoosePermission(agent string, p *Permission, allow bool) permissionReply {
	kind := "reject_once"
	if allow {
		kind = "allow_once"
	}
	for _, option := range p.Options {
		if option.Kind == kind {
			return permissionReply{Outcome: outcome{Outcome: "selected", OptionID: option.ID}}
		}
	}
	s.Warn(agent, "the agent offered no %s option, so its request was cancelled", kind)
	s.AfterDenial = true
	return Cancelled
}

// PromptFor starts the prompt of a permission, on the agent whose call it is.
func (s *Session) PromptFor(p *Permission) *Prompt {
	// A request only describes its call: it neither adds output nor ends it.
	agent := s.SubagentOrMain(p.SessionID)
	c := s.FindCall(agent, p.Call.ID)
	if agent == drivers.Main {
		c = s.OwnerOf(p.Call.ID, p.Call.Input)
	}
	if c == nil || p.Call.ID == "" {
		c = &Call{Agent: agent, ID: p.Call.ID}
		c.merge(&p.Call)
	} else {
		c.merge(&p.Call)
		s.Show(c)
	}
	return &Prompt{Agent: c.Agent, OpenCall: c, requestID: p.Request.ID, Cancel: func() { s.Peer.Reply(p.Request.ID, Cancelled) }}
}

func (s *Session) AskPermission(p *Permission) {
	approval := s.PromptFor(p)
	approval.Prompt = s.ApprovalOf(approval.OpenCall)
	approval.Extra = append(approval.Extra, p.Extra...)
	kind := approval.Call.Action.Kind
	approval.AcceptEdits = (kind == drivers.Edit || kind == drivers.Propose) && len(approval.Extra) == 0 && s.canAcceptEdits()
	approval.Reply = func(answer drivers.Answer) bool {
		if answer.Outcome == drivers.Approved && answer.AcceptEdits && approval.AcceptEdits {
			s.acceptEdits(approval.OpenCall, kind)
		}
		reply := s.ChoosePermission(approval.Agent, p, answer.Outcome == drivers.Approved)
		if answer.Outcome == drivers.Denied && p.WithReason != nil && reply.Outcome.OptionID != "" {
			reply.Meta = p.WithReason(cmp.Or(answer.Reason, CarryOn))
		}
		s.Peer.Reply(p.Request.ID, reply)
		return reply.Meta != nil
	}
	s.Ask(approval)
}

// acceptEdits moves to the mode that accepts edits. The approval of a plan sets
// a mode too, so that call must end first.
func (s *Session) acceptEdits(c *Call, kind drivers.ActionKind) {
	change := func() { s.configure(wantedSettings(drivers.Settings{Mode: s.Dialect.Profile().AcceptEditsMode})) }
	if kind == drivers.Propose {
		c.onEnd = change
	} else {
		change()
	}
}

// ApprovalOf describes a call to the operator. Where the neutral form says
// little, the agent's own words must.
func (s *Session) ApprovalOf(c *Call) drivers.Prompt {
	neutral := s.neutral(c)
	text := c.Arguments().Text("description")
	if neutral.Action.Kind == drivers.Other {
		text = strings.TrimSpace(c.Title + "\n" + c.Note)
	}
	return drivers.Prompt{Type: drivers.Approve, Text: text, Call: neutral, Extra: c.extra(neutral.Action)}
}
