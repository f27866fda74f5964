package ui

import (
	"fmt"
	"strings"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// boxMargin is the width that a box's edges and padding take.
const boxMargin = 4

// A box is a frame with labels in its edges. Lip Gloss would draw the same at
// six times the cost.
type box struct {
	// title and status are at the top left and right, and note at the bottom right.
	title, status, note string
	edge                theme.Style
}

// draw returns exactly h lines of exactly w cells.
func (b box) draw(s *scene, body []string, w, h int) []string {
	g, side := &s.th.Glyphs, b.edge.Paint(s.th.Glyphs.Vertical)
	lines := append(make([]string, 0, h), b.rule(g, g.TopLeft, b.title, b.status, g.TopRight, w))
	for i := range h - 2 {
		line := ""
		if i < len(body) {
			line = body[i]
		}
		lines = append(lines, side+" "+text.Fit(line, w-boxMargin)+" "+side)
	}
	return append(lines, b.rule(g, g.BottomLeft, "", b.note, g.BottomRight, w))
}

func (b box) rule(g *theme.Glyphs, corner, left, right, end string, w int) string {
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
	return b.edge.Paint(corner) + left + b.edge.Paint(fill) + right + b.edge.Paint(end)
}

// spread puts right at the right end of a line of w cells, and cuts left to fit.
func (s *scene) spread(left, right string, w int) string {
	room := w - text.Width(right)
	if right == "" || room < 0 {
		return text.Cut(left, w, s.th.Glyphs.Ellipsis)
	}
	return text.Fit(text.Cut(left, room-1, s.th.Glyphs.Ellipsis), room) + right
}

func alignRight(styled string, w int) string { return text.Spaces(w-text.Width(styled)) + styled }

// dots joins the parts that are there.
func (s *scene) dots(parts ...string) string {
	var line string
	for _, part := range parts {
		if line != "" && part != "" {
			line += s.th.Dim.Paint(" " + s.th.Glyphs.Dot + " ")
		}
		line += part
	}
	return line
}

// listLine cuts a line of a list to fit, and marks it if it is selected.
func (s *scene) listLine(line string, w int, selected bool) string {
	if line = text.Cut(line, w, s.th.Glyphs.Ellipsis); selected {
		return s.th.Select(text.Fit(line, w))
	}
	return line
}

func (s *scene) highlight(line string) string {
	if s.query == "" {
		return line
	}
	return text.Highlight(line, s.query, s.th.Match.Open, s.th.Match.Close)
}

func (s *scene) moreLines(n int) string {
	return s.th.Dim.Paint(s.th.Glyphs.Ellipsis + " " + text.Count(n, "more line"))
}

// statusLook returns the glyph and the style of a state.
func (s *scene) statusLook(status journal.Status) (string, theme.Style) {
	switch g := &s.th.Glyphs; status {
	case journal.Running:
		return g.Running, s.th.Running
	case journal.Waiting:
		return g.Waiting, s.th.Waiting
	case journal.Done:
		return g.Done, s.th.Done
	case journal.Failed:
		return g.Failed, s.th.Failed
	case journal.Stopped:
		return g.Stopped, s.th.Stopped
	case journal.Interrupted:
		return g.Interrupted, s.th.Warning
	default:
		return g.Queued, s.th.Dim
	}
}

func (s *scene) glyph(status journal.Status) string {
	glyph, style := s.statusLook(status)
	return style.Paint(glyph)
}

// A hint is a key and what it does.
type hint struct{ key, does string }

// hint returns the hint of an action, in other words if any are given.
func (s *scene) hint(action keys.Action, words ...any) hint {
	h := hint{s.keys.Key(action), s.keys.Hint(action)}
	if len(words) > 0 {
		h.does = fmt.Sprint(words...)
	}
	return h
}

// pair is one hint for two opposite actions.
func (s *scene) pair(first, second keys.Action, does string) hint {
	g := &s.th.Glyphs
	arrows := strings.NewReplacer("up", g.Up, "down", g.Down, "left", g.Left, "right", g.Right)
	a, b := s.keys.Key(first), s.keys.Key(second)
	if both := arrows.Replace(a + b); text.Width(both) == 2 && !isLetter(a) {
		return hint{both, does}
	}
	return hint{a + "/" + b, does}
}

// hintLines lays hints out in as many lines as they need.
func (s *scene) hintLines(hints []hint, w int) []string {
	const gap = "  "
	lines, used := []string{""}, 0
	for _, h := range hints {
		if h.key == "" {
			continue
		}
		label := text.Cut(s.th.Accent.Paint(h.key)+" "+s.th.Dim.Paint(h.does), w, s.th.Glyphs.Ellipsis)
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

// hintLine is as many of the hints as fit on one line.
func (s *scene) hintLine(hints []hint, w int) string { return s.hintLines(hints, w)[0] }
