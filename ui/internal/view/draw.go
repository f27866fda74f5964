package view

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/keys"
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

// A Hint is a key and what it does.
type Hint struct{ Key, Does string }

// Hint returns the hint of an action, in other words if any are given.
func (vc *Context) Hint(action keys.Action, words ...any) Hint {
	h := Hint{vc.Keys.Key(action), vc.Keys.Hint(action)}
	if len(words) > 0 {
		h.Does = fmt.Sprint(words...)
	}
	return h
}

// NewHint says what the key for something new starts on this screen.
func (vc *Context) NewHint() Hint {
	if vc.StartsConversations() {
		return vc.Hint(keys.NewCase, "new conversation")
	}
	return vc.Hint(keys.NewCase)
}

// Pair is one hint for two opposite actions.
func (vc *Context) Pair(first, second keys.Action, does string) Hint {
	g := &vc.Theme.Glyphs
	arrows := strings.NewReplacer("up", g.Up, "down", g.Down, "left", g.Left, "right", g.Right)
	a, b := vc.Keys.Key(first), vc.Keys.Key(second)
	if a == "" || b == "" {
		return Hint{a + b, does}
	}
	if both := arrows.Replace(a + b); text.Width(both) == 2 && !strings.ContainsFunc(both, unicode.IsLetter) {
		return Hint{both, does}
	}
	return Hint{a + "/" + b, does}
}

// HintLines lays hints out in as many lines as they need.
func (vc *Context) HintLines(hints []Hint, w int) []string {
	const gap = "  "
	lines, used := []string{""}, 0
	for _, h := range hints {
		if h.Key == "" {
			continue
		}
		label := text.Cut(vc.Theme.Accent.Paint(h.Key)+" "+vc.Theme.Dim.Paint(h.Does), w, vc.Theme.Glyphs.Ellipsis)
		width := text.Width(label)
		switch {
		case used == 0:
			lines[0], used = label, width
		case used+len(gap)+width > w:
			lines, used = append(lines, label), width
		default:
			lines[len(lines)-1] += gap + label
			used += len(gap) + width
		}
	}
	return lines
}

// HintLine is as many of the hints as fit on one line.
func (vc *Context) HintLine(hints []Hint, w int) string { return vc.HintLines(hints, w)[0] }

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

// Renderer returns one that shortens the paths in a case's workspace.
func (vc *Context) Renderer(c *state.Case) render.Renderer {
	return render.Renderer{Theme: vc.Theme, Workspace: c.Workspace.Dir}
}
