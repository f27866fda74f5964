package runner_test

import (
	"errors"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

var (
	steerable   = drivers.Capabilities{Steer: true, FollowUp: true, Interrupt: true, StopAgent: true, Resume: true}
	turnByTurn  = drivers.Capabilities{FollowUp: true, Interrupt: true}
	interrupted = &drivers.Done{Interrupted: true}
)

func TestSteering(t *testing.T) {
	story(t, oneCase, func(w *world) {
		w.do(w.Send(1, "early"))
		w.agent("a").heard()
		a := w.ready("a", steerable).heard("send early")
		w.do(w.Send(1, "now"))
		w.do(w.StopAgent(1, "child"))
		a.heard("send now", "stop child").emit(done)
		w.are("done")
		equal(w.t, joined(recorded[*journal.UserMessage](w), " ", func(s *journal.UserMessage) any { return s.Text }), "go early now")
	})
}

func TestAMessageThatCrossesTheEndOfTheTurn(t *testing.T) {
	for want, result := range map[string]error{"running": nil, "done": errors.New("too late")} {
		story(t, oneCase, func(w *world) {
			a := w.ready("a", steerable)
			a.onCall = func(string) error {
				a.sink.Emit(drivers.Main, done)
				return result
			}
			w.do(w.Send(1, "wait"))
			w.are(want)
		})
	}
}

func TestHeldMessagesGoBeforeTheNextTurn(t *testing.T) {
	story(t, "cases: [{id: a, turns: [second, third]}]", func(w *world) {
		a := w.ready("a", turnByTurn)
		w.do(w.Send(1, "mine"))
		equal(w.t, len(w.caseNamed("a").QueuedMessages), 1)
		a.heard().emit(done).heard("send mine").emit(done).heard("send second").emit(done).heard("send third")
		w.are("running")
		a.emit(done)
		w.are("done")
	})
}

func TestTurnsAnswerAnAgentThatAsksForThem(t *testing.T) {
	story(t, "cases: [{id: a, turns: second}]", func(w *world) {
		next := question("next")
		next.EndOfTurn = true
		a := w.ready("a").emit(next).heard("next answered second").emit(next).heard()
		w.do(w.Send(1, "mine"))
		a.heard("next answered mine")
		equal(w.t, w.inbox(), "")
	})
}

func TestATurnThatIsNotTakenFailsTheCase(t *testing.T) {
	story(t, "cases: [{id: a, turns: second}, {id: b, turns: second}]", func(w *world) {
		w.ready("a").emit(done)
		w.ended("a", journal.Failed, "without taking all of the case's turns")
		b := w.ready("b", turnByTurn)
		b.onCall = func(string) error { return errors.New("the session is gone") }
		b.emit(done)
		w.ended("b", journal.Failed, "the session is gone")
	})
}

func TestInterruptLeavesTheSessionWaiting(t *testing.T) {
	story(t, twoCases, func(w *world) {
		w.refuses(w.Interrupt(1), "not running")
		w.ready("b")
		equal(w.t, w.Interrupt(2), drivers.ErrUnsupported)
		equal(w.t, w.StopAgent(2, "child"), drivers.ErrUnsupported)

		a := w.ready("a", turnByTurn).emit(wantsToRun("p", "ls"))
		w.do(w.Interrupt(1))
		a.heard("interrupt").emit(interrupted)
		w.pass(time.Hour)
		equal(w.t, w.caseNamed("a").Status, journal.Waiting)
		w.do(w.answer(w.inbox(), reply("try this")))
		a.heard("send try this").emit(interrupted)
		w.do(w.Send(1, "or this"))
		a.heard("send or this").emit(interrupted)
		w.do(w.answer(w.inbox(), no))
		w.ended("a", journal.Stopped, "interrupted")
		a.heard()
	})
	story(t, oneCase, func(w *world) {
		w.ready("a", turnByTurn).emit(interrupted)
		w.ended("a", journal.Stopped, "interrupted")
	}, unattended)
}

func TestContinuingAFinishedCase(t *testing.T) {
	story(t, twoCases, func(w *world) {
		w.ready("b").emit(done)
		w.refuses(w.Send(2, "more"), "cannot continue")

		first := w.ready("a", steerable).emit(spend(10), &drivers.ToolCall{ID: "1"}, say("Shall I?"), done)
		equal(w.t, w.caseNamed("a").WantsReply, true)
		w.do(w.Send(1, "yes"))
		second := w.ready("a", steerable).heard()
		equal(w.t, second.spec.Resume+" "+second.spec.Prompt, "session-a yes")
		equal(w.t, second.spec.Dir+second.spec.RunDir, first.spec.Dir+first.spec.RunDir)
		second.emit(spend(5), &drivers.ToolCall{ID: "1"}, &drivers.ToolResult{ID: "1"}, done)

		c := w.ended("a", journal.Done, "")
		equal(w.t, c.WantsReply, false)
		equal(w.t, c.Main().Calls, 2)
		equal(w.t, c.Tally().Usage.Total(), 15)
		equal(w.t, w.state().Tally().Usage.Total(), 15)
	})
}

func TestAHeldMessageIsDeliveredOrReported(t *testing.T) {
	story(t, "concurrency: 1\n"+twoCases, func(w *world) {
		resumable := drivers.Capabilities{Resume: true}
		w.do(w.Send(2, "never started"))
		w.do(w.Stop(2))
		w.do(w.Send(1, "one"))
		w.do(w.Send(1, "two"))
		w.do(w.Send(1, "three"))
		w.ready("a", resumable).emit(done)
		equal(w.t, w.agent("a").spec.Prompt, "one")
		w.ready("a", resumable).emit(crash)
		for _, lost := range []string{"never started", "two", "three"} {
			holds(w.t, w.notices(), "before it could take this message: "+lost)
		}
		w.do(w.Send(1, "four"))
		equal(w.t, w.agent("a").spec.Prompt, "four")
	})
}

func TestWantsAReply(t *testing.T) {
	for text, want := range map[string]bool{"Which one?": true, "**Go on?**\n": true, "続けますか？": true, "Why? Because.": false, "": false} {
		story(t, oneCase, func(w *world) {
			a := w.ready("a").emit(say(text), &drivers.Message{Thinking: true, Text: "Was that right?"})
			a.as("child", say("And me?")).emit(done)
			equal(w.t, w.ended("a", journal.Done, "").WantsReply, want)
		})
	}
}
