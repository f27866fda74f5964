package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

// A finding is a line of the table.
type finding struct{ measure, target, fanloft, peer, verdict string }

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

// fraction has the target of so many parts of a peer's figure. Without one, there is no verdict.
func fraction(measure string, ours []time.Duration, parts, of float64, peer string, theirs []time.Duration) finding {
	got := percentile(ours, 50)
	f := finding{measure: measure, target: fmt.Sprintf("at most %g/%g of the peer's", parts, of), fanloft: span(got)}
	if parts == of {
		f.target = "at most the peer's"
	}
	if len(theirs) > 0 {
		base := percentile(theirs, 50)
		ratio := got.Seconds() / base.Seconds()
		f.fanloft, f.peer, f.verdict = fmt.Sprintf("%s (%.2g)", f.fanloft, ratio), peer+" "+span(base), verdict(ratio <= parts/of)
	}
	return f
}

// versus has the target of one part in so many of lux's figure.
func (b *bench) versus(measure string, of float64, ours harness, take func(harness) time.Duration) finding {
	got, theirs := b.inTurn(ours, lux, b.lux != "", take)
	return fraction(measure, got, 1, of, "lux", theirs)
}

// inTurn takes samples of two harnesses by turns, so that a busy machine slows both alike.
func (b *bench) inTurn(ours, peer harness, hasPeer bool, take func(harness) time.Duration) (got, theirs []time.Duration) {
	for range b.repeat {
		if got = append(got, take(ours)); hasPeer {
			theirs = append(theirs, take(peer))
		}
	}
	return got, theirs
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
