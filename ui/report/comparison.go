package report

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// maxMetricColumns keeps the table a table. The JSON has every metric.
const maxMetricColumns = 8

// A standing adds up one agent's cases that have run to an end. Those that the
// harness failed say nothing about the agent, and are only counted.
type standing struct {
	agent                 string
	cases, passed, faults int
	tally                 state.Tally
	worked                time.Duration
	metrics               map[string][]float64
}

// Comparison sets the run's agents side by side, a row each. Figures are means
// over the cases that have ended, and time leaves out waiting for answers.
func Comparison(run *state.Run, unknown string) (header []string, rows [][]string) {
	all, named := standings(run), map[string]bool{}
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

func standings(run *state.Run) []*standing {
	var all []*standing
	byAgent := map[string]*standing{}
	for _, c := range run.Cases {
		s := byAgent[c.Agent]
		if s == nil {
			s = &standing{agent: c.Agent, metrics: map[string][]float64{}}
			all, byAgent[c.Agent] = append(all, s), s
		}
		switch {
		case atFault(c):
			s.faults++
		case c.Status.Ended() && c.Clock.Started:
			s.add(c, run.Now)
		}
	}
	return all
}

func (s *standing) add(c *state.Case, now time.Duration) {
	if s.cases++; c.Passed() {
		s.passed++
	}
	tally := c.Tally()
	tally.Gaps = !tally.Known && !tally.Priced
	s.tally = s.tally.Plus(tally)
	s.worked += c.Clock.At(now) - c.Waited.At(now)

	var metrics map[string]drivers.JSON
	_ = json.Unmarshal(c.Metrics, &metrics, lenient) // what is no object has no columns
	for name, value := range metrics {
		if n, err := strconv.ParseFloat(string(value), 64); err == nil {
			s.metrics[name] = append(s.metrics[name], n)
		}
	}
}

func (s *standing) cells(unknown string) []string {
	rate, worked, each := unknown, unknown, state.Tally{}
	if s.cases > 0 {
		rate = fmt.Sprintf("%d/%d (%d%%)", s.passed, s.cases, 100*s.passed/s.cases)
		worked = text.Span(s.worked / time.Duration(s.cases))
		each = s.tally
		each.Usage, each.USD = drivers.Usage{Input: each.Usage.Total() / int64(s.cases)}, each.USD/float64(s.cases)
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
