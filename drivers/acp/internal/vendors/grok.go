package vendors

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

var (
	grokPermissions = drivers.Option{
		Name: "permission_mode", Help: "who approves calls: fanloft, Grok's own classifier, or nobody",
		Values: []string{"ask", "auto", "always-approve"}, Default: "ask",
	}
	grokSandbox = drivers.Option{
		Name: "sandbox", Help: "Grok's sandbox profile; Linux needs bubblewrap",
		Values: []string{"off", "workspace", "devbox", "read-only", "strict"}, Default: "off",
	}
	grokTrust = drivers.Option{
		Name: "trust_project", Help: "trust the project's own rules, hooks and MCP servers",
		Type: drivers.BoolOption, Default: "false",
	}
)

var grokPreset = core.Preset{
	About: drivers.Description{
		Name: "grok", Aliases: []string{"grok-build"}, Title: "Grok Build",
		Program: "grok", VersionArgs: []string{"--version"},
		Install: "npm install -g @xai-official/grok", Login: "grok login",
		Env:     []string{"XAI_*", "GROK_*"},
		Efforts: anyEffort,
		Options: []drivers.Option{grokPermissions, grokSandbox, grokTrust},
		Capabilities: drivers.Capabilities{
			DenyReason: true, Steer: true, FollowUp: true, Interrupt: true, StopAgent: true, Resume: true,
			Approvals: true, Questions: true, Subagents: true, Usage: true, Cost: true,
		},
	},
	Dialect: func(base core.Standard) core.Dialect {
		return &grok{Standard: base, turns: map[string]bool{}, announced: map[string]bool{}}
	},
	Reopen: []string{"--resume"},
}

// grok gives each subagent a session of its own. By default they run in the
// background, outlive the prompt, and wake the main agent when they finish.
type grok struct {
	core.Standard
	// turns holds the running turns that the main agent began by itself, and
	// announced those it has promised. It merges some of those with another.
	turns, announced map[string]bool

	modelCalls, billedCalls int
	billedTicks             float64
}

const (
	grokSpawnTool = "spawn_subagent"
	// The id of a turn that no prompt began has a prefix, such as these.
	grokWakeTurn  = "subagent-completed-"
	grokSteerTurn = "interject-fallback-"
	ticksPerUSD   = 1e10
)

var (
	grokPromptTurn = regexp.MustCompile(`^[0-9a-f-]{36}$`)
	grokChildID    = regexp.MustCompile(`(?m)^subagent_id: (\S+)$`)
)

// grokIgnoredMethods tell of Grok's own state, or repeat the end of a prompt.
var grokIgnoredMethods = []string{
	"_x.ai/mcp/servers_updated", "_x.ai/mcp_initialized", "_x.ai/session/setup", "_x.ai/sessions/changed", "_x.ai/session/prompt_complete",
}

// Command puts the user's arguments first: Grok takes few after `agent`.
func (g *grok) Command() (drivers.Command, error) {
	modes := map[string]string{"ask": "default", "auto": "auto", "always-approve": "bypassPermissions"}
	command := g.Launch()
	command.Args = append(command.Args, "--no-auto-update", "--permission-mode", modes[grokPermissions.In(g.Spec.Config)])
	command.Args = append(command.Args, flag("--sandbox", g.Spec.Options[grokSandbox.Name])...)
	if grokTrust.In(g.Spec.Config) == "true" {
		command.Args = append(command.Args, "--trust")
	}
	command.Args = append(command.Args, "agent", "--no-leader", "stdio")
	// Each summary is a model call that nobody would see and Grok does not count.
	command.Env = slices.Insert(command.Env, 0, "GROK_TURN_SUMMARY=0", "GROK_TITLE_REFRESH=0")
	return command, nil
}

func (g *grok) Profile() core.Profile {
	if !g.Spec.NoTools {
		return core.Profile{OwnExtensions: true}
	}
	return core.Profile{OwnExtensions: true, Session: drivers.JSON(`{"agentProfile":{"name":"fanloft","description":"Replies in words.","tools":["todo_write"]}}`)}
}

func (g *grok) OnUpdate(u *core.Update) {
	agent := g.AgentOf(u.SessionID)
	g.annotate(&u.CallUpdate)
	if c := g.FindCall(agent, u.ID); c != nil && c.Name == grokSpawnTool && u.Ended() {
		// The call, and even the turn, can end before the child is announced.
		if id := grokChildID.FindStringSubmatch(u.Result()); id != nil && g.Agents[id[1]] == nil && u.Status == "completed" {
			g.Spawn(id[1], c.Spawn())
		}
	}
	g.Apply(agent, u)
}

func (g *grok) annotate(u *core.CallUpdate) {
	u.Name = cmp.Or(core.DecodeOrZero[struct {
		Tool struct {
			Name string `json:"name"`
		} `json:"x.ai/tool"`
	}](u.Meta).Tool.Name, u.Name)
	if u.Ended() {
		u.ExitCode = core.DecodeOrZero[int](core.DecodeOrZero[core.Arguments](u.Output)["exit_code"])
	}
}

func (g *grok) DescribeCall(c *core.Call, neutral *drivers.ToolCall) {
	if c.Name == grokSpawnTool {
		neutral.Action = c.Delegation()
	}
}

func (g *grok) OnPermission(p *core.Permission) {
	g.annotate(&p.Call)
	p.WithReason = func(reason string) drivers.JSON {
		return jsonx.Encode(map[string]string{"followup_message": reason})
	}
	g.AskPermission(p)
}

func (g *grok) TurnEnded(core.PromptResult) {}

func (g *grok) WorkState() core.WorkState {
	switch {
	case len(g.turns) > 0 || len(g.RunningAgents()) > 0:
		return core.Working
	case len(g.announced) > 0:
		return core.Announced
	}
	return core.Idle
}

func (g *grok) TurnFinished() { clear(g.announced) }

// Steer joins the running turn or, if that has just ended, starts another.
func (g *grok) Steer(text string) {
	g.announced[grokSteerTurn] = true
	g.Peer.Call("_x.ai/interject", map[string]string{"sessionId": g.ID, "text": text}, func(_ drivers.JSON, err *rpc.Error) {
		if err != nil {
			g.Queued, g.BetweenTurns = append(g.Queued, text), false
		}
	})
}

func (g *grok) CancelSubagent(id string) {
	g.Peer.Call("_x.ai/subagent/cancel", map[string]string{"sessionId": g.ID, "subagentId": id}, func(_ drivers.JSON, err *rpc.Error) {
		if err != nil {
			g.Warn(id, "could not stop the subagent: %v", err)
		}
	})
}

// grokEvent is any kind of Grok's own session updates.
type grokEvent struct {
	Type string `json:"sessionUpdate"`
	// Usage has one shape for a model call and another for a turn.
	Usage struct {
		Input      int64   `json:"input_tokens"`
		Output     int64   `json:"output_tokens"`
		CacheRead  int64   `json:"cache_read_input_tokens"`
		CacheWrite int64   `json:"cache_creation_input_tokens"`
		Calls      int     `json:"modelCalls"`
		Ticks      float64 `json:"costUsdTicks"`
	} `json:"usage"`

	Turn       string `json:"prompt_id"`
	StopReason string `json:"stop_reason"`
	Result     string `json:"agent_result"`
	Reason     string `json:"reason"`

	Child       string `json:"child_session_id"`
	Parent      string `json:"parent_session_id"`
	Description string `json:"description"`
	Model       string `json:"model"`
	Status      string `json:"status"`
	Output      string `json:"output"`
	Error       string `json:"error"`
	WillWake    bool   `json:"will_wake"`
	ContextUsed int64  `json:"tokens_used"`
	ContextSize int64  `json:"context_window_tokens"`
}

func (g *grok) OnNotification(method string, params drivers.JSON) {
	var note struct {
		SessionID string    `json:"sessionId"`
		Event     grokEvent `json:"update"`
		Running   string    `json:"runningPromptId"`
	}
	switch {
	case !g.Prompted || slices.Contains(grokIgnoredMethods, method):
	case method == "_x.ai/session_notification":
		if g.Read(method, params, &note) && !g.onEvent(g.AgentOf(note.SessionID), note.Event) {
			g.ReportUnknown(note.Event.Type, params)
		}
	case method == "_x.ai/queue/changed":
		if g.Read(method, params, &note) && note.SessionID == g.ID {
			g.turnRuns(note.Running)
		}
	default:
		g.Standard.OnNotification(method, params)
	}
}

func (g *grok) turnRuns(id string) {
	if id == "" || g.turns[id] || grokPromptTurn.MatchString(id) {
		return
	}
	g.turns[id] = true
	delete(g.announced, id)
	if strings.HasPrefix(id, grokSteerTurn) {
		delete(g.announced, grokSteerTurn)
	}
	g.BeginOwnTurn()
}

// onEvent reports whether it knows the kind.
func (g *grok) onEvent(agent string, event grokEvent) bool {
	switch event.Type {
	case "response_completed":
		u := event.Usage
		usage := drivers.Usage{Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheCreation: u.CacheWrite}
		g.modelCalls++
		g.ModelProgressed(agent)
		g.Spend(agent, &drivers.Spend{Usage: usage, Model: g.ModelOf(agent)})
		g.ReportContext(agent, usage)
	case "turn_completed":
		if agent == drivers.Main {
			g.turnCompleted(event)
		}
	case "subagent_spawned":
		g.spawned(event)
	case "subagent_progress":
		g.Emit(event.Child, &drivers.Context{Used: event.ContextUsed, Size: event.ContextSize})
	case "subagent_finished":
		g.Complete(event.Child, core.StatusOf(event.Status), cmp.Or(event.Error, event.Output))
		if event.WillWake && agent == drivers.Main && !g.turns[grokWakeTurn+event.Child] {
			g.announced[grokWakeTurn+event.Child] = true
		}
	case "retry_state":
		if event.Reason != "" {
			g.Warn(agent, "the model call failed: %s", event.Reason)
		}
	// These repeat what standard messages say, or serve Grok's own screen.
	case "pending_interaction", "interaction_resolved", "tool_call_delta_chunk", "model_changed", "last_turn_summary", "session_summary_generated":
		g.Emit(agent, &drivers.Alive{})
	default:
		return false
	}
	return true
}

func (g *grok) turnCompleted(event grokEvent) {
	// A prompt's turn is judged by its result; no result follows these.
	if g.turns[event.Turn] && event.StopReason != "end_turn" {
		g.ProviderError = cmp.Or(event.Result, "its turn ended with "+event.StopReason)
	}
	delete(g.turns, event.Turn)
	if event.Usage.Ticks > 0 {
		g.billedTicks += event.Usage.Ticks
		g.billedCalls += event.Usage.Calls
		g.Emit(drivers.Main, &drivers.Totals{
			Cost:  &drivers.Cost{USD: g.billedTicks / ticksPerUSD},
			Calls: g.modelCalls, Unpriced: max(g.modelCalls-g.billedCalls, 0),
		})
	}
}

// spawned finds the child's call by its description: the event names none.
func (g *grok) spawned(event grokEvent) {
	about := &drivers.Spawn{Parent: g.AgentOf(event.Parent), Name: event.Description}
	calls := g.OpenCalls()
	i := slices.IndexFunc(calls, func(c *core.Call) bool {
		return c.Name == grokSpawnTool && c.Agent == about.Parent && c.Child == "" && c.Arguments().Text("description") == event.Description
	})
	if i >= 0 && !g.Running(event.Child) {
		calls[i].Child = event.Child
		about = calls[i].Spawn()
	}
	about.Model = event.Model
	g.Spawn(event.Child, about)
}
