package replay

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/runner/journal"
)

func start(t *testing.T, dir, id, speed string) (drivers.Session, *drivertest.Sink, error) {
	t.Helper()
	dir, _ = filepath.Abs(dir)
	sink, options := new(drivertest.Sink), map[string]string{"run": dir, "speed": speed}
	session, err := Driver{}.Start(t.Context(), drivers.Spec{CaseID: id, Config: drivers.Config{Options: options}}, sink)
	if err == nil {
		t.Cleanup(session.Close)
	}
	return session, sink, err
}

func mustStart(t *testing.T, dir, id, speed string) (drivers.Session, *drivertest.Sink) {
	t.Helper()
	session, sink, err := start(t, dir, id, speed)
	if err != nil {
		t.Fatal(err)
	}
	return session, sink
}

func TestDriverPlaysTheTreeAndWaitsForEachAnswer(t *testing.T) {
	session, sink := mustStart(t, versionOne, "tree", "0")
	var askers []string
	for n, outcome := range []drivers.Outcome{drivers.Approved, drivers.Approved, drivers.Answered, drivers.Answered} {
		agent, prompt := drivertest.AwaitNth[*drivers.Prompt](t, sink, n+1)
		events := sink.Events()
		equal(t, "the last event while a prompt waits", events[len(events)-1].Body, drivers.Body(prompt))
		askers = append(askers, agent)
		if err := session.Answer(prompt.ID, drivers.Answer{Outcome: outcome}); err != nil {
			t.Fatal(err)
		}
	}
	drivertest.Await[*drivers.Done](t, sink)
	equal(t, "who asked", askers, []string{"explore", "tests", "tests", drivers.Main})
	equal(t, "the usage of tests", sink.Spent("tests"), drivers.Usage{Input: 25, Output: 10})
	equal(t, "the notices", drivertest.All[*drivers.Notice](sink), []*drivers.Notice{
		{Warning: true, Text: "this was denied in the recording, which goes on as it was"},
	})
	equal(t, "the number of results, without that of setup", len(drivertest.All[*drivers.ToolResult](sink)), 2)
}

func TestDriverEndsAsTheLatestAttemptDid(t *testing.T) {
	_, sink := mustStart(t, versionOne, "quota", "0")
	_, failure := drivertest.Await[*drivers.Failure](t, sink)
	equal(t, "the failure", failure, &drivers.Failure{Reason: "out of quota", Stderr: "over the limit"})
	equal(t, "the usage", sink.Spent(drivers.Main).Total(), 11)

	_, sink = mustStart(t, versionOne, "stopped", "0")
	_, failure = drivertest.Await[*drivers.Failure](t, sink)
	equal(t, "the reason", failure.Reason, "the recording ends here, where the case was stopped")
	equal(t, "the prompts taken back", drivertest.All[*drivers.Withdrawn](sink), []*drivers.Withdrawn{{ID: "i1"}})
}

func TestDriverOffersNothingThatItCannotDo(t *testing.T) {
	_, sink := mustStart(t, versionOne, "editor", "0")
	_, prompt := drivertest.Await[*drivers.Prompt](t, sink)
	equal(t, "editable", prompt.Editable, false)
	equal(t, "the identity", drivertest.All[*drivers.Identity](sink), []*drivers.Identity{{Name: "editor", Version: "1.2", Model: "small-1"}})
}

func TestDriverKeepsTheRecordedPace(t *testing.T) {
	r := record(t.TempDir())
	r.begin(1, "slow")
	r.now = time.Hour
	r.add(1, drivers.Main, &drivers.Message{Text: "At last."}, &journal.CaseEnded{Status: journal.Done})
	r.Close()

	session, sink := mustStart(t, r.dir, "", "1")
	drivertest.Await[*drivers.Ready](t, sink)
	session.Close()
	equal(t, "the number of messages before the hour is up", len(drivertest.All[*drivers.Message](sink)), 0)

	_, sink = mustStart(t, r.dir, "", "100000")
	drivertest.Await[*drivers.Done](t, sink)
	equal(t, "the number of messages", len(drivertest.All[*drivers.Message](sink)), 1)
}

func TestDriverSaysWhatItCannotPlay(t *testing.T) {
	r := record(t.TempDir())
	defer r.Close()
	r.begin(1, "running")
	r.add(2, drivers.Main, &journal.CaseAdded{ID: "other"})
	for _, c := range []struct{ dir, id, want string }{
		{versionOne, "absent", `no case "absent"; set case to one of its ids, such as tree, editor`},
		{r.dir, "running", "has not ended yet"},
		{t.TempDir(), "", "not the folder of a run"},
	} {
		_, _, err := start(t, c.dir, c.id, "0")
		wantError(t, err, c.want)
	}
}
