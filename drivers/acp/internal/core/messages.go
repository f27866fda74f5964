package core

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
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
			b.Type = readText(in, "text")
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

// Stream extends the agent's open speech or thought, or starts another.
func (s *Session) Stream(agent, wireID string, thinking bool, text string) {
	if text == "" {
		return
	}
	s.ModelProgressed(agent)
	m := s.extendMessage(agent, wireID, thinking, false, text)
	s.Emit(agent, &drivers.Message{ID: m.id, Thinking: thinking, Delta: true, Text: text})
}

func (s *Session) collectNotice(agent, wireID, text string) {
	s.extendMessage(agent, wireID, false, true, text)
	s.Emit(agent, &drivers.Alive{})
}

func (s *Session) extendMessage(agent, wireID string, thinking, isNotice bool, text string) *message {
	m := s.messages[agent]
	if m == nil || m.thinking != thinking || m.isNotice != isNotice || m.wireID != wireID {
		s.CloseMessage(agent)
		m = &message{id: s.newID("m"), wireID: wireID, thinking: thinking, isNotice: isNotice}
		s.messages[agent] = m
	}
	m.text.WriteString(text)
	return m
}

func (s *Session) CloseMessage(agent string) {
	m := s.messages[agent]
	if m == nil {
		return
	}
	delete(s.messages, agent)
	if m.isNotice {
		s.Emit(agent, &drivers.Notice{Text: "a message between agents: " + m.text.String()})
		return
	}
	if !m.thinking {
		s.lastSaid[agent] = m.text.String()
	}
	s.Emit(agent, &drivers.Message{ID: m.id, Thinking: m.thinking, Text: m.text.String()})
}

// LastMessage ends the agent's open message, and returns the last that it said.
func (s *Session) LastMessage(agent string) string {
	s.CloseMessage(agent)
	return s.lastSaid[agent]
}

func (s *Session) closeMessages() {
	for _, agent := range slices.Sorted(maps.Keys(s.messages)) {
		s.CloseMessage(agent)
	}
}

func (s *Session) newID(prefix string) string {
	s.serial++
	return prefix + strconv.Itoa(s.serial)
}

// A Todo is an entry of a plan.
type Todo struct {
	ID      string `json:"id"`
	Content string `json:"content"`
	Status  string `json:"status"`
}

// planContent is a list of entries, or a text in Markdown.
type planContent struct {
	Type     string `json:"type"`
	Entries  []Todo `json:"entries"`
	Markdown string `json:"content"`
}

type planUpdate struct {
	Plan planContent `json:"plan"`
}

func (s *Session) onPlan(agent string, plan planContent) { s.Plan(agent, plan.Entries) }

func (s *Session) onPlanUpdate(agent string, u planUpdate) {
	if u.Plan.Type == "items" {
		s.Plan(agent, u.Plan.Entries)
		return
	}
	s.CloseMessage(agent)
	s.Stream(agent, "", false, cmp.Or(u.Plan.Markdown, "[a plan of the type "+u.Plan.Type+"]"))
	s.CloseMessage(agent)
}

func (s *Session) Plan(agent string, todos []Todo) {
	plan := &drivers.Plan{}
	for _, entry := range todos {
		if entry.Status != "cancelled" {
			plan.Steps = append(plan.Steps, drivers.Step{Text: entry.Content, Active: entry.Status == "in_progress", Done: entry.Status == "completed"})
		}
	}
	s.Emit(agent, plan)
}
