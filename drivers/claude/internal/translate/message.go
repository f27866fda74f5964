// Package translate turns Claude Code's messages into neutral events, and the
// operator's answers into its decisions.
//
// The live protocol, the session files and the hooks all carry the same
// messages, each in an envelope of its own. This package knows the messages and
// none of the envelopes. It has no process, lock or clock.
package translate

import (
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

// Emit receives events, like [drivers.Sink.Emit].
type Emit func(agentID string, body drivers.Body)

// A Message is the "message" of an assistant or user line.
type Message struct {
	ID         string  `json:"id"`
	Model      string  `json:"model"`
	Content    Content `json:"content"`
	StopReason string  `json:"stop_reason"`
	Usage      Usage   `json:"usage"`
}

// Synthetic reports whether the CLI wrote the message in the model's place.
func (m Message) Synthetic() bool { return m.Model == "<synthetic>" }

// Usage converts to [drivers.Usage].
type Usage struct {
	Input         int64 `json:"input_tokens"`
	Output        int64 `json:"output_tokens"`
	CacheRead     int64 `json:"cache_read_input_tokens"`
	CacheCreation int64 `json:"cache_creation_input_tokens"`
}

// Content is a list of blocks. A bare string is read as one text block.
type Content []Block

// A Block is text, thinking, a tool call or a tool's result.
type Block struct {
	Type     string       `json:"type"`
	Text     string       `json:"text"`
	Thinking string       `json:"thinking"`
	ID       string       `json:"id"`
	Name     string       `json:"name"`
	Input    drivers.JSON `json:"input"`
	CallID   string       `json:"tool_use_id"`
	Content  Content      `json:"content"`
	IsError  bool         `json:"is_error"`
}

// UnmarshalJSON reads either form of content.
func (c *Content) UnmarshalJSON(data []byte) error {
	if jsonx.Decode(data, (*[]Block)(c)) != nil {
		*c = Content{{Type: "text", Text: jsonx.Text(data)}}
	}
	return nil
}

// Text joins the blocks, and names those that are not text.
func (c Content) Text() string {
	parts := make([]string, len(c))
	for i, block := range c {
		if parts[i] = block.Text; block.Type != "text" {
			parts[i] = "[" + block.Type + "]"
		}
	}
	return strings.Join(parts, "\n")
}
