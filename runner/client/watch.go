package client

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/internal/chans"
	"github.com/fanloft/fanloft/runner/socket"
	"github.com/fanloft/fanloft/runner/store"
)

const (
	// pollGap is the least time between two looks at a live run that has no socket.
	pollGap = 50 * time.Millisecond
	// settleTime lets a new run's folder get its journal before it is looked at.
	settleTime = 200 * time.Millisecond
	// scanGap is how often folders are listed if the system will not watch them.
	scanGap = time.Second
)

// A Scope says which of a folder's runs are watched, besides those that have been opened.
type Scope int

// The scopes.
const (
	Opened Scope = iota
	AllLive
	All
)

type scoped struct {
	*Folder
	scope Scope
}

// Source returns the folder's runs as a source, which only one client may watch at a time.
func (f *Folder) Source(scope Scope) api.Source { return scoped{f, scope} }

// Watch implements [api.Source]. It sleeps until an engine or a run comes or goes.
func (s scoped) Watch(ctx context.Context, report func(api.Run)) {
	s.reportTo(report)
	defer s.reportTo(nil)
	var events <-chan fsnotify.Event
	var poll, settled, scan <-chan time.Time
	if watcher, err := s.watchFolders(); err == nil {
		defer watcher.Close()
		events = watcher.Events
	} else {
		scan = time.Tick(scanGap)
	}
	s.scan(ctx)
	chans.Signal(s.pollWanted)
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-events:
			if filepath.Dir(event.Name) == s.dir {
				settled = time.After(settleTime)
			} else if event.Has(fsnotify.Create) {
				s.socketCame(event.Name)
			}
		case <-settled:
			s.scan(ctx)
		case <-scan:
			s.scan(ctx)
		case <-s.pollWanted:
			if poll == nil {
				poll = time.After(pollGap)
			}
		case <-poll:
			poll = s.poll(ctx)
		}
	}
}

func (f *Folder) reportTo(report func(api.Run)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.report = report
	for _, l := range f.links {
		if report != nil && l.Summary() != nil {
			report(l)
		}
	}
}

func (s scoped) watchFolders() (*fsnotify.Watcher, error) {
	sockets, err := socket.Dir()
	if err != nil {
		return nil, err
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	go func() {
		for range watcher.Errors { // it stops while one is unread
		}
	}()
	if err = watcher.Add(sockets); err == nil && s.scope == All {
		err = cmp.Or(os.MkdirAll(s.dir, 0o700), watcher.Add(s.dir))
	}
	if err != nil {
		watcher.Close()
	}
	return watcher, err
}

// scan finds the live runs first, and each part waits for no other.
func (s scoped) scan(ctx context.Context) {
	for _, path := range socket.Find(nil) {
		s.socketCame(path)
	}
	if s.scope == All {
		s.workers.Go(func() { s.findStored(ctx) })
	}
}

func (s scoped) socketCame(path string) {
	for _, l := range s.known() {
		if l.name.Prefix() == socket.PrefixOf(path) {
			s.workers.Go(func() { s.reach(path, l) })
			return
		}
	}
	if s.scope != Opened && strings.HasPrefix(socket.PrefixOf(path), socket.OfRuns(s.dir).Prefix()) {
		s.workers.Go(func() {
			s.reach(path, nil)
			if s.scope == All { // its engine may have come and gone already
				s.findStored(s.ctx)
			}
		})
	}
}

// poll looks at the runs that only their files tell of, and says when to do so
// again. Each look reads a whole journal, so a long one is looked at less often.
func (s scoped) poll(ctx context.Context) (next <-chan time.Time) {
	began := time.Now()
	for _, l := range s.known() {
		if l.polled() {
			if size, live := store.Peek(l.dir); size != l.Summary().Size || !live {
				_ = l.refresh(ctx) // its summary says what is wrong
			}
			next = time.After(max(pollGap, 4*time.Since(began)))
		}
	}
	return next
}
