package acp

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

// spawn announces a subagent, revives it, or tells more about it.
func (s *session) spawn(id string, about *drivers.Spawn) {
	if id == drivers.Main {
		return
	}
	child := s.agents[id]
	if child == nil {
		child = &subagent{order: len(s.agents)}
		s.agents[id] = child
	}
	child.stopped = child.stopped && child.running
	child.running, child.model = true, cmp.Or(about.Model, child.model)
	s.emit(id, about)
}

// complete ends a subagent together with all that it has left open.
func (s *session) complete(id string, status drivers.AgentStatus, result string) {
	if !s.running(id) {
		return
	}
	child := s.agents[id]
	child.running, child.working = false, false
	if child.stopped || s.interrupted && status == drivers.AgentFailed {
		status = drivers.AgentCancelled
	}
	s.closeMessage(id)
	delete(s.lastSaid, id)
	s.cancelPrompts(func(p *prompt) bool { return p.agent == id })
	s.closeCalls(func(c *call) bool { return c.agent == id })
	s.emit(id, &drivers.Completed{Status: status, Result: result})
}

// statusOf reads an agent's word for how a subagent or its call ended.
func statusOf(word string) drivers.AgentStatus {
	switch word {
	case "completed":
		return drivers.AgentCompleted
	case "cancelled":
		return drivers.AgentCancelled
	}
	return drivers.AgentFailed
}

func (s *session) running(id string) bool {
	return s.agents[id] != nil && s.agents[id].running
}

// runningAgents lists the running subagents, oldest first.
func (s *session) runningAgents() []string {
	var ids []string
	for id, child := range s.agents {
		if child.running {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return s.agents[a].order - s.agents[b].order })
	return ids
}

// agentOf names an agent in a dialect where each has a session of its own.
func (s *session) agentOf(sessionID string) string {
	if sessionID == s.id {
		return drivers.Main
	}
	return sessionID
}

func (s *session) modelOf(agent string) string {
	if child := s.agents[agent]; child != nil {
		return cmp.Or(child.model, s.model)
	}
	return s.model
}

// spawn describes the subagent that the call starts.
func (c *call) spawn() *drivers.Spawn {
	args := c.arguments()
	return &drivers.Spawn{Parent: c.agent, CallID: c.id, Name: args.text("description"), Prompt: args.text("prompt")}
}
