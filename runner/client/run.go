package client

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/internal/chans"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/replay"
)

// A Run is one of a client's.
type Run struct {
	// Summary is the latest, wherever Player is.
	Summary *api.Summary
	// Player has the run's state, and Reader its text. Player is nil until the
	// journal is open, some time after Load.
	Player *replay.Player
	Reader journal.Reader
	// Loading is set from Load until the end of the journal has first been
	// reached. Err says why it cannot be opened, if it cannot.
	Loading bool
	Err     error

	client *Client
	feed   *feed
	// mu is for Do, since the handle can be replaced.
	mu     sync.Mutex
	handle api.Run
}

// Do sends a command and waits for its result, so a screen calls it in the background.
func (r *Run) Do(ctx context.Context, command api.Command) (api.Result, error) {
	r.mu.Lock()
	handle := r.handle
	r.mu.Unlock()
	return handle.Do(ctx, command)
}

// UnrecordedEnding is [Link.UnrecordedEnding], for a run that is a link.
func (r *Run) UnrecordedEnding(ctx context.Context) *api.Ending {
	if link, ok := r.handle.(*Link); ok {
		return link.UnrecordedEnding(ctx)
	}
	return nil
}

// AwaitReports is [Link.AwaitReports], for a run that is a link.
func (r *Run) AwaitReports(ctx context.Context) error {
	if link, ok := r.handle.(*Link); ok {
		return link.AwaitReports(ctx)
	}
	return nil
}

// Load starts to read and follow the run's journal, unless it is doing so.
func (r *Run) Load() {
	if r.feed != nil {
		return
	}
	c := r.client
	ctx, cancel := context.WithCancel(c.ctx)
	f := &feed{batches: make(chan batch, 12), grown: make(chan struct{}, 1), changed: c.changed, stop: cancel}
	r.feed, r.Loading, c.loaded = f, true, append(c.loaded, r)
	handle := r.handle
	c.workers.Go(func() { f.follow(ctx, handle) })
}

// Unload frees the run's state. Its summary goes on being updated.
func (r *Run) Unload() {
	if r.feed != nil {
		r.feed.stop()
		r.feed, r.Player, r.Reader, r.Loading, r.Err = nil, nil, journal.Reader{}, false, nil
		r.client.loaded = slices.DeleteFunc(r.client.loaded, func(other *Run) bool { return other == r })
	}
}

// replace makes the run stand for another, whose journal is read from its start.
func (r *Run) replace(handle api.Run) {
	loaded := r.feed != nil
	r.Unload()
	r.mu.Lock()
	r.handle = handle
	r.mu.Unlock()
	if r.Summary = handle.Summary(); loaded {
		r.Load()
	}
}

// advance applies batches until none is left or the time is up.
func (r *Run) advance(deadline time.Time) {
	for len(r.feed.batches) > 0 {
		r.apply(<-r.feed.batches)
		if time.Now().After(deadline) {
			chans.Signal(r.client.changed)
			return
		}
	}
}

func (r *Run) apply(b batch) {
	if b.err != nil {
		r.Err, r.Loading = b.err, false
		return
	}
	if r.Player == nil {
		r.Player, r.Reader = replay.NewFollower(b.reader), b.reader
		if _, replayed := r.handle.(readOnly); replayed {
			r.Player = replay.New(b.reader)
		}
	}
	if r.Player.Add(b.records); b.last {
		r.Player.SetLive(b.live)
		r.Loading = false
	}
}
