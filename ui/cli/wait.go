package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/ui/report"
)

func (a *app) waitCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "wait [RUN]", Short: "Wait until a run has ended, or it is your turn", Args: runOperands(0, 1), ValidArgsFunction: firstOperand(a.runNames),
		Long: "The status and the document are those of fanloft run. A case that is idle counts as passed.",
	}
	asJSON := c.Flags().Bool("json", false, "print the same document as run --json")
	timeout := c.Flags().Duration("timeout", 0, "give up after this `DURATION`, with status 1; the run goes on")
	a.runs.declare(c.Flags())
	c.RunE = action(func(operands []string) error {
		if *timeout < 0 {
			return usageErrorf("--timeout cannot be negative")
		}
		return a.wait(first(operands), *timeout, *asJSON)
	})
	return c
}

func (a *app) wait(name string, timeout time.Duration, asJSON bool) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if timeout > 0 {
		defer time.AfterFunc(timeout, cancel).Stop()
	}
	runs, run, done, err := a.follow(name)
	if err != nil {
		return err
	}
	defer done()
	atRest := advanceUntil(ctx, runs, func() bool {
		s := run.Summary
		if s.Source != "" { // its summary names no place in its journal, so that must be at rest too
			run.Load()
			return run.Err != nil || !run.Loading && s.Unfinished() == 0 && !run.Player.State().Cases[0].Status.Active()
		}
		return !s.Live || s.Unfinished() == 0 && (s.Ended || s.Counts[journal.Idle] > 0)
	})
	// The state is taken where that summary was, whatever has been sent since.
	size := run.Summary.Size
	var unreported error
	if atRest {
		unreported = run.AwaitReports(ctx)
	}
	run.Load()
	advanceUntil(context.Background(), runs, func() bool { return !run.Loading })
	if ending := run.UnrecordedEnding(ctx); ending != nil {
		if !asJSON {
			return conclude(os.Stdout, *ending, run.Summary, 0)
		}
		_, err := os.Stdout.WriteString(ending.Document)
		return cmp.Or(err, conclude(os.Stderr, *ending, run.Summary, 0))
	} else if run.Err != nil {
		return run.Err
	}
	for run.Summary.Live && run.Summary.Source == "" && run.Player.State().Offset > size && run.Player.Position().Event > 0 {
		run.Player.Step(-1)
	}
	state, out := run.Player.State(), os.Stdout
	if asJSON {
		if out = os.Stderr; report.JSON(os.Stdout, state, run.Summary.Dir) != nil {
			return errors.New("cannot print the JSON")
		}
	}
	runsDir, _ := a.runs.dir() // the run was found there
	ending := endingOf(state, engineSpec{RunsDir: runsDir, NameByPath: a.runs != ""}, run.Summary.Dir)
	switch {
	case !atRest:
		ending.Failure = fmt.Sprintf("gave up after %s; the run goes on", timeout)
	case unreported != nil:
		ending.Failure = unreported.Error()
	case !ending.Passed:
		ending.Failure = run.Summary.Problem
	}
	return conclude(out, ending, run.Summary, 0)
}

// advanceUntil reports whether a condition came to hold before ctx was done.
func advanceUntil(ctx context.Context, runs *client.Client, holds func() bool) bool {
	for runs.Advance(); !holds(); runs.Advance() {
		select {
		case <-runs.Changed():
		case <-ctx.Done():
			return false
		}
	}
	return true
}
