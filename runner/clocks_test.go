package runner_test

import (
	"context"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

func TestTimeouts(t *testing.T) {
	const s = time.Second
	for _, test := range []struct {
		name, limits string
		play         func(*world)
		// endsAfter counts from the end of the play.
		endsAfter time.Duration
		reason    string
	}{
		{"never ready", "start_timeout: 10s", func(w *world) {
			w.pass(6 * s)
			w.agent("a").emit(&drivers.Alive{})
		}, 4 * s, "not ready within 10s (start_timeout)"},
		{"events are signs of life", "start_timeout: 1s, idle_timeout: 10s", func(w *world) {
			a := w.ready("a")
			for _, sign := range []drivers.Body{say("hm"), &drivers.Alive{}, spend(1)} {
				w.pass(9 * s)
				a.emit(sign)
			}
		}, 10 * s, "idle for 10s (idle_timeout)"},
		{"logs are not", "idle_timeout: 10s", func(w *world) {
			a := w.ready("a")
			w.pass(9 * s)
			a.emit(&drivers.Log{Text: "out"}, &drivers.Log{Stderr: true, Text: "err"})
		}, s, "idle_timeout"},
		{"idle waits for the last answer", "idle_timeout: 10s", func(w *world) {
			w.ready("a").emit(wantsToRun("p", "ls"), question("q"))
			w.pass(time.Hour)
			w.do(w.answer("p", yes))
			w.pass(time.Hour)
			w.do(w.answer("q", no))
		}, 10 * s, "idle_timeout"},
		{"or for a withdrawal", "idle_timeout: 10s", func(w *world) {
			a := w.ready("a").emit(question("q"))
			w.pass(time.Hour)
			a.emit(&drivers.Withdrawn{ID: "q"})
		}, 10 * s, "idle_timeout"},
		{"a long limit", "idle_timeout: 30h", func(w *world) { w.ready("a") }, 30 * time.Hour, "idle_timeout"},
		{"the total waits for nothing", "timeout: 1m", func(w *world) { w.ready("a").emit(question("q")) }, 60 * s, "timed out after 1m0s (timeout)"},
		{"zero is no limit", "start_timeout: 0, idle_timeout: 0, timeout: 99h", func(*world) {}, 99 * time.Hour, "(timeout)"},
	} {
		t.Run(test.name, func(t *testing.T) {
			story(t, "cases: [{id: a, "+test.limits+"}]", func(w *world) {
				test.play(w)
				w.pass(test.endsAfter - time.Millisecond)
				equal(w.t, w.caseNamed("a").Status.Active(), true)
				w.pass(time.Millisecond)
				equal(w.t, w.ended("a", journal.Failed, test.reason).Fault, false)
			})
		})
	}
}

func TestStartTimeoutCoversALaunchThatHangs(t *testing.T) {
	story(t, "cases: [{id: a, start_timeout: 10s}]", func(w *world) {
		w.pass(10 * time.Second)
		w.ended("a", journal.Failed, "start_timeout")
	}, onStart(func(ctx context.Context, _ *puppet) error {
		<-ctx.Done()
		return ctx.Err()
	}))
}

func TestPromptTimeoutDeniesEachInItsTime(t *testing.T) {
	story(t, "cases: [{id: a, prompt_timeout: 10s}]", func(w *world) {
		a := w.ready("a").emit(wantsToRun("p", "ls"))
		w.pass(6 * time.Second)
		a.emit(question("q"))
		w.pass(4 * time.Second)
		a.heard("p denied Nobody answered within 10s.")
		equal(w.t, w.inbox(), "q")
		w.pass(6 * time.Second)
		w.decided("a", "p denied timeout, q denied timeout")
		w.are("running")
	})
}

// A call that blocks stands in for Ctrl+Z: either way the runner wakes late.
func TestOurOwnSuspensionIsNotTheAgentsSilence(t *testing.T) {
	story(t, "cases: [{id: a, idle_timeout: 10s, checks: [{time: {min: 1h}}]}]", func(w *world) {
		a := w.ready("a", drivers.Capabilities{StopAgent: true})
		a.onCall = func(call string) error {
			if call != "close" {
				time.Sleep(time.Hour)
			}
			return nil
		}
		w.do(w.StopAgent(1, "x"))
		w.pass(time.Hour + 9*time.Second)
		a.emit(done)
		equal(w.t, w.ended("a", journal.Done, "").Passed(), true)
	})
}
