package runner

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/runner/workspace"
)

// Taking on work: new cases, and further attempts of those that have ended.

func (r *Runner) add(c suite.Case) *job {
	j := &job{Case: c, index: len(r.jobs) + 1}
	r.jobs, r.queue = append(r.jobs, j), append(r.queue, j)
	r.record(j.index, caseAdded(c))
	r.putInForce(c.Rules, journal.FromFile, j.index)
	return j
}

func caseAdded(c suite.Case) *journal.CaseAdded {
	return &journal.CaseAdded{
		ID: c.ID, Group: c.Group, Agent: c.Agent.Name, Driver: c.Agent.Driver.Describe().Name, Model: c.Agent.Config.Model,
		Prompt: c.Prompt, Turns: c.Turns, Remote: c.Host.Kind != host.Local, Spec: c.Store(),
	}
}

// mayStart says why no more work can be taken on, if none can.
func (r *Runner) mayStart() error {
	if spent := r.spending.spent("the run's"); spent != "" {
		return errors.New(spent)
	}
	if r.closing {
		return api.ErrClosing
	}
	return r.unrestorable
}

// mayRequeue says why a case that has ended cannot have another attempt, if it cannot.
func (r *Runner) mayRequeue(j *job) error {
	if j.busy {
		return errBusy
	}
	return cmp.Or(j.unrestorable, r.mayStart())
}

func (r *Runner) requeue(j *job, resume bool) {
	j.resume = resume
	if r.state.Archived {
		r.record(0, &journal.Archived{})
	}
	r.record(j.index, &journal.CaseQueued{Continued: resume})
	for _, missing := range j.missing {
		r.warn(j.index, "%s", missing)
	}
	j.missing, r.queue = nil, append(r.queue, j)
}

func (r *Runner) rerun(j *job, c *state.Case) error {
	if !c.Status.Ended() || c.Open {
		return errors.New("the case has not ended; stop it first")
	}
	if err := r.mayRequeue(j); err != nil {
		return err
	}
	r.requeue(j, false)
	return nil
}

func (r *Runner) rerunFailed() (result api.Result, err error) {
	err = r.locked(func() error {
		if err := r.mayStart(); err != nil {
			return err
		}
		for i, c := range r.state.Cases {
			if c.Status.Ended() && !c.Passed() {
				if err := r.rerun(r.jobs[i], c); err != nil {
					return fmt.Errorf("%s: %w", c.ID, err)
				}
				result.Count++
			}
		}
		return nil
	})
	return result, err
}

func (r *Runner) listAgents() api.Result {
	if r.unrestorable != nil {
		return api.Result{}
	}
	installed, missing := Agents(r.suite)
	return api.Result{Names: append(installed, missing...), Count: len(installed)}
}

// Agents lists those that a new case of the suite can have, by whether their
// programs are installed here.
func Agents(plan *suite.Suite) (installed, missing []string) {
	for _, name := range plan.AgentNames() {
		if c, err := plan.NewCase(name, name, name); err == nil && FindProgram(&c) == nil {
			installed = append(installed, name)
		} else {
			missing = append(missing, name)
		}
	}
	return installed, missing
}

// FindProgram says why a case's agent could not be started, as far as can be told here.
func FindProgram(c *suite.Case) error {
	program := cmp.Or(c.Agent.Config.Command, c.Agent.Driver.Describe().Program)
	if _, ownPath := c.Agent.Config.Env["PATH"]; c.Host.Kind != host.Local || ownPath || program == "" || strings.Contains(program, "/") && !filepath.IsAbs(program) {
		return nil
	}
	_, err := host.LookPath(program, os.Environ())
	return err
}

func (r *Runner) addCase(add api.AddCase) (api.Result, error) {
	if r.options.Conversation {
		return api.Result{}, errors.New("a conversation has one case; start another conversation instead")
	}
	if r.unrestorable != nil {
		return api.Result{}, r.unrestorable
	}
	c, err := r.suite.NewCase("case", add.Agent, add.Prompt)
	if err != nil {
		return api.Result{}, err
	}
	var result api.Result
	err = r.locked(func() error {
		if err := r.mayStart(); err != nil {
			return err
		}
		for n := len(r.jobs) + 1; result.Case == "" || r.state.CaseByID(result.Case) != nil; n++ {
			result.Case = fmt.Sprintf("case-%d", n)
		}
		c.ID, c.Group = result.Case, result.Case
		other := slices.IndexFunc(r.jobs, func(j *job) bool {
			return c.Workspace == workspace.Here && j.Workspace == workspace.Here && j.Cwd == c.Cwd && !r.state.Case(j.index).Status.Ended()
		})
		if j := r.add(c); other >= 0 && r.suite.Concurrency > 1 {
			result.Text = fmt.Sprintf("%s and %s share the folder %q and may overwrite each other's edits", r.jobs[other].ID, j.ID, c.Cwd)
			r.warn(j.index, "%s", result.Text)
		}
		return nil
	})
	return result, err
}
