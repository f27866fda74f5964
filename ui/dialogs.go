package ui

import (
	"cmp"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/ui/internal/form"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/tty"
	"github.com/fanloft/fanloft/ui/internal/tty/guard"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// needsGuard reports whether a request that a key has led to must wait for the
// guard. This is the one place that decides it.
func (m *model) needsGuard(request view.Request, action keys.Action) bool {
	switch r := request.(type) {
	case view.Deliberate, view.Copy, view.Page, view.Edit, view.EditFile, view.Foreground, view.Quit:
		return true
	case view.Do:
		return !r.Unguarded
	case view.Background:
		return m.vc.Keys.Kind(action) == keys.Deliberate
	case view.All:
		return slices.ContainsFunc(r, func(each view.Request) bool { return m.needsGuard(each, action) })
	}
	return false
}

// deferRequest shows a request as pending, and carries it out unless typing
// follows. Meanwhile the next card already shows, and its reading time runs.
func (m *model) deferRequest(request view.Request, from origin) {
	if why := from.press.Refusal(); why != "" {
		m.footer.Refuse(why)
		return
	}
	verb := cmp.Or(m.vc.Keys.Hint(from.action), "do that")
	if named, ok := request.(view.Deliberate); ok {
		verb = named.Verb
	}
	shown := m.vc.Card
	m.markAnswering(request, true)
	m.decide(*from.press, verb, func() { m.carryOut(request, origin{refused: from.refused}) }, func() {
		if m.markAnswering(request, false); shown != nil {
			m.card.Show(shown)
		}
	})
}

// decide commits a decision, unless the keys that follow cancel it. One with no
// verb is the Enter of a dialogue, which waits only to be told from a paste.
func (m *model) decide(p guard.Press, verb string, commit, cancel func()) {
	d := &guard.Decision{Verb: verb, Commit: commit, Cancel: func() {
		if cancel(); verb != "" {
			m.footer.Refuse("Did not " + verb + ", since another key came right after.")
		}
	}}
	m.after(m.guard.Defer(p, d), func() { m.guard.Release(d) })
}

func (m *model) openForm(spec *view.Form, from origin) {
	if spec.FromEditor != nil && !form.Holds(spec.Start) {
		m.carryOut(view.Edit{Text: spec.Start, Then: spec.FromEditor}, from)
		return
	}
	m.form, m.card.Full = m.forms.Open(spec, from.press), m.card.Full && spec.Prompt != nil
}

// fieldsetKey offers a key to the rows around the field, and reports whether they took it.
func (m *model) fieldsetKey(p guard.Press) bool {
	name := p.Name
	if p.Burst && (name == "tab" || name == "enter") {
		name = "paste"
	}
	value, request := m.form.Fieldset.Key(&m.vc, name, m.form.Value())
	if request != nil || value != m.form.Value() {
		m.form.Replace(value)
	}
	m.carryOut(request, origin{})
	return request != nil
}

func (m *model) formKey(msg tea.KeyMsg, p guard.Press) {
	if m.form.Fieldset != nil && m.fieldsetKey(p) {
		return
	}
	switch f := m.form; f.Key(msg, p) {
	case form.Closed:
		m.form = nil
	case form.Send:
		if f.Prompt == nil || m.reading.Shows(f.Prompt.Key()) {
			m.decide(p, "", func() { m.submit(f) }, f.LineBreak)
		}
	case form.PageUp:
		m.pageBehind(keys.PageUp)
	case form.PageDown:
		m.pageBehind(keys.PageDown)
	case form.OpenEditor:
		m.openOutside(tty.Editor(), f.Value(), func(value string) {
			if f.FromEditor == nil {
				f.Replace(value)
				return
			}
			m.form = nil
			f.FromEditor(value)
		})
	}
}

// pageBehind scrolls what is being read while a field has the keys.
func (m *model) pageBehind(action keys.Action) {
	if len(m.views) > 0 {
		m.carryOut(m.top().Act(&m.vc, action), origin{})
	} else {
		m.panes.stream.Move(&m.vc, action)
	}
}

func (m *model) submit(f *form.Form) {
	restore := f.Restorer()
	if request, accepted := f.Finish(&m.vc); accepted {
		if !f.Stays {
			m.form = nil
		}
		m.carryOut(request, origin{refused: restore})
	}
}

// A confirmation is a question that is on the screen.
type confirmation struct {
	view.Confirm
	askedAt time.Time
	window  view.Window
}

func (m *model) confirm(question view.Confirm, from origin) {
	if from.press != nil && from.press.Refusal() != "" {
		m.footer.Refuse(from.press.Refusal())
		return
	}
	m.confirmation = &confirmation{Confirm: question, askedAt: time.Now()}
}

func (m *model) confirmationKey(p guard.Press, action keys.Action) {
	question := m.confirmation
	verb, then, accepts := question.Verb, question.Then, p.Name == "enter" || action == question.Action && !question.Grants
	if or := question.Or; !accepts && or != nil && p.Name == or.Key {
		verb, then, accepts = or.Verb, or.Then, true
	}
	accept := func() {
		m.confirmation = nil
		m.carryOut(then, origin{})
	}
	// The key that asked may be tapped twice to confirm.
	doubleTap := p.Again && p.Second && !p.Held && !p.Burst && p.Name != "enter"
	switch {
	case !accepts && question.window.Length > question.window.Height && question.window.ScrollBy(action):
	case !accepts:
		m.confirmation = nil
		m.footer.Refuse("Cancelled. It takes enter to " + question.Verb + ".")
	case p.Name == "ctrl+c":
		accept()
	case p.Refusal() != "" && !doubleTap:
		m.footer.Refuse(p.Refusal())
	case p.At.Sub(question.askedAt) < guard.ReadingTime && !doubleTap:
		m.footer.Refuse("This question has only just appeared. Read it, and press again.")
	case p.Name == "enter":
		m.decide(p, "", accept, func() {})
	default:
		m.decide(p, verb, accept, func() {})
	}
}
