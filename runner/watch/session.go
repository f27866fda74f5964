package watch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// A Session is one that was started elsewhere. It is an [api.Run].
type Session struct {
	source *source
	id     string
	view   atomic.Pointer[view]

	// These belong to the source. found is when the session was first seen, or closed.
	found time.Time
	// closed is when it was last known not to be open.
	closed time.Time
	pid    int
	where  string
	// spawned is set if its process was one of fanloft's own agents.
	spawned bool
	// dialogHeld is set while a hook holds a request that the terminal shows too.
	dialogHeld  bool
	dialogFreed time.Time
	// edits has the waiting calls that change files, by the number of their prompt.
	edits map[int]*drivers.ToolCall

	mu    sync.Mutex
	shown bool
	// continued is set once it has become a conversation of ours.
	continued bool
	journals  []*translation
}

// Summary implements [api.Run].
func (s *Session) Summary() *api.Summary { return s.view.Load().summary }

// show publishes a view, once the journals that are open have caught up with it.
func (s *Session) show(v *view) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.continued {
		return
	}
	last, summary := s.view.Load(), v.summary
	if !s.shown {
		last = &view{summary: &api.Summary{}}
	}
	if last.summary.Live || s.shown && len(s.journals) > 0 {
		summary.Started = last.summary.Started // a journal's times count from it, whatever a file says later
	}
	summary.Alerts, summary.AlertCount = last.summary.Alerts, last.summary.AlertCount
	alert := func(event journal.AlertEvent, prompt int, text string) {
		summary.Alerts = state.AppendAlert(summary.Alerts, journal.Alert{Event: event, Prompt: prompt, Text: summary.Title + ": " + text})
		summary.AlertCount++
	}
	for _, r := range v.requests {
		if last.request(r.n) == nil {
			alert(journal.PromptWaits, r.n, describe(r.Prompt))
		}
	}
	if v.status == journal.Idle && len(v.paths) > 0 {
		turn := api.Turn{Run: s.id, Case: caseID, Since: summary.Updated, Text: v.lastText, Unread: last.unread()}
		if last.status.Active() {
			turn.Unread = true
			alert(journal.YourTurn, 0, "your turn")
		}
		summary.Turns = []api.Turn{turn}
	}
	if v.status == journal.Interrupted && last.status.Active() && !last.presumedOpen {
		alert(journal.CaseFailed, 0, diedReason)
	}
	s.shown = true
	s.publish(v)
}

// shows reports whether a prompt is in the inbox already. Holding it back now
// would look like its withdrawal.
func (s *Session) shows(prompt *drivers.Prompt) bool {
	v := s.view.Load()
	return v != nil && v.request(numberOf(prompt)) != nil
}

func describe(prompt *drivers.Prompt) string {
	switch {
	case prompt.Type == drivers.Ask:
		return "a question waits"
	case prompt.Call != nil:
		return prompt.Call.Name + " waits for approval"
	}
	return "a prompt waits"
}

// publish is called with the lock held.
func (s *Session) publish(v *view) {
	for _, t := range s.journals {
		t.update(v)
	}
	s.view.Store(v)
	s.source.watcher.publish(s, !v.summary.Gone)
}

// hide takes the session off the list. If a run has taken over its id, that takes
// its place without a gap.
func (s *Session) hide(run string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.shown {
		return
	}
	s.shown = false
	if run == s.id {
		s.source.watcher.forget(s)
	} else {
		s.publish(s.view.Load().with(func(summary *api.Summary) { summary.Gone, summary.Live, summary.Prompts = true, false, nil }))
	}
}

// with returns a copy of the view whose summary has been changed.
func (v *view) with(change func(*api.Summary)) *view {
	next := *v
	next.summary = new(*v.summary)
	change(next.summary)
	return &next
}

func (v *view) unread() bool { return len(v.summary.Turns) > 0 && v.summary.Turns[0].Unread }

func (v *view) request(n int) *request {
	if i := slices.IndexFunc(v.requests, func(r request) bool { return r.n == n }); i >= 0 {
		return &v.requests[i]
	}
	return nil
}

// Journal implements [api.Run]. It translates the session's files into a journal
// that is unlinked at once, and keeps it growing until ctx is done.
func (s *Session) Journal(ctx context.Context) (journal.Reader, error) {
	dir, err := s.source.watcher.scratchDir()
	if err != nil {
		return journal.Reader{}, fmt.Errorf("cannot make a folder for the session's journal: %w", err)
	}
	t := s.translate(ctx, journal.Create(dir), s.view.Load())
	os.RemoveAll(dir)
	// The bulk is done without the lock, so that summaries go on meanwhile.
	t.update(s.view.Load())
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.update(s.view.Load()); cmp.Or(ctx.Err(), t.out.Err()) != nil {
		t.out.Close()
		return journal.Reader{}, cmp.Or(ctx.Err(), t.out.Err())
	}
	t.later = func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.shown {
			s.publish(s.view.Load())
		}
	}
	s.journals = append(s.journals, t)
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.journals = slices.DeleteFunc(s.journals, func(other *translation) bool { return other == t })
		t.out.Close()
	})
	return t.out.Reader, nil
}

// scratchDir prefers the cache, since the temporary folder may be in memory.
func (w *Watcher) scratchDir() (string, error) {
	if cache := w.config.CacheDir; cache != "" && os.MkdirAll(cache, 0o700) == nil {
		if dir, err := os.MkdirTemp(cache, "journal-"); err == nil {
			return dir, nil
		}
	}
	return os.MkdirTemp("", "fanloft-journal-")
}
