package playback

import (
	"path/filepath"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/runner/internal/runtest"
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
	session, sink := mustStart(t, runtest.VersionOne, "tree", "0")
	var askers []string
	for n, outcome := range []drivers.Outcome{drivers.Approved, drivers.Approved, drivers.Answered, drivers.Answered} {
		agent, prompt := drivertest.AwaitNth[*drivers.Prompt](t, sink, n+1)
		events := sink.Events()
		runtest.Equal(t, "the last event while a prompt waits", events[len(events)-1].Body, drivers.Body(prompt))
		askers = append(askers, agent)
		if err := session.Answer(prompt.ID, drivers.Answer{Outcome: outcome}); err != nil {
			t.Fatal(err)
		}
	}
	drivertest.Await[*drivers.Done](t, sink)
	runtest.Equal(t, "who asked", askers, []string{"explore", "tests", "tests", drivers.Main})
	runtest.Equal(t, "the usage of tests", sink.Spent("tests"), drivers.Usage{Input: 25, Output: 10})
	runtest.Equal(t, "the notices", drivertest.All[*drivers.Notice](sink), []*drivers.Notice{
		{Warning: true, Text: "this was denied in the recording, which goes on as it was"},
	})
	runtest.Equal(t, "the number of results, without that of setup", len(drivertest.All[*drivers.ToolResult](sink)), 2)
}

func TestDriverEndsAsTheLatestAttemptDid(t *testing.T) {
	_, sink := mustStart(t, runtest.VersionOne, "quota", "0")
	_, failure := drivertest.Await[*drivers.Failure](t, sink)
	runtest.Equal(t, "the failure", failure, &drivers.Failure{Reason: "out of quota", Stderr: "over the limit"})
	runtest.Equal(t, "the usage", sink.Spent(drivers.Main).Total(), 11)

	_, sink = mustStart(t, runtest.VersionOne, "stopped", "0")
	_, failure = drivertest.Await[*drivers.Failure](t, sink)
	runtest.Equal(t, "the reason", failure.Reason, "the recording ends here, where the case was stopped")
	runtest.Equal(t, "the prompts taken back", drivertest.All[*drivers.Withdrawn](sink), []*drivers.Withdrawn{{ID: "i1"}})
}

func TestDriverAddsUpTheTotalsOfACaseThatWasContinued(t *testing.T) {
	r := runtest.Record(t.TempDir())
	r.Begin(1, "long")
	for turn := range 3 {
		if turn > 0 {
			r.Add(1, drivers.Main, &journal.CaseQueued{Continued: true}, &journal.CaseStarted{})
		}
		r.Add(1, drivers.Main, &drivers.Message{Text: "Done."}, &drivers.Totals{Cost: &drivers.Cost{USD: 1}}, &drivers.Totals{Cost: &drivers.Cost{USD: 2}},
			&drivers.Totals{Usage: &drivers.Usage{Input: 10}, Calls: 1}, &journal.CaseEnded{Status: journal.Done})
	}
	r.Close()

	_, sink := mustStart(t, r.Dir, "", "0")
	drivertest.Await[*drivers.Done](t, sink)
	totals := drivertest.All[*drivers.Totals](sink)
	runtest.Equal(t, "the last totals", totals[len(totals)-2:], []*drivers.Totals{
		{Cost: &drivers.Cost{USD: 6}, Calls: 2}, {Usage: &drivers.Usage{Input: 30}, Calls: 3},
	})
}

func TestDriverOffersNothingThatItCannotDo(t *testing.T) {
	_, sink := mustStart(t, runtest.VersionOne, "editor", "0")
	_, prompt := drivertest.Await[*drivers.Prompt](t, sink)
	runtest.Equal(t, "editable", prompt.Editable, false)
	runtest.Equal(t, "the identity", drivertest.All[*drivers.Identity](sink), []*drivers.Identity{{Name: "editor", Version: "1.2", Model: "small-1"}})
}

func TestDriverKeepsTheRecordedPace(t *testing.T) {
	r := runtest.Record(t.TempDir())
	r.Begin(1, "slow")
	r.Now = time.Hour
	r.Add(1, drivers.Main, &drivers.Message{Text: "At last."}, &journal.CaseEnded{Status: journal.Done})
	r.Close()

	session, sink := mustStart(t, r.Dir, "", "1")
	drivertest.Await[*drivers.Ready](t, sink)
	session.Close()
	runtest.Equal(t, "the number of messages before the hour is up", len(drivertest.All[*drivers.Message](sink)), 0)

	_, sink = mustStart(t, r.Dir, "", "100000")
	drivertest.Await[*drivers.Done](t, sink)
	runtest.Equal(t, "the number of messages", len(drivertest.All[*drivers.Message](sink)), 1)
}

func TestDriverSaysWhatItCannotPlay(t *testing.T) {
	r := runtest.Record(t.TempDir())
	defer r.Close()
	r.Begin(1, "running")
	r.Add(2, drivers.Main, &journal.CaseAdded{ID: "other"})
	for _, c := range []struct{ dir, id, want string }{
		{runtest.VersionOne, "absent", `no case "absent"; set case to one of its ids, such as tree, editor`},
		{r.Dir, "running", "has not ended yet"},
		{t.TempDir(), "", "not the folder of a run"},
	} {
		_, _, err := start(t, c.dir, c.id, "0")
		runtest.WantError(t, err, c.want)
	}
}

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
