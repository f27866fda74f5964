package runner_test

import (
	"math"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

func TestACasesBudgetWarnsOnceAndThenStops(t *testing.T) {
	for budget, spent := range map[string]string{"tokens: 1000": "1000 of 1000 tokens", "usd: 0.5": "$0.50 of $0.50"} {
		file := "prices: {m: {input: 500, output: 0}}\ncases: [{id: a, model: m, budget: {" + budget + "}}, {id: b}]"
		story(t, file, func(w *world) {
			w.ready("b").emit(spend(5000))
			a := w.ready("a", steerable).emit(spend(799))
			equal(w.t, w.alerts(), "")
			a.as("child", spend(1), spend(100))
			equal(w.t, w.alerts(), "budget")
			equal(w.t, strings.Count(w.notices(), "% spent"), 1)
			holds(w.t, w.notices(), "80% spent")
			a.emit(spend(100))
			w.ended("a", journal.Stopped, "the case's budget is spent: "+spent)
			w.are("stopped running")
			equal(w.t, w.alerts(), "budget")

			w.refuses(w.Send(1, "go on"), "the case's budget is spent")
			w.do(w.Rerun(1))
			w.ready("a").emit(spend(10))
			w.are("running running")
		})
	}
}

func TestTheRunsBudgetCountsRerunsAndStopsAll(t *testing.T) {
	story(t, "budget: {tokens: 100}\n"+fourByTwos, func(w *world) {
		w.ready("a").emit(spend(50), done)
		w.do(w.Rerun(1))
		w.ready("b").emit(spend(30))
		equal(w.t, w.alerts(), "budget")
		w.ready("c").emit(&drivers.Totals{Usage: &drivers.Usage{Output: 20}})
		w.are("stopped stopped stopped stopped")
		w.ended("d", journal.Stopped, "the run's budget is spent: 100 of 100 tokens")
		w.refuses(w.Rerun(1), "the run's budget is spent")
	})
}

func TestAFinalAccountOverBudgetDoesNotUndoTheWork(t *testing.T) {
	story(t, "budget: {tokens: 100}\ncases: [{id: a, budget: {tokens: 100}}, {id: b}]", func(w *world) {
		w.ready("a").emit(&drivers.Totals{Usage: &drivers.Usage{Input: 500}, Final: true}, done)
		w.are("done stopped")
	})
}

func TestADollarBudgetSaysWhenItIsBlind(t *testing.T) {
	story(t, "cases: [{id: a, budget: {usd: 1}}]", func(w *world) {
		w.ready("a").emit(spend(1), spend(1))
		equal(w.t, strings.Count(w.notices(), "cost is unknown"), 1)
	})
	story(t, "cases: [{id: a, budget: {usd: 1}}]", func(w *world) {
		a := w.ready("a", drivers.Capabilities{Cost: true}).emit(spend(1))
		lacks(w.t, w.notices(), "cost is unknown")
		a.emit(spend(1), spend(1))
		holds(w.t, w.notices(), "cost is unknown")
	})
}

func TestPrices(t *testing.T) {
	type cost struct {
		usd              float64
		priced, estimate bool
	}
	million := drivers.Usage{Input: 1e6}
	for name, test := range map[string]struct {
		agent string
		body  drivers.Body
		want  cost
	}{
		"the case's model":       {"", &drivers.Spend{Usage: million}, cost{2, true, true}},
		"a subagent's model":     {"child", &drivers.Spend{Usage: million}, cost{1, true, true}},
		"no price":               {"", &drivers.Spend{Usage: million, Model: "other"}, cost{}},
		"a bill beats prices":    {"", &drivers.Spend{Usage: million, Cost: &drivers.Cost{USD: 7}}, cost{7, true, false}},
		"prices beat a guess":    {"", &drivers.Spend{Usage: million, Cost: &drivers.Cost{USD: 7, Estimate: true}}, cost{2, true, true}},
		"a final account":        {"", &drivers.Totals{Usage: &million, Final: true}, cost{2, true, true}},
		"no refund for negative": {"", &drivers.Spend{Usage: drivers.Usage{Input: 1e6, Output: -1e5}}, cost{2, true, true}},
		"not a number":           {"", &drivers.Spend{Usage: million, Cost: &drivers.Cost{USD: math.NaN()}}, cost{}},
	} {
		t.Run(name, func(t *testing.T) {
			story(t, "prices: {'big*': {input: 2, output: 8}, small: {input: 1, output: 1}}\ncases: [{id: a, model: big-1}]", func(w *world) {
				w.ready("a").as("child", &drivers.Spawn{Model: "small"}).as(test.agent, test.body)
				tally := w.caseNamed("a").Tally()
				equal(w.t, cost{tally.USD, tally.Priced, tally.Estimate}, test.want)
			})
		})
	}
}
