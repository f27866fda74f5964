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

// quoteOf lays out what the asker last said, unless the request repeats it.
func quoteOf(r render.Renderer, prompt *api.Prompt, w int) []string {
	const edge = 2
	repeats := func(words string) bool { return strings.HasSuffix(strings.TrimSpace(words), prompt.Said) }
	if prompt.EndOfTurn || repeats(prompt.Text) || prompt.Call != nil && repeats(prompt.Call.Action.Text) ||
		slices.ContainsFunc(prompt.Questions, func(q drivers.Question) bool { return repeats(q.Text) }) {
		return nil
	}
	return slices.DeleteFunc(r.Markdown(prompt.Said, w-edge), func(line string) bool { return strings.TrimSpace(text.Clean(line)) == "" })
}

// said returns the end of the quote, for a body of at most so many lines. It
// takes one at most from a request that needs them.
func (c *Card) said(vc *view.Context, body int) []string {
	const mostLines, leastRequest = 3, 6
	n := min(body-len(c.lines), mostLines)
	if body > leastRequest {
		n = max(n, 1)
	}
	lines := slices.Clone(c.quote[view.Clamp(len(c.quote)-n, 0, len(c.quote)):])
	for i := range lines {
		// The edge keeps the agent's words from passing for the request.
		edge := vc.Theme.Glyphs.Quote
		if i == 0 && len(lines) < len(c.quote) {
			edge = vc.Theme.Glyphs.Ellipsis
		}
		lines[i] = vc.Theme.Dim.Paint(edge) + " " + lines[i]
	}
	return lines
}
