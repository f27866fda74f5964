package codex

import (
	"cmp"
	"fmt"
	"path"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
)

// A thread is one agent. Only its own turns say whether it runs: what its
// parent is told about it is late, or missing.
type thread struct {
	id       string
	name     string
	model    string
	parent   *thread // nil for the main agent, and until a subagent is announced
	version1 bool    // spawned by version 1 of the multi-agent tools

	turn     string // the latest
	running  bool
	due      bool // a turn is sure to start
	mayStart bool // a turn may start: Codex reports a new task and a mere message alike
	stopping bool // the operator has stopped this subagent

	lastError *protocol.TurnError // reported as final during the turn
	halt      string              // why the turn is no success, unless the model goes on
	report    string              // the last message of the turn
	end       *drivers.Completed  // how the last turn ended, until the next starts
	calls     map[string]*openCall
	total     *drivers.Usage // the running total last reported
}

func newThread(id string) *thread {
	return &thread{id: id, calls: map[string]*openCall{}}
}

func (t *thread) busy() bool { return t.running || t.due }

// thread finds a thread or makes it, as one can speak before it is announced.
func (s *session) thread(id string) *thread {
	if id == "" || s.main.id == "" {
		return s.main
	}
	if s.threads[id] == nil {
		s.threads[id] = newThread(id)
	}
	return s.threads[id]
}

func (s *session) anyThread(is func(*thread) bool) bool {
	if is(s.main) {
		return true
	}
	for _, t := range s.threads {
		if is(t) {
			return true
		}
	}
	return false
}

// announce places t in the tree.
func (s *session) announce(t, parent *thread, spawn drivers.Spawn) {
	if t == s.main || t == parent {
		return
	}
	t.parent = cmp.Or(t.parent, parent)
	t.name, t.model = cmp.Or(spawn.Name, t.name), cmp.Or(spawn.Model, t.model)
	t.due = t.turn == ""
	if t.parent != s.main {
		spawn.Parent = t.parent.id
	}
	s.emit(t, &spawn)
	if t.end != nil {
		s.emit(t, new(*t.end)) // or the late announcement would revive it
	}
}

func (s *session) childStarted(t *thread) {
	t.end = nil
	if t.parent != nil {
		s.announce(t, t.parent, drivers.Spawn{})
	} else if s.spec.Resume != "" {
		s.lookUp(t)
	}
}

// lookUp announces a subagent that an earlier process may have spawned.
func (s *session) lookUp(t *thread) {
	type record struct {
		Thread struct {
			Parent   string `json:"parentThreadId"`
			Nickname string `json:"agentNickname"`
			Model    string `json:"model"`
		} `json:"thread"`
	}
	s.inFlight++
	protocol.Call(&s.peer, "thread/read", protocol.TurnParams{ThreadID: t.id}, func(r record, _ error) {
		s.inFlight--
		if t.parent == nil {
			s.announce(t, s.thread(r.Thread.Parent), drivers.Spawn{Name: cmp.Or(t.name, r.Thread.Nickname), Model: r.Thread.Model})
		}
	})
}

func (s *session) childEnded(t *thread, end drivers.Completed) {
	t.end = &end
	s.emit(t, new(end))
	if t.stopping && end.Status == drivers.AgentCancelled && !s.interrupting {
		s.releaseParent(t)
	}
	t.stopping = false
}

// releaseParent wakes a parent that waits for a stopped child, as interrupting
// the child does not. In version 2 a message ends the wait. In version 1 only
// the child's shutdown does, which takes the child's own subagents with it.
func (s *session) releaseParent(t *thread) {
	if t.parent == nil || !t.parent.running {
		return
	}
	s.steer(t.parent, fmt.Sprintf("I stopped your subagent %q. Do not wait for it or restart it.", t.name), func(delivered bool) {
		if t.version1 {
			s.peer.Call("thread/archive", protocol.TurnParams{ThreadID: t.id}, nil)
		} else if !delivered && t.parent.running {
			s.warn(t.parent, "Codex cannot tell this agent that %s was stopped, so it may go on waiting", t.name)
		}
	})
}

// subagentActivity follows version 2 of the multi-agent tools.
func (s *session) subagentActivity(sender *thread, it *protocol.Item) {
	t := s.thread(it.AgentThread)
	switch it.Kind {
	case "started":
		s.announce(t, sender, drivers.Spawn{CallID: it.ID, Name: path.Base(it.AgentPath), Model: it.Model})
	case "interacted":
		t.name, t.mayStart = path.Base(it.AgentPath), true
	case "interrupted":
		t.due, t.mayStart = false, false
	}
}

// collabCallEnded follows version 1, which names a new child only once the
// call that spawned it is over.
func (s *session) collabCallEnded(sender *thread, it *protocol.Item) {
	for _, id := range it.Receivers {
		switch t := s.thread(id); it.Tool {
		case "spawnAgent":
			t.version1 = true
			s.announce(t, sender, drivers.Spawn{CallID: it.ID, Name: protocol.NameFromTask(it.Text), Model: it.Model, Prompt: it.Text})
		case "sendInput":
			t.version1, t.mayStart = true, true
		case "closeAgent":
			s.unloaded(t)
		}
	}
}

// unloaded ends a subagent that Codex has shut down, perhaps in mid-turn.
func (s *session) unloaded(t *thread) {
	if t == s.main {
		return
	}
	wasBusy := t.busy()
	t.running, t.due, t.mayStart = false, false, false
	s.withdraw(func(p *prompt) bool { return p.thread == t })
	if wasBusy {
		s.childEnded(t, drivers.Completed{Status: drivers.AgentCancelled})
	}
}
