package relay

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/fanloft/fanloft/drivers/jsonx"
)

const outOfQuota = "out of quota"

// explainLimit words a 429, which OpenAI also sends when the money has run out.
func explainLimit(header http.Header, body io.Reader, now time.Time) string {
	var refusal struct {
		Error struct {
			Type string `json:"type"`
		} `json:"error"`
	}
	// A body that cannot be read leaves the plain meaning of the status.
	_ = readDocuments(header, body, func(document []byte) bool { return jsonx.Decode(document, &refusal) != nil })
	if refusal.Error.Type == "insufficient_quota" {
		return outOfQuota
	}
	if seconds := retryAfter(header, now); seconds >= 0 && seconds <= math.MaxInt32 {
		return fmt.Sprintf("rate limited, retry in %d s", int(math.Ceil(seconds)))
	}
	return "rate limited"
}

// retryAfter returns the wait that the provider asks for in seconds, or -1.
func retryAfter(header http.Header, now time.Time) float64 {
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		return ms / 1000
	}
	if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		return seconds
	}
	if when, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(when.Sub(now).Seconds(), 0)
	}
	return -1
}
