// Package state reduces a journal to what is known of a run: the same records always give the
// same state, so the live screen, the reports and a replay cannot disagree.
//
// It holds an index, not text. A row names its place in the journal, and only
// what is still open (prompts, and text that is streaming) is kept whole.
// Nothing here is safe for concurrent use.
package state

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/fanloft/fanloft/runner/journal"
)

// A Run is all that is known about a run after some of its records.
type Run struct {
	journal.RunStarted
	// Own holds what belongs to no case: the run's setup, teardown and notices.
	Own   *Case
	Cases []*Case
	// Inbox holds the prompts that wait for the operator, oldest first.
	Inbox []*Prompt

	// Rules are those in force. Alerts has the latest few of AlertCount.
	Rules      []Rule
	Alerts     []journal.Alert
	AlertCount int
	// LastPrompt and LastRule are the highest numbers that have been given out.
	LastPrompt, LastRule int
	// Title is empty unless the run was renamed.
	Title    string
	Archived bool
	// Sessions has those of every attempt. It is only ever appended to.
	Sessions []string

	// Now is the time of the latest record, and Offset where the next starts.
	Now    time.Duration
	Offset int64
	Events int
	Ended  bool
	// Restarted is the offset at which the case file was last read again, or 0.
	Restarted int64
	// Damaged counts the lines that could not be read.
	Damaged int
	// Shape changes whenever the tree gains, loses or moves a node, or one
	// changes its name or status.
	Shape int

	// replaced is what attempts spent before a rerun took their place.
	replaced Tally
	open     map[int]*Prompt
	waits    []Wait
}

// New returns the state before the first record.
func New() *Run {
	own := newCase(0, journal.CaseAdded{ID: "run"})
	own.Status = journal.Done
	return &Run{Own: own, open: map[int]*Prompt{}}
}

// maxLostCases bounds the cases that are made up for lost records, since a
// damaged line can name any number.
const maxLostCases = 100

// Case returns the case with that index, where 0 is Own, or nil.
func (r *Run) Case(index int) *Case {
	switch {
	case index == 0:
		return r.Own
	case index < 0 || index > len(r.Cases):
		return nil
	}
	return r.Cases[index-1]
}

// CaseByID returns the case with that id, or nil. No id stands for the only one.
func (r *Run) CaseByID(id string) *Case {
	for _, c := range r.Cases {
		if c.ID == id || id == "" && len(r.Cases) == 1 {
			return c
		}
	}
	return nil
}

// Only returns the run with some of its cases, for a report. All of them count.
// It can take no records.
func (r *Run) Only(keep func(*Case) bool) *Run {
	part := *r
	part.Own, part.Cases, part.Removed, part.replaced = New().Own, nil, nil, Tally{}
	for _, c := range r.Cases {
		if !keep(c) {
			continue
		}
		part.Cases = append(part.Cases, c)
		for _, earlier := range c.Earlier {
			part.replaced = part.replaced.Plus(earlier.Tally())
		}
	}
	return &part
}

// IsRemoved reports whether the case file has lost a case since it ran.
func (r *Run) IsRemoved(c *Case) bool { return slices.Contains(r.Removed, c.ID) }

// Counted returns the run with only the cases that decide its outcome.
func (r *Run) Counted() *Run {
	if len(r.Removed) == 0 {
		return r
	}
	return r.Only(func(c *Case) bool { return !r.IsRemoved(c) })
}

// Attempts returns those of all cases, each case's in order.
func (r *Run) Attempts() (all []*Case) {
	for _, c := range r.Cases {
		all = append(append(all, c.Earlier...), c)
	}
	return all
}

// Apply brings the state up to date with one more record.
func (r *Run) Apply(record *journal.Record) {
	r.waits = r.Waits(record.At)
	r.Offset, r.Now = record.Next, max(r.Now, record.At)
	r.Events++
	if record.Case > len(r.Cases)+maxLostCases {
		record = &journal.Record{Offset: record.Offset, Body: &journal.Damaged{}}
	}
	for len(r.Cases) < record.Case {
		index := len(r.Cases) + 1
		c := newCase(index, journal.CaseAdded{ID: fmt.Sprintf("case-%d", index)})
		c.ownConversation = r.Conversation && r.Source == ""
		r.Cases = append(r.Cases, c)
	}
	reduce := reducer{run: r, c: r.Case(record.Case), offset: record.Offset, now: r.Now}
	a := reduce.agent(record.Agent)
	if record.Quoted != nil && reduce.keepsText(a, record.Body) {
		record.Unquote()
	}
	if !reduce.agentEvent(a, record.Body) {
		reduce.runnerEvent(a, record.Body)
		r.Shape++
	}
}

// Abandon marks whatever is unfinished as interrupted. It is for a journal
// whose writer has died.
func (r *Run) Abandon() {
	for index := range len(r.Cases) + 1 {
		reduce := reducer{run: r, c: r.Case(index), now: r.Now}
		if reduce.c.Status.Ended() {
			reduce.c.Open, reduce.c.Background = false, 0
			reduce.endAgents(journal.Interrupted) // the run's own setup, or what a damaged line left open
		} else {
			reduce.end(Interrupted())
		}
	}
	r.Ended = true
	r.Shape++
}

// Interrupted is the ending of a case whose engine has died.
func Interrupted() *journal.CaseEnded {
	return &journal.CaseEnded{Status: journal.Interrupted, Reason: "fanloft ended before this case did"}
}

// AbandonUnfinished is Abandon, unless the run came to its end.
func (r *Run) AbandonUnfinished() {
	if !r.Ended || slices.ContainsFunc(r.Cases, func(c *Case) bool { return !c.Status.Ended() }) {
		r.Abandon()
	}
}

// Prompt returns the open prompt with that number, or nil.
func (r *Run) Prompt(n int) *Prompt { return r.open[n] }

// OpenPrompts lists all that have no outcome, whoever is to give it, oldest first.
func (r *Run) OpenPrompts() []*Prompt {
	return slices.SortedFunc(maps.Values(r.open), func(p, q *Prompt) int { return p.N - q.N })
}

// Decision returns that on prompt n, unless a rerun has replaced its attempt.
func (r *Run) Decision(n int) (Decision, bool) {
	for _, c := range r.Cases {
		i := sort.Search(c.Decisions.Len(), func(i int) bool { return c.Decisions.At(i).N >= n })
		if i < c.Decisions.Len() && c.Decisions.At(i).N == n {
			return c.Decisions.At(i), true
		}
	}
	return Decision{}, false
}

// Counts returns how many cases are in each state.
func (r *Run) Counts() map[journal.Status]int {
	counts := map[journal.Status]int{}
	for _, c := range r.Cases {
		counts[c.Status]++
	}
	return counts
}

// Passed reports whether every case that counts is done and every check passed.
func (r *Run) Passed() bool {
	return !slices.ContainsFunc(r.Counted().Cases, func(c *Case) bool { return !c.Passed() })
}

// Tally is what the run has spent, with attempts that were rerun, and without
// answerers.
func (r *Run) Tally() Tally {
	total := r.replaced
	for _, c := range r.Cases {
		tally := c.Tally()
		tally.Gaps = tally.Gaps || c.Unreported()
		total = total.Plus(tally)
	}
	return total
}

// Elapsed is how long the run has taken by now.
func (r *Run) Elapsed(now time.Duration) time.Duration {
	if r.Ended {
		return r.Now
	}
	return now
}
