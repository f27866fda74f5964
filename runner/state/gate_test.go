package state

import (
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

// runWith takes cases such as "a:-+": the agent a failed, and passed when it was
// rerun. A ! is a fault, a 0 was stopped before it started, and a ? still runs.
func runWith(rates map[string]float64, cases string) *Run {
	run := New()
	run.Apply(&journal.Record{Body: &journal.RunStarted{PassRates: rates}})
	for i, c := range strings.Fields(cases) {
		agent, attempts, _ := strings.Cut(c, ":")
		all := []drivers.Body{&journal.CaseAdded{Agent: agent}}
		for _, attempt := range attempts {
			all = append(append(all, &journal.CaseQueued{}), map[rune][]drivers.Body{
				'+': {&journal.CaseStarted{}, &journal.CaseEnded{Status: journal.Done}},
				'-': {&journal.CaseStarted{}, &journal.CaseEnded{Status: journal.Failed}},
				'!': {&journal.CaseStarted{}, &journal.CaseEnded{Status: journal.Failed, Fault: true}},
				'0': {&journal.CaseEnded{Status: journal.Stopped}},
				'?': {&journal.CaseStarted{}},
			}[attempt]...)
		}
		for _, body := range all {
			run.Apply(&journal.Record{Case: i + 1, Body: body})
		}
	}
	return run
}

func TestPassRatesDecideSuccess(t *testing.T) {
	type rates = map[string]float64
	for _, test := range []struct {
		rates rates
		cases string
		want  bool
	}{
		{nil, "a:+ a:-+", true},
		{nil, "a:+ a:-", false},
		{rates{"": 0.8}, "a:+ a:+ b:+ b:+ b:-", true},
		{rates{"": 0.8}, "a:+ a:+ b:+ b:-", false},
		{rates{"": 0.7}, strings.Repeat("a:+ ", 7) + "a:- a:- a:-", true},
		{rates{"": 0.5}, "a:--+ a:+-", false},
		{rates{"": 0.5}, "a:+ a:! a:0", false},
		{rates{"": 0.5}, "a:+ a:?", false},
		{rates{"a": 0.5}, "a:+ a:- b:+", true},
		{rates{"a": 0.5}, "a:+ a:+ b:-", false},
		{rates{"": 1, "a": 0}, "a:- b:+", true},
		{rates{"": 0.5, "a": 1}, "a:+ a:+ b:-", false},
	} {
		if got := runWith(test.rates, test.cases).Succeeded(); got != test.want {
			t.Errorf("%v with %s: got %v", test.rates, test.cases, got)
		}
	}
}
