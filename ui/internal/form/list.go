package form

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/tty/guard"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// listHeight is the most suggestions that show at once.
const listHeight = 6

// A list is what the operator has done with the suggestions for one text.
type list struct {
	typed         string
	window        view.Window
	moved, hidden bool
}

// listShows starts the list afresh if the text has changed.
func (f *Form) listShows() bool {
	if len(f.Completion.Suggestions) == 0 {
		return false
	}
	typed := f.field.beforeCursor()
	if typed != f.list.typed {
		f.list = list{typed: typed}
	}
	f.list.window.Length = len(f.Completion.Suggestions)
	f.list.window.Move(0)
	return !f.list.hidden && strings.HasSuffix(typed, f.Completion.Word)
}

// hideList keeps the suggestions from taking the arrows and Esc, until the text changes.
func (f *Form) hideList() { f.list = list{typed: f.field.beforeCursor(), hidden: true} }

// listKey reports whether the key was one for the suggestions.
func (f *Form) listKey(p guard.Press) bool {
	if !f.listShows() {
		return false
	}
	switch w := &f.list.window; {
	case p.Name == "tab" && !p.Chained:
		f.complete()
	case p.Name == "up", p.Name == "shift+tab":
		w.Cursor, f.list.moved = (w.Cursor+w.Length-1)%w.Length, true
	case p.Name == "down":
		w.Cursor, f.list.moved = (w.Cursor+1)%w.Length, true
	case p.Name == "esc":
		f.hideList()
	default:
		return false
	}
	return true
}

// enterCompletes leaves Enter to send a word that merely looks like the start of a suggestion.
func (f *Form) enterCompletes() bool {
	whole := slices.ContainsFunc(f.Completion.Suggestions, func(s view.Suggestion) bool { return s.Text == f.Completion.Word })
	return f.listShows() && (f.list.moved || f.Completion.Required && !whole)
}

func (f *Form) complete() {
	for range f.Completion.Word {
		f.field.edit(tea.KeyMsg{Type: tea.KeyBackspace})
	}
	chosen := f.Completion.Suggestions[f.list.window.Cursor].Text
	if !strings.HasSuffix(chosen, "/") {
		chosen += " "
	}
	f.insert(chosen)
	f.Completion = view.Completion{}
}

func (f *Form) listLines(vc *view.Context, w, most int) []string {
	from, to := f.list.window.FitCursor(len(f.Completion.Suggestions), view.Clamp(most, 1, listHeight))
	shown, column := f.Completion.Suggestions[from:to], 0
	for _, s := range shown {
		column = max(column, min(text.Width(text.Short(s.Text)), w/3))
	}
	var lines []string
	for i, s := range shown {
		line := text.Short(s.Text)
		line += text.Spaces(column-text.Width(line)) + "  " + vc.Theme.Dim.Paint(text.Short(s.Note))
		if from+i == f.list.window.Cursor {
			lines = append(lines, vc.ListLine(vc.Theme.Glyphs.Closed+" "+line, w, true))
		} else {
			lines = append(lines, vc.ListLine("  "+line, w, false))
		}
	}
	return lines
}
