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
	"github.com/fanloft/fanloft/drivers/subprocess"
	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/ui/internal/demo"
)

// The test binary stands in for fanloft as the demo's agent.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "demo-agent" {
		os.Setenv("FANLOFT_DEMO_SPEED", "1000")
		os.Setenv("GORACE", "atexit_sleep_ms=0")
		os.Exit(m.Run())
	}
	if err := demo.Agent(os.Args[2:], os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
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
	self, err := os.Executable()
	must(t, err)
	plan, cleanUp, err := demo.Suite([]drivers.Driver{subprocess.Driver{}}, self, o)
	must(t, err)
	defer cleanUp()

	p := &performance{said: map[string]string{}}
	r, err := runner.Start(plan, runner.Options{
		RunsDir: t.TempDir(), ConfigDir: t.TempDir(), Local: host.NewLocal, Operator: answer != nil, Observe: p.observe,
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
			if spent := agent.Tally; agent.Model != "scripted" || spent.Usage.CacheRead == 0 || spent.USD == 0 {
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

func TestLeavesNothingBehind(t *testing.T) {
	for _, o := range []suite.Overrides{{}, {Cases: []string{"no-such-case"}}} {
		temp := t.TempDir()
		t.Setenv("TMPDIR", temp)
		const self = `/a folder/"naïve": #1\fanloft`
		plan, cleanUp, err := demo.Suite([]drivers.Driver{subprocess.Driver{}}, self, o)
		if equal(t, err == nil, o.Cases == nil); err == nil {
			equal(t, plan.Cases[0].Agent.Config.Command, self)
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
	self, err := os.Executable()
	must(t, err)
	plan, err := suite.Source{
		Prompts: []string{"go"}, Program: []string{self, "demo-agent", "cache-ttl"}, Overrides: suite.Overrides{Answerer: "approve"},
	}.Plan([]drivers.Driver{subprocess.Driver{}})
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
