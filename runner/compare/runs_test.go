package compare

import (
	"fmt"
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
		{of20(20), of20(12), 0, "a regressed(regressed)", true},
		{of20(20), of20(12), 0.4, "a same(same)", false},
		{of20(12), of20(20), 0.4, "a improved(improved)", false},
	} {
		var got []string
		cases := Runs(runOf(test.a), runOf(test.b), test.tolerance)
		for _, c := range cases {
			var checks []string
			for _, check := range c.Checks {
				checks = append(checks, string(check.Change))
			}
			got = append(got, fmt.Sprintf("%s %s(%s)", c.ID, c.Change, strings.Join(checks, " ")))
		}
		runtest.Equal(t, test.a+" to "+test.b, fmt.Sprint(strings.Join(got, " "), Worse(cases)), fmt.Sprint(test.want, test.worse))
	}
}

// The interval for 48 of 80 against 56 of 70, worked out from the formula in another language.
func TestInterval(t *testing.T) {
	runtest.Equal(t, "the interval", fmt.Sprintf("%.4f", *trend(Rate{48, 80}, Rate{56, 70}, 0).Interval), "[0.0524 0.3339]")
}
