package ui

import (
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// wholeCase stands in for an agent's index where the case itself is meant.
const wholeCase = -1

// A place names a case or one of its agents by indexes, which stay true when a
// replay swaps the state for another.
type place struct {
	caseIndex int
	agent     int32
}

// in returns the case, if the run has it, and the agent unless all are meant.
func (p place) in(run *state.Run) (*state.Case, *state.Agent) {
	c := run.Case(p.caseIndex)
	if c == nil || p.agent < 0 || int(p.agent) >= len(c.Agents) {
		return c, nil
	}
	return c, c.Agents[p.agent]
}

// A node is one line of the tree.
type node struct {
	place
	// parent is an index into the lines, or -1.
	parent, depth int
	last          bool
	// branches is set when there is something below it to show or hide.
	branches bool
}

// A tree is the list of cases and their agents.
type tree struct {
	nodes    []node
	window   window
	selected place
	folded   map[place]bool
	filter   string
	// shape is that of the run when nodes was made, and ownRows likewise.
	shape, ownRows int
}

func (t *tree) stale() { t.shape = -1 }

// arrange flattens what is unfolded, if anything has changed, and finds the
// selection in it, or else the nearest that shows.
func (t *tree) arrange(run *state.Run) {
	if t.shape == run.Shape && t.ownRows == run.Own.Rows.Len() {
		return
	}
	t.shape, t.ownRows, t.nodes = run.Shape, run.Own.Rows.Len(), t.nodes[:0]
	for _, c := range run.Cases {
		t.addCase(c)
	}
	if t.ownRows > 0 {
		t.addCase(run.Own)
	}
	t.window.length = len(t.nodes)
	for _, wanted := range []place{t.selected, {t.selected.caseIndex, wholeCase}} {
		if i := slices.IndexFunc(t.nodes, func(n node) bool { return n.place == wanted }); i >= 0 {
			t.window.cursor = i
			return
		}
	}
	t.window.move(0)
}

func (t *tree) addCase(c *state.Case) {
	shown := t.matching(c)
	if shown != nil && !shown[0] {
		return
	}
	root := node{place: place{c.Index, wholeCase}, parent: -1, branches: len(c.Agents) > 1}
	t.nodes = append(t.nodes, root)
	if !root.branches || t.folded[root.place] {
		return
	}
	stack := []node{{place: place{c.Index, 0}, parent: len(t.nodes) - 1, depth: 1, last: true}}
	for len(stack) > 0 {
		n := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		children := c.Agents[n.agent].Children
		n.branches = len(children) > 0
		t.nodes = append(t.nodes, n)
		if t.folded[n.place] {
			continue
		}
		last := true
		for _, child := range slices.Backward(children) {
			if shown == nil || shown[child.Index] {
				stack = append(stack, node{place: place{c.Index, child.Index}, parent: len(t.nodes) - 1, depth: n.depth + 1, last: last})
				last = false
			}
		}
	}
}

// matching marks the agents that pass the filter, and their ancestors. Each
// word must be part of a name or the start of a state. Nil means all.
func (t *tree) matching(c *state.Case) []bool {
	words := strings.Fields(strings.ToLower(t.filter))
	if len(words) == 0 {
		return nil
	}
	shown := make([]bool, len(c.Agents))
	for _, a := range c.Agents {
		name, status := strings.ToLower(c.ID+" "+c.Agent+" "+a.Name), a.Status()
		if a.Parent == nil {
			status = verdict(c)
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

// current returns the node under the cursor, if there is any.
func (t *tree) current() (node, bool) {
	if len(t.nodes) == 0 {
		return node{}, false
	}
	return t.nodes[t.window.cursor], true
}

// moved makes the node under the cursor the selection.
func (t *tree) moved() {
	if n, ok := t.current(); ok {
		t.selected = n.place
	}
}

// reveal selects a place, and opens whatever hides it.
func (t *tree) reveal(run *state.Run, p place) {
	c, a := p.in(run)
	if c == nil {
		return
	}
	if a != nil {
		delete(t.folded, place{c.Index, wholeCase})
		for a = a.Parent; a != nil; a = a.Parent {
			delete(t.folded, place{c.Index, a.Index})
		}
	}
	if shown := t.matching(c); shown != nil && !shown[max(p.agent, 0)] {
		t.filter = ""
	}
	t.selected = p
	t.stale()
	t.arrange(run)
}

// fold collapses the current node, or else goes to its parent.
func (t *tree) fold() {
	switch n, ok := t.current(); {
	case ok && n.branches && !t.folded[n.place]:
		t.folded[n.place] = true
		t.stale()
	case ok && n.parent >= 0:
		t.window.cursor = n.parent
	}
	t.moved()
}

// unfold expands the current node, and reports whether it was collapsed.
func (t *tree) unfold() bool {
	n, ok := t.current()
	if !ok || !n.branches || !t.folded[n.place] {
		return false
	}
	delete(t.folded, n.place)
	t.stale()
	return true
}

func (t *tree) foldAll(run *state.Run) {
	if len(t.folded) > 0 {
		clear(t.folded)
	} else {
		for _, c := range run.Cases {
			t.folded[place{c.Index, wholeCase}] = true
		}
	}
	t.stale()
}

// waitingBelow marks the ancestors of every agent that waits for the operator.
func waitingBelow(run *state.Run) map[place]bool {
	marked := map[place]bool{}
	for _, prompt := range run.Inbox {
		for a := run.Case(prompt.Case).Agents[prompt.Agent]; a != nil && !marked[place{prompt.Case, a.Index}]; a = a.Parent {
			marked[place{prompt.Case, a.Index}] = true
		}
	}
	return marked
}

// statusOf is the state that a node is drawn with.
func statusOf(c *state.Case, a *state.Agent, waiting map[place]bool) journal.Status {
	switch {
	case a == nil:
		return verdict(c)
	case waiting[place{c.Index, a.Index}]:
		return journal.Waiting
	}
	return a.Status()
}
