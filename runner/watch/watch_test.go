package watch

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/fanloft/fanloft/drivers"
	ct "github.com/fanloft/fanloft/drivers/claude/claudetest"
	claude "github.com/fanloft/fanloft/drivers/claude/native"
	"github.com/fanloft/fanloft/drivers/native"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/internal/runtest"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/prices"
	"github.com/fanloft/fanloft/runner/state"
)

const main = drivers.Main

func TestMain(m *testing.M) {
	sockets, err := os.MkdirTemp("", "s")
	if err != nil {
		panic(err)
	}
	os.Setenv("FANLOFT_SOCKET_DIR", sockets)
	goleak.VerifyTestMain(m, goleak.Cleanup(func(status int) {
		os.RemoveAll(sockets)
		os.Exit(status)
	}))
}

// A machine has a Claude Code folder, and a screen once one is opened.
type machine struct {
	Config
	t       *testing.T
	home    string
	watcher *Watcher
	screen  *client.Client
}

func newMachine(t *testing.T) *machine {
	t.Parallel()
	home := t.TempDir()
	return &machine{t: t, home: home, Config: Config{Agents: []native.Agent{claude.Home{Dir: home}}, CacheDir: t.TempDir(), RunsDir: t.TempDir()}}
}

func (m *machine) session(id string) *ct.Session { return ct.New(m.t, m.home, id) }

// runDir makes the folder of a stored run.
func (m *machine) runDir() string {
	dir := filepath.Join(m.RunsDir, "run")
	if err := os.Mkdir(dir, 0o700); err != nil {
		m.t.Fatal(err)
	}
	return dir
}

func (m *machine) openScreen() {
	m.watcher = Start(m.Config)
	m.screen = client.New(m.watcher)
	m.t.Cleanup(m.watcher.Close)
	m.t.Cleanup(m.screen.Close)
}

// list returns the summaries that a command would find.
func (m *machine) list() map[string]*api.Summary {
	w := Start(m.Config)
	defer w.Close()
	summaries := map[string]*api.Summary{}
	for _, s := range w.All(m.t.Context()) {
		summaries[s.id] = s.Summary()
	}
	return summaries
}

func (m *machine) await(what string, holds func() bool) {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(m.t.Context(), 30*time.Second)
	defer cancel()
	for m.screen.Advance(); !holds(); m.screen.Advance() {
		select {
		case <-m.screen.Changed():
		case <-ctx.Done():
			m.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// awaitStatus waits until both the summary and the journal have a status.
func (m *machine) awaitStatus(id string, want journal.Status) *state.Case {
	m.t.Helper()
	m.await(fmt.Sprintf("%s to be %s", id, want), func() bool {
		run := m.screen.Run(id)
		if run == nil {
			return false
		}
		run.Load()
		return !run.Loading && run.Summary.Counts[want] == 1 && run.Player.State().Cases[0].Status == want
	})
	return m.screen.Run(id).Player.State().Cases[0]
}

func TestFollowsASessionFromStartToResumption(t *testing.T) {
	m := newMachine(t)
	m.openScreen()
	s := m.session("s")
	s.SetStatus("idle")
	m.awaitStatus("s", journal.Idle)

	s.SetStatus("busy")
	s.Write(main, ct.User("Fix the test\nplease"), ct.Delegates("m1", 1, "a"), ct.Launched("m1", "a"))
	s.Spawn("a", "", "m1")
	line := s.Lines(ct.Says("m2", 2, "found"))
	s.Append(s.Path("a"), line[:40])
	c := m.awaitStatus("s", journal.Running)
	m.await("the subagent", func() bool { return c.AgentByID("a") != nil })
	s.Append(s.Path("a"), line[40:])
	m.await("its tokens", func() bool { return c.AgentByID("a").Tally.Usage == ct.Tokens(2) })

	s.Write(main, ct.Notified("a", "completed"), ct.Says("m3", 4, "It passes."))
	s.SetStatus("idle")
	m.awaitStatus("s", journal.Idle)
	summary := m.screen.Run("s").Summary
	if turns := m.screen.Turns(); len(turns) != 1 || !turns[0].Unread || turns[0].Text != "It passes." {
		t.Errorf("the turns are %+v", turns)
	}
	if summary.Title != "Fix the test" || summary.Branch != "main" || summary.Subagents != 1 || summary.Where != "tmux pane %7" || summary.Tally.Usage != ct.Tokens(7) {
		t.Errorf("the summary is %+v", summary)
	}
	if alerts := m.screen.TakeAlerts(); len(alerts) != 1 || alerts[0].Event != journal.YourTurn {
		t.Errorf("the alerts are %+v", alerts)
	}
	for _, command := range []api.Command{api.Send{Text: "more"}, api.Interrupt{}, api.Stop{}, api.StopAll{}, api.Shutdown{}, api.AddRules{}, api.Remove{}} {
		if _, err := m.screen.Run("s").Do(t.Context(), command); err == nil {
			t.Errorf("%T was not refused", command)
		}
	}

	s.Exit()
	m.awaitStatus("s", journal.Done)
	s.Process = nil
	s.SetStatus("busy")
	s.Write(main, ct.User("again"), ct.Runs("m4", 8, "ls"))
	runtest.Equal(t, "the model", m.awaitStatus("s", journal.Running).Main().Model, ct.Model)
	s.Kill()
	if c := m.awaitStatus("s", journal.Interrupted); c.Tally() != m.screen.Run("s").Summary.Tally || c.Tally().Usage != ct.Tokens(15) {
		t.Errorf("the journal has %+v, and the summary %+v", c.Tally(), m.screen.Run("s").Summary.Tally)
	}
}

func TestASessionKeepsItsClockWhenItsFileAppears(t *testing.T) {
	m := newMachine(t)
	m.openScreen()
	s := m.session("s")
	s.SetStatus("idle")
	m.awaitStatus("s", journal.Idle)

	s.Now = s.Now.Add(time.Minute)
	s.Write(main, ct.User("Fix the test"))
	run := m.screen.Run("s")
	m.await("the title", func() bool { return run.Summary.Title == "Fix the test" })
	if listed, shown := run.Summary.Started, run.Player.State().Started; !listed.Equal(shown) {
		t.Errorf("its summary starts at %v, and its journal at %v", listed, shown)
	}
}

func TestIdleIsBelievedOnceTheFilesAgreeOrItLasts(t *testing.T) {
	m := newMachine(t)
	s := m.session("s")
	s.Write(main, ct.User("go"))
	began := time.Now().Truncate(time.Millisecond)
	s.SetStatus("idle")
	m.openScreen()
	if m.awaitStatus("s", journal.Idle); time.Since(began) < idleDelay {
		t.Error("it was idle at once, with its turn open on disk")
	}
}

func TestAFileThatGrowsBeforeItsSessionIsReportedHasNotDied(t *testing.T) {
	m := newMachine(t)
	m.openScreen()
	m.watcher.All(t.Context())
	s := m.session("s")
	written := time.Now()
	s.Write(main, ct.With(ct.User("go"), ct.Object{"timestamp": written.Format(time.RFC3339Nano)}))
	m.await("the session", func() bool { return m.screen.Run("s") != nil })
	if summary := m.screen.Run("s").Summary; !summary.Live && time.Since(written) < openDelay {
		t.Errorf("the summary is %+v", summary)
	}
	m.awaitStatus("s", journal.Interrupted)
}

func TestFollowsASessionThatIsInNoRegistry(t *testing.T) {
	m := newMachine(t)
	m.openScreen()
	m.watcher.All(t.Context())
	s := m.session("s")
	s.Write(main, ct.User("go"), ct.Says("m1", 1, "one"))
	m.awaitStatus("s", journal.Done)
	s.Write(main, ct.User("on"), ct.Says("m2", 2, "two"))
	m.await("the second turn", func() bool {
		c := m.screen.Run("s").Player.State().Cases[0]
		return c.FinalMessage() == "two" && c.Status == journal.Done
	})
	os.Remove(s.Path(main))
	m.await("it to go", func() bool { return m.screen.Run("s") == nil })
}

func TestCopiedHistoryCountsOnce(t *testing.T) {
	m := newMachine(t)
	original, copied := m.session("z-original"), m.session("copy")
	for _, s := range []*ct.Session{copied, original} {
		s.Write(main, ct.User("go"), ct.Says("m1", 1, "shared"), ct.Object{"type": "cost-state", "totalCostUSD": 9})
	}
	copied.Write(main, ct.User("on"), ct.Says("m2", 2, "own"))
	m.openScreen()
	m.watcher.All(t.Context())
	for id, want := range map[string]int64{"z-original": 1, "copy": 2} {
		if c := m.awaitStatus(id, journal.Done); c.Tally().Usage != ct.Tokens(want) || c.Main().Tally.Usage != ct.Tokens(want) || (c.Tally().USD == 9) != (want == 1) {
			t.Errorf("%s has %+v", id, c.Tally())
		}
	}
}

// People copy a project's transcripts when they move the project, and go on in either.
func TestASessionInTwoProjectFoldersShowsOnce(t *testing.T) {
	for _, stale := range []string{"-a-before", "-z-after"} {
		t.Run(stale, func(t *testing.T) {
			m := newMachine(t)
			s := m.session("s")
			s.Write(main, ct.User("go"), ct.Says("m1", 1, "one"), ct.User("on"))
			folder := filepath.Dir(s.Path(main))
			if err := os.CopyFS(filepath.Join(folder, "..", stale), os.DirFS(folder)); err != nil {
				t.Fatal(err)
			}
			s.Write(main, ct.Says("m2", 2, "two"))
			m.openScreen()
			m.watcher.All(t.Context())
			c := m.awaitStatus("s", journal.Done)
			var said []string
			for message := range c.Messages(m.screen.Run("s").Reader) {
				said = append(said, message.Text)
			}
			runtest.Equal(t, "the messages", said, []string{"go", "one", "on", "two"})
			runtest.Equal(t, "the usage", c.Tally().Usage, ct.Tokens(3))
		})
	}
}

func TestCosts(t *testing.T) {
	m := newMachine(t)
	listed, _ := prices.ListCost(ct.Model, ct.Tokens(1))
	onModel := func(row ct.Object, model string) ct.Object {
		row["message"].(ct.Object)["model"] = model
		return row
	}
	own := func(tokens int64) ct.Object {
		return ct.Object{"type": "cost-state", "totalCostUSD": 3, "modelUsage": ct.Object{ct.Model: ct.Object{"inputTokens": tokens}}}
	}
	m.Settings.Prices = prices.Table{"mine-*": {Input: 2}}
	m.session("list").Write(main, ct.Says("a", 1, "x"))
	m.session("mine").Write(main, onModel(ct.Says("b", 1, "x"), "mine-1"))
	m.session("unknown").Write(main, onModel(ct.Says("c", 1, "x"), ct.Model+"-9"))
	m.session("own").Write(main, ct.Says("d", 1, "x"), own(5000), ct.Says("e", 1, "since"))
	m.session("miscounted").Write(main, ct.Says("f", 1, "x"), own(5))
	m.session("placeholder").Write(main, ct.Reply("g", 1, nil, ct.Object{"type": "text", "text": "x"}))
	m.session("completed").Write(main, ct.Reply("h", 1, nil, ct.Object{"type": "thinking"}), ct.Says("h", 1, "x"))
	m.openScreen()
	for id, usd := range map[string]float64{"list": listed, "mine": 0.002, "unknown": 0, "own": 3 + listed, "miscounted": listed, "placeholder": listed, "completed": listed} {
		inJournal := m.awaitStatus(id, journal.Done).Tally()
		for _, tally := range []state.Tally{inJournal, m.screen.Run(id).Summary.Tally} {
			if math.Abs(tally.USD-usd) > 1e-9 || tally.Priced != (usd > 0) || tally.Gaps != (id == "placeholder") {
				t.Errorf("%s: got %+v, want $%v", id, tally, usd)
			}
		}
	}
}

func TestIndex(t *testing.T) {
	m := newMachine(t)
	s := m.session("s")
	expect := func(step, title string, weight int64) {
		t.Helper()
		if got := m.list()["s"]; got == nil || got.Title != title || got.Tally.Usage != ct.Tokens(weight) {
			t.Fatalf("%s: got %+v", step, got)
		}
	}
	rewrite := func(from, to string) {
		data, _ := os.ReadFile(s.Path(main))
		if err := os.WriteFile(s.Path(main), []byte(strings.Replace(string(data), from, to, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s.Write(main, ct.User("first"), ct.Says("m1", 1, strings.Repeat("x", smallFile)), ct.Says("m1", 1, "x"))
	expect("at first", "first", 1)

	info, _ := os.Stat(s.Path(main))
	rewrite("first", "other")
	_ = os.Chtimes(s.Path(main), info.ModTime(), info.ModTime())
	expect("a file that looks the same is not read again", "first", 1)
	s.Write(main, ct.Says("m2", 2, "x"))
	expect("one that has grown is read on", "first", 3)
	rewrite("other", "a longer one")
	expect("one that was rewritten is read afresh", "a longer one", 3)

	indexes, _ := filepath.Glob(filepath.Join(m.CacheDir, "index", "*"))
	data, _ := os.ReadFile(indexes[0])
	if err := os.WriteFile(indexes[0], []byte(strings.ReplaceAll(string(data), "longer", "broken")), 0o600); err != nil {
		t.Fatal(err)
	}
	expect("a damaged index is made again", "a longer one", 3)
	m.CacheDir = indexes[0]
	expect("without a place for it", "a longer one", 3)
}

func TestWhatIsNotShown(t *testing.T) {
	m := newMachine(t)
	for _, id := range []string{"shown", "ours", "private"} {
		s := m.session(id)
		s.Folder = "/work/" + id + "/src"
		s.Write(main, ct.User("go"), ct.Says(id, 1, "x"))
	}
	m.session("empty").Write(main)
	m.session("summary").Write(main, ct.Object{"type": "summary", "summary": "of another"})
	m.Settings.Watch.Ignore = []string{"/work/private", "/work/show"}

	dir := m.runDir()
	run := journal.Create(dir)
	run.Append(&journal.Record{Body: &journal.RunStarted{ID: "run", Started: time.Now()}})
	for _, body := range []drivers.Body{
		&journal.CaseAdded{ID: "c"}, &journal.CaseStarted{}, &drivers.Identity{Session: "ours"}, &drivers.Spend{Usage: ct.Tokens(1), Model: ct.Model},
		&journal.CaseQueued{}, &drivers.Identity{Session: "rerun"}, &drivers.Spend{Usage: ct.Tokens(2), Model: ct.Model},
	} {
		run.Append(&journal.Record{Case: 1, Body: body})
	}
	run.Close()
	if got := m.list(); len(got) != 1 || got["shown"] == nil {
		t.Errorf("got %v", got)
	}

	m.openScreen()
	for range 2 { // the second time from the index
		rows, err := m.watcher.Usage(t.Context(), BySession, time.Time{})
		if err != nil || len(rows) != 2 || rows[0].Key != "run" || rows[0].Usage != ct.Tokens(3) || !rows[0].Priced || rows[1].Usage != ct.Tokens(1) {
			t.Errorf("the usage is %+v, %v", rows, err)
		}
	}
	m.Settings.Watch.Off = []string{"claude-code"}
	if got := m.list(); len(got) != 0 {
		t.Errorf("with watching off: %v", got)
	}
}
