// Package form is the text field, on the card or in a box of its own.
package form

import (
	"cmp"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/ui/internal/tty/guard"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A Form is a [view.Form] that is open.
type Form struct {
	*view.Form
	memory *Memory

	field   *field
	history history
	list    list
	problem string
	// apart is set once a key has come apart from the one that opened the form,
	// and pasting while the lines of a paste come in as plain keys.
	apart, pasting bool

	// openedAt is the time of the key that opened the form, if a key did.
	openedAt time.Time
	// doubted is set if that key had others round it, as for someone who types
	// "exit" into the wrong window. askedAgain is set while the last key was an
	// Enter that said so.
	doubted, askedAgain bool
}

// Open starts a form on its draft, if it has one. by is the key that opened it, or nil.
func (m *Memory) Open(spec *view.Form, by *guard.Press) *Form {
	f := &Form{Form: spec, memory: m, field: newField(cmp.Or(m.drafts[spec.Draft], spec.Start))}
	f.hideList()
	if m.latest = f; by != nil {
		f.openedAt, f.doubted = by.At, by.Typing
	}
	return f
}

// Value returns the text in the field.
func (f *Form) Value() string { return f.field.value() }

// Refresh lets the form's owner bring it up to date, before a frame.
func (f *Form) Refresh(vc *view.Context) view.Request {
	if f.Update == nil {
		return nil
	}
	before := f.Note + f.Status
	request := f.Update(vc, f.field.beforeCursor())
	// What kept the text from being sent may have passed.
	if f.Note+f.Status != before && !f.askedAgain {
		f.problem = ""
	}
	return request
}

// Orphan keeps a form open after its prompt has gone. Closing it would hand
// the rest of what is being typed to the next card.
func (f *Form) Orphan() {
	f.Form = &view.Form{
		Title: "That prompt no longer waits", Label: f.Label, Verb: "close", Secret: f.Secret, Harmless: true,
		Note: "It was answered elsewhere, withdrawn or timed out, so nothing will be sent.",
	}
}

// An Outcome is what a key asks of the form's owner.
type Outcome int

// The outcomes.
const (
	Stay Outcome = iota
	Closed
	// Send is an Enter. It still has to pass the guard, and else is a [Form.LineBreak].
	Send
	OpenEditor
	// PageUp and PageDown are for what shows behind the form.
	PageUp
	PageDown
)

// Key takes a key or a paste.
func (f *Form) Key(msg tea.KeyMsg, p guard.Press) Outcome {
	afterEnter := f.pasting && p.Chained && p.Previous == "enter"
	if !msg.Paste && (p.IsText() || p.Name == "enter") && p.At.Sub(f.openedAt) < guard.Pause {
		f.doubted = true
	}
	if f.askedAgain = f.askedAgain && p.Name == "enter"; !p.Chained {
		f.apart, f.pasting, f.problem = true, false, ""
	}
	switch choices := len(f.Choices); {
	case f.NoField && p.Name != "esc" && p.Name != "enter":
		f.choose(p.Name)
	case f.listKey(p):
	case msg.Type == tea.KeyRunes && !msg.Alt, msg.Type == tea.KeySpace:
		f.insert(string(msg.Runes))
	case p.Name == "esc":
		f.leave()
		return Closed
	case p.Name == "enter":
		return f.enter(p)
	case p.Name == "ctrl+c":
		f.field = newField("")
	case p.Name == "ctrl+j" && afterEnter: // the second half of a CRLF
	case p.Name == "ctrl+j", p.Name == "alt+enter":
		f.insert("\n")
	case p.Name == "tab" && p.Chained && choices == 0:
		f.insert("\t")
	case p.Name == "tab" && choices > 0:
		f.Chosen = (f.Chosen + 1) % choices
	case p.Name == "shift+tab" && choices > 0:
		f.Chosen = (f.Chosen + choices - 1) % choices
	case p.Name == "up" && f.field.onFirstRow() && f.recall(-1):
	case p.Name == "down" && f.field.onLastRow() && f.recall(1):
	case p.Name == "pgup":
		return PageUp
	case p.Name == "pgdown":
		return PageDown
	case p.Name == "ctrl+g" && !f.Secret && !f.OneLine:
		return OpenEditor
	default:
		f.field.edit(msg)
	}
	if f.OnChange != nil {
		f.OnChange(f.Value())
	}
	return Stay
}

func (f *Form) insert(s string) {
	if f.OneLine {
		s = strings.NewReplacer("\r", "", "\n", " ").Replace(s)
	}
	if err := f.field.insert(s); err != nil {
		f.problem = err.Error()
	}
}

// choose moves through the choices of a form that has no field.
func (f *Form) choose(key string) {
	step := map[string]int{"up": -1, "k": -1, "shift+tab": -1, "down": 1, "j": 1, "tab": 1}[key]
	if n := len(f.Choices); n > 0 {
		f.Chosen = (f.Chosen + n + step) % n
	}
}

// enter sends the form, unless it is a line break in a paste that the terminal
// did not bracket. Such a paste of several lines makes one unsent draft.
func (f *Form) enter(p guard.Press) Outcome {
	switch {
	case p.AmidLines, p.Burst && f.Grants, p.Chained && (f.pasting || !f.apart):
		f.LineBreak()
	case f.enterCompletes():
		f.complete()
	case f.doubted && !f.Harmless && (!f.askedAgain || p.Again):
		f.askedAgain, f.problem = true, "That looked like typing meant for another window. If you do mean it, press Enter again."
	case !p.Held:
		return Send
	}
	return Stay
}

// LineBreak takes an Enter that has turned out to be part of a paste.
func (f *Form) LineBreak() {
	if f.pasting = true; !f.NoField {
		f.insert("\n")
	}
}

// Finish submits the text, and empties the field. If that is not accepted, the form says why and stays open.
func (f *Form) Finish(vc *view.Context) (request view.Request, accepted bool) {
	if f.Submit != nil {
		var err error
		if request, err = f.Submit(vc, f.Value()); err != nil {
			f.problem = err.Error()
			return nil, false
		}
	}
	delete(f.memory.drafts, f.Draft)
	f.memory.remember(f.History, f.Value())
	f.field, f.history, f.doubted = newField(""), history{}, false
	return request, true
}

// keepDraft keeps the text for the next form of the same draft.
func (f *Form) keepDraft() {
	if f.keepsDraft() {
		f.memory.drafts[f.Draft] = f.Value()
	}
}

func (f *Form) keepsDraft() bool { return f.Draft != "" && !f.Secret && !f.Grants }

// Restorer returns what brings back the text that is in the field now, should
// it be submitted and then refused.
func (f *Form) Restorer() func() {
	sent := f.Value()
	return func() {
		if f.keepsDraft() {
			f.memory.restore(f.Draft, sent)
		}
	}
}

func (f *Form) leave() {
	if f.keepDraft(); f.OnChange != nil {
		f.OnChange("")
	}
}

// Replace puts other text in the field, if it fits.
func (f *Form) Replace(value string) {
	replacement := newField("")
	if err := replacement.insert(value); err != nil {
		f.problem = err.Error()
		return
	}
	f.field, f.problem = replacement, ""
}
