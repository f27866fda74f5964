package subprocess

import (
	"cmp"
	"errors"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

// An attribution says which agent a line is from.
type attribution struct {
	ID             string `json:"id"`
	Role           string `json:"role"`
	ParentID       string `json:"parentId"`
	SpawnToolUseID string `json:"spawnToolUseId"`
	Name           string `json:"name"`
	Model          string `json:"model"`
}

func (a *attribution) valid() bool { return a.ID != "" && (a.Role == "main" || a.Role == "subagent") }

// tree works out who is speaking, from an attribution or else from the call
// that the line says it runs under.
type tree struct {
	sink drivers.Sink
	// The agent id for an attribution's bytes, for its id, and for the call
	// that spawned it.
	byBytes, byID, byCall map[string]string
	// calls holds the open calls, and all that look like spawns: a child in
	// the background speaks after its call has returned.
	calls map[string]ownedCall
	// inferred holds the calls whose result is the only news of a child's end.
	inferred map[string]bool
}

type ownedCall struct {
	owner string
	*drivers.ToolCall
}

func newTree(sink drivers.Sink) tree {
	return tree{
		sink: sink, byBytes: map[string]string{}, byID: map[string]string{}, byCall: map[string]string{},
		calls: map[string]ownedCall{}, inferred: map[string]bool{},
	}
}

func (t *tree) agentOf(raw drivers.JSON, parentCall string) (string, error) {
	if len(raw) == 0 {
		return t.under(parentCall), nil
	}
	if id, ok := t.byBytes[string(raw)]; ok {
		return id, nil
	}
	var who attribution
	if jsonx.Decode(raw, &who) != nil || !who.valid() {
		return "", errors.New(`agent needs an id, and a role of "main" or "subagent"`)
	}
	id, known := t.register(&who)
	if known || id == drivers.Main {
		t.sink.Emit(id, &drivers.Identity{ID: who.ID, Name: who.Name, Model: who.Model})
	} else {
		t.announce(id, t.calls[who.SpawnToolUseID].owner, &who, "")
	}
	t.byBytes[string(raw)] = id
	return id, nil
}

// register returns the id that stands for who, and whether it did before.
func (t *tree) register(who *attribution) (id string, known bool) {
	if id, known = t.byID[who.ID]; known {
		return id, true
	}
	switch call := who.SpawnToolUseID; {
	case who.Role == "main":
		id = drivers.Main
	case t.inferred[call]:
		id, known = t.byCall[call], true
		delete(t.inferred, call)
	default:
		id, t.byCall[call] = who.ID, who.ID
	}
	t.byID[who.ID] = id
	return id, known
}

func (t *tree) spawned(spawner string, child *attribution, prompt string) {
	if id, _ := t.register(child); id != drivers.Main {
		t.announce(id, spawner, child, prompt)
	}
}

func (t *tree) announce(id, parent string, who *attribution, prompt string) {
	if who.ParentID != "" {
		parent = t.idOf(who.ParentID)
	}
	t.sink.Emit(id, &drivers.Spawn{Parent: parent, CallID: who.SpawnToolUseID, Name: who.Name, Model: who.Model, Prompt: prompt})
}

func (t *tree) idOf(wireID string) string {
	if id, ok := t.byID[wireID]; ok {
		return id
	}
	return wireID
}

// under returns the agent that runs under a call, inferring one if need be.
func (t *tree) under(callID string) string {
	if callID == "" {
		return drivers.Main
	}
	if id, ok := t.byCall[callID]; ok {
		return id
	}
	t.byCall[callID], t.inferred[callID] = callID, true
	spawn := &drivers.Spawn{CallID: callID}
	if call, ok := t.calls[callID]; ok {
		input := inputOf(call.Input)
		spawn.Parent, spawn.Prompt = call.owner, input.Prompt
		spawn.Name = cmp.Or(input.Description, input.Name, input.SubagentType, call.Name)
	}
	t.sink.Emit(callID, spawn)
	return callID
}

func (t *tree) called(owner string, call *drivers.ToolCall) {
	t.calls[call.ID] = ownedCall{owner, call}
}

func (t *tree) returned(result *drivers.ToolResult) {
	if call, ok := t.calls[result.ID]; ok && call.Action.Kind != drivers.Delegate {
		delete(t.calls, result.ID)
	}
	if t.inferred[result.ID] {
		status := drivers.AgentCompleted
		if result.Failed {
			status = drivers.AgentFailed
		}
		t.sink.Emit(t.byCall[result.ID], &drivers.Completed{Status: status, Result: result.Text})
	}
}

func (t *tree) completed(wireID string, status drivers.AgentStatus) bool {
	if status != drivers.AgentCompleted && status != drivers.AgentFailed && status != drivers.AgentCancelled {
		return false
	}
	if id := t.idOf(wireID); id != drivers.Main {
		t.sink.Emit(id, &drivers.Completed{Status: status})
	}
	return true
}
