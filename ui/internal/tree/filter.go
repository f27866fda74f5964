package tree

import (
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// SetFilter keeps only the nodes that match, or all if filter is empty.
func (t *Tree) SetFilter(filter string) { t.filter, t.stale, t.width = filter, true, 0 }

// AskFilter returns the form that edits the filter.
func (t *Tree) AskFilter() view.Request {
	return &view.Form{
		Title: "Filter the tree", Label: "Only", Verb: "keep", Start: t.filter, OneLine: true, Harmless: true,
		Note: "Names, or states such as running, waiting, failed and done.", OnChange: t.SetFilter,
	}
}

func runWords(s *api.Summary) string {
	return strings.Join([]string{s.Title, view.ProjectName(s), s.Branch, s.Agent, s.Model}, " ")
}

// matches reports whether each word of the filter is part of the names, or the start of the state.
func (t *Tree) matches(names string, status journal.Status) bool {
	names = strings.ToLower(names)
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(t.filter)), func(word string) bool {
		return !strings.Contains(names, word) && !strings.HasPrefix(string(status), word)
	})
}

// matching marks the agents that pass the filter, and their ancestors. Nil means all.
func (t *Tree) matching(run *view.Run, c *state.Case) []bool {
	if strings.TrimSpace(t.filter) == "" {
		return nil
	}
	names, shown := c.ID+" "+c.Agent+" ", make([]bool, len(c.Agents))
	if run.Summary.Conversation {
		names = runWords(run.Summary) + " "
	}
	for _, a := range c.Agents {
		status := a.Status()
		if a.Parent == nil {
			status = view.Verdict(c)
		}
		if t.matches(names+a.Name, status) {
			for ; a != nil && !shown[a.Index]; a = a.Parent {
				shown[a.Index] = true
			}
		}
	}
	return shown
}
