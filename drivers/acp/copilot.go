package acp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

var copilotPreset = preset{
	about: drivers.Description{
		Name: "copilot", Title: "GitHub Copilot CLI",
		Program: "copilot", VersionArgs: []string{"--version"},
		Install: "npm install -g @github/copilot", Login: "copilot login",
		Env:          []string{"COPILOT_*", "GH_TOKEN", "GH_HOST", "GITHUB_TOKEN"},
		Efforts:      anyEffort,
		Capabilities: drivers.Capabilities{FollowUp: true, Interrupt: true, Resume: true, Approvals: true, Subagents: true, Usage: true},
	},
	dialect: func(base standard) dialect {
		return &copilot{standard: base, echoes: map[string]int{}}
	},
	reopen: []string{"--resume"},
}

// copilot tells of subagents and usage in events that a client subscribes to.
type copilot struct {
	standard
	// echoes counts the texts that have come as events, which name their
	// agent, and are about to come again as chunks, which do not.
	echoes map[string]int
}

const copilotEvents = `{"github.com/copilot":{"events":["subagent.started","subagent.completed","subagent.failed",` +
	`"assistant.usage","assistant.message_delta","assistant.reasoning_delta","session.error"]}}`

func (c *copilot) command() (drivers.Command, error) {
	args := slices.Concat([]string{"--acp", "--no-auto-update"}, flag("--model", c.spec.Model), flag("--reasoning-effort", c.spec.Effort))
	if c.spec.NoTools {
		// An empty list would mean every tool.
		args = append(args, "--available-tools=none")
	}
	command := c.launch(args...)
	command.Env = slices.Insert(command.Env, 0, "COPILOT_ALLOW_ALL=false")
	return command, nil
}

func (c *copilot) greeting() greeting {
	const modes = "https://agentclientprotocol.com/protocol/session-modes#"
	return greeting{
		ownExtensions: true, capabilities: drivers.JSON(copilotEvents), modelFlag: true, effortFlag: true,
		modes: []drivers.Mode{planMode(modes + "plan"), askMode(modes + "agent"), bypassMode(modes + "autopilot")},
	}
}

func (c *copilot) turnEnded(promptResult) { clear(c.echoes) }

func (c *copilot) onUpdate(u *update) {
	agent := peek[struct {
		Copilot struct {
			Agent string `json:"agentId"`
		} `json:"github.com/copilot"`
	}](u.Meta).Copilot.Agent
	switch {
	case u.kind == messageChunk || u.kind == thoughtChunk:
		c.onChunk(u)
	case u.kind == "usage_update" && len(c.runningAgents()) > 0:
		// It does not say whose context it is.
	default:
		for _, output := range peek[[]arguments](peek[arguments](u.Output)["contents"]) {
			u.exitCode = cmp.Or(u.exitCode, peek[int](output["exitCode"]))
		}
		c.apply(agent, u)
	}
}

// onChunk sorts the chunks that no event foretold: most are not the model's.
func (c *copilot) onChunk(u *update) {
	text := u.chunk.String()
	label, remark, _ := strings.Cut(text, ": ")
	switch {
	case c.echoes[text] > 1:
		c.echoes[text]--
	case c.echoes[text] == 1:
		delete(c.echoes, text)
	case label == "Info" || label == "Warning" || label == "Error":
		c.emit(drivers.Main, &drivers.Notice{Warning: label != "Info", Text: remark})
	default:
		c.apply(drivers.Main, u)
	}
}

type copilotEvent struct {
	Type  string `json:"type"`
	Agent string `json:"agentId"`
	Data  struct {
		tokens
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

func (c *copilot) onNotification(method string, params drivers.JSON) {
	var event copilotEvent
	if method != "github.com/copilot/sessionEvent" {
		c.standard.onNotification(method, params)
		return
	}
	if !c.prompted || !c.read(method, params, &event) {
		return
	}
	switch agent, data := event.Agent, event.Data; event.Type {
	case "assistant.message_delta", "assistant.reasoning_delta":
		c.echoes[data.Delta]++
		c.stream(agent, data.MessageID, event.Type == "assistant.reasoning_delta", data.Delta)
	case "assistant.usage":
		if agent == drivers.Main {
			c.trouble = ""
			// With a provider of the user's own, the handshake names no model.
			c.nameModel(data.Model)
		}
		c.spend(agent, &drivers.Spend{Usage: data.neutral(), Model: data.Model})
	case "subagent.started":
		c.started(event)
	case "subagent.completed", "subagent.failed":
		status := statusOf(strings.TrimPrefix(event.Type, "subagent."))
		if data.Cancelled {
			status = drivers.AgentCancelled
		}
		c.complete(agent, status, cmp.Or(data.Error, c.lastMessage(agent)))
	case "session.error":
		problem := data.Message
		if data.Status != 0 {
			problem = fmt.Sprintf("HTTP %d: %s", data.Status, data.Message)
		}
		// The turn still ends with end_turn, so only this event tells.
		if agent == drivers.Main {
			c.trouble = problem
		} else {
			c.warn(agent, "%s", problem)
		}
	default:
		c.reportUnknown(event.Type, params)
	}
}

// started also tells that the call was a delegation, as calls have no names.
func (c *copilot) started(event copilotEvent) {
	about := &drivers.Spawn{CallID: event.Data.CallID, Name: event.Data.Name, Model: event.Data.Model}
	if by := c.ownerOf(about.CallID, nil); by != nil {
		by.name = "task"
		c.show(by)
		about.Parent, about.Prompt = by.agent, by.arguments().text("prompt")
	}
	c.spawn(event.Agent, about)
}

func (c *copilot) describe(by *call, neutral *drivers.ToolCall) {
	if by.name == "task" {
		neutral.Action = by.delegation()
	}
}
