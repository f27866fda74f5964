package ui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/tty"
)

// A history is a source of sessions that are only summaries.
type history struct {
	sessions []*summaryOnly
	// open counts the journals that are being read, and opened all that ever were.
	open, opened atomic.Int32

	mu  sync.Mutex
	use []bool
}

type pastSession struct {
	*summaryOnly
	of *history
}

// pastSessions returns so many that ended a minute apart, the latest first, two days ago.
func pastSessions(n int) *history {
	h := &history{}
	for i := range n {
		at := time.Now().Add(-48*time.Hour - time.Duration(i)*time.Minute)
		h.sessions = append(h.sessions, &summaryOnly{summary: api.Summary{
			RunStarted: journal.RunStarted{ID: fmt.Sprint("id", i), Started: at, Folder: "/shop", Conversation: true, Source: "claude-code"},
			Title:      fmt.Sprintf("session %d.", i), Updated: at, Ended: true, Cases: 1, Passed: 1, Counts: map[journal.Status]int{journal.Done: 1},
		}})
	}
	return h
}

func (h *history) Watch(_ context.Context, report func(api.Run)) {
	for _, s := range h.sessions {
		report(pastSession{s, h})
	}
}

func (h *history) SetInUse(inUse bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.use = append(h.use, inUse)
}

func (s pastSession) Journal(ctx context.Context) (journal.Reader, error) {
	s.of.opened.Add(1)
	s.of.open.Add(1)
	defer s.of.open.Add(-1)
	return s.summaryOnly.Journal(ctx)
}

func TestOnlyTheRunsThatAreLookedIntoAreRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := pastSessions(3000)
		r := rigOn(t, client.New(h), Options{})
		if r.wait(time.Second); !r.shows("session 20.") || h.opened.Load() != 1 {
			t.Fatalf("%d journals were opened for\n%s", h.opened.Load(), r.frame)
		}
		for range 50 {
			r.press(time.Second, "down")
		}
		if open := h.open.Load(); r.vc.Run.Summary.ID != "id50" || open > 4 { // its own, and three spare
			t.Errorf("%d journals are open at %s", open, r.vc.Run.Summary.ID)
		}
		before := r.frames
		if r.wait(time.Hour); r.frames != before {
			t.Errorf("%d frames with nothing running", r.frames-before)
		}
	})
}

func TestTheSelectionKeepsItsRunAndItsPlaceOnTheScreen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rigOn(t, client.New(pastSessions(100)), Options{Select: "id60"})
		r.wait(time.Second)
		r.press(time.Second, "up")
		before := slices.Clone(r.terminal.Lines()[2:20])

		arrival := pastSessions(1).sessions[0]
		arrival.summary.ID, arrival.summary.Live, arrival.summary.Ended = "new", true, false
		r.send(task(func() { r.client.Add(arrival) }))
		if r.vc.Run.Summary.ID != "id59" || !slices.Equal(before, r.terminal.Lines()[2:20]) {
			t.Errorf("%s is selected in\n%s", r.vc.Run.Summary.ID, r.frame)
		}
	})
}

func TestASessionStartedElsewhereIsLeftAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := pastSessions(1)
		session := h.sessions[0]
		session.summary.Live, session.summary.Ended, session.summary.Counts = true, false, map[journal.Status]int{journal.Running: 1}
		r := rigOn(t, client.New(h), Options{})
		r.wait(time.Second)
		for _, key := range []string{"x", "X", "R", "ctrl+r", "W", "D", "H", "#"} {
			if r.press(time.Second, key); !r.shows("started elsewhere, so fanloft does not") || session.commands.Load() > 0 {
				t.Errorf("after %s:\n%s", key, r.frame)
			}
		}
		if r.press(time.Second, "B"); !r.shows("session 0. ◫") || session.commands.Load() != 1 {
			t.Errorf("%d commands to go to its terminal:\n%s", session.commands.Load(), r.frame)
		}
		h.use = nil
		for _, msg := range []tea.Msg{tty.Focus(false), keyNamed("down"), tty.Focus(false), tea.MouseMsg{}} {
			r.send(msg)
		}
		if want := []bool{false, true, false, true}; !slices.Equal(h.use, want) {
			t.Errorf("its source was told %v of the screen's use, want %v", h.use, want)
		}
	})
}

func TestTodayCountsOnlyWhatWasSpentSinceMidnight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tally := func(tokens int64) state.Tally {
			return state.Tally{Usage: drivers.Usage{Input: tokens}, USD: float64(tokens) / 100, Known: true, Priced: true}
		}
		h := pastSessions(3)
		today, overnight, old := &h.sessions[0].summary, &h.sessions[1].summary, &h.sessions[2].summary
		today.Started, today.Updated, overnight.Updated = time.Now(), time.Now(), time.Now()
		today.Tally, overnight.Tally, old.Tally = tally(100), tally(5000), tally(70000)
		var readings atomic.Int32
		r := rigOn(t, client.New(h), Options{SpentSince: func(context.Context, time.Time) map[string]state.Tally {
			readings.Add(1)
			return map[string]state.Tally{today.ID: tally(100), overnight.ID: tally(20)}
		}})
		if r.wait(time.Hour); !r.shows("today 120 tok · $1.20") || readings.Load() != 1 {
			t.Errorf("after %d readings:\n%s", readings.Load(), r.frame)
		}
	})
}

// A fakeStarter starts nothing, and remembers what it was asked for.
type fakeStarter struct {
	wanted atomic.Pointer[api.Conversation]
}

func (*fakeStarter) Last() api.Conversation {
	return api.Conversation{Folder: "/shop", Agent: "codex", Model: "big", Effort: "high", Workspace: "copy"}
}

func (*fakeStarter) Offer(folder string) (api.Offer, error) {
	return api.Offer{Folder: folder, Agents: []string{"claude-code", "codex"}, Default: "claude-code", Efforts: map[string][]string{"codex": {"low", "high"}}}, nil
}

func (s *fakeStarter) Start(wanted api.Conversation) (string, error) {
	s.wanted.Store(&wanted)
	return "", errors.New("the disk is full")
}

func TestTheFormStartsOnTheLastChoiceAndKeepsWhatFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		starter := &fakeStarter{}
		r := rigOn(t, client.New(), Options{Starter: starter})
		for _, key := range []string{"s", "h", "i", "up", "up", "left", "enter", "enter"} {
			r.press(time.Second, key)
		}
		want := api.Conversation{Folder: "/shop", Agent: "codex", Model: "big", Effort: "low", Workspace: "copy", Prompt: "hi"}
		if got := starter.wanted.Load(); got == nil || *got != want || !r.shows("Nothing was started: the disk is full") {
			t.Fatalf("it asked for %+v:\n%s", got, r.frame)
		}
		if r.press(time.Second, "s"); !r.shows("› hi") || !r.shows("◉ low") {
			t.Errorf("the form came back as\n%s", r.frame)
		}
	})
}

func TestTypingMeantForAShellStartsNoConversation(t *testing.T) {
	for _, line := range []string{"status\n", "ls src\n", "ssh ho\t\nls\n", "s\tx\nmake\n"} {
		synctest.Test(t, func(t *testing.T) {
			starter := &fakeStarter{}
			r := rigOn(t, client.New(pastSessions(1)), Options{Starter: starter})
			r.wait(time.Second)
			for _, key := range line {
				r.press(120*time.Millisecond, cmp.Or(map[rune]string{'\n': "enter", '\t': "tab", ' ': "space"}[key], string(key)))
			}
			if r.wait(time.Second); starter.wanted.Load() != nil {
				t.Errorf("%q started %+v", line, starter.wanted.Load())
			}
		})
	}
}

// BenchmarkOverview is a frame beside a long history: one in which only the
// clock has moved, and one after a run has changed.
func BenchmarkOverview(b *testing.B) {
	h := pastSessions(5000)
	r := rigOn(b, client.New(h), Options{})
	for len(r.vc.Runs) < len(h.sessions) {
		r.send(task(func() { r.client.Advance() }))
	}
	r.send(tea.WindowSizeMsg{Width: 200, Height: 50})
	for name, step := range map[string]task{"idle": func() {}, "changed": func() { r.client.Add(h.sessions[0]) }} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				r.send(step)
			}
		})
	}
}

func TestALongTitleLeavesRoomForWhatTheAgentDoes(t *testing.T) {
	for _, width := range []int{80, 160} {
		synctest.Test(t, func(t *testing.T) {
			s := startStage(t, 1, func(o *runner.Options) { o.Conversation = true })
			must(s.run.Do(t.Context(), api.Rename{Title: strings.Repeat("Make the retry test pass. ", 4)}))
			s.playing()[0].Emit(drivers.Main, runCall("1", "go vet"))
			r := rigOn(t, client.New(s.run), Options{})
			r.send(tea.WindowSizeMsg{Width: width, Height: 24})
			r.wait(time.Second)
			r.see("● Make the retry test", "Bash: go vet")
			s.playing()[0].Emit(drivers.Main, &drivers.ToolCall{ID: "2", Name: "AskUserQuestion", Asks: true})
			r.wait(time.Second)
			r.see("asks a question")
		})
	}
}

func TestANarrowInboxShowsWhatTheAgentLastSaid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := pastSessions(1)
		session := &h.sessions[0].summary
		session.Live, session.Turns = true, []api.Turn{{Run: session.ID, Case: "session", Since: time.Now(), Text: "Shall I go on?", Unread: true}}
		r := rigOn(t, client.New(h), Options{})
		r.wait(time.Second)
		r.tap("i")
		r.see("↩ just now shop › session 0.")
		r.send(tea.WindowSizeMsg{Width: 40, Height: 24})
		r.see("↩ session 0.", "• Shall I go on?")
	})
}

func TestARunWithNoCostOfItsOwnShowsItsListPrice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, s := startRun(t, 1)
		s.playing()[0].Emit(drivers.Main, &drivers.Spend{Model: "gpt-5.5", Usage: drivers.Usage{Input: 1e6}})
		r.wait(time.Second)
		r.see("tok · ~$5.00 ")
		s.playing()[0].Emit(drivers.Main, &drivers.Spend{Model: "unheard-of", Usage: drivers.Usage{Input: 1e6}})
		r.wait(time.Second)
		r.see("tok · ~$5.00+")
		s.playing()[0].Emit(drivers.Main, &drivers.Totals{Cost: &drivers.Cost{USD: 7}})
		r.wait(time.Second)
		r.see("tok · $7.00 ")
	})
}
