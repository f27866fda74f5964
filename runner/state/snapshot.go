package state

import (
	"maps"
	"slices"
)

// Snapshot returns a copy that later records leave alone, and that can take
// records of its own. What only ever grows is shared, so the cost follows the
// size of the trees and not the length of the run.
func (r *Run) Snapshot() *Run {
	s := *r
	s.Own, s.Cases = r.Own.Snapshot(), make([]*Case, len(r.Cases))
	for i, c := range r.Cases {
		s.Cases[i] = c.Snapshot()
	}
	s.Inbox, s.open = slices.Clone(r.Inbox), maps.Clone(r.open)
	s.Rules = slices.Clone(r.Rules)
	for i := range s.Rules {
		s.Rules[i].Cases = slices.Clip(s.Rules[i].Cases)
	}
	return &s
}

// Snapshot is [Run.Snapshot] for one case.
func (c *Case) Snapshot() *Case {
	s := *c
	s.Rows, s.Decisions = c.Rows.snapshot(), c.Decisions.snapshot()
	s.Log, s.History, s.filters = slices.Clip(c.Log), slices.Clone(c.History), slices.Clone(c.filters)
	s.CallsByName, s.CallsByKind, s.ByModel = maps.Clone(c.CallsByName), maps.Clone(c.CallsByKind), maps.Clone(c.ByModel)
	s.byID, s.orphans, s.partial = maps.Clone(c.byID), clipped(c.orphans), clipped(c.partial)

	s.Agents = make([]*Agent, len(c.Agents))
	for i, a := range c.Agents {
		twin := *a
		twin.Rows, twin.phases, twin.History = slices.Clip(a.Rows), slices.Clip(a.phases), slices.Clone(a.History)
		twin.calls, twin.streams, twin.Children = maps.Clone(a.calls), maps.Clone(a.streams), slices.Clone(a.Children)
		s.Agents[i] = &twin
	}
	for _, a := range s.Agents {
		for i, child := range a.Children {
			a.Children[i] = s.Agents[child.Index]
			a.Children[i].Parent = a
		}
	}
	return &s
}

// clipped copies a map of slices that are only ever appended to.
func clipped[K comparable, V any](m map[K][]V) map[K][]V {
	twin := make(map[K][]V, len(m))
	for key, values := range m {
		twin[key] = slices.Clip(values)
	}
	return twin
}
