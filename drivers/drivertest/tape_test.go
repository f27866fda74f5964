package drivertest_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
)

func writeTape(t *testing.T, text string) drivertest.Tape {
	t.Setenv("FANLOFT_RECORD", "")
	tape := drivertest.Tape{Path: filepath.Join(t.TempDir(), "written.tape")}
	if err := os.WriteFile(tape.Path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return tape
}

func TestTapePlaysWhatWasRecorded(t *testing.T) {
	tape := drivertest.Tape{Path: filepath.Join(t.TempDir(), "fan-out.tape"), Omit: []string{"content"}, Skip: regexp.MustCompile(`"reasoning"`)}
	script := drivertest.FanOut(drivertest.StandIn)
	script["@@alpha"][0].Thinking = "Noise."
	session := func(subject drivertest.Subject, record string) (events string) {
		t.Run("record="+record, func(t *testing.T) {
			t.Setenv("FANLOFT_RECORD", record)
			r := tape.Start(t, subject, script)
			r.Finish(drivertest.ApproveAll)
			for _, event := range r.Events() {
				if text := event.String(); event.Body.Kind() != "log" && !strings.Contains(text, "Noise.") {
					events += text + "\n"
				}
			}
		})
		return events
	}

	subject := standIn()
	live := session(subject, "1")
	subject.Host = nil
	if played := session(subject, ""); played != live || !strings.Contains(live, "gamma has finished") {
		t.Errorf("played:\n%s\nlive:\n%s", played, live)
	}
	if text, err := os.ReadFile(tape.Path); err != nil || regexp.MustCompile(`"content"|Noise`).Match(text) {
		t.Errorf("the tape was not trimmed (%v):\n%s", err, text)
	}
}

func TestTapeCatchesAnotherAnswer(t *testing.T) {
	expectFailure(t, "", "not on the tape", func() {
		writeTape(t, `start
< {"type":"ready","agentId":"a"}
< {"type":"interrupt","kind":"approve","id":"1","request":"May I?"}
> {"type":"deny","id":"1"}
< {"type":"done"}
`).Start(t, standIn(), nil).Finish(drivertest.ApproveAll)
	})
}

func TestTapeFollowsTheDriversUUIDs(t *testing.T) {
	const then, now = "00000000-0000-4000-8000-000000000001", "00000000-0000-4000-8000-000000000002"
	r := writeTape(t, `start
< {"type":"ready","agentId":"a"}
< {"type":"interrupt","kind":"ask","id":"1","question":"Which?"}
> {"type":"answer","id":"1","text":"`+then+`"}
< {"type":"progress","id":"2","kind":"agent-message","payload":{"text":"`+then+`"}}
exit 3
`).Start(t, standIn(), nil)
	_, prompt := r.Next()
	if err := r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Answered, Replies: [][]string{{now}}}); err != nil {
		t.Fatal(err)
	}
	_, failure := drivertest.Await[*drivers.Failure](t, r.Sink)
	if r.Said(drivers.Main) != now || !strings.Contains(failure.Reason, "exit code 3") {
		t.Errorf("want the new id and then the exit code")
	}
}
