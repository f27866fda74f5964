package claude

import (
	"maps"
	"slices"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// The least time between two requests for cost. Under a subscription the reply
// also holds the plan's limits, which the CLI has to ask its server for.
const (
	costInterval             = time.Second
	subscriptionCostInterval = 30 * time.Second
)

// ledger turns the CLI's overlapping figures into events that count each token once.
type ledger struct {
	sink drivers.Sink
	*translate.Meter

	// The session's total is what earlier invocations had carried it to, plus
	// this one's growth over its baseline. A nil baseline is not known.
	total, carried totals
	baseline       *totals
	restarts       int
}

type totals struct {
	usage drivers.Usage
	usd   float64
}

func newLedger(sink drivers.Sink) ledger {
	return ledger{sink: sink, Meter: translate.NewMeter(sink.Emit)}
}

// restart notes that the CLI's account begins again, from baseline.
func (l *ledger) restart(baseline *totals) {
	l.carried, l.baseline = l.total, baseline
	l.restarts++
}

// report takes in the CLI's own account. Replies can overtake each other, so
// the total only ever rises.
func (l *ledger) report(a account) {
	for _, name := range slices.Sorted(maps.Keys(a.Models)) {
		l.SetWindow(name, a.Models[name].Window)
		l.SetWindow(a.Models[name].Canonical, a.Models[name].Window)
	}
	if l.baseline == nil {
		return
	}
	now := a.totals()
	total := totals{
		usage: l.total.usage.Max(l.carried.usage.Plus(now.usage.Since(l.baseline.usage))),
		usd:   max(l.total.usd, l.carried.usd+now.usd-l.baseline.usd),
	}
	if total != l.total {
		l.total = total
		l.sink.Emit(drivers.Main, &drivers.Totals{Usage: &total.usage, Cost: &drivers.Cost{USD: total.usd, Estimate: true}})
	}
}

func (a account) totals() totals {
	sum := totals{usd: a.Cost}
	for _, m := range a.Models {
		sum.usage = sum.usage.Plus(drivers.Usage{Input: m.Input, Output: m.Output, CacheRead: m.CacheRead, CacheCreation: m.CacheCreation})
	}
	return sum
}

var usageRequest = control{Subtype: "get_usage", SkipBehaviors: true}

// A usageReply is the reply to usageRequest.
type usageReply struct {
	Session      *account `json:"session"`
	Subscription bool     `json:"rate_limits_available"`
}

func readUsage(r reply) (q usageReply, ok bool) {
	ok = !r.refused() && jsonx.Decode(r.Body, &q) == nil && q.Session != nil
	return q, ok
}

type costRequest struct {
	asked bool // and not answered; stays set if the CLI cannot answer
	stale bool // the model has been called since the last request
}

// refreshCost asks for the cost after a model call, so that it shows mid-turn.
func (s *session) refreshCost() {
	state := &s.cli.cost
	if state.stale = state.asked || s.costTimer.isSet(); state.stale {
		return
	}
	state.asked = true
	restarts := s.ledger.restarts
	s.cli.ask(usageRequest, func(r reply) {
		usage, ok := readUsage(r)
		if !ok {
			return
		}
		state.asked = false
		if restarts == s.ledger.restarts {
			s.ledger.report(*usage.Session)
		}
		gap := costInterval
		if usage.Subscription {
			gap = subscriptionCostInterval
		}
		s.set(&s.costTimer, gap, func() {
			if state.stale {
				s.refreshCost()
			}
		})
	})
}
