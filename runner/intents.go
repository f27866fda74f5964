package runner

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// What the operator can ask of a run. A case is named by its index.

const byOperator = "stopped by the operator"

var (
	errNoCase     = errors.New("select a case first")
	errNotRunning = errors.New("the case is not running")
)

// withJob runs an intent under the lock, and starts what it has queued.
func (r *Runner) withJob(index int, intent func(*job, *state.Case) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if index < 1 || index > len(r.jobs) {
		return errNoCase
	}
	defer r.schedule()
	return intent(r.jobs[index-1], r.state.Case(index))
}

// Stop ends a case, or takes it out of the queue.
func (r *Runner) Stop(index int) error {
	return r.withJob(index, func(j *job, c *state.Case) error {
		if c.Status.Ended() {
			return errNotRunning
		}
		r.stop(j, byOperator)
		return nil
	})
}

// StopAll ends every case.
func (r *Runner) StopAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopAll(byOperator)
}

// mayStart says why no more work can be taken on, if none can.
func (r *Runner) mayStart() error {
	if spent := r.spending.spent("the run's"); spent != "" {
		return errors.New(spent)
	}
	if r.closing {
		return errors.New("the run is closing")
	}
	return nil
}

// Rerun starts a finished case afresh.
func (r *Runner) Rerun(index int) error {
	return r.withJob(index, func(j *job, c *state.Case) error {
		if !c.Status.Ended() {
			return errors.New("the case has not ended; stop it first")
		}
		if err := r.mayStart(); err != nil {
			return err
		}
		r.requeue(j, false)
		return nil
	})
}

// RerunFailed reruns the cases that have ended without passing, and counts them.
func (r *Runner) RerunFailed() (count int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.mayStart(); err != nil {
		return 0, err
	}
	for i, c := range r.state.Cases {
		if c.Status.Ended() && !c.Passed() {
			r.requeue(r.jobs[i], false)
			count++
		}
	}
	r.schedule()
	return count, nil
}

// mayContinue says why a finished case cannot go on in its session, if it cannot.
func (r *Runner) mayContinue(j *job) error {
	c := r.state.Case(j.index)
	if !c.Capabilities.Resume || c.Session == "" {
		return errors.New("this agent cannot continue a finished session")
	}
	if spent := (&meter{budget: j.Budget, last: c.Tally()}).spent("the case's"); spent != "" {
		return errors.New(spent)
	}
	return r.mayStart()
}

// Send gives a case's main agent a message: now if it can take it, else at the
// end of its turn. A finished case continues in its own session.
func (r *Runner) Send(index int, text string) error {
	return r.withJob(index, func(j *job, c *state.Case) error {
		if c.Status.Ended() {
			if err := r.mayContinue(j); err != nil {
				return err
			}
			r.requeue(j, true)
		}
		r.record(index, &journal.MessageQueued{Text: text})
		if a := j.attempt; a != nil {
			for _, p := range a.openInOrder() {
				if p.EndOfTurn && len(c.QueuedMessages) > 0 {
					a.replyWithNextMessage(p)
				}
			}
			a.steer()
		}
		return nil
	})
}

// onSession queues a call on a running agent that is able to take it.
func (r *Runner) onSession(index int, able func(drivers.Capabilities) bool, use func(drivers.Session) error) error {
	return r.withJob(index, func(j *job, c *state.Case) error {
		switch a := j.attempt; {
		case a == nil || !a.ready || a.ending != nil:
			return errNotRunning
		case !able(c.Capabilities):
			return drivers.ErrUnsupported
		default:
			a.call(use)
			return nil
		}
	})
}

// Interrupt ends a case's turn, and leaves its session waiting for a message.
func (r *Runner) Interrupt(index int) error {
	return r.onSession(index, func(c drivers.Capabilities) bool { return c.Interrupt }, drivers.Session.Interrupt)
}

// StopAgent ends one subagent.
func (r *Runner) StopAgent(index int, agentID string) error {
	return r.onSession(index, func(c drivers.Capabilities) bool { return c.StopAgent },
		func(s drivers.Session) error { return s.StopAgent(agentID) })
}

// AgentNames lists the agents that a new case can have.
// Those whose programs are not installed here come last.
func (r *Runner) AgentNames() []string {
	var installed, missing []string
	for _, name := range r.suite.AgentNames() {
		c, err := r.suite.NewCase(name, name, name)
		if err == nil {
			_, err = exec.LookPath(cmp.Or(c.Agent.Config.Command, c.Agent.Driver.Describe().Program))
		}
		if err == nil {
			installed = append(installed, name)
		} else {
			missing = append(missing, name)
		}
	}
	return append(installed, missing...)
}

// Add queues a new case with the suite's defaults, and returns its index.
func (r *Runner) Add(agent, prompt string) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.mayStart(); err != nil {
		return 0, err
	}
	var id string
	for n := len(r.jobs) + 1; id == "" || slices.ContainsFunc(r.jobs, func(j *job) bool { return j.ID == id }); n++ {
		id = fmt.Sprintf("case-%d", n)
	}
	c, err := r.suite.NewCase(id, agent, prompt)
	if err != nil {
		return 0, err
	}
	j := r.add(c)
	r.schedule()
	return j.index, nil
}
