package client

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/fanloft/fanloft/runner/api"
)

// Stored opens the run in dir for a replay, with no way to start an engine.
// Package ui/cli has one that can.
func Stored(dir string) (interface {
	api.Run
	api.Source
}, error) {
	folder := NewFolder(filepath.Dir(dir))
	link, err := folder.Open(dir)
	return struct {
		api.Run
		api.Source
	}{ReadOnly(link), folder.Source(Opened)}, err
}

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
