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
	// opened gets the journal, once. It is nil unless the run is loaded.
	opened chan opening
	cancel context.CancelFunc
	// unread is set while the journal may hold more than Player has read.
	unread bool
	// mu is for Do, since the handle can be replaced.
	mu     sync.Mutex
	handle api.Run
}

type opening struct {
	reader journal.Reader
	err    error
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

// Load starts to read and follow the run's journal, unless it is doing so. The
// journal is opened in the background, since a watched session has to be translated first.
func (r *Run) Load() {
	if r.opened != nil {
		return
	}
	c, handle, opened := r.client, r.handle, make(chan opening, 1)
	ctx, cancel := context.WithCancel(c.ctx)
	r.opened, r.cancel, r.Loading, c.loaded = opened, cancel, true, append(c.loaded, r)
	c.workers.Go(func() {
		reader, err := handle.Journal(ctx)
		opened <- opening{reader, err}
		chans.Signal(c.changed)
	})
}

// Unload frees the run's state. Its summary goes on being updated.
func (r *Run) Unload() {
	if r.opened != nil {
		r.cancel()
		r.opened, r.Player, r.Reader, r.Loading, r.Err = nil, nil, journal.Reader{}, false, nil
		r.client.loaded = slices.DeleteFunc(r.client.loaded, func(other *Run) bool { return other == r })
	}
}

// replace makes the run stand for another, whose journal is read from its start.
func (r *Run) replace(handle api.Run) {
	loaded := r.opened != nil
	r.Unload()
	r.mu.Lock()
	r.handle = handle
	r.mu.Unlock()
	if r.Summary = handle.Summary(); loaded {
		r.Load()
	}
}

// advance reads the journal until the deadline, and reports whether more is left.
func (r *Run) advance(deadline time.Time) (behind bool) {
	if len(r.opened) > 0 {
		r.open(<-r.opened)
	}
	if r.Player == nil || !r.unread {
		return false
	}
	// The summary is older than this reading, so a run that was found dead is read to its true end.
	if r.unread = !r.Player.Read(deadline); !r.unread {
		r.Player.SetLive(r.Summary.Live)
		r.Loading = false
	}
	return r.unread
}

func (r *Run) open(o opening) {
	if o.err != nil {
		r.Err, r.Loading = o.err, false
		return
	}
	newPlayer := replay.NewFollower
	if _, replayed := r.handle.(readOnly); replayed {
		newPlayer = replay.New
	}
	r.Player, r.Reader, r.unread = newPlayer(o.reader), o.reader, true
}
