package core

import (
	"maps"
	"slices"

	"github.com/fanloft/fanloft/drivers"
)

// Tokens is the standard's usage, with the names that some agents use instead.
type Tokens struct {
	Input       int64 `json:"inputTokens"`
	Output      int64 `json:"outputTokens"`
	Thought     int64 `json:"thoughtTokens"`
	Total       int64 `json:"totalTokens"`
	CachedRead  int64 `json:"cachedReadTokens"`
	CachedWrite int64 `json:"cachedWriteTokens"`
	CacheRead   int64 `json:"cacheReadTokens"`
	CacheWrite  int64 `json:"cacheWriteTokens"`
}

// Neutral separates counts that may overlap. Agents differ on whether input
// includes the cache and output the thoughts, but their total shows which.
// Without a total, input is taken to include a cache that fits in it.
func (t Tokens) Neutral() drivers.Usage {
	usage := drivers.Usage{}.Plus(drivers.Usage{
		Input: t.Input, Output: t.Output,
		CacheRead: max(t.CachedRead, t.CacheRead), CacheCreation: max(t.CachedWrite, t.CacheWrite),
	})
	if cached := usage.CacheRead + usage.CacheCreation; cached <= usage.Input && t.Total < usage.Total() {
		usage.Input -= cached
	}
	return usage.Plus(drivers.Usage{Output: min(t.Thought, t.Total-usage.Total())})
}

// Spend reports a model call, which also ends the message that it wrote. All
// zeros means that the provider gave no figures.
func (s *Session) Spend(agent string, spend *drivers.Spend) {
	s.CloseMessage(agent)
	if spend.Usage.Total() > 0 {
		s.modelAnswered = true
		s.Emit(agent, spend)
	}
}

// ReportContext reports an agent's context, which is as full as its last call was big.
func (s *Session) ReportContext(agent string, lastCall drivers.Usage) {
	if used := lastCall.Total(); used > 0 {
		s.Emit(agent, &drivers.Context{Used: used})
	}
}

type sessionCost struct {
	Amount   float64 `json:"amount"`
	Currency string  `json:"currency"`
}

func (s *Session) onUsage(agent string, u *Update) {
	context, cost := u.Context, DecodeOrZero[sessionCost](u.cost)
	s.Emit(agent, &context)
	// The sum of a resumed session includes what was spent before.
	if cost.Currency == "USD" && s.Spec.Resume == "" && s.SubagentOrMain(u.SessionID) == drivers.Main {
		s.Emit(drivers.Main, &drivers.Totals{Cost: &drivers.Cost{USD: cost.Amount, Estimate: true}})
	}
}

// CountedSubagents notes that the tokens of all subagents so far are in the totals.
func (s *Session) CountedSubagents() { clear(s.unmetered) }

// reportUnmetered marks the figures as partial where a subagent reported none.
func (s *Session) reportUnmetered() {
	for _, id := range slices.Sorted(maps.Keys(s.unmetered)) {
		s.Emit(id, &drivers.Spend{Partial: true, Amends: true})
	}
	clear(s.unmetered)
}
