package compare

import (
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

// A Result is what became of the cases of one run in another.
type Result struct {
	Cases []Case
	// Together is the trend of all cases that both runs have. It is nil unless
	// several of them have repeats with mixed outcomes.
	Together *Trend
	// Tolerance is the fall in a pass rate that was allowed.
	Tolerance float64
}

// Runs compares the cases of b with those of a. A fall in a pass rate is a
// regression if it is more than tolerance, and more than chance explains.
func Runs(a, b *state.Run, tolerance float64) Result {
	pairs, mixed := pairCases(a, b), 0
	for _, p := range pairs {
		if p.mixed() {
			mixed++
		}
	}
	result := Result{Tolerance: tolerance}
	var shared []Trend
	test := newRateTest(tolerance, mixed)
	for _, p := range pairs {
		c := Case{ID: p.id, Trend: test.trend(rateOf(p.a), rateOf(p.b)), CostA: costOf(p.a, a.Now), CostB: costOf(p.b, b.Now)}
		if c.Change != Added && c.Change != Removed {
			c.Checks, shared = p.compareChecks(test), append(shared, c.Trend)
		}
		// A case that failed one check before, and now fails another, has got worse.
		if c.Change == Unchanged && slices.ContainsFunc(c.Checks, func(check Check) bool { return check.Change == Regressed }) {
			c.Change = Regressed
		}
		result.Cases = append(result.Cases, c)
	}
	if mixed > 1 {
		result.Together = new(test.together(shared))
	}
	return result
}

// Worse reports whether any case has regressed or was removed, or all have regressed together.
func (r Result) Worse() bool {
	return r.Together != nil && r.Together.Change == Regressed ||
		slices.ContainsFunc(r.Cases, func(c Case) bool { return c.Change == Regressed || c.Change == Removed })
}

// A casePair has the attempts of one case in each run.
type casePair struct {
	id   string
	a, b []*state.Case
}

// pairCases matches by id, and else by entry and agent, since an id gains the
// agent's name when its entry gains a second agent.
func pairCases(a, b *state.Run) []*casePair {
	var pairs []*casePair
	byID := map[string]*casePair{}
	pairOf := func(c *state.Case) *casePair {
		id := withoutRepeat(c)
		if byID[id] == nil {
			byID[id] = &casePair{id: id}
			pairs = append(pairs, byID[id])
		}
		return byID[id]
	}
	for _, c := range a.Cases {
		p := pairOf(c)
		p.a = append(p.a, c.AllAttempts()...)
	}
	for _, c := range b.Cases {
		p := pairOf(c)
		p.b = append(p.b, c.AllAttempts()...)
	}
	unmatched := map[[2]string]*casePair{}
	return slices.DeleteFunc(pairs, func(p *casePair) bool {
		if p.b == nil && p.a[0].Group != "" {
			unmatched[[2]string{p.a[0].Group, p.a[0].Agent}] = p
		} else if p.a == nil {
			if former := unmatched[[2]string{p.b[0].Group, p.b[0].Agent}]; former != nil && former.b == nil {
				former.id, former.b = p.id, p.b
				return true
			}
		}
		return false
	})
}

func withoutRepeat(c *state.Case) string {
	if i := strings.LastIndexByte(c.ID, '#'); c.Group != "" && i >= len(c.Group) {
		if _, err := strconv.Atoi(c.ID[i+1:]); err == nil {
			return c.ID[:i]
		}
	}
	return c.ID
}

// mixed reports whether the case has repeats that differ, so that chance could feign a change.
func (p *casePair) mixed() bool { return p.a != nil && p.b != nil && (differ(p.a) || differ(p.b)) }

func differ(attempts []*state.Case) bool {
	alike := func(x, y journal.CheckResult) bool { return x.Passed == y.Passed }
	return slices.ContainsFunc(attempts, func(c *state.Case) bool {
		return c.Passed() != attempts[0].Passed() || !slices.EqualFunc(c.Checks, attempts[0].Checks, alike)
	})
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

func (p *casePair) compareChecks(test rateTest) []Check {
	var names []string
	judged, shared := map[string]bool{}, sharedNames(slices.Concat(p.a, p.b))
	rates := func(attempts []*state.Case) (rate func(name string) Rate) {
		made, passed, checked := map[string]bool{}, map[string]int{}, false
		for _, attempt := range attempts {
			checked = checked || attempt.Status == journal.Done || attempt.Status == journal.Idle
			for i, name := range checkNames(attempt.Checks, shared) {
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
	a, b := rates(p.a), rates(p.b)
	var checks []Check
	for _, name := range unique(names) {
		checks = append(checks, Check{name, judged[name], test.trend(a(name), b(name))})
	}
	return checks
}

// sharedNames returns those that any one attempt has for several checks.
func sharedNames(attempts []*state.Case) map[string]bool {
	shared := map[string]bool{}
	for _, attempt := range attempts {
		seen := map[string]bool{}
		for _, result := range attempt.Checks {
			shared[result.Name], seen[result.Name] = shared[result.Name] || seen[result.Name], true
		}
	}
	return shared
}

// checkNames tells checks of one name apart by what they expect, so that it
// does not matter in which order they stand.
func checkNames(results []journal.CheckResult, shared map[string]bool) []string {
	names, seen := make([]string, len(results)), map[string]int{}
	for i, result := range results {
		if names[i] = result.Name; shared[result.Name] {
			names[i] += ": " + result.Expected
		}
		if seen[names[i]]++; seen[names[i]] > 1 {
			names[i] += " (" + strconv.Itoa(seen[names[i]]) + ")"
		}
	}
	return names
}
