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
	"github.com/fanloft/fanloft/drivers/jsonx"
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

// Scan reads the message without reflection. It keeps no part of the scanner's data.
func (m *Message) Scan(s *jsonx.Scanner) { m.scan(s, true) }

// ScanBill is [Message.Scan] without the content, which a [Meter] does not need.
func (m *Message) ScanBill(s *jsonx.Scanner) { m.scan(s, false) }

func (m *Message) scan(s *jsonx.Scanner, withContent bool) {
	s.Object(func(name []byte) {
		switch string(name) {
		case "id":
			m.ID = s.Text()
		case "model":
			m.Model = s.Text()
		case "content":
			if withContent {
				m.Content.scan(s)
			}
		case "stop_reason":
			m.StopReason = s.Text()
		case "usage":
			m.Usage.Scan(s)
		}
	})
}

// Scan is like [Message.Scan].
func (u *Usage) Scan(s *jsonx.Scanner) {
	s.Object(func(name []byte) {
		switch string(name) {
		case "input_tokens":
			u.Input = s.Int()
		case "output_tokens":
			u.Output = s.Int()
		case "cache_read_input_tokens":
			u.CacheRead = s.Int()
		case "cache_creation_input_tokens":
			u.CacheCreation = s.Int()
		}
	})
}

// Scan is like [Message.Scan].
func (b *Block) Scan(s *jsonx.Scanner) {
	s.Object(func(name []byte) {
		switch string(name) {
		case "type":
			b.Type = s.Text()
		case "text":
			b.Text = s.Text()
		case "thinking":
			b.Thinking = s.Text()
		case "id":
			b.ID = s.Text()
		case "name":
			b.Name = s.Text()
		case "input":
			b.Input = s.Raw().Clone()
		case "tool_use_id":
			b.CallID = s.Text()
		case "content":
			b.Content.scan(s)
		case "is_error":
			b.IsError = s.Bool()
		}
	})
}

func (c *Content) scan(s *jsonx.Scanner) {
	if *c = nil; !s.Is('[') {
		if text := s.Text(); text != "" {
			*c = Content{{Type: "text", Text: text}}
		}
		return
	}
	s.Array(func() {
		*c = append(*c, Block{})
		(*c)[len(*c)-1].Scan(s)
	})
}

// UnmarshalJSON reads either form of content.
func (c *Content) UnmarshalJSON(data []byte) error {
	jsonx.Scan(data, c.scan) // the decoder has checked the syntax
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
