package view

import (
	"strings"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// BoxMargin is the width that a box's edges and padding take.
const BoxMargin = 4

// A Box is a frame with labels in its edges. Lip Gloss would draw the same at
// six times the cost.
type Box struct {
	// Title and Status are at the top left and right, and Note at the bottom right.
	Title, Status, Note string
	Edge                theme.Style
}

// Draw returns exactly h lines of exactly w cells.
func (b Box) Draw(vc *Context, body []string, w, h int) []string {
	g, side := &vc.Theme.Glyphs, b.Edge.Paint(vc.Theme.Glyphs.Vertical)
	lines := append(make([]string, 0, h), b.rule(g, g.TopLeft, b.Title, b.Status, g.TopRight, w))
	for i := range h - 2 {
		line := ""
		if i < len(body) {
			line = body[i]
		}
		lines = append(lines, side+" "+text.Fit(line, w-BoxMargin)+" "+side)
	}
	return append(lines, b.rule(g, g.BottomLeft, "", b.Note, g.BottomRight, w))
}

func (b Box) rule(g *theme.Glyphs, corner, left, right, end string, w int) string {
	label := func(label string, room int) string {
		if label == "" || room < 4 {
			return ""
		}
		return " " + text.Cut(label, room-2, g.Ellipsis) + " "
	}
	left = label(left, w-2)
	if text.Width(right)+3 > w-2-text.Width(left) {
		right = ""
	}
	right = label(right, w-2)
	fill := strings.Repeat(g.Horizontal, max(w-2-text.Width(left)-text.Width(right), 0))
	return b.Edge.Paint(corner) + left + b.Edge.Paint(fill) + right + b.Edge.Paint(end)
}

// Spread puts right at the right end of a line of w cells, and cuts left to fit.
func (vc *Context) Spread(left, right string, w int) string {
	room := w - text.Width(right)
	if right == "" || room < 0 {
		return text.Cut(left, w, vc.Theme.Glyphs.Ellipsis)
	}
	return text.Fit(text.Cut(left, room-1, vc.Theme.Glyphs.Ellipsis), room) + right
}

// Beside joins two blocks of the same height, line by line. It reuses left.
func Beside(left, right []string) []string {
	for i, line := range right {
		left[i] += line
	}
	return left
}

// Choice paints raw text as one of several to choose from.
func (vc *Context) Choice(label string, chosen bool) string {
	if chosen {
		return vc.Theme.Strong.Paint(vc.Theme.Glyphs.RadioOn + " " + text.Short(label))
	}
	return vc.Theme.Dim.Paint(vc.Theme.Glyphs.RadioOff + " " + text.Short(label))
}

// ChoiceLine puts choices in w cells, and starts late enough for the chosen one to show.
func (vc *Context) ChoiceLine(labels []string, chosen, w int) string {
	parts := make([]string, len(labels))
	for i, label := range labels {
		parts[i] = vc.Choice(label, i == chosen)
	}
	from := 0
	for from < chosen && text.Width(strings.Join(parts[from:chosen+1], "  ")) >= w {
		from++
	}
	return text.Cut(strings.Join(parts[from:], "  "), w, vc.Theme.Glyphs.Ellipsis)
}

// Dots joins the parts that are there.
func (vc *Context) Dots(parts ...string) string {
	var line string
	for _, part := range parts {
		if line != "" && part != "" {
			line += vc.Theme.Dim.Paint(" " + vc.Theme.Glyphs.Dot + " ")
		}
		line += part
	}
	return line
}

// ListLine cuts a line of a list to fit, and marks it if it is selected.
func (vc *Context) ListLine(line string, w int, selected bool) string {
	if line = text.Cut(line, w, vc.Theme.Glyphs.Ellipsis); selected {
		return vc.Theme.Select(text.Fit(line, w))
	}
	return line
}

// Highlight marks the hits of the search in a line.
func (vc *Context) Highlight(line string) string {
	if vc.Query == "" {
		return line
	}
	return text.Highlight(line, vc.Query, vc.Theme.Match.Open, vc.Theme.Match.Close)
}

// MoreLines counts lines that are left out.
func (vc *Context) MoreLines(n int) string {
	return vc.Theme.Dim.Paint(vc.Theme.Glyphs.Ellipsis + " " + text.Count(n, "more line"))
}

// StatusLook returns the glyph and the style of a state.
func (vc *Context) StatusLook(status journal.Status) (string, theme.Style) {
	switch g := &vc.Theme.Glyphs; status {
	case journal.Running:
		return g.Running, vc.Theme.Running
	case journal.Waiting:
		return g.Waiting, vc.Theme.Waiting
	case journal.Idle:
		return g.YourTurn, vc.Theme.Accent
	case journal.Done:
		return g.Done, vc.Theme.Done
	case journal.Failed:
		return g.Failed, vc.Theme.Failed
	case journal.Stopped:
		return g.Stopped, vc.Theme.Stopped
	case journal.Interrupted:
		return g.Interrupted, vc.Theme.Warning
	default:
		return g.Queued, vc.Theme.Dim
	}
}

// Glyph returns the painted glyph of a state.
func (vc *Context) Glyph(status journal.Status) string {
	glyph, style := vc.StatusLook(status)
	return style.Paint(glyph)
}

// PaneBox returns the frame of a pane.
func (vc *Context) PaneBox(title string, focused bool) Box {
	if focused {
		return Box{Title: vc.Theme.Strong.Over(title), Edge: vc.Theme.Focus}
	}
	return Box{Title: title, Edge: vc.Theme.Border}
}

// Sections joins those blocks of lines that are there, a blank line apart.
func Sections(blocks ...[]string) []string {
	var lines []string
	for _, block := range blocks {
		if len(lines) > 0 && len(block) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, block...)
	}
	return lines
}

// Section puts a heading over lines, if there are any.
func (vc *Context) Section(heading string, lines []string) []string {
	if len(lines) == 0 || len(lines) == 1 && lines[0] == "" {
		return nil
	}
	return append([]string{vc.Theme.Heading.Paint(heading)}, lines...)
}

// Statuses lists the states in the order in which they matter.
var Statuses = []journal.Status{
	journal.Running, journal.Waiting, journal.Idle, journal.Done, journal.Failed, journal.Stopped, journal.Interrupted, journal.Queued,
}

// Renderer returns a renderer that shortens the paths in a case's workspace.
func (vc *Context) Renderer(c *state.Case) render.Renderer {
	return render.Renderer{Theme: vc.Theme, Workspace: c.Workspace.Dir}
}
