package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/watch"
)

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
		links = a.withProcesses(folder)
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
