package runner

import (
	"errors"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/suite"
)

// ErrAtWork reports that a run cannot be restarted yet.
var ErrAtWork = errors.New("the run is at work")

// Restart puts a new plan in the place of the run's own, and gives each of its
// cases another attempt. A case that the plan lacks stays as it is, but no longer counts.
func (r *Runner) Restart(plan *suite.Suite, why string) error {
	defer r.journal.Flush()
	return r.locked(func() error {
		// Attempts, commands and the notifier read the plan without the lock.
		if r.batch != nil || r.commands > 0 || r.Notifying() {
			return ErrAtWork
		}
		if r.spending.budget != plan.Budget {
			r.spending = meter{budget: plan.Budget, last: r.spending.last}
		}
		if err := r.mayStart(); err != nil {
			return err
		}
		started := r.state.RunStarted
		started.PassRates, started.Spec = plan.PassRates, plan.Store()
		started.Removed = r.removedBy(plan)
		r.record(0, &started)
		r.record(0, &drivers.Notice{Text: why})
		for _, warning := range plan.Warnings {
			if !slices.Contains(r.suite.Warnings, warning) {
				r.warn(0, "%s", warning)
			}
		}
		newRules := !slices.Equal(r.suite.Rules, plan.Rules)
		r.suite = plan
		for _, c := range plan.Cases {
			known := r.state.CaseByID(c.ID)
			if known == nil {
				r.add(c)
				continue
			}
			j := r.jobs[known.Index-1]
			newRules, j.Case = newRules || !slices.Equal(j.Rules, c.Rules), c
			r.requeue(j, false)
			r.record(j.index, caseAdded(c))
		}
		// Otherwise a rule that the operator has revoked stays so.
		if newRules {
			r.replaceFileRules()
		}
		return nil
	})
}

// removedBy returns the ids of the cases that an earlier plan had, and this one lacks.
// Those that the operator has added were in none.
func (r *Runner) removedBy(plan *suite.Suite) []string {
	planned, removed := map[string]bool{}, slices.Clone(r.state.Removed)
	for _, c := range plan.Cases {
		planned[c.ID] = true
	}
	for _, c := range r.suite.Cases {
		removed = append(removed, c.ID)
	}
	return slices.DeleteFunc(removed, func(id string) bool { return planned[id] })
}

func (r *Runner) replaceFileRules() {
	for _, rule := range slices.Clone(r.state.Rules) {
		if rule.Scope == journal.FromFile {
			r.record(0, &journal.RuleRevoked{ID: rule.ID})
		}
	}
	r.rulesVersion++
	r.putInForce(r.suite.Rules, journal.FromFile, 0)
	for _, j := range r.jobs {
		r.putInForce(j.Rules, journal.FromFile, j.index)
	}
}

// Say records a notice about the run as a whole.
func (r *Runner) Say(notice drivers.Notice) {
	defer r.journal.Flush()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.recordAside(0, &notice)
}

// Notifying reports whether the notify command has yet to finish with an alert.
func (r *Runner) Notifying() bool { return r.notifier.unfinished.Load() > 0 }
