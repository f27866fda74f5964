package native

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/drivers/native"
)

// A rollout has each call of the model when it is made, but an item for it only
// when it has ended, and older files have no items. So a call is first shown as
// the model wrote it, and then replaced by its item if one comes.

// A modelCall is a call as the model wrote it.
type modelCall struct {
	id, name string
	// input is JSON, or free text such as a patch or a script.
	input string
}

type openCall struct {
	modelCall
	// hidden marks a script, which is shown only if its own calls do not tell all.
	hidden, hasInnerCalls, innerCallFailed bool
	// outlives marks a command that runs on after the model has moved on.
	outlives bool
}

// The newest models make all their calls from JavaScript, through this tool.
const scriptTool = "exec"

func (r *record) isCall() bool {
	return r.is("response_item") && (string(r.event) == "function_call" || string(r.event) == "custom_tool_call")
}

func (r *record) isOutput() bool {
	return r.is("response_item") && (string(r.event) == "function_call_output" || string(r.event) == "custom_tool_call_output")
}

func (r *record) modelCall() (call modelCall) {
	r.members(func(name []byte, value jsontext.Value) {
		switch string(name) {
		case "call_id":
			call.id = jsonx.String(value)
		case "name":
			call.name = jsonx.String(value)
		case "arguments", "input":
			call.input = jsonx.String(value)
		}
	})
	return call
}

func (c modelCall) argument(name string) jsontext.Value {
	return jsonx.Member(jsontext.Value(c.input), name)
}

func (c modelCall) describe() *drivers.ToolCall {
	call := &drivers.ToolCall{ID: c.id, Name: c.name}
	switch command := c.command(); {
	case command != "":
		call.Name, call.Action = "shell", drivers.Action{Kind: drivers.Run, Command: command, Dir: jsonx.String(c.argument("workdir"))}
	case c.name == "write_stdin" && jsonx.String(c.argument("chars")) != "":
		call = protocol.Typed(c.id, jsonx.String(c.argument("chars")), "")
	case c.name == "apply_patch" && strings.HasPrefix(c.input, "*** Begin Patch"):
		call.Action = drivers.Action{Kind: drivers.Edit, Changes: readPatch(c.input)}
	case c.name == "spawn_agent":
		// The task of a named subagent is encrypted.
		task := cmp.Or(jsonx.String(c.argument("task_name")), jsonx.String(c.argument("message")))
		call.Name, call.Action = "spawnAgent", drivers.Action{Kind: drivers.Delegate, Text: task}
	case jsontext.Value(c.input).IsValid():
		call.Input = drivers.JSON(c.input)
	default:
		call.Action.Text = c.input
	}
	return call
}

// command is the text of a call of any of the shell tools that Codex has had.
func (c modelCall) command() string {
	switch c.name {
	case "exec_command":
		return jsonx.String(c.argument("cmd"))
	case "shell_command":
		return jsonx.String(c.argument("command"))
	case "shell", "container.exec":
		var words []string
		_ = jsonx.Decode(c.argument("command"), &words) // anything else is shown as it is
		return shellJoin(words)
	}
	return ""
}

// question is the prompt of a call of the question tool, or nil.
func (c modelCall) question() *drivers.Prompt {
	if c.name != "request_user_input" {
		return nil
	}
	request, err := protocol.Requests["item/tool/requestUserInput"].Read(jsontext.Value(c.input), func(protocol.Origin) *drivers.ToolCall { return nil })
	if err != nil {
		return nil
	}
	request.Prompt.Call = &drivers.ToolCall{ID: c.id, Name: c.name}
	return &request.Prompt
}

var (
	scriptCall    = regexp.MustCompile(`\btools\.(\w+)`)
	scriptCommand = regexp.MustCompile(`\bcmd"?\s*:\s*("(?:[^"\\]|\\.)*")`)
)

// gist says in a line what a script does: its first command, or else its first tool.
func (c modelCall) gist() string {
	if match := scriptCommand.FindStringSubmatch(c.input); match != nil {
		return native.Head(jsonx.Text(jsontext.Value(match[1])))
	}
	if match := scriptCall.FindStringSubmatch(c.input); match != nil {
		return match[1]
	}
	return native.Head(c.input)
}

func (rd *reader) responseItem(t *thread, r *record) {
	switch {
	case r.isCall():
		rd.called(t, r.modelCall())
	case r.isOutput() && len(t.calls) > 0:
		rd.returned(t, r)
	case t.HasItems: // which have the rest
	case string(r.event) == "web_search_call":
		action := r.member("action")
		query := cmp.Or(jsonx.String(jsonx.Member(action, "query")), jsonx.String(jsonx.Member(action, "url")))
		search := protocol.Item{Type: "webSearch", ID: "search", Status: r.text("status"), Text: query}
		rd.emit(t, search.Call())
		rd.emit(t, search.Outcome())
	case r.bare && r.text("role") == "assistant":
		rd.emit(t, &drivers.Message{Text: protocol.ResultText(r.member("content"))})
	case r.bare:
		rd.userSaid(t, r.userText())
	}
}

func (rd *reader) called(t *thread, call modelCall) {
	var plan protocol.Plan
	switch {
	case call.id == "":
	case call.name == "update_plan" && jsonx.Decode([]byte(call.input), &plan) == nil:
		rd.emit(t, plan.Event())
	case call.name == scriptTool && t.HasItems:
		t.calls[call.id] = &openCall{modelCall: call, hidden: true}
		rd.emit(t, &drivers.Activity{Text: "running " + call.gist()})
	default:
		t.calls[call.id] = &openCall{modelCall: call}
		rd.emit(t, call.describe())
	}
}

// noteInnerCall credits an item that no call of the model has named to the open scripts.
func (t *thread) noteInnerCall(failed bool) {
	for _, call := range t.calls {
		call.hasInnerCalls, call.innerCallFailed = true, failed
	}
}

// The output of a call says only in words how the call ended.
var (
	failedOutput   = regexp.MustCompile(`(?m)^(Process exited with code|Exit code:) -?[1-9]|\AScript failed|\Aaborted|\A[^\n]*(failed|rejected)`)
	runningOutput  = regexp.MustCompile(`(?m)^Process running with session ID`)
	preambleOutput = regexp.MustCompile(`\A(Chunk ID|Exit code|Wall time|Script )(?:.*\n){1,6}?Output:\n`)
)

// readOutput parts a call's output from what Codex puts before it.
func readOutput(raw jsontext.Value) (text string, failed, running bool) {
	const longestPreamble = 300
	text = protocol.ResultText(raw)
	start := text[:min(len(text), longestPreamble)]
	if preamble := preambleOutput.FindString(start); preamble != "" {
		start, text = preamble, strings.TrimPrefix(text[len(preamble):], "\n")
	}
	failed = !strings.HasPrefix(start, "{") && failedOutput.MatchString(start)
	// A script, and an older shell tool, give a command's output inside an object.
	if strings.HasPrefix(text, `{"output":`) || strings.HasPrefix(text, `{"chunk_id":`) {
		if object := jsontext.Value(text); jsonx.Member(object, "output") != nil {
			text = jsonx.String(jsonx.Member(object, "output"))
			failed = failed || number(jsonx.Member(object, "exit_code")) != 0 || number(jsonx.Member(object, "metadata", "exit_code")) != 0
		}
	}
	return text, failed, runningOutput.MatchString(start)
}

func (rd *reader) returned(t *thread, r *record) {
	var id string
	var output jsontext.Value
	r.members(func(name []byte, value jsontext.Value) {
		if string(name) == "call_id" {
			id = jsonx.String(value)
		} else if string(name) == "output" {
			output = value
		}
	})
	call := t.calls[id]
	if call == nil {
		return
	}
	text, failed, running := readOutput(output)
	if running && t.HasItems && call.command() != "" {
		call.outlives = true
		rd.emit(t, &drivers.ToolOutput{ID: id, Text: text})
		return
	}
	delete(t.calls, id)
	if call.hidden {
		if call.hasInnerCalls && (!failed || call.innerCallFailed) {
			return
		}
		rd.emit(t, call.describe())
	}
	if prompt := call.question(); prompt != nil {
		rd.emit(t, &native.Decided{Prompt: prompt, Answer: call.answerIn(text, prompt)})
		text = "" // it may be a secret
	}
	rd.emit(t, &drivers.ToolResult{ID: id, Failed: failed, Text: text})
}

// answerIn reads the output of the question tool, which goes by the questions' ids.
func (c modelCall) answerIn(output string, prompt *drivers.Prompt) drivers.Answer {
	var asked []struct {
		ID string `json:"id"`
	}
	var replies map[string]struct {
		Answers []string `json:"answers"`
	}
	if jsonx.Decode(c.argument("questions"), &asked) != nil || len(asked) != len(prompt.Questions) ||
		jsonx.Decode(jsonx.Member(jsontext.Value(output), "answers"), &replies) != nil || len(replies) == 0 {
		return drivers.Answer{Outcome: drivers.Denied}
	}
	answer := drivers.Answer{Outcome: drivers.Answered, Replies: make([][]string, len(asked))}
	for i, question := range asked {
		if !prompt.Questions[i].Secret {
			answer.Replies[i] = replies[question.ID].Answers
		}
	}
	return answer
}

// abandonCalls fails the calls that a turn has left open.
func (rd *reader) abandonCalls(t *thread) {
	for _, id := range slices.Sorted(maps.Keys(t.calls)) {
		call := t.calls[id]
		if call.outlives {
			continue
		}
		delete(t.calls, id)
		if !call.hidden {
			rd.emit(t, &drivers.ToolResult{ID: id, Failed: true, Text: "the turn ended first"})
		}
	}
}
