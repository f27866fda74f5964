package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

// A finding is a line of the table.
type finding struct{ measure, target, fanloft, lux, verdict string }

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}

func under(measure string, got, limit time.Duration) finding {
	return finding{measure, "under " + span(limit), span(got), "", verdict(got < limit)}
}

func memory(measure string, c cost, limitMB int64) finding {
	return finding{measure, fmt.Sprintf("at most %d MB", limitMB), fmt.Sprintf("%.0f MB", float64(c.memory)/1e6), "", verdict(c.memory <= limitMB*1e6)}
}

func times(measure string, got, base time.Duration, limit float64) finding {
	ratio := got.Seconds() / base.Seconds()
	figure := fmt.Sprintf("%.2f times (%s against %s)", ratio, span(got), span(base))
	return finding{measure, fmt.Sprintf("at most %g times", limit), figure, "", verdict(ratio <= limit)}
}

// versus has the target of a part of lux's figure. Without lux, there is no verdict.
func (b *bench) versus(measure string, parts float64, ours harness, take func(harness) time.Duration) finding {
	median := func(h harness) time.Duration { return b.median(func() time.Duration { return take(h) }) }
	got := median(ours)
	f := finding{measure: measure, target: fmt.Sprintf("at most 1/%g of lux's", parts), fanloft: span(got)}
	if b.lux != "" {
		theirs := median(lux)
		ratio := theirs.Seconds() / got.Seconds()
		f.fanloft, f.lux, f.verdict = fmt.Sprintf("%s (1/%.1f)", f.fanloft, ratio), span(theirs), verdict(ratio >= parts)
	}
	return f
}

func (b *bench) median(take func() time.Duration) time.Duration {
	return percentile(repeated(b.repeat, take), 50)
}

func repeated[T any](n int, take func() T) []T {
	samples := make([]T, n)
	for i := range samples {
		samples[i] = take()
	}
	return samples
}

// percentile goes by the nearest rank.
func percentile[T cmp.Ordered](samples []T, percent float64) T {
	return slices.Sorted(slices.Values(samples))[int(math.Ceil(percent*float64(len(samples))/100))-1]
}

func span(d time.Duration) string {
	if d >= 999500*time.Microsecond {
		return fmt.Sprintf("%.3g s", d.Seconds())
	}
	return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
}
