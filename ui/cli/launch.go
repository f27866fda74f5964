package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/ui/report"
)

// A launch holds the flags that run and demo share.
type launch struct {
	*app
	spec                                 engineSpec
	headless, json, detach, exitWhenDone bool
	theme                                string
}

func (l *launch) declare(flags *pflag.FlagSet) {
	overrides := &l.spec.Source.Overrides
	flags.IntVarP(&overrides.Concurrency, "concurrency", "j", 0, "run at most `N` cases at once")
	flags.StringArrayVar(&overrides.Cases, "case", nil, "run only the cases whose id matches this `GLOB`; repeatable")
	flags.IntVar(&overrides.Repeat, "repeat", 0, "run each case `N` times")
	flags.DurationVar(&overrides.Timeout, "timeout", 0, "end each case after this `DURATION`, such as 20m")
	flags.StringVar(&overrides.Answerer, "answerer", "", "`WHO` settles prompts: approve, deny, read-only, scripted:FILE, …")
	flags.BoolVar(&l.spec.FailFast, "fail-fast", false, "stop every case once one has failed")
	flags.BoolVar(&l.detach, "detach", false, "leave the run going, and print its id; its prompts wait")
	flags.BoolVar(&l.headless, "headless", false, "print progress lines, with no screen and no operator")
	flags.BoolVar(&l.json, "json", false, "print the result as JSON, and progress to stderr; implies --headless")
	flags.StringVar(&l.spec.JUnit, "junit", "", "write a JUnit report to this `FILE`")
	flags.BoolVar(&l.exitWhenDone, "exit-when-done", false, "close the screen when the run has ended")
	declareTheme(flags, &l.theme)
	l.runs.declare(flags)
}

func declareTheme(flags *pflag.FlagSet, name *string) {
	flags.StringVar(name, "theme", "", "draw the screen in this `THEME`")
}

func (l *launch) check(flags *pflag.FlagSet) error {
	overrides := l.spec.Source.Overrides
	for name, n := range map[string]int{"concurrency": overrides.Concurrency, "repeat": overrides.Repeat} {
		if flags.Changed(name) && n < 1 {
			return usageErrorf("--%s must be at least 1", name)
		}
	}
	switch {
	case l.detach && (l.headless || l.json):
		return usageErrorf("--detach goes with neither --headless nor --json; fanloft wait --json has the result")
	case len(l.spec.RerunOn) > 0 && (l.detach || l.exitWhenDone):
		return usageErrorf("--rerun-on lasts until you end the command, so it goes with neither --detach nor --exit-when-done")
	case l.spec.JUnit == standardOutput:
		return usageErrorf("a run's --junit needs a file; fanloft show --junit - prints the report")
	}
	return checkReportPath(l.spec.JUnit)
}

// start carries the run out: detached, on a screen, or headless.
func (l *launch) start() (err error) {
	if l.spec.RunsDir, err = l.runs.dir(); err != nil {
		return err
	}
	l.spec.NameByPath = l.runs != ""
	switch {
	case l.detach:
		return l.startDetached(l.spec)
	case l.headless || l.json || !onTerminal():
		return l.runHeadless()
	}
	return l.runOnScreen()
}

// startDetached leaves a run going, and prints its id.
func (a *app) startDetached(spec engineSpec) error {
	folder, err := a.folder()
	if err != nil {
		return err
	}
	defer folder.Close()
	spec.Detached = true
	link, err := startLinked(folder, spec)
	if err != nil {
		return err
	}
	return printLines(link.Summary().ID)
}

// startLinked starts an engine in a process of its own.
func startLinked(folder *client.Folder, spec engineSpec) (*client.Link, error) {
	conn, err := spawnEngine(spec)
	if err != nil {
		return nil, err
	}
	link, err := folder.Adopt(context.Background(), conn, !spec.Detached)
	if err != nil {
		return nil, usageError{err}
	}
	return link, nil
}

// runHeadless is its own engine, since nobody will answer.
func (l *launch) runHeadless() error {
	if l.theme != "" {
		if _, err := screenSettings(l.theme); err != nil {
			return err
		}
	}
	user := settingsOrDefaults("the run goes")
	out := os.Stdout
	if l.json {
		out = os.Stderr
	}
	signals, progress := catchSignals(), newProgress(out)
	defer signals.release()
	l.spec.Owned = true
	e, err := l.startEngine(l.spec, user, runner.Options{Observe: progress.Observe})
	if err != nil {
		progress.Close()
		return err
	}
	defer signals.shutDownOn(e)()
	awaitEnd(e, progress)
	slowNotice := sayIfSlow(progress)
	run, ending := e.close()
	slowNotice.Stop()
	// Nothing is left to clean up, and a signal must end us even if the reader is stuck.
	signals.letEnd()
	progress.Close()
	summary := e.Summary()
	if l.json {
		if err := report.JSON(os.Stdout, run, summary.Dir); err != nil {
			ending.Failure += fmt.Sprintf("\ncannot print the JSON: %v; fanloft show --json %s has it", err, l.spec.nameFor(run.ID, summary.Dir))
		}
	}
	return conclude(out, ending, summary, signals.caught())
}

// newProgress returns a writer of progress lines that never blocks its caller.
func newProgress(out io.Writer) *report.Progress {
	return report.NewProgress(out, func(err error) {
		warn("cannot print progress (%v); the run goes on, and fanloft show has its result", err)
	})
}

// awaitEnd waits until a headless run has ended, or has been told to.
func awaitEnd(e *engine, progress *report.Progress) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	idle := e.Idle()
	if e.loop != nil {
		idle = nil
	}
	for {
		select {
		case <-idle:
			return
		case <-e.Closing():
			return
		case <-ticker.C:
			if problem := e.Summary().RecordingErr; problem != "" {
				progress.Say(lostRecording(problem))
				ticker.Stop()
			}
		}
	}
}

func lostRecording(problem string) string {
	return fmt.Sprintf("WARNING: THIS RUN IS NOT FULLY RECORDED: %s; show and replay will lack the rest of it", problem)
}

func sayIfSlow(progress *report.Progress) *time.Timer {
	return time.AfterFunc(time.Second, func() {
		progress.Say("Waiting for the agents and teardown to end. A second Ctrl+C cuts teardown short.")
	})
}

// conclude reports a run that is closed, and turns its outcome into a status.
func conclude(out io.Writer, ending api.Ending, summary *api.Summary, caught signalNumber) error {
	_, _ = io.WriteString(out, report.Wrap(ending.Report, widthOf(out))) // the status tells a caller who has stopped reading
	if summary.RecordingErr != "" {
		warn("%s", lostRecording(summary.RecordingErr))
	}
	if ending.Failure != "" {
		warn("%s", strings.TrimSpace(ending.Failure))
	}
	switch {
	case caught != 0:
		return statusAfter(caught)
	case ending.Failure != "" || !ending.Passed:
		return exitStatus(1)
	}
	return nil
}
