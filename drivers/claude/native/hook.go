package native

import (
	"errors"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	"github.com/fanloft/fanloft/drivers/internal/proctree"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

const hookEvent = "PermissionRequest"

// A Hook is one request that Claude Code has put to its PermissionRequest hook.
// If the hook prints nothing, Claude Code's own dialog decides.
type Hook struct {
	Session, Folder string
	// Agent and Path are those of a [native.Request].
	Agent string
	Path  []string
	// PID is that of Claude Code, if it says.
	PID int
	// HidesDialog is set when Claude Code shows nothing of the request for as long
	// as the hook runs. That is so for a subagent in the background.
	HidesDialog bool

	request *translate.Request
	entry   string
	calls   *openCalls
	// dialogSeen is set once the registry has said that a dialog is open.
	dialogSeen bool
}

// HookSession returns the session of a hook's input, without a look at its files.
func HookSession(input []byte) string { return field(input).member("session_id").String() }

// ParseHook reads what Claude Code gives its hook. It fails for a request that
// should be left alone.
func (h Home) ParseHook(input []byte, getenv func(string) string) (*Hook, error) {
	var in struct {
		Tool        string             `json:"tool_name"`
		Input       drivers.JSON       `json:"tool_input"`
		Suggestions []translate.Update `json:"permission_suggestions"`
		Event       string             `json:"hook_event_name"`
		Session     string             `json:"session_id"`
		Transcript  string             `json:"transcript_path"`
		Folder      string             `json:"cwd"`
		Agent       string             `json:"agent_id"`
	}
	switch err := jsonx.DecodeStrict(input, &in); {
	case err != nil:
		return nil, err
	case in.Event != hookEvent || in.Session == "":
		return nil, errors.New("it is no request for a permission")
	case strings.HasPrefix(getenv("CLAUDE_CODE_ENTRYPOINT"), "sdk-"):
		return nil, errors.New("a program runs the session, and would be held up")
	}
	request, err := translate.NewRequest(translate.Permission{Tool: in.Tool, Input: in.Input, Suggestions: in.Suggestions})
	if err != nil {
		return nil, err
	}
	hook := &Hook{Session: in.Session, Folder: in.Folder, Agent: in.Agent, Path: pathTo(in.Transcript, in.Agent), request: request}
	hook.PID, _ = strconv.Atoi(getenv("CLAUDE_PID"))
	hook.entry = filepath.Join(h.registry(), strconv.Itoa(hook.PID)+".json")
	transcript := in.Transcript
	if in.Agent != drivers.Main {
		transcript, hook.HidesDialog = subagentOf(in.Transcript, in.Agent)
	}
	hook.calls = followCalls(transcript)
	for _, call := range hook.calls.open {
		hook.claim(call)
	}
	hook.Waits()
	return hook, nil
}

// subagentOf finds a subagent's transcript. One that is not known to be in the
// foreground is taken to be in the background.
func subagentOf(main, agent string) (transcript string, background bool) {
	transcript = subagentTranscript(main, agent)
	files, _ := subagentFiles(strings.TrimSuffix(main, extension))
	for _, file := range files {
		if filepath.Base(file.Path) == filepath.Base(transcript) && file.Path != transcript {
			return file.Path, false // it is part of a workflow
		}
	}
	return transcript, metaOf(transcript).Shape != "foreground"
}

// Prompt returns the request as a prompt. Its call has an ID only if it was in
// the transcript already, for the request names none.
func (h *Hook) Prompt(id string) *drivers.Prompt {
	prompt, call := h.request.Prompt(id), *h.request.Call
	prompt.Call = &call
	return prompt
}

// CallID is that of the call which is asked about, once Waits has found it.
func (h *Hook) CallID() string { return h.request.Call.ID }

// claim takes a call for the one that is asked about, if it is the first to match.
func (h *Hook) claim(call translate.Block) {
	if asked := h.request.Call; asked.ID == "" && call.Name == asked.Name && sameInput(call.Input, asked.Input) {
		asked.ID = call.ID
	}
}

// sameInput allows for the hook's input having more fields, and absolute paths.
func sameInput(recorded, asked drivers.JSON) bool {
	var a, b map[string]any
	if jsonx.Decode(recorded, &a) != nil || jsonx.Decode(asked, &b) != nil {
		return false
	}
	for name, value := range a {
		path, _ := value.(string)
		absolute, _ := b[name].(string)
		if !reflect.DeepEqual(value, b[name]) && (!strings.HasSuffix(name, "path") || filepath.Base(path) != filepath.Base(absolute)) {
			return false
		}
	}
	return true
}

// Waits reports whether Claude Code still wants an answer. After Yes in its own
// terminal it neither ends the hook nor heeds it.
func (h *Hook) Waits() bool {
	if _, alive := proctree.Started(h.PID); h.PID > 0 && !alive {
		return false
	}
	if h.calls.update(h.claim); h.request.Call.ID != "" && !h.calls.has(h.request.Call.ID) {
		return false
	}
	if e, ok := readEntry(h.entry); ok && !h.HidesDialog {
		if h.dialogSeen && e.Status != "waiting" {
			return false
		}
		h.dialogSeen = h.dialogSeen || e.asks()
	}
	return true
}

// Output returns what the hook prints to give an answer.
func (h *Hook) Output(answer drivers.Answer) []byte {
	type specific struct {
		Event    string             `json:"hookEventName"`
		Decision translate.Decision `json:"decision"`
	}
	decision := h.request.Decide(answer)
	// A changed input is checked against the user's rules again, and may be asked
	// about again. Only questions and plans need theirs back when it is the same.
	if name := h.request.Call.Name; answer.Command == "" && name != translate.QuestionTool && name != translate.PlanTool {
		decision.Input = nil
	}
	return append(jsonx.Encode(map[string]specific{"hookSpecificOutput": {hookEvent, decision}}), '\n')
}
