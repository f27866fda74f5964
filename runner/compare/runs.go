package compare

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// A Change is what became of a case or a check from one run to another.
type Change string

// The changes.
const (
	Unchanged Change = "same"
	Improved  Change = "improved"
	Regressed Change = "regressed"
	Added     Change = "added"
	Removed   Change = "removed"
)

// A Rate counts the attempts that passed.
type Rate struct{ Passed, Attempts int }

// A Trend is how a pass rate moved.
type Trend struct {
	Change Change
	A, B   Rate
	// Interval holds the true change of the rate, from -1 to 1, with a confidence
	// of 95%. It is nil unless both runs have the case, and one has it repeated.
	Interval *[2]float64
}

// A Case is one entry for one agent, with all of its repeats and reruns.
type Case struct {
	ID string
	Trend
	CostA, CostB Cost
	Checks       []Check
}

// A Cost adds up the attempts of a case.
type Cost struct {
	Tally state.Tally
	Time  time.Duration
	// Faults counts the attempts that the harness kept from passing.
	Faults int
}

// A Check is known by its name.
type Check struct {
	Name        string
	ModelJudged bool
	Trend
}

// Runs compares the cases of b with those of a. A fall in a pass rate is a
// regression if it is more than tolerance, and more than chance explains.
func Runs(a, b *state.Run, tolerance float64) []Case {
	ids, before := attemptsByCase(a, nil)
	ids, after := attemptsByCase(b, ids)
	var cases []Case
	for _, id := range unique(ids) {
		c := Case{
			ID: id, Trend: trend(rateOf(before[id]), rateOf(after[id]), tolerance),
			CostA: costOf(before[id], a.Now), CostB: costOf(after[id], b.Now),
		}
		if c.Change != Added && c.Change != Removed {
			c.Checks = compareChecks(before[id], after[id], tolerance)
		}
		// A case that failed one check before, and now fails another, has got worse.
		if c.Change == Unchanged && slices.ContainsFunc(c.Checks, func(check Check) bool { return check.Change == Regressed }) {
			c.Change = Regressed
		}
		cases = append(cases, c)
	}
	return cases
}

// Worse reports whether any case has regressed or was removed.
func Worse(cases []Case) bool {
	return slices.ContainsFunc(cases, func(c Case) bool { return c.Change == Regressed || c.Change == Removed })
}

func attemptsByCase(run *state.Run, ids []string) ([]string, map[string][]*state.Case) {
	attempts := map[string][]*state.Case{}
	for _, c := range run.Cases {
		id := c.ID
		if i := strings.LastIndexByte(id, '#'); c.Group != "" && i >= len(c.Group) {
			if _, err := strconv.Atoi(id[i+1:]); err == nil {
				id = id[:i]
			}
		}
		ids, attempts[id] = append(ids, id), append(attempts[id], c.AllAttempts()...)
	}
	return ids, attempts
}

func unique(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(names, func(name string) bool {
		defer func() { seen[name] = true }()
		return seen[name]
	})
}

func rateOf(attempts []*state.Case) Rate {
	rate := Rate{Attempts: len(attempts)}
	for _, attempt := range attempts {
		if attempt.Passed() {
			rate.Passed++
		}
	}
	return rate
}

func costOf(attempts []*state.Case, now time.Duration) (cost Cost) {
	for _, attempt := range attempts {
		tally := attempt.Tally()
		tally.Gaps = tally.Gaps || !tally.Known && !tally.Priced
		cost.Tally, cost.Time = cost.Tally.Plus(tally), cost.Time+attempt.Worked(now)
		if attempt.AtFault() {
			cost.Faults++
		}
	}
	return cost
}

func compareChecks(before, after []*state.Case, tolerance float64) []Check {
	var names []string
	judged := map[string]bool{}
	rates := func(attempts []*state.Case) (rate func(name string) Rate) {
		made, passed, checked := map[string]bool{}, map[string]int{}, false
		for _, attempt := range attempts {
			checked = checked || attempt.Status == journal.Done || attempt.Status == journal.Idle
			for i, name := range checkNames(attempt.Checks) {
				names, judged[name] = append(names, name), attempt.Checks[i].Judge != nil
				if made[name] = true; attempt.Checks[i].Passed {
					passed[name]++
				}
			}
		}
		// A check that no attempt got as far as has not passed, rather than gone.
		return func(name string) Rate {
			if made[name] || !checked {
				return Rate{passed[name], len(attempts)}
			}
			return Rate{}
		}
	}
	a, b := rates(before), rates(after)
	var checks []Check
	for _, name := range unique(names) {
		checks = append(checks, Check{name, judged[name], trend(a(name), b(name), tolerance)})
	}
	return checks
}

// checkNames tells checks of one name apart by what they expect, so that it
// does not matter in which order they stand.
func checkNames(results []journal.CheckResult) []string {
	names, counts, seen := make([]string, len(results)), map[string]int{}, map[string]int{}
	for _, result := range results {
		counts[result.Name]++
	}
	for i, result := range results {
		if names[i] = result.Name; counts[result.Name] > 1 {
			names[i] += ": " + result.Expected
		}
		if seen[names[i]]++; seen[names[i]] > 1 {
			names[i] += " (" + strconv.Itoa(seen[names[i]]) + ")"
		}
	}
	return names
}

func trend(a, b Rate, tolerance float64) Trend {
	t := Trend{Change: Unchanged, A: a, B: b}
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
		belowA, aboveA := a.margins()
		belowB, aboveB := b.margins()
		t.Interval = &[2]float64{moved - math.Hypot(belowB, aboveA), moved + math.Hypot(aboveB, belowA)}
	}
	// From all to none is a change however few the attempts, as it is with one each.
	const roundingError = 1e-9
	switch beyondChance := math.Abs(moved) == 1 || t.Interval != nil && (t.Interval[0] > 0 || t.Interval[1] < 0); {
	case beyondChance && moved > 0:
		t.Change = Improved
	case beyondChance && -moved > tolerance+roundingError:
		t.Change = Regressed
	}
	return t
}

func (r Rate) share() float64 { return float64(r.Passed) / float64(r.Attempts) }

// margins returns how far Wilson's 95% interval reaches below and above the share.
func (r Rate) margins() (below, above float64) {
	const z = 1.959964
	p, n := r.share(), float64(r.Attempts)
	centre, half := (p+z*z/(2*n))/(1+z*z/n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))/(1+z*z/n)
	return p - (centre - half), centre + half - p
}
