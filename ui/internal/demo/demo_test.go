package demo_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/ui/internal/demo"
)

func TestMain(m *testing.M) {
	os.Setenv("FANLOFT_DEMO_SPEED", "1000")
	os.Exit(m.Run())
}

// An operator answers a prompt. With none, the run is headless.
type operator func(*drivers.Prompt) drivers.Answer

// A performance is a demo that has ended.
type performance struct {
	*state.Run
	// said has each case's messages, and asked every prompt as "case › agent: request".
	said  map[string]string
	asked []string
}

func perform(t *testing.T, o suite.Overrides, answer operator) *performance {
	t.Helper()
	plan, cleanUp, err := demo.Suite(nil, o)
	must(t, err)
	defer cleanUp()
	return play(t, plan, answer)
}

// play carries a plan out. With commands it is a conversation, which takes one at the end of each turn.
func play(t *testing.T, plan *suite.Suite, answer operator, commands ...api.Command) *performance {
	t.Helper()
	p := &performance{said: map[string]string{}}
	r, err := runner.Start(plan, runner.Options{
		RunsDir: t.TempDir(), ConfigDir: t.TempDir(), Local: host.NewLocal, Operator: answer != nil, Observe: p.observe,
		Conversation: len(commands) > 0,
	})
	must(t, err)
	defer r.Close()
	c := client.New(r)
	defer c.Close()
	for {
		select {
		case <-r.Idle():
			return p
		case <-c.Changed():
		}
		c.Advance()
		for _, prompt := range r.Summary().Prompts {
			_, err := r.Do(t.Context(), api.Answer{Prompt: prompt.N, Answer: answer(prompt.Prompt)})
			must(t, err)
		}
		if len(r.Summary().Turns) > 0 {
			if len(commands) == 0 {
				return p
			}
			_, err := r.Do(t.Context(), commands[0])
			must(t, err)
			commands = commands[1:]
		}
	}
}

func (p *performance) observe(run *state.Run, record *journal.Record) {
	p.Run = run
	c := run.Case(record.Case)
	switch body := record.Body.(type) {
	case *drivers.Message:
		p.said[c.ID] += body.Text + "\n"
	case *journal.Asked:
		path := []string{c.ID}
		for _, agent := range c.AgentByID(record.Agent).Path() {
			path = append(path, agent.Name)
		}
		request := string(body.Prompt.Type)
		if call := body.Prompt.Call; call != nil {
			request = call.Action.Command + strings.Join(call.Action.Touched(), " ")
		}
		p.asked = append(p.asked, fmt.Sprintf("%s: %s (%s)", strings.Join(path, " › "), request, body.For))
	}
}

func (p *performance) file(t *testing.T, caseID, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(p.named(caseID).Workspace.Dir, path))
	must(t, err)
	return string(content)
}

func (p *performance) named(id string) *state.Case {
	return p.Cases[slices.IndexFunc(p.Cases, func(c *state.Case) bool { return c.ID == id })]
}

func (p *performance) outcomes() string {
	var outcomes []string
	for _, c := range p.Cases {
		outcomes = append(outcomes, fmt.Sprintf("%s %s %t", c.ID, c.Status, c.Passed()))
	}
	return strings.Join(outcomes, ", ")
}

func agreeable(prompt *drivers.Prompt) drivers.Answer {
	if prompt.Type == drivers.Ask {
		return drivers.Answer{Outcome: drivers.Answered, Replies: [][]string{{prompt.Questions[0].Choices[2].Label}}}
	}
	return drivers.Answer{Outcome: drivers.Approved}
}

func TestWithEverythingApproved(t *testing.T) {
	p := perform(t, suite.Overrides{}, agreeable)

	equal(t, p.outcomes(), "fix-retry done true, audit done true, cache-ttl done true, tidy done true, changelog failed false")
	equal(t, strings.Join(slices.Sorted(slices.Values(p.asked)), "\n"), strings.Join([]string{
		"audit › review › cache: staticcheck ./... (operator)",
		"audit › review › fetch: staticcheck ./... (operator)",
		"cache-ttl: ask (operator)",
		"cache-ttl: internal/cache/cache.go (rule)",
		"fix-retry › explore › run-tests: go clean -testcache && go test ./internal/fetch (operator)",
		"fix-retry: go test ./... (rule)",
		"fix-retry: internal/fetch/retry.go (operator)",
		"tidy: rm -rf dist tmp (operator)",
	}, "\n"))
	contains(t, p.file(t, "cache-ttl", "internal/cache/cache.go"), "const lifetime = 24 * time.Hour\n")
	contains(t, p.named("changelog").Stderr, "401 Unauthorized")
	for _, c := range p.Cases {
		for _, agent := range c.Agents {
			if spent := agent.Tally; agent.Model != "demo-large" || spent.Usage.CacheRead == 0 || spent.USD == 0 {
				t.Errorf("%s › %s has the model %q and spent %+v", c.ID, agent.Name, agent.Model, spent)
			}
		}
	}
}

func TestEndsWithNobodyThere(t *testing.T) {
	p := perform(t, suite.Overrides{}, nil)

	equal(t, p.outcomes(), "fix-retry done false, audit done true, cache-ttl done true, tidy done true, changelog failed false")
	contains(t, p.said["fix-retry"], "still fails")
	contains(t, p.said["cache-ttl"], "**15 minutes**")
}

func TestActsOnTheAnswer(t *testing.T) {
	const success = "are gone"
	for name, test := range map[string]struct {
		answer drivers.Answer
		want   string
	}{
		"approved": {drivers.Answer{Outcome: drivers.Approved}, success},
		"denied":   {drivers.Answer{Outcome: drivers.Denied}, "denied"},
		"a reason": {drivers.Answer{Outcome: drivers.Denied, Reason: "keep tmp"}, "> keep tmp"},
		"edited":   {drivers.Answer{Outcome: drivers.Approved, Command: "rm Makefile"}, "```sh\nrm Makefile\n```"},
	} {
		t.Run(name, func(t *testing.T) {
			p := perform(t, suite.Overrides{Cases: []string{"tidy"}}, func(*drivers.Prompt) drivers.Answer { return test.answer })
			contains(t, p.said["tidy"], test.want)
			equal(t, strings.Contains(p.said["tidy"], success), test.want == success)
			contains(t, p.file(t, "tidy", "Makefile"), "go build") // no command is run
		})
	}
}

func TestRepeatsKeepTheirStory(t *testing.T) {
	p := perform(t, suite.Overrides{Cases: []string{"tidy"}, Repeat: 2}, agreeable)
	contains(t, p.said["tidy#2"], "are gone")
}

// The output of commands is written out, so it could drift from the project.
func TestTheBugAndItsFixAreReal(t *testing.T) {
	goTool := drivertest.Require(t, "go")
	p := perform(t, suite.Overrides{Cases: []string{"fix-retry", "tidy"}}, agreeable)
	for id, want := range map[string]string{"tidy": "retry_test.go:15: tried 2 times, want 3", "fix-retry": "ok  "} {
		test := exec.Command(goTool, "test", "retry.go", "retry_test.go")
		test.Dir = filepath.Join(p.named(id).Workspace.Dir, "internal", "fetch")
		output, _ := test.CombinedOutput()
		contains(t, string(output), want)
	}
}

func TestTheConversation(t *testing.T) {
	goTool := drivertest.Require(t, "go")
	plan, err := demo.Conversation(t.TempDir())
	must(t, err)
	acceptEdits := func(*drivers.Prompt) drivers.Answer {
		return drivers.Answer{Outcome: drivers.Approved, AcceptEdits: true}
	}
	id := plan.Cases[0].ID
	p := play(t, plan, acceptEdits, api.Send{Case: id, Text: "Yes"}, api.RunCommand{Case: id, Name: "compact"}, api.Send{Case: id, Text: "More"})

	equal(t, strings.ReplaceAll(strings.Join(p.asked, "\n"), id+": ", ""),
		"go test -race ./internal/cache (rule)\ninternal/cache/cache.go (operator)\ngo test -race ./internal/cache (rule)")
	contains(t, p.said[id], "The race is gone")
	contains(t, p.said[id], "have no script for this")
	contains(t, p.file(t, id, "CHANGELOG.md"), "safe for concurrent use")
	equal(t, strings.Count(p.file(t, id, "internal/cache/cache.go"), "c.mu.Lock()"), 2)
	test := exec.Command(goTool, "test", "cache.go", "cache_test.go")
	test.Dir = filepath.Join(p.named(id).Workspace.Dir, "internal", "cache")
	output, _ := test.CombinedOutput()
	contains(t, string(output), "ok  ")
}

func TestLeavesNothingBehind(t *testing.T) {
	for _, o := range []suite.Overrides{{}, {Cases: []string{"no-such-case"}}} {
		temp := t.TempDir()
		t.Setenv("TMPDIR", temp)
		_, cleanUp, err := demo.Suite(nil, o)
		if equal(t, err == nil, o.Cases == nil); err == nil {
			cleanUp()
		}
		left, err := os.ReadDir(temp)
		must(t, err)
		equal(t, len(left), 0)
	}
}

func TestOutsideItsProjectTheAgentChangesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	const path, theirs = "internal/cache/cache.go", "package cache\n"
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(theirs), 0o600))
	plan, err := suite.Source{
		Agents: []string{"scripted"}, Prompts: []string{"cache-ttl"}, Overrides: suite.Overrides{Answerer: "approve"},
	}.Plan([]drivers.Driver{demo.Driver{}})
	must(t, err)
	r, err := runner.Start(plan, runner.Options{RunsDir: t.TempDir(), ConfigDir: t.TempDir(), Local: host.NewLocal})
	must(t, err)
	<-r.Idle()

	equal(t, r.Close().Cases[0].Main().Failures, 1)
	content, err := os.ReadFile(path)
	must(t, err)
	equal(t, string(content), theirs)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%v\nwant:\n%v", got, want)
	}
}

func contains(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q is not in:\n%s", want, text)
	}
}
