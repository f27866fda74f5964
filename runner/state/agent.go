package state

import (
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

// An Agent is a node in a case's tree.
type Agent struct {
	Index           int32
	ID, Name, Model string
	// Parent is nil for the main agent.
	Parent   *Agent
	Children []*Agent

	Clock Clock
	// LastActive is when it last did anything. FirstAction is how long it took to
	// make its first call, if Calls is not zero.
	LastActive  time.Duration
	FirstAction time.Duration

	// Rows indexes the case's rows.
	Rows            []int32
	Calls, Failures int
	// Repeats is how many times running the same call has just failed.
	Repeats int
	Tally   Tally
	History []Sample
	Context drivers.Context
	// Activity names the slow phase that it is in, if it is in one.
	Activity string
	// Plan is the journal offset of its latest to-do list, or 0.
	Plan int64

	status    journal.Status
	announced bool
	spawnRow  int32
	callID    string
	calls     map[string]call
	openCalls int
	streams   map[stream]int32
	prompts   int
	inInbox   int
	lastFail  uint64
	phases    []phaseChange
	// said is the row of its latest message, if hasSaid is set: it has spoken since it was last spoken to.
	said    int32
	hasSaid bool
	// lastRequest is its latest for an approval. What it points to never changes.
	lastRequest *request
}

// A call is one that has no result yet, or a result that has no call yet.
type call struct {
	row           int32
	signature     uint64
	name, command string
	kind          drivers.ActionKind
	topic         Topic
	setup, asks   bool
}

type stream struct {
	id       string
	thinking bool
}

// Status is Waiting while the operator owes the agent an answer.
func (a *Agent) Status() journal.Status {
	if a.inInbox > 0 {
		return journal.Waiting
	}
	return a.status
}

// Subtree yields the agent and all below it, parents first, without recursion:
// an agent decides how deep its tree is.
func (a *Agent) Subtree() iter.Seq[*Agent] {
	return func(yield func(*Agent) bool) {
		for stack := []*Agent{a}; len(stack) > 0; {
			next := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if !yield(next) {
				return
			}
			for _, child := range slices.Backward(next.Children) {
				stack = append(stack, child)
			}
		}
	}
}

// SubtreeTallies returns, by agent index, what each spent with all below it.
func (c *Case) SubtreeTallies() []Tally {
	tallies := make([]Tally, len(c.Agents))
	for _, a := range slices.Backward(slices.Collect(c.Main().Subtree())) {
		own := a.Tally
		own.Gaps = !own.Known
		tallies[a.Index] = tallies[a.Index].Plus(own)
		if a.Parent != nil {
			tallies[a.Parent.Index] = tallies[a.Parent.Index].Plus(tallies[a.Index])
		}
	}
	return tallies
}

// Path lists the subagents from the top of the tree down to a.
func (a *Agent) Path() []*Agent {
	var path []*Agent
	for ; a.Parent != nil; a = a.Parent {
		path = append(path, a)
	}
	slices.Reverse(path)
	return path
}

// CurrentCall returns the row of the agent's newest open call. It looks only
// at recent rows, so that a frame costs the same however long the run is.
func (c *Case) CurrentCall(a *Agent) (row int32, ok bool) {
	const recent = 200
	if a.openCalls > 0 {
		for _, index := range slices.Backward(a.Rows[max(len(a.Rows)-recent, 0):]) {
			if r := c.Rows.At(int(index)); r.Kind == CallRow && r.State == Open {
				return index, true
			}
		}
	}
	return 0, false
}

// A Phase is what an agent spends its time on.
type Phase uint8

// The phases. Where two are tied, the later one is shown.
const (
	Absent Phase = iota
	Modelling
	Tooling
	Blocked
)

// phaseChange packs milliseconds and a Phase, as there is one for each call.
type phaseChange int64

func (p phaseChange) at() time.Duration { return time.Duration(p>>2) * time.Millisecond }
func (p phaseChange) phase() Phase      { return Phase(p & 3) }

// Phase returns what the agent is doing now.
func (a *Agent) Phase() Phase {
	switch {
	case a.prompts > 0:
		return Blocked
	case a.openCalls > 0:
		return Tooling
	case a.status == journal.Running:
		return Modelling
	}
	return Absent
}

func (a *Agent) notePhase(now time.Duration) {
	phase := a.Phase()
	if n := len(a.phases); n == 0 || a.phases[n-1].phase() != phase {
		a.phases = append(a.phases, phaseChange(now.Milliseconds()<<2|int64(phase)))
	}
}

// PhaseDuring returns what the agent mostly did in a span of time, judging a
// busy span by its beginning. It is Absent only if it did nothing at all.
func (a *Agent) PhaseDuring(from, to time.Duration) Phase {
	const sample = 32
	first := max(sort.Search(len(a.phases), func(i int) bool { return a.phases[i].at() >= from })-1, 0)
	var spent [Blocked + 1]time.Duration
	for i := first; i < min(len(a.phases), first+sample) && a.phases[i].at() < to; i++ {
		end := to
		if i+1 < len(a.phases) {
			end = min(to, a.phases[i+1].at())
		}
		// A phase too short to measure counts, but not one that ended as the span began.
		if start := a.phases[i].at(); start >= from || end > from {
			spent[a.phases[i].phase()] += end - max(from, start) + 1
		}
	}
	most := Absent
	spent[Absent] = 0
	for phase := Modelling; phase <= Blocked; phase++ {
		if spent[phase] > 0 && spent[phase] >= spent[most] {
			most = phase
		}
	}
	return most
}
