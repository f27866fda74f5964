package stream

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/describe"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// statusLines says what holds now and has no row: a slow phase, whose turn it
// is, what runs in the background and the messages that wait. a is nil for a whole case.
func statusLines(vc *view.Context, c *state.Case, a *state.Agent, most int) []string {
	var lines []string
	th, agents := vc.Theme, c.Agents
	if a != nil {
		agents = []*state.Agent{a}
	}
	for _, agent := range agents {
		if agent.Activity != "" && len(lines) < most {
			lines = append(lines, vc.Glyph(journal.Running)+" "+nameOf(vc, agent, a == nil)+th.Running.Paint(text.Short(agent.Activity)+th.Glyphs.Ellipsis))
		}
	}
	if a != nil && a.Parent != nil {
		return lines
	}
	var turn, background string
	if c.Background > 0 {
		background = th.Running.Paint(text.Count(c.Background, "task") + " running in the background")
	}
	if c.Status == journal.Idle {
		turn = th.Accent.Paint("your turn")
		lines = append(lines, vc.Glyph(journal.Idle)+" "+vc.Dots(turn, background))
	} else if background != "" {
		lines = append(lines, vc.Glyph(journal.Running)+" "+background)
	}
	label := " queued: "
	if c.Status.Ended() {
		label = " not delivered: "
	}
	for _, message := range c.QueuedMessages[:min(len(c.QueuedMessages), most)] {
		lines = append(lines, th.Accent.Paint(th.Glyphs.Message+label)+text.Short(message))
	}
	return lines
}

// A pinnedPlan is an agent's latest to-do list, read once.
type pinnedPlan struct {
	run    string
	offset int64
	steps  []drivers.Step
}

// lines shows the list on one line if it fits there, and else the steps around
// the current one, a line each.
func (p *pinnedPlan) lines(vc *view.Context, c *state.Case, a *state.Agent, w, most int) []string {
	if a = cmp.Or(a, c.Main()); vc.Run.Summary.ID != p.run || a.Plan != p.offset {
		*p = pinnedPlan{vc.Run.Summary.ID, a.Plan, describe.Steps(vc.Run, a)}
	}
	if len(p.steps) == 0 || most < 1 {
		return nil
	}
	r, th := vc.Renderer(c), vc.Theme
	done := 0
	for _, step := range p.steps {
		if step.Done {
			done++
		}
	}
	label := th.Dim.Paint(fmt.Sprintf("To do %d/%d", done, len(p.steps))) + "  "
	room := w - text.Width(label)
	current := slices.IndexFunc(p.steps, func(step drivers.Step) bool { return step.Active })
	if current < 0 {
		current = slices.IndexFunc(p.steps, func(step drivers.Step) bool { return !step.Done })
	}
	var all []string
	for _, step := range p.steps[:min(len(p.steps), w)] {
		all = append(all, r.Step(step))
	}
	if line := strings.Join(all, "  "); text.Width(line) <= room {
		return []string{label + line}
	} else if current < 0 {
		return []string{label + vc.Glyph(journal.Done) + th.Dim.Paint(" all done")}
	}
	from := view.Clamp(current-(most-1)/2, 0, len(p.steps)-most)
	var lines []string
	for _, step := range p.steps[from:min(from+most, len(p.steps))] {
		lines, label = append(lines, label+text.Cut(r.Step(step), room, th.Glyphs.Ellipsis)), text.Spaces(w-room)
	}
	return lines
}
