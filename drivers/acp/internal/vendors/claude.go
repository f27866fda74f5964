package vendors

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
	"github.com/fanloft/fanloft/drivers/internal/mcpform"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

var claudeMode = drivers.Option{Name: "mode", Help: "the adapter's session mode", Default: "default"}

var claudePreset = core.Preset{
	About: drivers.Description{
		Name: "claude-agent-acp", Title: "Claude Code's ACP adapter",
		Program: "claude-agent-acp", VersionArgs: []string{"--version"}, OldestTested: "0.101.0",
		Install: "npm install -g @agentclientprotocol/claude-agent-acp", Login: "claude auth login",
		Env:     []string{"ANTHROPIC_*", "CLAUDE_*"},
		Efforts: []string{"default", "low", "medium", "high", "xhigh", "max"},
		Options: []drivers.Option{claudeMode},
		Capabilities: drivers.Capabilities{
			FollowUp: true, Interrupt: true, StopAgent: true, Resume: true,
			Approvals: true, Questions: true, Subagents: true, Usage: true, Cost: true,
		},
	},
	Dialect:    func(base core.Standard) core.Dialect { return &claude{Standard: base} },
	Reopen:     []string{"--resume"},
	ReopenWith: "claude",
}

// claude is the adapter for Claude Code. The standard has no way to say that a
// hook stopped a turn, that a model call is retried, or that the agent began a
// turn itself, so the adapter is asked to pass on Claude Code's own messages.
type claude struct {
	core.Standard
	// ownTurn is set during a turn that no prompt began.
	ownTurn bool
	// hookReason is why a hook has stopped this turn, if it said.
	hookReason string
	// total is what the whole tree has spent.
	total drivers.Usage
}

const claudeMessages = `"claudeCode":{"options":{"includeHookEvents":true},"emitRawSDKMessages":[{"type":"result"},` +
	`{"type":"system","subtype":"hook_response"},{"type":"system","subtype":"api_retry"},` +
	`{"type":"system","subtype":"init"},{"type":"system","subtype":"background_tasks_changed"}]}`

func (c *claude) Command() (drivers.Command, error) { return c.Launch(), nil }

func (c *claude) Profile() core.Profile {
	meta := claudeMessages
	if c.Spec.NoTools {
		meta += `,"disableBuiltInTools":true`
	}
	return core.Profile{
		Session: drivers.JSON("{" + meta + "}"), Mode: cmp.Or(c.Spec.Options[claudeMode.Name], claudeMode.Default), AuthMethod: genericAuth.In(c.Spec.Config),
		Modes:           []drivers.Mode{askMode("default"), editsMode("acceptEdits"), autoMode("auto"), bypassMode("bypassPermissions")},
		AcceptEditsMode: "acceptEdits",
	}
}

func (c *claude) WorkState() core.WorkState {
	if c.ownTurn {
		return core.Working
	}
	return core.Idle
}

func (c *claude) OnUpdate(u *core.Update) {
	// The model in the settings is an alias, such as "default".
	if u.Type == "usage_update" && u.SessionID == c.ID {
		c.NameModel(core.ParseArguments(u.Meta).Text("_claude/model"))
	}
	// The content repeats the output, in a Markdown fence.
	if u.Ended() && u.Output.Kind() == '"' {
		u.Content = ""
	}
	c.Standard.OnUpdate(u)
}

func (c *claude) DescribeCall(by *core.Call, neutral *drivers.ToolCall) {
	switch args := by.Arguments(); by.Name {
	case "Agent", "Task":
		neutral.Action = by.Delegation()
	case "ExitPlanMode":
		neutral.Action = drivers.Action{Kind: drivers.Propose, Text: args.Text("plan")}
	case "SandboxNetworkAccess":
		neutral.Action = drivers.Action{Kind: drivers.Fetch, Text: args.Text("host")}
	}
}

// AdjustForm undoes how the adapter spells Claude Code's questions as a form.
func (c *claude) AdjustForm(e *core.Elicitation) {
	if !slices.ContainsFunc(e.Schema.Fields, func(f mcpform.Field) bool { return f.Name == "question_0_custom" }) {
		return
	}
	for _, field := range slices.Clone(e.Schema.Fields) {
		e.MergeFreeText(strings.TrimSuffix(field.Name, "_custom"), field.Name)
	}
	if len(e.Schema.Fields) == 1 {
		e.Schema.Fields[0].Description = e.Message
	}
	e.Message = ""
}

// A claudeMessage is one of Claude Code's own.
type claudeMessage struct {
	Type    string       `json:"type"`
	Subtype string       `json:"subtype"`
	Reason  string       `json:"terminal_reason"`
	Stop    string       `json:"stop_reason"`
	Turns   int          `json:"num_turns"`
	IsError bool         `json:"is_error"`
	Result  string       `json:"result"`
	Stdout  string       `json:"stdout"`
	Error   drivers.JSON `json:"error"`
	Attempt int          `json:"attempt"`
	Usage   struct {
		Input      int64 `json:"input_tokens"`
		Output     int64 `json:"output_tokens"`
		CacheRead  int64 `json:"cache_read_input_tokens"`
		CacheWrite int64 `json:"cache_creation_input_tokens"`
	} `json:"usage"`
	Tasks []struct {
		Ambient bool `json:"ambient"`
	} `json:"tasks"`
}

func (c *claude) OnNotification(method string, params drivers.JSON) {
	var note struct {
		Message claudeMessage `json:"message"`
	}
	switch {
	case method == "_auth/status_update":
		// A missing login also fails the prompt.
	case method != "_claude/sdkMessage":
		c.Standard.OnNotification(method, params)
	case c.Prompted && c.Read(method, params, &note):
		c.onMessage(note.Message)
	}
}

func (c *claude) onMessage(m claudeMessage) {
	switch {
	case m.Type == "result":
		c.onResult(m)
	case m.Subtype == "hook_response":
		c.hookReason = cmp.Or(core.ParseArguments(drivers.JSON(m.Stdout)).Text("stopReason"), c.hookReason)
	case m.Subtype == "api_retry":
		c.Warn(drivers.Main, "the model call failed (%s); retry %d follows", jsonx.Text(m.Error), m.Attempt)
		c.Emit(drivers.Main, &drivers.Activity{Text: "retrying the model call"})
	case m.Subtype == "init" && !c.AwaitingResult:
		c.ownTurn = true
		c.BeginOwnTurn()
	case m.Subtype == "background_tasks_changed":
		count := 0
		for _, task := range m.Tasks {
			if !task.Ambient {
				count++
			}
		}
		c.Emit(drivers.Main, &drivers.Background{Tasks: count})
	}
}

func (c *claude) onResult(m claudeMessage) {
	switch {
	case m.Reason == "aborted_streaming" || m.Reason == "aborted_tools":
		// The prompt ends as cancelled.
	case m.IsError:
		// The adapter fails a prompt itself, with more to go on.
		if c.ownTurn {
			c.ProviderError = cmp.Or(m.Result, m.Reason, m.Subtype)
		}
	case m.Reason != "" && m.Reason != "completed":
		c.ProviderError = strings.TrimSuffix("its turn was stopped ("+m.Reason+"): "+cmp.Or(c.hookReason, m.Result), ": ")
	case m.Stop == "pause_turn":
		c.ProviderError = "the model did not finish its reply (pause_turn)"
	case m.Turns == 0 && m.Result != "":
		c.ModelNotCalled()
	}
	c.hookReason = ""
	if c.ownTurn {
		usage := drivers.Usage{Input: m.Usage.Input, Output: m.Usage.Output, CacheRead: m.Usage.CacheRead, CacheCreation: m.Usage.CacheWrite}
		c.Spend(drivers.Main, &drivers.Spend{Usage: usage, Model: c.Model})
		c.ownTurn, c.total = false, c.total.Plus(usage)
	}
}

// TurnEnded adds the tokens of subagents and compactions to the case. The
// standard's usage has only the main agent's, and nothing says whose the rest are.
func (c *claude) TurnEnded(result core.PromptResult) {
	if genericUsage.In(c.Spec.Config) == "off" {
		return
	}
	if result.Usage != nil {
		c.Spend(drivers.Main, &drivers.Spend{Usage: result.Usage.Neutral(), Model: c.Model})
	}
	for _, model := range core.DecodeOrZero[[]claudeModelUsage](jsonx.Member(result.Meta, "quota", "model_usage")) {
		t := model.Tokens
		c.total = c.total.Plus(drivers.Usage{Input: t.Input, Output: t.Output, CacheRead: t.CacheRead, CacheCreation: t.CacheWrite})
	}
	if total := c.total; total.Total() > 0 {
		c.Emit(drivers.Main, &drivers.Totals{Usage: &total})
		c.CountedSubagents()
	}
}

type claudeModelUsage struct {
	Tokens struct {
		Input      int64 `json:"inputTokens"`
		Output     int64 `json:"outputTokens"`
		CacheRead  int64 `json:"cachedInputTokens"`
		CacheWrite int64 `json:"cachedWriteTokens"`
	} `json:"token_count"`
}
