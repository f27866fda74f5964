package tree

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// An expansion says whether a run of an overview shows what is below it.
type expansion int

const (
	undecided expansion = iota
	runCollapsed
	runExpanded
	// autoExpanded is the tree's own choice, and lasts while the run is current.
	autoExpanded
)

// A live run starts expanded if it has at most smallRun lines, and fewer than
// fewRuns are expanded already.
const smallRun, fewRuns = 12, 8

// A heading is above the runs of one branch of a project, or above the earlier ones.
type heading struct {
	name, project, branch string
	earlier               bool
}

func headingOf(run *view.Run) heading {
	if run.Earlier {
		return heading{earlier: true}
	}
	return heading{name: view.ProjectName(run.Summary), project: view.Project(run.Summary), branch: run.Summary.Branch}
}

// addOverview puts the projects in the order of their names, so that none moves while its agents work.
func (t *Tree) addOverview(current, earlier []*view.Run, selected string) {
	current = slices.SortedStableFunc(slices.Values(current), func(a, b *view.Run) int {
		x, y := headingOf(a), headingOf(b)
		return cmp.Or(cmp.Compare(strings.ToLower(x.name), strings.ToLower(y.name)), cmp.Compare(x.project, y.project), cmp.Compare(x.branch, y.branch))
	})
	var last heading
	for _, run := range append(current, earlier...) {
		nodes, lines := len(t.nodes), len(t.lines)
		t.addRun(run, t.isExpanded(run, run.Summary.ID == selected))
		if above := headingOf(run); len(t.nodes) > nodes && above != last {
			t.lines, last = slices.Insert(t.lines, lines, line{above, nodes}), above
		}
	}
}

// below counts the lines that a run has under its own, as far as its summary tells.
func below(s *api.Summary) int {
	if s.Cases > 1 {
		return s.Cases
	}
	return s.Subagents
}

func (t *Tree) isExpanded(run *view.Run, selected bool) bool {
	id := run.Summary.ID
	switch e := t.expansions[id]; {
	case e == undecided && run.Live && !run.Earlier && run.Summary.Cases > 0:
		if t.expansions[id] = runCollapsed; below(run.Summary) <= smallRun && t.autoExpandedRuns() < fewRuns {
			t.expansions[id] = autoExpanded
		}
	case e == autoExpanded && (run.Earlier || !run.Live) && !selected:
		delete(t.expansions, id)
	}
	return t.expansions[id] >= runExpanded
}

func (t *Tree) autoExpandedRuns() (runs int) {
	for _, e := range t.expansions {
		if e == autoExpanded {
			runs++
		}
	}
	return runs
}

// addRun gives a run a line of its own, which also stands for its case if it has only one.
func (t *Tree) addRun(run *view.Run, expanded bool) {
	summary, at := run.Summary, len(t.nodes)
	n := view.Node{Run: run, Case: run.State.Own, Status: runStatus(summary), Parent: -1, WholeRun: true, Branches: below(summary) > 0}
	single := summary.Cases == 1 && len(run.State.Cases) == 1
	if single {
		n.Case, n.Branches = run.State.Cases[0], n.Branches || branches(run.State.Cases[0]) || run.State.Own.Rows.Len() > 0
	}
	n.ID, n.Collapsed = run.ID(n.Case, nil), n.Branches && !expanded
	if t.add(n); expanded {
		if t.expanded = append(t.expanded, run); single {
			t.addBelowCase(at, t.matching(run, n.Case))
			t.addOwn(run, at)
		} else {
			t.addCases(run, at)
		}
	}
	if hasLines := len(t.nodes) > at+1; hasLines {
		t.nodes[at].WaitsBelow = n.Status == journal.Waiting
	} else if t.filter != "" && !t.matches(runWords(summary), n.Status) {
		t.nodes, t.lines = t.nodes[:at], t.lines[:len(t.lines)-1]
	}
}

// runStatus is the state that matters most among a run's cases.
func runStatus(s *api.Summary) journal.Status {
	switch counts := s.Counts; {
	case len(s.Prompts) > 0:
		return journal.Waiting
	case counts[journal.Running]+counts[journal.Waiting] > 0:
		return journal.Running
	case counts[journal.Queued] > 0, s.Cases == 0 && !s.Unreadable:
		return journal.Queued
	case s.Archived && counts[journal.Idle] > 0:
		return journal.Stopped
	case counts[journal.Idle] > 0, s.Live && len(s.Turns) > 0 && s.Passed == s.Counted():
		return journal.Idle
	case counts[journal.Interrupted] > 0:
		return journal.Interrupted
	case s.Unreadable, s.Passed+counts[journal.Stopped] < s.Counted():
		return journal.Failed
	case s.Passed < s.Counted():
		return journal.Stopped
	}
	return journal.Done
}
