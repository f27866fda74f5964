package claude

import (
	"cmp"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

// tree is what attribution needs to remember.
type tree struct {
	calls   map[string]openCall // by call id
	spawned map[string]string   // call id → the subagent that it started
	running map[string]bool     // subagents that the CLI announced as tasks
	models  map[string]string   // subagent → its model
}

type openCall struct {
	agent string
	block
}

func newTree() tree {
	return tree{calls: map[string]openCall{}, spawned: map[string]string{}, running: map[string]bool{}, models: map[string]string{}}
}

// author names the agent that a line is from. Where the CLI announces no task,
// the spawning call stands for the subagent and lends it its id.
func (s *session) author(o origin) string {
	if o.AgentID != "" || o.SpawnCall == "" {
		return o.AgentID
	}
	if agent, ok := s.tree.spawned[o.SpawnCall]; ok {
		return agent
	}
	call := s.tree.calls[o.SpawnCall]
	var input toolInput
	_ = jsonx.Decode(call.Input, &input) // only for the name and the prompt
	s.tree.spawned[o.SpawnCall] = o.SpawnCall
	s.sink.Emit(o.SpawnCall, &drivers.Spawn{
		Parent: call.agent, CallID: o.SpawnCall, Name: cmp.Or(input.Description, call.Name), Prompt: input.Prompt,
	})
	return o.SpawnCall
}

func (s *session) taskStarted(t task) {
	if t.Type != "local_agent" || t.ID == drivers.Main {
		s.alive()
		return
	}
	s.tree.spawned[t.CallID], s.tree.running[t.ID] = t.ID, true
	s.sink.Emit(t.ID, &drivers.Spawn{
		Parent: cmp.Or(t.Parent, s.tree.calls[t.CallID].agent), CallID: t.CallID,
		Name: cmp.Or(t.Description, t.Role), Prompt: t.Prompt,
	})
}

func (s *session) taskEnded(t task) {
	if !s.tree.running[t.ID] {
		s.alive()
		return
	}
	delete(s.tree.running, t.ID)
	status := drivers.AgentFailed
	switch t.Status {
	case "completed":
		status = drivers.AgentCompleted
	case "stopped":
		status = drivers.AgentCancelled
	}
	s.sink.Emit(t.ID, &drivers.Completed{Status: status, Result: t.Summary})
	s.inferIdle()
}

func (s *session) noteModel(agent, model string) {
	if s.tree.models[agent] != model {
		s.tree.models[agent] = model
		s.sink.Emit(agent, &drivers.Identity{Model: model})
	}
}

func (s *session) called(agent string, call block) {
	s.tree.calls[call.ID] = openCall{agent, call}
	s.sink.Emit(agent, toolCall(call.ID, call.Name, call.Input))
}

func (s *session) returned(agent string, result block, detail drivers.JSON) {
	id, text := result.CallID, plainText(result.Content)
	call := s.tree.calls[id]
	delete(s.tree.calls, id)
	if _, delegated := s.tree.spawned[id]; delegated {
		text = cmp.Or(handBack(detail), text)
	}
	if s.deferral != nil && s.deferral.request.call.ID == id {
		s.deferral = nil
		s.deliver()
	}
	if id != "" && s.tree.spawned[id] == id {
		status := drivers.AgentCompleted
		if result.IsError {
			status = drivers.AgentFailed
		}
		s.sink.Emit(id, &drivers.Completed{Status: status, Result: text})
	}
	s.sink.Emit(agent, &drivers.ToolResult{ID: id, Failed: result.IsError, Text: text})
	if result.IsError {
		return
	}
	if plan := s.todos.apply(call.block, detail); plan != nil {
		s.sink.Emit(agent, plan)
	}
}

// handBack is a subagent's report, without the instructions that the CLI wraps
// round it for the model.
func handBack(detail drivers.JSON) string {
	var outcome struct {
		Status  string       `json:"status"`
		Content drivers.JSON `json:"content"`
	}
	if jsonx.Decode(detail, &outcome) != nil {
		return ""
	}
	if outcome.Status == "async_launched" {
		return "running in the background"
	}
	return plainText(outcome.Content)
}
