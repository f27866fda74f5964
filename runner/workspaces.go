package runner

import (
	"context"
	"errors"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/workspace"
)

var errBusy = errors.New("the case's workspace is being worked on; try again in a moment")

// withWorkspace does work on a workspace that is as the operator saw it, away
// from the lock, and keeps its agent from starting meanwhile. The work is not
// cancelled, since it may be changing the user's files.
func (r *Runner) withWorkspace(ctx context.Context, target api.Target, whileIdle bool, work func(context.Context, workspace.Info) error) error {
	var busy *job
	err := r.withCase(target.Case, func(j *job, c *state.Case) error {
		switch {
		case !c.Status.Ended(), c.Open && !whileIdle:
			return errors.New("the case has not ended")
		case c.Workspace != target.Workspace:
			return errors.New("the case has gone on since; open its changes again")
		case j.busy:
			return errBusy
		}
		busy, j.busy = j, true
		return nil
	})
	if err != nil {
		return err
	}
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		busy.busy = false
	}()
	return work(context.WithoutCancel(ctx), workspace.Info(target.Workspace))
}

func (r *Runner) apply(ctx context.Context, apply api.Apply) (api.Result, error) {
	err := r.withWorkspace(ctx, apply.Target, true, func(ctx context.Context, info workspace.Info) error { return info.Apply(ctx) })
	return api.Result{Text: "Applied. Nothing was staged or committed."}, err
}

func (r *Runner) remove(ctx context.Context, remove api.Remove) (api.Result, error) {
	err := r.withWorkspace(ctx, remove.Target, false, func(ctx context.Context, info workspace.Info) error { return info.Remove(ctx, remove.Agreed) })
	return api.Result{Text: "The workspace is removed."}, err
}
