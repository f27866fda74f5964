package suite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner/answerer"
	"github.com/fanloft/fanloft/runner/check"
	"github.com/fanloft/fanloft/runner/internal/runtest"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/runner/workspace"
)

// described is a driver that can only be planned with.
type described struct{ about *drivers.Description }

func (d described) Describe() drivers.Description { return *d.about }

func (described) Start(context.Context, drivers.Spec, drivers.Sink) (drivers.Session, error) {
	return nil, drivers.ErrUnsupported
}

var known = []drivers.Driver{
	described{&drivers.Description{Name: "claude-code", Program: "claude", Options: []drivers.Option{
		{Name: "trust_project", Type: drivers.BoolOption, Default: "true"},
		{Name: "interaction", Values: []string{"live", "defer-resume"}, Default: "live"},
		{Name: relayOption},
	}}},
	described{&drivers.Description{Name: "codex", Aliases: []string{"cx"}, Program: "codex", Efforts: []string{"low", "high"}}},
	described{&drivers.Description{Name: "opencode", Program: "opencode", NeedsLoopback: true}},
	described{&drivers.Description{Name: "subprocess"}},
}

// project makes an empty folder the current one, and writes files there.
func project(t *testing.T, pathsAndTexts ...string) string {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	for file := range slices.Chunk(pathsAndTexts, 2) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(file[0]), 0o755), os.WriteFile(file[0], []byte(file[1]), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func load(path string, content []byte, all []drivers.Driver, o Overrides) (*Suite, error) {
	absolute, _ := filepath.Abs(path)
	return Source{File: absolute, Name: path, Content: content, Overrides: o}.Plan(all)
}

func mustLoad(t *testing.T, text string, o Overrides) *Suite {
	t.Helper()
	s, err := load("f.yaml", []byte(text), known, o)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func ids(s *Suite) (all []string) {
	for _, c := range s.Cases {
		all = append(all, c.ID)
	}
	return all
}

const everyKey = `concurrency: 4
notify: say hello
budget: {tokens: 1_000_000}
setup: make deps
teardown: [make clean]
files: [data]
fixtures: {port: 8080, zip: 01234}
prices:
  "gpt-*": {input: 2, output: 8, cache_read: 0.5}
agents:
  sonnet: {driver: claude-code, model: sonnet, trust_project: no}
  mine:
    driver: subprocess
    command: ./agent
    args: [--retries, 3, 1.10]
    env: {LOG: debug, N: 007}
defaults:
  agent: sonnet
  max_interrupts: 100000
  rules:
    - deny: {path: "**/.env", reason: secrets stay closed}
rules:
  - allow: {command: "go test *"}
cases:
  - id: full
    prompt: |
      Café, 日本語.
      Second line.
    turns: [Now the docs.]
    agent: mine
    cwd: data
    workspace: copy
    files:
      - {to: a/b.txt, content: hi}
      - {from: data/x, to: in/}
    fixtures: {port: {n: [1, true, null]}}
    setup: [a, b]
    teardown: c
    artifacts: ["./out/**"]
    inherit_env: false
    pass_env: [CI]
    start_timeout: 5s
    idle_timeout: 0
    timeout: 20m
    prompt_timeout: 1m
    budget: {usd: 1.5}
    answerer: {kind: persona, agent: sonnet, persona: A careful lead.}
    rules:
      - ask: {tool: Bash}
    checks:
      - {command: go vet, exit: 1, timeout: 1m, name: vet}
      - {file: a, contains: x, matches: y+}
      - {file: b, absent: true}
      - message: {matches: done}
      - {tool: fetch, called: false}
      - time: {max: 2m}
      - tokens: {min: 1}
      - {metric: score, min: -1}
  - prompt: Plain.
`

func TestEveryKey(t *testing.T) {
	dir := project(t, "sub/data/x", "", "sub/f.yaml", everyKey)
	dir = filepath.Join(dir, "sub")
	s, err := Load("sub/f.yaml", known, Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	sonnet := drivers.Config{Model: "sonnet", Options: map[string]string{"trust_project": "false"}}
	secrets := rules.Rule{Effect: rules.Deny, Path: "**/.env", Reason: "secrets stay closed"}
	data := workspace.File{To: "data", From: dir + "/data"}
	s.planner = nil
	for i := range s.Cases {
		s.Cases[i].defaults = nil
	}
	runtest.Equal(t, "suite", *s, Suite{
		defaultAgent: "sonnet",
		File:         dir + "/f.yaml", Dir: dir, Concurrency: 4, Notify: "say hello", Budget: Budget{Tokens: 1e6},
		Setup: []string{"make deps"}, Teardown: []string{"make clean"},
		Rules:  []rules.Rule{{Effect: rules.Allow, Command: "go test *"}},
		Prices: Prices{"gpt-*": {Input: 2, Output: 8, CacheRead: 0.5, CacheCreation: 2}},
		Cases: []Case{{
			ID: "full", Group: "full", Prompt: "Café, 日本語.\nSecond line.\n", Turns: []string{"Now the docs."},
			Agent: Agent{"mine", known[3], drivers.Config{
				Command: dir + "/agent", Args: []string{"--retries", "3", "1.10"}, Env: map[string]string{"LOG": "debug", "N": "007"},
			}},
			Cwd: dir + "/data", Workspace: workspace.Copy,
			Files:    []workspace.File{data, {To: "a/b.txt", Content: "hi"}, {To: "in/x", From: dir + "/data/x"}},
			Fixtures: drivers.JSON(`[{"name":"zip","value":"01234"},{"name":"port","value":{"n":[1,true,null]}}]`),
			Setup:    []string{"a", "b"}, Teardown: []string{"c"}, Artifacts: []string{"out/**"}, PassEnv: []string{"CI"},
			StartTimeout: 5 * time.Second, Timeout: 20 * time.Minute, PromptTimeout: time.Minute, CallTimeout: new(time.Duration(0)),
			Budget: Budget{USD: 1.5}, MaxInterrupts: new(100000),
			Rules: []rules.Rule{secrets, {Effect: rules.Ask, Tool: "Bash"}},
			Answerer: answerer.Config{
				Kind: answerer.Persona, AgentName: "sonnet", Persona: "A careful lead.", Driver: known[0], Agent: sonnet, Timeout: 2 * time.Minute,
			},
			Checks: []check.Check{
				{Name: "vet", Command: "go vet", Exit: 1, Timeout: time.Minute},
				{File: "a", Text: check.Text{Contains: "x", Matches: "y+"}},
				{File: "b", Absent: true},
				{Message: true, Text: check.Text{Matches: "done"}},
				{Tool: "fetch", Max: new(0.0)},
				{Measure: "time", Max: new(120.0)},
				{Measure: "tokens", Min: new(1.0)},
				{Metric: "score", Min: new(-1.0)},
			},
		}, {
			ID: "case-2", Group: "case-2", Prompt: "Plain.", Agent: Agent{"sonnet", known[0], sonnet},
			Cwd: dir, Workspace: workspace.Here, Files: []workspace.File{data},
			Fixtures:   drivers.JSON(`[{"name":"port","value":8080},{"name":"zip","value":"01234"}]`),
			InheritEnv: true, StartTimeout: time.Minute, IdleTimeout: 10 * time.Minute, MaxInterrupts: new(100000),
			Rules: []rules.Rule{secrets}, Answerer: answerer.Config{Kind: answerer.Operator},
		}},
	})
}

func TestMissingFile(t *testing.T) {
	project(t)
	if _, err := Load("f.yaml", known, Overrides{}); !errors.Is(err, fs.ErrNotExist) || !strings.HasPrefix(err.Error(), "f.yaml: ") {
		t.Errorf("got %v", err)
	}
}

const matrix = `defaults: {prompt: p, agent: codex}
cases:
  - {id: fix, agent: [claude-code, codex], repeat: 2}
  - {id: one, agent: [cx]}
  - {id: again, repeat: 2}
  - {id: solo}
`

func TestExpansionAndSelection(t *testing.T) {
	project(t)
	for globs, want := range map[string]string{
		"":                 "fix/claude-code#1 fix/claude-code#2 fix/codex#1 fix/codex#2 one/cx again#1 again#2 solo",
		"fix":              "fix/claude-code#1 fix/claude-code#2 fix/codex#1 fix/codex#2",
		"fix/codex":        "fix/codex#1 fix/codex#2",
		"*x#2":             "fix/codex#2",
		"solo again#1 so*": "again#1 solo",
	} {
		s := mustLoad(t, matrix, Overrides{Cases: strings.Fields(globs)})
		runtest.Equal(t, "--case "+globs, ids(s), strings.Fields(want))
	}
	_, err := load("f.yaml", []byte(matrix), known, Overrides{Cases: []string{"solo", "agaim"}})
	if err == nil || err.Error() != `unknown --case "agaim"; did you mean "again"?` {
		t.Errorf("got %v", err)
	}
}

func TestDefaultWorkspaces(t *testing.T) {
	project(t)
	kinds := func() (all []workspace.Kind) {
		for _, c := range mustLoad(t, matrix, Overrides{Cases: []string{"fix/codex#1", "one", "again#1"}}).Cases {
			all = append(all, c.Workspace)
		}
		return all
	}
	runtest.Equal(t, "outside git", kinds(), []workspace.Kind{workspace.Copy, workspace.Here, workspace.Copy})
	if out, err := exec.Command("git", "init").CombinedOutput(); err != nil {
		if errors.Is(err, exec.ErrNotFound) && os.Getenv("FANLOFT_TEST_REQUIRE") == "" {
			t.Skip("git is not installed")
		}
		t.Fatalf("%v: %s", err, out)
	}
	runtest.Equal(t, "in git", kinds(), []workspace.Kind{workspace.Worktree, workspace.Here, workspace.Worktree})
}

func TestWarnsOnlyOfCasesThatCanMeet(t *testing.T) {
	project(t)
	warnings := mustLoad(t, matrix, Overrides{}).Warnings
	if len(warnings) != 1 || !strings.HasPrefix(warnings[0], "one/cx and solo share") || !strings.Contains(warnings[0], "worktree") {
		t.Errorf("got %q", warnings)
	}
	for _, o := range []Overrides{{Concurrency: 1}, {Workspace: "copy"}, {Cases: []string{"fix", "solo"}}} {
		runtest.Equal(t, "warnings", mustLoad(t, matrix, o).Warnings, nil)
	}
}

func TestModelAndEffortPrecedence(t *testing.T) {
	project(t)
	const text = `agents: {own: {driver: codex, model: entry, effort: high}}
defaults: {prompt: p, model: default, effort: low}
cases: [{agent: own}, {agent: codex}, {agent: claude-code}, {agent: own, model: case, effort: LOW}]`
	chosen := func(o Overrides) (all []string) {
		for _, c := range mustLoad(t, text, o).Cases {
			all = append(all, c.Agent.Config.Model+" "+c.Agent.Config.Effort)
		}
		return all
	}
	runtest.Equal(t, "file", chosen(Overrides{}), []string{"entry high", "default low", "default ", "case low"})
	runtest.Equal(t, "flag", chosen(Overrides{Model: "flag"}), []string{"flag high", "flag low", "flag ", "flag low"})
}

func TestFlagsBeatTheFile(t *testing.T) {
	project(t, "data/x", "")
	s := mustLoad(t, everyKey, Overrides{Concurrency: 2, Workspace: "empty", Answerer: "deny", Repeat: 2, Timeout: time.Second})
	c := s.Cases[0]
	runtest.Equal(t, "ids", ids(s), []string{"full#1", "full#2", "case-2#1", "case-2#2"})
	runtest.Equal(t, "settings", []any{s.Concurrency, c.Workspace, c.Answerer, c.Timeout},
		[]any{2, workspace.Empty, answerer.Config{Kind: answerer.Deny}, time.Second})

	persona := mustLoad(t, everyKey, Overrides{Answerer: "persona:codex"}).Cases[0].Answerer
	runtest.Equal(t, "persona", []any{persona.Driver, persona.Persona}, []any{known[1], "A careful lead."})
}

func TestScriptsAreFoundFromWhereTheyAreNamed(t *testing.T) {
	const script = "- default: {approved: true}\n"
	project(t, "flag.yaml", script, "sub/file.yaml", script,
		"sub/f.yaml", "answerer: {kind: scripted, file: file.yaml}\ncases: [{prompt: p, agent: codex}]")
	for _, flag := range []string{"", "scripted", "scripted:flag.yaml"} {
		s, err := Load("sub/f.yaml", known, Overrides{Answerer: flag})
		if err != nil || s.Cases[0].Answerer.Script == nil {
			t.Errorf("--answerer %q: no script: %v", flag, err)
		}
	}
}

func TestHostsMerge(t *testing.T) {
	dir := project(t, "up.sh", "")
	s := mustLoad(t, `host: {kind: e2b, api_key: k, template: base, setup_script: up.sh}
agents: {mine: {driver: subprocess, command: bin/agent}}
defaults: {prompt: p, agent: mine}
cases:
  - host: {template: big}
  - host: local
  - {agent: opencode, host: {kind: ssh, target: box, args: [-p, 22]}}
  - {agent: opencode, host: {kind: wrapper, command: [./wrap, a/b], shared_loopback: true}}`, Overrides{})
	for i, want := range []host.Config{
		{Kind: host.E2B, APIKey: "k", Template: "big", SetupScript: dir + "/up.sh"},
		{},
		{Kind: host.SSH, Target: "box", Args: []string{"-p", "22"}},
		{Kind: host.Wrapper, Command: []string{dir + "/wrap", "a/b"}, SharedLoopback: true},
	} {
		runtest.Equal(t, s.Cases[i].ID, s.Cases[i].Host, want)
	}
	runtest.Equal(t, "remote command", s.Cases[0].Agent.Config.Command, "./bin/agent")
	runtest.Equal(t, "local command", s.Cases[1].Agent.Config.Command, dir+"/bin/agent")
}

func TestAnchorsAndMergeKeys(t *testing.T) {
	project(t)
	s := mustLoad(t, `x-slow: &slow {timeout: 1h, agent: codex}
x-base: &base {<<: *slow, prompt: &text shared, model: m}
cases:
  - {timeout: 1s, <<: *base}
  - {<<: [{model: first}, *base], turns: [*text]}`, Overrides{})
	a, b := s.Cases[0], s.Cases[1]
	runtest.Equal(t, "own key wins", []any{a.Timeout, a.Prompt}, []any{time.Second, "shared"})
	runtest.Equal(t, "first merge wins", []any{b.Agent.Config.Model, b.Timeout, b.Turns}, []any{"first", time.Hour, []string{"shared"}})
}

func TestFromFlags(t *testing.T) {
	dir := project(t)
	s, err := Source{Agents: []string{"codex"}, Prompts: []string{"Fix the test!", "fix the test", "\x1b?"}, Program: []string{"./codex", "-v"}}.Plan(known)
	if err != nil {
		t.Fatal(err)
	}
	runtest.Equal(t, "ids", ids(s), strings.Fields(
		"fix-the-test/codex fix-the-test/codex-2 fix-the-test-2/codex fix-the-test-2/codex-2 case/codex case/codex-2"))
	runtest.Equal(t, "command", s.Cases[1].Agent, Agent{"codex-2", known[3], drivers.Config{Command: dir + "/codex", Args: []string{"-v"}}})

	for want, o := range map[string]Overrides{
		`effort for codex must be one of low, high, not "hgih"`:                {Effort: "hgih"},
		`--workspace must be one of here, worktree, copy, empty, not "there"`:  {Workspace: "there"},
		"file does not apply to the answerer deny":                             {Answerer: "deny:x"},
		"the concurrency, the repeat count and the timeout cannot be negative": {Repeat: -1},
		"a run holds at most 100000 cases, counting agents and repeats":        {Repeat: 1 << 30},
	} {
		if _, err := (Source{Agents: []string{"codex"}, Prompts: []string{"p"}, Overrides: o}).Plan(known); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestNewCase(t *testing.T) {
	project(t, "data/x", "")
	s := mustLoad(t, everyKey, Overrides{Repeat: 3, Answerer: "deny"})
	runtest.Equal(t, "names", s.AgentNames(), []string{"sonnet", "mine", "claude-code", "codex", "opencode"})
	if _, err := s.NewCase("x", "codx", " "); err == nil || strings.Count(err.Error(), "\n") != 1 {
		t.Errorf("want two mistakes, got %v", err)
	}
	c, err := s.NewCase("", "codex", "Say hi")
	if err != nil {
		t.Fatal(err)
	}
	runtest.Equal(t, "case", []any{c.ID, c.Workspace, *c.MaxInterrupts, len(c.Rules), c.Answerer.Kind},
		[]any{"say-hi", workspace.Here, 100000, 1, answerer.Deny})

	blank, err := Source{}.Plan(known)
	if err != nil {
		t.Fatal(err)
	}
	if c, err = blank.NewCase("a", "cx", "p"); err != nil || c.Agent.Driver != known[1] || len(blank.Cases) != 0 {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestCost(t *testing.T) {
	prices := Prices{"gpt-*": {Input: 1}, "gpt-5*": {Input: 2}, "*/free": {}, "big[1m]": {Input: 1, Output: 10, CacheRead: 100, CacheCreation: 1000}}
	usage := drivers.Usage{Input: 1e6, Output: 2e6, CacheRead: 3e6, CacheCreation: 4e6}
	for model, want := range map[string]float64{"gpt-4": 1, "gpt-5-mini": 2, "a/b/free": 0, "big[1m]": 4321} {
		if got, ok := prices.Cost(model, usage); !ok || got != want {
			t.Errorf("%s costs %v (%v), want %v", model, got, ok, want)
		}
	}
	if _, ok := prices.Cost("other", usage); ok {
		t.Error("an unknown model has a price")
	}
}

func TestTagsChooseCases(t *testing.T) {
	project(t)
	const file = "defaults: {agent: codex, prompt: p, tags: slow}\ncases: [{id: a, tags: [Smoke, api]}, {id: b, tags: api}, {id: c}]"
	runtest.Equal(t, "one", ids(mustLoad(t, file, Overrides{Tags: []string{"API"}})), []string{"a", "b"})
	runtest.Equal(t, "either", ids(mustLoad(t, file, Overrides{Tags: []string{"smoke", "slow"}})), []string{"a", "c"})
	runtest.Equal(t, "with --case", ids(mustLoad(t, file, Overrides{Tags: []string{"api"}, Cases: []string{"[bc]"}})), []string{"b"})
	_, err := load("f.yaml", []byte(file), known, Overrides{Tags: []string{"smok"}})
	runtest.Equal(t, "a slip", fmt.Sprint(err), `unknown --tag "smok"; did you mean "smoke"?`)
}

func TestPassRatesAndJudges(t *testing.T) {
	project(t)
	runtest.Equal(t, "one rate", mustLoad(t, sound+"pass_rate: 0.8", Overrides{}).PassRates, map[string]float64{"": 0.8})
	s := mustLoad(t, sound+`    checks: [{judge: Good?, agent: Big, files: a}]
pass_rate: {overall: 0.5, Big: 1}
agents: {Big: {driver: codex, model: big, env: {KEY: hush}}, codex: {pass_rate: 0}}`, Overrides{})
	runtest.Equal(t, "rates", s.PassRates, map[string]float64{"": 0.5, "Big": 1, "codex": 0})
	judge := s.Cases[0].Checks[0].Judge
	runtest.Equal(t, "judge", []any{judge.Threshold, judge.Files, judge.Agent.Config.Model}, []any{0.8, []string{"a"}, "big"})

	started, added := stored(s)
	t.Setenv("KEY", "today")
	back, _, err := must(Restore(started, known)).RestoreCase(added[0])
	runtest.Equal(t, "restored", []any{back.Checks[0].Judge.Agent.Config.Env["KEY"], strings.Contains(string(added[0].Spec), "hush"), err}, []any{"today", false, nil})
}
