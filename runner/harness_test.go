package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/subprocess"
	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/suite"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A world is a run under test. However a test ends, the journal is audited for
// what the runner promises of every run.
type world struct {
	*runner.Runner
	t *testing.T
	// dir holds the case file.
	dir     string
	options runner.Options
	puppets *puppeteer
	// seen holds the live state after some of the records, by their number.
	seen map[int]*state.Run
	// bubbled is set where time is fake, and settle can tell that all is quiet.
	bubbled bool
	alerted int
}

type setting func(*world)

func unattended(w *world) { w.options.Operator = false }
func failFast(w *world)   { w.options.FailFast = true }

// story runs a case file on puppets, in fake time.
func story(t *testing.T, file string, play func(*world), settings ...setting) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		play(start(t, file, append(settings, func(w *world) { w.bubbled = true })...))
	})
}

// start runs a case file in real time.
func start(t *testing.T, file string, settings ...setting) *world {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	w := &world{t: t, dir: dir, puppets: &puppeteer{}, seen: map[int]*state.Run{}}
	w.options = runner.Options{
		RunsDir: filepath.Join(t.TempDir(), "runs"), ConfigDir: t.TempDir(), Operator: true, Local: host.NewLocal,
		Observe: func(run *state.Run, _ *journal.Record) {
			if n := run.Events; n < 50 || n%9973 == 0 {
				w.seen[n] = run.Snapshot()
			}
		},
	}
	for _, set := range settings {
		set(w)
	}
	if !strings.Contains(file, "defaults:") {
		file += "\ndefaults: {agent: puppet, prompt: go}"
	}
	path := filepath.Join(w.dir, "fanloft.yaml")
	must(t, os.WriteFile(path, []byte(file), 0o600))
	plan, err := suite.Load(path, []drivers.Driver{w.puppets, subprocess.Driver{}}, suite.Overrides{})
	must(t, err)
	w.Runner, err = runner.Start(plan, w.options)
	must(t, err)
	t.Cleanup(func() {
		w.Close()
		if w.Summary().RecordingErr == "" {
			w.audit()
		}
	})
	w.settle()
	return w
}

func (w *world) settle() {
	if w.bubbled {
		synctest.Wait()
	}
}

// pass lets fake time go by.
func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// do fails the test if an intent was refused, and lets it take effect.
func (w *world) do(err error) {
	w.t.Helper()
	must(w.t, err)
	w.settle()
}

func (w *world) refuses(err error, why string) {
	w.t.Helper()
	if err == nil {
		w.t.Fatalf("it was not refused; want %q", why)
	}
	holds(w.t, err.Error(), why)
}

// patience only bounds a test that is failing.
const patience = time.Minute

func (w *world) until(what string, done func(*state.Run) bool) {
	w.t.Helper()
	deadline := time.After(patience)
	for changed := runner.NextChange(w.Runner); !done(w.state()); changed = runner.NextChange(w.Runner) {
		select {
		case <-changed:
		case <-deadline:
			w.t.Fatalf("gave up waiting for %s; the cases are %s", what, w.statuses())
		}
	}
}

func (w *world) finish() {
	w.t.Helper()
	select {
	case <-w.Idle():
	case <-time.After(patience):
		w.t.Fatalf("the run did not end; the cases are %s", w.statuses())
	}
}

func (w *world) state() (snapshot *state.Run) {
	runner.View(w.Runner, func(run *state.Run) { snapshot = run.Snapshot() })
	return snapshot
}

func (w *world) caseNamed(id string) *state.Case {
	cases := w.state().Cases
	return cases[slices.IndexFunc(cases, func(c *state.Case) bool { return c.ID == id })]
}

func (w *world) statuses() string {
	return joined(w.state().Cases, " ", func(c *state.Case) any { return c.Status })
}

// are checks the status of every case, in order.
func (w *world) are(statuses string) {
	w.t.Helper()
	equal(w.t, w.statuses(), statuses)
}

func (w *world) ended(id string, status journal.Status, reason string) *state.Case {
	w.t.Helper()
	c := w.caseNamed(id)
	if c.Status != status || !strings.Contains(c.Reason, reason) {
		w.t.Fatalf("%s is %s (%s), want %s (%s)", id, c.Status, c.Reason, status, reason)
	}
	return c
}

// inbox lists the agents' own ids of the prompts that wait for the operator.
func (w *world) inbox() string {
	return joined(w.state().Inbox, " ", func(p *state.Prompt) any { return p.ID })
}

// answer answers the oldest prompt in the inbox that has that id, once there is one.
func (w *world) answer(id string, answer drivers.Answer) error {
	w.t.Helper()
	defer w.settle()
	n := 0
	w.until("the prompt "+id, func(run *state.Run) bool {
		i := slices.IndexFunc(run.Inbox, func(p *state.Prompt) bool { return p.ID == id })
		if i >= 0 {
			n = run.Inbox[i].N
		}
		return i >= 0
	})
	return w.Answer(n, answer)
}

// decided checks the outcomes of a case's prompts.
func (w *world) decided(id, want string) {
	w.t.Helper()
	var got []string
	for c, i := w.caseNamed(id), 0; i < c.Decisions.Len(); i++ {
		d := c.Decisions.At(i)
		got = append(got, strings.TrimSpace(fmt.Sprint(d.ID, " ", d.Outcome, " ", d.By)))
	}
	equal(w.t, strings.Join(got, ", "), want)
}

// alerts lists the events of those since the last call.
func (w *world) alerts() string {
	fresh := recorded[*journal.Alert](w)[w.alerted:]
	w.alerted += len(fresh)
	return joined(fresh, " ", func(a *journal.Alert) any { return a.Event })
}

func (w *world) notices() string {
	return joined(recorded[*drivers.Notice](w), "\n", func(n *drivers.Notice) any { return n.Text })
}

func recorded[B drivers.Body](w *world) (bodies []B) {
	for record := range w.Reader().From(0) {
		if body, ok := record.Body.(B); ok {
			bodies = append(bodies, body)
		}
	}
	return bodies
}

// stored returns all that the run's folder holds.
func (w *world) stored() string {
	var all strings.Builder
	must(w.t, filepath.WalkDir(w.Dir(), func(path string, _ os.DirEntry, err error) error {
		data, _ := os.ReadFile(path)
		all.Write(data)
		return err
	}))
	return all.String()
}

func (w *world) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(w.dir, name))
	return strings.Join(strings.Fields(string(data)), " ")
}

// audit checks that each attempt has one end and each prompt one outcome, that
// nothing is left open, and that the journal reduces to what was seen live.
func (w *world) audit() {
	t := w.t
	file, err := journal.Open(w.Dir())
	must(t, err)
	defer file.Close()
	run, underWay, asked := state.New(), map[int]bool{}, map[int]bool{}
	flip := func(open map[int]bool, key int, to bool, record journal.Record) {
		if open[key] == to {
			t.Fatalf("case %d has one %s too many", record.Case, record.Body.Kind())
		}
		open[key] = to
	}
	same := func(live *state.Run) {
		reduced := run.Snapshot()
		if live.Started.Equal(reduced.Started) {
			reduced.Started = live.Started
		}
		if !reflect.DeepEqual(reduced, live) {
			t.Fatalf("after %d records, the state from the journal differs from the live state", run.Events)
		}
	}
	for record := range file.From(0) {
		switch body := record.Body.(type) {
		case *journal.CaseAdded, *journal.CaseQueued:
			flip(underWay, record.Case, true, record)
		case *journal.CaseEnded:
			flip(underWay, record.Case, false, record)
		case *journal.Asked:
			flip(asked, body.N, true, record)
		case *journal.Settled:
			flip(asked, body.N, false, record)
		}
		run.Apply(&record)
		if live := w.seen[run.Events]; live != nil {
			same(live)
		}
	}
	same(w.state())
	for n, open := range asked {
		if open {
			t.Errorf("prompt %d has no outcome", n)
		}
	}
	if !run.Ended || run.Damaged > 0 {
		t.Errorf("ended = %v, damaged lines = %d", run.Ended, run.Damaged)
	}
	for _, c := range run.Cases {
		if underWay[c.Index] || slices.ContainsFunc(c.Agents, func(a *state.Agent) bool { return !a.Status().Ended() }) {
			t.Errorf("%s, or an agent of it, has not ended", c.ID)
		}
		for i := range c.Rows.Len() {
			if c.Rows.At(i).State == state.Open {
				t.Errorf("row %d of %s is still open", i, c.ID)
			}
		}
	}
	for _, p := range w.puppets.all() {
		if !p.closed.Load() {
			t.Errorf("a session of %s was left open", p.spec.CaseID)
		}
	}
}

func joined[T any](items []T, separator string, show func(T) any) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(show(item))
	}
	return strings.Join(texts, separator)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func holds(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("%q is not in:\n%s", part, text)
	}
}

func lacks(t *testing.T, text, part string) {
	t.Helper()
	if strings.Contains(text, part) {
		t.Fatalf("%q is in:\n%s", part, text)
	}
}
