package claude

import (
	"maps"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
)

// A workflow is a script that runs agents. They are not tasks, and their messages
// are not on the stream: the workflow's progress names them, and the transcript
// has what they do.
type workflowAgent struct {
	workflow  string // its task id; empty until the progress has named the agent
	results   int    // of tool calls, so far in the transcript
	calls     int    // that it made, according to the progress
	end       *drivers.Completed
	completed bool
}

type workflowProgress struct {
	AgentID string `json:"agentId"`
	Label   string `json:"label"`
	Model   string `json:"model"`
	State   string `json:"state"`
	Prompt  string `json:"promptPreview"`
	Result  string `json:"resultPreview"`
	Error   string `json:"error"`
	Calls   int    `json:"toolCalls"`
}

func (t *tree) workflowAgent(id string) *workflowAgent {
	if t.workflowAgents[id] == nil {
		t.workflowAgents[id] = &workflowAgent{}
	}
	return t.workflowAgents[id]
}

// onTaskProgress only reads a workflow's. A subagent's repeats its calls.
func (s *session) onTaskProgress(l *line) error {
	if s.alive(); !l.ofWorkflow {
		return nil
	}
	return decoded((*session).onWorkflowProgress)(s, l)
}

func (s *session) onWorkflowProgress(t task) {
	for _, p := range t.Progress {
		if p.AgentID == drivers.Main { // a phase, or an agent that has yet to start
			continue
		}
		agent := s.tree.workflowAgent(p.AgentID)
		if agent.workflow == "" {
			agent.workflow = t.ID
			s.sink.Emit(p.AgentID, &drivers.Spawn{
				Parent: s.tree.workflows[t.ID], CallID: t.CallID, Name: p.Label, Model: p.Model, Prompt: p.Prompt,
			})
		}
		switch agent.calls = p.Calls; p.State {
		case "done":
			agent.end = &drivers.Completed{Status: drivers.AgentCompleted, Result: p.Result}
		case "error":
			agent.end = &drivers.Completed{Status: drivers.AgentFailed, Result: p.Error}
		}
		s.completeIfCaughtUp(p.AgentID)
	}
}

func (s *session) onWorkflowEntry(e entry, message translate.Message) {
	if e.typ == "assistant" {
		s.content.Assistant(e.agent, message, e.apiError)
		return
	}
	s.tree.workflowAgent(e.agent).results += len(s.content.Results(e.agent, message, e.detail))
	s.completeIfCaughtUp(e.agent)
}

// completeIfCaughtUp waits for the transcript, which lags: an agent that completes
// before its calls have their results would show them as cut off.
func (s *session) completeIfCaughtUp(id string) {
	if agent := s.tree.workflowAgents[id]; agent.end != nil && !agent.completed && agent.results >= agent.calls {
		agent.completed = true
		s.sink.Emit(id, agent.end)
	}
}

// endWorkflow cancels the agents that the workflow has left unfinished.
func (s *session) endWorkflow(taskID string) {
	delete(s.tree.workflows, taskID)
	for _, id := range slices.Sorted(maps.Keys(s.tree.workflowAgents)) {
		if agent := s.tree.workflowAgents[id]; agent.workflow == taskID && agent.end == nil {
			agent.end, agent.calls = &drivers.Completed{Status: drivers.AgentCancelled}, 0
			s.completeIfCaughtUp(id)
		}
	}
}

// completeWorkflowAgents stops waiting for the transcript.
func (s *session) completeWorkflowAgents() {
	for _, id := range slices.Sorted(maps.Keys(s.tree.workflowAgents)) {
		s.tree.workflowAgents[id].calls = 0
		s.completeIfCaughtUp(id)
	}
}
