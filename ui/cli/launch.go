package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/store"
	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/ui"
	"github.com/fanloft/fanloft/ui/report"
)

const watchdogCommand = "__watchdog"

func watch([]string) error {
	host.Watch(os.Stdin)
	return nil
}

// A launch holds the flags that run and demo share.
type launch struct {
	overrides                              suite.Overrides
	headless, json, failFast, exitWhenDone bool
	junit, theme                           string
	runs                                   runsFlag
	// rulesDir, if set, takes the saved rules in place of the config folder.
	rulesDir string
}

func (l *launch) declare(flags *pflag.FlagSet) {
	flags.IntVarP(&l.overrides.Concurrency, "concurrency", "j", 0, "run at most `N` cases at once")
	flags.StringArrayVar(&l.overrides.Cases, "case", nil, "run only the cases whose id matches this `GLOB`; repeatable")
	flags.IntVar(&l.overrides.Repeat, "repeat", 0, "run each case `N` times")
	flags.DurationVar(&l.overrides.Timeout, "timeout", 0, "end each case after this `DURATION`, such as 20m")
	flags.StringVar(&l.overrides.Answerer, "answerer", "", "`WHO` settles prompts: approve, deny, read-only, scripted:FILE, …")
	flags.BoolVar(&l.failFast, "fail-fast", false, "stop every case once one has failed")
	flags.BoolVar(&l.headless, "headless", false, "print progress lines, with no screen and no operator")
	flags.BoolVar(&l.json, "json", false, "print the result as JSON, and progress to stderr; implies --headless")
	flags.StringVar(&l.junit, "junit", "", "write a JUnit report to this `FILE`")
	flags.BoolVar(&l.exitWhenDone, "exit-when-done", false, "close the screen when the run has ended")
	declareTheme(flags, &l.theme)
	l.runs.declare(flags)
}

func declareTheme(flags *pflag.FlagSet, name *string) {
	flags.StringVar(name, "theme", "", "draw the screen in this `THEME`")
}

func (l *launch) check(flags *pflag.FlagSet) error {
	for name, n := range map[string]int{"concurrency": l.overrides.Concurrency, "repeat": l.overrides.Repeat} {
		if flags.Changed(name) && n < 1 {
			return mistakef("--%s must be at least 1", name)
		}
	}
	if l.junit == standardOutput {
		return mistakef("a run's --junit needs a file; fanloft show --junit - prints the report")
	}
	return checkReportPath(l.junit)
}

// start carries a plan out, and leaves no process behind however it ends.
func (l *launch) start(plan *suite.Suite) error {
	runsDir, err := l.runs.dir()
	if err != nil {
		return err
	}
	options := runner.Options{
		RunsDir: runsDir, ConfigDir: cmp.Or(l.rulesDir, configDir()), Version: version(), FailFast: l.failFast,
		Operator: !l.headless && !l.json && onTerminal(),
	}
	var settings ui.Settings
	if options.Operator || l.theme != "" {
		if settings, err = ui.LoadSettings(configDir(), l.theme); err != nil {
			return mistake{err}
		}
	}
	signals := catchSignals()
	defer signals.release()
	watchdog, err := host.StartWatchdog(watchdogCommand)
	if err != nil {
		return fmt.Errorf("cannot start the watchdog that cleans up after a crash: %w", err)
	}
	options.Local = watchdog.Local
	progress := l.progress(&options)

	r, err := runner.Start(plan, options)
	if err != nil {
		watchdog.Close()
		progress.Close()
		return mistake{err}
	}
	// The agents must end even if the screen cannot, as on a frozen terminal.
	defer context.AfterFunc(signals.first, func() { signals.shutDown(r) })()
	var screenErr error
	if options.Operator {
		c := client.New(r)
		screenErr = ui.Show(signals.first, c, ui.Options{Settings: settings, Run: c.Add(r).Summary.ID, ExitWhenDone: l.exitWhenDone})
		c.Close()
	} else {
		attend(signals.first, r, progress)
	}
	closeRun(r, signals, progress)
	watchdog.Close()
	// Nothing is left to clean up, and a reader that is stuck must not make us deaf.
	signals.letEnd()
	progress.Close()
	return l.conclude(r, runsDir, screenErr, signals.caught())
}

// progress returns where to say things without waiting. Without an operator,
// it is told of the whole run.
func (l *launch) progress(options *runner.Options) *report.Progress {
	out := os.Stdout
	if l.json || options.Operator {
		out = os.Stderr
	}
	progress := report.NewProgress(out, func(err error) {
		warn("cannot print progress (%v); the run goes on, and fanloft show has its result", err)
	})
	if !options.Operator {
		options.Observe = progress.Observe
	}
	return progress
}

// attend waits for the end of a headless run, or for a signal.
func attend(ctx context.Context, r *runner.Runner, progress *report.Progress) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for idle := r.Idle(); ; {
		select {
		case <-idle:
			return
		case <-ctx.Done():
			return
		case <-ticker.C:
			if err := r.Summary().RecordingErr; err != "" {
				progress.Say(lostRecording(err))
				ticker.Stop()
			}
		}
	}
}

func lostRecording(err string) string {
	return fmt.Sprintf("WARNING: THIS RUN IS NOT FULLY RECORDED: %v; show and replay will lack the rest of it", err)
}

func closeRun(r *runner.Runner, signals *signals, progress *report.Progress) {
	signals.shutDown(r)
	slow := time.AfterFunc(time.Second, func() {
		progress.Say("Waiting for the agents and teardown to end. A second Ctrl+C cuts teardown short.")
	})
	defer slow.Stop()
	defer context.AfterFunc(signals.second, func() { _, _ = r.Do(context.Background(), api.Shutdown{Hurry: true}) })()
	r.Close()
}

// nameFor returns what fanloft show needs to find a run, or "" if none of it was stored.
func (l *launch) nameFor(id, dir, runsDir string) string {
	switch {
	case !journal.Exists(dir):
		return ""
	case l.runs != "" || filepath.Dir(dir) != runsDir:
		return dir
	}
	return id
}

// conclude reports a run that is closed, and turns its outcome into a status.
func (l *launch) conclude(r *runner.Runner, runsDir string, failure error, caught signalNumber) error {
	run, dir := r.Close(), r.Summary().Dir
	if l.junit != "" {
		failure = errors.Join(failure, writeReport(l.junit, func(w io.Writer) error { return report.JUnit(w, run) }))
	}
	store.KeepDigest(dir, run)

	name, summaryTo := l.nameFor(run.ID, dir, runsDir), os.Stdout
	if l.json {
		summaryTo = os.Stderr
		if err := report.JSON(os.Stdout, run, dir); err != nil {
			failure = errors.Join(failure, fmt.Errorf("cannot print the JSON: %w; fanloft show --json %s has it", err, name))
		}
	}
	if len(run.Cases) > 0 {
		_ = report.Summary(summaryTo, run, name) // the status tells a caller who has stopped reading
	}
	if err := r.Summary().RecordingErr; err != "" {
		warn("%s", lostRecording(err))
	}
	if failure != nil {
		complain(failure)
	}
	switch {
	case caught != 0:
		return statusAfter(caught)
	case failure != nil || !run.Passed():
		return exitStatus(1)
	}
	return nil
}
