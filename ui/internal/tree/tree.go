// Package tree lists the cases and their agents.
package tree

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A Tree keeps the selection, the filter and what is collapsed.
type Tree struct {
	nodes  []view.Node
	window view.Window
	// wanted is what the operator last selected. It may be hidden, or not there yet.
	wanted    view.NodeID
	collapsed map[view.NodeID]bool
	filter    string
	// shapes are those of the runs when nodes was made.
	shapes []shape
}

// A shape changes whenever the lines of a run do.
type shape struct {
	state            *state.Run
	version, ownRows int
}

// New returns a tree with everything expanded.
func New() *Tree { return &Tree{collapsed: map[view.NodeID]bool{}} }

func (t *Tree) invalidate() { t.shapes = nil }

// Arrange returns the lines and the index of the selected one: the wanted
// node, or else the nearest that shows.
func (t *Tree) Arrange(runs []*view.Run) (nodes []view.Node, cursor int) {
	shapes := make([]shape, len(runs))
	for i, run := range runs {
		shapes[i] = shape{run.State, run.State.Shape, run.State.Own.Rows.Len()}
	}
	if t.shapes != nil && slices.Equal(shapes, t.shapes) {
		return t.nodes, t.window.Cursor
	}
	t.shapes, t.nodes = shapes, t.nodes[:0]
	for _, run := range runs {
		t.addRun(run, len(runs) > 1)
	}
	t.window.Length = len(t.nodes)
	t.window.Move(0)
	for _, id := range []view.NodeID{t.wanted.WholeCase(), t.wanted} {
		if i := slices.IndexFunc(t.nodes, func(n view.Node) bool { return n.ID == id }); i >= 0 {
			t.window.Cursor = i
		}
	}
	return t.nodes, t.window.Cursor
}

// addRun gives the run a line of its own where it is one of several, or has
// something to say.
func (t *Tree) addRun(run *view.Run, amongOthers bool) {
	waiting := waitingBelow(run.State)
	if amongOthers {
		t.addCase(run, run.State.Own, waiting)
	}
	for _, c := range run.State.Cases {
		t.addCase(run, c, waiting)
	}
	if !amongOthers && run.State.Own.Rows.Len() > 0 {
		t.addCase(run, run.State.Own, waiting)
	}
}

func (t *Tree) addCase(run *view.Run, c *state.Case, waiting map[*state.Agent]bool) {
	shown := t.matching(c)
	if shown != nil && !shown[0] {
		return
	}
	for stack := []view.Node{{Parent: -1}}; len(stack) > 0; {
		n := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		n.ID, n.Run, n.Case, n.Status = run.ID(c, n.Agent), run, c, view.Verdict(c)
		var children []*state.Agent
		if n.Agent != nil {
			children, n.Status = n.Agent.Children, n.Agent.Status()
		} else if len(c.Agents) > 1 {
			children = c.Agents[:1]
		}
		if waiting[n.Agent] {
			n.Status = journal.Waiting
		}
		n.Branches = len(children) > 0
		n.Collapsed = n.Branches && t.collapsed[n.ID]
		if t.nodes = append(t.nodes, n); n.Collapsed {
			continue
		}
		last := true
		for _, child := range slices.Backward(children) {
			if shown == nil || shown[child.Index] {
				stack = append(stack, view.Node{Agent: child, Parent: len(t.nodes) - 1, Depth: n.Depth + 1, Last: last})
				last = false
			}
		}
	}
}

// waitingBelow marks every agent that waits for the operator, and its ancestors.
func waitingBelow(run *state.Run) map[*state.Agent]bool {
	marked := map[*state.Agent]bool{}
	for _, prompt := range run.Inbox {
		for a := run.Case(prompt.Case).Agents[prompt.Agent]; a != nil && !marked[a]; a = a.Parent {
			marked[a] = true
		}
	}
	return marked
}

// matching marks the agents that pass the filter, and their ancestors. Each
// word must be part of a name or the start of a state. Nil means all.
func (t *Tree) matching(c *state.Case) []bool {
	words := strings.Fields(strings.ToLower(t.filter))
	if len(words) == 0 {
		return nil
	}
	shown := make([]bool, len(c.Agents))
	for _, a := range c.Agents {
		name, status := strings.ToLower(c.ID+" "+c.Agent+" "+a.Name), a.Status()
		if a.Parent == nil {
			status = view.Verdict(c)
		}
		if slices.ContainsFunc(words, func(word string) bool {
			return !strings.Contains(name, word) && !strings.HasPrefix(string(status), word)
		}) {
			continue
		}
		for ; a != nil && !shown[a.Index]; a = a.Parent {
			shown[a.Index] = true
		}
	}
	return shown
}

// Select puts the cursor on a node, and opens whatever hides it.
func (t *Tree) Select(vc *view.Context, id view.NodeID) {
	t.wanted = id
	t.invalidate()
	run, c, a := vc.Find(id)
	if c == nil {
		t.filter = ""
		return
	}
	if shown := t.matching(c); shown != nil && !shown[cmp.Or(a, c.Main()).Index] {
		t.filter = ""
	}
	if a != nil {
		delete(t.collapsed, id.WholeCase())
		for a = a.Parent; a != nil; a = a.Parent {
			delete(t.collapsed, run.ID(c, a))
		}
	}
}

// Move applies a movement to the cursor, and reports whether the action is one.
func (t *Tree) Move(action keys.Action) bool {
	moved := t.window.MoveBy(action)
	if moved {
		t.wanted = t.current().ID
	}
	return moved
}

// Point takes a click on a line of the box, or a turn of the wheel.
func (t *Tree) Point(y, wheel int) {
	t.window.PointAt(y-1, wheel)
	t.wanted = t.current().ID
}

func (t *Tree) current() view.Node {
	if len(t.nodes) == 0 {
		return view.Node{Parent: -1}
	}
	return t.nodes[t.window.Cursor]
}

// Collapse hides what is below the selected node, or else goes to its parent.
func (t *Tree) Collapse() {
	switch n := t.current(); {
	case n.Branches && !n.Collapsed:
		t.collapsed[n.ID] = true
		t.invalidate()
	case n.Parent >= 0:
		t.window.Cursor = n.Parent
	}
	t.wanted = t.current().ID
}

// Expand shows what is below the selected node, and reports whether it was hidden.
func (t *Tree) Expand() bool {
	n := t.current()
	delete(t.collapsed, n.ID)
	t.invalidate()
	return n.Collapsed
}

// CollapseAll collapses every case or, if anything is collapsed, expands all.
func (t *Tree) CollapseAll(vc *view.Context) {
	if t.invalidate(); len(t.collapsed) > 0 {
		clear(t.collapsed)
		return
	}
	for _, run := range vc.Runs {
		for _, c := range run.State.Cases {
			t.collapsed[run.ID(c, nil)] = true
		}
	}
}

// SetFilter keeps only the nodes that match, or all if filter is empty.
func (t *Tree) SetFilter(filter string) {
	t.filter = filter
	t.invalidate()
}

// AskFilter returns the form that edits the filter.
func (t *Tree) AskFilter() view.Request {
	return &view.Form{
		Title: "Filter the tree", Label: "Only", Verb: "keep", Start: t.filter, OneLine: true, Harmless: true,
		Note: "Names, or states such as running, waiting, failed and done.", OnChange: t.SetFilter,
	}
}
