package card

import (
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

const quoteEdge = 2

// quoteOf returns the words that the asker last said, unless the request repeats it.
func quoteOf(r render.Renderer, prompt *api.Prompt, w int) []string {
	repeats := func(words string) bool { return strings.HasSuffix(strings.TrimSpace(words), prompt.Said) }
	if prompt.EndOfTurn || repeats(prompt.Text) || prompt.Call != nil && repeats(prompt.Call.Action.Text) ||
		slices.ContainsFunc(prompt.Questions, func(q drivers.Question) bool { return repeats(q.Text) }) {
		return nil
	}
	return strings.Fields(text.Clean(strings.Join(r.Markdown(prompt.Said, w-quoteEdge), " ")))
}

// said lays out as much of the quote's end as fits in so many lines.
func (c *Card) said(vc *view.Context, w, most int) []string {
	w -= quoteEdge
	from, used := len(c.quote), w
	for taken := 0; from > 0; from-- {
		width := text.Width(c.quote[from-1])
		if used += 1 + width; used > w {
			taken, used = taken+1, width
		}
		if taken > most {
			break
		}
	}
	if from == len(c.quote) {
		return nil
	}
	lines := text.Wrap(vc.Theme.Emphasis.Paint(strings.Join(c.quote[from:], " ")), w)
	for i := range lines {
		// The edge keeps the agent's words from passing for the request.
		edge := vc.Theme.Glyphs.Quote
		if i == 0 && from > 0 {
			edge = vc.Theme.Glyphs.Ellipsis
		}
		lines[i] = vc.Theme.Dim.Paint(edge) + " " + lines[i]
	}
	return lines[max(len(lines)-most, 0):]
}
