// Package runlist is the screen's only way to the client. It gives the views a
// read-only picture of the runs, decides whose journals are read, moves their
// players and sends the commands. A live run is a replay that is at its end.
package runlist

import (
	"context"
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

// Options say which of a client's runs are on the screen.
type Options struct {
	// Run is the id of the one run to show, and Beside has others to show below it. Without Run, all show.
	Run    string
	Beside []string
	// Replay makes them read-only. CanWiden lets a screen on one run turn into one on all.
	Replay, CanWiden bool
}

// A List is the runs on a screen.
type List struct {
	client  *client.Client
	options Options
	// shown and byID are the runs on the screen, as of the client's version. earlier is the end of shown.
	shown, earlier []*view.Run
	byID           map[string]*view.Run
	version        int
	revision       int
	// loaded are those whose journals are read, the most recently wanted last.
	loaded []*view.Run
	// None stands in while there is no run.
	None *view.Run
	// answering has the keys of the prompts whose answer is pending or on its way.
	answering map[string]bool

	// lastSent is closed, for each run, once its latest command has returned.
	lastSent map[string]chan struct{}
	ctx      context.Context
	cancel   context.CancelFunc
	sending  sync.WaitGroup
}

// New returns a list of the runs of a client, which nothing else may use.
func New(c *client.Client, o Options) *List {
	r := &List{
		client: c, options: o, version: -1, byID: map[string]*view.Run{}, answering: map[string]bool{}, lastSent: map[string]chan struct{}{},
		None: &view.Run{Summary: &api.Summary{}, State: state.New(), ReadOnly: "There is no run."},
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	return r
}

// Close waits for the commands that are under way.
func (r *List) Close() {
	defer r.cancel()
	defer time.AfterFunc(commandGrace, r.cancel).Stop()
	r.sending.Wait()
}

// Describe tells the views of the runs on the screen as they are now. What it
// costs does not depend on the earlier ones, unless a summary has changed.
func (r *List) Describe(vc *view.Context) {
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
func (r *List) shows(id string) bool {
	return r.options.Run == "" || r.options.Run == id || slices.Contains(r.options.Beside, id)
}

// Include widens a screen on one run to all, if that is what it takes to show another.
func (r *List) Include(id string) {
	if r.options.Run != id && r.options.CanWiden {
		r.options.Run, r.version = "", -1
	}
}

// isEarlier reports whether a run neither works nor waits for the operator. An
// engine that was woken only to take a command does not make its run current.
func isEarlier(s *api.Summary) bool {
	awaitsMessage := len(s.Turns) > 0 && (s.Live || s.Conversation && s.Source == "")
	return len(s.Prompts) == 0 && !awaitsMessage && (!s.Live || s.Ended && !s.Owned)
}

func (r *List) collect() {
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

func (r *List) update(shown *view.Run, run *client.Run) {
	summary := run.Summary
	*shown = view.Run{Summary: summary, State: r.None.State, Reader: run.Reader, Loading: run.Loading, Err: run.Err, Live: summary.Live, Now: summary.Took()}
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

// Load starts to read the journal of a run that is being looked into.
func (r *List) Load(shown *view.Run) {
	if run := r.client.Run(shown.Summary.ID); run != nil {
		run.Load()
		shown.Loading = run.Loading
		r.loaded = append(slices.DeleteFunc(r.loaded, func(other *view.Run) bool { return other == shown }), shown)
	}
}

// KeepLoaded loads the wanted runs, and lets go of all but the latest few others.
// It reports whether it has let any go.
func (r *List) KeepLoaded(wanted []*view.Run) (unloaded bool) {
	for _, shown := range wanted {
		r.Load(shown)
	}
	for len(r.loaded) > len(wanted)+spareJournals {
		shown, run := r.loaded[0], r.client.Run(r.loaded[0].Summary.ID)
		run.Unload()
		r.update(shown, run)
		r.loaded, r.revision, unloaded = r.loaded[1:], r.revision+1, true
	}
	return unloaded
}

// player returns the player of a run, once its journal is open.
func (r *List) player(shown *view.Run) *replay.Player {
	if run := r.client.Run(shown.Summary.ID); run != nil {
		return run.Player
	}
	return nil
}

// Play moves the players that are playing, and says when to call it again.
func (r *List) Play() (next time.Duration, playing bool) {
	for _, shown := range r.loaded {
		if p := r.player(shown); p != nil {
			if wait, ok := p.Tick(); ok && (!playing || wait < next) {
				next, playing = wait, true
			}
		}
	}
	return next, playing
}

// Changed wakes when there is news for [List.Advance].
func (r *List) Changed() <-chan struct{} { return r.client.Changed() }

// SetInUse tells the sources whether someone is at the screen.
func (r *List) SetInUse(inUse bool) { r.client.SetInUse(inUse) }

// Revision changes when a summary does, and when a run's state is let go.
func (r *List) Revision() int { return r.revision }

// SetAnswering takes a prompt out of the inbox while its answer is pending or on its way, or puts it back.
func (r *List) SetAnswering(key string, answering bool) { r.answering[key] = answering }

// Answering reports whether a prompt's answer is pending or on its way.
func (r *List) Answering(key string) bool { return r.answering[key] }

// Advance takes in the news, and returns the new alerts of the runs that can be acted on
// from here. behind is set if a journal has more to read.
func (r *List) Advance() (texts []string, behind bool) {
	behind = r.client.Advance()
	for _, alert := range r.client.TakeAlerts() {
		if !r.options.Replay && r.shows(alert.Run.ID) {
			texts = append(texts, alert.Text)
		}
	}
	return texts, behind
}
