package runner_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

const (
	oneCase    = "cases: [{id: a}]"
	twoCases   = "cases: [{id: a}, {id: b}]"
	fourByTwos = "concurrency: 2\ncases: [{id: a}, {id: b}, {id: c}, {id: d}]"
)

func TestCasesTakeTurnsAndFailAlone(t *testing.T) {
	story(t, fourByTwos, func(w *world) {
		w.are("running running queued queued")
		w.ready("b").emit(crash)
		w.are("running failed running queued")
		w.ready("a").emit(done)
		w.ready("c").emit(done)
		equal(w.t, w.state().Ended, false)
		w.ready("d").emit(done)
		w.finish()
		w.are("done failed done done")
		equal(w.t, w.caseNamed("b").Fault, false)
		equal(w.t, w.alerts(), "failure end")
	})
}

func TestStopAndRerun(t *testing.T) {
	story(t, fourByTwos, func(w *world) {
		first := w.ready("a").emit(spend(10), wantsToRun("p", "ls"))
		w.refuses(w.Rerun(1), "stop it first")
		w.do(w.Stop(3))
		w.do(w.Stop(1))
		w.are("stopped running stopped running")
		w.decided("a", "p withdrawn")
		first.heard()
		w.refuses(w.Stop(1), "not running")
		w.refuses(w.Stop(5), "no case")

		w.ready("b").emit(done)
		w.do(w.Rerun(1))
		w.ready("a").emit(spend(5))
		first.emit(spend(100), crash) // the last attempt has no say in this one
		w.agent("a").emit(done)
		c := w.ended("a", journal.Done, "")
		equal(w.t, c.Attempts, 2)
		equal(w.t, c.Tally().Usage.Total(), 5)
		equal(w.t, w.state().Tally().Usage.Total(), 15)
		w.decided("a", "")
	})
}

func TestStopAllThenRerunFailed(t *testing.T) {
	story(t, fourByTwos, func(w *world) {
		w.ready("a").emit(done)
		w.StopAll()
		w.finish()
		w.are("done stopped stopped stopped")

		count, err := w.RerunFailed()
		w.do(err)
		equal(w.t, count, 3)
		w.are("done running running queued")
		for _, id := range []string{"b", "c", "d"} {
			w.ready(id).emit(done)
		}
		w.finish()
		equal(w.t, w.state().Passed(), true)
	})
}

func TestFailFast(t *testing.T) {
	file := "concurrency: 2\ncases: [{id: a}, {id: b}, {id: c, checks: [{message: {contains: fixed}}]}, {id: d}]"
	story(t, file, func(w *world) {
		w.do(w.Stop(1))
		w.are("stopped running running queued")
		w.ready("c").emit(say("gave up"), done)
		w.are("stopped stopped done stopped")
		w.ended("d", journal.Stopped, "c failed, with --fail-fast")
	}, failFast)
}

func TestNewCasesUntilTheRunCloses(t *testing.T) {
	story(t, "cases: [{id: case-2}]", func(w *world) {
		w.ready("case-2").emit(done)
		w.finish()
		_, err := w.Add("nobody", "hello")
		w.refuses(err, "nobody")
		index, err := w.Add("puppet", "hello")
		w.do(err)
		equal(w.t, index, 2)
		equal(w.t, w.agent("case-3").spec.Prompt, "hello")

		w.Close()
		w.ended("case-3", journal.Stopped, "fanloft was closed")
		_, err = w.Add("puppet", "hello")
		w.refuses(err, "closing")
		w.refuses(w.Rerun(1), "closing")
	})
}

func TestWhenAnAgentDiesAllOfItStops(t *testing.T) {
	story(t, oneCase, func(w *world) {
		a := w.ready("a").emit(&drivers.Log{Stderr: true, Text: "out of memory"})
		for range 20 {
			a.emit(&drivers.Log{Text: "stray output"})
		}
		a.as("child", &drivers.Spawn{}, &drivers.ToolCall{ID: "1"}, wantsToRun("p", "ls"))
		a.as("finished", &drivers.Spawn{}, &drivers.Completed{}, &drivers.Message{Delta: true, Text: "one more thi"})
		n := w.state().Inbox[0].N
		w.pass(5 * time.Second)
		a.emit(crash)
		w.pass(time.Hour)

		c := w.ended("a", journal.Failed, "it crashed")
		equal(w.t, c.Stderr, "out of memory")
		w.decided("a", "p withdrawn")
		equal(w.t, errors.Is(w.Answer(n, yes), api.ErrSettled), true)
		a.heard()
		child := c.AgentByID("child")
		equal(w.t, child.Status(), journal.Stopped)
		for _, clock := range []state.Clock{c.Clock, c.Waited, c.Main().Clock, child.Clock} {
			equal(w.t, clock.At(time.Since(w.state().Started)), 5*time.Second)
		}
	})
}

func TestOrderOfTheProtocol(t *testing.T) {
	story(t, "cases: [{id: a}, {id: b}, {id: c}]", func(w *world) {
		w.agent("a").emit(wantsToRun("p", "ls")).heard()
		w.ended("a", journal.Failed, "asked for an answer before it was ready")
		w.agent("b").emit(done)
		w.ended("b", journal.Failed, "done before it was ready")

		c := w.ready("c")
		c.onCall = func(string) error {
			for _, late := range []drivers.Body{say("late"), wantsToRun("p", "ls"), crash, done, spend(7)} {
				c.sink.Emit("latecomer", late)
			}
			return nil
		}
		c.emit(done)
		equal(w.t, w.ended("c", journal.Done, "").Tally().Usage.Total(), 7)
		equal(w.t, len(recorded[*drivers.Message](w))+len(recorded[*journal.Asked](w)), 0)
	})
}

func TestAFaultInADriverEndsOnlyItsCase(t *testing.T) {
	launch := func(_ context.Context, p *puppet) error {
		switch id := p.spec.CaseID; id {
		case "start":
			panic("in " + id)
		case "refuses":
			return errors.New("no such program")
		default:
			p.onCall = func(call string) error {
				if id == "answer" && call != "close" || id == call {
					panic("in " + id)
				}
				return nil
			}
		}
		return nil
	}
	story(t, "cases: [{id: start}, {id: answer}, {id: close}, {id: refuses}, {id: fine}]", func(w *world) {
		w.ready("answer").emit(wantsToRun("p", "ls"))
		w.do(w.answer("p", yes))
		w.ready("close").emit(done)
		for _, id := range []string{"start", "answer", "close"} {
			c := w.ended(id, journal.Failed, "a bug in fanloft: in "+id)
			equal(w.t, c.Fault, true)
			holds(w.t, w.Reader().At(c.Log[0]).Body.(*drivers.Log).Text, "schedule_test.go")
		}
		equal(w.t, w.ended("refuses", journal.Failed, "no such program").Fault, true)
		w.ready("fine").emit(done)
		w.ended("fine", journal.Done, "")
	}, onStart(launch))
}
