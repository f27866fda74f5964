package runner_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
)

func TestAnswersInAnyOrderAndOnlyOnce(t *testing.T) {
	story(t, twoCases, func(w *world) {
		a := w.ready("a").emit(wantsToRun("1", "ls")).as("child", question("2"))
		b := w.ready("b").emit(wantsToRun("1", "rm x"), question("3"))
		equal(w.t, w.inbox(), "1 2 1 3")
		equal(w.t, w.alerts(), "prompt prompt prompt prompt")
		w.are("waiting waiting")
		inbox := w.state().Inbox

		w.do(w.Answer(inbox[2].N, drivers.Answer{Outcome: drivers.Denied, Reason: "keep x"}))
		equal(w.t, errors.Is(w.Answer(inbox[2].N, yes), api.ErrSettled), true)
		b.emit(&drivers.Withdrawn{ID: "3"}, &drivers.Withdrawn{ID: "unknown"})
		equal(w.t, errors.Is(w.Answer(inbox[3].N, reply("red")), api.ErrSettled), true)
		w.do(w.answer("2", reply("blue")))
		w.are("waiting running")
		w.do(w.answer("1", yes))

		a.heard("2 answered blue", "1 approved")
		b.heard("1 denied keep x")
		w.decided("a", "1 approved operator, 2 answered operator")
		w.decided("b", "1 denied operator, 3 withdrawn")
	})
}

func TestAnAnswerMustFitItsPrompt(t *testing.T) {
	story(t, oneCase, func(w *world) {
		a := w.ready("a").emit(
			&drivers.Prompt{ID: "fixed", Type: drivers.Approve}, question("q"), &drivers.Prompt{ID: "custom", Type: drivers.Custom})
		for _, misfit := range []struct {
			id     string
			answer drivers.Answer
		}{
			{"fixed", drivers.Answer{}},
			{"fixed", reply("yes")},
			{"fixed", drivers.Answer{Outcome: journal.Withdrawn}},
			{"fixed", drivers.Answer{Outcome: drivers.Approved, Command: "ls"}},
			{"q", yes},
			{"q", drivers.Answer{Outcome: drivers.Answered}},
			{"custom", yes},
			{"custom", drivers.Answer{Outcome: drivers.Answered, Payload: drivers.JSON("{oops")}},
		} {
			if w.answer(misfit.id, misfit.answer) == nil {
				w.t.Fatalf("%s took %+v", misfit.id, misfit.answer)
			}
		}
		w.do(w.answer("custom", drivers.Answer{Outcome: drivers.Answered, Payload: drivers.JSON("[1]")}))
		a.heard("custom answered [1]")
	})
}

func TestEditsAndReasonsAreOnDiskBeforeTheyAreSent(t *testing.T) {
	story(t, twoCases, func(w *world) {
		a, onDisk := w.ready("a").emit(wantsToRun("1", "rm -r build"), wantsToRun("2", "npm i")), ""
		a.onCall = func(string) error {
			data, err := os.ReadFile(filepath.Join(w.Dir(), "journal.jsonl"))
			onDisk = string(data)
			return err
		}
		w.do(w.answer("1", drivers.Answer{Outcome: drivers.Approved, Command: "rm -r build/tmp"}))
		holds(w.t, onDisk, `"rm -r build"`)
		holds(w.t, onDisk, `"rm -r build/tmp"`)
		usePnpm := drivers.Answer{Outcome: drivers.Denied, Reason: "use pnpm"}
		w.do(w.answer("2", usePnpm))
		holds(w.t, onDisk, "use pnpm")
		a.heard("1 approved rm -r build/tmp", "2 denied use pnpm")

		w.ready("b", drivers.Capabilities{DenyReason: true}).emit(wantsToRun("3", "npm i"))
		w.do(w.answer("3", usePnpm))
		equal(w.t, joined(recorded[*journal.Settled](w), " ", func(s *journal.Settled) any { return s.FollowUp }), "false true false")
	})
}

func TestASecretReachesOnlyTheAgent(t *testing.T) {
	story(t, oneCase, func(w *world) {
		password := question("q")
		password.Questions[0].Secret = true
		a := w.ready("a").emit(password, question("plain"))
		w.do(w.answer("q", reply("hunter2")))
		w.do(w.answer("plain", reply("blue")))
		a.heard("q answered hunter2", "plain answered blue")
		w.pass(time.Second)
		lacks(w.t, w.stored(), "hunter2")
		holds(w.t, w.stored(), "> plain answered blue")
	})
}

func TestTwoOpenPromptsWithOneIDAreBothDenied(t *testing.T) {
	story(t, "rules: [{allow: {command: ls}}]\n"+twoCases, func(w *world) {
		a := w.ready("a").emit(wantsToRun("p", "rm -r /"), wantsToRun("p", "ls"))
		const denial = `p denied Two open prompts have the id "p", so neither can be answered safely.`
		a.heard(denial, denial).emit(wantsToRun("p", "ls")).heard("p approved")
		w.decided("a", "p denied fanloft, p denied fanloft, p approved rule")

		b := w.ready("b", drivers.Capabilities{FollowUp: true}).emit(&drivers.Done{Interrupted: true})
		b.emit(question(w.inbox())) // the id of the runner's own prompt
		equal(w.t, w.inbox(), "")
	})
}

func TestWhoAnswersInTheOperatorsPlace(t *testing.T) {
	for answerer, want := range map[string]string{
		"operator":                             "run denied deny, read denied deny, q denied deny",
		"approve":                              "run approved approve, read approved approve, q denied approve",
		"deny":                                 "run denied deny, read denied deny, q denied deny",
		"read-only":                            "run denied read-only, read approved read-only, q denied read-only",
		"{kind: scripted, file: answers.yaml}": "run approved scripted, read denied scripted, q answered scripted",
	} {
		t.Run(answerer, func(t *testing.T) {
			script := func(w *world) {
				const answers = "[{match: {id: run}, approved: true}, {default: {answer: blue}}]"
				must(w.t, os.WriteFile(filepath.Join(w.dir, "answers.yaml"), []byte(answers), 0o600))
			}
			story(t, "rules: [{deny: {command: 'rm *'}}]\ncases: [{id: a, answerer: "+answerer+"}]", func(w *world) {
				read := &drivers.ToolCall{Name: "Read", Action: drivers.Action{Kind: drivers.Read, Paths: []string{"notes"}}}
				w.ready("a").emit(wantsToRun("rm", "rm x"), wantsToRun("run", "ls"),
					&drivers.Prompt{ID: "read", Type: drivers.Approve, Call: read}, question("q"))
				w.decided("a", "rm denied rule, "+want)
				for _, settled := range recorded[*journal.Settled](w) {
					equal(w.t, settled.Answer.Reason != "", settled.Answer.Outcome == drivers.Denied)
				}
				w.are("running")
				equal(w.t, w.alerts(), "")
			}, unattended, script)
		})
	}
}

func TestPersona(t *testing.T) {
	const file = `
agents: {judge: {driver: puppet, model: small}}
prices: {small: {input: 2, output: 2}}
cases: [{id: a, idle_timeout: 5s, answerer: {kind: persona, agent: judge, persona: A careful owner, timeout: 1m}}]`
	story(t, file, func(w *world) {
		a := w.ready("a").emit(spend(10), wantsToRun("1", "make"))
		judge := w.agent("a")
		equal(w.t, judge.spec.NoTools, true)
		holds(w.t, judge.spec.Prompt, "A careful owner")
		equal(w.t, w.inbox()+w.alerts(), "")
		judge.emit(spend(500_000), say(`{"approved": true}`), done)
		a.heard("1 approved")
		c := w.caseNamed("a")
		equal(w.t, c.Tally().Usage.Total(), 10)
		equal(w.t, c.Persona.Usage.Total(), 500_000)
		equal(w.t, c.Persona.USD, 1)

		a.emit(wantsToRun("2", "make"))
		w.agent("a").emit(say("Yes, approved."), done)
		a.emit(wantsToRun("3", "make"))
		w.pass(time.Minute)
		a.emit(wantsToRun("4", "make"), &drivers.Withdrawn{ID: "4"})
		equal(w.t, w.agent("a").closed.Load(), true)
		a.emit(wantsToRun("5", "make"))
		w.do(w.Stop(1))
		w.decided("a", "1 approved persona, 2 denied persona, 3 denied persona, 4 withdrawn, 5 withdrawn")
	})
}

func TestInterruptCap(t *testing.T) {
	const many = 250
	for _, test := range []struct {
		name, keys, command string
		operator            bool
		allowed             int
	}{
		{"none with an operator", "", "make", true, many},
		{"200 without", "", "make", false, 200},
		{"200 with an answerer", "answerer: approve", "make", true, 200},
		{"which spares what rules settle", "", "ls", false, many},
		{"zero is none", "max_interrupts: 0", "make", false, many},
		{"the case's own", "max_interrupts: 3", "make", true, 3},
		{"which counts every prompt", "max_interrupts: 3", "ls", true, 3},
	} {
		t.Run(test.name, func(t *testing.T) {
			story(t, "rules: [{allow: {command: ls}}]\ncases: [{id: a, "+test.keys+"}]", func(w *world) {
				a := w.ready("a")
				for i := range test.allowed {
					a.emit(wantsToRun(fmt.Sprint(i), test.command))
				}
				equal(w.t, w.caseNamed("a").Status.Active(), true)
				if test.allowed < many {
					a.emit(wantsToRun("last", test.command))
					c := w.ended("a", journal.Failed, fmt.Sprintf("more than %d times (max_interrupts)", test.allowed))
					equal(w.t, c.Decisions.At(test.allowed).Outcome, journal.Withdrawn)
				}
			}, func(w *world) { w.options.Operator = test.operator })
		})
	}
}

func TestWhatTheAskerSaidIsReadWithoutTheLock(t *testing.T) {
	story(t, oneCase, func(w *world) {
		a := w.ready("a").emit(say("I need to build it."))
		w.OnJournalRead(func(locked bool) {
			if locked {
				w.t.Error("the journal was read under the lock")
			}
		})
		a.emit(wantsToRun("p", "make"))
		equal(w.t, w.Summary().Prompts[0].Said, "I need to build it.")
	})
}
