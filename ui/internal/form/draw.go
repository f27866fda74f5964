package form

import (
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Lines lays the form out in at most so many lines. The field comes first.
func (f *Form) Lines(vc *view.Context, w, most int) []string {
	if f.NoField {
		return f.choiceList(vc, w, most)
	} else if f.Fieldset != nil {
		return f.Fieldset.Lines(vc, func(w, most int) []string {
			lines, _ := f.field.lines(vc, w, most, f.Secret)
			return lines
		}, f.problem, w, most)
	}
	var below []string
	if len(f.Choices) > 0 {
		label := vc.Theme.Accent.Paint(f.Choosing + " " + vc.Theme.Glyphs.Separator + " ")
		below = append(below, label+vc.ChoiceLine(f.Choices, f.Chosen, w-text.Width(label)))
	}
	if f.listShows() && f.problem == "" {
		below = append(below, f.listLines(vc, w, most-2-len(below))...)
	} else {
		below = append(below, f.remark(vc, w)...)
	}
	below = below[:view.Clamp(most-2, 0, len(below))]

	label := f.Label + " " + vc.Theme.Glyphs.Separator + " "
	indent := text.Width(label)
	lines, hidden := f.field.lines(vc, w-indent, max(most-len(below)-1, 1), f.Secret)
	for i := range lines {
		lines[i], label = vc.Theme.Accent.Paint(label)+lines[i], text.Spaces(indent)
	}
	more := ""
	if hidden > 0 {
		more = vc.MoreLines(hidden)
	} else if f.listShows() {
		more = vc.Theme.Dim.Over(f.list.window.Hidden(vc))
	}
	lines = append(append(lines, below...), vc.Spread(vc.HintLine(f.hints(vc), w-text.Width(more)-1), more, w))
	return lines[:min(len(lines), max(most, 1))]
}

// remark is what has gone wrong, or else the note.
func (f *Form) remark(vc *view.Context, w int) []string {
	switch {
	case f.problem != "":
		return text.Wrap(vc.Theme.Failed.Paint(vc.Theme.Glyphs.Warning+" "+text.Short(f.problem)), w)
	case f.Note != "":
		return text.Wrap(vc.Theme.Dim.Paint(f.Note), w)
	}
	return nil
}

// choiceList is the whole of a form that has no field.
func (f *Form) choiceList(vc *view.Context, w, most int) []string {
	var lines []string
	window := view.Window{Cursor: f.Chosen}
	for i, to := window.FitCursor(len(f.Choices), max(most-1, 1)); i < to; i++ {
		lines = append(lines, text.Cut(vc.Choice(f.Choices[i], i == f.Chosen), w, vc.Theme.Glyphs.Ellipsis))
	}
	remark := f.remark(vc, w)
	lines = append(lines, remark[:view.Clamp(most-1-len(lines), 0, len(remark))]...)
	return append(lines, vc.HintLine([]view.Hint{arrows(vc), {Key: "enter", Does: f.Verb}, {Key: "esc", Does: "cancel"}}, w))
}

func arrows(vc *view.Context) view.Hint {
	return view.Hint{Key: vc.Theme.Glyphs.Up + vc.Theme.Glyphs.Down, Does: "choose"}
}

func (f *Form) hints(vc *view.Context) []view.Hint {
	hints := []view.Hint{{Key: "enter", Does: f.Verb}, {Key: "esc", Does: "cancel"}}
	if f.listShows() {
		return []view.Hint{{Key: "tab", Does: "complete"}, arrows(vc), {Key: "esc", Does: "hide these"}}
	} else if f.Stays {
		hints[1].Does = "close"
	}
	if hints = append(hints, f.Hints...); len(f.Choices) > 0 {
		hints = append(hints, view.Hint{Key: "tab", Does: "choose"})
	}
	if len(f.Earlier)+len(f.memory.histories[f.History]) > 0 {
		hints = append(hints, view.Hint{Key: vc.Theme.Glyphs.Up, Does: "earlier"})
	}
	if !f.OneLine && !f.Secret {
		hints = append(hints, view.Hint{Key: "ctrl+j", Does: "new line"}, view.Hint{Key: "ctrl+g", Does: "$EDITOR"})
	}
	return hints
}

// Draw returns the form in a box of its own.
func (f *Form) Draw(vc *view.Context, w, maxHeight int) []string {
	body := f.Lines(vc, w-view.BoxMargin, max(maxHeight-2, 2))
	box := vc.PaneBox(f.Title, true)
	box.Status = vc.Theme.Dim.Paint(text.Short(f.Status))
	return box.Draw(vc, body, w, len(body)+2)
}
