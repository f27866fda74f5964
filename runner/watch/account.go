package watch

import (
	"iter"

	"github.com/fanloft/fanloft/drivers/native"
	"github.com/fanloft/fanloft/runner/prices"
	"github.com/fanloft/fanloft/runner/state"
)

// An account is the model calls of a session or a case, with the agent's own
// figure for them if it has one.
type account struct {
	Calls []native.Call
	Cost  *native.Cost
	// Unreported is set if the agent worked and said nothing of its spending.
	// Calls then holds one with no tokens, which says when.
	Unreported bool
}

// covers reports whether the agent's own figure includes a call.
func (a account) covers(call native.Call) bool {
	return a.Cost != nil && call.At <= a.Cost.Until.UnixMilli()
}

// A pricer remembers the price of each model. It is not safe for concurrent use.
type pricer struct {
	table prices.Table
	known map[string]*prices.Price
}

func newPricer(table prices.Table) *pricer {
	return &pricer{table: table, known: map[string]*prices.Price{}}
}

// estimate returns the tally of one call, by the user's prices or else the list.
func (p *pricer) estimate(call native.Call) state.Tally {
	price, seen := p.known[call.Model]
	if !seen {
		if found, ok := p.table.PriceOrList(call.Model); ok {
			price = &found
		}
		p.known[call.Model] = price
	}
	tally := state.Tally{Usage: call.Usage, Known: true, Gaps: call.Partial, Calls: 1, Unpriced: 1}
	if price != nil {
		tally.USD, tally.Priced, tally.Estimate, tally.Unpriced = price.Of(call.Usage), true, true, 0
	}
	return tally
}

// tallies yields each call with its cost. The agent's own figure is shared among
// the calls that it covers, by their estimates, or by their tokens if some have none.
func (p *pricer) tallies(a account) iter.Seq2[native.Call, state.Tally] {
	var covered state.Tally
	for _, call := range a.Calls {
		if a.covers(call) {
			covered = covered.Plus(p.estimate(call))
		}
	}
	tokens := covered.Usage.Total()
	trusted := tokens > 0 && (a.Cost.Tokens == 0 || a.Cost.Tokens >= tokens)
	return func(yield func(native.Call, state.Tally) bool) {
		for _, call := range a.Calls {
			tally := p.estimate(call)
			if a.Unreported {
				tally = state.Tally{Gaps: true}
			} else if trusted && a.covers(call) {
				share := float64(call.Usage.Total()) / float64(tokens)
				if covered.Unpriced == 0 && covered.USD > 0 {
					share = tally.USD / covered.USD
				}
				tally.USD, tally.Priced, tally.Estimate, tally.Unpriced = a.Cost.USD*share, true, true, 0
			}
			if !yield(call, tally) {
				return
			}
		}
	}
}

func (p *pricer) total(a account) (total state.Tally) {
	for _, tally := range p.tallies(a) {
		total = total.Plus(tally)
	}
	return total
}
