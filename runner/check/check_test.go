package check

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner/journal"
)

func finished(t *testing.T) Facts {
	t.Helper()
	dir := t.TempDir()
	if err := errors.Join(
		os.WriteFile(dir+"/-a '$(b)'\n", []byte("one\r\ntwo\r\n"), 0o600),
		os.WriteFile(dir+"/big", nil, 0o600), os.Truncate(dir+"/big", maxFileBytes+1),
		os.Mkdir(dir+"/folder", 0o700),
	); err != nil {
		t.Fatal(err)
	}
	return Facts{
		Host: host.NewLocal(os.Environ()), Dir: dir, Env: []string{"WHO=me"},
		Message: "All done.",
		Tools:   map[string]int{"Bash": 2, "Read": 1, "Write": 1},
		Actions: map[drivers.ActionKind]int{drivers.Run: 2, drivers.Read: 1, drivers.Edit: 1},
		Tokens:  new(int64(1500)), CostUSD: new(0.30000000000000004), Time: 90 * time.Second, Subagents: 3,
		Metrics: drivers.JSON(`{"score": 0.5, "a.b": 1, "tests": {"failed": 0}, "ok": true, "label": "7"}`),
	}
}

func outcome(r journal.CheckResult) string {
	switch {
	case r.Fault && !r.Passed:
		return "fault"
	case r.Passed && !r.Fault:
		return "pass"
	}
	return "fail"
}

func TestVerdicts(t *testing.T) {
	const odd = "-a '$(b)'\n"
	facts := finished(t)
	for _, test := range []struct {
		check Check
		want  string
	}{
		{Check{Command: `test "$WHO" = me && test -d folder && cat`}, "pass | exit code 0 | exit code 0"},
		{Check{Command: "exit 3", Exit: 3}, "pass | exit code 3 | exit code 3"},
		{Check{Command: "echo why >&2; exit 1"}, "fail | exit code 0 | exit code 1\nwhy"},
		{Check{Command: "sleep 600", Timeout: time.Millisecond}, "fail | exit code 0 | still running after 1ms"},
		{Check{File: odd}, "pass | exists | exists"},
		{Check{File: "folder", Absent: true}, "fail | absent | exists"},
		{Check{File: "-no/such"}, "fail | exists | absent"},
		{Check{File: "none", Absent: true}, "pass | absent | absent"},
		{Check{File: odd, Contains: "one\ntwo", Matches: "^one$"}, `pass | contains "one\ntwo" and matches /^one$/ | "one\r\ntwo\r\n"`},
		{Check{File: odd, Contains: "one", Matches: "three"}, `fail | contains "one" and matches /three/ | "one\r\ntwo\r\n"`},
		{Check{File: "folder", Contains: "x"}, `fail | contains "x" | not a regular file`},
		{Check{File: "big", Contains: "x"}, `fault | contains "x" | larger than 32 MiB; search it with a command`},
		{Check{Message: true, Matches: "(?i)DONE"}, `pass | matches /(?i)DONE/ | "All done."`},
		{Check{Message: true, Contains: "sorry"}, `fail | contains "sorry" | "All done."`},
		{Check{Tool: "bash"}, "pass | at least 1 call | 2 calls"},
		{Check{Tool: "read", Min: new(1.0), Max: new(1.0)}, "pass | 1 call | 1 call"},
		{Check{Tool: "edit", Max: new(0.0)}, "fail | at most 0 calls | 1 call"},
		{Check{Tool: "Edit"}, "fail | at least 1 call | 0 calls"},
		{Check{Measure: "tokens", Min: new(1.0), Max: new(1000.0)}, "fail | from 1 to 1000 | 1500"},
		{Check{Measure: "cost", Max: new(0.3)}, "pass | at most $0.3 | $0.3"},
		{Check{Measure: "time", Max: new(60.0)}, "fail | at most 1m0s | 1m30s"},
		{Check{Measure: "subagents", Min: new(3.0)}, "pass | at least 3 | 3"},
		{Check{Measure: "prompts", Min: new(1.0)}, "fail | at least 1 | 0"},
		{Check{Metric: "score", Min: new(0.9)}, "fail | at least 0.9 | 0.5"},
		{Check{Metric: "a.b", Min: new(1.0)}, "pass | at least 1 | 1"},
		{Check{Metric: "tests.failed", Max: new(0.0)}, "pass | at most 0 | 0"},
		{Check{Metric: "ok", Min: new(1.0)}, "pass | at least 1 | 1"},
		{Check{Metric: "score.x", Max: new(1.0)}, "fail | at most 1 | not reported"},
		{Check{Metric: "label", Max: new(9.0)}, `fail | at most 9 | not a number: "\"7\""`},
	} {
		r := Run(t.Context(), []Check{test.check}, facts)[0]
		if got := outcome(r) + " | " + r.Expected + " | " + r.Actual; got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", r.Name, got, test.want)
		}
	}
}

type unreachable struct{}

func (unreachable) Start(context.Context, drivers.Command) (drivers.Process, error) {
	return nil, errors.New("no route")
}

func TestWhatCannotBeJudgedIsAFault(t *testing.T) {
	onHost := []Check{{Command: "false", Exit: 1}, {File: "x", Absent: true}}
	unknown := []Check{{Measure: "tokens", Max: new(1.0)}, {Measure: "cost", Max: new(1.0)}}
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	results := Run(t.Context(), append(unknown, onHost...), Facts{Host: unreachable{}})
	results = append(results, Run(stopped, onHost, finished(t))...)
	for _, r := range results {
		if outcome(r) != "fault" {
			t.Errorf("got %+v", r)
		}
	}
}

func TestAPartialCostDecidesOnlyWhatItCan(t *testing.T) {
	var got []string
	for _, r := range Run(t.Context(), []Check{
		{Measure: "cost", Max: new(1.0)}, {Measure: "cost", Max: new(3.0)},
		{Measure: "cost", Min: new(1.0)}, {Measure: "cost", Min: new(3.0)},
	}, Facts{CostUSD: new(2.0), CostPartial: true}) {
		got = append(got, outcome(r))
	}
	if want := "fail fault pass fault"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestAFloodOfOutputKeepsItsEnd(t *testing.T) {
	r := Run(t.Context(), []Check{{Name: "flood", Command: "yes é | head -c 5000001; echo last; false"}}, finished(t))[0]
	if r.Name != "flood" || len(r.Actual) > maxOutput+50 || !strings.HasSuffix(r.Actual, "last") {
		t.Errorf("%s: got %d bytes", r.Name, len(r.Actual))
	}
}
