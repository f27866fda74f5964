package ui

import (
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// A form is a text field with a purpose. While one is open it has the keys.
type form struct {
	// A form shows on the card of its prompt or, without one, in a box with a title.
	prompt *state.Prompt
	title  string
	// label goes before the field, verb says what Enter does, and note what else to know.
	label, verb, note string
	// draft is the name under which the text is kept if the form is left.
	draft   string
	history []string
	// Tab goes through the choices.
	choosing string
	choices  []string
	// A form that grants something is never sent by a burst of keys.
	grants, secret, oneLine bool

	// submit closes the form unless it returns an error.
	submit func(value string) error
	// fromEditor, if set, takes what an editor returns in place of the field.
	fromEditor func(value string)
	onChange   func(value string)

	field            *field
	chosen, recalled int
	problem          string
	// apart is set once a key has come apart from the one that opened the form,
	// and pasting while the lines of a paste come in as plain keys.
	apart, pasting bool
	// typedInto is set if the form was opened by the first letter of a word, as
	// by someone who types "exit" into the wrong window.
	typedInto bool
	openedAt  time.Time
}

// open starts a form on its draft, if it has one.
func (m *model) open(f *form, start string) {
	if draft := m.drafts[f.draft]; draft != "" {
		start = draft
	}
	f.field, f.recalled, f.openedAt = newField(start), len(f.history), time.Now()
	m.form, m.card.full = f, m.card.full && f.prompt != nil
}

func (f *form) choice() string { return f.choices[f.chosen] }

// orphan keeps a form open after its prompt has gone. Closing it would hand
// the rest of what is being typed to the next card.
func (f *form) orphan() {
	f.prompt, f.title, f.verb, f.draft = nil, "That prompt no longer waits", "close", ""
	f.note, f.choices, f.fromEditor = "It was withdrawn or timed out, so nothing will be sent.", nil, nil
	f.submit = func(string) error { return nil }
}

func (f *form) key(m *model, msg tea.KeyMsg, p press) {
	afterEnter := f.pasting && p.chained && p.after == "enter"
	if f.grants && !f.apart && !msg.Paste && isLetter(p.name) && p.at.Sub(f.openedAt) < readingTime {
		f.typedInto = true
	}
	if !p.chained {
		f.apart, f.pasting, f.problem = true, false, ""
	}
	switch {
	case msg.Type == tea.KeyRunes && !msg.Alt, msg.Type == tea.KeySpace:
		f.insert(string(msg.Runes))
	case p.name == "esc":
		f.leave(m)
	case p.name == "enter":
		f.enter(m, p)
	case p.name == "ctrl+j" && afterEnter: // the second half of a CRLF
	case p.name == "ctrl+j", p.name == "alt+enter":
		f.insert("\n")
	case p.name == "tab" && p.chained && len(f.choices) == 0:
		f.insert("\t")
	case p.name == "tab" && len(f.choices) > 0:
		f.chosen = (f.chosen + 1) % len(f.choices)
	case p.name == "shift+tab" && len(f.choices) > 0:
		f.chosen = (f.chosen + len(f.choices) - 1) % len(f.choices)
	case p.name == "up" && f.recalled > 0 && f.field.area.Line() == 0:
		f.recall(f.recalled - 1)
	case p.name == "down" && f.recalled < len(f.history):
		f.recall(f.recalled + 1)
	case p.name == "ctrl+g" && !f.secret && !f.oneLine:
		f.toEditor(m)
	default:
		f.field.edit(msg)
	}
	if f.onChange != nil && m.form == f {
		f.onChange(f.field.value())
	}
}

func (f *form) insert(s string) {
	if f.oneLine {
		s = strings.NewReplacer("\r", "", "\n", " ").Replace(s)
	}
	if err := f.field.insert(s); err != nil {
		f.problem = err.Error()
	}
}

// recall shows an earlier text. What was being written is kept, one past them.
func (f *form) recall(i int) {
	if f.recalled == len(f.history) {
		f.history = append(slices.Clip(f.history), f.field.value())
	}
	if i < len(f.history) {
		f.recalled, f.field = i, newField(f.history[i])
	}
}

// enter sends the form, unless it is a line break in a paste that the terminal
// did not bracket. Such a paste of several lines makes one unsent draft.
func (f *form) enter(m *model, p press) {
	lineBreak := func() {
		f.pasting = true
		f.insert("\n")
	}
	switch {
	case p.amidLines, p.burst && f.grants, p.chained && (f.pasting || !f.apart):
		lineBreak()
	case p.held, f.prompt != nil && m.card.shownAt.IsZero():
	case f.typedInto:
		f.typedInto, f.problem = false, "That looked like a word typed into the wrong window. If you do mean it, press Enter again."
	default:
		m.decide(p, func() { f.send(m) }, lineBreak)
	}
}

func (f *form) send(m *model) {
	m.form = nil
	if err := f.submit(f.field.value()); err != nil {
		m.form, f.problem = f, err.Error()
		return
	}
	delete(m.drafts, f.draft)
}

func (f *form) leave(m *model) {
	if m.form = nil; f.draft != "" && !f.secret && !f.grants {
		m.drafts[f.draft] = f.field.value()
	}
	if f.onChange != nil {
		f.onChange("")
	}
}

func (f *form) toEditor(m *model) {
	m.editOutside(f.field.value(), func(value string) {
		if f.fromEditor != nil {
			m.form = nil
			f.fromEditor(value)
			return
		}
		earlier := f.field
		f.field = newField("")
		if err := f.field.insert(value); err != nil {
			f.field, f.problem = earlier, err.Error()
		}
	})
}

// lines lays the form out in at most so many lines. The field comes first.
func (f *form) lines(s *scene, w, most int) []string {
	var below []string
	if len(f.choices) > 0 {
		below = append(below, f.choiceLine(s, w))
	}
	if f.problem != "" {
		below = append(below, text.Wrap(s.th.Failed.Paint(s.th.Glyphs.Warning+" "+short(f.problem)), w)...)
	} else if f.note != "" {
		below = append(below, text.Cut(s.th.Dim.Paint(f.note), w, s.th.Glyphs.Ellipsis))
	}
	below = below[:clamp(most-2, 0, len(below))]

	label := f.label + " " + s.th.Glyphs.Separator + " "
	indent := text.Width(label)
	lines, hidden := f.field.lines(s, w-indent, max(most-len(below)-1, 1), f.secret)
	for i := range lines {
		lines[i], label = s.th.Accent.Paint(label)+lines[i], text.Spaces(indent)
	}
	more := ""
	if hidden > 0 {
		more = s.moreLines(hidden)
	}
	lines = append(append(lines, below...), s.spread(s.hintLine(f.hints(s), w-text.Width(more)-1), more, w))
	return lines[:min(len(lines), max(most, 1))]
}

// choiceLine starts late enough for the chosen one to show.
func (f *form) choiceLine(s *scene, w int) string {
	g := &s.th.Glyphs
	parts := make([]string, len(f.choices))
	for i, choice := range f.choices {
		if parts[i] = s.th.Dim.Paint(g.RadioOff + " " + short(choice)); i == f.chosen {
			parts[i] = s.th.Strong.Paint(g.RadioOn + " " + short(choice))
		}
	}
	label, from := s.th.Accent.Paint(f.choosing+" "+g.Separator+" "), 0
	for from < f.chosen && text.Width(label+strings.Join(parts[from:f.chosen+1], "  ")) >= w {
		from++
	}
	return text.Cut(label+strings.Join(parts[from:], "  "), w, g.Ellipsis)
}

func (f *form) hints(s *scene) []hint {
	hints := []hint{{"enter", f.verb}, {"esc", "cancel"}}
	if len(f.choices) > 0 {
		hints = append(hints, hint{"tab", "choose"})
	}
	if len(f.history) > 0 {
		hints = append(hints, hint{s.th.Glyphs.Up, "earlier"})
	}
	if !f.oneLine && !f.secret {
		hints = append(hints, hint{"ctrl+j", "new line"}, hint{"ctrl+g", "$EDITOR"})
	}
	return hints
}

func (f *form) drawBox(s *scene, w, maxHeight int) []string {
	body := f.lines(s, w-boxMargin, max(maxHeight-2, 2))
	return s.paneBox(f.title, true).draw(s, body, w, len(body)+2)
}
