package acp

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/mcpform"
)

var claudeMode = drivers.Option{Name: "mode", Help: "the adapter's session mode", Default: "default"}

var claudePreset = preset{
	about: drivers.Description{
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
	dialect:    func(base standard) dialect { return &claude{standard: base} },
	reopen:     []string{"--resume"},
	reopenWith: "claude",
}

// claude is the adapter for Claude Code. The standard has no way to say that a
// hook stopped a turn, or that the agent began one itself, so the adapter is
// asked to pass on those of Claude Code's own messages that do.
type claude struct {
	standard
	// ownTurn is set during a turn that no prompt began.
	ownTurn bool
	// total is what the whole tree has spent.
	total drivers.Usage
}

const claudeMessages = `"claudeCode":{"emitRawSDKMessages":[{"type":"result"},` +
	`{"type":"system","subtype":"init"},{"type":"system","subtype":"background_tasks_changed"}]}`

func (c *claude) command() (drivers.Command, error) { return c.launch(), nil }

func (c *claude) greeting() greeting {
	meta := claudeMessages
	if c.spec.NoTools {
		meta += `,"disableBuiltInTools":true`
	}
	return greeting{
		session: drivers.JSON("{" + meta + "}"), mode: claudeMode.In(c.spec.Config), authMethod: genericAuth.In(c.spec.Config),
		modes:           []drivers.Mode{askMode("default"), editsMode("acceptEdits"), autoMode("auto"), bypassMode("bypassPermissions")},
		acceptEditsMode: "acceptEdits",
	}
}

func (c *claude) activity() activity {
	if c.ownTurn {
		return working
	}
	return idle
}

func (c *claude) onUpdate(u *update) {
	// The model in the settings is an alias, such as "default".
	if u.kind == "usage_update" && u.sessionID == c.id {
		c.nameModel(parseArguments(u.Meta).text("_claude/model"))
	}
	// The content repeats the output, in a Markdown fence.
	if u.ended() && u.Output.Kind() == '"' {
		u.content = ""
	}
	c.standard.onUpdate(u)
}

func (c *claude) describe(by *call, neutral *drivers.ToolCall) {
	switch args := by.arguments(); by.name {
	case "Agent", "Task":
		neutral.Action = by.delegation()
	case "ExitPlanMode":
		neutral.Action = drivers.Action{Kind: drivers.Propose, Text: args.text("plan")}
	case "SandboxNetworkAccess":
		neutral.Action = drivers.Action{Kind: drivers.Fetch, Text: args.text("host")}
	}
}

// adjustForm undoes how the adapter spells Claude Code's questions as a form.
func (c *claude) adjustForm(e *elicitation) {
	if !slices.ContainsFunc(e.Schema.Fields, func(f mcpform.Field) bool { return f.Name == "question_0_custom" }) {
		return
	}
	for _, field := range slices.Clone(e.Schema.Fields) {
		e.mergeFreeText(strings.TrimSuffix(field.Name, "_custom"), field.Name)
	}
	if len(e.Schema.Fields) == 1 {
		e.Schema.Fields[0].Description = e.Message
	}
	e.Message = ""
}

// A claudeMessage is one of Claude Code's own.
type claudeMessage struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Reason  string `json:"terminal_reason"`
	IsError bool   `json:"is_error"`
	Result  string `json:"result"`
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

func (c *claude) onNotification(method string, params drivers.JSON) {
	var note struct {
		Message claudeMessage `json:"message"`
	}
	switch {
	case method == "_auth/status_update":
		// A missing login also fails the prompt.
	case method != "_claude/sdkMessage":
		c.standard.onNotification(method, params)
	case c.prompted && c.read(method, params, &note):
		c.onMessage(note.Message)
	}
}

func (c *claude) onMessage(m claudeMessage) {
	switch {
	case m.Type == "result":
		c.onResult(m)
	case m.Subtype == "init" && !c.awaitingResult:
		c.ownTurn = true
		c.wake()
	case m.Subtype == "background_tasks_changed":
		count := 0
		for _, task := range m.Tasks {
			if !task.Ambient {
				count++
			}
		}
		c.emit(drivers.Main, &drivers.Background{Tasks: count})
	}
}

func (c *claude) onResult(m claudeMessage) {
	switch {
	case m.Reason == "aborted_streaming" || m.Reason == "aborted_tools":
		// The prompt ends as cancelled.
	case m.IsError:
		// The adapter fails a prompt itself, with more to go on.
		if c.ownTurn {
			c.trouble = cmp.Or(m.Result, m.Reason, m.Subtype)
		}
	case m.Reason != "" && m.Reason != "completed":
		c.trouble = strings.TrimSuffix("its turn was stopped ("+m.Reason+"): "+cmp.Or(c.lastWarning, m.Result), ": ")
	}
	if c.ownTurn {
		usage := drivers.Usage{Input: m.Usage.Input, Output: m.Usage.Output, CacheRead: m.Usage.CacheRead, CacheCreation: m.Usage.CacheWrite}
		c.spend(drivers.Main, &drivers.Spend{Usage: usage, Model: c.model})
		c.ownTurn, c.total = false, c.total.Plus(usage)
	}
}

// turnEnded adds the tokens of subagents and compactions to the case. The
// standard's usage has only the main agent's, and nothing says whose the rest are.
func (c *claude) turnEnded(result promptResult) {
	if genericUsage.In(c.spec.Config) == "off" {
		return
	}
	if result.Usage != nil {
		c.spend(drivers.Main, &drivers.Spend{Usage: result.Usage.neutral(), Model: c.model})
	}
	for _, model := range peek[[]claudeModelUsage](member(member(result.Meta, "quota"), "model_usage")) {
		t := model.Tokens
		c.total = c.total.Plus(drivers.Usage{Input: t.Input, Output: t.Output, CacheRead: t.CacheRead, CacheCreation: t.CacheWrite})
	}
	if total := c.total; total.Total() > 0 {
		c.emit(drivers.Main, &drivers.Totals{Usage: &total})
		c.countedSubagents()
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
