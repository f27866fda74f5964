package usage

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// unknown stands for a figure that a row does not have, and sorts last.
const unknown = -1

type usageRow struct {
	// A row is named by its node, unless it has a name.
	name            string
	node            view.NodeID
	own, subtree    state.Tally
	calls, failures int
	firstAction     time.Duration
	context         drivers.Context
	history         []state.Sample
}

func caseUsage(vc *view.Context) []usageRow {
	var rows []usageRow
	for _, c := range vc.Run.State.Attempts() {
		row := agentRow(vc.Run, c, c.Main(), c.Tally())
		row.node, row.own, row.history = vc.Run.ID(c, nil), c.Tally(), c.History
		for _, a := range c.Agents[1:] {
			row.calls, row.failures = row.calls+a.Calls, row.failures+a.Failures
		}
		rows = append(append(rows, row), consulted(vc.PathOf(c, nil, mostName)+" ", c.Persona, c.Judge)...)
	}
	return rows
}

// consulted has the rows of the models that answered prompts and judged checks.
// No other row counts what they spent.
func consulted(prefix string, persona, judge state.Tally) (rows []usageRow) {
	if persona.Known {
		rows = append(rows, tallyRow(prefix+"(persona)", persona))
	}
	if judge.Known {
		rows = append(rows, tallyRow(prefix+"(judge)", judge))
	}
	return rows
}

func agentUsage(vc *view.Context) []usageRow {
	var rows []usageRow
	for _, c := range vc.Run.State.Attempts() {
		subtrees := c.SubtreeTallies()
		for a := range c.Main().Subtree() {
			rows = append(rows, agentRow(vc.Run, c, a, subtrees[a.Index]))
		}
		rows = append(rows, consulted(vc.PathOf(c, nil, mostName)+" ", c.Persona, c.Judge)...)
	}
	return rows
}

func modelUsage(vc *view.Context) []usageRow {
	byModel := map[string]state.Tally{}
	var persona, judge state.Tally
	for _, c := range vc.Run.State.Attempts() {
		persona, judge = persona.Plus(c.Persona), judge.Plus(c.Judge)
		for model, tally := range c.ByModel {
			byModel[model] = byModel[model].Plus(tally)
		}
	}
	var rows []usageRow
	for _, model := range slices.Sorted(maps.Keys(byModel)) {
		rows = append(rows, tallyRow(cmp.Or(text.Short(model), "(not named)"), byModel[model]))
	}
	return append(rows, consulted("", persona, judge)...)
}

func agentRow(run *view.Run, c *state.Case, a *state.Agent, subtree state.Tally) usageRow {
	row := usageRow{
		node: run.ID(c, a), own: a.Tally, subtree: subtree,
		calls: a.Calls, failures: a.Failures, firstAction: a.FirstAction, context: a.Context, history: a.History,
	}
	if a.Calls == 0 {
		row.firstAction = unknown
	}
	return row
}

func tallyRow(name string, tally state.Tally) usageRow {
	return usageRow{name: name, own: tally, subtree: tally, calls: tally.Calls, failures: unknown, firstAction: unknown}
}
