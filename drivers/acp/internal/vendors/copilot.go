package vendors

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
)

var copilotPreset = core.Preset{
	About: drivers.Description{
		Name: "copilot", Title: "GitHub Copilot CLI",
		Program: "copilot", VersionArgs: []string{"--version"},
		Install: "npm install -g @github/copilot", Login: "copilot login",
		Env:          []string{"COPILOT_*", "GH_TOKEN", "GH_HOST", "GITHUB_TOKEN"},
		Efforts:      anyEffort,
		Capabilities: drivers.Capabilities{FollowUp: true, Interrupt: true, Resume: true, Approvals: true, Subagents: true, Usage: true},
	},
	Dialect: func(base core.Standard) core.Dialect {
		return &copilot{Standard: base, duplicates: map[string]int{}}
	},
	Reopen: []string{"--resume"},
}

// copilot tells of subagents and usage in events that a client subscribes to.
type copilot struct {
	core.Standard
	// duplicates counts the texts that have come as events, which name their
	// agent, and are about to come again as chunks, which do not.
	duplicates map[string]int
}

const copilotEvents = `{"github.com/copilot":{"events":["subagent.started","subagent.completed","subagent.failed",` +
	`"assistant.usage","assistant.message_delta","assistant.reasoning_delta","session.error"]}}`

func (c *copilot) Command() (drivers.Command, error) {
	args := slices.Concat([]string{"--acp", "--no-auto-update"}, flag("--model", c.Spec.Model), flag("--reasoning-effort", c.Spec.Effort))
	if c.Spec.NoTools {
		// An empty list would mean every tool.
		args = append(args, "--available-tools=none")
	}
	command := c.Launch(args...)
	command.Env = slices.Insert(command.Env, 0, "COPILOT_ALLOW_ALL=false")
	return command, nil
}

func (c *copilot) Profile() core.Profile {
	const modes = "https://agentclientprotocol.com/protocol/session-modes#"
	return core.Profile{
		OwnExtensions: true, Capabilities: drivers.JSON(copilotEvents), ModelFlag: true, EffortFlag: true,
		Modes: []drivers.Mode{core.PlanMode(modes + "plan"), askMode(modes + "agent"), bypassMode(modes + "autopilot")},
	}
}

func (c *copilot) TurnEnded(core.PromptResult) { clear(c.duplicates) }

func (c *copilot) OnUpdate(u *core.Update) {
	agent := core.DecodeOrZero[struct {
		Copilot struct {
			Agent string `json:"agentId"`
		} `json:"github.com/copilot"`
	}](u.Meta).Copilot.Agent
	switch {
	case u.Type == core.MessageChunk || u.Type == core.ThoughtChunk:
		c.onChunk(u)
	case u.Type == "usage_update" && len(c.RunningAgents()) > 0:
		// It does not say whose context it is.
	default:
		for _, output := range core.DecodeOrZero[[]core.Arguments](core.DecodeOrZero[core.Arguments](u.Output)["contents"]) {
			u.ExitCode = cmp.Or(u.ExitCode, core.DecodeOrZero[int](output["exitCode"]))
		}
		c.Apply(agent, u)
	}
}

// onChunk drops the chunks that repeat an event. Most others are not the model's.
func (c *copilot) onChunk(u *core.Update) {
	text := u.Chunk.String()
	label, remark, _ := strings.Cut(text, ": ")
	switch {
	case c.duplicates[text] > 1:
		c.duplicates[text]--
	case c.duplicates[text] == 1:
		delete(c.duplicates, text)
	case label == "Info" || label == "Warning" || label == "Error":
		c.Emit(drivers.Main, &drivers.Notice{Warning: label != "Info", Text: remark})
	default:
		c.Apply(drivers.Main, u)
	}
}

type copilotEvent struct {
	Type  string `json:"type"`
	Agent string `json:"agentId"`
	Data  struct {
		core.Tokens
		Model     string `json:"model"`
		MessageID string `json:"messageId"`
		Delta     string `json:"deltaContent"`
		CallID    string `json:"toolCallId"`
		Name      string `json:"agentDisplayName"`
		Cancelled bool   `json:"cancelled"`
		Error     string `json:"error"`
		Message   string `json:"message"`
		Status    int    `json:"statusCode"`
	} `json:"data"`
}

func (c *copilot) OnNotification(method string, params drivers.JSON) {
	var event copilotEvent
	if method != "github.com/copilot/sessionEvent" {
		c.Standard.OnNotification(method, params)
		return
	}
	if !c.Prompted || !c.Read(method, params, &event) {
		return
	}
	switch agent, data := event.Agent, event.Data; event.Type {
	case "assistant.message_delta", "assistant.reasoning_delta":
		c.duplicates[data.Delta]++
		c.Stream(agent, data.MessageID, event.Type == "assistant.reasoning_delta", data.Delta)
	case "assistant.usage":
		if agent == drivers.Main {
			c.ProviderError = ""
			// With a provider of the user's own, the handshake names no model.
			c.NameModel(data.Model)
		}
		c.Spend(agent, &drivers.Spend{Usage: data.Neutral(), Model: data.Model})
	case "subagent.started":
		c.started(event)
	case "subagent.completed", "subagent.failed":
		status := core.StatusOf(strings.TrimPrefix(event.Type, "subagent."))
		if data.Cancelled {
			status = drivers.AgentCancelled
		}
		c.Complete(agent, status, cmp.Or(data.Error, c.LastMessage(agent)))
	case "session.error":
		problem := data.Message
		if data.Status != 0 {
			problem = fmt.Sprintf("HTTP %d: %s", data.Status, data.Message)
		}
		// The turn still ends with end_turn, so only this event tells.
		if agent == drivers.Main {
			c.ProviderError = problem
		} else {
			c.Warn(agent, "%s", problem)
		}
	default:
		c.ReportUnknown(event.Type, params)
	}
}

// started also tells that the call was a delegation, as calls have no names.
func (c *copilot) started(event copilotEvent) {
	about := &drivers.Spawn{CallID: event.Data.CallID, Name: event.Data.Name, Model: event.Data.Model}
	if by := c.OwnerOf(about.CallID, nil); by != nil {
		by.Name = "task"
		c.Show(by)
		about.Parent, about.Prompt = by.Agent, by.Arguments().Text("prompt")
	}
	c.Spawn(event.Agent, about)
}

func (c *copilot) DescribeCall(by *core.Call, neutral *drivers.ToolCall) {
	if by.Name == "task" {
		neutral.Action = by.Delegation()
	}
}
