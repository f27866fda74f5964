package stream

import (
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A Tail is the end of one agent's stream, for a small space.
type Tail struct {
	cache rowCache
	plan  pinnedPlan
}

// Lines returns at most h lines. The agent is one of the selected run.
func (t *Tail) Lines(vc *view.Context, c *state.Case, a *state.Agent, w, h int) []string {
	status := statusLines(vc, c, a, 1)
	pinned := t.plan.lines(vc, c, a, w, min(h/4, 1))
	p := page{Context: vc, rows: &rowList{Rows: view.Rows{Case: c, Agent: a}}, cache: &t.cache, width: w, height: h - len(status) - len(pinned), compact: true}
	var body []string
	if t.cache.nextFrame(); p.rows.last() >= 0 {
		body, _ = p.draw(p.tail(), -1)
	}
	return stack(append(body, status...), pinned, h)
}

// stack puts pinned at the bottom of h lines, beneath body.
func stack(body, pinned []string, h int) []string {
	lines := make([]string, max(h-len(pinned), 0), max(h, 0))
	copy(lines, body)
	return append(lines, pinned...)
}
