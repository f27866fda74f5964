package claude

import (
	"cmp"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
)

// The types of task that are agents at work. The rest are commands and watchers.
const (
	agentTask    = "local_agent"
	workflowTask = "local_workflow"
)

// A task is a subagent, a workflow or a command that takes a while.
type task struct {
	ID          string `json:"task_id"`
	Type        string `json:"task_type"`
	Parent      string `json:"parent_task_id"`
	Depth       int    `json:"spawn_depth"`
	CallID      string `json:"tool_use_id"`
	Description string `json:"description"`
	Role        string `json:"subagent_type"`
	Prompt      string `json:"prompt"`
	Status      string `json:"status"`
	Summary     string `json:"summary"`
	// Ambient marks the CLI's own housekeeping.
	Ambient  bool               `json:"ambient"`
	Progress []workflowProgress `json:"workflow_progress"`
}

func (t task) isAgents() bool { return t.Type == agentTask || t.Type == workflowTask }

// tree remembers which subagent is which.
type tree struct {
	spawned map[string]string // call id → the subagent that it started
	tasks   map[string]bool   // subagents that the CLI announced as tasks
	running map[string]bool   // those of them that have not ended
	// Older versions do not name a task's parent, and may announce the task
	// before the call that started it. It waits here for that call.
	unplaced []task

	background     map[string]bool   // tasks that have been in the background, until they end
	workflows      map[string]string // task id → the agent that started it
	workflowAgents map[string]*workflowAgent
}

func newTree() tree {
	return tree{
		spawned: map[string]string{}, tasks: map[string]bool{}, running: map[string]bool{}, background: map[string]bool{},
		workflows: map[string]string{}, workflowAgents: map[string]*workflowAgent{},
	}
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
	s.tree.spawned[o.SpawnCall] = o.SpawnCall
	s.sink.Emit(o.SpawnCall, s.content.Spawn(o.SpawnCall))
	return o.SpawnCall
}

// completeUnannounced ends a subagent that a call stands for.
func (s *session) completeUnannounced(result drivers.ToolResult) {
	if result.ID == "" || s.tree.spawned[result.ID] != result.ID {
		return
	}
	status := drivers.AgentCompleted
	if result.Failed {
		status = drivers.AgentFailed
	}
	s.sink.Emit(result.ID, &drivers.Completed{Status: status, Result: result.Text})
}

func (s *session) onTaskStarted(t task) {
	s.alive()
	switch {
	case t.ID == drivers.Main:
	case t.Type == workflowTask:
		s.tree.workflows[t.ID] = cmp.Or(t.Parent, s.content.OpenCall(t.CallID).Agent)
	case t.Type == agentTask:
		s.tree.spawned[t.CallID], s.tree.tasks[t.ID], s.tree.running[t.ID] = t.ID, true, true
		s.tree.unplaced = append(s.tree.unplaced, t)
		s.announceSpawns(false)
	}
}

// announceSpawns announces the subagents whose parent is known, or else all.
func (s *session) announceSpawns(all bool) {
	s.tree.unplaced = slices.DeleteFunc(s.tree.unplaced, func(t task) bool {
		call := s.content.OpenCall(t.CallID)
		known := all || t.Parent != "" || t.Depth == 1 || call.ID == t.CallID
		if known {
			s.sink.Emit(t.ID, &drivers.Spawn{
				Parent: cmp.Or(t.Parent, call.Agent), CallID: t.CallID, Name: cmp.Or(t.Description, t.Role), Prompt: t.Prompt,
			})
		}
		return known
	})
}

func (s *session) onTaskEnded(t task) {
	status := translate.AgentStatus(t.Status)
	switch {
	case s.tree.running[t.ID]:
		s.announceSpawns(slices.ContainsFunc(s.tree.unplaced, func(u task) bool { return u.ID == t.ID }))
		s.sink.Emit(t.ID, &drivers.Completed{Status: status, Result: t.Summary})
	case s.tree.background[t.ID] && status != drivers.AgentCancelled:
		s.sink.Emit(drivers.Main, &drivers.Notice{Warning: status == drivers.AgentFailed, Text: t.Summary})
	default:
		s.alive()
	}
	if _, ok := s.tree.workflows[t.ID]; ok {
		s.endWorkflow(t.ID)
	}
	delete(s.tree.running, t.ID)
	delete(s.tree.background, t.ID)
	s.inferIdle()
}

type backgroundLine struct {
	Tasks []task `json:"tasks"`
}

func (s *session) onBackground(line backgroundLine) {
	s.cli.background = line.Tasks
	count := 0
	for _, t := range line.Tasks {
		if !t.Ambient {
			s.tree.background[t.ID] = true
			count++
		}
	}
	s.showBackground(count)
}

func (s *session) showBackground(count int) {
	if count != s.backgroundShown {
		s.backgroundShown = count
		s.sink.Emit(drivers.Main, &drivers.Background{Tasks: count})
	}
}
