// Package watch shows the sessions that people start themselves as runs like any
// other. A summary comes from an index of the agent's files, so listing reads
// each file once. A journal is translated only while somebody has it open.
//
// Fanloft does not own these sessions. It never writes to their files, and it
// sends nothing but what the operator gives: no rule, answerer, timeout or budget
// applies.
package watch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	claude "github.com/fanloft/fanloft/drivers/claude/native"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/watch/hook"
)

// A Watcher follows the sessions of some agents until it is closed. It is safe
// for concurrent use.
type Watcher struct {
	config  Config
	sources []*source
	stop    context.CancelFunc
	workers sync.WaitGroup
	own     *ownSessions

	// presence is set while a screen watches. used is when hooks were last told of its use.
	presence atomic.Pointer[hook.Presence]
	used     atomic.Int64

	mu        sync.Mutex
	sessions  map[*Session]bool
	listeners map[*func(api.Run)]bool
}

// Start begins with the sessions that are open. The history is read once it is asked for.
func Start(config Config) *Watcher {
	ctx, stop := context.WithCancel(context.Background())
	w := &Watcher{
		config: config, stop: stop, own: &ownSessions{runsDir: config.RunsDir},
		sessions: map[*Session]bool{}, listeners: map[*func(api.Run)]bool{},
	}
	for _, agent := range config.Agents {
		if config.Watches(agent) {
			s := newSource(w, agent)
			w.sources = append(w.sources, s)
			w.workers.Go(func() { s.run(ctx) })
		}
	}
	return w
}

// Close saves the index, and returns once nothing of the watcher is running.
func (w *Watcher) Close() {
	w.stop()
	w.workers.Wait()
}

// Live returns the sessions that are open, newest first.
func (w *Watcher) Live(ctx context.Context) []*Session {
	for _, s := range w.sources {
		await(ctx, s.liveKnown)
	}
	return slices.DeleteFunc(w.list(), func(s *Session) bool { return !s.Summary().Live })
}

// All returns every session, newest first. It waits for the history to be read.
func (w *Watcher) All(ctx context.Context) []*Session {
	w.wantHistory()
	for _, s := range w.sources {
		s.call(ctx, s.listHistory)
	}
	for _, s := range w.sources {
		await(ctx, s.historyKnown)
	}
	return w.list()
}

// Find returns the session with that id or the start of it, or nil if there is none.
func (w *Watcher) Find(ctx context.Context, name string) (*Session, error) {
	exact := func(s *Session) bool { return s.id == name }
	found := w.Live(ctx)
	if !slices.ContainsFunc(found, exact) {
		found = w.All(ctx)
	}
	found = slices.DeleteFunc(found, func(s *Session) bool { return !strings.HasPrefix(s.id, name) })
	switch i := slices.IndexFunc(found, exact); {
	case len(found) == 0 || name == "":
		return nil, ctx.Err()
	case i >= 0 || len(found) == 1:
		return found[max(i, 0)], nil
	}
	return nil, fmt.Errorf("%d sessions start with %q, such as %s and %s", len(found), name, found[0].id, found[1].id)
}

func await(ctx context.Context, done <-chan struct{}) {
	select {
	case <-done:
	case <-ctx.Done():
	}
}

func (w *Watcher) wantHistory() {
	for _, s := range w.sources {
		s.wantHistory()
	}
}

func (w *Watcher) list() []*Session {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.SortedFunc(maps.Keys(w.sessions), func(a, b *Session) int {
		return cmp.Or(b.Summary().Started.Compare(a.Summary().Started), cmp.Compare(b.id, a.id))
	})
}

// Watch implements [api.Source] for a screen that shows every session. While it
// runs, Claude Code's hook holds requests for the operator.
func (w *Watcher) Watch(ctx context.Context, report func(api.Run)) {
	defer w.attend(hook.AllSessions)()
	var history sync.WaitGroup
	defer history.Wait()
	history.Go(func() { w.All(ctx) })
	w.follow(ctx, report)
}

// attend makes a session's hooks wait for this screen, until it leaves.
func (w *Watcher) attend(session string) (leave func()) {
	for _, s := range w.sources {
		if home, ok := s.agent.(claude.Home); ok {
			// Without it the hook passes, and each prompt says that it is not held.
			if presence, err := hook.Attend(home, session); err == nil {
				w.presence.Store(presence)
				w.SetInUse(true)
				return func() {
					w.presence.Store(nil)
					presence.Close()
				}
			}
		}
	}
	return func() {}
}

// Beside returns a source for a screen that shows one run, and only counts the
// prompts of others. It reads no history, and no hook waits for it but that run's.
func (w *Watcher) Beside(run *api.Summary) api.AttendedSource { return beside{w, run} }

type beside struct {
	*Watcher
	run *api.Summary
}

func (b beside) Watch(ctx context.Context, report func(api.Run)) {
	if b.run.Source != "" {
		defer b.attend(b.run.ID)()
	}
	b.follow(ctx, report)
}

// Only returns a source of one session, for a command or a replay. It makes no hook wait.
func (w *Watcher) Only(s *Session) api.Source { return onlySession{s} }

type onlySession struct{ *Session }

func (s onlySession) Watch(ctx context.Context, report func(api.Run)) {
	s.source.watcher.follow(ctx, func(run api.Run) {
		if run == s.Session {
			report(run)
		}
	})
}

func (w *Watcher) follow(ctx context.Context, report func(api.Run)) {
	w.mu.Lock()
	w.listeners[&report] = true
	for s := range w.sessions {
		report(s)
	}
	w.mu.Unlock()
	<-ctx.Done()
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.listeners, &report)
}

// SetInUse implements [api.AttendedSource].
func (w *Watcher) SetInUse(inUse bool) {
	now := time.Now()
	switch presence := w.presence.Load(); {
	case presence == nil:
	case !inUse:
		w.used.Store(0)
		presence.SetUsed(now.Add(-hook.HoldTime))
	case w.used.Swap(now.Unix()) != now.Unix():
		presence.SetUsed(now)
	}
}

// publish lists a session or takes it off the list, and tells the listeners.
func (w *Watcher) publish(s *Session, shown bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if delete(w.sessions, s); shown {
		w.sessions[s] = true
	}
	for report := range w.listeners {
		(*report)(s)
	}
}

// forget takes a session off the list without a word.
func (w *Watcher) forget(s *Session) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.sessions, s)
}
