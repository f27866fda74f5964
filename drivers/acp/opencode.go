package acp

import (
	"slices"
	"strconv"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
)

var openCodePermissions = drivers.Option{
	Name: "permission_mode", Help: "ask about every command, edit and fetch, or follow OpenCode's own configuration",
	Values: []string{"ask", "configured"}, Default: "ask",
}

var openCodePreset = preset{
	about: drivers.Description{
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
	dialect: func(base standard) dialect {
		return &openCode{
			standard: base, parts: map[string]*openCodeText{}, counted: map[string]bool{},
			requests: map[string]*prompt{}, denials: map[string][]openCodeDenial{},
		}
	},
	reopen: []string{"--session"},
}

// openCode shows neither subagents nor questions over ACP, and hangs when one
// of them waits. Its HTTP port has everything, but in no order with ACP. So ACP
// only opens the session and starts and ends turns; all else uses the port.
type openCode struct {
	standard
	port *port
	// onConnect continues the handshake once events flow.
	onConnect func()
	// state follows the main agent as the port tells it, which may lag.
	state activity

	parts   map[string]*openCodeText // the unfinished ones, by id
	counted map[string]bool          // this turn's model calls

	// requests holds the prompts that OpenCode still waits on, by its id.
	requests map[string]*prompt
	denials  map[string][]openCodeDenial // by agent
	// The main agent's requests for permission come over ACP too. twins holds
	// those, and originals the ids of the port's, both in order of asking.
	twins     []*permission
	originals []string
}

func (o *openCode) command() (drivers.Command, error) {
	var err error
	if o.port, err = newPort(o.session); err != nil {
		return drivers.Command{}, err
	}
	command := o.launch("acp", "--hostname", "127.0.0.1", "--port", strconv.Itoa(o.port.number))
	command.Listens = []int{o.port.number}
	defaults := []string{"OPENCODE_ENABLE_QUESTION_TOOL=1", "OPENCODE_DISABLE_AUTOUPDATE=1"}
	if openCodePermissions.In(o.spec.Config) == "ask" {
		defaults = append(defaults, `OPENCODE_PERMISSION={"bash":"ask","edit":"ask","webfetch":"ask"}`)
	}
	command.Env = slices.Concat(defaults, command.Env, o.port.credentials())
	if o.spec.NoTools {
		command.Env = append(command.Env, `OPENCODE_PERMISSION={"*":"deny","bash":"deny","edit":"deny"}`)
	}
	return command, nil
}

func (o *openCode) greeting() greeting { return greeting{ownExtensions: true} }

func (o *openCode) opened(next func()) {
	o.onConnect = next
	o.port.watch(o.onEvent)
}

func (o *openCode) onUpdate(u *update) {
	if u.kind == "usage_update" {
		context := u.context
		o.emit(drivers.Main, &context)
	}
}

// onRequest refuses in silence the copy of each edit that is meant for an editor.
func (o *openCode) onRequest(request rpc.Request) {
	if request.Method == "fs/write_text_file" {
		o.peer.Refuse(request)
	} else {
		o.standard.onRequest(request)
	}
}

func (o *openCode) turnStarted()       { o.state = expecting }
func (o *openCode) activity() activity { return o.state }

func (o *openCode) turnEnded(promptResult) {}

func (o *openCode) rested() {
	o.state = idle
	clear(o.parts)
	clear(o.counted)
	// An aborted turn drops its requests without a word.
	clear(o.requests)
	clear(o.denials)
	o.releaseTwins()
}

func (o *openCode) stopAgent(id string) { o.port.post(struct{}{}, "session", id, "abort") }

func (o *openCode) describe(c *call, neutral *drivers.ToolCall) {
	if c.name == "task" {
		neutral.Action = c.delegation()
	} else if changes := patchedFiles(c); c.kind == "edit" && len(changes) > 0 {
		neutral.Action = drivers.Action{Kind: drivers.Edit, Changes: changes}
	}
}

// patchedFiles reads the request for a patch, which may span several files.
func patchedFiles(c *call) (changes []drivers.Change) {
	for _, file := range peek[[]arguments](c.arguments()["files"]) {
		changes = append(changes, drivers.Change{
			Path: file.path(), MoveTo: file.text("movePath"), Delete: file.text("type") == "delete", Diff: file.text("patch"),
		})
	}
	return changes
}

// openCodeKinds gives the standard kind of OpenCode's tools and permissions.
var openCodeKinds = map[string]string{
	"bash": "execute", "read": "read", "edit": "edit", "write": "edit", "apply_patch": "edit",
	"grep": "search", "glob": "search", "webfetch": "fetch", "websearch": "fetch",
}
