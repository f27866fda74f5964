package claude

import (
	"strings"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
)

var deferring = option("interaction", deferResume)

func invocations(r *dt.Run) int {
	return strings.Count(strings.Join(r.Traffic(), ""), `"subtype":"initialize"`)
}

func TestDeferResumeConformance(t *testing.T) { dt.Conform(t, subject(deferring)) }

func TestCLIIsGoneWhileAPromptWaits(t *testing.T) {
	r := start(t, dt.Script{"@@main": {calls(1, touch("a")), calls(2, touch("b")), says("Both.", 4)}}, deferring)
	r.Finish(func(string, *drivers.Prompt) drivers.Answer {
		r.Until(t, "the CLI to exit", func() bool { return residents(t, r) == 0 })
		return approved
	})
	wantFiles(t, r, map[string]bool{"a": true, "b": true})
	wantTotals(t, r.Sink, tokens(7))
	if n := invocations(r); n != 3 {
		t.Errorf("got %d invocations, want 3", n)
	}
}

func TestDeferredDenialBeatsTheCLIsOwnAllowance(t *testing.T) {
	r := start(t, dt.Script{"@@main": {dt.Call(touch("never"))}}, deferring, func(s *drivers.Spec) { s.Args = []string{"--allowedTools=Bash"} })
	_, prompt := nextPrompt(t, r)
	must(t, r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Denied}))
	awaitDone(t, r)
	wantFiles(t, r, map[string]bool{"never": false})
}

func TestWhatCannotBeDeferredIsAnsweredLive(t *testing.T) {
	batch := dt.Call(touch("a"), touch("b"))
	batch.Pace = 100 * time.Millisecond // the hook for a fires before b has streamed
	for name, script := range map[string]dt.Script{
		"parallel calls": {"@@main": {batch}},
		"a subagent's":   {"@@main": {dt.Call(agent.Spawn("child", "@@child"))}, "@@child": {dt.Call(touch("a")), dt.Call(touch("b"))}},
		"beside a background agent": {
			"@@main":  {dt.Call(inBackground(agent.Spawn("child", "@@child"))), dt.Call(touch("a"))},
			"@@child": {dt.Call(touch("b"))},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, script, deferring)
			// The child's prompt stays open until the main agent has asked as well.
			if len(script["@@main"]) > 1 {
				dt.AwaitNth[*drivers.Prompt](t, r.Sink, 2)
			}
			r.Finish(dt.ApproveAll)
			wantFiles(t, r, map[string]bool{"a": true, "b": true})
			if n := invocations(r); n != 1 {
				t.Errorf("got %d invocations, want 1", n)
			}
		})
	}
}

func TestTurnTimeoutEndsAnInvocation(t *testing.T) {
	r := start(t, dt.Script{"@@main": {{Hold: forever}}}, deferring, option("turn_timeout", "1s"))
	if _, failure := dt.Await[*drivers.Failure](t, r.Sink); !strings.Contains(failure.Reason, "turn_timeout (1s)") {
		t.Errorf("the reason is %q", failure.Reason)
	}
	r.Close()
	if n := residents(t, r); n > 0 {
		t.Errorf("%d processes are left", n)
	}
}

// A new invocation starts in the workspace and in the configured mode.
func TestDeferralLosesNoState(t *testing.T) {
	t.Run("the shell's folder", func(t *testing.T) {
		r := start(t, dt.Script{"@@main": {dt.Call(agent.Shell("mkdir sub && cd sub")), dt.Call(touch("a"))}}, deferring)
		r.Finish(dt.ApproveAll)
		wantFiles(t, r, map[string]bool{"sub/a": true, "a": false})
	})
	t.Run("plan mode", func(t *testing.T) {
		question := drivers.Question{Header: "Go", Text: "Go on?", Choices: []drivers.Choice{{Label: "Yes"}, {Label: "No"}}}
		r := start(t, dt.Script{"@@main": {dt.Call(dt.Tool{Name: "EnterPlanMode"}), dt.Call(agent.Ask(question))}}, deferring)
		r.Finish(dt.ApproveAll)
		if n := invocations(r); n != 1 {
			t.Errorf("got %d invocations, want 1", n)
		}
	})
	t.Run("what was read", func(t *testing.T) {
		r := start(t, dt.Script{"@@main": {
			dt.Call(dt.Tool{Name: "Read", Input: dt.Object{"file_path": "a.txt"}}),
			dt.Call(dt.Tool{Name: "Edit", Input: dt.Object{"file_path": "a.txt", "old_string": "one", "new_string": "two"}}),
		}}, deferring, file(t, "a.txt", "one"))
		r.Finish(dt.ApproveAll)
		if result := last(t, dt.All[*drivers.ToolResult](r.Sink)); result.Failed || invocations(r) != 2 {
			t.Errorf("the edit ended as %+v after %d invocations", result, invocations(r))
		}
	})
}

func TestInterruptRightAfterADeferredAnswer(t *testing.T) {
	r := start(t, dt.Script{"@@main": {dt.Call(touch("a")), {Hold: forever}}, "@@more": {{Text: "Gladly."}}}, deferring)
	_, prompt := nextPrompt(t, r)
	must(t, r.Answer(prompt.ID, approved))
	must(t, r.Interrupt())
	if !awaitDone(t, r).Interrupted {
		t.Error("the turn does not count as interrupted")
	}
	must(t, r.Send("@@more"))
	awaitDone(t, r)
	wantHeard(t, r, "@@more")
}
