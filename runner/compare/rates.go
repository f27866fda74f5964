package compare

import "math"

// A Rate counts the attempts that passed.
type Rate struct{ Passed, Attempts int }

func (r Rate) share() float64 { return float64(r.Passed) / float64(r.Attempts) }

func (r Rate) plus(s Rate) Rate { return Rate{r.Passed + s.Passed, r.Attempts + s.Attempts} }

// margins returns how far Wilson's interval reaches below and above the share.
func (r Rate) margins(z float64) (below, above float64) {
	p, n := r.share(), float64(r.Attempts)
	centre, half := (p+z*z/(2*n))/(1+z*z/n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))/(1+z*z/n)
	return p - (centre - half), centre + half - p
}

// A Trend is how a pass rate moved.
type Trend struct {
	Change Change
	A, B   Rate
	// Interval holds the true change of the rate, from -1 to 1, with a confidence
	// of 95%. It is nil unless both runs have the case, and one has it repeated.
	Interval *[2]float64
}

// A rateTest tells a change in a pass rate from chance.
type rateTest struct {
	tolerance float64
	// z is how many standard errors an interval reaches to each side.
	z float64
}

// newRateTest widens the intervals so that those of so many cases hold all at
// once. Otherwise, one of twenty flaky cases would seem to change in most runs.
func newRateTest(tolerance float64, cases int) rateTest {
	const alpha = 0.05
	return rateTest{tolerance, math.Sqrt2 * math.Erfinv(1-alpha/float64(max(cases, 1)))}
}

func (test rateTest) trend(a, b Rate) Trend {
	t := Trend{A: a, B: b}
	switch {
	case a.Attempts == 0:
		t.Change = Added
		return t
	case b.Attempts == 0:
		t.Change = Removed
		return t
	}
	moved := b.share() - a.share()
	if a.Attempts > 1 || b.Attempts > 1 {
		// Newcombe's interval for a difference, made from Wilson's for each rate.
		belowA, aboveA := a.margins(test.z)
		belowB, aboveB := b.margins(test.z)
		t.Interval = &[2]float64{moved - math.Hypot(belowB, aboveA), moved + math.Hypot(aboveB, belowA)}
	}
	t.Change = test.change(moved, t.Interval)
	return t
}

// together finds a fall that is too small to show in any one case. It tests the
// mean of the cases' changes, so that it does not matter which has more repeats.
func (test rateTest) together(cases []Trend) Trend {
	var t Trend
	var sum, variance float64
	for _, c := range cases {
		t.A, t.B = t.A.plus(c.A), t.B.plus(c.B)
		sum += c.B.share() - c.A.share()
		// This is the variance if the case's attempts had been dealt to the runs at random.
		both := c.A.plus(c.B)
		p, n := both.share(), float64(both.Attempts)
		variance += p * (1 - p) * n / (n - 1) * (1/float64(c.A.Attempts) + 1/float64(c.B.Attempts))
	}
	count := float64(len(cases))
	moved, margin := sum/count, newRateTest(0, 1).z*math.Sqrt(variance)/count
	t.Interval = &[2]float64{max(moved-margin, -1), min(moved+margin, 1)}
	t.Change = test.change(moved, t.Interval)
	return t
}

func (test rateTest) change(moved float64, interval *[2]float64) Change {
	const roundingError = 1e-9
	// From all to none is a change however few the attempts, as it is with one each.
	switch beyondChance := math.Abs(moved) == 1 || interval != nil && (interval[0] > 0 || interval[1] < 0); {
	case beyondChance && moved > 0:
		return Improved
	case beyondChance && -moved > test.tolerance+roundingError:
		return Regressed
	}
	return Unchanged
}
