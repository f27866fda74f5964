package check

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner/internal/runtest"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

const odd = "-a '$(b)'\n"

// played returns the facts of a case in which all that happened.
func played(t *testing.T, main []drivers.Body, child ...drivers.Body) Facts {
	recording := runtest.Record(t.TempDir())
	t.Cleanup(recording.Close)
	recording.Add(1, drivers.Main, &journal.CaseAdded{ID: "a", Prompt: "Fix it."}, &journal.CaseStarted{}, &journal.UserMessage{Text: "Fix it."})
	recording.Add(1, "child", child...)
	recording.Add(1, drivers.Main, main...)
	run := state.New()
	for _, record := range recording.Records {
		run.Apply(&record)
	}
	return Facts{Case: run.Case(1), Journal: recording.Reader, Folder: t.TempDir()}
}

func finished(t *testing.T, more ...drivers.Body) Facts {
	t.Helper()
	dir := t.TempDir()
	if err := errors.Join(
		os.WriteFile(dir+"/-a '$(b)'\n", []byte("one\r\ntwo\r\n"), 0o600),
		os.WriteFile(dir+"/big", nil, 0o600), os.Truncate(dir+"/big", maxFileBytes+1),
		os.Mkdir(dir+"/folder", 0o700),
	); err != nil {
		t.Fatal(err)
	}
	call := func(name string, action drivers.Action, input string, result drivers.ToolResult) []drivers.Body {
		return []drivers.Body{&drivers.ToolCall{Name: name, Action: action, Input: drivers.JSON(input)}, &result}
	}
	facts := played(t, slices.Concat(
		[]drivers.Body{&journal.SetupCommand{ID: "s"}, &drivers.ToolResult{ID: "s", Failed: true}, &drivers.Message{Text: "sorry", Thinking: true}},
		call("Bash", drivers.Action{Kind: drivers.Run, Command: "bash -lc 'go test ./...'"}, `{}`, drivers.ToolResult{Text: "--- FAIL", Failed: true}),
		call("Bash", drivers.Action{Kind: drivers.Run, Command: "go test ./..."}, `{}`, drivers.ToolResult{Text: "ok"}),
		call("Write", drivers.Action{Kind: drivers.Edit}, `{"text":"say \"hi\"","mode":5}`, drivers.ToolResult{}),
		more,
		[]drivers.Body{
			&drivers.Message{Text: "Looking."}, &drivers.Message{Text: "All done."},
			&drivers.Spend{Usage: drivers.Usage{Input: 1500}, Cost: &drivers.Cost{USD: 0.30000000000000004}},
			&drivers.Totals{Metrics: drivers.JSON(`{"score": 0.5, "a.b": 1, "tests": {"failed": 0}, "ok": true, "label": "7"}`)},
		},
	), append(call("Read", drivers.Action{Kind: drivers.Read, Paths: []string{"a.go"}}, `{}`, drivers.ToolResult{}), &drivers.Message{Text: "a\nthe key is 7"})...)
	facts.Host, facts.Dir, facts.Env, facts.Time = host.NewLocal(os.Environ()), dir, []string{"WHO=me"}, 90*time.Second
	return facts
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
		{Check{File: odd, Text: Text{Contains: "one\ntwo", Matches: "^one$"}}, `pass | contains "one\ntwo" and matches /^one$/ | "one\r\ntwo\r\n"`},
		{Check{File: odd, Text: Text{Contains: "one", Matches: "three"}}, `fail | contains "one" and matches /three/ | "one\r\ntwo\r\n"`},
		{Check{File: "folder", Text: Text{Contains: "x"}}, `fail | contains "x" | not a regular file`},
		{Check{File: "big", Text: Text{Contains: "x"}}, `fault | contains "x" | larger than 32 MiB; search it with a command`},
		{Check{Message: true, Text: Text{Matches: "(?i)DONE"}}, `pass | matches /(?i)DONE/ | "All done."`},
		{Check{Message: true, Text: Text{Contains: "sorry"}}, `fail | contains "sorry" | "All done."`},
		{Check{Tool: "bash"}, "pass | at least 1 call | 2 calls"},
		{Check{Tool: "read", Min: new(1.0), Max: new(1.0)}, "pass | 1 call | 1 call"},
		{Check{Tool: "edit", Max: new(0.0)}, "fail | at most 0 calls | 1 call"},
		{Check{Tool: "Edit"}, "fail | at least 1 call | 0 calls"},
		{Check{File: odd, Text: Text{NotContains: "two"}}, `fail | does not contain "two" | "two\r\n"`},
		{Check{File: "none", Text: Text{NotContains: "x"}}, `fail | does not contain "x" | absent`},
		{Check{Message: true, Text: Text{NotContains: "key"}}, `pass | does not contain "key" | "All done."`},
		{Check{Messages: true, Text: Text{NotContains: "key"}}, `fail | does not contain "key" | "the key is 7"`},
		{Check{Messages: true, By: byMain, Text: Text{Contains: "Look", NotContains: "key"}}, `pass | contains "Look" and does not contain "key" | "Looking."`},
		{Check{Messages: true, Text: Text{Matches: "sorry|Fix it"}}, `fail | matches /sorry|Fix it/ | in none of 3 messages`},
		{Check{Tool: "*", By: bySubagents}, "pass | at least 1 call | 1 call"},
		{Check{Tool: "read", By: byMain}, "fail | at least 1 call | 0 calls"},
		{Check{Tool: "run", Args: Text{Matches: "^go test"}}, "pass | at least 1 call, where an argument matches /^go test/ | 2 calls"},
		{Check{Tool: "*", Args: Text{Contains: `say "hi"`, Matches: `"mode":5`}}, `pass | at least 1 call, where an argument contains "say \"hi\"" and matches /"mode":5/ | 1 call`},
		{Check{Tool: "run", Failed: new(false), Result: Text{Contains: "FAIL"}}, `fail | at least 1 call that succeeded, where the result contains "FAIL" | 0 calls`},
		{Check{Tool: "run", Result: Text{NotContains: "FAIL"}}, `fail | at least 1 call, where the result does not contain "FAIL" | Bash returned "--- FAIL"`},
		{Check{Measure: "failed_calls", Max: new(0.0)}, `fail | at most 0 | 1; the first is Bash: "--- FAIL"`},
		{Check{Measure: "failed_calls", Max: new(0.0), By: bySubagents}, "pass | at most 0 | 0"},
		{Check{Measure: "tokens", Min: new(1.0), Max: new(1000.0)}, "fail | from 1 to 1000 | 1500"},
		{Check{Measure: "cost", Max: new(0.3)}, "pass | at most $0.3 | $0.3"},
		{Check{Measure: "time", Max: new(60.0)}, "fail | at most 1m0s | 1m30s"},
		{Check{Measure: "subagents", Min: new(1.0)}, "pass | at least 1 | 1"},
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
	silent := played(t, nil)
	silent.Host = unreachable{}
	results := Run(t.Context(), append(unknown, onHost...), silent)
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
	}, played(t, []drivers.Body{&drivers.Spend{Cost: &drivers.Cost{USD: 2}}, &drivers.Spend{}})) {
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
