package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// maxMetricColumns keeps the table a table. The JSON has every metric.
const maxMetricColumns = 8

// agentTotals adds up one agent's attempts that have run to an end. Those that the
// harness failed say nothing about the agent, and are only counted.
type agentTotals struct {
	agent                    string
	attempts, passed, faults int
	tally                    state.Tally
	worked                   time.Duration
	metrics                  map[string][]float64
}

// Comparison sets the run's agents side by side, a row each. Figures are means
// over all attempts that have ended, and time leaves out waiting for answers.
func Comparison(run *state.Run, unknown string) (header []string, rows [][]string) {
	all, named := agentTotalsOf(run), map[string]bool{}
	for _, s := range all {
		for name := range s.metrics {
			named[name] = true
		}
	}
	metrics := slices.Sorted(maps.Keys(named))
	metrics = metrics[:min(len(metrics), maxMetricColumns)]

	header = []string{"agent", "passed", "tokens/case", "cost/case", "time/case"}
	for _, name := range metrics {
		header = append(header, brief(name, 24))
	}
	for _, s := range all {
		row := s.cells(unknown)
		for _, name := range metrics {
			row = append(row, mean(s.metrics[name], unknown))
		}
		rows = append(rows, row)
	}
	return header, rows
}

func agentTotalsOf(run *state.Run) []*agentTotals {
	var all []*agentTotals
	byAgent := map[string]*agentTotals{}
	for _, c := range run.Cases {
		s := byAgent[c.Agent]
		if s == nil {
			s = &agentTotals{agent: c.Agent, metrics: map[string][]float64{}}
			all, byAgent[c.Agent] = append(all, s), s
		}
		for _, attempt := range c.AllAttempts() {
			switch {
			case attempt.AtFault():
				s.faults++
			case attempt.Status.Ended() && attempt.Clock.Started:
				s.add(attempt, run.Now)
			}
		}
	}
	return all
}

func (s *agentTotals) add(c *state.Case, now time.Duration) {
	if s.attempts++; c.Passed() {
		s.passed++
	}
	tally := c.Tally()
	tally.Gaps = !tally.Known && !tally.Priced
	s.tally = s.tally.Plus(tally)
	s.worked += c.Worked(now)

	var metrics map[string]drivers.JSON
	_ = jsonx.Decode(c.Metrics, &metrics) // what is no object has no columns
	for name, value := range metrics {
		if n, err := strconv.ParseFloat(string(value), 64); err == nil {
			s.metrics[name] = append(s.metrics[name], n)
		}
	}
}

func (s *agentTotals) cells(unknown string) []string {
	rate, worked, each := unknown, unknown, state.Tally{}
	if s.attempts > 0 {
		rate = fmt.Sprintf("%d/%d (%d%%)", s.passed, s.attempts, 100*s.passed/s.attempts)
		worked = text.Span(s.worked / time.Duration(s.attempts))
		each = meanTally(s.tally, s.attempts)
	}
	if s.faults > 0 {
		rate += ", " + text.Count(s.faults, "fault")
	}
	return []string{text.Line(s.agent), rate, Tokens(each, unknown), Cost(each, unknown), worked}
}

func mean(values []float64, unknown string) string {
	if len(values) == 0 {
		return unknown
	}
	var sum float64
	for _, value := range values {
		sum += value / float64(len(values))
	}
	if size := math.Abs(sum); size >= 1000 && size < 1e15 {
		return strconv.FormatFloat(sum, 'f', 0, 64)
	}
	return strconv.FormatFloat(sum, 'g', 4, 64)
}
