package client

import (
	"context"
	"errors"

	"github.com/fanloft/fanloft/runner/api"
)

// ReadOnly returns a run that takes only the commands on workspaces, and those
// only once it is over. It is for a replay.
func ReadOnly(run api.Run) api.Run { return readOnly{run} }

type readOnly struct{ api.Run }

func (r readOnly) Do(ctx context.Context, command api.Command) (api.Result, error) {
	if _, onWorkspace := command.(interface{ OnWorkspace() }); !onWorkspace {
		return api.Result{}, errors.New("a replay is read-only")
	} else if r.Summary().Live {
		return api.Result{}, errors.New("the case has not ended, or its run goes on elsewhere")
	}
	return r.Run.Do(ctx, command)
}

// ReadOnlySource reports the runs of a source as [ReadOnly] ones.
func ReadOnlySource(source api.Source) api.Source { return readOnlySource{source} }

type readOnlySource struct{ api.Source }

func (s readOnlySource) Watch(ctx context.Context, report func(api.Run)) {
	s.Source.Watch(ctx, func(run api.Run) { report(ReadOnly(run)) })
}
