package protocol

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// An Item is one step of a turn: a message, a thought or a tool call. Members
// that are rare, or whose type depends on the item's, are left encoded and may
// share memory with the line.
type Item struct {
	Type, ID, Status string
	DurationMs       int64

	// Text is that of a message or a thought, the query of a search, the path
	// of an image, or the task of a subagent.
	Text       string
	Questions  []AsyncQuestion
	Moderation jsontext.Value

	Command, Dir, Output string
	ExitCode             int64
	Actions              jsontext.Value
	Changes              []FileChange

	Server, Tool             string
	Arguments, Result, Error jsontext.Value

	// Kind, AgentThread and AgentPath are of version 2 of the multi-agent tools,
	// and Receivers and States of version 1.
	Kind, AgentThread, AgentPath, Model string
	Receivers                           []string
	States                              jsontext.Value

	// Raw is the whole item.
	Raw jsontext.Value
}

// A FileChange is one file's part of a patch.
type FileChange struct {
	Path string `json:"path"`
	Kind struct {
		Type   string `json:"type"`
		MoveTo string `json:"move_path"`
	} `json:"kind"`
	// Diff is the whole text of a file that is added or deleted.
	Diff string `json:"diff"`
}

// ReadItem decodes an item without reflection, as items are most of the traffic.
func ReadItem(raw jsontext.Value) (it Item, ok bool) {
	var summary, content jsontext.Value
	var err error
	it.Raw = raw
	ok = jsonx.Members(raw, func(name []byte, value jsontext.Value) {
		if value[0] == 'n' {
			return
		}
		switch string(name) {
		case "type":
			it.Type = jsonx.String(value)
		case "id":
			it.ID = jsonx.String(value)
		case "status":
			it.Status = jsonx.String(value)
		case "success":
			if value.Kind() == 'f' {
				it.Error = value
			}
		case "durationMs":
			it.DurationMs = integer(value)
		case "text", "query", "path", "prompt", "review":
			it.Text = jsonx.String(value)
		case "summary":
			summary = value
		case "content":
			content = value
		case "questions":
			err = cmp.Or(err, decode(value, &it.Questions))
		case "moderation":
			it.Moderation = value
		case "command":
			it.Command = jsonx.String(value)
		case "commandActions":
			it.Actions = value
		case "cwd":
			it.Dir = jsonx.String(value)
		case "aggregatedOutput":
			it.Output = jsonx.String(value)
		case "exitCode":
			it.ExitCode = integer(value)
		case "changes":
			err = cmp.Or(err, decode(value, &it.Changes))
		case "server":
			it.Server = jsonx.String(value)
		case "tool", "name":
			it.Tool = jsonx.String(value)
		case "arguments":
			it.Arguments = value
		case "result", "output", "contentItems":
			it.Result = value
		case "error", "failure":
			it.Error = value
		case "kind":
			it.Kind = jsonx.String(value)
		case "agentThreadId":
			it.AgentThread = jsonx.String(value)
		case "agentPath":
			it.AgentPath = jsonx.String(value)
		case "model":
			it.Model = jsonx.String(value)
		case "receiverThreadIds":
			err = cmp.Or(err, decode(value, &it.Receivers))
		case "agentsStates":
			it.States = value
		}
	})
	if it.Type == "reasoning" {
		it.Text = cmp.Or(paragraphs(summary), paragraphs(content)) // only open models show the latter
	}
	return it, ok && err == nil
}

// decode goes through a copy, so that the whole item need not be on the heap.
func decode[T any](value jsontext.Value, into *T) error {
	var decoded T
	err := jsonx.Decode(value, &decoded)
	*into = decoded
	return err
}

func paragraphs(list jsontext.Value) string {
	var parts []string
	_ = jsonx.Decode(list, &parts) // anything else has no text to show
	return strings.Join(parts, "\n\n")
}

// activityTools names the call behind each kind of subAgentActivity. The kind
// "completed" only repeats the end of the subagent's turn.
var activityTools = map[string]string{"started": "spawnAgent", "interacted": "messageAgent", "interrupted": "interruptAgent"}

// Call describes the item as a tool call, unless it is none. An item of an
// unknown type is shown as one.
func (it *Item) Call() *drivers.ToolCall {
	call := drivers.ToolCall{ID: it.ID, Name: it.Type}
	switch it.Type {
	case "userMessage", "hookPrompt", "agentMessage", "plan", "reasoning", "contextCompaction", "enteredReviewMode", "exitedReviewMode":
		return nil
	case "commandExecution":
		call.Name, call.Action = "shell", drivers.Action{Kind: drivers.Run, Command: it.Command, Dir: it.Dir}
		call.Lookup = it.lookup()
	case "fileChange":
		call.Name, call.Action = "apply_patch", edit(it.Changes)
	case "imageView":
		call.Action = drivers.Action{Kind: drivers.Read, Paths: []string{it.Text}}
	case "webSearch":
		call.Action = drivers.Action{Kind: drivers.Fetch, Text: it.Text}
	case "mcpToolCall":
		call.Name, call.Input = mcpToolName(it.Server, it.Tool), it.Arguments.Clone()
	case "collabAgentToolCall":
		call.Name, call.Action.Text = it.Tool, it.Text
	case "subAgentActivity":
		if it.Kind == "completed" {
			return nil
		}
		call.Name, call.Action.Text = cmp.Or(activityTools[it.Kind], it.Kind), it.AgentPath
	default:
		call.Name, call.Input = cmp.Or(it.Tool, it.Type), it.input()
	}
	if call.Name == "spawnAgent" {
		call.Action.Kind = drivers.Delegate
	}
	return new(call)
}

// input is the item's arguments, or else all that is particular to it.
func (it *Item) input() drivers.JSON {
	if it.Arguments != nil {
		return it.Arguments.Clone()
	}
	rest := map[string]jsontext.Value{}
	jsonx.Members(it.Raw, func(name []byte, value jsontext.Value) {
		if !slices.Contains([]string{"type", "id", "status", "result", "output"}, string(name)) {
			rest[string(name)] = value
		}
	})
	return jsonx.Encode(rest)
}

func mcpToolName(server, tool string) string { return "mcp__" + server + "__" + tool }

func edit(changes []FileChange) drivers.Action {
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

// Started is the event for the start of an item that is no call.
func (it *Item) Started() drivers.Body {
	switch it.Type {
	case "contextCompaction":
		return &drivers.Activity{Text: "compacting the conversation"}
	case "enteredReviewMode":
		return &drivers.Activity{Text: "reviewing"}
	}
	return &drivers.Alive{}
}

// Completed is the event for the end of an item that is no call, if it has one.
// The text of a review comes again as a message.
func (it *Item) Completed() drivers.Body {
	switch it.Type {
	case "agentMessage", "plan":
		return &drivers.Message{ID: it.ID, Text: it.Text}
	case "reasoning":
		if it.Text != "" {
			return &drivers.Message{ID: it.ID, Thinking: true, Text: it.Text}
		}
	case "contextCompaction":
		return &drivers.Notice{Text: "Codex compacted the conversation"}
	}
	return nil
}

// Withheld says why the provider will not have a message shown, if it will not.
func (it *Item) Withheld() string {
	var moderation struct {
		Display struct {
			Mode string `json:"mode"`
		} `json:"display"`
	}
	if it.Moderation == nil || jsonx.Decode(it.Moderation, &moderation) != nil {
		return ""
	}
	if mode := moderation.Display.Mode; mode != "" && mode != "show" {
		return fmt.Sprintf("the provider's moderation withheld the reply (%s)", mode)
	}
	return ""
}

// Outcome is the result of a call that has ended. Some types have no status;
// of those that do, only "completed" is a success.
func (it *Item) Outcome() *drivers.ToolResult {
	result := &drivers.ToolResult{ID: it.ID, DurationMs: it.DurationMs, Text: it.Output}
	problem := it.problem()
	result.Failed = problem != ""
	if it.Result != nil && it.Type != "imageGeneration" { // whose result is the picture
		result.Text = ResultText(it.Result)
	}
	result.Text = cmp.Or(result.Text, problem)
	return result
}

// problem says why a call failed, if it did.
func (it *Item) problem() string {
	switch {
	case it.Error.Kind() == 'f':
		return "failed"
	case it.Error != nil:
		var failure struct {
			Message string `json:"message"`
		}
		_ = jsonx.Decode(it.Error, &failure) // any other shape is shown as it is
		return cmp.Or(failure.Message, jsonx.Text(it.Error))
	case it.ExitCode != 0:
		return fmt.Sprintf("exit code %d", it.ExitCode)
	case it.Status != "" && it.Status != "completed":
		return strings.TrimSuffix(it.Status+": "+it.failedAgents(), ": ")
	}
	return it.failedAgents()
}

func (it *Item) failedAgents() string {
	if it.States == nil {
		return ""
	}
	var states map[string]struct {
		Status  string `json:"status"`
		Message string `json:"message"`
	}
	_ = jsonx.Decode(it.States, &states) // each subagent's own turn tells the same
	var failures []string
	for _, id := range slices.Sorted(maps.Keys(states)) {
		if state := states[id]; state.Status == "errored" || state.Status == "notFound" {
			failures = append(failures, fmt.Sprintf("subagent %s: %s", id, cmp.Or(state.Message, state.Status)))
		}
	}
	return strings.Join(failures, "\n")
}

// ResultText is the text of a tool's result, which is a string, a list of parts,
// or an object that holds such a list.
func ResultText(result jsontext.Value) string {
	var wrapped struct {
		Content []Part `json:"content"`
	}
	if result.Kind() == '"' || jsonx.Decode(result, &wrapped.Content) != nil && jsonx.Decode(result, &wrapped) != nil {
		return jsonx.Text(result)
	}
	lines := make([]string, len(wrapped.Content))
	for i, part := range wrapped.Content {
		lines[i] = cmp.Or(part.Text, "["+cmp.Or(part.Name, part.Type)+"]")
	}
	return strings.Join(lines, "\n")
}

// nameLength is how much of its task names a subagent that has no name, in runes.
const nameLength = 40

// NameFromTask names a subagent of version 1 of the multi-agent tools.
func NameFromTask(task string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(task), "\n")
	return strings.TrimSpace(fmt.Sprintf("%.*s", nameLength, line))
}

// Typed describes text that the agent has typed into a running command. It may
// well be a command itself, and Codex does not ask about it.
func Typed(id, text, dir string) *drivers.ToolCall {
	command := cmp.Or(strings.TrimRight(text, "\r\n"), text)
	return &drivers.ToolCall{ID: id, Name: "write_stdin", Unasked: true, Action: drivers.Action{Kind: drivers.Run, Command: command, Dir: dir}}
}
