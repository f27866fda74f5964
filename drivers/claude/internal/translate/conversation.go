package translate

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A Conversation translates the messages of one session, from all its agents.
type Conversation struct {
	emit   Emit
	calls  map[string]OpenCall // by call id
	models map[string]string   // by subagent
	todos  todos

	// A block of the main agent has the same id as its previews.
	blocks     int
	previewing string // the type of the block that has had previews, if any
}

// An OpenCall is a tool call that has no result yet.
type OpenCall struct {
	Agent string
	Block
}

// NewConversation returns a Conversation that reports to emit.
func NewConversation(emit Emit) *Conversation {
	return &Conversation{emit: emit, calls: map[string]OpenCall{}, models: map[string]string{}}
}

// Assistant emits the speech, thinking and calls in a message, and the model of
// a subagent. Usage is left to a [Meter].
func (c *Conversation) Assistant(agent string, message Message, isAPIError bool) {
	if agent != drivers.Main && !message.Synthetic() && c.models[agent] != message.Model {
		c.models[agent] = message.Model
		c.emit(agent, &drivers.Identity{Model: message.Model})
	}
	for _, block := range message.Content {
		text := cmp.Or(block.Text, block.Thinking)
		switch {
		case strings.HasSuffix(block.Type, "tool_use"): // the API runs server_tool_use and mcp_tool_use itself
			c.calls[block.ID] = OpenCall{agent, block}
			c.emit(agent, ToolCall(block.ID, block.Name, block.Input))
		case strings.HasSuffix(block.Type, "_tool_result"):
			delete(c.calls, block.CallID)
			c.emit(agent, &drivers.ToolResult{ID: block.CallID, Failed: block.IsError, Text: block.Content.Text()})
		case block.Type != "text" && block.Type != "thinking" && block.Type != "redacted_thinking":
			c.emit(agent, &drivers.Unknown{Name: "assistant/" + block.Type})
		case text == "":
		case message.Synthetic():
			c.emit(agent, &drivers.Notice{Warning: isAPIError, Text: text})
		default:
			whole := &drivers.Message{Thinking: block.Type == "thinking", Text: text}
			if agent == drivers.Main && c.previewing == block.Type {
				whole.ID = c.previewID()
				c.DropPreview()
			}
			c.emit(agent, whole)
		}
	}
}

// Preview emits a piece of the block that the main agent's model is writing.
func (c *Conversation) Preview(text string, thinking bool) {
	kind := "text"
	if thinking {
		kind = "thinking"
	}
	if c.previewing != kind {
		c.previewing = kind
		c.blocks++
	}
	c.emit(drivers.Main, &drivers.Message{ID: c.previewID(), Delta: true, Thinking: thinking, Text: text})
}

// DropPreview says that the block being previewed will not be continued.
func (c *Conversation) DropPreview() { c.previewing = "" }

func (c *Conversation) previewID() string { return "m" + strconv.Itoa(c.blocks) }

// Results emits and returns the tool results in a user message, and emits the
// to-do list if they change it. Other blocks are ignored. The detail is the
// structured result beside the message: tool_use_result, or toolUseResult in files.
func (c *Conversation) Results(agent string, message Message, detail drivers.JSON) []drivers.ToolResult {
	var results []drivers.ToolResult
	for _, block := range message.Content {
		if block.Type != "tool_result" {
			continue
		}
		call := c.calls[block.CallID]
		delete(c.calls, block.CallID)
		result := drivers.ToolResult{ID: block.CallID, Failed: block.IsError, Text: resultText(call.Name, block, detail)}
		result.Diff = editDiff(call.Name, detail)
		results = append(results, result)
		c.emit(agent, &result)
		if block.IsError {
			continue
		}
		if plan := c.todos.apply(call.Block, detail); plan != nil {
			c.emit(agent, plan)
		}
	}
	return results
}

// resultText leaves out the wrapping that the CLI adds for the model.
func resultText(tool string, result Block, detail drivers.JSON) string {
	text := result.Content.Text()
	if inner, tagged := strings.CutPrefix(text, "<tool_use_error>"); tagged && result.IsError {
		return strings.Replace(inner, "</tool_use_error>", "", 1)
	}
	var report struct {
		Status  string  `json:"status"`
		Content Content `json:"content"`
	}
	switch {
	case !StartsSubagent(tool) && tool != "Workflow", jsonx.Decode(detail, &report) != nil:
		return text
	case report.Status == "async_launched":
		return "running in the background"
	}
	return cmp.Or(report.Content.Text(), text)
}

// OpenCall returns the call with that id, or the zero value if it is not open.
func (c *Conversation) OpenCall(id string) OpenCall { return c.calls[id] }

// Caller returns an agent with an open call to a tool whose name starts with
// prefix, or else the main agent.
func (c *Conversation) Caller(prefix string) string {
	for _, call := range c.calls {
		if strings.HasPrefix(call.Name, prefix) {
			return call.Agent
		}
	}
	return drivers.Main
}

// Spawn describes a subagent from the open call that started it.
func (c *Conversation) Spawn(callID string) *drivers.Spawn {
	call := c.calls[callID]
	var input toolInput
	_ = jsonx.Decode(call.Input, &input) // only for the name and the prompt
	return &drivers.Spawn{Parent: call.Agent, CallID: callID, Name: cmp.Or(input.Description, call.Name), Prompt: input.Prompt}
}

// AgentStatus reads the status with which a task ended. An unknown one is a failure.
func AgentStatus(status string) drivers.AgentStatus {
	switch status {
	case "completed":
		return drivers.AgentCompleted
	case "stopped", "killed":
		return drivers.AgentCancelled
	}
	return drivers.AgentFailed
}
