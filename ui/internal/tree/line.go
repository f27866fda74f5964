package tree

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
	"github.com/fanloft/fanloft/ui/internal/view"
	"github.com/fanloft/fanloft/ui/report"
)

const (
	// quietAfter is how long an agent is silent before it is flagged.
	quietAfter = time.Minute
	// repeatsFlagged is how often one call must fail in a row to be flagged.
	repeatsFlagged = 3
)

// A painter draws the lines of one frame.
type painter struct {
	*view.Context
	subtrees map[*state.Case][]state.Tally
}

// Draw returns the tree in its box.
func (t *Tree) Draw(vc *view.Context, w, h int, focused bool) []string {
	p, inner := painter{vc, map[*state.Case][]state.Tally{}}, w-view.BoxMargin
	var body []string
	from, to := t.window.FitCursor(len(t.nodes), h-2)
	for i := from; i < to; i++ {
		body = append(body, vc.ListLine(p.line(t.nodes[i], inner), inner, i == t.window.Cursor))
	}
	frame := vc.PaneBox("Agents", focused)
	frame.Note = vc.Theme.Dim.Over(t.window.Hidden(vc))
	if t.filter != "" {
		frame.Status = vc.Theme.Warning.Paint("only " + text.Line(t.filter))
	}
	switch {
	case len(t.nodes) > 0:
	case t.filter != "":
		body = []string{vc.Theme.Dim.Paint("Nothing matches. " + vc.Keys.Key(keys.Back) + " clears the filter.")}
	case vc.Run.Loading:
		body = []string{vc.Theme.Dim.Paint("Reading the run" + vc.Theme.Glyphs.Ellipsis)}
	default:
		body = []string{vc.Theme.Dim.Paint("No cases yet.")}
	}
	return frame.Draw(vc, body, w, h)
}

func (p painter) line(n view.Node, w int) string {
	c, a := n.Case, n.Agent
	tally, clock := c.Tally(), c.Clock
	if a != nil {
		tally, clock = a.Tally, a.Clock
	}
	if a != nil && n.Collapsed {
		if p.subtrees[c] == nil {
			p.subtrees[c] = c.SubtreeTallies()
		}
		tally = p.subtrees[c][a.Index]
	}
	var figures string
	if unknown := p.Theme.Glyphs.Unknown; clock.Started {
		cost := ""
		if a == nil || tally.Priced {
			cost = report.Cost(tally, unknown)
		}
		figures = text.AlignRight(report.Tokens(tally, unknown), 5) + text.AlignRight(" "+cost, 8) + text.AlignRight(" "+text.Clock(clock.At(n.Run.Now)), 6)
	}
	if a != nil {
		figures = p.Theme.Dim.Paint(figures)
	}
	return p.Spread(p.Label(n, w/3)+"  "+p.activity(n), figures, w)
}

// activity says what a node is doing, or what is the matter with it.
func (p painter) activity(n view.Node) string {
	c, a := n.Case, n.Agent
	var hidden string
	if n.Collapsed {
		below := -1
		for range cmp.Or(a, c.Main()).Subtree() {
			below++
		}
		hidden = p.Theme.Dim.Paint(fmt.Sprintf("+%d ", below))
	}
	if a != nil {
		return hidden + p.doing(n, a)
	}
	switch warning := p.runWarning(n); {
	case warning != "":
		return p.Theme.Warning.Paint(p.Theme.Glyphs.Warning + " " + text.Short(warning))
	case c.Status == journal.Done && !c.Passed():
		return hidden + p.Theme.Failed.Paint("checks failed")
	case c.WantsReply:
		return hidden + p.Theme.Waiting.Paint("wants a reply")
	case c.Reason != "":
		_, style := p.StatusLook(c.Status)
		return hidden + style.Paint(text.Short(c.Reason))
	case len(c.QueuedMessages) > 0:
		return hidden + p.Theme.Accent.Paint(p.Theme.Glyphs.Message+" "+text.Count(len(c.QueuedMessages), "message")+" queued")
	case !n.Branches && p.doing(n, c.Main()) != "":
		return p.doing(n, c.Main())
	case strings.Contains(c.ID, "/"+c.Agent):
		return hidden
	}
	return hidden + p.Theme.Dim.Paint(text.Short(c.Agent))
}

// runWarning returns a recent warning about the whole run, if n stands for that.
func (p painter) runWarning(n view.Node) string {
	c := n.Case
	const recent = 20
	for i := c.Rows.Len() - 1; c.Index == 0 && i >= max(c.Rows.Len()-recent, 0); i-- {
		if row := c.Rows.At(i); row.Kind == state.NoteRow {
			if notice, ok := n.Run.Reader.At(row.Offset).Body.(*drivers.Notice); ok && notice.Warning {
				return notice.Text
			}
		}
	}
	return ""
}

func (p painter) doing(n view.Node, a *state.Agent) string {
	c := n.Case
	if !a.Status().Active() {
		return ""
	}
	warning := p.Theme.Glyphs.Warning + " "
	if a.Repeats >= repeatsFlagged {
		return p.Theme.Warning.Paint(fmt.Sprintf("%ssame call failed %d times", warning, a.Repeats))
	}
	if a.Activity != "" {
		return p.Theme.Dim.Paint(text.Short(a.Activity))
	}
	if silent := n.Run.Now - a.LastActive; silent >= quietAfter && a.Phase() != state.Blocked &&
		!slices.ContainsFunc(a.Children, func(child *state.Agent) bool { return child.Status().Active() }) {
		return p.Theme.Warning.Paint(warning + "quiet for " + text.Clock(silent))
	}
	row, ok := c.CurrentCall(a)
	if !ok {
		return ""
	}
	switch call := n.Run.Reader.At(c.Rows.At(int(row)).Offset).Body.(type) {
	case *drivers.ToolCall:
		return p.Theme.Dim.Paint(text.Short(call.Name) + ": " + p.Renderer(c).Summary(call))
	case *journal.SetupCommand:
		return p.Theme.Dim.Paint(text.Short(call.Phase + " " + call.Command))
	}
	return ""
}
