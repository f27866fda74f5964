// Package render turns what agents say and do into lines for the screen.
//
// Every method takes raw, untrusted text and a width. The lines it returns are
// safe to print, close their own styles and are no wider than that width. What
// is too long wraps and is never cut, and in a command, a change, a path or
// JSON a character that could not be seen is spelled out. Nothing here reads
// the disk, so a replay looks as the run did.
package render

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// With fewer cells than this left beside a margin, the margin goes.
const minBody = 4

// A Renderer draws in one theme, for one case.
type Renderer struct {
	Theme *theme.Theme
	// Workspace is the folder that paths inside it are shown relative to.
	Workspace string
}

// Plain shows text as it stands, less its final line breaks.
func (r Renderer) Plain(s string, w int) []string {
	return r.output(s, w, r.Theme.Text.Paint)
}

// Plan shows a to-do list.
func (r Renderer) Plan(steps []drivers.Step, w int) []string {
	var lines []string
	for _, step := range steps {
		mark, style := r.stepLook(step)
		lines = append(lines, text.Hang(mark+" ", style.Paint(text.Line(step.Text)), w)...)
	}
	return r.within(lines, w)
}

// Step shows the start of a step on one line of any width.
func (r Renderer) Step(step drivers.Step) string {
	mark, style := r.stepLook(step)
	return mark + " " + style.Paint(text.Short(step.Text))
}

func (r Renderer) stepLook(step drivers.Step) (mark string, style theme.Style) {
	switch th := r.Theme; {
	case step.Done:
		return th.Done.Paint(th.Glyphs.Done), th.Dim
	case step.Active:
		return th.Running.Paint(th.Glyphs.Running), th.Strong
	default:
		return th.Dim.Paint(th.Glyphs.Queued), th.Text
	}
}

// output cleans and wraps text, and leaves the colours of each line to paint.
func (r Renderer) output(s string, w int, paint func(line string) string) []string {
	var lines []string
	for line := range strings.Lines(strings.TrimRight(text.Clean(s), "\n")) {
		lines = append(lines, text.Wrap(paint(strings.TrimSuffix(line, "\n")), w)...)
	}
	return r.within(lines, w)
}

// exact paints raw text in which every character matters.
func (r Renderer) exact(style theme.Style, s string) string {
	return style.Over(text.Marked(s, r.Theme.Hidden.Open, r.Theme.Hidden.Close))
}

// exactLine is exact for a name, in which a line break is as odd as any control.
func (r Renderer) exactLine(style theme.Style, s string) string {
	parts := strings.Split(s, "\n")
	for i, part := range parts {
		parts[i] = r.exact(style, part)
	}
	return strings.Join(parts, r.Theme.Hidden.Paint("^J"))
}

// relative shortens a path inside the workspace. It resolves nothing: past a
// symbolic link, ".." may lead anywhere, so such a path stays as it was given.
func (r Renderer) relative(path string) string {
	if r.Workspace == "" {
		return path
	}
	root := filepath.Clean(r.Workspace)
	rest, inside := strings.CutPrefix(path, root+"/")
	switch {
	case path == root || inside && rest == "":
		return "."
	case !inside || rest[0] == '/' || rest[0] == '~' || slices.Contains(strings.Split(rest, "/"), ".."):
		return path
	}
	return rest
}

// code wraps one line of code after a margin. The pieces that follow have a
// mark in the margin, so that they cannot pass for lines of their own.
func (r Renderer) code(margin, line string, w int) []string {
	width := text.Width(margin)
	if width+len(line) <= w {
		return []string{margin + line}
	}
	continued := text.Spaces(width-2) + r.Theme.Dim.Paint(r.Theme.Glyphs.Continued) + " "
	return hang(margin, continued, line, w, text.WrapExact)
}

// hang wraps styled text beside two margins of one width: first on the first
// line, and rest on the others.
func hang(first, rest, body string, w int, wrap func(string, int) []string) []string {
	room := w - text.Width(first)
	if room < minBody {
		return wrap(first+body, w)
	}
	return indent(first, rest, wrap(body, room))
}

func indent(first, rest string, lines []string) []string {
	for i := range lines {
		lines[i] = first + lines[i]
		first = rest
	}
	return lines
}

// within covers the one thing that wrapping cannot: a pane too narrow for a
// single wide character.
func (r Renderer) within(lines []string, w int) []string {
	if w < minBody {
		for i, line := range lines {
			lines[i] = text.Cut(line, w, r.Theme.Glyphs.Ellipsis)
		}
	}
	return lines
}

// splitStyled splits painted text at its line breaks, with styles carried over.
func splitStyled(s string) []string { return text.WrapExact(s, 2*len(s)) }
