// Package compare tells how two attempts, or two runs, differ. It reads journals
// and changes nothing.
package compare

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/workspace"
)

// An Attempt is one side of an [Alignment]: a case, or one of its earlier attempts.
type Attempt struct {
	// Run gives the time, and the id that may show in paths.
	Run     *state.Run
	Case    *state.Case
	Journal journal.Reader
	// Changes is the diff of its workspace. Leave it out on both sides unless
	// it is known on both.
	Changes []drivers.Change
}

// An Alignment sets two attempts side by side. Ids, timestamps, the paths of
// workspaces and the order of subagents are no difference.
type Alignment struct {
	// Lines start with the main agents. Each agent is followed by its calls and
	// its subagents, one level deeper.
	Lines []Line
	// Divergences index the Lines at which the attempts part ways.
	Divergences []int
	Files       []File
	// NoFiles says why the changed files are not known, if [Read] could not tell them.
	NoFiles error
	A, B    Totals

	a, b *tree
}

// A Line is an agent or a call, as either attempt has it.
type Line struct {
	Depth      int
	IsAgent    bool
	A, B       Side
	Difference Difference
}

// A Side is one attempt's half of a line.
type Side struct {
	// Agent is the line's agent, or the one that made the call. It is nil if
	// this attempt has nothing here.
	Agent *state.Agent
	// Row is the call's, for [state.Case.Entry]. A subagent has that of the call
	// that started it, or else -1.
	Row int32
	// Name is the tool's or the agent's, and Text the start of what it was
	// given. Both are the agent's words, and not yet safe for a terminal.
	Name, Text string
	Failed     bool
}

// A Difference says how the two sides of a line or a file differ.
type Difference int

// The differences. OtherInput is the same tool with other arguments, a subagent
// with another task, or a file that was changed in another way. OtherResult is
// the same call with another result, or an agent that ended in another state.
const (
	Same Difference = iota
	OtherResult
	OtherInput
	OnlyA
	OnlyB
)

// A File was changed by either attempt. A side that left it alone is nil.
type File struct {
	Path       string
	A, B       *drivers.Change
	Difference Difference
}

// Totals are what an attempt came to. Time leaves out waiting for answers,
// and FinalMessage is scrubbed as a [Detail] is.
type Totals struct {
	Tally            state.Tally
	Time             time.Duration
	Calls, Subagents int
	FinalMessage     string
}

// Read is [Align] with the changes of both workspaces.
func Read(ctx context.Context, a, b Attempt) *Alignment {
	var errA, errB error
	var both sync.WaitGroup
	both.Go(func() { a.Changes, errA = workspace.Info(a.Case.Workspace).Changes(ctx) })
	b.Changes, errB = workspace.Info(b.Case.Workspace).Changes(ctx)
	both.Wait()
	err := cmp.Or(errA, errB)
	if err != nil {
		a.Changes, b.Changes = nil, nil
	}
	al := Align(a, b)
	al.NoFiles = err
	return al
}

// Align reads both attempts from their journals. Neither may change meanwhile.
func Align(a, b Attempt) *Alignment {
	al := &Alignment{}
	var both sync.WaitGroup
	both.Go(func() { al.a = readTree(a) })
	al.b = readTree(b)
	both.Wait()
	al.A, al.B = al.a.totals(), al.b.totals()
	al.agents(al.a.root, al.b.root, 0)
	al.files()
	for i, line := range al.Lines {
		// Which of them passed is the outcome, not the place where they parted.
		if line.Difference != Same && i > 0 && (i == 1 || al.Lines[i-1].Difference == Same || al.Lines[i-1].Depth > line.Depth) {
			al.Divergences = append(al.Divergences, i)
		}
	}
	if al.Lines[0].Difference == OtherInput || al.Lines[0].Difference != Same && al.Divergences == nil {
		al.Divergences = append([]int{0}, al.Divergences...)
	}
	return al
}

func (t *tree) totals() Totals {
	c := t.Case
	totals := Totals{Tally: c.Tally(), Time: c.Worked(t.Run.Now), Subagents: len(c.Agents) - 1, FinalMessage: t.scrubbed(c.FinalMessage(), false)}
	for _, agent := range c.Agents {
		totals.Calls += agent.Calls
	}
	return totals
}

// agents adds the lines of two agents that were matched, of which one may be nil.
func (al *Alignment) agents(a, b *node, depth int) {
	line := Line{Depth: depth, IsAgent: true}
	var callsA, callsB []call
	var childrenA, childrenB []*node
	if a != nil {
		line.A, line.Difference, callsA, childrenA = a.Side, OnlyA, a.calls, a.children
	}
	if b != nil {
		line.B, line.Difference, callsB, childrenB = b.Side, OnlyB, b.calls, b.children
	}
	switch {
	case a == nil || b == nil:
	case a.task != b.task:
		line.Difference = OtherInput
	case a.Failed != b.Failed || a.Agent.Status() != b.Agent.Status():
		line.Difference = OtherResult
	default:
		line.Difference = Same
	}
	al.Lines = append(al.Lines, line)

	partners, onlyB := matchAgents(childrenA, childrenB)
	// subagents adds those that started before these calls. A matched pair stands where A has it.
	subagents := func(beforeA, beforeB int) {
		for ; len(childrenA) > 0 && childrenA[0].after <= beforeA; childrenA = childrenA[1:] {
			al.agents(childrenA[0], partners[childrenA[0]], depth+1)
		}
		for ; len(onlyB) > 0 && onlyB[0].after <= beforeB; onlyB = onlyB[1:] {
			al.agents(nil, onlyB[0], depth+1)
		}
	}
	for _, p := range alignCalls(callsA, callsB) {
		subagents(p.a, p.b)
		al.Lines = append(al.Lines, al.callLine(callsA, callsB, p, depth+1))
	}
	subagents(len(callsA), len(callsB))
}

func (al *Alignment) callLine(callsA, callsB []call, p pair, depth int) Line {
	switch {
	case p.b < 0:
		return Line{Depth: depth, A: callsA[p.a].Side, Difference: OnlyA}
	case p.a < 0:
		return Line{Depth: depth, B: callsB[p.b].Side, Difference: OnlyB}
	}
	a, b := callsA[p.a], callsB[p.b]
	line := Line{Depth: depth, A: a.Side, B: b.Side}
	if a.input != b.input {
		line.Difference = OtherInput
	} else if a.state != b.state || a.result != b.result {
		line.Difference = OtherResult
	}
	return line
}

func (al *Alignment) files() {
	index := map[string]int{}
	for _, change := range al.a.Changes {
		index[change.Path] = len(al.Files)
		al.Files = append(al.Files, File{Path: change.Path, A: &change, Difference: OnlyA})
	}
	for _, change := range al.b.Changes {
		i, both := index[change.Path]
		if !both {
			al.Files = append(al.Files, File{Path: change.Path, B: &change, Difference: OnlyB})
			continue
		}
		file := &al.Files[i]
		if file.B, file.Difference = &change, Same; al.a.input(changeText(*file.A)) != al.b.input(changeText(change)) {
			file.Difference = OtherInput
		}
	}
}
