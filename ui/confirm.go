package ui

import (
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// A confirmation asks before something that cannot be undone. It takes Enter
// or the same key again, never the card's y, which means nothing else.
type confirmation struct {
	action keys.Action
	verb   string
	// lines are raw text.
	lines   []string
	proceed func()
}

func (m *model) confirm(action keys.Action, verb string, proceed func(), lines ...string) {
	m.question = &confirmation{action, verb, lines, proceed}
}

func (c *confirmation) key(m *model, p press, action keys.Action) {
	accept := func() {
		m.question = nil
		c.proceed()
	}
	switch {
	case p.name != "enter" && action != c.action:
		m.question = nil
		m.tell("Cancelled. It takes enter to " + c.verb + ".")
	case p.name == "ctrl+c":
		accept()
	case !p.burst && !p.held:
		m.decide(p, accept, func() {})
	}
}

func (c *confirmation) draw(s *scene, w, maxHeight int) []string {
	var body []string
	for _, line := range c.lines {
		body = append(body, text.Wrap(text.Line(line), w-boxMargin)...)
	}
	if room := max(maxHeight-3, 1); len(body) > room {
		body = append(body[:room-1], s.moreLines(len(body)-room+1))
	}
	body = append(body, s.hintLine([]hint{{"enter or " + s.keys.Key(c.action), c.verb}, {"any other key", "cancel"}}, w-boxMargin))
	title := s.th.Warning.Paint(s.th.Glyphs.Warning + " Are you sure?")
	return box{title: title, edge: s.th.Warning}.draw(s, body, w, len(body)+2)
}
