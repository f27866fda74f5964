package claude

import (
	"cmp"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
)

// tree remembers which subagent is which.
type tree struct {
	spawned map[string]string // call id → the subagent that it started
	running map[string]bool   // subagents that the CLI announced as tasks
}

func newTree() tree { return tree{spawned: map[string]string{}, running: map[string]bool{}} }

// author names the agent that a line is from. Where the CLI announces no task,
// the spawning call stands for the subagent and lends it its id.
func (s *session) author(o origin) string {
	if o.AgentID != "" || o.SpawnCall == "" {
		return o.AgentID
	}
	if agent, ok := s.tree.spawned[o.SpawnCall]; ok {
		return agent
	}
	s.tree.spawned[o.SpawnCall] = o.SpawnCall
	s.sink.Emit(o.SpawnCall, s.content.Spawn(o.SpawnCall))
	return o.SpawnCall
}

func (s *session) onTaskStarted(t task) {
	if t.Type != "local_agent" || t.ID == drivers.Main {
		s.alive()
		return
	}
	s.tree.spawned[t.CallID], s.tree.running[t.ID] = t.ID, true
	s.sink.Emit(t.ID, &drivers.Spawn{
		Parent: cmp.Or(t.Parent, s.content.OpenCall(t.CallID).Agent), CallID: t.CallID,
		Name: cmp.Or(t.Description, t.Role), Prompt: t.Prompt,
	})
}

func (s *session) onTaskEnded(t task) {
	if !s.tree.running[t.ID] {
		s.alive()
		return
	}
	delete(s.tree.running, t.ID)
	s.sink.Emit(t.ID, &drivers.Completed{Status: translate.AgentStatus(t.Status), Result: t.Summary})
	s.inferIdle()
}
