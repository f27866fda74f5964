package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// A NodeID names a line of the tree. It stays true when a replay swaps one
// state for another, and among any number of runs.
type NodeID struct {
	// Case is empty for the run itself.
	Run, Case string
	// Attempt counts from 1. With 0, it is whichever is the latest.
	Attempt int
	// Agent is a driver's id for it, and counts only if IsAgent is set.
	Agent   string
	IsAgent bool
}

// ID names a case of the run or, unless a is nil, one of its agents.
func (r *Run) ID(c *state.Case, a *state.Agent) NodeID {
	id := NodeID{Run: r.Summary.ID, Attempt: c.Replaced, IsAgent: a != nil}
	if c.Index != 0 {
		id.Case = c.ID
	}
	if a != nil && a.Parent != nil {
		id.Agent = a.ID
	}
	return id
}

// WholeCase names the case that the node belongs to.
func (id NodeID) WholeCase() NodeID { return NodeID{Run: id.Run, Case: id.Case, Attempt: id.Attempt} }

// Find returns as much as there is of what id names. Each result can be nil.
func (vc *Context) Find(id NodeID) (run *Run, c *state.Case, a *state.Agent) {
	if run = vc.RunByID(id.Run); run == nil {
		return nil, nil, nil
	}
	if c = run.State.Own; id.Case != "" {
		c = run.State.CaseByID(id.Case)
	}
	if c != nil && id.Attempt > 0 {
		c = c.Attempt(id.Attempt)
	}
	if c != nil && id.IsAgent {
		a = c.AgentByID(id.Agent)
	}
	return run, c, a
}

// A Node is a line of the tree. Its pointers are good until the next message.
type Node struct {
	ID   NodeID
	Run  *Run
	Case *state.Case
	// Agent is nil on the line of a whole case.
	Agent  *state.Agent
	Status journal.Status
	// Parent is an index into the lines, or -1. CaseDepth is the Depth of its case's line.
	Parent, Depth, CaseDepth int
	// Last is set on the last of its siblings, and Branches if it has children.
	Last, Branches, Collapsed bool
	// WholeRun is set on a run's own line in an overview. Its Case is the run's
	// only one, once that is known, or else [state.Run.Own].
	WholeRun bool
	// WaitsBelow is set if the node is Waiting only for one that shows beneath it.
	WaitsBelow bool
}

// Verdict is a case's status, except that failed checks make it a failure.
func Verdict(c *state.Case) journal.Status {
	if c.Status == journal.Done && !c.Passed() {
		return journal.Failed
	}
	return c.Status
}

// Label is a node's branches, state and name. Its indent stays within a width.
func (vc *Context) Label(n Node, indent int) string {
	g, marker := &vc.Theme.Glyphs, ""
	switch {
	case n.Collapsed:
		marker = g.Closed + " "
	case n.Branches:
		marker = g.Open + " "
	case n.Agent == nil:
		marker = "  "
	}
	name := vc.Theme.Strong.Paint(text.Short(n.Case.ID))
	if n.Agent != nil {
		name = text.Short(n.Agent.Name)
	} else if n.ID.Attempt > 0 {
		name = fmt.Sprint("attempt ", n.ID.Attempt)
	} else if summary := n.Run.Summary; n.Run.Earlier && n.WholeRun {
		name = text.Short(summary.Title)
	} else if n.WholeRun || summary.Conversation && n.ID.Case != "" {
		name = vc.Theme.Strong.Paint(text.Short(summary.Title))
	}
	glyph := vc.Glyph(n.Status)
	if n.WaitsBelow {
		glyph = vc.Theme.Waiting.Paint(g.WaitingBelow)
	} else if n.Status == journal.Waiting {
		name = vc.Theme.Waiting.Paint(ansi.Strip(name))
	}
	return vc.Theme.Dim.Paint(vc.branches(n, indent)+marker) + glyph + " " + name
}

// branches draws the lines that lead to a node. Beyond the room for them, a
// number stands for the levels that are left out.
func (vc *Context) branches(n Node, room int) string {
	mainDepth := n.CaseDepth + 1
	if n.Depth <= mainDepth {
		return text.Spaces(2 * n.Depth)
	}
	g := &vc.Theme.Glyphs
	parts := []string{g.Branch + " "}
	if n.Last {
		parts[0] = g.LastBranch + " "
	}
	for n = vc.Nodes[n.Parent]; n.Depth > mainDepth; n = vc.Nodes[n.Parent] {
		if 2*len(parts)+4 > room {
			parts = append(parts, fmt.Sprintf("%d%s", n.Depth-mainDepth, g.Ellipsis))
			break
		}
		if n.Last {
			parts = append(parts, "  ")
		} else {
			parts = append(parts, g.Trunk+" ")
		}
	}
	slices.Reverse(parts)
	return text.Spaces(2*mainDepth) + strings.Join(parts, "")
}
