package acp

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

const (
	messageChunk = "agent_message_chunk"
	thoughtChunk = "agent_thought_chunk"
)

// An update is any kind of session/update. A chunk's content and every kind's
// _meta arrive in the fields of the embedded call.
type update struct {
	Type string `json:"sessionUpdate"`
	callUpdate

	MessageID string `json:"messageId"`
	Entries   []todo `json:"entries"`

	Used int64 `json:"used"`
	Size int64 `json:"size"`
	Cost *struct {
		Amount   float64 `json:"amount"`
		Currency string  `json:"currency"`
	} `json:"cost"`

	raw drivers.JSON
}

// text returns a chunk's text, or a placeholder for content of another type.
func (u *update) text() string {
	block := peek[textBlock](u.Content)
	if block.Type != "text" && block.Type != "" {
		return "[" + block.Type + "]"
	}
	return block.Text
}

// peek decodes optional detail. What is absent or misshapen reads as zero.
func peek[T any](data drivers.JSON) T {
	var value, zero T
	if len(data) == 0 || jsonx.Decode(data, &value) != nil {
		return zero
	}
	return value
}

// apply translates a standard update of an agent's.
func (s *session) apply(agent string, u *update) {
	switch u.Type {
	case messageChunk, thoughtChunk:
		s.stream(agent, u.MessageID, u.Type == thoughtChunk, u.text())
	case "tool_call", "tool_call_update":
		s.updateCall(agent, &u.callUpdate)
	case "plan":
		s.plan(agent, u.Entries)
	case "usage_update":
		s.emit(agent, &drivers.Context{Used: u.Used, Size: u.Size})
		// A resumed session's sum includes what was spent before.
		if u.Cost != nil && u.Cost.Currency == "USD" && s.spec.Resume == "" {
			s.emit(drivers.Main, &drivers.Totals{Cost: &drivers.Cost{USD: u.Cost.Amount, Estimate: true}})
		}
	case "user_message_chunk", "available_commands_update", "current_mode_update", "config_option_update", "session_info_update":
		s.emit(agent, &drivers.Alive{})
	default:
		s.emit(agent, &drivers.Unknown{Name: u.Type, Payload: u.raw})
	}
}

// A message is the speech or thought that an agent is in the middle of.
type message struct {
	id, agentsID string
	thinking     bool
	text         strings.Builder
}

// stream extends the agent's open message, or starts another.
func (s *session) stream(agent, messageID string, thinking bool, text string) {
	if text == "" {
		return
	}
	s.progress(agent)
	m := s.messages[agent]
	if m == nil || m.thinking != thinking || m.agentsID != messageID {
		s.closeMessage(agent)
		m = &message{id: s.newID("m"), agentsID: messageID, thinking: thinking}
		s.messages[agent] = m
	}
	m.text.WriteString(text)
	s.emit(agent, &drivers.Message{ID: m.id, Thinking: thinking, Delta: true, Text: text})
}

func (s *session) closeMessage(agent string) {
	if m := s.messages[agent]; m != nil {
		delete(s.messages, agent)
		s.emit(agent, &drivers.Message{ID: m.id, Thinking: m.thinking, Text: m.text.String()})
	}
}

func (s *session) closeMessages() {
	for _, agent := range slices.Sorted(maps.Keys(s.messages)) {
		s.closeMessage(agent)
	}
}

func (s *session) newID(prefix string) string {
	s.serial++
	return prefix + strconv.Itoa(s.serial)
}

// A todo is an entry of a plan.
type todo struct {
	ID      string `json:"id"`
	Content string `json:"content"`
	Status  string `json:"status"`
}

func (s *session) plan(agent string, todos []todo) {
	plan := &drivers.Plan{}
	for _, entry := range todos {
		if entry.Status != "cancelled" {
			plan.Steps = append(plan.Steps, drivers.Step{Text: entry.Content, Active: entry.Status == "in_progress", Done: entry.Status == "completed"})
		}
	}
	s.emit(agent, plan)
}
