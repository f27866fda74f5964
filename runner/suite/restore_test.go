package suite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/runner/answerer"
	"github.com/fanloft/fanloft/runner/internal/runtest"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/workspace"
)

// secretive has a secret in every place that can hold one.
const secretive = `notify: curl https://ntfy.example/SECRET1
fixtures: {login: SECRET2}
files: [{to: .env, content: SECRET3}]
rules: [deny: {command: "rm *"}]
agents:
  mine:
    driver: claude-code
    env: {TOKEN: SECRET4}
    args: [--verbose, --api-key, SECRET5, --auth-token=SECRET6, sk-ant-SECRET777, -c, 'mcp.env.A="SECRET8"', "https://h/?k=SECRET9"]
    relay_upstream: https://me:SECRET10@proxy.example/v1
defaults: {agent: mine, model: big, idle_timeout: 3m, rules: [allow: {tool: read}]}
cases:
  - {id: plain, prompt: one, turns: two, checks: [{command: make, timeout: 1m}, tokens: {max: 5}]}
  - {id: sandbox, prompt: p, agent: codex, host: {kind: e2b, api_key: SECRET11}, answerer: {kind: persona, agent: mine}}
  - {id: boxed, prompt: p, agent: codex, host: {kind: wrapper, command: [docker, run, -e, A=SECRET12, image]}}
  - {id: scripted, prompt: p, answerer: {kind: scripted, file: answers.yaml}, max_interrupts: 0, files: []}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func stored(s *Suite) (started journal.RunStarted, added []journal.CaseAdded) {
	for _, c := range s.Cases {
		added = append(added, journal.CaseAdded{
			ID: c.ID, Group: c.Group, Agent: c.Agent.Name, Driver: c.Agent.Driver.Describe().Name,
			Model: c.Agent.Config.Model, Prompt: c.Prompt, Turns: c.Turns, Spec: c.Store(),
		})
	}
	return journal.RunStarted{File: s.File, Folder: s.Dir, Spec: s.Store()}, added
}

func secretiveSuite(t *testing.T) *Suite {
	project(t, "f.yaml", secretive, "answers.yaml", "- default: {answer: SECRET13}")
	return must(Load("f.yaml", known, Overrides{Timeout: time.Hour}))
}

// sameCase takes an empty list for no list.
func sameCase(t *testing.T, got, want Case) {
	t.Helper()
	runtest.Equal(t, want.ID, string(encode(got.members())), string(encode(want.members())))
	secrets := func(c Case) string {
		return string(encode([]any{c.ID, c.Prompt, c.Turns, c.Agent.Config, c.Host, c.Files, string(c.Fixtures), c.Answerer.Agent}))
	}
	runtest.Equal(t, "secrets of "+want.ID, secrets(got), secrets(want))
}

func TestStoredCasesComeBackWholeAndHoldNoSecret(t *testing.T) {
	plan := secretiveSuite(t)
	started, added := stored(plan)
	if text := string(must(json.Marshal([]any{started, added}))); strings.Contains(text, "SECRET") {
		t.Errorf("a secret is stored: %s", text)
	}
	t.Chdir(t.TempDir())
	back := must(Restore(started, known))
	runtest.Equal(t, "run", []any{back.Notify, back.Rules, len(back.Warnings)}, []any{plan.Notify, plan.Rules, 0})
	for i, want := range plan.Cases {
		got, missing, err := back.RestoreCase(added[i])
		if err != nil || missing != nil {
			t.Fatal(err, missing)
		}
		sameCase(t, got, want)
	}
	sameCase(t, must(back.NewCase("", "mine", "more")), must(plan.NewCase("", "mine", "more")))
	if spec := string(added[0].Spec); strings.Contains(spec, "rules") {
		t.Errorf("a case repeats its defaults: %s", spec)
	}
}

func TestOnlySecretsComeFromTheFileOfToday(t *testing.T) {
	started, added := stored(secretiveSuite(t))
	changed := strings.NewReplacer("SECRET", "NEW", "--verbose", "--yolo", "model: big", "model: small", "tool: read", "tool: run").Replace(secretive)
	must(0, os.WriteFile("f.yaml", []byte(changed), 0o644))
	must(0, os.WriteFile("answers.yaml", []byte("- default: {approved: true}"), 0o644))
	back := must(Restore(started, known))
	runtest.Equal(t, "notify", []any{back.Notify, len(back.Warnings)}, []any{"", 1})
	c, missing, err := back.RestoreCase(added[3])
	runtest.Equal(t, "agent", []any{c.Agent.Config.Env["TOKEN"], c.Agent.Config.Args[:3], c.Agent.Config.Model, c.Rules[0].Tool, err},
		[]any{"NEW4", []string{"--verbose", "--api-key", "NEW5"}, "big", "read", nil})
	runtest.Equal(t, "a changed script", []any{c.Answerer.Kind, len(missing)}, []any{answerer.Operator, 1})
}

func TestRestoringWithoutTheFileSaysWhatIsMissing(t *testing.T) {
	started, added := stored(secretiveSuite(t))
	must(0, os.Remove("f.yaml"))
	t.Setenv("TOKEN", "from the environment")
	c, missing, err := must(Restore(started, known)).RestoreCase(added[0])
	runtest.Equal(t, "case", []any{c.Agent.Config.Env["TOKEN"], *c.CallTimeout, c.Timeout, len(c.Checks), err}, []any{"from the environment", 3 * time.Minute, time.Hour, 2, nil})
	for _, what := range []string{"argument", "relay_upstream", "fixtures", ".env"} {
		if !strings.Contains(strings.Join(missing, "\n"), what) {
			t.Errorf("%s is not among %q", what, missing)
		}
	}
}

func TestRunsOfTheFirstRelease(t *testing.T) {
	plan := secretiveSuite(t)
	started, added := stored(plan)
	started.Spec, added[0].Spec = nil, nil
	back := must(Restore(started, known))
	c, missing, err := back.RestoreCase(added[0])
	runtest.Equal(t, "with the file", []any{c.Agent.Config.Env, len(back.Rules), len(missing), err}, []any{plan.Cases[0].Agent.Config.Env, 1, 1, nil})

	later := must(back.NewCase("later", "mine", "p"))
	c, _, _ = must(Restore(started, known)).RestoreCase(journal.CaseAdded{ID: "later", Prompt: "p", Spec: later.Store()})
	sameCase(t, c, later)

	must(0, os.Remove("f.yaml"))
	back = must(Restore(started, known))
	c, missing, err = back.RestoreCase(added[0])
	runtest.Equal(t, "without", []any{c.Agent.Driver.Describe().Name, c.Agent.Config.Model, len(back.Warnings), len(missing), err}, []any{"claude-code", "big", 1, 2, nil})
}

func TestASourceTravelsAsJSON(t *testing.T) {
	dir := project(t, "sub/f.yaml", "agents: {mine: {driver: codex}}", "answers.yaml", "[]")
	source := must(Read("sub/f.yaml"))
	source.Conversation = true
	source.Overrides = Overrides{Model: "m", Effort: "high", Workspace: "copy", Answerer: "scripted:answers.yaml", Timeout: time.Minute}
	var sent Source
	must(0, json.Unmarshal(must(json.Marshal(source)), &sent))
	t.Chdir(t.TempDir())
	c := must(must(sent.Plan(known)).NewCase("", "mine", "hello"))
	runtest.Equal(t, "case", []any{c.Cwd, c.Agent.Config.Model, c.Agent.Config.Effort, c.Workspace, c.Timeout, c.CallTimeout == nil},
		[]any{filepath.Join(dir, "sub"), "m", "high", workspace.Copy, time.Minute, true})
	runtest.Equal(t, "with no file", must(must(Source{Dir: dir}.Plan(known)).NewCase("", "codex", "hello")).Cwd, dir)
}
