package codex

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

type itemNews struct {
	ThreadID string `json:"threadId"`
	Item     item   `json:"item"`
}

// An item is one step of a turn: a message, a thought or a tool call. Members
// whose type depends on the item's are left encoded.
type item struct {
	Type       string `json:"type"`
	ID         string `json:"id"`
	Status     string `json:"status"`
	DurationMs int64  `json:"durationMs"`

	Text      string          `json:"text"`
	Questions []asyncQuestion `json:"questions"`
	Summary   []string        `json:"summary"`
	Content   jsontext.Value  `json:"content"`

	Command  string       `json:"command"`
	Dir      string       `json:"cwd"`
	Output   string       `json:"aggregatedOutput"`
	ExitCode int          `json:"exitCode"`
	Changes  []fileChange `json:"changes"`
	Path     string       `json:"path"`
	Query    string       `json:"query"`

	Server    string         `json:"server"`
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments"`
	Result    jsontext.Value `json:"result"`
	Error     jsontext.Value `json:"error"`

	Kind        string   `json:"kind"`
	AgentThread string   `json:"agentThreadId"`
	AgentPath   string   `json:"agentPath"`
	Receivers   []string `json:"receiverThreadIds"`
	Prompt      string   `json:"prompt"`
	Model       string   `json:"model"`

	Rest jsontext.Value `json:",embed"`
}

type fileChange struct {
	Path string `json:"path"`
	Kind struct {
		Type   string `json:"type"`
		MoveTo string `json:"move_path"`
	} `json:"kind"`
	// Diff is the whole text of a file that is added or deleted.
	Diff string `json:"diff"`
}

type openCall struct {
	drivers.ToolCall
	abandoned bool
}

func (s *session) itemStarted(news itemNews) {
	t, it := s.thread(news.ThreadID), &news.Item
	if call := it.call(); call != nil {
		s.open(t, *call)
	} else {
		s.emit(t, &drivers.Alive{})
	}
	if it.Type == "subAgentActivity" {
		s.subagentActivity(t, it)
	}
}

func (s *session) open(t *thread, call drivers.ToolCall) {
	t.calls[call.ID] = &openCall{ToolCall: call}
	s.emit(t, &call)
}

func (s *session) itemCompleted(news itemNews) {
	t, it := s.thread(news.ThreadID), &news.Item
	switch it.Type {
	case "agentMessage", "plan":
		s.emit(t, &drivers.Message{ID: it.ID, Text: it.Text})
		if len(it.Questions) > 0 {
			s.askAsync(t, it.Questions)
		} else {
			t.report = it.Text
		}
	case "reasoning":
		if thought := it.thought(); thought != "" {
			s.emit(t, &drivers.Message{ID: it.ID, Thinking: true, Text: thought})
		}
	case "contextCompaction":
		s.emit(t, &drivers.Notice{Text: "Codex compacted the conversation"})
	case "collabAgentToolCall":
		s.collabCallEnded(t, it)
	}
	if call := it.call(); call != nil {
		known := t.calls[it.ID]
		if known == nil || !known.abandoned && known.Action.Text != call.Action.Text {
			s.emit(t, call) // a search learns its query only at the end
		}
		if known == nil || !known.abandoned {
			s.emit(t, it.result())
		}
		delete(t.calls, it.ID)
	}
}

type patchNews struct {
	ThreadID string       `json:"threadId"`
	ItemID   string       `json:"itemId"`
	Changes  []fileChange `json:"changes"`
}

func (s *session) patchUpdated(news patchNews) {
	s.open(s.thread(news.ThreadID), *(&item{Type: "fileChange", ID: news.ItemID, Changes: news.Changes}).call())
}

// abandonCalls fails the calls that a turn left open, which Codex may never
// do. Commands are spared: they can run on, and always report their end.
func (s *session) abandonCalls(t *thread) {
	for _, id := range slices.Sorted(maps.Keys(t.calls)) {
		if call := t.calls[id]; call.Action.Kind != drivers.Run && !call.abandoned {
			call.abandoned = true
			s.emit(t, &drivers.ToolResult{ID: id, Failed: true, Text: "the turn ended first"})
		}
	}
}

func (it *item) thought() string {
	parts := it.Summary
	if len(parts) == 0 {
		_ = jsonx.Decode(it.Content, &parts) // only open models show theirs
	}
	return strings.Join(parts, "\n\n")
}

// activityTools names the call behind each kind of subAgentActivity.
var activityTools = map[string]string{"started": "spawnAgent", "interacted": "messageAgent", "interrupted": "interruptAgent"}

// call describes the item as a tool call, unless it is none. An item of a type
// that is new to us is shown as one.
func (it *item) call() *drivers.ToolCall {
	call := &drivers.ToolCall{ID: it.ID, Name: it.Type}
	switch it.Type {
	case "userMessage", "hookPrompt", "agentMessage", "plan", "reasoning", "contextCompaction":
		return nil
	case "commandExecution":
		call.Name, call.Action = "shell", drivers.Action{Kind: drivers.Run, Command: it.Command, Dir: it.Dir}
	case "fileChange":
		call.Name, call.Action = "apply_patch", edit(it.Changes)
	case "imageView":
		call.Action = drivers.Action{Kind: drivers.Read, Paths: []string{it.Path}}
	case "webSearch":
		call.Action = drivers.Action{Kind: drivers.Fetch, Text: it.Query}
	case "mcpToolCall":
		call.Name, call.Input = mcpToolName(it.Server, it.Tool), it.Arguments
	case "collabAgentToolCall":
		call.Name, call.Action.Text = it.Tool, it.Prompt
	case "subAgentActivity":
		if call.Name, call.Action.Text = activityTools[it.Kind], it.AgentPath; call.Name == "" {
			return nil
		}
	default:
		call.Name, call.Input = cmp.Or(it.Tool, it.Type), it.Arguments
		if call.Input == nil {
			call.Input = it.Rest
		}
	}
	if call.Name == "spawnAgent" {
		call.Action.Kind = drivers.Delegate
	}
	return call
}

func mcpToolName(server, tool string) string { return "mcp__" + server + "__" + tool }

func edit(changes []fileChange) drivers.Action {
	action := drivers.Action{Kind: drivers.Edit}
	for _, c := range changes {
		change := drivers.Change{Path: c.Path, MoveTo: c.Kind.MoveTo}
		switch c.Kind.Type {
		case "add":
			change.New = c.Diff
		case "delete":
			change.Delete, change.Old = true, c.Diff
		case "update":
			change.Diff = strings.TrimSuffix(c.Diff, "\n\nMoved to: "+c.Kind.MoveTo)
		default:
			action.Kind, change.Diff = drivers.Other, c.Diff
		}
		action.Changes = append(action.Changes, change)
	}
	return action
}

func (it *item) result() *drivers.ToolResult {
	result := &drivers.ToolResult{
		ID: it.ID, DurationMs: it.DurationMs, Text: it.Output,
		Failed: it.Status == "failed" || it.Status == "declined" || it.Status == "interrupted",
	}
	switch {
	case it.Type == "mcpToolCall":
		result.Text = it.mcpText()
	case it.Status == "declined":
		result.Text = cmp.Or(result.Text, "declined")
	case it.ExitCode != 0:
		result.Text = cmp.Or(result.Text, fmt.Sprintf("exit code %d", it.ExitCode))
	}
	return result
}

func (it *item) mcpText() string {
	var outcome struct {
		Content []textPart `json:"content"`
		Message string     `json:"message"`
	}
	if jsonx.Decode(it.Error, &outcome) == nil && outcome.Message != "" {
		return outcome.Message
	}
	if jsonx.Decode(it.Result, &outcome) != nil {
		return string(it.Result)
	}
	lines := make([]string, len(outcome.Content))
	for i, part := range outcome.Content {
		lines[i] = cmp.Or(part.Text, "["+part.Type+"]")
	}
	return strings.Join(lines, "\n")
}
