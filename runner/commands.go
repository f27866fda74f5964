package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

const byOperator = "stopped by the operator"

var errNotRunning = errors.New("the case is not running")

// Do implements [api.Run].
func (r *Runner) Do(ctx context.Context, command api.Command) (api.Result, error) {
	if c, ok := command.(api.Shutdown); ok {
		if c.Hurry {
			r.hurry()
		}
		return api.Result{}, r.locked(func() error { r.shutdown(c.Reason); return nil })
	}
	if err := r.locked(r.beginCommand); err != nil {
		return api.Result{}, err
	}
	defer r.endCommand()
	switch c := command.(type) {
	case api.RerunFailed:
		return r.rerunFailed()
	case api.AddCase:
		return r.addCase(c)
	case api.ListAgents:
		return r.listAgents(), nil
	case api.AddRules:
		return r.addRules(c)
	case api.Apply:
		return r.apply(ctx, c)
	case api.RevertHunk:
		return r.revertHunk(ctx, c)
	case api.Remove:
		return r.remove(ctx, c)
	}
	return api.Result{}, r.do(command)
}

// do carries out the commands that have no result.
func (r *Runner) do(command api.Command) error {
	switch c := command.(type) {
	case api.Answer:
		return r.answer(c.Prompt, &journal.Settled{By: journal.ByOperator, From: c.From, Answer: c.Answer})
	case api.Send:
		return r.send(c)
	case api.RunCommand:
		return r.runCommand(c)
	case api.Configure:
		return r.configure(c)
	case api.Interrupt:
		return r.interrupt(c.Case)
	case api.Stop:
		return r.stopCase(c)
	case api.StopAll:
		return r.locked(func() error { r.stopAll(byOperator); return nil })
	case api.Rerun:
		return r.withCase(c.Case, r.rerun)
	case api.RevokeRule:
		return r.revokeRule(c.ID)
	case api.MarkRead:
		return r.withCase(c.Case, r.markRead)
	case api.Rename:
		return r.locked(func() error { return r.rename(c.Title) })
	case api.Archive:
		return r.locked(func() error { r.archive(c.Archived); return nil })
	case api.Detach:
		return r.locked(func() error { r.owned = false; r.announce(); return nil })
	}
	return fmt.Errorf("a run of fanloft's own does not take the command %T", command)
}

// beginCommand has Close wait for a command.
func (r *Runner) beginCommand() error {
	if r.closing {
		return api.ErrClosing
	}
	r.commands++
	r.workers.Add(1)
	return nil
}

func (r *Runner) endCommand() {
	r.journal.Flush()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.commands--
	r.workers.Done()
	r.announce()
}

// locked runs a step under the lock, and starts what it has queued.
func (r *Runner) locked(step func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer r.schedule()
	return step()
}

// withCase is locked for a step on the case with that id.
func (r *Runner) withCase(id string, step func(*job, *state.Case) error) error {
	return r.locked(func() error {
		switch c := r.state.CaseByID(id); {
		case c != nil:
			return step(r.jobs[c.Index-1], c)
		case id == "":
			return fmt.Errorf("the run has %d cases, so name one", len(r.jobs))
		}
		return fmt.Errorf("the run has no case %q", id)
	})
}

// withSession is withCase for a step on an agent that is open and ready.
func (r *Runner) withSession(id string, step func(*attempt) error) error {
	return r.withCase(id, func(j *job, _ *state.Case) error {
		if a := j.attempt; a != nil && a.ready && a.ending == nil {
			return step(a)
		}
		return errNotRunning
	})
}

func (r *Runner) stopCase(stop api.Stop) error {
	if stop.Agent != "" {
		return r.withSession(stop.Case, func(a *attempt) error {
			return a.callIf(a.c.Capabilities.StopAgent, func(s drivers.Session) error { return s.StopAgent(stop.Agent) })
		})
	}
	return r.withCase(stop.Case, func(j *job, c *state.Case) error {
		if c.Status.Ended() && !c.Open {
			return errNotRunning
		}
		r.stop(j, byOperator)
		return nil
	})
}

func (r *Runner) interrupt(id string) error {
	return r.withSession(id, func(a *attempt) error {
		if a.idle {
			return errors.New("the agent is not at work")
		}
		return a.callIf(a.c.Capabilities.Interrupt, drivers.Session.Interrupt)
	})
}

func (r *Runner) markRead(j *job, c *state.Case) error {
	if c.Unread {
		r.recordAside(j.index, &journal.MarkedRead{})
	}
	return nil
}

// titleLimit is in bytes.
const titleLimit = 1000

func (r *Runner) rename(title string) error {
	if len(title) > titleLimit {
		return fmt.Errorf("a title holds at most %d bytes", titleLimit)
	}
	r.recordAside(0, &journal.Renamed{Title: strings.Join(strings.Fields(title), " ")})
	return nil
}

func (r *Runner) archive(archived bool) {
	if r.recordAside(0, &journal.Archived{Archived: archived}); archived {
		r.stopAll("put away by the operator")
	}
}
