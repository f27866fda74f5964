package compare

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/internal/runtest"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// runOf takes entries such as "a:+-,++": the case a was repeated twice, and
// failed its second check the first time. With x, the agent failed.
func runOf(entries string) *state.Run {
	run := state.New()
	for entry := range strings.FieldsSeq(entries) {
		group, repeats, _ := strings.Cut(entry, ":")
		for n, marks := range strings.Split(repeats, ",") {
			checked, ended, id := &journal.Checked{}, &journal.CaseEnded{Status: journal.Done}, group
			if strings.Contains(repeats, ",") {
				id += fmt.Sprint("#", n+1)
			}
			if marks == "x" {
				marks, ended.Status = "", journal.Failed
			}
			for i, mark := range marks {
				checked.Results = append(checked.Results, journal.CheckResult{Name: fmt.Sprint(i), Passed: mark == '+'})
			}
			index := len(run.Cases) + 1
			for _, body := range []drivers.Body{&journal.CaseAdded{ID: id, Group: group}, &journal.CaseStarted{}, checked, ended} {
				run.Apply(&journal.Record{Case: index, Body: body})
			}
		}
	}
	return run
}

func TestRuns(t *testing.T) {
	of20 := func(passed int) string {
		return "a:" + (strings.Repeat(",+", passed) + strings.Repeat(",-", 20-passed))[1:]
	}
	for _, test := range []struct {
		a, b      string
		tolerance float64
		want      string
		worse     bool
	}{
		{"a:+ b:-", "b:+ a:+ c:-", 0, "a same(same) b improved(improved) c added()", false},
		{"a:+ b:+", "a:+", 0, "a same(same) b removed()", true},
		{"a:++", "a:x", 0, "a regressed(regressed regressed)", true},
		{"a:+-", "a:-+", 0, "a regressed(regressed improved)", true},
		{"a:++", "a:+", 0, "a same(same removed)", false},
		{"a:+", "a:+-", 0, "a regressed(same added)", true},
		{"a:+,+,+,+", "a:+,+,+,-", 0, "a same(same)", false},
		{"a:+", "a:-,-", 0, "a regressed(regressed)", true},
		{"a:+,+,+ b:+,+,+ c:+,+,+", "a:+,-,- b:-,+,- c:-,-,+", 0, "a same(same) b same(same) c same(same)", true},
		{"a:+,+,+ b:+,+,+ c:+,+,+", "a:+,-,- b:-,+,- c:-,-,+", 0.7, "a same(same) b same(same) c same(same)", false},
		{"a:+,+,+ b:+,-,+ c:+,+,+", "a:+,-,+ b:+,+,+ c:-,+,+", 0, "a same(same) b same(same) c same(same)", false},
		{of20(20), of20(12), 0, "a regressed(regressed)", true},
		{of20(20), of20(12), 0.4, "a same(same)", false},
		{of20(12), of20(20), 0.4, "a improved(improved)", false},
	} {
		var got []string
		result := Runs(runOf(test.a), runOf(test.b), test.tolerance)
		for _, c := range result.Cases {
			var checks []string
			for _, check := range c.Checks {
				checks = append(checks, string(check.Change))
			}
			got = append(got, fmt.Sprintf("%s %s(%s)", c.ID, c.Change, strings.Join(checks, " ")))
		}
		runtest.Equal(t, test.a+" to "+test.b, fmt.Sprint(strings.Join(got, " "), result.Worse()), fmt.Sprint(test.want, test.worse))
	}
}

// The interval for 48 of 80 against 56 of 70, worked out from the formula in another language.
func TestInterval(t *testing.T) {
	runtest.Equal(t, "the interval", fmt.Sprintf("%.4f", *newRateTest(0, 1).trend(Rate{48, 80}, Rate{56, 70}).Interval), "[0.0524 0.3339]")
}

func TestACaseIsFollowedWhenItsEntryGainsAnAgent(t *testing.T) {
	a, b := runOf("fix:+"), runOf("fix/old:+ fix/new:-")
	a.Cases[0].Agent, b.Cases[0].Agent, b.Cases[1].Agent = "old", "old", "new"
	b.Cases[0].Group, b.Cases[1].Group = "fix", "fix"
	cases := Runs(a, b, 0).Cases
	runtest.Equal(t, "the changes", fmt.Sprintln(len(cases), cases[0].ID, cases[0].Change, cases[1].Change), "2 fix/old same added\n")
}

// With -v, this prints the figures of docs/comparing.md.
func TestHowOftenChanceMisleads(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, test := range []struct {
		cases, repeats int
		before, after  float64
		least, most    int
	}{
		{1, 5, 0.7, 0.7, 0, 6}, {1, 20, 0.7, 0.7, 0, 6}, {20, 5, 0.7, 0.7, 0, 8}, {20, 10, 0.5, 0.5, 0, 8}, {20, 3, 0.9, 0.9, 0, 8},
		{20, 3, 0.7, 0.7, 10, 30}, // too few repeats: some case goes from all to none
		{20, 5, 0.9, 0.7, 85, 100}, {1, 20, 0.9, 0.4, 85, 100},
	} {
		draw := func(rate float64) *state.Run {
			var entries strings.Builder
			for c := range test.cases {
				fmt.Fprintf(&entries, " c%d:", c)
				for n := range test.repeats {
					entries.WriteString(","[:min(n, 1)] + map[bool]string{true: "+", false: "-"}[random.Float64() < rate])
				}
			}
			return runOf(entries.String())
		}
		const trials = 400
		worse := 0
		for range trials {
			if Runs(draw(test.before), draw(test.after), 0).Worse() {
				worse++
			}
		}
		share := 100 * worse / trials
		t.Logf("%+v: %d%% are called worse", test, share)
		if share < test.least || share > test.most {
			t.Fail()
		}
	}
}
