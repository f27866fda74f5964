package runner

import (
	"context"
	"errors"
	"fmt"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/workspace"
)

var errBusy = errors.New("the case's workspace is being worked on; try again in a moment")

// A workspaceCommand is work on a workspace whose agent is not at work.
type workspaceCommand struct {
	// allowOpen says why it cannot be done under an idle agent, if it cannot.
	allowOpen func(*attempt) error
	work      func(context.Context, workspace.Info) (text string, err error)
}

// withWorkspace does work on a workspace that is as the operator saw it, away
// from the lock, and keeps its agent from starting meanwhile. The work is not
// cancelled, since it may be changing the user's files.
func (r *Runner) withWorkspace(ctx context.Context, target api.Target, command workspaceCommand) (api.Result, error) {
	var busy *job
	var open *attempt
	err := r.withCase(target.Case, func(j *job, c *state.Case) error {
		switch {
		case !c.Status.Ended():
			return errors.New("the case has not ended")
		case j.busy:
			return errBusy
		case j.attempt != nil && command.allowOpen != nil:
			if err := command.allowOpen(j.attempt); err != nil {
				return err
			}
		}
		busy, open, j.busy = j, j.attempt, true
		return nil
	})
	if err != nil {
		return api.Result{}, err
	}
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		busy.busy = false
	}()

	busy.workspaceLock.Lock()
	defer busy.workspaceLock.Unlock()
	err = r.withCase(target.Case, func(_ *job, c *state.Case) error {
		if c.Workspace != target.Workspace {
			return errors.New("the case has gone on since; open its changes again")
		}
		return nil
	})
	if err == nil && open != nil && target.Workspace.End == "" {
		err = open.exec.pullWorkspace(ctx)
	}
	if err != nil {
		return api.Result{}, err
	}
	text, err := command.work(context.WithoutCancel(ctx), workspace.Info(target.Workspace))
	if err != nil {
		return api.Result{}, err
	}
	return api.Result{Text: text}, nil
}

func (r *Runner) apply(ctx context.Context, apply api.Apply) (api.Result, error) {
	return r.withWorkspace(ctx, apply.Target, workspaceCommand{
		work: func(ctx context.Context, info workspace.Info) (string, error) { return info.Apply(ctx) },
	})
}

func (r *Runner) revertHunk(ctx context.Context, revert api.RevertHunk) (api.Result, error) {
	return r.withWorkspace(ctx, revert.Target, workspaceCommand{
		allowOpen: func(a *attempt) error {
			if a.exec.remote != nil {
				return errors.New("the agent is still open on its host, where the file would stay as it is; stop it first")
			}
			return nil
		},
		work: func(ctx context.Context, info workspace.Info) (string, error) { return info.Revert(ctx, revert.Hunk) },
	})
}

func (r *Runner) remove(ctx context.Context, remove api.Remove) (api.Result, error) {
	return r.withWorkspace(ctx, remove.Target, workspaceCommand{
		allowOpen: func(*attempt) error { return errors.New("the case has not ended") },
		work: func(ctx context.Context, info workspace.Info) (string, error) {
			return "The workspace is removed.", info.Remove(ctx, remove.Agreed)
		},
	})
}

// pullWorkspace brings the workspace up to date with its copy on a remote host.
func (e *execEnv) pullWorkspace(ctx context.Context) error {
	if e.remote == nil {
		return nil
	}
	if err := e.remote.Pull(ctx, e.remoteRoot(), e.workspace.Root); err != nil {
		return fmt.Errorf("the changes did not come back from the host: %w", err)
	}
	return nil
}

// updateWorkspace records what a snapshot makes of the workspace. It runs on the
// attempt's goroutine.
func (a *attempt) updateWorkspace(ctx context.Context, snapshot func(context.Context, workspace.Info) workspace.Info) {
	a.workspaceLock.Lock()
	defer a.workspaceLock.Unlock()
	a.moveTo(snapshot(ctx, a.exec.workspace))
}

// queuePull has what an agent did on a remote host fetched, for the diff.
func (a *attempt) queuePull() {
	if a.exec.remote != nil {
		a.call(func(drivers.Session) error { return a.exec.pullWorkspace(a.ctx) })
	}
}

// queueTurnSnapshot has the workspace recorded before the call that is queued
// next, which starts a turn.
func (a *attempt) queueTurnSnapshot() {
	a.queuePull()
	a.call(func(drivers.Session) error {
		a.updateWorkspace(a.ctx, a.r.workspaces.BeginTurn)
		return nil
	})
}
