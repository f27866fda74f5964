package core

import (
	"cmp"
	"slices"

	"github.com/fanloft/fanloft/drivers"
)

// A subagent is a child that has been announced.
type subagent struct {
	name, task, model string
	order             int
	// stopped is set when the operator has asked for it to end.
	running, stopped bool
	// hasSession is set for one in the standard's form. It says whether it is
	// working, and whether it can be cancelled.
	hasSession, working, cancellable bool
}

// Spawn announces a subagent, revives it, or tells more about it.
func (s *Session) Spawn(id string, about *drivers.Spawn) {
	if id == drivers.Main {
		return
	}
	child := s.Agents[id]
	if child == nil {
		child = &subagent{order: len(s.Agents)}
		s.Agents[id] = child
	}
	child.stopped = child.stopped && child.running
	child.running, child.model = true, cmp.Or(about.Model, child.model)
	s.Emit(id, about)
}

// Complete ends a subagent together with all that it has left open.
func (s *Session) Complete(id string, status drivers.AgentStatus, result string) {
	if !s.Running(id) {
		return
	}
	child := s.Agents[id]
	child.running, child.working = false, false
	if child.stopped || s.Interrupted && status == drivers.AgentFailed {
		status = drivers.AgentCancelled
	}
	s.CloseMessage(id)
	delete(s.lastSaid, id)
	s.cancelPrompts(func(p *Prompt) bool { return p.Agent == id })
	s.closeCalls(func(c *Call) bool { return c.Agent == id })
	s.Emit(id, &drivers.Completed{Status: status, Result: result})
}

// StatusOf reads an agent's word for how a subagent or its call ended.
func StatusOf(word string) drivers.AgentStatus {
	switch word {
	case "completed":
		return drivers.AgentCompleted
	case "cancelled":
		return drivers.AgentCancelled
	}
	return drivers.AgentFailed
}

func (s *Session) Running(id string) bool {
	return s.Agents[id] != nil && s.Agents[id].running
}

// RunningAgents lists the running subagents, oldest first.
func (s *Session) RunningAgents() []string {
	var ids []string
	for id, child := range s.Agents {
		if child.running {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return s.Agents[a].order - s.Agents[b].order })
	return ids
}

// AgentOf names an agent in a dialect where each has a session of its own.
func (s *Session) AgentOf(sessionID string) string {
	if sessionID == s.ID {
		return drivers.Main
	}
	return sessionID
}

func (s *Session) ModelOf(agent string) string {
	if child := s.Agents[agent]; child != nil {
		return cmp.Or(child.model, s.Model)
	}
	return s.Model
}

// Spawn describes the subagent that the call starts.
func (c *Call) Spawn() *drivers.Spawn {
	args := c.Arguments()
	return &drivers.Spawn{Parent: c.Agent, CallID: c.ID, Name: args.Text("description"), Prompt: args.Text("prompt")}
}
