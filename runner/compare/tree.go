package compare

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/runner/state"
)

// maxText is how many bytes of its input a side keeps.
const maxText = 300

// A tree is an attempt boiled down to digests, so that it holds little text.
type tree struct {
	Attempt
	*scrubber
	root *node
}

// A node is an agent.
type node struct {
	Side
	task  digest
	calls []call
	// children are in the order of after, which is how many calls their parent
	// had made when they started.
	children []*node
	after    int
}

type call struct {
	Side
	tool, input, result digest
	state               state.RowState
}

func readTree(a Attempt) *tree {
	t, c := &tree{Attempt: a, scrubber: newScrubber(a)}, a.Case
	starts, starting := c.StartingCalls(a.Journal), map[int32]bool{}
	nodes := make([]*node, len(c.Agents))
	for i, agent := range c.Agents {
		task, failed := t.taskOf(agent), agent.Status() == journal.Failed
		if agent.Parent == nil {
			failed = c.Status.Ended() && !c.Passed()
		}
		nodes[i] = &node{Side: Side{Agent: agent, Row: -1, Name: agent.Name, Text: start(t.relative(task)), Failed: failed}, task: t.input(task)}
		if row, known := starts[agent]; known {
			nodes[i].Row, starting[row] = row, true
		}
	}
	for read := range c.Calls(a.Journal) {
		// A call that started a subagent is shown as that subagent.
		if n := nodes[read.Agent.Index]; !starting[read.Row] {
			n.calls = append(n.calls, t.callOf(read))
		}
	}
	for _, parent := range nodes {
		for _, agent := range parent.Agent.Children {
			child := nodes[agent.Index]
			row := child.Row
			if row < 0 && len(agent.Rows) > 0 {
				row = agent.Rows[0]
			}
			child.after = sort.Search(len(parent.calls), func(i int) bool { return parent.calls[i].Row > row })
			parent.children = append(parent.children, child)
		}
		slices.SortStableFunc(parent.children, func(x, y *node) int { return x.after - y.after })
	}
	t.root = nodes[0]
	return t
}

func (t *tree) taskOf(agent *state.Agent) string {
	if agent.Parent == nil {
		return t.Case.Prompt
	}
	if len(agent.Rows) > 0 {
		if spawn, ok := t.Case.Entry(int(agent.Rows[0]), t.Journal).Start.Body.(*drivers.Spawn); ok {
			return spawn.Prompt
		}
	}
	return ""
}

func (t *tree) callOf(read state.Call) call {
	tool, gist, whole := t.inputOf(read)
	t.learnID(read.Result)
	return call{
		Side: Side{Agent: read.Agent, Row: read.Row, Name: read.Name, Text: start(t.relative(gist)), Failed: read.State == state.Bad},
		tool: exact(tool), input: exact(tool) + t.input(whole), result: t.result(read.Result), state: read.State,
	}
}

// inputOf goes by what a call does where that is known, so that two vendors'
// tools compare, and a model's description of a command does not count.
func (t *tree) inputOf(read state.Call) (tool, gist, whole string) {
	action := read.Action
	tool, gist = string(action.Kind), join(" ", append([]string{rules.Unwrap(action.Command), action.Text}, slices.Compact(action.Touched())...)...)
	if action.Kind == drivers.Other || gist == "" {
		// Input that is not valid stays as it is.
		_ = read.Input.Format(jsontext.ReorderRawObjects(true), jsonx.Lenient)
		tool, gist = "tool "+read.Name, cmp.Or(string(read.Input), gist)
	}
	parts := []string{gist}
	if dir := t.relative(action.Dir); dir != "" && dir != "." {
		parts = append(parts, "in the folder "+dir)
	}
	for _, change := range action.Changes {
		parts = append(parts, changeText(change))
	}
	return tool, gist, join("\n", parts...)
}

func changeText(change drivers.Change) string {
	labelled := func(label, text string) string {
		if text == "" {
			return ""
		}
		return label + text
	}
	text := join("\n", labelled("moved to ", change.MoveTo), labelled("old text:\n", change.Old), labelled("new text:\n", change.New), change.Diff)
	if change.Delete {
		return join("\n", "deleted", text)
	}
	return text
}

// join leaves out the parts that are empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// start copies, so that a long text is not kept alive by its first words.
func start(text string) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), maxText)], ""))
}

// matchAgents pairs siblings, whatever their order, by ever weaker likenesses.
func matchAgents(as, bs []*node) (partners map[*node]*node, onlyB []*node) {
	type likeness struct {
		name       string
		task, work digest
	}
	partners, taken := map[*node]*node{}, map[*node]bool{}
	for _, of := range []func(*node) likeness{
		func(n *node) likeness { return likeness{task: n.task, work: n.work(true)} },
		func(n *node) likeness { return likeness{name: n.Name, task: n.task} },
		func(n *node) likeness { return likeness{work: n.work(false)} },
		func(n *node) likeness { return likeness{task: n.task} },
		func(n *node) likeness { return likeness{name: n.Name} },
	} {
		free := map[likeness][]*node{}
		for _, b := range bs {
			if !taken[b] {
				key := of(b)
				free[key] = append(free[key], b)
			}
		}
		for _, a := range as {
			if partners[a] != nil {
				continue
			}
			// Agents that have nothing to show are not alike for that.
			if key := of(a); key != (likeness{}) && len(free[key]) > 0 {
				partners[a], taken[free[key][0]], free[key] = free[key][0], true, free[key][1:]
			}
		}
	}
	return partners, slices.DeleteFunc(slices.Clone(bs), func(b *node) bool { return taken[b] })
}

// work is a digest of the agent's own calls, and 0 if it made none.
func (n *node) work(withResults bool) (sum digest) {
	const prime = 1099511628211
	for _, c := range n.calls {
		if sum = sum*prime + c.input; withResults {
			sum = sum*prime + c.result
		}
	}
	return sum
}
