package relay

import (
	"cmp"
	"io"
	"net/http"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// An event is a whole reply or one event of a stream, in any of the three APIs.
type event struct {
	Type string `json:"type"`
	statement
	Message  *statement `json:"message"`
	Response *statement `json:"response"`
}

type statement struct {
	Model string  `json:"model"`
	Usage *counts `json:"usage"`
}

// counts has the usage fields of all three APIs.
type counts struct {
	// Chat Completions, where the prompt includes the cache. DeepSeek has its
	// own name for a hit.
	Prompt        int64   `json:"prompt_tokens"`
	PromptDetails details `json:"prompt_tokens_details"`
	CacheHit      int64   `json:"prompt_cache_hit_tokens"`
	Completion    int64   `json:"completion_tokens"`

	// Responses, where the input includes its details, and Anthropic Messages,
	// where the cache comes on top.
	Input         int64   `json:"input_tokens"`
	InputDetails  details `json:"input_tokens_details"`
	CacheRead     int64   `json:"cache_read_input_tokens"`
	CacheCreation int64   `json:"cache_creation_input_tokens"`
	Output        int64   `json:"output_tokens"`

	// Anthropic's breakdown of the call, in which each part has a type.
	Iterations []counts `json:"iterations"`
	Type       string   `json:"type"`
}

type details struct {
	Cached  int64 `json:"cached_tokens"`
	Written int64 `json:"cache_write_tokens"`
}

func (c counts) usage() drivers.Usage {
	read := max(c.PromptDetails.Cached, c.CacheHit, c.InputDetails.Cached, c.CacheRead, 0)
	written := max(c.PromptDetails.Written, c.InputDetails.Written, c.CacheCreation, 0)
	usage := drivers.Usage{}.Plus(drivers.Usage{
		Input: cmp.Or(c.Prompt, c.Input), Output: cmp.Or(c.Completion, c.Output), CacheRead: read, CacheCreation: written,
	})
	if c.Prompt > 0 || c.InputDetails != (details{}) {
		usage.Input = max(usage.Input-usage.CacheRead-usage.CacheCreation, 0)
	}
	return usage
}

// compaction returns what it cost to compact the context, which the call's own
// counts leave out.
func (c counts) compaction() (sum drivers.Usage) {
	for _, part := range c.Iterations {
		if part.Type == "compaction" {
			sum = sum.Plus(part.usage())
		}
	}
	return sum
}

// revise applies a later statement of one call's usage. Each is a running
// total, but may leave out what has not changed.
func revise(earlier, later drivers.Usage) drivers.Usage {
	later.Output = cmp.Or(later.Output, earlier.Output)
	if later.CacheRead == 0 && later.CacheCreation == 0 {
		later.Input, later.CacheRead, later.CacheCreation = cmp.Or(later.Input, earlier.Input), earlier.CacheRead, earlier.CacheCreation
	}
	return later
}

// readSpend returns a reply's usage, or nil if it states none. It returns at a
// stream's last event, since agents do not wait for the connection to end. A
// stream that breaks off counts as far as it got.
func readSpend(header http.Header, body io.Reader) (*drivers.Spend, error) {
	var spend drivers.Spend
	var compaction drivers.Usage
	err := readDocuments(header, body, func(document []byte) bool {
		var e event
		if jsonx.Decode(document, &e) != nil {
			return string(document) != "[DONE]"
		}
		stated := cmp.Or(e.Message, e.Response, &e.statement)
		spend.Model = cmp.Or(stated.Model, spend.Model)
		if counts := cmp.Or(stated.Usage, e.Usage); counts != nil {
			spend.Usage, spend.Relayed = revise(spend.Usage, counts.usage()), true
			compaction = compaction.Max(counts.compaction())
		}
		switch e.Type {
		case "message_stop", "response.completed", "response.incomplete", "response.failed":
			return false
		}
		return true
	})
	if !spend.Relayed {
		return nil, err
	}
	spend.Usage = spend.Usage.Plus(compaction)
	return &spend, err
}
