package subprocess

import (
	"cmp"
	"errors"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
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

func attributionOf(raw field) (*attribution, error) {
	var who attribution
	if jsonx.Decode(raw, &who) != nil || who.ID == "" || who.Role != "main" && who.Role != "subagent" {
		return nil, errors.New(`agent needs an id, and a role of "main" or "subagent"`)
	}
	return &who, nil
}

// maxRemembered bounds the bytes of the attributions that are known by sight,
// in case an agent words each one differently.
const maxRemembered = 4 << 20

// tree works out who is speaking, from an attribution or else from the call
// that the line says it runs under.
type tree struct {
	sink drivers.Sink
	// The agent id for an attribution's bytes, for its id, and for the call
	// that spawned it.
	byBytes, byID, byCall map[string]string
	remembered            int
	// calls holds the open calls, and all that look like spawns: a child in
	// the background speaks after its call has returned.
	calls map[string]ownedCall
	// inferred holds the calls that are all that is known of a child. It goes
	// by the id of the call, and ends with its result.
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

func (t *tree) agentOf(raw, parentCall field) (string, error) {
	if len(raw) == 0 {
		return t.under(parentCall.text()), nil
	}
	if id, ok := t.byBytes[string(raw)]; ok {
		return id, nil
	}
	who, err := attributionOf(raw)
	if err != nil {
		return "", err
	}
	who.SpawnToolUseID = cmp.Or(who.SpawnToolUseID, parentCall.text())
	id, known := t.register(who)
	// The first parent stands, so a child is not announced with a guess.
	if call, called := t.calls[who.SpawnToolUseID]; !known && id != drivers.Main && (called || who.ParentID != "") {
		t.announce(id, call.owner, who, "")
	} else {
		t.sink.Emit(id, &drivers.Identity{ID: who.ID, Name: who.Name, Model: who.Model})
	}
	if t.remembered += len(raw); t.remembered > maxRemembered {
		clear(t.byBytes)
		t.remembered = len(raw)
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
	if call, ok := t.calls[callID]; ok {
		t.announceInferred(call)
	}
	return callID
}

func (t *tree) announceInferred(call ownedCall) {
	input := field(call.Input)
	t.sink.Emit(call.ID, &drivers.Spawn{
		Parent: call.owner, CallID: call.ID, Prompt: input.firstText("prompt"),
		Name: cmp.Or(input.firstText("description", "name", "subagent_type"), call.Name),
	})
}

func (t *tree) called(owner string, call *drivers.ToolCall) {
	// Agents may each number their own calls. The one that has a child matters.
	if earlier, ok := t.calls[call.ID]; ok && earlier.owner != owner && t.inferred[call.ID] {
		return
	}
	t.calls[call.ID] = ownedCall{owner, call}
	if t.inferred[call.ID] && owner != call.ID {
		t.announceInferred(t.calls[call.ID])
	}
}

func (t *tree) returned(owner string, result *drivers.ToolResult, text field) {
	call, ok := t.calls[result.ID]
	if ok && call.owner != owner {
		return
	}
	if ok && call.Action.Kind != drivers.Delegate && !t.inferred[result.ID] {
		delete(t.calls, result.ID)
	}
	if t.inferred[result.ID] {
		status := drivers.AgentCompleted
		if result.Failed {
			status = drivers.AgentFailed
		}
		t.sink.Emit(result.ID, &drivers.Completed{Status: status, Result: text.shown()})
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
