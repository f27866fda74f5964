package replay

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// versionOne was recorded once, and is never to be changed.
const versionOne = "testdata/v1"

// A recording is a run that a test writes. It is live until it is closed.
type recording struct {
	*journal.Writer
	dir     string
	now     time.Duration
	records []journal.Record
}

func record(dir string) *recording {
	r := &recording{Writer: journal.Create(dir), dir: dir}
	r.add(0, drivers.Main, &journal.RunStarted{ID: filepath.Base(dir), Started: time.Now()})
	return r
}

func (r *recording) add(index int, agent string, bodies ...drivers.Body) {
	for _, body := range bodies {
		record := journal.Record{At: r.now, Case: index, Agent: agent, Body: body}
		r.Append(&record)
		r.records = append(r.records, record)
	}
	r.Flush()
}

func (r *recording) begin(index int, id string) {
	r.add(index, drivers.Main, &journal.CaseAdded{ID: id}, &journal.CaseStarted{}, &journal.Said{Text: "Go."}, &drivers.Ready{})
}

func asked(n int) *journal.Asked {
	return &journal.Asked{N: n, For: journal.ByOperator, Prompt: &drivers.Prompt{ID: fmt.Sprint("p", n), Type: drivers.Approve}}
}

func settled(n int, outcome drivers.Outcome) *journal.Settled {
	return &journal.Settled{N: n, By: journal.ByOperator, Answer: drivers.Answer{Outcome: outcome}}
}

func load(t testing.TB, dir string) *Stored {
	t.Helper()
	stored, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stored.Close)
	return stored
}

func play(t testing.TB, dir string) *Player {
	t.Helper()
	p, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

// until waits for the player to say that it has moved, as the screen does.
func until(t *testing.T, p *Player, what string, holds func(*state.Run) bool) {
	t.Helper()
	for ok, patience := false, time.After(time.Minute); !ok; {
		select {
		case <-p.Changed():
			p.View(func(run *state.Run) { ok = holds(run) })
		case <-patience:
			t.Fatalf("gave up waiting for %s at %+v", what, p.Position())
		}
	}
}

// visible writes down what a screen can show of a state.
func visible(run *state.Run) string {
	var out strings.Builder
	fmt.Fprintln(&out, run.ID, run.Events, run.Now, run.Ended, run.Damaged, run.Tally())
	for _, prompt := range run.Inbox {
		fmt.Fprintln(&out, "inbox", prompt.N, prompt.Case, prompt.Agent, prompt.Since)
	}
	for _, c := range slices.Concat([]*state.Case{run.Own}, run.Cases) {
		fmt.Fprintln(&out, "case", c.ID, c.CaseEnded, c.Attempts, c.Clock, c.Waited, c.Held, c.Log, c.CallsByName, c.ByModel, c.History)
		for a := range c.Main().Subtree() {
			fmt.Fprintln(&out, "agent", a.ID, len(a.Path()), a.Status(), a.Clock, a.Rows, a.Calls, a.Failures, a.Tally, a.History)
		}
		for i := range c.Rows.Len() {
			fmt.Fprintf(&out, "row %v %q\n", c.Rows.At(i), c.Streamed(i))
		}
		for i := range c.Decisions.Len() {
			fmt.Fprintln(&out, "decision", c.Decisions.At(i))
		}
	}
	return out.String()
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s is %+v, want %+v", what, got, want)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("the error is %v, want one that says %q", err, text)
	}
}

// copyOf returns a copy of a folder, for a test to change.
func copyOf(t *testing.T, dir string) string {
	t.Helper()
	twin := filepath.Join(t.TempDir(), "copy")
	if err := os.CopyFS(twin, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	return twin
}

func rewrite(t *testing.T, path string, change func(string) string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, []byte(change(string(data))), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// answersIn lists every answer of a run, in order.
func answersIn(stored *Stored) (answers []drivers.Answer) {
	for record := range stored.From(0) {
		if settled, ok := record.Body.(*journal.Settled); ok {
			answers = append(answers, settled.Answer)
		}
	}
	return answers
}
