package ui

import (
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

// spareJournals is how many runs stay loaded after they were last looked into.
const spareJournals = 3

// runs is the screen's only way to the client. It gives the views a read-only
// picture of the runs, decides which are read-only, and sends the commands.
type runs struct {
	client  *client.Client
	options Options
	// shown and byID are those on the screen at the client's version. earlier is the end of shown.
	shown, earlier []*view.Run
	byID           map[string]*view.Run
	version        int
	// revision changes with the version, and when a run's state is let go.
	revision int
	// loaded are those whose journals are read, the most recently wanted last.
	loaded []*view.Run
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
		client: c, options: o, version: -1, byID: map[string]*view.Run{}, answering: map[string]bool{}, lastSent: map[string]chan struct{}{},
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

// describe tells the views of the runs on the screen as they are now. What it
// costs does not depend on the earlier ones, unless a summary has changed.
func (r *runs) describe(vc *view.Context) {
	if r.version != r.client.Version() {
		r.collect()
	}
	vc.Overview, vc.Runs, vc.Inbox, vc.Turns = r.options.Run == "", r.shown, nil, nil
	for _, shown := range slices.Concat(vc.Current(), r.loaded) {
		r.update(shown, r.client.Run(shown.Summary.ID))
	}
	for _, shown := range vc.Current() {
		vc.Inbox, vc.Turns = append(vc.Inbox, shown.Summary.Prompts...), append(vc.Turns, shown.Summary.Turns...)
	}
	if !vc.Replay {
		vc.Elsewhere = len(r.client.Inbox()) - len(vc.Inbox)
	}
	vc.Inbox = slices.DeleteFunc(vc.Inbox, func(p *api.Prompt) bool { return len(r.answering) > 0 && r.answering[p.Key()] })
	slices.SortStableFunc(vc.Inbox, func(a, b *api.Prompt) int { return a.Since.Compare(b.Since) })
	slices.SortStableFunc(vc.Turns, func(a, b api.Turn) int { return a.Since.Compare(b.Since) })
}

// shows reports whether a run of the client's belongs on this screen.
func (r *runs) shows(id string) bool {
	return r.options.Run == "" || r.options.Run == id || slices.Contains(r.options.Beside, id)
}

// include widens a screen on one run to all, if that is what it takes to show another.
func (r *runs) include(id string) {
	if r.options.Run != id && r.options.Starter != nil {
		r.options.Run, r.version = "", -1
	}
}

// isEarlier reports whether a run neither works nor waits for the operator. An
// engine that was woken only to take a command does not make its run current.
func isEarlier(s *api.Summary) bool {
	awaitsMessage := len(s.Turns) > 0 && (s.Live || s.Conversation && s.Source == "")
	return len(s.Prompts) == 0 && !awaitsMessage && (!s.Live || s.Ended && !s.Owned)
}

func (r *runs) collect() {
	r.revision++
	gone := func(shown *view.Run) bool { return r.client.Run(shown.Summary.ID) == nil }
	maps.DeleteFunc(r.byID, func(_ string, shown *view.Run) bool { return gone(shown) })
	var current, arrived []*view.Run
	for _, run := range r.client.Runs() {
		id := run.Summary.ID
		if !r.shows(id) {
			continue
		} else if r.byID[id] == nil {
			r.byID[id] = &view.Run{}
		}
		shown := r.byID[id]
		if wasEarlier := shown.Earlier; shown.Summary != run.Summary || r.version < 0 {
			if r.update(shown, run); shown.Earlier && !wasEarlier {
				arrived = append(arrived, shown)
			}
		}
		if !shown.Earlier {
			current = append(current, shown)
		}
	}
	// They are nearly in order already, which makes sorting thousands cheap.
	r.earlier = slices.Concat(arrived, slices.DeleteFunc(r.earlier, func(shown *view.Run) bool { return !shown.Earlier || gone(shown) }))
	slices.SortStableFunc(r.earlier, func(a, b *view.Run) int { return b.Summary.Updated.Compare(a.Summary.Updated) })
	r.version, r.shown, r.loaded = r.client.Version(), slices.Concat(current, r.earlier), slices.DeleteFunc(r.loaded, gone)
	maps.DeleteFunc(r.answering, func(key string, _ bool) bool {
		return !slices.ContainsFunc(r.client.Inbox(), func(p *api.Prompt) bool { return p.Key() == key })
	})
}

func (r *runs) update(shown *view.Run, run *client.Run) {
	summary := run.Summary
	*shown = view.Run{Summary: summary, State: r.none.State, Reader: run.Reader, Loading: run.Loading, Err: run.Err, Live: summary.Live, Now: summary.Took()}
	shown.Earlier = r.options.Run == "" && isEarlier(summary)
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
		r.loaded = append(slices.DeleteFunc(r.loaded, func(other *view.Run) bool { return other == shown }), shown)
	}
}

// keepLoaded loads the wanted runs, and lets go of all but the latest few others.
// It reports whether it has let any go.
func (r *runs) keepLoaded(wanted []*view.Run) (unloaded bool) {
	for _, shown := range wanted {
		r.load(shown)
	}
	for len(r.loaded) > len(wanted)+spareJournals {
		shown, run := r.loaded[0], r.client.Run(r.loaded[0].Summary.ID)
		run.Unload()
		r.update(shown, run)
		r.loaded, r.revision, unloaded = r.loaded[1:], r.revision+1, true
	}
	return unloaded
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
	for _, shown := range r.loaded {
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
		if !r.options.Replay && r.shows(alert.Run.ID) {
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
