package acp

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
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

var grokPreset = preset{
	about: drivers.Description{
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
	dialect: func(base standard) dialect {
		return &grok{standard: base, turns: map[string]bool{}, announced: map[string]bool{}}
	},
	reopen: []string{"--resume"},
}

// grok gives each subagent a session of its own. By default they run in the
// background, outlive the prompt, and wake the main agent when they finish.
type grok struct {
	standard
	// turns holds the running turns that the main agent began by itself, and
	// announced those it has promised. It folds some of those into another.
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

// command puts the user's arguments first: Grok takes few after `agent`.
func (g *grok) command() (drivers.Command, error) {
	modes := map[string]string{"ask": "default", "auto": "auto", "always-approve": "bypassPermissions"}
	command := g.launch()
	command.Args = append(command.Args, "--no-auto-update", "--permission-mode", modes[grokPermissions.In(g.spec.Config)])
	command.Args = append(command.Args, flag("--sandbox", g.spec.Options[grokSandbox.Name])...)
	if grokTrust.In(g.spec.Config) == "true" {
		command.Args = append(command.Args, "--trust")
	}
	command.Args = append(command.Args, "agent", "--no-leader", "stdio")
	// Each summary is a model call that nobody would see and Grok does not count.
	command.Env = slices.Insert(command.Env, 0, "GROK_TURN_SUMMARY=0", "GROK_TITLE_REFRESH=0")
	return command, nil
}

func (g *grok) greeting() greeting {
	if !g.spec.NoTools {
		return greeting{ownExtensions: true}
	}
	return greeting{ownExtensions: true, session: drivers.JSON(`{"agentProfile":{"name":"fanloft","description":"Replies in words.","tools":["todo_write"]}}`)}
}

func (g *grok) onUpdate(u *update) {
	agent := g.agentOf(u.sessionID)
	g.annotate(&u.callUpdate)
	if c := g.findCall(agent, u.ID); c != nil && c.name == grokSpawnTool && u.ended() {
		// The call, and even the turn, can end before the child is announced.
		if id := grokChildID.FindStringSubmatch(u.result()); id != nil && g.agents[id[1]] == nil && u.Status == "completed" {
			g.spawn(id[1], c.spawn())
		}
	}
	g.apply(agent, u)
}

func (g *grok) annotate(u *callUpdate) {
	u.Name = cmp.Or(peek[struct {
		Tool struct {
			Name string `json:"name"`
		} `json:"x.ai/tool"`
	}](u.Meta).Tool.Name, u.Name)
	if u.ended() {
		u.exitCode = peek[int](peek[arguments](u.Output)["exit_code"])
	}
}

func (g *grok) describe(c *call, neutral *drivers.ToolCall) {
	if c.name == grokSpawnTool {
		neutral.Action = c.delegation()
	}
}

func (g *grok) onPermission(p *permission) {
	g.annotate(&p.Call)
	p.withReason = func(reason string) drivers.JSON {
		return jsonx.Encode(map[string]string{"followup_message": reason})
	}
	g.askPermission(p)
}

func (g *grok) turnEnded(promptResult) {}

func (g *grok) activity() activity {
	switch {
	case len(g.turns) > 0 || len(g.runningAgents()) > 0:
		return working
	case len(g.announced) > 0:
		return expecting
	}
	return idle
}

func (g *grok) rested() { clear(g.announced) }

// steer joins the running turn or, if that has just ended, starts another.
func (g *grok) steer(text string) {
	g.announced[grokSteerTurn] = true
	g.peer.Call("_x.ai/interject", map[string]string{"sessionId": g.id, "text": text}, func(_ drivers.JSON, err *rpc.Error) {
		if err != nil {
			g.unsent, g.resting = append(g.unsent, text), false
		}
	})
}

func (g *grok) stopAgent(id string) {
	g.peer.Call("_x.ai/subagent/cancel", map[string]string{"sessionId": g.id, "subagentId": id}, func(_ drivers.JSON, err *rpc.Error) {
		if err != nil {
			g.warn(id, "could not stop the subagent: %v", err)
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

func (g *grok) onNotification(method string, params drivers.JSON) {
	var note struct {
		SessionID string    `json:"sessionId"`
		Event     grokEvent `json:"update"`
		Running   string    `json:"runningPromptId"`
	}
	switch {
	case !g.prompted || slices.Contains(grokIgnoredMethods, method):
	case method == "_x.ai/session_notification":
		if g.read(method, params, &note) && !g.onEvent(g.agentOf(note.SessionID), note.Event) {
			g.reportUnknown(note.Event.Type, params)
		}
	case method == "_x.ai/queue/changed":
		if g.read(method, params, &note) && note.SessionID == g.id {
			g.turnRuns(note.Running)
		}
	default:
		g.standard.onNotification(method, params)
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
	g.wake()
}

// onEvent reports whether it knows the kind.
func (g *grok) onEvent(agent string, event grokEvent) bool {
	switch event.Type {
	case "response_completed":
		u := event.Usage
		usage := drivers.Usage{Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheCreation: u.CacheWrite}
		g.modelCalls++
		g.progress(agent)
		g.spend(agent, &drivers.Spend{Usage: usage, Model: g.modelOf(agent)})
		g.filled(agent, usage)
	case "turn_completed":
		if agent == drivers.Main {
			g.turnCompleted(event)
		}
	case "subagent_spawned":
		g.spawned(event)
	case "subagent_progress":
		g.emit(event.Child, &drivers.Context{Used: event.ContextUsed, Size: event.ContextSize})
	case "subagent_finished":
		g.complete(event.Child, statusOf(event.Status), cmp.Or(event.Error, event.Output))
		if event.WillWake && agent == drivers.Main && !g.turns[grokWakeTurn+event.Child] {
			g.announced[grokWakeTurn+event.Child] = true
		}
	case "retry_state":
		if event.Reason != "" {
			g.warn(agent, "the model call failed: %s", event.Reason)
		}
	// These repeat what standard messages say, or serve Grok's own screen.
	case "pending_interaction", "interaction_resolved", "tool_call_delta_chunk", "model_changed", "last_turn_summary", "session_summary_generated":
		g.emit(agent, &drivers.Alive{})
	default:
		return false
	}
	return true
}

func (g *grok) turnCompleted(event grokEvent) {
	// A prompt's turn is judged by its result; no result follows these.
	if g.turns[event.Turn] && event.StopReason != "end_turn" {
		g.trouble = cmp.Or(event.Result, "its turn ended with "+event.StopReason)
	}
	delete(g.turns, event.Turn)
	if event.Usage.Ticks > 0 {
		g.billedTicks += event.Usage.Ticks
		g.billedCalls += event.Usage.Calls
		g.emit(drivers.Main, &drivers.Totals{
			Cost:  &drivers.Cost{USD: g.billedTicks / ticksPerUSD},
			Calls: g.modelCalls, Unpriced: max(g.modelCalls-g.billedCalls, 0),
		})
	}
}

// spawned finds the child's call by its description: the event names none.
func (g *grok) spawned(event grokEvent) {
	about := &drivers.Spawn{Parent: g.agentOf(event.Parent), Name: event.Description}
	calls := g.openCalls()
	i := slices.IndexFunc(calls, func(c *call) bool {
		return c.name == grokSpawnTool && c.agent == about.Parent && c.child == "" && c.arguments().text("description") == event.Description
	})
	if i >= 0 && !g.running(event.Child) {
		calls[i].child = event.Child
		about = calls[i].spawn()
	}
	about.Model = event.Model
	g.spawn(event.Child, about)
}
