package vendors

import (
	"slices"
	"strconv"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
)

var openCodePermissions = drivers.Option{
	Name: "permission_mode", Help: "ask about every command, edit and fetch, or follow OpenCode's own configuration",
	Values: []string{"ask", "configured"}, Default: "ask",
}

var openCodePreset = core.Preset{
	About: drivers.Description{
		Name: "opencode", Title: "OpenCode",
		Program: "opencode", VersionArgs: []string{"--version"},
		Install: "npm install -g opencode-ai", Login: "opencode auth login",
		Env:           []string{"OPENCODE_*", "XDG_*", "ANTHROPIC_*", "OPENAI_*", "OPENROUTER_*", "GEMINI_*", "GOOGLE_*", "XAI_*", "DEEPSEEK_*"},
		Efforts:       append([]string{"default"}, anyEffort...),
		Options:       []drivers.Option{openCodePermissions},
		NeedsLoopback: true,
		Capabilities: drivers.Capabilities{
			DenyReason: true, FollowUp: true, Interrupt: true, StopAgent: true, Resume: true,
			Approvals: true, Questions: true, Subagents: true, Usage: true, Cost: true,
		},
	},
	Dialect: func(base core.Standard) core.Dialect {
		return &openCode{
			Standard: base, parts: map[string]*openCodeText{}, counted: map[string]bool{},
			requests: map[string]*core.Prompt{}, denials: map[string][]openCodeDenial{},
		}
	},
	Reopen: []string{"--session"},
}

// openCode shows neither subagents nor questions over ACP, and hangs when one
// of them waits. Its HTTP port has everything, but in no order with ACP. So ACP
// only opens the session and starts and ends turns; all else uses the port.
type openCode struct {
	core.Standard
	port *port
	// onConnect continues the handshake once events flow.
	onConnect func()
	// state is the main agent's, according to the port, which may lag.
	state core.WorkState

	parts   map[string]*openCodeText // the unfinished ones, by id
	counted map[string]bool          // this turn's model calls

	// requests holds the prompts that OpenCode still waits on, by its id.
	requests map[string]*core.Prompt
	denials  map[string][]openCodeDenial // by agent
	// The main agent's requests for permission come over ACP too. acpRequests holds
	// those, and portRequestIDs the ids of the port's, both in order of asking.
	acpRequests    []*core.Permission
	portRequestIDs []string
}

func (o *openCode) Command() (drivers.Command, error) {
	var err error
	if o.port, err = newPort(o.Session); err != nil {
		return drivers.Command{}, err
	}
	command := o.Launch("acp", "--hostname", "127.0.0.1", "--port", strconv.Itoa(o.port.number))
	command.Listens = []int{o.port.number}
	defaults := []string{"OPENCODE_ENABLE_QUESTION_TOOL=1", "OPENCODE_DISABLE_AUTOUPDATE=1"}
	if openCodePermissions.In(o.Spec.Config) == "ask" {
		defaults = append(defaults, `OPENCODE_PERMISSION={"bash":"ask","edit":"ask","webfetch":"ask"}`)
	}
	command.Env = slices.Concat(defaults, command.Env, o.port.credentials())
	if o.Spec.NoTools {
		command.Env = append(command.Env, `OPENCODE_PERMISSION={"*":"deny","bash":"deny","edit":"deny"}`)
	}
	return command, nil
}

func (o *openCode) Profile() core.Profile { return core.Profile{OwnExtensions: true} }

func (o *openCode) Opened(next func()) {
	o.onConnect = next
	o.port.watch(o.onEvent)
}

func (o *openCode) OnUpdate(u *core.Update) {
	if u.Type == "usage_update" {
		context := u.Context
		o.Emit(drivers.Main, &context)
	}
}

// OnRequest refuses in silence the copy of each edit that is meant for an editor.
func (o *openCode) OnRequest(request rpc.Request) {
	if request.Method == "fs/write_text_file" {
		o.Peer.Refuse(request)
	} else {
		o.Standard.OnRequest(request)
	}
}

func (o *openCode) TurnStarted()              { o.state = core.Announced }
func (o *openCode) WorkState() core.WorkState { return o.state }

func (o *openCode) TurnEnded(core.PromptResult) {}

func (o *openCode) TurnFinished() {
	o.state = core.Idle
	clear(o.parts)
	clear(o.counted)
	// An aborted turn drops its requests without a word.
	clear(o.requests)
	clear(o.denials)
	o.cancelSettledCopies()
}

func (o *openCode) CancelSubagent(id string) { o.port.post(struct{}{}, "session", id, "abort") }

func (o *openCode) DescribeCall(c *core.Call, neutral *drivers.ToolCall) {
	neutral.Todo = c.Name == "todowrite"
	if c.Name == "task" {
		neutral.Action = c.Delegation()
	} else if changes := patchedFiles(c); c.Kind == "edit" && len(changes) > 0 {
		neutral.Action = drivers.Action{Kind: drivers.Edit, Changes: changes}
	}
}

// patchedFiles reads the request for a patch, which may span several files.
func patchedFiles(c *core.Call) (changes []drivers.Change) {
	for _, file := range core.DecodeOrZero[[]core.Arguments](c.Arguments()["files"]) {
		changes = append(changes, drivers.Change{
			Path: file.Path(), MoveTo: file.Text("movePath"), Delete: file.Text("type") == "delete", Diff: file.Text("patch"),
		})
	}
	return changes
}

// openCodeKinds gives the standard kind of OpenCode's tools and permissions.
var openCodeKinds = map[string]string{
	"bash": "execute", "read": "read", "edit": "edit", "write": "edit", "apply_patch": "edit",
	"grep": "search", "glob": "search", "webfetch": "fetch", "websearch": "fetch",
}
