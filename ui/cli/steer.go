package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/watch"
	"github.com/fanloft/fanloft/ui/report"
)

// The commands that steer a run without a screen.

func (a *app) sendCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "send RUN TEXT", Short: "Give an agent a message, also in a run that has ended", Args: operands(2, 2),
		Long: "It returns at once. fanloft wait then waits for the turn that takes the message.", ValidArgsFunction: firstOperand(a.runNames),
	}
	id := declareCase(c)
	a.runs.declare(c.Flags())
	c.RunE = action(func(operands []string) error {
		if strings.TrimSpace(operands[0]) == "" || strings.TrimSpace(operands[1]) == "" {
			return usageErrorf("neither the run's name nor the message can be empty")
		}
		run, done, err := a.open(operands[0])
		if err != nil {
			return err
		}
		defer done()
		if cases := run.Summary().Cases; *id == "" && cases > 1 {
			return usageErrorf("the run has %d cases; name one with --case", cases)
		}
		_, err = run.Do(context.Background(), api.Send{Case: *id, Text: operands[1]})
		return err
	})
	return c
}

func declareCase(c *cobra.Command) *string {
	return c.Flags().String("case", "", "the `ID` of the case, where the run has several")
}

func (a *app) waitCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "wait [RUN]", Short: "Wait until a run has ended, or it is your turn", Args: operands(0, 1), ValidArgsFunction: firstOperand(a.runNames),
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
	if ending.Failure = run.Summary.Problem; !atRest {
		ending.Failure = fmt.Sprintf("gave up after %s; the run goes on", timeout)
	} else if ending.Passed {
		ending.Failure = ""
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

func (a *app) stopCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "stop RUN", Short: "End a run, or one of its cases", Args: operands(0, 1), ValidArgsFunction: firstOperand(a.runNames),
		Long: "It returns once the processes are gone. A message continues a conversation that was stopped.",
	}
	id, all := declareCase(c), c.Flags().Bool("all", false, "end every run of the runs folder")
	a.runs.declare(c.Flags())
	c.RunE = action(func(operands []string) error {
		switch name := first(operands); {
		case *all == (name != ""), *all && *id != "":
			return usageErrorf("name one run, or give --all")
		case *id != "":
			return a.stopCase(name, *id)
		default:
			return a.stopRuns(name)
		}
	})
	return c
}

// stopRuns stops the run with that name or, without one, all.
func (a *app) stopRuns(name string) error {
	folder, err := a.folder()
	if err != nil {
		return err
	}
	defer folder.Close()
	links := make([]*client.Link, 1)
	if name == "" {
		links = a.allLive(folder)
	} else if links[0], err = a.link(folder, name); err != nil {
		return a.refuseSession(name, err)
	}
	failures := make([]error, len(links))
	var stoppers sync.WaitGroup
	for i, link := range links {
		stoppers.Go(func() {
			if err := link.Stop(context.Background(), "stopped by the operator"); err != nil {
				failures[i] = fmt.Errorf("%s: %w", link.Summary().ID, err)
			}
		})
	}
	stoppers.Wait()
	return errors.Join(failures...)
}

func (a *app) stopCase(name, id string) error {
	runs, run, done, err := a.follow(name)
	if err != nil {
		return err
	}
	defer done()
	if run.Summary.Source != "" {
		return watch.ErrOnlyWatched
	}
	run.Load()
	if advanceUntil(context.Background(), runs, func() bool { return !run.Loading }); run.Err != nil {
		return run.Err
	}
	before := run.Player.State().CaseByID(id)
	if before == nil {
		return usageErrorf("the run has no case %q", id)
	}
	attempts := before.Attempts
	over := func() bool {
		c := run.Player.State().CaseByID(id)
		return c.Status.Ended() && !c.Open || c.Attempts > attempts+1
	}
	if over() {
		return nil
	}
	if _, err := run.Do(context.Background(), api.Stop{Case: id}); err != nil {
		return err
	}
	advanceUntil(context.Background(), runs, over)
	return nil
}
