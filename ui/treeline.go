package ui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/report"
)

const (
	// quietAfter is how long an agent is silent before it is flagged.
	quietAfter = time.Minute
	// repeatsFlagged is how often one call must fail in a row to be flagged.
	repeatsFlagged = 3
)

// A treePainter draws the lines of one frame.
type treePainter struct {
	*scene
	tree     *tree
	waiting  map[place]bool
	subtrees map[int][]state.Tally
}

func (t *tree) painter(s *scene) treePainter {
	return treePainter{s, t, waitingBelow(s.run), map[int][]state.Tally{}}
}

func (t *tree) draw(s *scene, w, h int, focused bool) []string {
	p, inner := t.painter(s), w-boxMargin
	var body []string
	from, to := t.window.fitCursor(len(t.nodes), h-2)
	for i := from; i < to; i++ {
		body = append(body, s.listLine(p.line(t.nodes[i], inner), inner, i == t.window.cursor))
	}
	frame := s.paneBox("Agents", focused)
	frame.note = s.th.Dim.Over(t.window.hidden(s))
	if t.filter != "" {
		frame.status = s.th.Warning.Paint("only " + text.Line(t.filter))
	}
	if len(t.nodes) == 0 && t.filter != "" {
		body = []string{s.th.Dim.Paint("Nothing matches. " + s.keys.Key(keys.Back) + " clears the filter.")}
	} else if len(t.nodes) == 0 {
		body = []string{s.th.Dim.Paint("No cases yet.")}
	}
	return frame.draw(s, body, w, h)
}

func (s *scene) paneBox(title string, focused bool) box {
	if focused {
		return box{title: s.th.Strong.Over(title), edge: s.th.Focus}
	}
	return box{title: title, edge: s.th.Border}
}

func (p treePainter) line(n node, w int) string {
	c, a := n.in(p.run)
	tally, clock := c.Tally(), c.Clock
	if a != nil {
		tally, clock = a.Tally, a.Clock
	}
	if a != nil && p.tree.folded[n.place] {
		if p.subtrees[c.Index] == nil {
			p.subtrees[c.Index] = c.SubtreeTallies()
		}
		tally = p.subtrees[c.Index][a.Index]
	}
	var figures string
	if unknown := p.th.Glyphs.Unknown; clock.Started {
		cost := ""
		if a == nil || tally.Priced {
			cost = report.Cost(tally, unknown)
		}
		figures = alignRight(report.Tokens(tally, unknown), 5) + alignRight(" "+cost, 8) + alignRight(" "+text.Clock(clock.At(p.now)), 6)
	}
	if a != nil {
		figures = p.th.Dim.Paint(figures)
	}
	return p.spread(p.label(n, w/3)+"  "+p.activity(n, c, a), figures, w)
}

// label is a node's branches, state and name. Its indent stays within a width.
func (p treePainter) label(n node, indent int) string {
	c, a := n.in(p.run)
	g, marker := &p.th.Glyphs, ""
	switch {
	case n.branches && p.tree.folded[n.place]:
		marker = g.Closed + " "
	case n.branches:
		marker = g.Open + " "
	case a == nil:
		marker = "  "
	}
	name := p.th.Strong.Paint(short(c.ID))
	if a != nil {
		name = short(a.Name)
	}
	return p.th.Dim.Paint(p.branches(n, indent)+marker) + p.glyph(statusOf(c, a, p.waiting)) + " " + name
}

// branches draws the lines that lead to a node. Beyond the room for them, a
// number stands for the levels that are left out.
func (p treePainter) branches(n node, room int) string {
	if n.depth <= 1 {
		return text.Spaces(2 * n.depth)
	}
	g := &p.th.Glyphs
	parts := []string{g.Branch + " "}
	if n.last {
		parts[0] = g.LastBranch + " "
	}
	for n = p.tree.nodes[n.parent]; n.depth > 1; n = p.tree.nodes[n.parent] {
		if 2*len(parts)+4 > room {
			parts = append(parts, fmt.Sprintf("%d%s", n.depth-1, g.Ellipsis))
			break
		}
		if n.last {
			parts = append(parts, "  ")
		} else {
			parts = append(parts, g.Trunk+" ")
		}
	}
	slices.Reverse(parts)
	return "  " + strings.Join(parts, "")
}

// short makes a name safe, and bounds what that costs.
func short(name string) string {
	const limit = 300
	if len(name) > limit {
		name = strings.ToValidUTF8(name[:limit], "")
	}
	return text.Line(name)
}

// activity says what a node is doing, or what is the matter with it.
func (p treePainter) activity(n node, c *state.Case, a *state.Agent) string {
	var hidden string
	if p.tree.folded[n.place] && n.branches {
		below := -1
		for range cmp.Or(a, c.Main()).Subtree() {
			below++
		}
		hidden = p.th.Dim.Paint(fmt.Sprintf("+%d ", below))
	}
	if a != nil {
		return hidden + p.doing(c, a)
	}
	switch warning := p.runWarning(c); {
	case warning != "":
		return p.th.Warning.Paint(p.th.Glyphs.Warning + " " + short(warning))
	case c.Status == journal.Done && !c.Passed():
		return hidden + p.th.Failed.Paint("checks failed")
	case c.WantsReply:
		return hidden + p.th.Waiting.Paint("wants a reply")
	case c.Reason != "":
		_, style := p.statusLook(c.Status)
		return hidden + style.Paint(short(c.Reason))
	case len(c.QueuedMessages) > 0:
		return hidden + p.th.Accent.Paint(p.th.Glyphs.Message+" "+text.Count(len(c.QueuedMessages), "message")+" queued")
	case !n.branches && p.doing(c, c.Main()) != "":
		return p.doing(c, c.Main())
	case strings.Contains(c.ID, "/"+c.Agent):
		return hidden
	}
	return hidden + p.th.Dim.Paint(short(c.Agent))
}

// runWarning returns a recent warning about the whole run, if c stands for that.
func (p treePainter) runWarning(c *state.Case) string {
	const recent = 20
	for i := c.Rows.Len() - 1; c == p.run.Own && i >= max(c.Rows.Len()-recent, 0); i-- {
		if row := c.Rows.At(i); row.Kind == state.NoteRow {
			if notice, ok := p.reader.At(row.Offset).Body.(*drivers.Notice); ok && notice.Warning {
				return notice.Text
			}
		}
	}
	return ""
}

func (p treePainter) doing(c *state.Case, a *state.Agent) string {
	if !a.Status().Active() {
		return ""
	}
	warning := p.th.Glyphs.Warning + " "
	if a.Repeats >= repeatsFlagged {
		return p.th.Warning.Paint(fmt.Sprintf("%ssame call failed %d times", warning, a.Repeats))
	}
	if silent := p.now - a.LastActive; silent >= quietAfter && a.Phase() != state.Blocked &&
		!slices.ContainsFunc(a.Children, func(child *state.Agent) bool { return child.Status().Active() }) {
		return p.th.Warning.Paint(warning + "quiet for " + text.Clock(silent))
	}
	row, ok := c.CurrentCall(a)
	if !ok {
		return ""
	}
	switch call := p.reader.At(c.Rows.At(int(row)).Offset).Body.(type) {
	case *drivers.ToolCall:
		return p.th.Dim.Paint(short(call.Name) + ": " + p.renderer(c).Summary(call))
	case *journal.SetupCommand:
		return p.th.Dim.Paint(short(call.Phase + " " + call.Command))
	}
	return ""
}

// pathOf names a case, or an agent by the way to it. Where that is wider than
// w, the middle goes first: who asks, and in which case, matter most.
func (s *scene) pathOf(c *state.Case, a *state.Agent, w int) string {
	const mostNames = 12
	names := []string{short(c.ID)}
	if a != nil && a.Parent == nil {
		names = append(names, a.Name)
	} else if a != nil {
		path := a.Path()
		for _, step := range path[max(len(path)-mostNames, 0):] {
			names = append(names, short(step.Name))
		}
		if len(path) > mostNames {
			names[1] = s.th.Glyphs.Ellipsis
		}
	}
	join := func() string { return strings.Join(names, " "+s.th.Glyphs.Separator+" ") }
	for len(names) > 2 && text.Width(join()) > w {
		if names[1] != s.th.Glyphs.Ellipsis {
			names[1] = s.th.Glyphs.Ellipsis
			continue
		} else if len(names) == 3 {
			break
		}
		names = slices.Delete(names, 2, 3)
	}
	if over := text.Width(join()) - w; over > 0 && len(names) > 1 {
		names[0] = text.Cut(names[0], max(text.Width(names[0])-over, w/2), s.th.Glyphs.Ellipsis)
	}
	return text.Cut(join(), w, s.th.Glyphs.Ellipsis)
}
