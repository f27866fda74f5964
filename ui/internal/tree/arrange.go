package tree

import (
	"maps"
	"slices"
	"time"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// findingTime is about how long it takes to find the live runs.
const findingTime = time.Second

// A shape changes whenever the lines of a run do.
type shape struct {
	state            *state.Run
	version, ownRows int
}

// Arrange returns the nodes and the index of the selected one: the wanted node,
// or else the nearest that shows. version changes whenever a summary does, or a state is dropped.
func (t *Tree) Arrange(vc *view.Context, version int) (nodes []view.Node, cursor int) {
	showsSummaries := vc.Overview || len(vc.Runs) > 1
	if !t.stale && t.attempt == t.selectedAttempt() && (version == t.version || !showsSummaries) && slices.Equal(t.shapes, t.shapesNow(vc)) {
		return t.nodes, t.cursor
	}
	previous := t.current().ID
	t.attempt = t.selectedAttempt()
	t.settled = t.settled || vc.Overview && previous.Run != "" && !t.onEarlier && time.Since(t.made) > findingTime
	maps.DeleteFunc(t.expansions, func(id string, e expansion) bool { return e == autoExpanded && vc.RunByID(id) == nil })
	t.nodes, t.lines, t.expanded = t.nodes[:0], t.lines[:0], nil
	if vc.Overview {
		t.addOverview(vc.Current(), vc.Runs[len(vc.Current()):], previous.Run)
	} else if len(vc.Runs) > 0 {
		t.addCases(vc.Runs[0], -1)
		t.addOverview(vc.Runs[1:], nil, previous.Run)
	}
	t.restoreCursor(previous)
	t.onEarlier = len(t.nodes) > 0 && t.current().Run.Earlier
	t.version, t.shapes, t.stale = version, t.shapesNow(vc), false
	return t.nodes, t.cursor
}

// shapesNow covers the runs whose state shows: the expanded ones, and the selected one.
func (t *Tree) shapesNow(vc *view.Context) []shape {
	runs := vc.Runs
	if vc.Overview {
		if runs = t.Expanded(); len(t.nodes) > 0 {
			runs = append(runs, t.current().Run)
		}
	}
	shapes := make([]shape, len(runs))
	for i, run := range runs {
		shapes[i] = shape{run.State, run.State.Shape, run.State.Own.Rows.Len()}
	}
	return shapes
}

func (t *Tree) add(n view.Node) {
	t.nodes, t.lines = append(t.nodes, n), append(t.lines, line{node: len(t.nodes)})
}

func (t *Tree) addCases(run *view.Run, parent int) {
	for _, c := range run.State.Cases {
		t.addCase(run, c, parent)
	}
	t.addOwn(run, parent)
}

// addOwn gives the run's setup and notices a line, unless the one above stands for them.
func (t *Tree) addOwn(run *view.Run, parent int) {
	if own := run.State.Own; own.Rows.Len() > 0 && (parent < 0 || t.nodes[parent].Case != own) {
		t.addCase(run, own, parent)
	}
}

func (t *Tree) addCase(run *view.Run, c *state.Case, parent int) {
	shown := t.matching(run, c)
	if shown != nil && !shown[0] {
		return
	}
	n := view.Node{ID: run.ID(c, nil), Run: run, Case: c, Status: view.Verdict(c), Parent: parent, Branches: branches(c)}
	if parent >= 0 {
		n.Depth, n.CaseDepth = 1, 1
	}
	if c.YourTurn() && run.Live {
		n.Status = journal.Idle
	}
	n.Collapsed = n.Branches && t.collapsed[n.ID]
	n.WaitsBelow = n.Status == journal.Waiting && n.Branches && !n.Collapsed
	if t.add(n); !n.Collapsed {
		t.addBelowCase(len(t.nodes)-1, shown)
	}
}

func branches(c *state.Case) bool { return len(c.Agents) > 1 || len(c.Earlier) > 0 }

// recentAttempts is how many earlier ones a case shows, unless one of them is selected.
const recentAttempts = 3

// addBelowCase adds a case's agents, and its earlier attempts from the last one
// back. Of those, only the selected one shows its agents.
func (t *Tree) addBelowCase(caseLine int, shown []bool) {
	t.addAgents(caseLine, shown)
	above := t.nodes[caseLine]
	earlier := above.Case.Earlier
	if t.attempt.Run != above.ID.Run || t.attempt.Case != above.ID.Case {
		earlier = earlier[max(len(earlier)-recentAttempts, 0):]
	}
	for _, c := range slices.Backward(earlier) {
		n := view.Node{
			ID: above.Run.ID(c, nil), Run: above.Run, Case: c, Status: view.Verdict(c),
			Parent: caseLine, Depth: above.Depth + 1, CaseDepth: above.Depth + 1, Branches: len(c.Agents) > 1,
		}
		n.Collapsed = n.Branches && (n.ID != t.attempt || t.collapsed[n.ID])
		if shown := t.matching(n.Run, c); shown == nil || shown[0] {
			if t.add(n); !n.Collapsed {
				t.addAgents(len(t.nodes)-1, shown)
			}
		}
	}
}

// selectedAttempt names the earlier attempt that the selection is in, if it is in one.
func (t *Tree) selectedAttempt() view.NodeID {
	if t.wanted.Attempt == 0 {
		return view.NodeID{}
	}
	return t.wanted.WholeCase()
}

// addAgents adds the agents of the case on a line, if it has more than one. It does
// not recurse, since an agent decides how deep its tree is.
func (t *Tree) addAgents(caseLine int, shown []bool) {
	run, c := t.nodes[caseLine].Run, t.nodes[caseLine].Case
	if len(c.Agents) == 1 || shown != nil && !shown[0] {
		return
	}
	waiting := waitingIn(run.State, c)
	for stack := []view.Node{{Agent: c.Main(), Parent: caseLine, Depth: t.nodes[caseLine].Depth + 1, Last: true}}; len(stack) > 0; {
		n := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		n.ID, n.Run, n.Case, n.CaseDepth = run.ID(c, n.Agent), run, c, t.nodes[caseLine].Depth
		n.Status, n.Branches = n.Agent.Status(), len(n.Agent.Children) > 0
		if n.Collapsed = n.Branches && t.collapsed[n.ID]; waiting[n.Agent] {
			n.Status, n.WaitsBelow = journal.Waiting, n.Status != journal.Waiting && !n.Collapsed
		}
		if t.add(n); n.Collapsed {
			continue
		}
		last := true
		for _, child := range slices.Backward(n.Agent.Children) {
			if shown == nil || shown[child.Index] {
				stack = append(stack, view.Node{Agent: child, Parent: len(t.nodes) - 1, Depth: n.Depth + 1, Last: last})
				last = false
			}
		}
	}
}

// waitingIn marks every agent of a case that waits for the operator, and its ancestors.
func waitingIn(run *state.Run, c *state.Case) map[*state.Agent]bool {
	marked := map[*state.Agent]bool{}
	for _, prompt := range run.Inbox {
		if prompt.Case == c.Index && c.Replaced == 0 {
			for a := c.Agents[prompt.Agent]; a != nil && !marked[a]; a = a.Parent {
				marked[a] = true
			}
		}
	}
	return marked
}
