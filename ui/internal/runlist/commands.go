package runlist

import (
	"context"
	"errors"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// An Outcome is what came of a command.
type Outcome struct {
	api.Result
	Err error
}

// Send carries a command out in the background, after those sent to the same
// run before. Work on the user's files holds up no later command, and is not cut
// short by quitting. It needs no engine, so a replay of a run that is over may ask for it.
func (r *List) Send(id string, command api.Command) <-chan Outcome {
	result := make(chan Outcome, 1)
	_, onFiles := command.(interface{ OnWorkspace() })
	run, shown := r.client.Run(id), r.byID[id]
	if run == nil || shown == nil {
		result <- Outcome{Err: view.ErrRunGone}
		return result
	} else if shown.ReadOnly != "" && (!onFiles || shown.Live) {
		result <- Outcome{Err: errors.New(shown.ReadOnly)}
		return result
	}
	ctx, previous, sent := context.Background(), r.lastSent[id], make(chan struct{})
	if !onFiles {
		ctx, r.lastSent[id] = r.ctx, sent
	}
	r.sending.Go(func() {
		defer close(sent)
		if previous != nil {
			<-previous
		}
		done, err := run.Do(ctx, command)
		result <- Outcome{done, err}
	})
	return result
}
