package runner_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
)

var talker = drivers.Capabilities{FollowUp: true, Resume: true, Interrupt: true}

func conversation(w *world) { w.options.Conversation = true }

// tomorrow closes the run, and has another engine take it up.
func (w *world) tomorrow(dir string) {
	w.t.Helper()
	w.Close()
	next, err := runner.Reopen(dir, []drivers.Driver{w.puppets}, w.options)
	must(w.t, err)
	w.Runner = next
	clear(w.seen)
}

func TestAConversationStaysOpenBetweenTurns(t *testing.T) {
	story(t, "cases: [{id: a, idle_timeout: 10s, timeout: 1m}]", func(w *world) {
		a := w.ready("a", talker).emit(say("Shall I?"), &drivers.Background{Tasks: 1}, done, done)
		equal(w.t, a.spec.KeepOpen, true)
		w.pass(3 * time.Hour)
		w.are("idle")
		equal(w.t, w.alerts(), "turn")
		equal(w.t, w.Summary().Turns[0].Unread, true)
		w.do(w.try(api.MarkRead{}))
		equal(w.t, w.Summary().Turns[0].Unread, false)

		w.do(w.Send(1, "yes"))
		a.heard("send yes")
		w.are("running")
		a.emit(done).as("helper", wantsToRun("p", "ls"))
		w.are("waiting")
		w.do(w.answer("p", yes))
		w.are("idle")
		a.emit(say("The server has crashed."))
		w.are("running")
		equal(w.t, a.closed.Load(), false)
	}, conversation)
}

func TestAnIdleAgentIsLetGoAndResumed(t *testing.T) {
	story(t, "cases: [{id: a}]", func(w *world) {
		first := w.ready("a", talker).emit(spend(5), done)
		w.pass(31 * time.Minute)
		equal(w.t, first.closed.Load(), true)
		equal(w.t, w.ended("a", journal.Idle, "").Passed(), true)
		w.do(w.Send(1, "more"))
		second := w.ready("a", talker).emit(spend(2), done)
		equal(w.t, second.spec.Resume+" "+second.spec.Prompt, "session-a more")
		equal(w.t, w.state().Tally().Usage.Total(), 7)
	}, conversation)
}

func TestAMessageStartsAConversationThatHadNoSessionAfresh(t *testing.T) {
	for name, before := range map[string][]drivers.Body{
		"silent":           nil,
		"named, not ready": {&drivers.Identity{Session: "never saved"}},
		"ready, not named": {&drivers.Ready{Capabilities: talker}},
	} {
		t.Run(name, func(t *testing.T) {
			story(t, "cases: [{id: a, workspace: empty}]", func(w *world) {
				first := w.agent("a").emit(before...)
				w.do(w.try(api.Stop{}))
				w.tomorrow(w.Dir())
				w.do(w.Send(1, "instead"))
				second := w.ready("a", talker).emit(done)
				w.are("idle")
				equal(w.t, second.spec.Resume+"|"+second.spec.Prompt+"|"+second.spec.Dir, "|instead|"+first.spec.Dir)
				holds(w.t, w.notices(), "starts afresh")
			}, conversation)
		})
	}
}

func TestAMessageStartsAConversationThatNeverLeftTheQueue(t *testing.T) {
	story(t, "concurrency: 1\ncases: [{id: a}, {id: b, workspace: empty}]", func(w *world) {
		w.do(w.try(api.Stop{Case: "b"}))
		w.do(w.try(api.Stop{Case: "a"}))
		w.do(w.Send(2, "now"))
		spec := w.ready("b", talker).spec
		equal(w.t, spec.Prompt, "now")
		holds(w.t, spec.Dir, "workspaces")
		holds(w.t, spec.RunDir, w.Dir())
	}, conversation)
}

func TestAModelThatIsChosenWhileTheAgentIsAwayAppliesWhenItIsBack(t *testing.T) {
	story(t, "cases: [{id: a}]", func(w *world) {
		w.ready("a", drivers.Capabilities{FollowUp: true, Resume: true, SetModel: true, SetMode: true}).emit(&drivers.Menu{Modes: []drivers.Mode{{ID: "all"}}}, done)
		w.pass(31 * time.Minute)
		equal(w.t, errors.Is(w.try(api.Configure{Settings: drivers.Settings{Effort: "low"}}), drivers.ErrUnsupported), true)
		equal(w.t, w.try(api.Configure{Settings: drivers.Settings{Mode: "all"}}) != nil, true)
		w.do(w.try(api.Configure{Settings: drivers.Settings{Model: "small"}}))
		w.do(w.Send(1, "more"))
		equal(w.t, w.ready("a", talker).spec.Model, "small")
	}, conversation)
}

func TestAStoredRunGoesOnWithItsRulesAndNumbers(t *testing.T) {
	story(t, "rules: [{deny: {command: rm *, reason: never}}]\ncases: [{id: a}]", func(w *world) {
		w.ready("a", talker).emit(wantsToRun("p", "make"))
		equal(w.t, w.allow("make", journal.ThisCase, 1), 1)
		w.agent("a").emit(spend(5), done)
		before := w.agent("a").spec
		w.tomorrow(w.Dir())
		w.are("idle")

		w.do(w.Send(1, "again"))
		a := w.ready("a", talker).emit(wantsToRun("1", "make"), wantsToRun("2", "rm x"), wantsToRun("3", "ls"), spend(2))
		a.heard("1 approved", "2 denied never")
		equal(w.t, a.spec.Dir+a.spec.RunDir+a.spec.Resume, before.Dir+before.RunDir+"session-a")
		equal(w.t, w.Summary().Prompts[0].N, 4)
		equal(w.t, w.state().Tally().Usage.Total(), 7)
	}, conversation)
}

func TestAKilledRunGetsItsOutcomesWhenItIsTakenUp(t *testing.T) {
	story(t, "cases: [{id: a}, {id: b}]", func(w *world) {
		w.ready("a", talker).emit(question("q"))
		killed := filepath.Join(w.t.TempDir(), "run")
		must(w.t, os.CopyFS(killed, os.DirFS(w.Dir())))
		file, err := os.OpenFile(filepath.Join(killed, "journal.jsonl"), os.O_APPEND|os.O_WRONLY, 0)
		must(w.t, err)
		_, err = file.WriteString(`{"t":9,"c":1,"w":0,"a":"","k":"mess`)
		must(w.t, errors.Join(err, file.Close()))

		w.tomorrow(killed)
		w.are("interrupted interrupted")
		w.decided("a", "q withdrawn")
		w.refuses(w.Send(2, "hello"), "none to continue")
		w.do(w.Send(1, "hello"))
		w.are("running interrupted")
	})
}

// released is a journal as the first release writes it, for a case file in DIR.
const released = `{"format":"fanloft-run","version":1}
{"t":0,"c":0,"w":0,"a":"","k":"run-started","d":{"id":"20260105-091500-xhnv","started":"2000-01-01T00:00:00Z","file":"DIR/fanloft.yaml","fanloft":"(devel)"}}
{"t":0,"c":1,"w":0,"a":"","k":"case-added","d":{"id":"a","group":"a","agent":"puppet","driver":"puppet","prompt":"go"}}
{"t":0,"c":1,"w":0,"a":"","k":"case-started","d":{}}
{"t":0,"c":1,"w":0,"a":"","k":"placed","d":{"workspace":{"kind":"here","dir":"DIR","root":"DIR","source":"DIR","noDiff":"no repository"}}}
{"t":0,"c":1,"w":0,"a":"","k":"said","d":{"text":"go"}}
{"t":0,"c":1,"w":0,"a":"","k":"ready","d":{"capabilities":{"followUp":true,"resume":true}}}
{"t":0,"c":1,"w":0,"a":"","k":"identity","d":{"session":"yesterday"}}
{"t":0,"c":1,"w":0,"a":"","k":"spend","d":{"usage":{"input":10,"output":1,"cacheRead":0,"cacheCreation":0}}}
{"t":0,"c":1,"w":0,"a":"","k":"halted","d":{"status":"done"}}
{"t":0,"c":1,"w":0,"a":"","k":"case-ended","d":{"status":"done"}}
{"t":0,"c":0,"w":0,"a":"","k":"run-ended","d":{}}
`

func TestARunOfTheFirstReleaseGoesOn(t *testing.T) {
	for _, test := range []struct {
		name        string
		keepFile    bool
		said, state string
	}{
		{"with the rules of its case file", true, "did not store its settings", "running"},
		{"without a case file", false, "rules, budget and setup are unknown", "waiting"},
	} {
		t.Run(test.name, func(t *testing.T) {
			story(t, "rules: [{deny: {command: rm *}}]\ncases: [{id: a}]", func(w *world) {
				dir := w.t.TempDir()
				must(w.t, os.WriteFile(filepath.Join(dir, "journal.jsonl"), []byte(strings.ReplaceAll(released, "DIR", w.dir)), 0o600))
				if !test.keepFile {
					must(w.t, os.Remove(filepath.Join(w.dir, "fanloft.yaml")))
				}
				w.tomorrow(dir)
				w.do(w.Send(1, "more"))
				a := w.ready("a", talker).emit(spend(2), wantsToRun("p", "rm x"))
				w.are(test.state)
				holds(w.t, w.notices(), test.said)
				equal(w.t, a.spec.Resume+" "+a.spec.Dir+" "+w.Summary().ID, "yesterday "+w.dir+" 20260105-091500-xhnv")
				equal(w.t, w.state().Tally().Usage.Total(), 13)
			})
		})
	}
}

func TestOnlyOneEngineHasARun(t *testing.T) {
	story(t, "cases: [{id: a}]", func(w *world) {
		_, err := runner.Reopen(w.Dir(), nil, w.options)
		equal(w.t, err, journal.ErrLive)
	})
}

func TestAMessageIsRefusedIfTheWorkspaceHasGone(t *testing.T) {
	w := start(t, "cases: [{id: a, workspace: empty}]", onStart(func(_ context.Context, p *puppet) error {
		for _, body := range []drivers.Body{&drivers.Identity{Session: "s"}, &drivers.Ready{Capabilities: talker}, done} {
			p.sink.Emit(drivers.Main, body)
		}
		return nil
	}))
	w.finish()
	must(t, os.RemoveAll(w.caseNamed("a").Workspace.Dir))
	w.refuses(w.Send(1, "hello"), "workspace is gone")
	w.are("done")
}

func TestAQuestionAtTheEndIsTheOperatorsTurn(t *testing.T) {
	story(t, "cases: [{id: a}, {id: b}]", func(w *world) {
		w.ready("a", talker).emit(say("Which one?"), done)
		w.ready("b", talker).emit(say("That one."), done)
		equal(w.t, w.alerts(), "turn end")
		equal(w.t, joined(w.Summary().Turns, " ", func(turn api.Turn) any { return turn.Case + ": " + turn.Text }), "a: Which one?")
	})
}

func TestSilenceDuringACall(t *testing.T) {
	build := &drivers.ToolCall{ID: "1", Name: "Bash", Action: drivers.Action{Kind: drivers.Run, Command: "make all"}}
	for _, test := range []struct {
		name, limits string
		who          setting
		after        time.Duration
	}{
		{"its own limit", "idle_timeout: 10s, call_timeout: 1m", unattended, time.Minute},
		{"the idle limit of the file", "idle_timeout: 10s", unattended, 10 * time.Second},
		{"an hour with nobody there", "", unattended, time.Hour},
	} {
		t.Run(test.name, func(t *testing.T) {
			story(t, "cases: [{id: a, "+test.limits+"}]", func(w *world) {
				w.ready("a").emit(build)
				w.pass(test.after - time.Millisecond)
				w.are("running")
				w.pass(time.Millisecond)
				w.ended("a", journal.Failed, "Bash (make all) was silent")
			}, test.who)
		})
	}
	story(t, "cases: [{id: a}]", func(w *world) {
		a := w.ready("a").emit(build)
		w.pass(9 * time.Hour)
		a.emit(&drivers.ToolResult{ID: "1"})
		w.are("running")
		w.pass(time.Hour)
		w.ended("a", journal.Failed, "idle_timeout")
	})
}

func TestTheWaitForAnApprovalIsNoPartOfTheCall(t *testing.T) {
	story(t, "cases: [{id: a}]", func(w *world) {
		prompt := wantsToRun("p", "ls")
		prompt.Call.ID = "1"
		a := w.ready("a").emit(prompt.Call, prompt)
		w.pass(27 * time.Second)
		w.do(w.answer("p", yes))
		w.pass(time.Second)
		a.emit(&drivers.ToolResult{ID: "1"})
		call := w.caseNamed("a").Rows.At(1)
		equal(w.t, fmt.Sprint(call.Waited(), call.Took()), "27s 1s")
	})
}

func TestAnUnaskedCallThatARuleDeniesIsFlagged(t *testing.T) {
	story(t, "rules: [{deny: {command: rm *}}]\ncases: [{id: a}]", func(w *world) {
		typed := func(command string) *drivers.ToolCall {
			return &drivers.ToolCall{ID: command, Name: "stdin", Unasked: true, Action: drivers.Action{Kind: drivers.Run, Command: command}}
		}
		w.ready("a").emit(typed("ls"), typed("rm keep.txt"))
		holds(w.t, w.notices(), "without asking, though it matches the rule deny")
		equal(w.t, w.alerts(), "rule")
	})
}

func TestAddedCasesThatShareAFolderAreWarnedOf(t *testing.T) {
	story(t, "cases: [{id: a}]", func(w *world) {
		_, err := w.Add("puppet", "also")
		w.do(err)
		holds(w.t, w.notices(), "a and case-2 share the folder")
	})
}
