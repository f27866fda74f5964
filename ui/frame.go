package ui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/ui/internal/text"
)

// Below this size a card cannot be read, and so cannot be answered.
const (
	minWidth  = 30
	minHeight = 9
)

func (m *model) View() string {
	if m.width < 1 || m.height < 1 {
		return ""
	}
	var lines []string
	m.withRun(func() { lines = m.frame() })
	if lines == nil {
		lines = text.Wrap(text.Line(m.toast.text), m.width)
	}
	return strings.Join(lines[:min(len(lines), m.height)], "\n")
}

// frame shares the height out: the header and footer first, then whatever
// wants an answer, and the view gets the rest.
func (m *model) frame() []string {
	s, w := &m.scene, m.width
	if w < minWidth || m.height < minHeight {
		m.card.hide()
		return text.Wrap(fmt.Sprintf("%s%d waiting. Enlarge the window.", m.th.Glyphs.Waiting, len(m.run.Inbox)), w)
	}
	header, footer := m.header(), m.footer()
	room := m.height - len(header) - len(footer)

	var dialog []string
	switch {
	case m.question != nil:
		dialog = m.question.draw(s, w, room*2/3)
	case m.form != nil && m.form.prompt == nil:
		dialog = m.form.drawBox(s, w, room/2)
	}
	room -= len(dialog)
	card := m.card.draw(m, w, room)
	room -= len(card)
	m.cardTop = len(header) + room
	return slices.Concat(header, m.body(w, room), card, dialog, footer)
}

// body draws the view. If that breaks, the card beneath it still works.
func (m *model) body(w, h int) []string {
	lines := make([]string, max(h, 0))
	if h >= 3 {
		m.survive(func() { copy(lines, m.top().draw(&m.scene, w, h)) })
	}
	return lines
}
