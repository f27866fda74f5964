package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fanloft/fanloft/runner/compare"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// matrix has a row for each entry of the case file and a column for each
// agent, and says how many of the attempts that have ended passed.
func matrix(run *state.Run, unknown string) (header []string, rows [][]string) {
	type cell struct{ group, agent string }
	var groups, agents []string
	rates, listed := map[cell]compare.Rate{}, map[string]bool{}
	for _, c := range run.Cases {
		at := cell{cmp.Or(c.Group, c.ID), c.Agent}
		if !listed[at.group] {
			groups, listed[at.group] = append(groups, at.group), true
		}
		if !slices.Contains(agents, at.agent) {
			agents = append(agents, at.agent)
		}
		rate := rates[at]
		for _, attempt := range c.AllAttempts() {
			if attempt.Status.Ended() && attempt.Clock.Started {
				rate.Attempts++
			}
			if attempt.Passed() {
				rate.Passed++
			}
		}
		rates[at] = rate
	}
	header = []string{"case"}
	for _, agent := range agents {
		header = append(header, text.Line(agent))
	}
	for _, group := range groups {
		row := []string{text.Line(group)}
		for _, agent := range agents {
			row = append(row, fraction(rates[cell{group, agent}], unknown))
		}
		rows = append(rows, row)
	}
	return header, rows
}

func fraction(rate compare.Rate, unknown string) string {
	if rate.Attempts == 0 {
		return unknown
	}
	return fmt.Sprintf("%d/%d", rate.Passed, rate.Attempts)
}

// gates says of each pass rate whether it was met.
func gates(run *state.Run) (lines []string) {
	for _, gate := range run.Gates() {
		whose, met := "", "met"
		if gate.Agent != "" {
			whose = " of " + text.Line(gate.Agent)
		}
		if !gate.Met() {
			met = "not met"
		}
		// Rounding down keeps a rate that falls short from reading as the one required.
		lines = append(lines, fmt.Sprintf("Pass rate%s %s: %d of %s (%d%%), and %.4g%% is required",
			whose, met, gate.Passed, text.Count(gate.Attempts, "attempt"), 100*gate.Passed/gate.Attempts, 100*gate.Required))
	}
	return lines
}
