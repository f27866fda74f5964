package runner_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/workspace"
)

// shellAgent makes each case's prompt the script of a real lux-jsonl agent.
const shellAgent = `
agents:
  sh:
    driver: subprocess
    command: sh
    env: {OWN_KEY: own-value-1}
    args:
      - -c
      - |
        finish() { echo '{"type":"done"}'; }
        ask() { echo '{"type":"interrupt","id":"'$1'","kind":"approve","request":"may I"}'; }
        echo '{"type":"ready","agentId":"sh"}'
        eval "$LUX_PROMPT"
defaults: {agent: sh, prompt: finish}
`

func (w *world) artifact(id, name string) string {
	w.t.Helper()
	found, _ := filepath.Glob(filepath.Join(w.Dir(), "cases", "*-"+id, "artifacts", name))
	equal(w.t, len(found), 1)
	data, err := os.ReadFile(found[0])
	must(w.t, err)
	return strings.TrimSpace(string(data))
}

// printed waits for a setup or teardown command to print text.
func (w *world) printed(text string, times int) {
	w.t.Helper()
	w.until(text, func(*state.Run) bool {
		return strings.Count(joined(recorded[*drivers.ToolOutput](w), "", func(o *drivers.ToolOutput) any { return o.Text }), text) >= times
	})
}

func verdicts(c *state.Case) string {
	return joined(c.Checks, " ", func(r journal.CheckResult) any {
		return map[[2]bool]string{{true, false}: "pass", {false, false}: "fail", {false, true}: "fault"}[[2]bool{r.Passed, r.Fault}]
	})
}

func TestTeardownFollowsWhateverHappened(t *testing.T) {
	t.Parallel()
	w := start(t, shellAgent+`
concurrency: 1
setup: echo "(" | tee -a log
teardown: echo ")" >>log
x-logged: &logged
  setup: echo "<$LUX_CASE_ID" >>log
  teardown: [exit 1, 'echo "$LUX_CASE_ID>" >>log']
cases:
  - {<<: *logged, id: done, prompt: echo agent >>log; finish, checks: [command: echo check >>log]}
  - {<<: *logged, id: dies, prompt: echo last words >&2; exit 3, checks: [command: echo check >>log]}
  - {<<: *logged, id: unset, setup: [echo no database; exit 4, echo more >>log], prompt: echo agent >>log}
  - {<<: *logged, id: stopped, prompt: ask p; sleep 600}`)
	w.until("the prompt", func(run *state.Run) bool { return len(run.Inbox) > 0 })
	w.StopAll()
	w.finish()
	equal(t, w.file("log"), "( <done agent check done> <dies dies> unset> <stopped stopped> )")
	w.are("done failed failed stopped")
	equal(t, w.ended("dies", journal.Failed, "exit code 3").Stderr, "last words")
	equal(t, w.ended("unset", journal.Failed, "setup failed (exit code 4)").Fault, true)
	equal(t, w.caseNamed("done").Main().Calls, 0)
	w.printed("no database", 1)
	holds(t, w.notices(), "teardown failed (exit code 1)")

	w.do(w.Rerun(1))
	w.finish()
	holds(t, w.file("log"), ") ( <done agent check done> )")
}

func TestAFailedSetupOfTheRunStartsNoCase(t *testing.T) {
	t.Parallel()
	w := start(t, shellAgent+"setup: exit 2\nteardown: echo down >log\ncases: [{id: a, prompt: echo agent >log}]")
	w.finish()
	equal(t, w.ended("a", journal.Failed, "the run's setup failed (exit code 2)").Fault, true)
	equal(t, w.file("log"), "down")
}

func TestStoppingCutsTheRunsSetupShort(t *testing.T) {
	t.Parallel()
	w := start(t, shellAgent+"setup: test -e quick || { echo slow; sleep 600; }\n"+oneCase)
	w.printed("slow", 1)
	w.do(w.Stop(1))
	w.finish()
	w.do(w.Rerun(1))
	w.printed("slow", 2)
	must(t, os.WriteFile(filepath.Join(w.dir, "quick"), nil, 0o600))
	w.StopAll()
	w.do(w.Rerun(1)) // while that setup is still being ended
	w.finish()
	w.are("done")
}

func TestStoppingCutsACasesSetupAndChecksShort(t *testing.T) {
	t.Parallel()
	w := start(t, shellAgent+`
cases:
  - {id: setup, setup: echo slow; sleep 600, teardown: echo down >log}
  - {id: checks, checks: [command: sleep 600]}
  - {id: timed, setup: sleep 600, timeout: 50ms}`)
	w.printed("slow", 1)
	w.until("the checks", func(run *state.Run) bool {
		return run.Cases[1].Main().Status() == journal.Done && run.Cases[2].Status.Ended()
	})
	w.StopAll()
	w.finish()
	w.are("stopped stopped failed")
	w.ended("timed", journal.Failed, "(timeout)")
	equal(t, w.file("log"), "down")
}

func TestAHurriedCloseCutsTeardownShort(t *testing.T) {
	t.Parallel()
	w := start(t, shellAgent+"notify: sleep 600\nteardown: sleep 600\ncases: [{prompt: exit, teardown: echo slow; sleep 600}]")
	w.printed("slow", 1)
	w.do(w.try(api.Shutdown{Hurry: true}))
	go w.Close()
	w.finish()
}

func TestWhatAnAgentIsGiven(t *testing.T) {
	for _, name := range []string{"NAMED", "UNNAMED", "PUPPET_KEY"} {
		t.Setenv(name, "value-of-"+name)
	}
	t.Chdir(t.TempDir())
	w := start(t, shellAgent+`
fixtures: {region: eu}
x-shows: &shows echo "$NAMED|$UNNAMED|$PUPPET_KEY|$OWN_KEY|$LUX_FIXTURE_VALUES" | sed 's/value-of-//g; s/-value-1//' >"$LUX_ARTIFACTS_DIR/env"; finish
cases:
  - {id: open, prompt: *shows}
  - {id: closed, prompt: *shows, inherit_env: false, pass_env: NAMED}
  - {id: wrapped, prompt: *shows, host: {kind: wrapper, command: [env]}, pass_env: NAMED}
  - {id: declared, agent: puppet, inherit_env: false, checks: [command: 'test -n "$PUPPET_KEY" -a -z "$NAMED"']}`,
		func(w *world) { w.options.RunsDir = "relative/runs" }, onStart(finishAtOnce))
	w.finish()
	const fixtures = `[{"name":"region","value":"eu"}]`
	equal(t, w.artifact("open", "env"), "NAMED|UNNAMED|PUPPET_KEY|own|"+fixtures)
	equal(t, w.artifact("closed", "env"), "NAMED|||own|"+fixtures)
	equal(t, w.artifact("wrapped", "env"), "NAMED|||own|"+fixtures)
	equal(t, verdicts(w.caseNamed("declared")), "pass")

	w.Close()
	lacks(t, w.stored(), "value-of-NAMED")
	lacks(t, w.stored(), "value-of-UNNAMED")
	lacks(t, w.stored(), "own-value-1")
	for _, dir := range []string{w.Dir(), filepath.Dir(w.Dir())} {
		info, err := os.Stat(dir)
		must(t, err)
		equal(t, info.Mode().Perm(), 0o700)
	}
}

func finishAtOnce(_ context.Context, p *puppet) error {
	p.sink.Emit(drivers.Main, &drivers.Ready{})
	p.sink.Emit(drivers.Main, done)
	return nil
}

func TestChecksGoByWhatHappened(t *testing.T) {
	story(t, `
cases:
  - id: a
    checks:
      - message: {contains: fixed}
      - {tool: Bash, min: 2, max: 2}
      - {tool: fetch, called: false}
      - tokens: {min: 30, max: 30}
      - subagents: {min: 1, max: 1}
      - prompts: {min: 1, max: 1}
      - {metric: score, min: 9}
      - cost: {max: 1}`, func(w *world) {
		a := w.ready("a").emit(&drivers.ToolCall{Name: "Bash"}, spend(10), question("q"), say("It is fixed."))
		a.as("child", &drivers.ToolCall{Name: "Bash"}, spend(20), say("No."))
		a.emit(&drivers.Totals{Metrics: drivers.JSON(`{"score":8}`)}, done)
		c := w.ended("a", journal.Done, "")
		equal(w.t, verdicts(c), "pass pass pass pass pass pass fail fault")
		equal(w.t, c.Passed(), false)
		equal(w.t, w.alerts(), "prompt failure end")
	})
}

func TestACaseFromStartToEndOnEachHost(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"local", "wrapper"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			where, there := "local", t.TempDir()
			if kind == "wrapper" {
				where = fmt.Sprintf("{kind: wrapper, command: [env, PLACE=wrapper], dir: %q}", there)
			}
			w := start(t, shellAgent+`
cases:
  - id: a
    host: `+where+`
    workspace: empty
    files: [{to: in/seed, content: "seed "}]
    setup: printf '%s ' "${PLACE:-local}" >made-by-setup
    prompt: |
      ask p; read -r answer; cat in/seed made-by-setup >report; rm in/seed
      ln -s ../../../journal.jsonl link; pwd >"$LUX_ARTIFACTS_DIR/pwd"; finish
    artifacts: [report, link]
    checks:
      - command: touch made-by-check; test "${PLACE:-local}" = `+kind+`
      - {file: report, contains: seed `+kind+`}
      - {file: in/seed}`)
			w.do(w.answer("p", yes))
			w.finish()
			c := w.ended("a", journal.Done, "")
			equal(t, verdicts(c), "pass pass fail")
			equal(t, len(c.Artifacts), 2)
			equal(t, w.artifact("a", "report"), "seed "+kind)
			equal(t, w.artifact("a", "pwd") == c.Workspace.Dir, kind == "local")

			changes, err := workspace.Info(c.Workspace).Changes(t.Context())
			must(t, err)
			equal(t, joined(changes, " ", func(c drivers.Change) any { return c.Path }), "in/seed link report")
			left, _ := os.ReadDir(there)
			equal(t, len(left), 0)
		})
	}
}

func TestWhatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	w := start(t, `
agents: {missing: {driver: subprocess, command: no-such-agent}}
cases:
  - {id: binary, agent: missing}
  - {id: host, host: {kind: wrapper, command: [no-such-wrapper]}}
  - {id: files, files: [{to: fanloft.yaml, content: other}]}
  - {id: fine}`, onStart(finishAtOnce))
	w.finish()
	equal(t, w.ended("binary", journal.Failed, "no-such-agent was not found").Fault, true)
	equal(t, w.ended("host", journal.Failed, "no-such-wrapper").Fault, true)
	equal(t, w.ended("files", journal.Failed, "cannot make the workspace").Fault, true)
	w.ended("fine", journal.Done, "")
}

func TestNotifyCommand(t *testing.T) {
	t.Parallel()
	w := start(t, shellAgent+`
notify: printf '%s:%s\n' "$FANLOFT_EVENT" "$FANLOFT_MESSAGE" >>log; exit 1
rules: [deny: {tool: "*", case: quiet}]
cases:
  - {id: $(date), prompt: ask p; read -r answer}
  - {id: quiet, prompt: ask p; read -r answer; finish}`)
	w.do(w.answer("p", no))
	w.finish()
	w.Close()
	equal(t, w.file("log"), "prompt:$(date) needs an approval failure:$(date) failed end:The run has ended: 1 of 2 passed")
	equal(t, strings.Count(w.stored(), "the notify command failed: exit code 1"), 1)
}

func TestAFloodOfAlertsKeepsTheNewest(t *testing.T) {
	t.Parallel()
	w := start(t, "notify: echo $FANLOFT_EVENT >>log\n"+oneCase, onStart(func(_ context.Context, p *puppet) error {
		p.sink.Emit(drivers.Main, &drivers.Ready{})
		for i := range 100 {
			p.sink.Emit(drivers.Main, question(fmt.Sprint(i)))
		}
		p.sink.Emit(drivers.Main, crash)
		return nil
	}))
	w.finish()
	holds(t, w.alerts(), "prompt failure end")
	w.Close()
	holds(t, w.file("log"), "prompt failure end")
}
