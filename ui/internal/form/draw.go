package form

import (
	"strings"

	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Lines lays the form out in at most so many lines. The field comes first.
func (f *Form) Lines(vc *view.Context, w, most int) []string {
	var below []string
	if len(f.Choices) > 0 {
		below = append(below, f.choiceLine(vc, w))
	}
	if f.problem != "" {
		below = append(below, text.Wrap(vc.Theme.Failed.Paint(vc.Theme.Glyphs.Warning+" "+text.Short(f.problem)), w)...)
	} else if f.Note != "" {
		below = append(below, text.Cut(vc.Theme.Dim.Paint(f.Note), w, vc.Theme.Glyphs.Ellipsis))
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
	}
	lines = append(append(lines, below...), vc.Spread(vc.HintLine(f.hints(vc), w-text.Width(more)-1), more, w))
	return lines[:min(len(lines), max(most, 1))]
}

// choiceLine starts late enough for the chosen one to show.
func (f *Form) choiceLine(vc *view.Context, w int) string {
	g := &vc.Theme.Glyphs
	parts := make([]string, len(f.Choices))
	for i, choice := range f.Choices {
		if parts[i] = vc.Theme.Dim.Paint(g.RadioOff + " " + text.Short(choice)); i == f.Chosen {
			parts[i] = vc.Theme.Strong.Paint(g.RadioOn + " " + text.Short(choice))
		}
	}
	label, from := vc.Theme.Accent.Paint(f.Choosing+" "+g.Separator+" "), 0
	for from < f.Chosen && text.Width(label+strings.Join(parts[from:f.Chosen+1], "  ")) >= w {
		from++
	}
	return text.Cut(label+strings.Join(parts[from:], "  "), w, g.Ellipsis)
}

func (f *Form) hints(vc *view.Context) []view.Hint {
	hints := []view.Hint{{Key: "enter", Does: f.Verb}, {Key: "esc", Does: "cancel"}}
	if len(f.Choices) > 0 {
		hints = append(hints, view.Hint{Key: "tab", Does: "choose"})
	}
	if len(f.history) > 0 {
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
	return vc.PaneBox(f.Title, true).Draw(vc, body, w, len(body)+2)
}
