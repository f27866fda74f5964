package claude

import (
	"maps"
	"slices"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

// The least time between two requests for cost. Under a subscription the reply
// also holds the plan's limits, which the CLI has to ask its server for.
const (
	quoteGap             = time.Second
	subscriptionQuoteGap = 30 * time.Second
)

// ledger turns the CLI's overlapping figures into events that count each token once.
type ledger struct {
	sink     drivers.Sink
	billed   map[string]billing // by message id
	contexts map[string]billing // each agent's latest message
	windows  map[string]int64   // by model

	// The session's total is what earlier invocations had carried it to, plus
	// this one's growth over its baseline. A nil baseline is not known.
	total, carried totals
	baseline       *totals
}

type billing struct {
	agent, model string
	usage        drivers.Usage
}

type totals struct {
	usage drivers.Usage
	usd   float64
}

func newLedger(sink drivers.Sink) ledger {
	return ledger{sink: sink, billed: map[string]billing{}, contexts: map[string]billing{}, windows: map[string]int64{}}
}

func (l *ledger) startInvocation(resumed bool) {
	l.carried, l.baseline = l.total, &totals{}
	if resumed {
		l.baseline = nil
	}
}

// bill reports by how much a message's usage has grown, and whether it has. A
// message stays with its first agent: a fork's transcript repeats its parent's.
func (l *ledger) bill(agent string, message billedReply) bool {
	if message.Model == syntheticModel {
		return false
	}
	entry, known := l.billed[message.ID]
	if !known {
		entry = billing{agent: agent, model: message.Model}
	}
	growth := drivers.Usage(message.Usage).Since(entry.usage)
	if growth == (drivers.Usage{}) {
		return false
	}
	entry.usage = entry.usage.Plus(growth)
	l.billed[message.ID], l.contexts[entry.agent] = entry, entry
	l.sink.Emit(entry.agent, &drivers.Spend{Usage: growth, Model: entry.model, Amends: known})
	l.showContext(entry)
	return true
}

func (l *ledger) showContext(latest billing) {
	l.sink.Emit(latest.agent, &drivers.Context{Used: latest.usage.Total(), Size: l.windows[latest.model]})
}

// report takes in the CLI's own account. Replies can overtake each other, so
// the total only ever rises.
func (l *ledger) report(a account) {
	for _, name := range slices.Sorted(maps.Keys(a.Models)) {
		l.learnWindow(name, a.Models[name].Window)
		l.learnWindow(a.Models[name].Canonical, a.Models[name].Window)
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

func (l *ledger) learnWindow(model string, size int64) {
	if model == "" || size <= l.windows[model] {
		return
	}
	l.windows[model] = size
	for _, agent := range slices.Sorted(maps.Keys(l.contexts)) {
		if latest := l.contexts[agent]; latest.model == model {
			l.showContext(latest)
		}
	}
}

func (a account) totals() totals {
	sum := totals{usd: a.Cost}
	for _, m := range a.Models {
		sum.usage = sum.usage.Plus(drivers.Usage{Input: m.Input, Output: m.Output, CacheRead: m.CacheRead, CacheCreation: m.CacheCreation})
	}
	return sum
}

// mirrored reads the transcript, the only exact source of subagents' usage.
func (s *session) mirrored(line mirrorLine) {
	for _, entry := range line.Entries {
		var message billedReply
		if entry.Type == "assistant" && jsonx.Decode(entry.Message, &message) == nil && s.ledger.bill(entry.AgentID, message) {
			s.reprice()
		}
	}
}

var usageRequest = control{Subtype: "get_usage", SkipBehaviors: true}

// A quote is the reply to usageRequest.
type quote struct {
	Session      *account `json:"session"`
	Subscription bool     `json:"rate_limits_available"`
}

func readQuote(r reply) (q quote, ok bool) {
	ok = !r.refused() && jsonx.Decode(r.Body, &q) == nil && q.Session != nil
	return q, ok
}

type quoteState struct {
	asked bool // and not answered; stays set if the CLI cannot answer
	stale bool // the model has been called since the last request
}

// reprice asks for the cost after a model call, so that it shows mid-turn.
func (s *session) reprice() {
	state := &s.cli.quote
	if state.stale = state.asked || s.pricing.isSet(); state.stale {
		return
	}
	state.asked = true
	s.cli.ask(usageRequest, func(r reply) {
		quote, ok := readQuote(r)
		if !ok {
			return
		}
		state.asked = false
		s.ledger.report(*quote.Session)
		gap := quoteGap
		if quote.Subscription {
			gap = subscriptionQuoteGap
		}
		s.set(&s.pricing, gap, func() {
			if state.stale {
				s.reprice()
			}
		})
	})
}
