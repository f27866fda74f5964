package vendors

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
	"github.com/fanloft/fanloft/drivers/internal/mcpform"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

var codexMode = drivers.Option{Name: "mode", Help: "the adapter's session mode", Default: "read-only"}

var codexPreset = core.Preset{
	About: drivers.Description{
		Name: "codex-acp", Title: "Codex's ACP adapter",
		Program: "codex-acp", VersionArgs: []string{"--version"}, OldestTested: "2.13.0",
		Install: "npm install -g @agentclientprotocol/codex-acp", Login: "codex login",
		Env:     []string{"CODEX_*", "OPENAI_*"},
		Efforts: append([]string{"ultra"}, anyEffort...),
		Options: []drivers.Option{codexMode, genericAuth},
		Capabilities: drivers.Capabilities{
			FollowUp: true, Interrupt: true, StopAgent: true, Resume: true,
			Approvals: true, Questions: true, Subagents: true, Usage: true,
		},
	},
	Dialect:    func(base core.Standard) core.Dialect { return &codex{Standard: base} },
	Reopen:     []string{"resume"},
	ReopenWith: "codex",
}

// codex is the adapter for Codex. It reports most failures of the provider as a
// message and a normal end; only the status of the thread tells them apart.
type codex struct {
	core.Standard
	status string
	typed  int
	// wasActive is set once Codex has begun a turn.
	wasActive bool
	// promptEnded is set once the prompt has a result. An error says more than the status.
	promptEnded bool
}

type codexInfo struct {
	Status struct {
		Type string `json:"type"`
	} `json:"threadStatus"`
	Error struct {
		Message   string `json:"message"`
		Details   string `json:"additionalDetails"`
		WillRetry bool   `json:"willRetry"`
	} `json:"error"`
}

func (c *codex) Command() (drivers.Command, error) { return c.Launch(), nil }

func (c *codex) Profile() core.Profile {
	return core.Profile{
		// A case file that sets the adapter's own variable has chosen too.
		Mode:       cmp.Or(c.Spec.Options[codexMode.Name], c.Spec.Env["INITIAL_AGENT_MODE"], codexMode.Default),
		AuthMethod: genericAuth.In(c.Spec.Config),
		Modes: []drivers.Mode{
			askMode("read-only"), {ID: "workspace-write", Label: "free in workspace", Rank: 2}, autoMode("agent"), bypassMode("agent-full-access"),
		},
	}
}

// Opened gives the session a title. Otherwise the adapter has a model write one
// from the prompt, in a hidden thread whose tools neither ask nor show.
func (c *codex) Opened(next func()) {
	if c.Spec.Resume != "" {
		next()
		return
	}
	title := cmp.Or(core.FirstLine(strings.TrimSpace(c.Spec.Prompt), core.NameLength), "fanloft")
	c.Peer.Call("session/set_title", map[string]string{"sessionId": c.ID, "title": title}, func(_ drivers.JSON, err *rpc.Error) {
		if err != nil {
			c.Warn(drivers.Main, "could not name the session (%v), so the adapter may have a model do that, unseen and with tools", err)
		}
		next()
	})
}

func (c *codex) WorkState() core.WorkState {
	if c.status == "active" {
		return core.Working
	}
	return core.Idle
}

func (c *codex) OnNotification(method string, params drivers.JSON) {
	// A missing login also fails the prompt.
	if method != "_auth/status_update" && method != "auth/status_update" {
		c.Standard.OnNotification(method, params)
	}
}

func (c *codex) OnUpdate(u *core.Update) {
	agent := c.SubagentOrMain(u.SessionID)
	if u.Type == "session_info_update" {
		c.onInfo(agent, core.DecodeOrZero[codexInfo](jsonx.Member(u.Meta, "codex")))
	} else if typed := core.ParseArguments(jsonx.Member(u.Meta, "terminal_input")).Text("data"); typed != "" {
		c.onTyped(agent, typed)
	}
	c.Apply(agent, u)
}

func (c *codex) onInfo(agent string, info codexInfo) {
	if problem := info.Error; problem.Message != "" {
		c.Warn(agent, "%s", strings.TrimSpace(problem.Message+" "+problem.Details))
		if problem.WillRetry {
			c.Emit(agent, &drivers.Activity{Text: "retrying the model call"})
		}
	}
	if agent != drivers.Main || info.Status.Type == "" {
		return
	}
	if info.Status.Type == "active" && c.status != "active" && c.BetweenTurns {
		c.BeginOwnTurn()
	}
	c.status, c.wasActive = info.Status.Type, c.wasActive || info.Status.Type == "active"
	c.checkStatus()
}

// checkStatus takes the last message for the error, which may follow the status.
func (c *codex) checkStatus() {
	if c.status == "systemError" && c.promptEnded {
		c.ProviderError = cmp.Or(strings.TrimSpace(c.LastMessage(drivers.Main)), "its thread failed")
	}
}

func (c *codex) TurnStarted() { c.promptEnded = false }

func (c *codex) TurnEnded(result core.PromptResult) {
	c.promptEnded = true
	c.checkStatus()
	if !c.wasActive {
		c.ModelNotCalled()
	}
	if genericUsage.In(c.Spec.Config) != "off" {
		c.Standard.TurnEnded(result)
	}
}

// onTyped shows what the agent types into a running command, for which it never asks.
func (c *codex) onTyped(agent, text string) {
	c.typed++
	id := "typed-" + strconv.Itoa(c.typed)
	c.Emit(agent, &drivers.ToolCall{
		ID: id, Name: "write_stdin", Action: drivers.Action{Kind: drivers.Run, Command: strings.TrimRight(text, "\r\n")}, Unasked: true,
	})
	c.Emit(agent, &drivers.ToolResult{ID: id})
}

// DescribeCall names the tools, which the adapter does only once a call has ended.
func (c *codex) DescribeCall(by *core.Call, neutral *drivers.ToolCall) {
	switch {
	case neutral.Action.Kind == drivers.Run:
		neutral.Name = cmp.Or(neutral.Name, "exec_command")
	case by.Kind == "edit":
		neutral.Name = cmp.Or(neutral.Name, "apply_patch")
	}
}

// OnPermission finds network access that is not HTTP, which only the title names.
func (c *codex) OnPermission(p *core.Permission) {
	if args := core.ParseArguments(p.Call.Input); args.Text("url") == "" && strings.Contains(p.Call.Title, " network access to ") && p.Call.Title != args.Text("command") {
		p.Extra = append(p.Extra, p.Call.Title)
	}
	c.AskPermission(p)
}

// AdjustForm undoes how the adapter spells Codex's questions as a form.
func (c *codex) AdjustForm(e *core.Elicitation) {
	type fieldInfo struct {
		NoteFor string `json:"questionId"`
		Secret  bool   `json:"isSecret"`
	}
	for _, field := range slices.Clone(e.Schema.Fields) {
		e.MergeFreeText(core.DecodeOrZero[fieldInfo](jsonx.Member(field.Meta, "codex")).NoteFor, field.Name)
	}
	for i := range e.Schema.Fields {
		field := &e.Schema.Fields[i]
		info := jsonx.Member(field.Meta, "codex")
		if info == nil {
			continue
		}
		e.Message = ""
		field.Title, field.Description, field.Secret = field.Description, field.Title, core.DecodeOrZero[fieldInfo](info).Secret
		field.OneOf = slices.DeleteFunc(field.OneOf, func(o mcpform.Option) bool { return o.Value == "None of the above" })
	}
}
