package ui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/keys"
)

// keyMessage undoes Bubble Tea's merging of keys that arrive together.
func (m *model) keyMessage(msg tea.KeyMsg) {
	arrived := m.keyboard.arrival()
	observe := func(name string, merged bool) press {
		arrived.together = arrived.together || merged
		return m.guard.observe(name, arrived)
	}
	switch {
	case msg.Paste:
		if p := observe("paste", true); m.form != nil && m.question == nil {
			m.form.key(m, msg, p)
		} else {
			m.tell("A paste answers nothing. Open a text field first.")
		}
	case msg.Alt && m.keys.Action(keys.Name(msg)) == "" && (m.form == nil || msg.Type == tea.KeyEsc):
		// Esc with another key right behind it.
		msg.Alt = false
		m.key(tea.KeyMsg{Type: tea.KeyEsc}, observe("esc", true))
		m.key(msg, observe(keys.Name(msg), true))
	case msg.Type == tea.KeyRunes && len(msg.Runes) > 1:
		for i, r := range msg.Runes {
			p := observe(string(r), true)
			if m.form != nil && m.question == nil {
				m.form.key(m, tea.KeyMsg{Type: tea.KeyRunes, Runes: msg.Runes[i:]}, p)
				return
			}
			m.key(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}}, p)
		}
	default:
		m.key(msg, observe(keys.Name(msg), false))
	}
}

// key gives a key to the first that wants it: a confirmation, a text field,
// the card, the view, and then the program.
func (m *model) key(msg tea.KeyMsg, p press) {
	action := m.keys.Action(p.name)
	if msg.Type == tea.KeyCtrlC {
		action = keys.Quit // whatever the user has done to the table
	}
	if !p.burst {
		m.toast.text = ""
	}
	switch {
	case m.question != nil:
		m.question.key(m, p, action)
	case m.form != nil && msg.Type != tea.KeyCtrlC && msg.Type != tea.KeyCtrlZ:
		m.form.key(m, msg, p)
	case m.card.key(m, p, action):
	case !m.keys.Deliberate(action) || msg.Type == tea.KeyCtrlC:
		m.act(action)
	case !p.burst && !p.held:
		m.decide(p, func() { m.act(action) }, func() {})
	}
	m.panes.tree.arrange(m.run)
}

func (m *model) act(action keys.Action) {
	_ = m.top().act(m, action) || m.transport(action) || m.find(action) || m.look(action) || m.steer(action) || m.program(action)
}

// decide commits a decision, unless the keys that follow show that its own
// was part of a paste or is being held.
func (m *model) decide(p press, commit, cancel func()) {
	d := &decision{p, commit, cancel}
	m.after(m.guard.hold(d), func(m *model) { m.guard.release(d) })
}

func (m *model) program(action keys.Action) bool {
	switch action {
	case keys.Back:
		m.back()
	case keys.Mouse:
		m.toggleMouse()
	case keys.Theme:
		names := theme.Names()
		next := names[(slices.Index(names, m.th.Name)+1)%len(names)]
		m.th, _ = theme.Named(next, m.settings.colours) // the colours were checked at the start
		m.tell("Theme: " + next)
	case keys.CopyResume:
		m.copyResumeCommand()
	case keys.Suspend:
		m.suspend()
	case keys.Quit:
		m.quit()
	default:
		return false
	}
	return true
}

func (m *model) back() {
	switch {
	case len(m.views) > 0:
		m.views = m.views[:len(m.views)-1]
	case m.query != "":
		m.endSearch()
	default:
		m.panes.reset()
	}
}

func (m *model) toggleMouse() {
	if m.settings.mouse = !m.settings.mouse; m.settings.mouse {
		m.command(tea.EnableMouseCellMotion)
		m.tell("Mouse on: the wheel scrolls and a click selects.")
	} else {
		m.command(tea.DisableMouse)
		m.tell("Mouse off: the terminal selects text.")
	}
}

// A pointable view takes the mouse, at a place inside it. A wheel of 0 is a click.
type pointable interface {
	point(m *model, x, y, wheel int)
}

// mouse scrolls and selects. No click answers a prompt.
func (m *model) mouse(msg tea.MouseMsg) {
	const wheelLines = 3
	wheel := map[tea.MouseButton]int{tea.MouseButtonWheelUp: -wheelLines, tea.MouseButtonWheelDown: wheelLines}[msg.Button]
	if msg.Action != tea.MouseActionPress || wheel == 0 && msg.Button != tea.MouseButtonLeft {
		return
	}
	if m.card.prompt != nil && msg.Y >= m.cardTop {
		m.card.window.scroll(wheel)
	} else if v, ok := m.top().(pointable); ok {
		v.point(m, msg.X, msg.Y-m.headerHeight(), wheel)
	}
}
