package replay

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/internal/runtest"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// addAnything adds a record of any kind, in no sensible order.
func addAnything(t *rapid.T, r *runtest.Recording) {
	agents := rapid.SampledFrom([]string{drivers.Main, "a", "b"})
	id, n := rapid.SampledFrom([]string{"x", "y"}).Draw(t, "id"), rapid.IntRange(1, 3).Draw(t, "n")
	bodies := []drivers.Body{
		&drivers.Message{ID: id, Delta: true, Text: fmt.Sprint(len(r.Records))}, &drivers.Message{ID: id, Text: "whole"},
		&drivers.ToolCall{ID: id, Name: "Bash"}, &drivers.ToolOutput{ID: id, Text: fmt.Sprint(len(r.Records))}, &drivers.ToolResult{ID: id, Failed: n == 1},
		&drivers.Spawn{Parent: agents.Draw(t, "parent")}, &drivers.Completed{Status: drivers.AgentCompleted},
		&drivers.Spend{Model: id, Usage: drivers.Usage{Input: int64(n)}}, &drivers.Log{Text: id},
		runtest.Asked(n), runtest.Settled(n, drivers.Denied), &journal.MessageQueued{Text: id}, &journal.UserMessage{WasQueued: true},
		&journal.CaseEnded{Status: journal.Done}, &journal.CaseQueued{Continued: n == 1}, &journal.CaseStarted{},
	}
	r.Now += time.Duration(rapid.IntRange(0, 2).Draw(t, "pause")) * 70 * time.Millisecond
	r.Add(rapid.IntRange(1, 2).Draw(t, "case"), agents.Draw(t, "agent"), bodies[rapid.IntRange(0, len(bodies)-1).Draw(t, "body")])
}

func TestEveryPositionIsTheStateAfterItsPrefix(t *testing.T) {
	base := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(base, "")
		if err != nil {
			t.Fatal(err)
		}
		r := runtest.Record(dir)
		r.Begin(1, "one")
		r.Begin(2, "two")
		for range rapid.IntRange(20, 150).Draw(t, "events") {
			addAnything(t, r)
		}
		r.Close()

		live := state.New()
		shownThen := []string{runtest.Visible(live)}
		for _, record := range r.Records {
			if live.Apply(&record); live.Events == len(r.Records) {
				live.Abandon() // the run has no end, and no writer
			}
			shownThen = append(shownThen, runtest.Visible(live))
		}

		p, file := playerOf(t, dir, rapid.IntRange(1, 40).Draw(t, "snapshot gap"))
		defer file.Close()
		position := len(r.Records)
		t.Repeat(map[string]func(*rapid.T){
			"step": func(t *rapid.T) {
				n := rapid.IntRange(-200, 200).Draw(t, "n")
				p.Step(n)
				position = min(max(position+n, 0), len(r.Records))
			},
			"seek": func(t *rapid.T) {
				at := time.Duration(rapid.Int64Range(0, r.Now.Milliseconds()+100).Draw(t, "ms")) * time.Millisecond
				p.Seek(at)
				if position = slices.IndexFunc(r.Records, func(r journal.Record) bool { return r.At > at }); position < 0 {
					position = len(r.Records)
				}
			},
			"": func(t *rapid.T) {
				if got := runtest.Visible(p.State()); got != shownThen[position] || p.Position().Event != position {
					t.Fatalf("at %+v it shows\n%s\nbut after %d events the run showed\n%s", p.Position(), got, position, shownThen[position])
				}
			},
		})
	})
}

func TestStepsStopAtEitherEnd(t *testing.T) {
	p := play(t, runtest.VersionOne)
	p.Step(math.MaxInt)
	runtest.Equal(t, "the position", p.Position().Event, p.Position().Events)
	p.Step(math.MinInt)
	runtest.Equal(t, "the position", p.Position().Event, 0)
}

func TestJumpsVisitEachMarkerOnce(t *testing.T) {
	p := play(t, runtest.VersionOne)
	for name, marker := range map[string]struct {
		jump  func(forward bool) (int, bool)
		cases []int
	}{
		"prompts": {p.JumpToPrompt, []int{3, 1, 5, 1, 1, 2, 1, 2}},
		"errors":  {p.JumpToError, []int{1, 4, 2, 1, 4}},
	} {
		visit := func(forward bool) (cases []int) {
			for index, ok := marker.jump(forward); ok; index, ok = marker.jump(forward) {
				cases = append(cases, index)
			}
			return cases
		}
		p.Step(math.MinInt)
		runtest.Equal(t, name+" forward", visit(true), marker.cases)
		p.Step(math.MaxInt)
		backward := visit(false)
		slices.Reverse(backward)
		runtest.Equal(t, name+" backward", backward, marker.cases)
	}

	p.Step(math.MaxInt)
	p.JumpToPrompt(false)
	run := p.State()
	runtest.Equal(t, "the newest prompt in the inbox", run.Inbox[len(run.Inbox)-1].ID, "q")
}

func TestPlaysFromTheStartToTheEnd(t *testing.T) {
	r := runtest.Record(t.TempDir())
	r.Begin(1, "slow")
	r.Now = 10 * time.Minute
	r.Add(1, drivers.Main, &journal.CaseEnded{Status: journal.Done})
	r.Add(0, drivers.Main, &journal.RunEnded{})
	r.Close()

	p := play(t, r.Dir)
	end := Position{Speed: 1, At: r.Now, Length: r.Now, Event: 7, Events: 7}
	runtest.Equal(t, "the first position", p.Position(), end)
	p.TogglePlay()
	until(t, p, "the clock to run", func(run *state.Run) bool { return run.Events == 5 && p.Position().At > 0 })
	p.TogglePlay()
	paused := p.Position()
	p.SetSpeed(math.Inf(1))
	paused.Speed, end.Speed = fastest, fastest
	runtest.Equal(t, "the paused position", p.Position(), paused)
	p.TogglePlay()
	until(t, p, "the end", func(run *state.Run) bool { return run.Ended })
	runtest.Equal(t, "the last position", p.Position(), end)
}

func TestFollowsALiveRunUntilItsWriterDies(t *testing.T) {
	r := runtest.Record(t.TempDir())
	defer r.Close()
	p := New(r.Reader)
	catchUp := func() { readAll(p) }
	r.Begin(1, "live")
	r.Add(1, drivers.Main, runtest.Asked(1))
	catchUp()
	runtest.Equal(t, "following", p.Position().Following, true)
	runtest.Equal(t, "the prompts", len(p.State().Inbox), 1)

	// Once moved, it holds still while the run grows.
	p.Step(-1)
	r.Add(1, drivers.Main, runtest.Settled(1, drivers.Approved), runtest.Asked(2))
	catchUp()
	runtest.Equal(t, "the position", p.Position().Event, 5)
	runtest.Equal(t, "following", p.Position().Following, false)

	p.Step(math.MaxInt)
	runtest.Equal(t, "following", p.Position().Following, true)
	p.SetLive(false)
	runtest.Equal(t, "the status", p.State().Cases[0].Status, journal.Interrupted)
	runtest.Equal(t, "the prompts", len(p.State().Inbox), 0)
	runtest.Equal(t, "following", p.Position().Following, false)

	// A later engine takes the run up again.
	r.Add(1, drivers.Main, &journal.CaseEnded{Status: journal.Interrupted}, &journal.CaseQueued{Continued: true})
	catchUp()
	p.SetLive(true)
	runtest.Equal(t, "the status", p.State().Cases[0].Status, journal.Queued)
}

func TestSeeksBackInALiveRunThatHasLongBeenQuiet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := runtest.Record(t.TempDir())
		defer r.Close()
		r.Begin(1, "live")
		r.Now = time.Second
		r.Add(1, drivers.Main, runtest.Asked(1))
		p := New(r.Reader)
		readAll(p)
		time.Sleep(time.Hour)

		p.Seek(p.Position().At + time.Minute)
		runtest.Equal(t, "following after a seek on", p.Position().Following, true)
		p.Seek(p.Position().At - time.Minute)
		runtest.Equal(t, "following after a seek back", p.Position().Following, false)
		runtest.Equal(t, "the position", p.Position().Event, len(r.Records)-1)
	})
}

func TestAReadingEndsAtItsDeadlineHoweverFewTheRecords(t *testing.T) {
	r := runtest.Record(t.TempDir())
	defer r.Close()
	long := &drivers.Message{Text: strings.Repeat("x", 1<<20)}
	r.Add(1, drivers.Main, long, long)
	p := NewFollower(r.Reader)
	runtest.Equal(t, "at the end", p.Read(time.Time{}), false)
	runtest.Equal(t, "the events", p.Position().Events, 2)
	readAll(p)
	runtest.Equal(t, "the events", p.Position().Events, 3)
}

// millionEvents stores a run of four subagents that talk, call tools and spend.
func millionEvents(b *testing.B) string {
	r := runtest.Record(b.TempDir())
	defer r.Close()
	r.Begin(1, "load")
	words := strings.Repeat("the quick brown fox ", 8)
	for i := range 1_000_000 / 4 {
		id := fmt.Sprint("call-", i)
		for _, body := range []drivers.Body{
			&drivers.Message{Text: words},
			&drivers.ToolCall{ID: id, Name: "Bash", Action: drivers.Action{Kind: drivers.Run, Command: "go test ./..."}, Input: drivers.JSON(`{"command":"go test ./..."}`)},
			&drivers.ToolResult{ID: id, Text: words},
			&drivers.Spend{Usage: drivers.Usage{Input: 100, Output: 20}},
		} {
			r.Append(&journal.Record{At: time.Duration(i) * 4 * time.Millisecond, Case: 1, Agent: fmt.Sprint("agent-", i%4), Body: body})
		}
	}
	return r.Dir
}

func BenchmarkMillionEvents(b *testing.B) {
	dir := millionEvents(b)
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			_, file := playerOf(b, dir, snapshotGap)
			file.Close()
		}
	})
	b.Run("seek", func(b *testing.B) {
		p, random := play(b, dir), rand.New(rand.NewPCG(1, 2))
		var slowest time.Duration
		for b.Loop() {
			began := time.Now()
			p.Seek(time.Duration(random.Int64N(int64(p.Position().Length))))
			slowest = max(slowest, time.Since(began))
		}
		b.ReportMetric(float64(slowest.Milliseconds()), "worst-ms")
	})
}

func playerOf(t rapid.TB, dir string, gap int) (*Player, *journal.File) {
	t.Helper()
	file, err := journal.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	p := newPlayer(file.Reader, gap)
	readAll(p)
	p.SetLive(false)
	return p, file
}

// readAll gives each reading no time, so that a long journal takes many.
func readAll(p *Player) {
	for !p.Read(time.Time{}) {
	}
}

func play(t testing.TB, dir string) *Player {
	t.Helper()
	p, file := playerOf(t, dir, snapshotGap)
	t.Cleanup(file.Close)
	return p
}

// until ticks when the player asks for it, as the screen does.
func until(t *testing.T, p *Player, what string, holds func(*state.Run) bool) {
	t.Helper()
	for next, playing := p.Tick(); !holds(p.State()); next, playing = p.Tick() {
		if !playing {
			t.Fatalf("it stopped before %s, at %+v", what, p.Position())
		}
		time.Sleep(next)
	}
}
