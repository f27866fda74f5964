package view

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// A NodeID names a line of the tree. It stays true when a replay swaps one
// state for another, and among any number of runs.
type NodeID struct {
	// Case is empty for the run itself.
	Run, Case string
	// Agent is a driver's id for it, and counts only if IsAgent is set.
	Agent   string
	IsAgent bool
}

// ID names a case of the run or, unless a is nil, one of its agents.
func (r *Run) ID(c *state.Case, a *state.Agent) NodeID {
	id := NodeID{Run: r.Summary.ID, IsAgent: a != nil}
	if c.Index != 0 {
		id.Case = c.ID
	}
	if a != nil && a.Parent != nil {
		id.Agent = a.ID
	}
	return id
}

// WholeCase names the case that the node belongs to.
func (id NodeID) WholeCase() NodeID { return NodeID{Run: id.Run, Case: id.Case} }

// Find returns as much as there is of what id names. Each result can be nil.
func (vc *Context) Find(id NodeID) (run *Run, c *state.Case, a *state.Agent) {
	if run = vc.RunByID(id.Run); run == nil {
		return nil, nil, nil
	}
	if c = run.State.Own; id.Case != "" {
		c = run.State.CaseByID(id.Case)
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
	// Parent is an index into the lines, or -1.
	Parent, Depth int
	// Last is set on the last of its siblings, and Branches if it has children.
	Last, Branches, Collapsed bool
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
	} else if n.ID.Case == "" && len(vc.Runs) > 1 {
		name = vc.Theme.Strong.Paint(text.Short(n.Run.Summary.Title))
	}
	return vc.Theme.Dim.Paint(vc.branches(n, indent)+marker) + vc.Glyph(n.Status) + " " + name
}

// branches draws the lines that lead to a node. Beyond the room for them, a
// number stands for the levels that are left out.
func (vc *Context) branches(n Node, room int) string {
	if n.Depth <= 1 {
		return text.Spaces(2 * n.Depth)
	}
	g := &vc.Theme.Glyphs
	parts := []string{g.Branch + " "}
	if n.Last {
		parts[0] = g.LastBranch + " "
	}
	for n = vc.Nodes[n.Parent]; n.Depth > 1; n = vc.Nodes[n.Parent] {
		if 2*len(parts)+4 > room {
			parts = append(parts, fmt.Sprintf("%d%s", n.Depth-1, g.Ellipsis))
			break
		}
		if n.Last {
			parts = append(parts, "  ")
		} else {
			parts = append(parts, g.Trunk+" ")
		}
	}
	slices.Reverse(parts)
	return "  " + strings.Join(parts, "")
}

// PathOf names a case, or an agent by the way to it, within w cells.
func (vc *Context) PathOf(c *state.Case, a *state.Agent, w int) string {
	if a == nil {
		return vc.path(c.ID, nil, w)
	}
	var names []string
	for _, step := range a.Path() {
		names = append(names, step.Name)
	}
	return vc.agentPath(c.ID, names, w)
}

// Asker names the agent that raised a prompt, within w cells. Among several
// runs, its repository and its run come first as far as they fit.
func (vc *Context) Asker(prompt *api.Prompt, w int) string {
	const titleWidth = 40
	run, g := vc.RunByID(prompt.Run).Summary, &vc.Theme.Glyphs
	name, title := prompt.Case, text.Cut(text.Short(run.Title), titleWidth, g.Ellipsis)
	var outer []string
	if folder := cmp.Or(run.Repo, run.Folder); folder != "" {
		outer = append(outer, text.Short(filepath.Base(folder)))
	}
	if run.Conversation {
		name = title
	} else {
		outer = append(outer, title)
	}
	who := vc.agentPath(name, prompt.Path, w)
	for ; len(vc.Runs) > 1 && len(outer) > 0; outer = outer[:len(outer)-1] {
		if whole := strings.Join(append(slices.Clip(outer), who), " "+g.Separator+" "); text.Width(whole) <= w {
			return whole
		}
	}
	return who
}

func (vc *Context) agentPath(caseID string, subagents []string, w int) string {
	if len(subagents) == 0 {
		subagents = []string{"main"}
	}
	return vc.path(caseID, subagents, w)
}

// path drops the middle first: who asks, and in which case, matter most.
func (vc *Context) path(caseID string, agents []string, w int) string {
	const mostNames = 12
	names := []string{text.Short(caseID)}
	for _, name := range agents[max(len(agents)-mostNames, 0):] {
		names = append(names, text.Short(name))
	}
	if len(agents) > mostNames {
		names[1] = vc.Theme.Glyphs.Ellipsis
	}
	join := func() string { return strings.Join(names, " "+vc.Theme.Glyphs.Separator+" ") }
	for len(names) > 2 && text.Width(join()) > w {
		if names[1] != vc.Theme.Glyphs.Ellipsis {
			names[1] = vc.Theme.Glyphs.Ellipsis
			continue
		} else if len(names) == 3 {
			break
		}
		names = slices.Delete(names, 2, 3)
	}
	if over := text.Width(join()) - w; over > 0 && len(names) > 1 {
		names[0] = text.Cut(names[0], max(text.Width(names[0])-over, w/2), vc.Theme.Glyphs.Ellipsis)
	}
	return text.Cut(join(), w, vc.Theme.Glyphs.Ellipsis)
}
