package runner

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/runner/workspace"
)

// Reopen takes up the stored run in dir, with nothing queued. It fails with
// [journal.ErrLive] if another engine has the run. A case that cannot be restored
// only refuses to start, so that the run can still be renamed or its work applied.
func Reopen(dir string, all []drivers.Driver, options Options) (*Runner, error) {
	writer, err := journal.Reopen(dir)
	if err != nil {
		return nil, err
	}
	run, firstAttempts := readBack(writer.Reader)
	if run.ID == "" {
		writer.Close()
		return nil, errors.New("the run's first record is lost, so it can only be read")
	}
	plan, unrestorable := suite.Restore(run.RunStarted, all)
	if unrestorable != nil {
		plan = &suite.Suite{Dir: run.Folder}
	}
	options.Conversation = run.Conversation
	r := newRunner(plan, options)
	r.dir, r.journal, r.workspaces, r.reopened = dir, writer, workspace.NewMaker(dir), true
	r.state, r.started, r.lastPrompt, r.spending.last = run, run.Started, run.LastPrompt, run.Tally()
	saved, err := r.savedRules()
	r.unrestorable = cmp.Or(unrestorable, err, r.parseRules())
	for _, c := range run.Cases {
		j := &job{index: c.Index, folder: filepath.Join(dir, "cases", folderName(c.Index, c.ID, firstAttempts[c.Index]))}
		if r.unrestorable == nil {
			j.Case, j.missing, j.unrestorable = plan.RestoreCase(c.CaseAdded)
			j.missing = slices.Concat(plan.Warnings, j.missing)
		}
		j.ID, r.jobs = c.ID, append(r.jobs, j)
	}
	r.notifier = startNotifier(r)

	defer r.journal.Flush()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closeUnfinished()
	if r.unrestorable == nil {
		r.refreshRules(saved)
	}
	return r, nil
}

// readBack also returns, by case, the attempt whose folder later ones continue in.
func readBack(reader journal.Reader) (run *state.Run, firstAttempts map[int]int) {
	run, firstAttempts = state.New(), map[int]int{}
	for record := range reader.Skim(0) {
		run.Apply(record)
		if queued, ok := record.Body.(*journal.CaseQueued); ok && !queued.Continued && run.Case(record.Case) != nil {
			firstAttempts[record.Case] = run.Case(record.Case).Attempts + 1
		}
	}
	return run, firstAttempts
}

// closeUnfinished records the outcomes that a killed engine left out.
func (r *Runner) closeUnfinished() {
	for _, p := range r.state.OpenPrompts() {
		r.recordAside(p.Case, &journal.Settled{N: p.N, Answer: drivers.Answer{Outcome: journal.Withdrawn}})
	}
	for _, c := range r.state.Cases {
		for _, text := range c.QueuedMessages {
			r.recordAside(c.Index, &drivers.Notice{Warning: true, Text: undelivered + text})
		}
		if !c.Status.Ended() {
			r.recordAside(c.Index, state.Interrupted())
		} else if c.Open {
			r.recordAside(c.Index, &journal.CaseEnded{Status: journal.Idle})
		}
	}
	if !r.state.Ended {
		r.recordAside(0, &journal.RunEnded{})
	}
}

func (r *Runner) parseRules() error {
	for _, rule := range r.state.Rules {
		parsed, err := rules.Parse(rule.Rule)
		if err != nil {
			return fmt.Errorf("the run's rule %q cannot be read: %w", rule.Rule, err)
		}
		r.rules[rule.ID] = parsed
	}
	return nil
}

// refreshRules follows what the user has saved or revoked for good meanwhile. A
// run of the first release recorded no rules, and gets those of its case file.
func (r *Runner) refreshRules(saved []rules.Rule) {
	if r.state.Spec == nil && r.state.LastRule == 0 {
		r.putInForce(r.suite.Rules, journal.FromFile, 0)
		for _, j := range r.jobs {
			r.putInForce(j.Rules, journal.FromFile, j.index)
		}
	}
	for _, rule := range slices.Clone(r.state.Rules) {
		if rule.Scope == journal.Always && !slices.Contains(saved, r.rules[rule.ID]) {
			r.recordAside(0, &journal.RuleRevoked{ID: rule.ID})
		}
	}
	r.putInForce(saved, journal.Always, 0)
}
