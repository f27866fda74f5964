package codex

import (
	"cmp"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// usageUpdated reports the growth of a thread's total. Adding up the last
// calls would count some twice, since Codex repeats them.
func (s *session) usageUpdated(t *thread, n *protocol.Notification) bool {
	counters := protocol.ReadCounters(n.Counters)
	var before drivers.Usage
	switch {
	case t.total != nil:
		before = *t.total
	case s.spec.Resume == "":
	case t.turn != "" && jsonx.String(n.TurnID) == t.turn:
		before = counters.Total.Since(counters.Last)
	default: // a replay of what earlier processes spent
		before = counters.Total
	}
	t.total = new(counters.Total.Max(before))
	if spent := counters.Total.Since(before); spent.Total() > 0 {
		s.emit(t, &drivers.Spend{Usage: spent, Model: t.model})
	}
	s.emit(t, new(counters.Context))
	return n.Counters != nil
}

type limitsNews struct {
	Limits struct {
		Reached      string `json:"rateLimitReachedType"`
		SpendReached bool   `json:"spendControlReached"`
	} `json:"rateLimits"`
}

// limitsUpdated warns once of each limit, as this follows every model call.
func (s *session) limitsUpdated(t *thread, news limitsNews) {
	reached := strings.ReplaceAll(news.Limits.Reached, "_", " ")
	if news.Limits.SpendReached {
		reached = cmp.Or(reached, "spending limit reached")
	}
	if reached != "" && reached != s.limitReached {
		s.warn(t, "the provider reports: %s", reached)
	}
	s.limitReached = reached
}
