package acp

import (
	"maps"
	"slices"

	"github.com/fanloft/fanloft/drivers"
)

// tokens is the standard's usage, with the names that some agents use instead.
type tokens struct {
	Input       int64 `json:"inputTokens"`
	Output      int64 `json:"outputTokens"`
	Thought     int64 `json:"thoughtTokens"`
	Total       int64 `json:"totalTokens"`
	CachedRead  int64 `json:"cachedReadTokens"`
	CachedWrite int64 `json:"cachedWriteTokens"`
	CacheRead   int64 `json:"cacheReadTokens"`
	CacheWrite  int64 `json:"cacheWriteTokens"`
}

// neutral separates counts that may overlap. Agents differ on whether input
// includes the cache and output the thoughts, but their total gives it away.
// Without a total, input is taken to include a cache that fits in it.
func (t tokens) neutral() drivers.Usage {
	usage := drivers.Usage{}.Plus(drivers.Usage{
		Input: t.Input, Output: t.Output,
		CacheRead: max(t.CachedRead, t.CacheRead), CacheCreation: max(t.CachedWrite, t.CacheWrite),
	})
	if cached := usage.CacheRead + usage.CacheCreation; cached <= usage.Input && t.Total < usage.Total() {
		usage.Input -= cached
	}
	return usage.Plus(drivers.Usage{Output: min(t.Thought, t.Total-usage.Total())})
}

// spend reports a model call, which also ends the message that it wrote. All
// zeros means that the provider gave no figures.
func (s *session) spend(agent string, spend *drivers.Spend) {
	s.closeMessage(agent)
	if spend.Usage.Total() > 0 {
		s.produced = true
		s.emit(agent, spend)
	}
}

// filled reports an agent's context, which is as full as its last call was big.
func (s *session) filled(agent string, lastCall drivers.Usage) {
	if used := lastCall.Total(); used > 0 {
		s.emit(agent, &drivers.Context{Used: used})
	}
}

type sessionCost struct {
	Amount   float64 `json:"amount"`
	Currency string  `json:"currency"`
}

func (s *session) onUsage(agent string, u *update) {
	context, cost := u.context, peek[sessionCost](u.cost)
	s.emit(agent, &context)
	// The sum of a resumed session includes what was spent before.
	if cost.Currency == "USD" && s.spec.Resume == "" && s.subagentOrMain(u.sessionID) == drivers.Main {
		s.emit(drivers.Main, &drivers.Totals{Cost: &drivers.Cost{USD: cost.Amount, Estimate: true}})
	}
}

// countedSubagents notes that the tokens of all subagents so far are in the totals.
func (s *session) countedSubagents() { clear(s.unmetered) }

// reportUnmetered marks the figures as partial where a subagent reported none.
func (s *session) reportUnmetered() {
	for _, id := range slices.Sorted(maps.Keys(s.unmetered)) {
		s.emit(id, &drivers.Spend{Partial: true, Amends: true})
	}
	clear(s.unmetered)
}
