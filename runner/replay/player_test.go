package replay

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// addAnything adds a record of any kind, in no sensible order.
func addAnything(t *rapid.T, r *recording) {
	agents := rapid.SampledFrom([]string{drivers.Main, "a", "b"})
	id, n := rapid.SampledFrom([]string{"x", "y"}).Draw(t, "id"), rapid.IntRange(1, 3).Draw(t, "n")
	bodies := []drivers.Body{
		&drivers.Message{ID: id, Delta: true, Text: fmt.Sprint(len(r.records))}, &drivers.Message{ID: id, Text: "whole"},
		&drivers.ToolCall{ID: id, Name: "Bash"}, &drivers.ToolOutput{ID: id, Text: fmt.Sprint(len(r.records))}, &drivers.ToolResult{ID: id, Failed: n == 1},
		&drivers.Spawn{Parent: agents.Draw(t, "parent")}, &drivers.Completed{Status: drivers.AgentCompleted},
		&drivers.Spend{Model: id, Usage: drivers.Usage{Input: int64(n)}}, &drivers.Log{Text: id},
		asked(n), settled(n, drivers.Denied), &journal.Held{Text: id}, &journal.Said{WasHeld: true},
		&journal.CaseEnded{Status: journal.Done}, &journal.CaseQueued{Continued: n == 1}, &journal.CaseStarted{},
	}
	r.now += time.Duration(rapid.IntRange(0, 2).Draw(t, "pause")) * 70 * time.Millisecond
	r.add(rapid.IntRange(1, 2).Draw(t, "case"), agents.Draw(t, "agent"), bodies[rapid.IntRange(0, len(bodies)-1).Draw(t, "body")])
}

func TestEveryPositionIsTheFoldOfItsPrefix(t *testing.T) {
	base := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(base, "")
		if err != nil {
			t.Fatal(err)
		}
		r := record(dir)
		r.begin(1, "one")
		r.begin(2, "two")
		for range rapid.IntRange(20, 150).Draw(t, "events") {
			addAnything(t, r)
		}
		r.Close()

		live := state.New()
		shownThen := []string{visible(live)}
		for _, record := range r.records {
			if live.Apply(&record); live.Events == len(r.records) {
				live.Abandon() // the run has no end, and no writer
			}
			shownThen = append(shownThen, visible(live))
		}

		p, err := openPlayer(dir, rapid.IntRange(1, 40).Draw(t, "snapshot gap"))
		if err != nil {
			t.Fatal(err)
		}
		defer p.Close()
		position := len(r.records)
		t.Repeat(map[string]func(*rapid.T){
			"step": func(t *rapid.T) {
				n := rapid.IntRange(-200, 200).Draw(t, "n")
				p.Step(n)
				position = min(max(position+n, 0), len(r.records))
			},
			"seek": func(t *rapid.T) {
				at := time.Duration(rapid.Int64Range(0, r.now.Milliseconds()+100).Draw(t, "ms")) * time.Millisecond
				p.Seek(at)
				if position = slices.IndexFunc(r.records, func(r journal.Record) bool { return r.At > at }); position < 0 {
					position = len(r.records)
				}
			},
			"": func(t *rapid.T) {
				p.View(func(run *state.Run) {
					if got := visible(run); got != shownThen[position] || p.Position().Event != position {
						t.Fatalf("at %+v it shows\n%s\nbut after %d events the run showed\n%s", p.Position(), got, position, shownThen[position])
					}
				})
			},
		})
	})
}

func TestStepsStopAtEitherEnd(t *testing.T) {
	p := play(t, versionOne)
	p.Step(math.MaxInt)
	equal(t, "the position", p.Position().Event, p.Position().Events)
	p.Step(math.MinInt)
	equal(t, "the position", p.Position().Event, 0)
}

func TestJumpsVisitEachLandmarkOnce(t *testing.T) {
	p := play(t, versionOne)
	for name, landmark := range map[string]struct {
		jump  func(forward bool) (int, bool)
		cases []int
	}{
		"prompts": {p.JumpToPrompt, []int{3, 1, 5, 1, 1, 2, 1, 2}},
		"errors":  {p.JumpToError, []int{1, 4, 2, 1, 4}},
	} {
		visit := func(forward bool) (cases []int) {
			for index, ok := landmark.jump(forward); ok; index, ok = landmark.jump(forward) {
				cases = append(cases, index)
			}
			return cases
		}
		p.Step(math.MinInt)
		equal(t, name+" forward", visit(true), landmark.cases)
		p.Step(math.MaxInt)
		backward := visit(false)
		slices.Reverse(backward)
		equal(t, name+" backward", backward, landmark.cases)
	}

	p.Step(math.MaxInt)
	p.JumpToPrompt(false)
	p.View(func(run *state.Run) { equal(t, "the newest prompt in the inbox", run.Inbox[len(run.Inbox)-1].ID, "q") })
}

func TestPlaysFromTheStartToTheEnd(t *testing.T) {
	r := record(t.TempDir())
	r.begin(1, "slow")
	r.now = 10 * time.Minute
	r.add(1, drivers.Main, &journal.CaseEnded{Status: journal.Done})
	r.add(0, drivers.Main, &journal.RunEnded{})
	r.Close()

	p := play(t, r.dir)
	end := Position{Speed: 1, At: r.now, Length: r.now, Event: 7, Events: 7}
	equal(t, "the first position", p.Position(), end)
	p.TogglePlay()
	until(t, p, "the clock to run", func(run *state.Run) bool { return run.Events == 5 && p.Now() > 0 })
	p.TogglePlay()
	paused := p.Position()
	p.SetSpeed(math.Inf(1))
	paused.Speed, end.Speed = fastest, fastest
	equal(t, "the paused position", p.Position(), paused)
	p.TogglePlay()
	until(t, p, "the end", func(run *state.Run) bool { return run.Ended })
	equal(t, "the last position", p.Position(), end)
}

func TestFollowsALiveRunUntilItsWriterDies(t *testing.T) {
	r := record(t.TempDir())
	r.begin(1, "live")
	p := play(t, r.dir)
	equal(t, "following", p.Position().Following, true)
	r.add(1, drivers.Main, asked(1))
	until(t, p, "the prompt", func(run *state.Run) bool { return len(run.Inbox) == 1 })

	// Once moved, it holds still while the run grows.
	p.Step(-1)
	r.add(1, drivers.Main, settled(1, drivers.Approved), asked(2))
	until(t, p, "the run to grow", func(*state.Run) bool { return p.Position().Events == len(r.records) })
	equal(t, "the position", p.Position().Event, 5)
	equal(t, "following", p.Position().Following, false)

	p.Step(math.MaxInt)
	equal(t, "following", p.Position().Following, true)
	r.Close()
	until(t, p, "the interruption", func(run *state.Run) bool { return run.Cases[0].Status == journal.Interrupted && len(run.Inbox) == 0 })
	equal(t, "following", p.Position().Following, false)
}

// millionEvents stores a run of four subagents that talk, call tools and spend.
func millionEvents(b *testing.B) string {
	r := record(b.TempDir())
	defer r.Close()
	r.begin(1, "load")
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
	return r.dir
}

func BenchmarkMillionEvents(b *testing.B) {
	dir := millionEvents(b)
	b.Run("open", func(b *testing.B) {
		for b.Loop() {
			p, err := Open(dir)
			if err != nil {
				b.Fatal(err)
			}
			p.Close()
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
