package drivertest

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fanloft/fanloft/drivers"
)

// MainMarker is where every script begins.
const MainMarker = "@@main"

// A Subject is a driver, the program that it drives, and where that runs.
type Subject struct {
	Driver drivers.Driver
	Agent  Agent
	Host   drivers.Host
	// Dir makes an empty workspace on the host. By default that is a temporary
	// folder of this machine.
	Dir func(testing.TB) string
	// Adjust, if set, has the last word on each session's spec.
	Adjust func(*drivers.Spec)
}

// A Run is a session that follows a script.
type Run struct {
	drivers.Session
	*Sink
	// Model is nil for a stand-in and for a tape.
	Model *Model
	Spec  drivers.Spec

	t       testing.TB
	script  Script
	host    *watchedHost
	settled int // how many events Next has looked at
}

// Start begins a session whose prompt is [MainMarker]. It is closed when the
// test ends, and its events are logged if the test has failed.
func Start(t testing.TB, subject Subject, script Script) *Run {
	t.Helper()
	return prepare(t, subject, script).launch(subject)
}

func newRun(t testing.TB, host drivers.Host, script Script) *Run {
	r := &Run{Sink: &Sink{}, t: t, script: script, host: &watchedHost{Host: host}}
	r.Spec = drivers.Spec{CaseID: "story", Prompt: MainMarker, Host: r.host}
	return r
}

func prepare(t testing.TB, subject Subject, script Script) *Run {
	t.Helper()
	r := newRun(t, subject.Host, script)
	if subject.Agent.Play != nil {
		Require(t, subject.Agent.Program)
		r.Spec.Config = subject.Agent.Play(script)
	} else {
		r.Model = NewModel(t, script)
		r.Spec.Config = subject.Agent.Offline(t, r.Model.URL, TempDir(t))
	}
	dir := TempDir
	if subject.Dir != nil {
		dir = subject.Dir
	}
	r.Spec.Dir, r.Spec.RunDir, r.Spec.ArtifactsDir = dir(t), dir(t), dir(t)
	return r
}

func (r *Run) launch(subject Subject) *Run {
	t := r.t
	t.Helper()
	if subject.Adjust != nil {
		subject.Adjust(&r.Spec)
	}

	session, err := subject.Driver.Start(t.Context(), r.Spec, r.Sink)
	must(t, err)
	r.Session = session
	t.Cleanup(func() {
		session.Close()
		if t.Failed() {
			t.Logf("events:\n%s", r.Sink)
		}
	})
	return r
}

// TempDir is t.TempDir by its real path, which is the one that agents report.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

// Next waits for a prompt that it has not returned before. It returns nil when
// a Done comes first.
func (r *Run) Next() (agentID string, prompt *drivers.Prompt) {
	r.t.Helper()
	r.Until(r.t, "a prompt or the end of the turn", func() bool {
		for _, event := range r.Events()[r.settled:] {
			r.settled++
			switch body := event.Body.(type) {
			case *drivers.Prompt:
				agentID, prompt = event.Agent, body
				return true
			case *drivers.Done:
				return true
			}
		}
		return false
	})
	return agentID, prompt
}

// Finish answers each prompt as decide says, until the next Done.
func (r *Run) Finish(decide func(agentID string, prompt *drivers.Prompt) drivers.Answer) {
	r.t.Helper()
	for agentID, prompt := r.Next(); prompt != nil; agentID, prompt = r.Next() {
		must(r.t, r.Answer(prompt.ID, decide(agentID, prompt)))
	}
}

// ApproveAll is an argument for [Run.Finish].
func ApproveAll(string, *drivers.Prompt) drivers.Answer {
	return drivers.Answer{Outcome: drivers.Approved}
}

// Exists reports whether the workspace has that file. It asks the host, since
// the workspace need not be on this machine.
func (r *Run) Exists(name string) bool {
	r.t.Helper()
	process, err := r.host.Host.Start(r.t.Context(), drivers.Command{Program: "test", Args: []string{"-e", name}, Dir: r.Spec.Dir})
	must(r.t, err)
	defer process.Stdin().Close()
	_, err = io.Copy(io.Discard, io.MultiReader(process.Stdout(), process.Stderr()))
	exit := process.Wait()
	must(r.t, cmp.Or(err, exit.Lost))
	if !exit.Success() && exit.Code != 1 {
		r.t.Fatalf("cannot look for %s: %s", name, exit)
	}
	return exit.Success()
}

// Kill ends the agent's processes behind the driver's back.
func (r *Run) Kill() {
	for _, process := range r.host.started() {
		process.Stop(0)
	}
}

// heard reports whether text reached the model, or else the stand-in.
func (r *Run) heard(text string) bool {
	if r.Model != nil {
		return r.Model.Heard(text)
	}
	return slices.ContainsFunc(All[*drivers.ToolResult](r.Sink), func(result *drivers.ToolResult) bool {
		return strings.Contains(result.Text, text)
	})
}

// billed is what a marker's turns have cost. A stand-in takes each turn once.
func (r *Run) billed(marker string) (sum drivers.Usage) {
	if r.Model != nil {
		return r.Model.Billed(marker)
	}
	for _, turn := range r.script[marker] {
		sum = sum.Plus(turn.Usage)
	}
	return sum
}

// workspaceProcesses lists this machine's processes that work in the workspace. That
// does not rely on the host, but needs Linux.
func (r *Run) workspaceProcesses() []string {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	return slices.DeleteFunc(links, func(link string) bool {
		dir, _ := os.Readlink(link)
		return dir != r.Spec.Dir
	})
}

// A watchedHost remembers the processes that it has started.
type watchedHost struct {
	drivers.Host

	mu        sync.Mutex
	processes []drivers.Process
}

func (h *watchedHost) Start(ctx context.Context, command drivers.Command) (drivers.Process, error) {
	process, err := h.Host.Start(ctx, command)
	if err == nil {
		h.mu.Lock()
		h.processes = append(h.processes, process)
		h.mu.Unlock()
	}
	return process, err
}

func (h *watchedHost) started() []drivers.Process {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.processes)
}
