package text

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Tokens writes a count in at most four cells: 950, 9.4k, 412k, 1.2M.
func Tokens(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	value, units := float64(n)/1000, "kMBTPE"
	for value >= 999.5 {
		value, units = value/1000, units[1:]
	}
	if value < 9.95 {
		return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") + units[:1]
	}
	return fmt.Sprintf("%.0f", value) + units[:1]
}

// Dollars writes a cost: $1.84, $0.004, $120. Only nothing reads as $0.00.
func Dollars(usd float64) string {
	switch {
	case usd >= 99.995:
		return fmt.Sprintf("$%.0f", usd)
	case usd >= 0.0095 || usd <= 0:
		return fmt.Sprintf("$%.2f", usd)
	case usd >= 0.001:
		return fmt.Sprintf("$%.3f", usd)
	}
	return "<$0.001"
}

// Clock writes elapsed time: 2:14, 1:02:03.
func Clock(d time.Duration) string {
	s := int64(max(d, 0) / time.Second)
	if s < 3600 {
		return fmt.Sprintf("%d:%02d", s/60, s%60)
	}
	return fmt.Sprintf("%d:%02d:%02d", s/3600, s/60%60, s%60)
}

// Span writes how long something took: 12ms, 4.1s, 38s, 2m14s, 1h02m.
func Span(d time.Duration) string {
	ms := max(d, 0).Milliseconds()
	switch s := ms / 1000; {
	case s < 1:
		return fmt.Sprintf("%dms", ms)
	case s < 10:
		return fmt.Sprintf("%d.%ds", s, ms/100%10)
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	default:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	}
}

// Age writes how long ago something was: just now, 5m ago, 3h ago, 12d ago.
func Age(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%dm ago", d/time.Minute)
	case d < day:
		return fmt.Sprintf("%dh ago", d/time.Hour)
	}
	return fmt.Sprintf("%dd ago", d/day)
}

// When writes a moment as exactly as its distance calls for: 10:41, Tue, Mar 3,
// 2025. Unlike an age, it stays true all day.
func When(then, now time.Time) string {
	then = then.In(now.Location())
	switch today := Midnight(now); {
	case !then.Before(today):
		return then.Format("15:04")
	case !then.Before(today.AddDate(0, 0, -6)):
		return then.Format("Mon")
	case !then.Before(today.AddDate(0, -11, 0)):
		return then.Format("Jan 2")
	}
	return then.Format("2006")
}

// Midnight returns the start of a moment's day.
func Midnight(t time.Time) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, t.Location())
}

// Count writes a number with its regular noun: 1 line, 7 matches, 2 retries.
func Count(n int, noun string) string {
	ends := func(suffix string) bool { return strings.HasSuffix(noun, suffix) }
	switch {
	case n == 1:
	case ends("s") || ends("x") || ends("ch") || ends("sh"):
		noun += "es"
	case ends("y") && !ends("ay") && !ends("ey") && !ends("oy"):
		noun = noun[:len(noun)-1] + "ies"
	default:
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Sentence gives words a capital and a full stop, unless they have them.
func Sentence(words string) string {
	first, size := utf8.DecodeRuneInString(words)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(words[size:], ".") + "."
}
