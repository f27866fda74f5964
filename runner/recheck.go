package runner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/check"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/runner/workspace"
)

// A Recheck judges a stored run by the checks of Plan. It starts no agent but
// judges, and writes nothing to the journal.
type Recheck struct {
	// Dir is the run's folder.
	Dir     string
	Journal journal.Reader
	Plan    *suite.Suite
	// Local and Prices are those of [Options].
	Local  func(environ []string) drivers.Host
	Prices suite.Prices
}

// Judge returns a copy of run with new verdicts on all of its attempts, and the plan's pass rates.
func (r Recheck) Judge(ctx context.Context, run *state.Run) *state.Run {
	run = run.Snapshot()
	run.PassRates = r.Plan.PassRates
	var judging sync.WaitGroup
	slots, folderLocks := make(chan struct{}, r.Plan.Concurrency), map[string]*sync.Mutex{}
	for _, c := range run.Cases {
		c.Earlier = slices.Clone(c.Earlier)
		for i, earlier := range c.Earlier {
			c.Earlier[i] = earlier.Snapshot()
		}
		today, found := r.Plan.Counterpart(c.ID, c.Group)
		starts := 0
		for _, attempt := range c.AllAttempts() {
			folder := filepath.Join(r.Dir, "cases", folderName(c.Index, c.ID, starts+1))
			starts, attempt.Checks, attempt.Judge = attempt.Attempts, nil, state.Tally{}
			if attempt.Status != journal.Done && attempt.Status != journal.Idle {
				continue
			}
			if !found {
				attempt.Checks = []journal.CheckResult{{
					Name: "the case's checks", Fault: true,
					Expected: "a case with the id " + cmp.Or(c.Group, c.ID), Actual: r.Plan.File + " has none",
				}}
				continue
			}
			lock := cmp.Or(folderLocks[attempt.Workspace.Root], new(sync.Mutex))
			folderLocks[attempt.Workspace.Root] = lock
			slots <- struct{}{}
			judging.Go(func() {
				defer func() { <-slots }()
				// One case must not look at a folder while another's commands change it.
				if check.NeedWorkspace(today.Checks) {
					lock.Lock()
					defer lock.Unlock()
				}
				r.judgeAttempt(ctx, run.RunStarted, attempt, &today, folder)
			})
		}
	}
	judging.Wait()
	return run
}

func (r Recheck) judgeAttempt(ctx context.Context, run journal.RunStarted, c *state.Case, today *suite.Case, folder string) {
	kept := keptWorkspace{info: workspace.Info(c.Workspace), remote: c.Remote}
	kept.spared = func(path string) bool { return kept.info.Kind == workspace.Here && r.isOurs(run, path) }
	exited := c.Exited
	if exited < c.Launched || c.Status == journal.Idle {
		exited = c.Clock.Last
	}
	kept.drift = sync.OnceValues(func() (workspace.Drift, error) { return kept.info.Drift(ctx, run.Started.Add(exited)) })
	local := r.Local(os.Environ())
	facts := check.Facts{
		Case: c.Snapshot(), Journal: r.Journal, Time: exited - c.Launched,
		Host: local, Dir: c.Workspace.Dir, Env: slices.Concat(fixtureVariables(today), commandVariables(c.ID, folder)),
		Unusable: func(file string) error { return kept.unusable(ctx, file) },
		Local:    local, Folder: folder,
		OnSpend: func(spend *drivers.Spend) {
			spend.Cost = pricedBy(spend.Cost, spend.Model, spend.Usage, r.Plan.Prices, r.Prices)
			c.AddJudgeSpend(spend)
		},
	}
	if !today.InheritEnv {
		facts.Host = r.Local(narrowEnviron(today))
	}
	c.Checks = check.Run(ctx, today.Checks, facts)
	if kept.ranCommand {
		kept.info.NoteLeftovers(context.WithoutCancel(ctx))
	}
}

// isOurs reports whether a path in the user's folder is fanloft's business and no
// part of the work: a case file, the runs, our output, or a report that names the run.
func (r Recheck) isOurs(run journal.RunStarted, path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return false
	}
	same := func(other os.FileInfo, err error) bool { return err == nil && os.SameFile(info, other) }
	if same(os.Stat(r.Plan.File)) || same(os.Stat(run.File)) || same(os.Stat(filepath.Dir(r.Dir))) || same(os.Stdout.Stat()) || same(os.Stderr.Stat()) {
		return true
	}
	const maxReport = 64 << 20
	if !info.Mode().IsRegular() || info.Size() > maxReport || run.ID == "" {
		return false
	}
	content, _ := os.ReadFile(path)
	return bytes.Contains(content, []byte(run.ID))
}

// A keptWorkspace decides which checks the workspace of a stored attempt can still serve.
type keptWorkspace struct {
	info   workspace.Info
	remote bool
	spared func(path string) bool
	drift  func() (workspace.Drift, error)
	// ranCommand is set once the whole workspace was found unchanged. The checks
	// that follow see what the command left, as they do in a run.
	ranCommand bool
}

func (w *keptWorkspace) unusable(ctx context.Context, file string) error {
	if w.ranCommand {
		return nil
	}
	if w.remote && file == "" {
		return errors.New("the case ran on another host, and its commands are not run on this one")
	}
	drift, err := w.drift()
	switch {
	case err != nil:
		return err
	case w.remote && !drift.Holds(file):
		return fmt.Errorf("%s did not come back from the case's host", file)
	case file != "":
		return drift.At(ctx, file)
	}
	err = drift.Anywhere(ctx, w.spared)
	w.ranCommand = err == nil
	return err
}
