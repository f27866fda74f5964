package ui

import (
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// inbox lists everything that waits. Its cursor is on the prompt of the card.
type inbox struct {
	window window
}

func (v *inbox) prepare(m *model) {
	m.withRun(func() { v.window.cursor = max(m.card.position(m.run), 0) })
}

func (v *inbox) draw(s *scene, w, h int) []string {
	inner := w - boxMargin
	from, to := v.window.fitCursor(len(s.run.Inbox), h-2)
	var body []string
	for i, prompt := range s.run.Inbox[from:to] {
		c := s.run.Case(prompt.Case)
		who := text.Fit(s.pathOf(c, c.Agents[prompt.Agent], inner*2/5), min(inner*2/5, 48))
		line := s.th.Dim.Paint(alignRight(text.Clock(s.now-prompt.Since), 5)) + " " + s.th.Strong.Paint(who) + " " + gistOf(s.renderer(c), prompt.Prompt)
		body = append(body, s.listLine(line, inner, from+i == v.window.cursor))
	}
	if len(body) == 0 {
		body = []string{s.th.Dim.Paint("Nothing waits for you.")}
	}
	frame := s.paneBox("Inbox, oldest first", true)
	frame.note = s.th.Dim.Over(v.window.hidden(s))
	return frame.draw(s, body, w, h)
}

func (v *inbox) act(m *model, action keys.Action) bool {
	switch prompt := m.card.prompt; {
	case prompt == nil:
		return false
	case action == keys.Open:
		m.showRow(m.run.Case(prompt.Case), int(prompt.Row))
	case v.window.moveBy(action):
		v.choose(m)
	default:
		return false
	}
	return true
}

func (v *inbox) point(m *model, _, y, wheel int) {
	v.window.pointAt(y-1, wheel)
	v.choose(m)
}

func (v *inbox) choose(m *model) {
	if v.window.cursor < len(m.run.Inbox) {
		m.card.show(m.run, m.run.Inbox[v.window.cursor])
	}
}

func (v *inbox) hints(m *model) []hint {
	return []hint{m.pair(keys.Up, keys.Down, "choose"), m.hint(keys.Open, "see what led to it")}
}
