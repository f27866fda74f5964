package ui

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A brokenView panics in one of its methods.
type brokenView struct{ in string }

func (v brokenView) enter(method string) {
	if method == v.in {
		panic("broken " + method)
	}
}

func (v brokenView) Update(*view.Context) view.Request           { v.enter("update"); return nil }
func (v brokenView) Draw(*view.Context, int, int) []string       { v.enter("draw"); return nil }
func (v brokenView) Act(*view.Context, keys.Action) view.Request { v.enter("act"); return nil }
func (v brokenView) Hints(*view.Context) []view.Hint             { v.enter("hints"); return nil }

func TestAPanicInAViewCostsOnlyThatView(t *testing.T) {
	for _, method := range []string{"update", "draw", "act", "hints"} {
		t.Run(method, func(t *testing.T) {
			t.Setenv("TMPDIR", t.TempDir())
			synctest.Test(t, func(t *testing.T) {
				r, s := withCards(t, 0, nil)
				r.push(brokenView{method}, "")
				r.press(2*time.Second, "down")
				if !r.shows("broken "+method+"; the run goes on") || !r.shows("Agents") {
					t.Errorf("the screen is\n%s", r.frame)
				}
				saved, _ := filepath.Glob(filepath.Join(os.TempDir(), "fanloft-panic-*"))
				if len(saved) != 1 || !strings.Contains(string(must(os.ReadFile(saved[0]))), "brokenView") || !strings.Contains(r.panics["broken "+method], saved[0]) {
					t.Errorf("the stacks are in %q", saved)
				}
				r.press(time.Second, "y")
				if len(s.approved()) != 1 {
					t.Errorf("the card no longer works:\n%s", r.frame)
				}
			})
		})
	}
}

func TestAQuietAgentIsFlaggedUnlessItWaitsForUs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const quietAfter = time.Minute
		r, s := startRun(t, 1)
		r.send(tea.WindowSizeMsg{Width: 80, Height: 24})
		for _, step := range []struct {
			event   drivers.Body
			silence time.Duration
			flagged bool
		}{
			{runCall("1", "sleep 1000"), quietAfter - 2*time.Second, false},
			{&drivers.Message{Text: "Still here."}, quietAfter + 2*time.Second, true},
			{askToRun("2", "make"), 2 * quietAfter, false},
		} {
			s.playing()[0].Emit(drivers.Main, step.event)
			if r.wait(step.silence); r.shows("quiet for") != step.flagged {
				t.Errorf("%v after a %s:\n%s", step.silence, step.event.Kind(), r.frame)
			}
		}
	})
}

// BenchmarkFrame compares what a frame costs in a short run and in a long one.
// Each frame has a new event to lay out.
func BenchmarkFrame(b *testing.B) {
	for _, events := range []int{1_000, 1_000_000} {
		b.Run(fmt.Sprint(events, " events"), func(b *testing.B) {
			r, s := startRun(b, 1)
			agent := s.playing()[0]
			emit := func(i int) {
				who, id := fmt.Sprint("agent-", i/4%20), fmt.Sprint(i/4)
				agent.Emit(who, []drivers.Body{
					&drivers.Message{Text: "I will look at **this** one."}, runCall(id, "go test ./..."),
					&drivers.ToolResult{ID: id, Text: "ok"}, &drivers.Spend{Usage: drivers.Usage{Input: 9}},
				}[i%4])
			}
			for i := range events {
				emit(i)
			}
			agent.Emit(drivers.Main, askToRun("1", "make"))
			for len(r.vc.Run.State.Inbox) == 0 {
				r.send(task(func() { r.client.Advance() }))
			}
			r.send(tea.WindowSizeMsg{Width: 200, Height: 50})
			for _, shown := range []struct {
				name string
				open keys.Action
			}{{"panes", keys.Back}, {"timeline", keys.Timeline}, {"usage", keys.Usage}, {"errors", keys.FilterStream}} {
				r.views = nil
				r.send(task(func() { r.carryOut(view.Perform(shown.open), origin{}) }))
				b.Run(shown.name, func(b *testing.B) {
					for b.Loop() {
						emit(0)
						r.send(task(func() { r.client.Advance() }))
					}
				})
			}
		})
	}
}

func TestOnlyARunningClockCostsFrames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, s := startRun(t, 1)
		framesInAMinute := func() int {
			r.wait(5 * time.Second)
			before := r.frames
			r.wait(time.Minute)
			return r.frames - before
		}
		if n := framesInAMinute(); n < 59 || n > 61 {
			t.Errorf("%d frames while the case runs", n)
		}
		s.playing()[0].Emit(drivers.Main, &drivers.Done{})
		if n := framesInAMinute(); n != 0 {
			t.Errorf("%d frames after its end", n)
		}
	})
}

func TestWhatAPromptSaysOfItselfIsOnItsCard(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		prompt := &api.Prompt{Prompt: askToRun("1", "make"), Run: "a", N: 1, Case: "fix", Why: "no rule names make", ReadOnly: "It asks in its own terminal."}
		prompt.Extra = []string{"network access"}
		run := &summaryOnly{summary: api.Summary{RunStarted: journal.RunStarted{ID: "a"}, Cases: 1, Live: true, Prompts: []*api.Prompt{prompt}}}
		r := newRig(t, run, false)
		r.wait(time.Second)
		r.press(time.Second, "y")
		for _, words := range []string{"$ make", prompt.Why, prompt.ReadOnly, "also grants: network access"} {
			if !r.shows(words) || run.commands.Load() > 0 {
				t.Errorf("no %q, or %d commands:\n%s", words, run.commands.Load(), r.frame)
			}
		}
	})
}

// A summaryOnly is a run whose journal never opens.
type summaryOnly struct {
	summary  api.Summary
	commands atomic.Int32
}

func (s *summaryOnly) Summary() *api.Summary                { return &s.summary }
func (s *summaryOnly) Watch(context.Context, func(api.Run)) {}

func (s *summaryOnly) Journal(ctx context.Context) (journal.Reader, error) {
	<-ctx.Done()
	return journal.Reader{}, ctx.Err()
}

func (s *summaryOnly) Do(context.Context, api.Command) (api.Result, error) {
	s.commands.Add(1)
	return api.Result{}, nil
}

func TestAnAnswerGoesToTheRunThatAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startStage(t, 1)
		r := rigOn(t, client.New(s.run), Options{})
		r.wait(2 * time.Second) // for the cursor to settle on it
		asked := &api.Prompt{Prompt: askToRun("1", "make there"), Run: "other", N: 1, Case: "fix"}
		other := &summaryOnly{summary: api.Summary{RunStarted: journal.RunStarted{ID: "other"}, Title: "elsewhere", Live: true, Prompts: []*api.Prompt{asked}}}
		r.client.Add(other)
		s.playing()[0].Emit(drivers.Main, askToRun("1", "make here"))
		if r.wait(time.Second); !r.shows("2 need you") || !r.shows("elsewhere") || !r.shows("$ make there") || r.client.Run("other").Loading {
			t.Fatalf("the screen is\n%s", r.frame)
		}
		if r.press(time.Second, "y"); other.commands.Load() != 1 || len(s.approved()) != 0 {
			t.Fatalf("the first answer went astray:\n%s", r.frame)
		}
		if r.press(time.Second, "y"); other.commands.Load() != 1 || len(s.approved()) != 1 {
			t.Errorf("the second answer went astray:\n%s", r.frame)
		}
	})
}

func TestTheFooterOffersToInterruptAndToStartAtEightyColumns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _ := startRun(t, 1)
		r.send(tea.WindowSizeMsg{Width: 80, Height: 24})
		if r.wait(time.Second); !r.shows("m message  I interrupt  x stop  d review  s new case") {
			t.Errorf("the footer lacks them:\n%s", r.frame)
		}
	})
}
