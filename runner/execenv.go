package runner

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/runner/workspace"
)

// baseEnv is what an agent gets even with inherit_env: false.
var baseEnv = []string{"PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "LC_*"}

// An execEnv is where an attempt works. It is complete before the agent starts.
type execEnv struct {
	execTarget
	workspace workspace.Info
	remote    *host.Machine
	// folder is the case's own in the run's, and runDir that folder as the
	// agent's host has it.
	folder, runDir string
	scratch        string
	// needsTeardown is set once setup has begun.
	needsTeardown bool
	// users are the answerers that work here.
	users sync.WaitGroup
}

const artifactsFolder = "artifacts"

func (e *execEnv) locate(runDir string, j *job, c *state.Case) {
	if !j.resume || j.folder == "" {
		j.folder = filepath.Join(runDir, "cases", folderName(j.index, j.ID, c.Attempts))
	}
	e.folder, e.runDir, e.scratch, e.workspace = j.folder, j.folder, filepath.Join(j.folder, "persona"), workspace.Info(c.Workspace)
}

// prepare makes the workspace, takes it to the host and runs the setup there.
func (a *attempt) prepare() error {
	e, r := &a.exec, a.r
	folders := []string{filepath.Join(e.folder, artifactsFolder)}
	if a.Answerer.Driver != nil {
		folders = append(folders, e.scratch)
	}
	for _, folder := range folders {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			r.note(a.index, &drivers.Notice{Warning: true, Text: "the case has no folder for artifacts: " + err.Error()})
		}
	}
	isNew := e.workspace.Dir == ""
	if isNew {
		info, err := r.workspaces.Prepare(a.ctx, a.ID, a.Workspace, a.Cwd, a.Files)
		if err != nil {
			return fmt.Errorf("cannot make the workspace: %w", err)
		}
		a.moveTo(info)
	}
	e.execTarget = execTarget{host: r.local, dir: e.workspace.Dir}
	if a.Host.Kind != host.Local {
		if err := a.upload(); err != nil {
			return fmt.Errorf("cannot use the %s host: %w", a.Host.Kind, err)
		}
	} else if !a.InheritEnv {
		e.host = r.options.Local(narrowEnviron(&a.Case))
	}
	e.env = append(e.env, fixtureVariables(&a.Case)...)

	e.needsTeardown = true
	if err := r.setUp(a.ctx, a.index, a.commandTarget(), a.Setup); err != nil {
		return err
	}
	if len(a.Setup) > 0 {
		if err := e.pullWorkspace(a.ctx); err != nil {
			return err
		}
	}
	// What setup did is not the agent's doing.
	switch {
	case !isNew:
		a.updateWorkspace(a.ctx, r.workspaces.BeginTurn)
	case len(a.Setup) > 0:
		a.updateWorkspace(a.ctx, r.workspaces.Begin)
	}
	return nil
}

func (a *attempt) moveTo(info workspace.Info) {
	if info != a.exec.workspace {
		a.exec.workspace = info
		a.r.note(a.index, &journal.WorkspaceReady{Workspace: journal.Workspace(info)})
	}
}

// upload takes the case's folders to its host. Of our environment, only what
// the case names goes along.
func (a *attempt) upload() error {
	e := &a.exec
	machine, err := host.Open(a.ctx, a.Host, a.r.local, func(text string) { a.r.note(a.index, &drivers.Notice{Text: text}) })
	if err != nil {
		return err
	}
	e.remote, e.runDir = machine, path.Join(machine.Dir(), "run")
	inside, _ := filepath.Rel(e.workspace.Root, e.workspace.Dir)
	e.execTarget = execTarget{host: machine, dir: path.Join(e.remoteRoot(), inside), env: environOf(a.PassEnv)}
	if err := machine.Push(a.ctx, e.folder, e.runDir); err != nil {
		return err
	}
	return machine.Push(a.ctx, e.workspace.Root, e.remoteRoot())
}

func (e *execEnv) remoteRoot() string { return path.Join(e.remote.Dir(), "workspace") }

// download fetches what changed on a remote host.
func (e *execEnv) download(ctx context.Context) error {
	if e.remote == nil || !e.needsTeardown {
		return nil
	}
	if err := e.remote.Pull(ctx, e.remoteRoot(), e.workspace.Root); err != nil {
		return err
	}
	return e.remote.Pull(ctx, e.runDir, e.folder)
}

// commandTarget is where setup, teardown and checks run, with their own variables added.
func (a *attempt) commandTarget() execTarget {
	at := a.exec.execTarget
	at.env = slices.Concat(at.env, commandVariables(a.ID, a.exec.runDir))
	return at
}

func commandVariables(id, folder string) []string {
	return []string{"LUX_CASE_ID=" + id, "LUX_ARTIFACTS_DIR=" + path.Join(folder, artifactsFolder)}
}

func fixtureVariables(c *suite.Case) []string {
	if c.Fixtures == nil {
		return nil
	}
	return []string{"LUX_FIXTURE_VALUES=" + string(c.Fixtures)}
}

// narrowEnviron is all that a case with inherit_env: false gets of our variables.
func narrowEnviron(c *suite.Case) []string {
	return environOf(slices.Concat(baseEnv, c.Agent.Driver.Describe().Env, c.PassEnv))
}

func (e *execEnv) spec(c *suite.Case) drivers.Spec {
	spec := drivers.Spec{
		Config: c.Agent.Config, CaseID: c.ID, Prompt: c.Prompt, Fixtures: c.Fixtures,
		Host: e.host, Dir: e.dir, RunDir: e.runDir, ArtifactsDir: path.Join(e.runDir, artifactsFolder),
	}
	spec.Env = map[string]string{}
	for _, entry := range e.env {
		name, value, _ := strings.Cut(entry, "=")
		spec.Env[name] = value
	}
	maps.Copy(spec.Env, c.Agent.Config.Env)
	return spec
}

// environOf returns our variables that have those names; * matches any text.
func environOf(names []string) []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		variable, _, _ := strings.Cut(entry, "=")
		return !slices.ContainsFunc(names, func(name string) bool {
			matches, _ := path.Match(name, variable)
			return matches
		})
	})
}
