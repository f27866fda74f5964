package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

type adjustment = func(*drivers.Spec)

var (
	agent    = dt.ClaudeCode
	approved = drivers.Answer{Outcome: drivers.Approved}
	forever  = make(chan struct{})
)

func subject(adjustments ...adjustment) dt.Subject {
	return dt.Subject{Driver: Driver{}, Agent: agent, Host: host.NewLocal(dt.Environ()), Adjust: func(spec *drivers.Spec) {
		spec.Options = map[string]string{}
		for _, adjust := range adjustments {
			adjust(spec)
		}
	}}
}

func start(t *testing.T, script dt.Script, adjustments ...adjustment) *dt.Run {
	t.Helper()
	return dt.Start(t, subject(adjustments...), script)
}

// oldest runs the oldest CLI that the driver is tested with.
func oldest(t *testing.T) adjustment {
	modules := os.Getenv("FANLOFT_OLD_AGENTS")
	if modules == "" {
		dt.Unavailable(t, "FANLOFT_OLD_AGENTS is not set")
	}
	program := dt.Require(t, filepath.Join(modules, "node_modules", ".bin", "claude"))
	return func(s *drivers.Spec) { s.Command = program }
}

// onBothVersions runs a story that must hold on the oldest CLI too.
func onBothVersions(t *testing.T, story func(t *testing.T, version adjustment)) {
	t.Run("pinned", func(t *testing.T) { story(t, func(*drivers.Spec) {}) })
	t.Run("oldest", func(t *testing.T) { story(t, oldest(t)) })
}

func keepOpen(s *drivers.Spec) { s.KeepOpen = true }

func option(name, value string) adjustment { return func(s *drivers.Spec) { s.Options[name] = value } }
func env(name, value string) adjustment    { return func(s *drivers.Spec) { s.Env[name] = value } }

// file puts a file into the workspace.
func file(t *testing.T, name, content string) adjustment {
	return func(s *drivers.Spec) {
		path := filepath.Join(s.Dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(content), 0o600))
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func tokens(n int64) drivers.Usage {
	return drivers.Usage{Input: 100 * n, Output: 10 * n, CacheRead: 7 * n, CacheCreation: 3 * n}
}

func says(text string, n int64) dt.Turn { return dt.Turn{Text: text, Usage: tokens(n)} }
func calls(n int64, tools ...dt.Tool) dt.Turn {
	return dt.Turn{Tools: tools, Usage: tokens(n)}
}
func touch(name string) dt.Tool { return agent.Shell("touch " + name) }

func inBackground(tool dt.Tool) dt.Tool {
	tool.Input.(dt.Object)["run_in_background"] = true
	return tool
}

func nextPrompt(t *testing.T, r *dt.Run) (string, *drivers.Prompt) {
	t.Helper()
	agentID, prompt := r.Next()
	if prompt == nil {
		t.Fatal("done, want a prompt")
	}
	return agentID, prompt
}

func awaitDone(t *testing.T, r *dt.Run) *drivers.Done {
	t.Helper()
	if _, prompt := r.Next(); prompt != nil {
		t.Fatalf("got %+v, want done", prompt)
	}
	for _, unknown := range dt.All[*drivers.Unknown](r.Sink) {
		t.Errorf("the CLI said something unknown: %s %s", unknown.Name, unknown.Payload)
	}
	return last(t, dt.All[*drivers.Done](r.Sink))
}

func awaitResult(t *testing.T, r *dt.Run) {
	t.Helper()
	r.Until(t, "a result", func() bool { return strings.Contains(strings.Join(r.Traffic(), ""), `"type":"result"`) })
}

// killIdle kills the CLI between turns, and waits for the driver to notice.
func killIdle(t *testing.T, r *dt.Run) {
	t.Helper()
	r.Kill()
	s := r.Session.(*session)
	r.Until(t, "the driver to notice", func() (gone bool) { must(t, s.enter(func() { gone = s.cli == nil })); return gone })
}

// resume runs a new session on r's conversation, to its end.
func resume(t *testing.T, r *dt.Run, prompt string) *dt.Sink {
	t.Helper()
	spec, sink := r.Spec, &dt.Sink{}
	spec.Prompt, spec.Resume = prompt, identity(r.Sink).Session
	session, err := Driver{}.Start(t.Context(), spec, sink)
	must(t, err)
	defer session.Close()
	dt.Await[*drivers.Done](t, sink)
	return sink
}

// identity merges what the main agent has said about itself.
func identity(sink *dt.Sink) (all drivers.Identity) {
	for _, id := range dt.Of[*drivers.Identity](sink, drivers.Main) {
		_ = jsonx.Decode(jsonx.Encode(id), &all) // empty fields are not encoded
	}
	return all
}

func last[T any](t *testing.T, all []T) T {
	t.Helper()
	if len(all) == 0 {
		t.Fatalf("no %T", *new(T))
	}
	return all[len(all)-1]
}

func noticed(sink *dt.Sink, text string) bool {
	return slices.ContainsFunc(dt.All[*drivers.Notice](sink), func(n *drivers.Notice) bool { return strings.Contains(n.Text, text) })
}

func wasBusy(sink *dt.Sink, text string) bool {
	return slices.ContainsFunc(dt.All[*drivers.Activity](sink), func(a *drivers.Activity) bool { return a.Text == text })
}

func wantFiles(t *testing.T, r *dt.Run, files map[string]bool) {
	t.Helper()
	for name, want := range files {
		if r.Exists(name) != want {
			t.Errorf("%s exists: %t, want %t", name, !want, want)
		}
	}
}

func wantHeard(t *testing.T, r *dt.Run, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !r.Model.Heard(text) {
			t.Errorf("the model never heard %q", text)
		}
	}
}

func wantTotals(t *testing.T, sink *dt.Sink, billed drivers.Usage) *drivers.Totals {
	t.Helper()
	totals := last(t, dt.All[*drivers.Totals](sink))
	if *totals.Usage != billed || totals.Cost.USD <= 0 || !totals.Cost.Estimate {
		t.Errorf("the totals are %+v at %+v, want %+v and an estimate", *totals.Usage, *totals.Cost, billed)
	}
	return totals
}

// residents counts the processes that work in the workspace.
func residents(t *testing.T, r *dt.Run) (n int) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	if len(links) == 0 {
		t.Skip("needs /proc")
	}
	for _, link := range links {
		if dir, _ := os.Readlink(link); dir == r.Spec.Dir {
			n++
		}
	}
	return n
}
