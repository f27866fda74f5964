package hook

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/fanloft/fanloft/drivers"
	claude "github.com/fanloft/fanloft/drivers/claude/native"
	"github.com/fanloft/fanloft/drivers/native"
	"github.com/fanloft/fanloft/runner/internal/chans"
	"github.com/fanloft/fanloft/runner/socket"
)

// patience is how long a hook may take to respond. One that is stopped never does.
const patience = 3 * time.Second

// Watch reports what the hooks hold, oldest first, at once and after each change,
// until ctx is done.
func Watch(ctx context.Context, home claude.Home, report func([]Offer)) {
	dir, err := socket.Dir()
	if err != nil {
		report(nil) // no hook can listen either
		return
	}
	changes := native.WatchFolders(dir)
	defer changes.Close()
	w := watcher{offers: map[string]Offer{}, changed: make(chan struct{}, 1)}
	defer w.workers.Wait()
	for followed, first := map[string]bool{}, true; ; first = false {
		paths := socket.Find(nameOf(home))
		maps.DeleteFunc(followed, func(path string, _ bool) bool { return !slices.Contains(paths, path) })
		var greeted sync.WaitGroup
		for _, path := range paths {
			if !followed[path] {
				followed[path] = true
				greeted.Add(1)
				w.workers.Go(func() { w.follow(ctx, path, sync.OnceFunc(greeted.Done)) })
			}
		}
		if first {
			greeted.Wait()
			report(w.list())
		}
		select {
		case <-changes.C:
			changes.Take()
		case <-w.changed:
			report(w.list())
		case <-ctx.Done():
			return
		}
	}
}

type watcher struct {
	workers sync.WaitGroup
	changed chan struct{}

	mu     sync.Mutex
	offers map[string]Offer // by path
}

func (w *watcher) follow(ctx context.Context, path string, greeted func()) {
	defer greeted()
	conn, err := socket.Dial(path)
	if err != nil {
		return
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	defer time.AfterFunc(patience, greeted).Stop()
	defer w.set(path, nil)
	for updates := newDecoder(conn); ; greeted() {
		var u update
		if updates.decode(&u) != nil || u.Offer == nil || u.Offer.Request.Prompt == nil {
			return
		}
		if u.Offer.path = path; u.Offer.Version != version {
			u.Offer.Request.ReadOnly = otherVersion
		}
		w.set(path, u.Offer)
	}
}

func (w *watcher) set(path string, offer *Offer) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if delete(w.offers, path); offer != nil {
		w.offers[path] = *offer
	}
	chans.Signal(w.changed)
}

func (w *watcher) list() []Offer {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.SortedFunc(maps.Values(w.offers), func(a, b Offer) int { return a.Request.Since.Compare(b.Request.Since) })
}

// Answer gives the hook an answer, or with nil hands its request back. It returns
// [native.ErrSettled] if the request no longer waits.
func (o Offer) Answer(ctx context.Context, answer *drivers.Answer) error {
	conn, err := socket.Dial(o.path)
	if err != nil {
		return native.ErrSettled
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	// The hook greets first, so that one which is stopped has no answer to find later.
	for updates, sent := newDecoder(conn), false; ; sent = true {
		var u update
		switch err := updates.decode(&u); {
		case err != nil && ctx.Err() != nil:
			return errors.New("the hook does not respond; look at Claude Code's own terminal")
		case err != nil, u.Verdict != nil && *u.Verdict == verdict{}:
			return native.ErrSettled
		case u.Verdict != nil && u.Verdict.Taken:
			return nil
		case u.Verdict != nil:
			return errors.New(u.Verdict.Refusal)
		case !sent && encode(conn, reply{Version: version, Answer: answer}) != nil:
			return native.ErrSettled
		}
	}
}
