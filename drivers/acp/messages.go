package acp

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

// A contentBlock is text, or content that a terminal cannot show.
type contentBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
	URI  string `json:"uri,omitzero"`
}

func (b *contentBlock) read(in *jsonx.Scanner) {
	in.Object(func(name []byte) {
		switch string(name) {
		case "type":
			b.Type = in.Text()
		case "text":
			b.Text = in.Text()
		case "uri":
			b.URI = in.Text()
		case "resource":
			b.read(in)
		}
	})
}

// String returns the text, or a placeholder for content of another type.
func (b contentBlock) String() string {
	if b.Type == "text" || b.Type == "" || b.Text != "" {
		return b.Text
	}
	return "[" + strings.TrimSpace(b.Type+" "+b.URI) + "]"
}

// A message is the text that an agent is in the middle of.
type message struct {
	id, wireID string
	// isNotice is set for what another agent says, which is shown once it is whole.
	thinking, isNotice bool
	text               strings.Builder
}

// stream extends the agent's open speech or thought, or starts another.
func (s *session) stream(agent, wireID string, thinking bool, text string) {
	if text == "" {
		return
	}
	s.progress(agent)
	m := s.extendMessage(agent, wireID, thinking, false, text)
	s.emit(agent, &drivers.Message{ID: m.id, Thinking: thinking, Delta: true, Text: text})
}

func (s *session) collectNotice(agent, wireID, text string) {
	s.extendMessage(agent, wireID, false, true, text)
	s.emit(agent, &drivers.Alive{})
}

func (s *session) extendMessage(agent, wireID string, thinking, isNotice bool, text string) *message {
	m := s.messages[agent]
	if m == nil || m.thinking != thinking || m.isNotice != isNotice || m.wireID != wireID {
		s.closeMessage(agent)
		m = &message{id: s.newID("m"), wireID: wireID, thinking: thinking, isNotice: isNotice}
		s.messages[agent] = m
	}
	m.text.WriteString(text)
	return m
}

func (s *session) closeMessage(agent string) {
	m := s.messages[agent]
	if m == nil {
		return
	}
	delete(s.messages, agent)
	if m.isNotice {
		s.emit(agent, &drivers.Notice{Text: "a message between agents: " + m.text.String()})
		return
	}
	if !m.thinking {
		s.lastSaid[agent] = m.text.String()
	}
	s.emit(agent, &drivers.Message{ID: m.id, Thinking: m.thinking, Text: m.text.String()})
}

// lastMessage ends the agent's open message, and returns the last that it said.
func (s *session) lastMessage(agent string) string {
	s.closeMessage(agent)
	return s.lastSaid[agent]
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

// planContent is a list of entries, or a text in Markdown.
type planContent struct {
	Type     string `json:"type"`
	Entries  []todo `json:"entries"`
	Markdown string `json:"content"`
}

type planUpdate struct {
	Plan planContent `json:"plan"`
}

func (s *session) onPlan(agent string, plan planContent) { s.plan(agent, plan.Entries) }

func (s *session) onPlanUpdate(agent string, u planUpdate) {
	if u.Plan.Type == "items" {
		s.plan(agent, u.Plan.Entries)
		return
	}
	s.closeMessage(agent)
	s.stream(agent, "", false, cmp.Or(u.Plan.Markdown, "[a plan of the type "+u.Plan.Type+"]"))
	s.closeMessage(agent)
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
