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
	"github.com/fanloft/fanloft/drivers/jsonx"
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
func (rd *reader) author(file *fileState, r *row) string {
	agent := file.agent
	if agent == drivers.Main && r.sidechain.isTrue() {
		if parent := r.parent.String(); parent != "" {
			agent = cmp.Or(rd.inline[parent], rd.lastInline)
		}
		uuid := r.uuid.String()
		agent = cmp.Or(agent, "inline-"+uuid[:min(len(uuid), 8)])
		rd.inline[uuid], rd.lastInline = agent, agent
	}
	if agent != drivers.Main && rd.agents[agent] == nil {
		task, _ := r.input(contentOf(r.content))
		if !r.kind.is("user") {
			task = ""
		}
		rd.announce(agent, metaOf(file.path), task)
		rd.agents[agent].workflow = file.workflow
	}
	return agent
}

func (rd *reader) announce(agent string, meta agentMeta, task string) {
	spawn := &drivers.Spawn{Parent: meta.Parent, CallID: meta.CallID, Name: cmp.Or(meta.Description, meta.Role), Prompt: task}
	for i, id := range rd.unclaimed {
		if call := rd.conversation.Spawn(id); id == meta.CallID || meta.CallID == "" && call.Prompt == task {
			spawn, rd.unclaimed = call, slices.Delete(rd.unclaimed, i, i+1)
			break
		}
	}
	if spawn.CallID != "" {
		rd.byCall[spawn.CallID] = agent
	}
	rd.agents[agent] = &subagent{running: true}
	rd.running++
	rd.emit(agent, spawn)
}

func (rd *reader) noteDelegations(message translate.Message) {
	for _, block := range message.Content {
		if block.Type == "tool_use" && translate.StartsSubagent(block.Name) && rd.byCall[block.ID] == "" {
			rd.unclaimed = append(rd.unclaimed, block.ID)
		}
	}
}

// returned handles the result of a call, which ends a subagent in the foreground.
func (rd *reader) returned(result translate.Block, detail field) {
	if !translate.StartsSubagent(rd.conversation.OpenCall(result.CallID).Name) {
		return
	}
	agent := cmp.Or(detail.member("agentId").String(), rd.byCall[result.CallID])
	if agent != "" && rd.agents[agent] == nil {
		rd.announce(agent, agentMeta{CallID: result.CallID}, "")
	}
	rd.unclaimed = slices.DeleteFunc(rd.unclaimed, func(id string) bool { return id == result.CallID })
	switch {
	case detail.member("status").is("async_launched"):
	case result.IsError:
		rd.complete(agent, drivers.AgentFailed, result.Content.Text())
	default:
		rd.complete(agent, drivers.AgentCompleted, cmp.Or(contentOf(detail.member("content")).Text(), result.Content.Text()))
	}
}

// notified handles the news that ends a subagent in the background.
func (rd *reader) notified(text string) {
	for _, news := range strings.Split(text, "<task-notification>")[1:] {
		if status := tagged(news, "status"); status != "" {
			rd.complete(tagged(news, "task-id"), translate.AgentStatus(status), cmp.Or(tagged(news, "result"), tagged(news, "summary")))
		}
	}
}

func (rd *reader) complete(agent string, status drivers.AgentStatus, result string) {
	if a := rd.agents[agent]; a != nil && a.running {
		a.running, a.ended = false, rd.now
		rd.running--
		rd.emit(agent, &drivers.Completed{Status: status, Result: result})
	}
}

// revive reopens a subagent that speaks after its end.
func (rd *reader) revive(agent string) {
	if a := rd.agents[agent]; a != nil && !a.running && rd.now.After(a.ended) {
		a.running = true
		rd.running++
		rd.emit(agent, &drivers.Spawn{})
	}
}

// endWorkflowAgents waits for the end of a reading, since the log has no times.
func (rd *reader) endWorkflowAgents() {
	for _, agent := range rd.workflowResults {
		rd.complete(agent, drivers.AgentCompleted, "")
	}
	rd.workflowResults = slices.DeleteFunc(rd.workflowResults, func(agent string) bool { return rd.agents[agent] != nil })
}

func (rd *reader) cancelSubagents() {
	rd.endWorkflowAgents()
	for _, agent := range slices.Sorted(maps.Keys(rd.agents)) {
		rd.complete(agent, drivers.AgentCancelled, "")
	}
}
