package state

import (
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/prices"
)

// A Tally is an amount of tokens and money, and how far it can be trusted.
type Tally struct {
	Usage drivers.Usage
	USD   float64
	// Known and Priced tell an unknown Usage and USD from zero.
	Known, Priced bool
	Estimate      bool
	// Gaps is set when some of those counted reported nothing, or only a part.
	Gaps bool
	// Calls counts model calls, and Unpriced those that USD leaves out.
	Calls, Unpriced int
	// ListUSD is what ListCalls of the Unpriced come to at list prices. It is for
	// display alone, and so kept out of USD, by which budgets and checks go.
	ListUSD   float64
	ListCalls int
}

// Plus adds u.
func (t Tally) Plus(u Tally) Tally {
	return Tally{
		Usage: t.Usage.Plus(u.Usage), USD: t.USD + u.USD,
		Known: t.Known || u.Known, Priced: t.Priced || u.Priced, Estimate: t.Estimate || u.Estimate, Gaps: t.Gaps || u.Gaps,
		Calls: t.Calls + u.Calls, Unpriced: t.Unpriced + u.Unpriced, ListUSD: t.ListUSD + u.ListUSD, ListCalls: t.ListCalls + u.ListCalls,
	}
}

// PartlyPriced reports whether USD is known to leave something out.
func (t Tally) PartlyPriced() bool { return t.Priced && (t.Unpriced > 0 || t.Gaps) }

func tallyOf(spend *drivers.Spend) Tally {
	t := Tally{Usage: drivers.Usage{}.Plus(spend.Usage), Known: true, Gaps: spend.Partial}
	t.price(spend.Cost)
	if !spend.Amends {
		t.Calls = 1
		if !t.Priced {
			t.Unpriced = 1
		}
	}
	return t
}

// withListPrice adds that to the tally of one call, if it has no other.
func (t Tally) withListPrice(model string) Tally {
	if !t.Priced {
		if usd, ok := prices.ListCost(model, t.Usage); ok {
			t.ListUSD, t.ListCalls = usd, t.Unpriced
		}
	}
	return t
}

// Shown returns the tally as people see it, with the list prices in its cost.
func (t Tally) Shown() Tally {
	if t.ListUSD > 0 || t.ListCalls > 0 {
		t.USD, t.Priced, t.Estimate, t.Unpriced = t.USD+t.ListUSD, true, true, t.Unpriced-t.ListCalls
		t.ListUSD, t.ListCalls = 0, 0
	}
	return t
}

// maxUSD keeps sums finite, whatever an agent claims.
const maxUSD = 1e12

func (t *Tally) price(cost *drivers.Cost) {
	if cost != nil && cost.USD >= 0 {
		t.USD, t.Priced, t.Estimate = min(cost.USD, maxUSD), true, cost.Estimate
	}
}

// accounts holds the separate totals of one case, which overlap and so are
// chosen between, never added.
type accounts struct {
	// earlier is the total of the attempts that this one continues.
	earlier        Tally
	calls, relayed Tally
	claimed        drivers.Totals
}

func (a *accounts) claim(totals *drivers.Totals) {
	if totals.Usage != nil {
		a.claimed.Usage, a.claimed.Final = totals.Usage, totals.Final
	}
	if totals.Cost != nil && totals.Cost.USD >= 0 {
		a.claimed.Cost, a.claimed.Unpriced, a.claimed.Preferred = totals.Cost, totals.Unpriced, totals.Preferred
	}
	a.claimed.Calls = max(a.claimed.Calls, totals.Calls)
}

func (a *accounts) total() Tally {
	t, claimed := a.calls, a.claimed
	switch {
	case a.relayed.Known:
		t = a.relayed
	case claimed.Usage != nil:
		if claimed.Final {
			t.Usage = drivers.Usage{}
		}
		t.Usage, t.Known = t.Usage.Max(*claimed.Usage), true
	}
	// A bill beats our prices, and our prices beat the agent's own estimate.
	fullyPriced := t.Priced && t.Unpriced == 0
	t.Calls = max(t.Calls, claimed.Calls)
	if claimed.Cost != nil && (!claimed.Cost.Estimate || claimed.Preferred || !fullyPriced) {
		t.price(claimed.Cost)
		t.Unpriced, t.ListUSD, t.ListCalls = claimed.Unpriced, 0, 0
	} else if t.Known && !t.Priced {
		t.Unpriced = max(t.Calls, 1)
	}
	return a.earlier.Plus(t)
}

// A Sample is a running total of tokens at a time.
type Sample struct {
	At     time.Duration
	Tokens int64
}

// sampled adds a sample, at most one for each tenth of a second.
func sampled(history []Sample, now time.Duration, tokens int64) []Sample {
	if n := len(history); n > 0 && now-history[n-1].At < 100*time.Millisecond {
		history[n-1].Tokens = tokens
		return history
	}
	return append(history, Sample{now, tokens})
}
