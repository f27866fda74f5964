package tree

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/describe"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
	"github.com/fanloft/fanloft/ui/report"
)

const (
	// quietAfter is how long an agent is silent before it is flagged.
	quietAfter = time.Minute
	// repeatsFlagged is how often one call must fail in a row to be flagged.
	repeatsFlagged = 3
	// The graph of activity has graphCells, each for a graphStep.
	graphCells, graphStep = 4, 15 * time.Second
)

// A row is what there is to say of a node, painted. Any part may be empty.
type row struct {
	// marks follow the name, and are never cut.
	marks string
	// activity is what it is doing or, if it matters, what is wrong with it.
	activity string
	matters  bool
	// agent and model are left out where a name or a parent's row has them.
	agent, model                        string
	tokens, cost, clock, context, graph string
}

// A painter makes the rows of one frame.
type painter struct {
	*view.Context
	subtrees map[*state.Case][]state.Tally
}

func (p painter) row(n view.Node) row {
	c, a, th := n.Case, n.Agent, p.Theme
	r := row{marks: p.marks(n)}
	if c.Index != 0 || !n.WholeRun {
		r.activity, r.matters = p.activity(n)
	}
	shown := cmp.Or(a, c.Main())
	if r.context = p.Fullness(shown.Context); n.Status.Active() && c.Index != 0 {
		r.graph = p.graph(n)
	}
	tally, clock, model := c.Tally(), c.Clock, shown.Model
	switch {
	case n.WholeRun:
		return p.runRow(n, r)
	case a == nil && c.Replaced > 0:
		model = ""
	case a == nil && !strings.Contains("/"+c.ID, "/"+c.Agent):
		r.agent = th.Dim.Paint(text.Short(c.Agent))
	case a != nil:
		if tally, clock = a.Tally, a.Clock; a.Parent == nil || model == a.Parent.Model {
			model = ""
		}
		if n.Collapsed {
			if p.subtrees[c] == nil {
				p.subtrees[c] = c.SubtreeTallies()
			}
			tally = p.subtrees[c][a.Index]
		}
	}
	if r.model = p.model(model); !clock.Started {
		return r
	}
	r.tokens, r.clock = report.Tokens(tally, th.Glyphs.Unknown), th.Dim.Paint(text.Clock(clock.At(n.Run.Now)))
	if a == nil || tally.Priced {
		r.cost = th.Dim.Paint(report.Cost(tally, th.Glyphs.Unknown))
	}
	if a != nil {
		r.tokens = th.Dim.Paint(r.tokens)
	}
	return r
}

// runRow completes the row of a whole run from its summary.
func (p painter) runRow(n view.Node, r row) row {
	summary, th := n.Run.Summary, p.Theme
	r.tokens, r.cost = report.Tokens(summary.Tally, th.Glyphs.Unknown), th.Dim.Paint(report.Cost(summary.Tally, th.Glyphs.Unknown))
	if summary.Cases == 1 {
		r.agent, r.model = th.Dim.Paint(text.Short(summary.Agent)), p.model(summary.Model)
	}
	if !n.Status.Active() {
		r.graph = th.Dim.Paint(text.When(summary.Updated, time.Now()))
	}
	if n.Run.Earlier {
		r.tokens, r.context, r.activity, r.matters = th.Dim.Paint(r.tokens), "", th.Dim.Paint(text.Short(view.ProjectName(summary))), false
	}
	if summary.Problem != "" {
		r.activity, r.matters = th.Failed.Paint(th.Glyphs.Warning+" "+text.Short(summary.Problem)), true
	} else if summary.Archived {
		r.activity, r.matters = th.Dim.Paint("put away"), false
	}
	return r
}

func (p painter) model(id string) string { return p.Theme.Dim.Paint(text.Short(view.ModelName(id))) }

func (p painter) marks(n view.Node) (marks string) {
	summary, th := n.Run.Summary, p.Theme
	if n.Agent == nil && slices.ContainsFunc(p.Turns, func(turn api.Turn) bool {
		return turn.Unread && turn.Run == n.ID.Run && (n.WholeRun || turn.Case == n.ID.Case)
	}) {
		marks += " " + th.Accent.Paint(th.Glyphs.Bullet)
	}
	if n.Depth == 0 && summary.Source != "" {
		marks += " " + th.Dim.Paint(th.Glyphs.Elsewhere)
	}
	hidden := 0
	switch {
	case n.WholeRun && summary.Cases > 1:
		return marks + th.Dim.Paint(fmt.Sprintf(" %d/%d", summary.Passed, summary.Counted()))
	case n.WholeRun && n.Collapsed:
		hidden = summary.Subagents
	case n.Collapsed:
		hidden = len(slices.Collect(cmp.Or(n.Agent, n.Case.Main()).Subtree())) - 1
	}
	if hidden > 0 {
		marks += th.Dim.Paint(fmt.Sprintf(" +%d", hidden))
	}
	return marks
}

// graph shows how many rows the node has added to its stream lately. Each bar is twice the last.
func (p painter) graph(n view.Node) string {
	rows := view.Rows{Case: n.Case}
	if !n.Collapsed {
		rows.Agent = n.Agent
	}
	bars, spark := "", &p.Theme.Glyphs.Spark
	for cell := range time.Duration(graphCells) {
		from := n.Run.Now.Truncate(graphStep) - (graphCells-1-cell)*graphStep
		bars += spark[min(bits.Len(uint(max(rows.Before(from+graphStep)-rows.Before(from), 0))), len(spark)-1)]
	}
	return p.Theme.Running.Paint(bars)
}

// activity says what a node is doing, or what is the matter with it.
func (p painter) activity(n view.Node) (words string, matters bool) {
	c := n.Case
	if n.Agent != nil {
		return p.doing(n, n.Agent)
	}
	switch notice := runNotice(n); {
	case notice.Warning:
		return p.Theme.Warning.Paint(p.Theme.Glyphs.Warning + " " + text.Short(notice.Text)), true
	case notice.Text != "":
		return p.Theme.Dim.Paint(text.Short(describe.ToYou(notice.Text))), false
	case c.Status == journal.Done && !c.Passed():
		return p.Theme.Failed.Paint("checks failed"), true
	case c.WantsReply:
		return p.Theme.Waiting.Paint("wants a reply"), true
	case c.Reason != "":
		_, style := p.StatusLook(c.Status)
		return style.Paint(text.Short(describe.ToYou(c.Reason))), true
	case len(c.QueuedMessages) > 0:
		return p.Theme.Accent.Paint(p.Theme.Glyphs.Message + " " + text.Count(len(c.QueuedMessages), "message") + " queued"), true
	case len(c.Agents) == 1:
		return p.doing(n, c.Main())
	}
	return "", false
}

// runNotice returns a recent warning about the whole run, or else its last row if
// that is a notice, where n stands for the run. A restart makes all before it old.
func runNotice(n view.Node) (last drivers.Notice) {
	c := n.Case
	const recent = 20
	for i := c.Rows.Len() - 1; c.Index == 0 && i >= max(c.Rows.Len()-recent, 0); i-- {
		if row := c.Rows.At(i); row.Kind == state.NoteRow && row.Offset >= n.Run.State.Restarted {
			if notice, ok := n.Run.Reader.At(row.Offset).Body.(*drivers.Notice); ok && notice.Warning {
				return *notice
			} else if ok && i == c.Rows.Len()-1 {
				last = *notice
			}
		}
	}
	return last
}

// doing says what an agent is busy with, and whether that is a matter for the operator.
func (p painter) doing(n view.Node, a *state.Agent) (words string, matters bool) {
	c := n.Case
	if !a.Status().Active() {
		return "", false
	}
	warning := p.Theme.Glyphs.Warning + " "
	if a.Repeats >= repeatsFlagged {
		return p.Theme.Warning.Paint(fmt.Sprintf("%ssame call failed %d times", warning, a.Repeats)), true
	}
	if a.Activity != "" {
		return p.Theme.Dim.Paint(text.Short(a.Activity)), false
	}
	if silent := n.Run.Now - a.LastActive; silent >= quietAfter && a.Phase() != state.Blocked &&
		!slices.ContainsFunc(a.Children, func(child *state.Agent) bool { return child.Status().Active() }) {
		return p.Theme.Warning.Paint(warning + "quiet for " + text.Clock(silent)), true
	}
	row, ok := c.CurrentCall(a)
	if !ok {
		return "", false
	}
	switch call := n.Run.Reader.At(c.Rows.At(int(row)).Offset).Body.(type) {
	case *drivers.ToolCall:
		if call.Asks {
			return p.Theme.Dim.Paint("asks a question"), false
		}
		return p.Theme.Dim.Paint(text.Short(call.Name) + ": " + p.Renderer(c).Summary(call)), false
	case *journal.SetupCommand:
		return p.Theme.Dim.Paint(text.Short(call.Phase + " " + call.Command)), false
	}
	return "", false
}
