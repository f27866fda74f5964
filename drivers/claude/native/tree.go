package native

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

// A tree links subagents to the calls that started them. Each version of Claude
// Code records that differently: in a meta file, in the call's result, or not at
// all, and then the subagent's task is that of the call.
type tree struct {
	agents  map[string]*subagent
	running int
	// unclaimed are the open calls for a subagent that has not appeared, oldest
	// first. byCall has the subagents of the others.
	unclaimed []string
	byCall    map[string]string
	// inline has the subagent of each row that version 1 keeps in the main file.
	inline     map[string]string
	lastInline string
	// workflowResults are the agents that a workflow's log has reported as finished.
	workflowResults []string
}

type subagent struct {
	running, workflow bool
	ended             time.Time
}

func newTree() tree {
	return tree{agents: map[string]*subagent{}, byCall: map[string]string{}, inline: map[string]string{}}
}

// agentMeta is the file beside a subagent's transcript.
type agentMeta struct {
	CallID      string `json:"toolUseId"`
	Parent      string `json:"parentAgentId"`
	Description string `json:"description"`
	Role        string `json:"agentType"`
	Shape       string `json:"requestShape"`
	Stopped     bool   `json:"stoppedByUser"`
}

// metaOf returns the zero value where there is no such file.
func metaOf(transcript string) (meta agentMeta) {
	data, _ := os.ReadFile(strings.TrimSuffix(transcript, extension) + ".meta.json")
	_ = jsonx.Decode(data, &meta)
	return meta
}

// pathTo names the subagents from the top of a session's tree down to one of them.
func pathTo(main, agent string) (names []string) {
	for seen := map[string]bool{}; agent != drivers.Main && !seen[agent]; {
		meta := metaOf(subagentTranscript(main, agent))
		names = append([]string{cmp.Or(meta.Description, meta.Role, agent)}, names...)
		seen[agent], agent = true, meta.Parent
	}
	return names
}

// subagentTranscript returns where that of a subagent outside workflows is.
func subagentTranscript(main, agent string) string {
	return filepath.Join(strings.TrimSuffix(main, extension), "subagents", "agent-"+filepath.Base(agent)+extension)
}

// author returns the agent whose message a row is, and announces it if it is new.
func (t *reader) author(file *fileState, r *row) string {
	agent := file.agent
	if agent == drivers.Main && r.sidechain.isTrue() {
		if parent := r.parent.String(); parent != "" {
			agent = cmp.Or(t.inline[parent], t.lastInline)
		}
		uuid := r.uuid.String()
		agent = cmp.Or(agent, "inline-"+uuid[:min(len(uuid), 8)])
		t.inline[uuid], t.lastInline = agent, agent
	}
	if agent != drivers.Main && t.agents[agent] == nil {
		task, _ := r.input(contentOf(r.content))
		if !r.kind.is("user") {
			task = ""
		}
		t.announce(agent, metaOf(file.path), task)
		t.agents[agent].workflow = file.workflow
	}
	return agent
}

func (t *reader) announce(agent string, meta agentMeta, task string) {
	spawn := &drivers.Spawn{Parent: meta.Parent, CallID: meta.CallID, Name: cmp.Or(meta.Description, meta.Role), Prompt: task}
	for i, id := range t.unclaimed {
		if call := t.conversation.Spawn(id); id == meta.CallID || meta.CallID == "" && call.Prompt == task {
			spawn, t.unclaimed = call, slices.Delete(t.unclaimed, i, i+1)
			break
		}
	}
	if spawn.CallID != "" {
		t.byCall[spawn.CallID] = agent
	}
	t.agents[agent] = &subagent{running: true}
	t.running++
	t.emit(agent, spawn)
}

func (t *reader) noteDelegations(message translate.Message) {
	for _, block := range message.Content {
		if block.Type == "tool_use" && (block.Name == "Agent" || block.Name == "Task") && t.byCall[block.ID] == "" {
			t.unclaimed = append(t.unclaimed, block.ID)
		}
	}
}

// returned handles the result of a call, which ends a subagent in the foreground.
func (t *reader) returned(result translate.Block, detail field) {
	if name := t.conversation.OpenCall(result.CallID).Name; name != "Agent" && name != "Task" {
		return
	}
	agent := cmp.Or(detail.member("agentId").String(), t.byCall[result.CallID])
	if agent != "" && t.agents[agent] == nil {
		t.announce(agent, agentMeta{CallID: result.CallID}, "")
	}
	t.unclaimed = slices.DeleteFunc(t.unclaimed, func(id string) bool { return id == result.CallID })
	switch {
	case detail.member("status").is("async_launched"):
	case result.IsError:
		t.complete(agent, drivers.AgentFailed, result.Content.Text())
	default:
		t.complete(agent, drivers.AgentCompleted, cmp.Or(contentOf(detail.member("content")).Text(), result.Content.Text()))
	}
}

// notified handles the news that ends a subagent in the background.
func (t *reader) notified(text string) {
	for _, news := range strings.Split(text, "<task-notification>")[1:] {
		if status := tagged(news, "status"); status != "" {
			t.complete(tagged(news, "task-id"), translate.AgentStatus(status), cmp.Or(tagged(news, "result"), tagged(news, "summary")))
		}
	}
}

func (t *reader) complete(agent string, status drivers.AgentStatus, result string) {
	if a := t.agents[agent]; a != nil && a.running {
		a.running, a.ended = false, t.now
		t.running--
		t.emit(agent, &drivers.Completed{Status: status, Result: result})
	}
}

// revive reopens a subagent that speaks after its end.
func (t *reader) revive(agent string) {
	if a := t.agents[agent]; a != nil && !a.running && t.now.After(a.ended) {
		a.running = true
		t.running++
		t.emit(agent, &drivers.Spawn{})
	}
}

// endWorkflowAgents waits for the end of a reading, since the log has no times.
func (t *reader) endWorkflowAgents() {
	for _, agent := range t.workflowResults {
		t.complete(agent, drivers.AgentCompleted, "")
	}
	t.workflowResults = slices.DeleteFunc(t.workflowResults, func(agent string) bool { return t.agents[agent] != nil })
}

func (t *reader) cancelSubagents() {
	t.endWorkflowAgents()
	for _, agent := range slices.Sorted(maps.Keys(t.agents)) {
		t.complete(agent, drivers.AgentCancelled, "")
	}
}
