// Package screentest lets a test sit at fanloft's keyboard. It runs the real
// binary on an emulated screen, and the test plays the agents as well:
//
//	op := screentest.NewProject(t, "cases: [{id: fix}]").Start("run")
//	agent := op.Agent("fix")
//	request := agent.AsksToRun("make")
//	op.See("$ make").Answer("y")
//	request.Approved()
//
// Fanloft tells meant keys from stray ones by the clock, and a busy machine can
// bunch keys up. So a story waits for the effect of one key before it presses
// the next, and the pauses that a person would make count from then.
package screentest

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/fanloft/fanloft/drivers/drivertest"
)

var binary string

// Main builds fanloft, with the race detector if the tests have it, and runs them.
func Main(m *testing.M) {
	// Stories mostly wait, so more can run at once than there are cores.
	_ = flag.Set("test.parallel", "8")
	flag.DurationVar(&patience, "patience", patience, "how long a step of a story may take")
	dir, err := os.MkdirTemp("", "fanloft-stories-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)

	binary = filepath.Join(dir, "fanloft")
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	build := exec.Command("go", "build", fmt.Sprint("-race=", race), "-buildvcs=false", "-o", binary, "github.com/fanloft/fanloft")
	if output, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("cannot build fanloft: %v\n%s", err, output))
	}
	m.Run()
}

// A Project is a folder with a case file, and a user who has never run fanloft.
type Project struct {
	// Dir is where fanloft starts, and Home has the runs and the user's config.
	Dir, Home string
	// Env is all of fanloft's environment.
	Env []string
	// Terminal is what the next [Project.Start] opens.
	Terminal Terminal

	t *testing.T
}

// puppets makes the test the agent of every case that names no other.
const puppets = `
defaults: {agent: puppet, prompt: Do the work., idle_timeout: 0}
agents:
  puppet: &puppet {driver: subprocess, command: sh, args: [%q]}
  rival: *puppet
`

// NewProject writes a case file whose cases are played by the test, as the agent
// puppet or rival; see [Project.Agent]. Without cases, there is no file.
func NewProject(t *testing.T, cases string) *Project {
	t.Helper()
	root := drivertest.TempDir(t)
	p := &Project{Dir: filepath.Join(root, "project"), Home: filepath.Join(root, "home"), Terminal: Terminal{Width: 110, Height: 30}, t: t}
	p.Env = []string{
		"PATH=" + filepath.Join(p.Home, "bin") + ":" + filepath.Dir(binary) + ":" + os.Getenv("PATH"),
		"TERM=xterm-256color", "LANG=C.UTF-8", "HOME=" + p.Home, "TMPDIR=" + root,
		"FANLOFT_RUNS_DIR=" + filepath.Join(p.Home, "runs"), "FANLOFT_CONFIG_DIR=" + p.Home,
		"CLAUDE_CONFIG_DIR=" + filepath.Join(p.Home, ".claude"), "CODEX_HOME=" + filepath.Join(p.Home, ".codex"),
		"GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(root, "race"),
	}
	p.must(os.Mkdir(p.Dir, 0o700))
	p.Install("puppet", puppetScript)
	if cases != "" {
		p.Write("fanloft.yaml", cases+fmt.Sprintf(puppets, filepath.Join(p.Home, "bin", "puppet")))
	}
	t.Cleanup(func() {
		// A run can outlive the terminal that started it.
		if output, err := p.Command("fanloft", "stop", "--all").CombinedOutput(); err != nil && p.Exists(p.Dir) {
			t.Errorf("cannot stop the runs that are left: %v\n%s", err, output)
		}
		// One that was ending by itself may still be writing its last file.
		p.Until("the runs to be removed", func() bool { return os.RemoveAll(filepath.Join(p.Home, "runs")) == nil })
		reports, _ := filepath.Glob(filepath.Join(root, "race.*"))
		for _, report := range reports {
			t.Error(p.Read(report))
		}
	})
	return p
}

func (p *Project) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.Dir, name)
}

// Write makes a file, in the project's folder unless its name is absolute.
func (p *Project) Write(name, content string) {
	p.t.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o700))
	p.must(os.WriteFile(p.path(name), []byte(content), 0o600))
}

// Read returns a file's content, or "" if there is none.
func (p *Project) Read(name string) string {
	content, _ := os.ReadFile(p.path(name))
	return string(content)
}

// Exists reports whether there is such a file.
func (p *Project) Exists(name string) bool {
	_, err := os.Lstat(p.path(name))
	return err == nil
}

// Configure writes the user's config.
func (p *Project) Configure(yaml string) { p.Write(filepath.Join(p.Home, "config.yaml"), yaml) }

// Install puts a shell script on the PATH.
func (p *Project) Install(name, script string) {
	p.t.Helper()
	p.must(os.MkdirAll(filepath.Join(p.Home, "bin"), 0o700))
	// A file that this process has open for writing could not be run while
	// another story is between fork and exec.
	p.Output("sh", "-c", `printf '#!/bin/sh\n%s\n' "$1" >"$2" && chmod +x "$2"`, "sh", script, filepath.Join(p.Home, "bin", name))
}

// Command prepares a program, which may be fanloft, to run in the project.
func (p *Project) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(cmp.Or(map[string]string{"fanloft": binary}[program], program), args...)
	cmd.Dir, cmd.Env = p.Dir, p.Env
	return cmd
}

// Output runs a program that must succeed, with no terminal.
func (p *Project) Output(program string, args ...string) string {
	p.t.Helper()
	output, err := p.Command(program, args...).CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

func (p *Project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}
