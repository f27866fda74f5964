package ui

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/replay"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// commandGrace is how long commands that are still under way may take once the
// screen has closed.
const commandGrace = 2 * time.Second

// runs is the screen's only way to the client. It gives the views a read-only
// picture of the runs, decides which are read-only, and sends the commands.
type runs struct {
	client  *client.Client
	options Options
	// shown and byID are those on the screen at the client's version.
	shown   []*view.Run
	byID    map[string]*view.Run
	version int
	// none stands in while there is no run.
	none *view.Run
	// answering has the keys of the prompts whose answer is pending or on its way.
	answering map[string]bool

	// lastSent is closed, for each run, once its latest command has returned.
	lastSent map[string]chan struct{}
	ctx      context.Context
	cancel   context.CancelFunc
	sending  sync.WaitGroup
}

func newRuns(c *client.Client, o Options) *runs {
	r := &runs{
		client: c, options: o, version: -1, answering: map[string]bool{}, lastSent: map[string]chan struct{}{},
		none: &view.Run{Summary: &api.Summary{}, State: state.New(), ReadOnly: "There is no run."},
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	return r
}

func (r *runs) close() {
	defer r.cancel()
	defer time.AfterFunc(commandGrace, r.cancel).Stop()
	r.sending.Wait()
}

// list returns the runs on the screen as they are now, and their prompts.
func (r *runs) list() ([]*view.Run, []*api.Prompt) {
	if r.version != r.client.Version() {
		r.collect()
	}
	var inbox []*api.Prompt
	for _, shown := range r.shown {
		r.update(shown, r.client.Run(shown.Summary.ID))
		inbox = append(inbox, shown.Summary.Prompts...)
	}
	inbox = slices.DeleteFunc(inbox, func(p *api.Prompt) bool { return len(r.answering) > 0 && r.answering[p.Key()] })
	slices.SortStableFunc(inbox, func(a, b *api.Prompt) int { return a.Since.Compare(b.Since) })
	return r.shown, inbox
}

func (r *runs) collect() {
	known := r.byID
	r.version, r.shown, r.byID = r.client.Version(), nil, map[string]*view.Run{}
	for _, run := range r.client.Runs() {
		if id := run.Summary.ID; r.options.Run == "" || r.options.Run == id {
			r.byID[id] = cmp.Or(known[id], &view.Run{Summary: run.Summary})
			r.shown = append(r.shown, r.byID[id])
		}
	}
	maps.DeleteFunc(r.answering, func(key string, _ bool) bool {
		return !slices.ContainsFunc(r.client.Inbox(), func(p *api.Prompt) bool { return p.Key() == key })
	})
}

func (r *runs) update(shown *view.Run, run *client.Run) {
	summary := run.Summary
	*shown = view.Run{Summary: summary, State: r.none.State, Reader: run.Reader, Loading: run.Loading, Err: run.Err, Live: summary.Live, Now: summary.Took()}
	if summary.Live {
		shown.Now = max(shown.Now, time.Since(summary.Started))
	}
	if p := run.Player; p != nil {
		shown.State, shown.Position = p.State(), p.Position()
		if shown.Now = max(shown.Position.At, shown.State.Now); !p.AtEnd() {
			shown.Summary, shown.ReadOnly = api.Summarize(shown.State), "This is an earlier moment of the run."
			// Before the first record, the state does not know whose it is.
			shown.Summary.RunStarted, shown.Summary.Title = summary.RunStarted, summary.Title
		}
	}
	if r.options.Replay {
		shown.ReadOnly = "A replay is read-only."
	}
}

// load starts to read the journal of a run that is being looked into.
func (r *runs) load(shown *view.Run) {
	if run := r.client.Run(shown.Summary.ID); run != nil {
		run.Load()
		shown.Loading = run.Loading
	}
}

// player returns that of a run, once its journal is open.
func (r *runs) player(shown *view.Run) *replay.Player {
	if run := r.client.Run(shown.Summary.ID); run != nil {
		return run.Player
	}
	return nil
}

// play moves the players that are playing, and says when to call it again.
func (r *runs) play() (next time.Duration, playing bool) {
	for _, shown := range r.shown {
		if p := r.player(shown); p != nil {
			if wait, ok := p.Tick(); ok && (!playing || wait < next) {
				next, playing = wait, true
			}
		}
	}
	return next, playing
}

// takeAlerts returns the new alerts of the runs that can be acted on from here.
func (r *runs) takeAlerts() (texts []string) {
	for _, alert := range r.client.TakeAlerts() {
		if !r.options.Replay && (r.options.Run == "" || r.options.Run == alert.Run.ID) {
			texts = append(texts, alert.Text)
		}
	}
	return texts
}

// An outcome is what came of a command.
type outcome struct {
	api.Result
	err error
}

// send carries a command out in the background, after those sent to the same
// run before. Work on the user's files holds up no later command, and is not cut
// short by quitting. It needs no engine, so a replay of a run that is over may ask for it.
func (r *runs) send(id string, command api.Command) <-chan outcome {
	result := make(chan outcome, 1)
	_, onFiles := command.(interface{ OnWorkspace() })
	run, shown := r.client.Run(id), r.byID[id]
	if run == nil || shown == nil {
		result <- outcome{err: errors.New("that run is no longer there")}
		return result
	} else if shown.ReadOnly != "" && (!onFiles || shown.Live) {
		result <- outcome{err: errors.New(shown.ReadOnly)}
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
		result <- outcome{done, err}
	})
	return result
}
