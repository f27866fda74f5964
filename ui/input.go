package ui

import (
	"unicode"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/tty/guard"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// keyMessage undoes Bubble Tea's merging of keys that arrive together.
func (m *model) keyMessage(msg tea.KeyMsg) {
	arrived := m.terminal.Keyboard.Arrival()
	observe := func(name string, merged bool) guard.Press {
		arrived.Together = arrived.Together || merged
		if !arrived.Together {
			m.footer.Dismiss(m.guard.Continues(arrived))
		}
		p := m.guard.Observe(name, m.vc.Keys.Kind(m.vc.Keys.Action(name)) == keys.Movement, arrived)
		m.refresh()
		return p
	}
	inField := func() bool { return m.form != nil && m.confirmation == nil }
	m.wantedRow = nil
	switch {
	case msg.Paste:
		if p := observe("paste", true); inField() {
			m.formKey(msg, p)
		} else {
			m.footer.Refuse("A paste answers nothing. Open a text field first.")
		}
	case msg.Alt && m.vc.Keys.Action(keys.Name(msg)) == "" && (m.form == nil || msg.Type == tea.KeyEsc):
		// Esc with another key right behind it.
		msg.Alt = false
		m.key(tea.KeyMsg{Type: tea.KeyEsc}, observe("esc", true))
		m.key(msg, observe(keys.Name(msg), true))
	case msg.Type == tea.KeyRunes && len(msg.Runes) > 1:
		for i, r := range msg.Runes {
			p := observe(string(r), true)
			if inField() {
				m.formKey(tea.KeyMsg{Type: tea.KeyRunes, Runes: msg.Runes[i:]}, p)
				return
			}
			m.key(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}}, p)
		}
	default:
		m.key(msg, observe(keys.Name(msg), false))
	}
}

// key gives a key to the first that wants it: a confirmation, a text field, the
// card, and then whatever takes its action.
func (m *model) key(msg tea.KeyMsg, p guard.Press) {
	action := m.vc.Keys.Action(p.Name)
	if p.Name == "ctrl+c" {
		action = keys.Quit // whatever the user has done to the table
	}
	from := origin{press: &p, action: action}
	answer := m.card.Answer(p.Name, action)
	if _, menu := m.top().(view.Menu); menu && action == keys.Open && !m.card.Full {
		answer = nil
	}
	switch {
	case p.Cancelled && p.Name == "esc":
	case m.confirmation != nil:
		m.confirmationKey(p, action)
	case m.form != nil && p.Name != "ctrl+z" && (p.Name != "ctrl+c" || m.form.Value() != ""):
		m.formKey(msg, p)
	case p.Name == "ctrl+c":
		m.carryOut(view.Perform(action), origin{})
	case answer != nil:
		if why := m.cannotAnswer(p); why == "" {
			m.carryOut(answer(), from)
		} else if !p.Cancelled {
			m.footer.Refuse(why)
		}
	case m.vc.Keys.Kind(action) == keys.Deliberate && (p.Burst || p.Held):
		m.footer.Refuse(p.Refusal())
	case action == "":
		if r := []rune(p.Name); len(r) == 1 && r[0] > unicode.MaxASCII && unicode.IsLetter(r[0]) {
			m.footer.Refuse(p.Name + " is not a key here. Is the keyboard set to another layout?")
		}
	default:
		request := m.act(action)
		if request == nil && m.vc.Keys.Kind(action) == keys.Deliberate {
			m.footer.Refuse("There is nothing here for " + p.Name + " (" + m.vc.Keys.Hint(action) + ") to act on.")
		}
		m.carryOut(request, from)
	}
}

// cannotAnswer says why a key may do nothing about the card's prompt, if it may not.
func (m *model) cannotAnswer(p guard.Press) string {
	if why := m.card.ReadOnly(&m.vc); why != "" {
		return text.Sentence(why)
	}
	if p.Burst || p.Held || p.IsDigit() && p.Typing {
		return p.Refusal()
	}
	return m.reading.Refusal(m.vc.Card.Key(), p)
}

// point scrolls and selects. No click answers a prompt.
func (m *model) point(msg tea.MouseMsg) {
	const wheelLines = 3
	wheel := map[tea.MouseButton]int{tea.MouseButtonWheelUp: -wheelLines, tea.MouseButtonWheelDown: wheelLines}[msg.Button]
	if msg.Action != tea.MouseActionPress || wheel == 0 && msg.Button != tea.MouseButtonLeft {
		return
	}
	if m.vc.Card != nil && msg.Y >= m.cardTop {
		m.card.Scroll(wheel)
	} else if v, ok := m.top().(view.Pointer); ok && (m.form == nil || m.form.Prompt == nil) {
		m.carryOut(v.Point(&m.vc, msg.X, msg.Y-m.bodyTop, wheel), origin{})
	}
}
