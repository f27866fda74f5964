package text

import (
	"testing"
	"time"
)

func TestFormats(t *testing.T) {
	const ms, s = time.Millisecond, time.Second
	for _, c := range [][2]string{
		{Tokens(0), "0"}, {Tokens(999), "999"}, {Tokens(1000), "1k"}, {Tokens(9400), "9.4k"}, {Tokens(9990), "10k"},
		{Tokens(412_300), "412k"}, {Tokens(999_600), "1M"}, {Tokens(1<<63 - 1), "9.2E"},
		{Dollars(0), "$0.00"}, {Dollars(0.0002), "<$0.001"}, {Dollars(0.004), "$0.004"}, {Dollars(1.844), "$1.84"}, {Dollars(120.2), "$120"},
		{Clock(-s), "0:00"}, {Clock(134 * s), "2:14"}, {Clock(3723 * s), "1:02:03"},
		{Span(12 * ms), "12ms"}, {Span(4150 * ms), "4.1s"}, {Span(59_999 * ms), "59s"}, {Span(134 * s), "2m14s"}, {Span(3723 * s), "1h02m"},
		{Age(59 * s), "just now"}, {Age(300 * s), "5m ago"}, {Age(3 * time.Hour), "3h ago"}, {Age(50 * time.Hour), "2d ago"},
		{Count(1, "line"), "1 line"}, {Count(0, "line"), "0 lines"}, {Count(7, "match"), "7 matches"},
		{Count(2, "retry"), "2 retries"}, {Count(2, "key"), "2 keys"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
