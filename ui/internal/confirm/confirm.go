// Package confirm draws the question that comes before what cannot be undone.
package confirm

import (
	"slices"
	"strings"

	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Draw returns the question in its box. One that is too long scrolls in the window.
func Draw(vc *view.Context, c *view.Confirm, window *view.Window, w, maxHeight int) []string {
	inner := w - view.BoxMargin
	var lines []string
	for _, line := range c.Lines {
		lines = append(lines, text.Wrap(text.Line(line), inner)...)
	}
	for line := range strings.Lines(strings.Join(c.Quoted, "\n")) {
		for _, part := range text.WrapExact(text.Marked(strings.TrimSuffix(line, "\n"), vc.Theme.Hidden.Open, vc.Theme.Hidden.Close), inner-2) {
			lines = append(lines, "  "+part)
		}
	}
	hints := []view.Hint{{Key: "enter", Does: c.Verb}}
	if key := vc.Keys.Key(c.Action); key != "" && !c.Grants {
		hints[0].Key += " or " + key
	}
	if c.Or != nil {
		hints = append(hints, view.Hint{Key: c.Or.Key, Does: c.Or.Verb})
	}
	foot := vc.HintLines(append(hints, view.Hint{Key: "any other key", Does: "cancel"}), inner)
	from, to := window.Fit(len(lines), max(maxHeight-2-len(foot), 1))
	body := slices.Concat(lines[from:to], foot)

	box := view.Box{Title: vc.Theme.Warning.Paint(vc.Theme.Glyphs.Warning + " Are you sure?"), Edge: vc.Theme.Warning}
	if hidden := window.Hidden(vc); hidden != "" {
		box.Note = vc.Dots(vc.Theme.Warning.Over(hidden), vc.HintLine([]view.Hint{vc.Pair(keys.Up, keys.Down, "scroll")}, w))
	}
	return box.Draw(vc, body, w, len(body)+2)
}
