package relay

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/fanloft/fanloft/drivers"
)

var replies = []struct {
	name, body string
	want       drivers.Usage
}{
	{"DeepSeek", `{"usage":{"prompt_tokens":100,"prompt_cache_hit_tokens":70,"prompt_cache_miss_tokens":30,"completion_tokens":5}}`,
		drivers.Usage{Input: 30, Output: 5, CacheRead: 70}},
	{"one hit under two names", `{"usage":{"prompt_tokens":100,"prompt_cache_hit_tokens":70,"prompt_tokens_details":{"cached_tokens":70}}}`,
		drivers.Usage{Input: 30, CacheRead: 70}},
	{"BOM, CRLF, comments and no space", "\ufeff: hello\r\n\r\nevent: x\r\ndata:{\"usage\":{\"prompt_tokens\":3}}\r\n\r\n",
		drivers.Usage{Input: 3}},
	{"data over two lines and no last break", "data: {\"usage\":\ndata: {\"input_tokens\":4}}", drivers.Usage{Input: 4}},
	{"running totals, with the cache only at the end", `data: {"usage":{"prompt_tokens":100,"completion_tokens":1}}

data: {"usage":{"prompt_tokens":100,"completion_tokens":9,"prompt_tokens_details":{"cached_tokens":100}}}

data: {"usage":null}
`, drivers.Usage{Output: 9, CacheRead: 100}},
	{"a stream that breaks off", `data: {"type":"message_start","message":{"usage":{"input_tokens":8,"cache_read_input_tokens":2,"output_tokens":1}}}

data: {"type":"message_del`, drivers.Usage{Input: 8, Output: 1, CacheRead: 2}},
	{"a compaction", `{"usage":{"input_tokens":20,"output_tokens":1,"iterations":[
		{"type":"compaction","input_tokens":100,"output_tokens":30,"cache_read_input_tokens":7},{"type":"message","input_tokens":20,"output_tokens":1}]}}`,
		drivers.Usage{Input: 120, Output: 31, CacheRead: 7}},
	{"a compaction that a stream states twice", `data: {"message":{"usage":{"input_tokens":20,"iterations":[{"type":"compaction","input_tokens":100}]}}}

data: {"usage":{"output_tokens":2,"iterations":[{"type":"compaction","input_tokens":100,"output_tokens":30}]}}

data: {"usage":{"output_tokens":3,"iterations":null}}
`, drivers.Usage{Input: 120, Output: 33}},
	{"usage that the model merely wrote", `{"choices":[{"usage":{"prompt_tokens":9}}],"usage":{"prompt_tokens":1}}`, drivers.Usage{Input: 1}},
	{"impossible counts", `{"usage":{"prompt_tokens":1,"completion_tokens":-4,"prompt_cache_hit_tokens":6}}`, drivers.Usage{CacheRead: 6}},
}

func TestReadSpend(t *testing.T) {
	for _, c := range replies {
		if spend, err := readSpend(nil, strings.NewReader(c.body)); err != nil || spend == nil || spend.Usage != c.want {
			t.Errorf("%s: got %+v, %v, want %+v", c.name, spend, err, c.want)
		}
	}
}

func TestPiecesPastTheLimit(t *testing.T) {
	huge := `{"text":"` + strings.Repeat("x", maxDocument) + `"}`
	if spend, err := readSpend(nil, strings.NewReader(huge)); spend != nil || !errors.Is(err, errTooLarge) {
		t.Errorf("a reply: got %+v, %v", spend, err)
	}
	stream := "data: " + huge + "\n\ndata: {\"usage\":{\"input_tokens\":4}}\n\n"
	if spend, err := readSpend(nil, strings.NewReader(stream)); spend == nil || spend.Usage.Input != 4 || !errors.Is(err, errTooLarge) {
		t.Errorf("an event before the usage: got %+v, %v", spend, err)
	}
}

// FuzzTap checks that the bytes pass, and that how they arrive changes nothing.
func FuzzTap(f *testing.F) {
	for _, c := range replies {
		f.Add([]byte(c.body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var got *drivers.Spend
		tapped := tap(io.NopCloser(iotest.OneByteReader(bytes.NewReader(body))), func(r io.Reader) { got, _ = readSpend(nil, r) })
		defer tapped.Close()
		if passed, err := io.ReadAll(tapped); err != nil || !bytes.Equal(passed, body) {
			t.Fatalf("passed %q, %v", passed, err)
		}
		if want, _ := readSpend(nil, bytes.NewReader(body)); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v byte by byte, but %+v at once", got, want)
		}
	})
}

func TestExplainLimit(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct{ header, value, body, want string }{
		{"Retry-After", "20", "", "rate limited, retry in 20 s"},
		{"Retry-After-Ms", "1500", "slow down", "rate limited, retry in 2 s"},
		{"Retry-After", now.Add(time.Minute).Format(http.TimeFormat), "", "rate limited, retry in 60 s"},
		{"Retry-After", "NaN", "", "rate limited"},
		{"Retry-After", "1e99", "", "rate limited"},
		{"Retry-After", "1", `{"error":{"type":"insufficient_quota"}}`, "out of quota"},
	} {
		if got := explainLimit(http.Header{c.header: {c.value}}, strings.NewReader(c.body), now); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
