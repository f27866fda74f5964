package claude

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

func TestFailuresSayWhatToDo(t *testing.T) {
	asIs := func(*drivers.Spec) {}
	for name, c := range map[string]struct {
		status int
		adjust adjustment
		want   string
	}{
		"no credentials":  {0, env("ANTHROPIC_API_KEY", ""), loginCommand},
		"wrong key":       {http.StatusUnauthorized, asIs, loginCommand},
		"rate limit":      {http.StatusTooManyRequests, asIs, "rate limited: wait"},
		"no credit":       {http.StatusPaymentRequired, asIs, "out of quota"},
		"wrong model":     {http.StatusNotFound, func(s *drivers.Spec) { s.Model = "sonet" }, "set `model`"},
		"outage":          {http.StatusInternalServerError, asIs, "rerun"},
		"no turns":        {0, func(s *drivers.Spec) { s.Args = []string{"--max-turns=1"} }, "raise --max-turns"},
		"wrong flag":      {0, func(s *drivers.Spec) { s.Args = []string{"--frobnicate"} }, "check `args`"},
		"unknown session": {0, func(s *drivers.Spec) { s.Resume = newUUID() }, "from the start"},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, dt.Script{"@@main": {{Status: c.status, Tools: []dt.Tool{agent.Shell("ls")}}}}, env("CLAUDE_CODE_MAX_RETRIES", "0"), c.adjust)
			if _, failure := dt.Await[*drivers.Failure](t, r.Sink); !strings.Contains(failure.Reason, c.want) {
				t.Errorf("the reason is %q, want %q in it", failure.Reason, c.want)
			}
		})
	}
}

func TestCrashWithdrawsPromptsAndSaysHowToGoOn(t *testing.T) {
	r := start(t, dt.Script{"@@main": {dt.Call(touch("never"))}})
	nextPrompt(t, r)
	r.Kill()
	_, failure := dt.Await[*drivers.Failure](t, r.Sink)
	if !strings.Contains(failure.Reason, "claude --resume ") || len(dt.All[*drivers.Withdrawn](r.Sink)) != 1 {
		t.Errorf("the reason is %q", failure.Reason)
	}
}

func TestRetriesShowOnTheirAgent(t *testing.T) {
	spawn := dt.Call(agent.Spawn("child", "@@child"))
	spawn.Status, spawn.Refusals = http.StatusTooManyRequests, 1
	r := start(t, dt.Script{"@@main": {spawn}, "@@child": {{Status: http.StatusInternalServerError}}}, env("CLAUDE_CODE_MAX_RETRIES", "1"))
	awaitDone(t, r)
	child, end := dt.Await[*drivers.Completed](t, r.Sink)
	if end.Status != drivers.AgentFailed {
		t.Errorf("the child ended as %+v", end)
	}
	for id, want := range map[string]string{drivers.Main: "rate limited (HTTP 429); retry 1 of 1", child: "server error (HTTP 500); retry 1 of 1"} {
		if notices := dt.Of[*drivers.Notice](r.Sink, id); len(notices) == 0 || !strings.HasPrefix(notices[0].Text, want) {
			t.Errorf("agent %q was not told %q", id, want)
		}
	}
}

// The real CLI, behind a script that takes away what it does not list.
func TestCLIWithoutTheUnlistedFlags(t *testing.T) {
	const plain = `#!/bin/sh
case " $* " in *" --session-mirror "*) echo "error: unknown option '--session-mirror'" >&2; exit 1;; esac
unset CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS
exec claude "$@"
`
	program := filepath.Join(t.TempDir(), "claude")
	must(t, os.WriteFile(program, []byte(plain), 0o700))
	r := start(t, backgroundScript(), func(s *drivers.Spec) { s.Command = program })
	child, prompt := nextPrompt(t, r)
	must(t, r.Send("mind the gap"))
	must(t, r.Answer(prompt.ID, approved))
	awaitDone(t, r)
	wantHeard(t, r, "mind the gap")
	wantTotals(t, r.Sink, r.Model.Billed())
	if !noticed(r.Sink, "lacks --session-mirror") || !strings.Contains(r.Said(drivers.Main), "It is back.") {
		t.Error("want a notice, and the work to run to its end")
	}
	if r.Spent(drivers.Main) != r.Model.Billed("@@main") || len(dt.Of[*drivers.Spend](r.Sink, child)) > 0 {
		t.Error("want the main agent's tokens, and no guess at the child's")
	}
}

// The CLI reports the agents that it lost in a turn of its own, which is not ours.
func TestResumeAfterACrashWithABackgroundAgent(t *testing.T) {
	script := backgroundScript()
	script["@@back"] = []dt.Turn{says("Here again.", 32)}
	r := start(t, script)
	nextPrompt(t, r)
	awaitResult(t, r)
	r.Kill()
	if sink := resume(t, r, "@@back"); !strings.Contains(sink.Said(drivers.Main), "Here again.") {
		t.Errorf("done before the prompt was:\n%s", sink)
	}
}

func userHookRuns(t *testing.T, event, command string) adjustment {
	hooks := []dt.Object{{"hooks": []dt.Object{{"type": "command", "command": command}}}}
	return file(t, ".claude/settings.json", string(jsonx.Encode(dt.Object{"hooks": dt.Object{event: hooks}})))
}

func TestAHookThatStopsTheAgentFailsTheCase(t *testing.T) {
	// The words are not in the command, which some messages repeat.
	const blocks, stops = `echo no way | tr a-z A-Z >&2; exit 2`, `printf '{"continue":false,"stopReason":"NO %s"}' WAY`
	onBothVersions(t, func(t *testing.T, version adjustment) {
		for _, c := range [][2]string{{"UserPromptSubmit", blocks}, {"UserPromptSubmit", stops}, {"PreToolUse", stops}, {"PostToolUse", stops}, {"Stop", stops}} {
			r := start(t, dt.Script{"@@main": {dt.Call(agent.Shell("ls"))}}, version, userHookRuns(t, c[0], c[1]))
			if _, failure := dt.Await[*drivers.Failure](t, r.Sink); !strings.Contains(failure.Reason, "NO WAY") || len(dt.All[*drivers.Done](r.Sink)) > 0 {
				t.Errorf("%s: the reason is %q", c, failure.Reason)
			}
			r.Close()
		}
	})
}

func TestAnEmptyReplyIsNoSuccess(t *testing.T) {
	r := dt.Start(t, subject(), dt.Script{"@@main": {{}, {}, {}}})
	if _, failure := dt.Await[*drivers.Failure](t, r.Sink); !strings.Contains(failure.Reason, "without a word") {
		t.Errorf("the reason is %q", failure.Reason)
	}
}

func TestABrokenHookIsShown(t *testing.T) {
	r := start(t, dt.Script{"@@main": {dt.Call(agent.Shell("ls")), dt.Call(dt.Tool{Name: "Nonesuch"})}}, userHookRuns(t, "PreToolUse", "echo oops >&2; exit 1"))
	awaitDone(t, r)
	if !noticed(r.Sink, "the PreToolUse:Bash hook failed: oops") || !wasBusy(r.Sink, "running the PreToolUse:Bash hook") {
		t.Error("want the hook to show while it runs, and a warning after")
	}
	if result := last(t, dt.All[*drivers.ToolResult](r.Sink)); !result.Failed || strings.Contains(result.Text, "tool_use_error") {
		t.Errorf("a call to no tool ended as %+v", result)
	}
}
