package protocol

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// Counters is a thread's account of its tokens.
type Counters struct {
	// Total runs from the thread's start. Last is its latest model call, which
	// Codex may report more than once.
	Total, Last drivers.Usage
	Context     drivers.Context
}

// ReadCounters reads the wire's spelling, and that of the session files.
func ReadCounters(counters jsontext.Value) (c Counters) {
	jsonx.Members(counters, func(name []byte, value jsontext.Value) {
		switch string(name) {
		case "total", "total_token_usage":
			c.Total, _ = ReadTokens(value)
		case "last", "last_token_usage":
			c.Last, c.Context.Used = ReadTokens(value)
		case "modelContextWindow", "model_context_window":
			c.Context.Size = integer(value)
		}
	})
	return c
}

// ReadTokens reads counts in either spelling. Codex's input includes the cache.
// After a compaction, only the size of the context is given.
func ReadTokens(tokens jsontext.Value) (usage drivers.Usage, context int64) {
	jsonx.Members(tokens, func(name []byte, value jsontext.Value) {
		switch string(name) {
		case "inputTokens", "input_tokens":
			usage.Input = integer(value)
		case "cachedInputTokens", "cached_input_tokens":
			usage.CacheRead = integer(value)
		case "cacheWriteInputTokens", "cache_write_input_tokens":
			usage.CacheCreation = integer(value)
		case "outputTokens", "output_tokens":
			usage.Output = integer(value)
		case "totalTokens", "total_tokens":
			context = integer(value)
		}
	})
	usage = drivers.Usage{}.Plus(usage) // bounds the counts
	usage.Input = max(usage.Input-usage.CacheRead-usage.CacheCreation, 0)
	return usage, max(context, usage.Total())
}

// integer is 0 for any other value.
func integer(value jsontext.Value) int64 {
	if value.Kind() != '0' {
		return 0
	}
	n, _ := strconv.ParseInt(string(value), 10, 64)
	return n
}
