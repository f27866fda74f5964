// Package tree lists the runs, their cases and their agents, and keeps the selection.
//
// A run that is collapsed is drawn from its summary alone, so that its journal
// need not be read.
package tree

import (
	"cmp"
	"slices"
	"time"

	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A Tree keeps the selection, the filter and what is collapsed.
type Tree struct {
	nodes  []view.Node
	cursor int
	// lines are the nodes with their headings, of which window shows some.
	lines  []line
	window view.Window
	// drawn has the index into lines of each line of the last frame.
	drawn []int
	// width is the most that the lines have needed since they were last collapsed or filtered.
	width int

	// wanted is what the operator last selected. It may be hidden, or not there yet.
	wanted view.NodeID
	// Until the tree is settled, its cursor stays on the first line, so that it lands on
	// the live runs as they are found. onEarlier is set while an earlier run is selected.
	settled, onEarlier bool
	made               time.Time

	collapsed map[view.NodeID]bool
	// expansions has the runs of an overview, by id. One that it lacks is collapsed.
	expansions map[string]expansion
	expanded   []*view.Run
	filter     string

	// version and shapes are as they were when nodes was last built.
	version int
	shapes  []shape
	stale   bool
	// attempt is the earlier attempt that was selected then.
	attempt view.NodeID
}

// A line is a heading, or else a node.
type line struct {
	heading heading
	node    int
}

// New returns a tree with every case expanded.
func New() *Tree {
	return &Tree{collapsed: map[view.NodeID]bool{}, expansions: map[string]expansion{}, made: time.Now(), stale: true}
}

// Await puts the cursor on a run once that is there.
func (t *Tree) Await(run string) { t.wanted = view.NodeID{Run: run} }

// Settle keeps the cursor on its run from now on, whatever arrives.
func (t *Tree) Settle() { t.settled = true }

// Expanded lists the runs whose lines need their journals.
func (t *Tree) Expanded() []*view.Run { return slices.Clip(t.expanded) }

// Height returns what the box needs for its lines. The earlier runs count only
// while one of them is selected, since there is no end to them.
func (t *Tree) Height() int {
	if i := slices.IndexFunc(t.lines, func(l line) bool { return l.heading.earlier }); i > t.window.Cursor {
		return i + 2
	}
	return len(t.lines) + 2
}

func (t *Tree) current() view.Node {
	if len(t.nodes) == 0 {
		return view.Node{Parent: -1}
	}
	return t.nodes[t.cursor]
}

// nearest returns the node with that id, or else its case's, or else its run's first, or -1.
func (t *Tree) nearest(id view.NodeID) int {
	first := slices.IndexFunc(t.nodes, func(n view.Node) bool { return n.ID.Run == id.Run })
	best := first
	for i := first; i >= 0 && i < len(t.nodes) && t.nodes[i].ID.Run == id.Run; i++ {
		if t.nodes[i].ID == id {
			return i
		} else if t.nodes[i].ID == id.WholeCase() {
			best = i
		}
	}
	return best
}

// restoreCursor puts the cursor back after the lines have changed, at the same height if they are scrolled.
func (t *Tree) restoreCursor(previous view.NodeID) {
	at := -1
	if t.wanted.Run != "" {
		at = t.nearest(t.wanted)
	}
	if at < 0 && t.settled {
		at = t.nearest(previous)
	}
	if at < 0 {
		at = t.cursor
	}
	before := t.window.Cursor
	if t.moveTo(view.Clamp(at, 0, len(t.nodes)-1)); t.window.Top > 0 {
		t.window.Scroll(t.window.Cursor - before)
	}
}

func (t *Tree) moveTo(node int) {
	t.cursor, t.window.Length = node, len(t.lines)
	t.window.Cursor = max(slices.Index(t.lines, line{node: node}), 0)
}

// Select puts the cursor on a node, and opens whatever hides it.
func (t *Tree) Select(vc *view.Context, id view.NodeID) {
	t.wanted, t.stale = id, true
	run, c, a := vc.Find(id)
	if run != nil && (id.IsAgent && id.Agent != "" || id.Attempt > 0 || id.Case != "" && run.Summary.Cases > 1) {
		t.expansions[id.Run] = runExpanded
	}
	if c == nil {
		t.filter = ""
		return
	}
	if shown := t.matching(run, c); shown != nil && !shown[cmp.Or(a, c.Main()).Index] {
		t.filter = ""
	}
	if id.Attempt > 0 {
		delete(t.collapsed, view.NodeID{Run: id.Run, Case: id.Case})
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
	lines, ok := view.Stride(action, t.window.Height)
	if ok {
		t.window.Move(lines)
		t.follow(lines < 0)
	}
	return ok
}

// Point takes a click on a line of the box, or a turn of the wheel.
func (t *Tree) Point(y, wheel int) {
	if wheel != 0 {
		t.window.Move(wheel)
	} else if y >= 1 && y <= len(t.drawn) {
		t.window.Cursor = t.drawn[y-1]
	}
	t.follow(wheel < 0)
}

// follow selects the node under the window's cursor, or the next one past a heading.
func (t *Tree) follow(upwards bool) {
	if len(t.nodes) == 0 {
		return
	}
	at := t.lines[min(t.window.Cursor, len(t.lines)-1)]
	if at.heading != (heading{}) && upwards {
		at.node = max(at.node-1, 0)
	}
	t.moveTo(at.node)
	t.wanted = t.current().ID
}

// Collapse hides what is below the selected node, or else goes to its parent.
func (t *Tree) Collapse() {
	switch n := t.current(); {
	case n.Branches && !n.Collapsed && n.WholeRun:
		t.expansions[n.ID.Run] = runCollapsed
	case n.Branches && !n.Collapsed:
		t.collapsed[n.ID] = true
	case n.Parent >= 0:
		t.moveTo(n.Parent)
	}
	t.wanted, t.stale = t.current().ID, true
}

// Expand shows what is below the selected node, and reports whether it was hidden.
func (t *Tree) Expand() bool {
	n := t.current()
	if delete(t.collapsed, n.ID); n.WholeRun {
		t.ExpandRun()
	}
	t.stale = true
	return n.Collapsed
}

// ExpandRun shows the cases of the selected run.
func (t *Tree) ExpandRun() { t.expansions[t.current().ID.Run], t.stale = runExpanded, true }

// CollapseAll collapses every case or, if anything is collapsed, expands all. In
// an overview it collapses every run or, if all are, expands the current ones.
func (t *Tree) CollapseAll(vc *view.Context) {
	t.stale, t.width = true, 0
	switch {
	case vc.Overview:
		all := runExpanded
		if slices.ContainsFunc(t.nodes, func(n view.Node) bool { return n.Depth > 0 }) {
			all = runCollapsed
		}
		clear(t.expansions)
		for _, run := range vc.Current() {
			t.expansions[run.Summary.ID] = all
		}
	case len(t.collapsed) > 0:
		clear(t.collapsed)
	default:
		for _, c := range vc.Run.State.Cases {
			t.collapsed[vc.Run.ID(c, nil)] = true
		}
	}
}
