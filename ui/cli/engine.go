package cli

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers/builtin"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/host/proc"
	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/rerun"
	"github.com/fanloft/fanloft/runner/server"
	"github.com/fanloft/fanloft/runner/settings"
	"github.com/fanloft/fanloft/runner/socket"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/store"
	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/runner/watch"
	"github.com/fanloft/fanloft/ui/internal/demo"
	"github.com/fanloft/fanloft/ui/report"
)

const (
	engineCommand   = "__engine"
	watchdogCommand = "__watchdog"
	// engineSocket is the descriptor on which an engine is connected to whoever started it.
	engineSocket = 3
)

func startWatchdog() (*host.Watchdog, error) {
	watchdog, err := host.StartWatchdog(watchdogCommand)
	if err != nil {
		return nil, fmt.Errorf("cannot start the watchdog that cleans up after a crash: %w", err)
	}
	return watchdog, nil
}

func runWatchdog([]string) error {
	host.Watch(os.Stdin)
	return nil
}

// An engineSpec says what an engine is to run. It travels as JSON to one that
// has a process of its own.
type engineSpec struct {
	RunsDir string
	// Reopen is the folder of a stored run to take up. Without it the run is the
	// demo, or else comes from Source, with no cases but Only if that is set.
	Reopen string
	Demo   bool
	Source suite.Source
	Only   map[string]bool `json:",omitzero"`

	// Owned is set if the run ends with the command that started it, and Detached
	// if that command does not stay to watch it.
	Owned, Detached bool
	FailFast        bool
	JUnit           string
	// RerunOn has the globs of the files whose changes restart the run.
	RerunOn []string
	// NameByPath is set if other commands will not find the run by its id.
	NameByPath bool
}

// An engine is a runner with all that its process needs around it.
type engine struct {
	*runner.Runner
	spec     engineSpec
	server   *server.Server
	watchdog *host.Watchdog
	vet      func(pid int) error
	// unreachable says why the engine has no socket, if it has none.
	unreachable error
	cleanUp     func()
	// loop is nil without RerunOn.
	loop *rerun.Loop
}

// startEngine begins a run in this process. Its errors are the user's mistakes.
func (a *app) startEngine(spec engineSpec, user settings.Settings, options runner.Options) (e *engine, err error) {
	watched := watch.Config{Settings: user}
	if !spec.Demo { // it reads nobody's real files
		watched.Agents = watch.Agents(os.Getenv)
	}
	e = &engine{spec: spec, vet: watched.Vet, cleanUp: func() {}}
	if e.watchdog, err = startWatchdog(); err != nil {
		return nil, err
	}
	options.RunsDir, options.ConfigDir, options.Version = spec.RunsDir, configDir(), version()
	options.Owned, options.FailFast, options.Conversation = spec.Owned, spec.FailFast, spec.Source.Conversation
	options.ReportsDue = spec.Detached && spec.JUnit != ""
	options.Notify, options.Prices, options.CheckClosed = user.Notify, user.Prices, watched.CheckClosed
	options.Local, options.NotifyHost = e.watchdog.Local, e.watchdog.Operator(os.Environ())
	if spec.Reopen != "" {
		e.Runner, err = runner.Reopen(spec.Reopen, a.drivers(), options)
	} else {
		e.Runner, err = a.startRun(e, options)
	}
	if err != nil {
		e.watchdog.Close()
		e.cleanUp()
		return nil, usageError{err}
	}
	summary := e.Summary()
	e.watchdog.Guard(summary.Dir)
	e.server = server.New(e.Runner, server.Options{Version: version(), Vet: e.vet})
	if err := e.server.Listen(client.SocketName(spec.RunsDir, summary.Dir, summary.ID)); err != nil {
		e.unreachable = fmt.Errorf("the run cannot be reached from other terminals: %w", err)
	}
	return e, nil
}

func (a *app) startRun(e *engine, options runner.Options) (*runner.Runner, error) {
	var plan *suite.Suite
	var err error
	if !e.spec.Demo {
		plan, err = e.spec.Source.Plan(a.drivers())
	} else {
		var cleanUp func()
		if plan, cleanUp, err = demo.Suite(builtin.All(), e.spec.Source.Overrides); err == nil {
			e.cleanUp, options.ConfigDir = cleanUp, plan.Dir // saved rules would outlive the project that they are for
		}
	}
	if err != nil {
		return nil, err
	}
	if e.spec.Only != nil {
		plan.Cases = slices.DeleteFunc(plan.Cases, func(c suite.Case) bool { return !e.spec.Only[c.ID] })
	}
	if len(e.spec.RerunOn) == 0 {
		return runner.Start(plan, options)
	}
	var r *runner.Runner
	r, e.loop, err = rerun.Start(plan, options, rerun.Config{Globs: e.spec.RerunOn, Source: e.spec.Source, Only: e.spec.Only, Drivers: a.drivers()})
	return r, err
}

// close returns once no process of the run is left, and its files are written.
func (e *engine) close() (*state.Run, api.Ending) {
	e.loop.Stop()
	run := e.Close()
	e.watchdog.Close()
	e.cleanUp()
	summary := e.Summary()
	store.KeepDigest(summary.Dir, run)
	ending := endingOf(run, e.spec, summary.Dir)
	if summary.RecordingErr != "" {
		var document strings.Builder
		_ = report.JSON(&document, run, summary.Dir) // a builder does not fail
		ending.Document, ending.Unsaved = document.String(), e.Unsaved()
	}
	e.server.Close(ending)
	return run, ending
}

// endingOf writes the reports of a run that is over.
func endingOf(run *state.Run, spec engineSpec, dir string) api.Ending {
	ending := api.Ending{Passed: run.Succeeded()}
	if spec.JUnit != "" {
		if err := writeReport(spec.JUnit, func(w io.Writer) error { return report.JUnit(w, run) }); err != nil {
			ending.Failure = err.Error()
		}
	}
	if len(run.Cases) > 0 {
		var words strings.Builder
		_ = report.Summary(&words, run, spec.nameFor(run.ID, dir)) // a builder does not fail
		ending.Report = words.String()
	}
	return ending
}

// nameFor returns what fanloft show needs to find a run, or "" if none of it was stored.
func (s engineSpec) nameFor(id, dir string) string {
	switch {
	case !journal.Exists(dir):
		return ""
	case s.NameByPath || filepath.Dir(dir) != s.RunsDir:
		return dir
	}
	return id
}

// spawnEngine starts an engine in a process and a session of its own, which no
// terminal's signals reach, and returns the connection to it.
func spawnEngine(spec engineSpec) (*net.UnixConn, error) {
	cmd, err := proc.Self(engineCommand)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(spec, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	ours, theirs, err := socket.Pair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd.Stdin, cmd.ExtraFiles, cmd.SysProcAttr = bytes.NewReader(encoded), []*os.File{theirs}, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		ours.Close()
		return nil, fmt.Errorf("cannot start the run's engine: %w", err)
	}
	go cmd.Wait() //nolint:errcheck // its connection tells how it ended
	return ours, nil
}

// serveEngine is the process that spawnEngine starts. It stays while its starter
// is connected, and then while it has work.
func (a *app) serveEngine([]string) error {
	starter, err := socket.Inherit(engineSocket)
	if err != nil {
		return usageErrorf("%s is for fanloft's own use", engineCommand)
	}
	proc.SetName(filepath.Base(os.Args[0]))
	signals := catchSignals()
	defer signals.release()
	e, err := a.engineFromStdin()
	if err != nil {
		server.Refuse(starter, err)
		return err
	}
	host.GuardUntilExit(e.Summary().Dir) // the process outlasts its lock and its socket
	defer keepCrashes(e.Summary().Dir)()
	defer signals.shutDownOn(e)()
	var refusal error
	if e.spec.Reopen != "" {
		refusal = e.vet(os.Getpid())
	}
	select {
	case <-e.Closing():
	case <-e.server.Adopt(starter, refusal):
		if summary := e.Summary(); summary.Owned && !summary.Closing {
			// Its screen was killed, and so is the run. The watchdog ends the agents.
			e.server.Unlisten()
			return exitStatus(1)
		}
	}
	e.loop.Stop()
	e.Retire()
	e.close()
	return nil
}

func (a *app) engineFromStdin() (*engine, error) {
	var spec engineSpec
	if err := json.UnmarshalRead(os.Stdin, &spec, jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, err
	}
	a.runs = runsFlag(spec.RunsDir)
	user, err := settings.Load(configDir())
	if err != nil {
		return nil, err
	}
	e, err := a.startEngine(spec, user, runner.Options{Operator: true})
	if err == nil && e.unreachable != nil && spec.Detached {
		e.close()
		return nil, e.unreachable
	}
	return e, err
}

// keepCrashes has a crash of this process, which has no stderr, written to the run's folder.
func keepCrashes(dir string) (stop func()) {
	file, err := os.OpenFile(filepath.Join(dir, "crash.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return func() {}
	}
	defer file.Close()
	_ = debug.SetCrashOutput(file, debug.CrashOptions{}) // the run matters more
	return func() {
		if info, err := os.Stat(file.Name()); err == nil && info.Size() == 0 {
			os.Remove(file.Name())
		}
	}
}
