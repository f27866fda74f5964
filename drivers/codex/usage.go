package codex

import "github.com/fanloft/fanloft/drivers"

type usageNews struct {
	ThreadID string `json:"threadId"`
	TurnID   string `json:"turnId"`
	Usage    struct {
		Total  tokens `json:"total"`
		Last   tokens `json:"last"`
		Window int64  `json:"modelContextWindow"`
	} `json:"tokenUsage"`
}

// tokens is Codex's way of counting, in which Input includes the cache.
type tokens struct {
	Input      int64 `json:"inputTokens"`
	CacheRead  int64 `json:"cachedInputTokens"`
	CacheWrite int64 `json:"cacheWriteInputTokens"`
	Output     int64 `json:"outputTokens"`
}

func (t tokens) usage() drivers.Usage {
	return drivers.Usage{
		Input:  max(t.Input-t.CacheRead-t.CacheWrite, 0),
		Output: t.Output, CacheRead: t.CacheRead, CacheCreation: t.CacheWrite,
	}
}

// usageUpdated reports the growth of a thread's total. Adding up the last
// calls would count some twice, since Codex repeats them.
func (s *session) usageUpdated(news usageNews) {
	t := s.thread(news.ThreadID)
	total, last := news.Usage.Total.usage(), news.Usage.Last.usage()
	var before drivers.Usage
	switch {
	case t.total != nil:
		before = *t.total
	case s.spec.Resume == "":
	case t.turn != "" && news.TurnID == t.turn:
		before = total.Since(last)
	default: // a replay of what earlier processes spent
		before = total
	}
	t.total = new(total.Max(before))
	if spent := total.Since(before); spent.Total() > 0 {
		s.emit(t, &drivers.Spend{Usage: spent, Model: t.model})
	}
	s.emit(t, &drivers.Context{Used: last.Total(), Size: news.Usage.Window})
}
