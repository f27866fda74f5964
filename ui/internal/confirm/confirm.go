// Package confirm draws the question that comes before what cannot be undone.
package confirm

import (
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Draw returns the question in its box.
func Draw(vc *view.Context, c *view.Confirm, w, maxHeight int) []string {
	var body []string
	for _, line := range c.Lines {
		body = append(body, text.Wrap(text.Line(line), w-view.BoxMargin)...)
	}
	if room := max(maxHeight-3, 1); len(body) > room {
		body = append(body[:room-1], vc.MoreLines(len(body)-room+1))
	}
	accept := "enter"
	if !c.Grants {
		accept += " or " + vc.Keys.Key(c.Action)
	}
	body = append(body, vc.HintLine([]view.Hint{{Key: accept, Does: c.Verb}, {Key: "any other key", Does: "cancel"}}, w-view.BoxMargin))
	title := vc.Theme.Warning.Paint(vc.Theme.Glyphs.Warning + " Are you sure?")
	return view.Box{Title: title, Edge: vc.Theme.Warning}.Draw(vc, body, w, len(body)+2)
}
