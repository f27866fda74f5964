package watch

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	claude "github.com/fanloft/fanloft/drivers/claude/native"
	"github.com/fanloft/fanloft/drivers/native"
	"github.com/fanloft/fanloft/runner/internal/chans"
	"github.com/fanloft/fanloft/runner/watch/hook"
)

const (
	// stepGap merges a burst of changes into one summary.
	stepGap = 50 * time.Millisecond
	// scanTime is how long the history is read before open sessions get a turn.
	scanTime = 100 * time.Millisecond
	// listEvery finds the sessions that came and went without a sign. After a sign
	// the files are listed sooner, for at most one part in listShare of the time.
	listEvery = 15 * time.Minute
	listShare = 100
	// recentFolders is how many folders of the latest files are watched, besides
	// those of open sessions. Older versions of the agents do not say what is open.
	recentFolders = 8
)

// A source follows the sessions of one agent. Its state belongs to run.
type source struct {
	watcher *Watcher
	agent   native.Agent

	// liveKnown and historyKnown are closed once those sessions are published.
	liveKnown, historyKnown chan struct{}
	historyWanted           chan struct{}
	wantHistory             func()
	// These hold the latest that the workers have found.
	opens    latest[[]native.Open]
	offers   latest[[]hook.Offer]
	listings latest[listing]
	calls    chan func()
	workers  sync.WaitGroup

	catalog
	index    *index
	pricer   *pricer
	projects map[string]project
	changes  *native.Folders
	// changesDue is set until more changes are taken.
	changesDue <-chan time.Time

	open []native.Open
	held []hook.Offer
	// located has the folders of each open session, by its id.
	located map[string][]string
	recent  []string
	// unscanned is the history that is still to be read, the newest last.
	unscanned []string
	// listed is the latest listing, without its files. listWanted is set after a sign
	// that it is out of date, and relisting while the next is being made.
	listed                listing
	listWanted, relisting bool
	// listsHistory is set once sessions get a summary even if they were never seen open.
	listsHistory bool
	// found is when the files that are being taken in were seen.
	found time.Time
	// began is when it started. early has the sessions whose summaries will change by
	// time alone, and revisit fires when they are due.
	began   time.Time
	early   map[*thread]bool
	revisit *time.Timer
}

type listing struct {
	number       int
	files        []native.File
	began, ended time.Time
}

// A latest holds one value, which a newer one replaces. It has one sender.
type latest[T any] chan T

func (l latest[T]) put(value T) {
	select {
	case <-l:
	default:
	}
	l <- value
}

func newSource(w *Watcher, agent native.Agent) *source {
	s := &source{
		watcher: w, agent: agent, liveKnown: make(chan struct{}), historyKnown: make(chan struct{}), historyWanted: make(chan struct{}),
		opens: make(latest[[]native.Open], 1), offers: make(latest[[]hook.Offer], 1), listings: make(latest[listing], 1),
		catalog: newCatalog(), pricer: newPricer(w.config.Settings.Prices), projects: map[string]project{},
		calls: make(chan func()), located: map[string][]string{}, began: time.Now(), early: map[*thread]bool{}, revisit: time.NewTimer(0),
	}
	s.wantHistory = sync.OnceFunc(func() { close(s.historyWanted) })
	return s
}

func (s *source) run(ctx context.Context) {
	defer s.workers.Wait()
	s.workers.Go(func() { s.agent.Join(ctx, s.opens.put) })
	if home, ok := s.agent.(claude.Home); ok {
		s.workers.Go(func() { hook.Watch(ctx, home, s.offers.put) })
	} else {
		s.offers.put(nil)
	}
	s.workers.Go(func() {
		if await(ctx, s.historyWanted); ctx.Err() == nil {
			s.list()
		}
	})
	s.changes = native.WatchFolders()
	defer s.changes.Close()
	s.index = loadIndex(cachePath(s.watcher.config.CacheDir, s.agent.Name(), s.agent.Folder()))
	defer s.index.save()

	select {
	case open := <-s.opens:
		s.setOpen(open, <-s.offers)
	case <-ctx.Done():
		return
	}
	s.summarize()
	close(s.liveKnown)
	for ctx.Err() == nil {
		s.step(ctx)
	}
}

// step takes in one change, or reads some of the history if there is none.
func (s *source) step(ctx context.Context) {
	var backlog chan struct{}
	var listDue <-chan time.Time
	changes := s.changes.C
	if s.changesDue != nil {
		changes = nil
	}
	if len(s.unscanned) > 0 {
		backlog = s.liveKnown // it is closed
	} else if !s.listed.began.IsZero() && !s.relisting {
		listDue = time.After(s.untilListing())
	}
	select {
	case open := <-s.opens:
		s.setOpen(open, s.held)
	case held := <-s.offers:
		s.setOpen(s.open, held)
	case <-changes:
		s.filesChanged(s.changes.Take())
		s.changesDue = time.After(stepGap)
	case <-s.changesDue:
		s.changesDue = nil
	case <-s.revisit.C:
		maps.Copy(s.stale, s.early)
		clear(s.early)
	case <-listDue:
		s.listWanted, s.relisting = false, true
		s.workers.Go(s.list)
	case listed := <-s.listings:
		s.takeListing(listed)
	case call := <-s.calls:
		call()
	case <-backlog:
		s.scanHistory()
	case <-ctx.Done():
		return
	}
	s.summarize()
	if !s.listed.began.IsZero() && len(s.unscanned) == 0 && !chans.Closed(s.historyKnown) {
		close(s.historyKnown)
		s.index.save()
	}
}

// call runs a function that needs the source's state, and waits for it.
func (s *source) call(ctx context.Context, f func()) {
	done := make(chan struct{})
	select {
	case s.calls <- func() { f(); close(done) }:
		<-done
	case <-ctx.Done():
	}
}

// setOpen takes in what is open. A session that no longer is has its last lines read.
func (s *source) setOpen(open []native.Open, held []hook.Offer) {
	before := s.everyOpen()
	s.open, s.held, s.found = open, held, time.Now()
	now := s.everyOpen()
	for _, o := range slices.Concat(before, now) {
		s.locate(o)
		s.stale[s.thread(o.ID)] = true
	}
	maps.DeleteFunc(s.located, func(id string, _ []string) bool {
		return !slices.ContainsFunc(now, func(o native.Open) bool { return o.ID == id && o.Status != native.Died })
	})
	s.watchFolders()
}

// everyOpen adds the sessions that only a hook tells of.
func (s *source) everyOpen() []native.Open {
	open := slices.Clip(s.open)
	for _, offer := range s.held {
		if !slices.ContainsFunc(open, func(o native.Open) bool { return o.ID == offer.Session && o.Status != native.Died }) {
			open = append(open, native.Open{ID: offer.Session, PID: offer.PID, Terminal: offer.PID, Folder: offer.Folder, Started: offer.Request.Since})
		}
	}
	return open
}

func (s *source) locate(open native.Open) {
	if s.watcher.config.ignores(open.Folder) {
		return
	}
	files, folders := s.agent.Locate(open)
	s.located[open.ID] = folders
	for _, file := range files {
		s.take(file)
	}
}

// take brings the index and the catalog up to date with a file.
func (s *source) take(file native.File) {
	if e := s.index.entries[file.Path]; !e.matches(file) {
		s.place(s.index.scan(s.agent, file))
	} else if e.thread == nil {
		s.place(e)
	}
}

// takePath is take for a file as it is now. It reports whether there is one.
func (s *source) takePath(path string) bool {
	info, err := os.Stat(path)
	if err == nil {
		s.take(native.File{Path: path, Size: info.Size(), Modified: info.ModTime()})
	}
	return err == nil
}

func (s *source) watchFolders() {
	folders := slices.Concat(append(slices.Collect(maps.Values(s.located)), s.recent)...)
	slices.Sort(folders)
	s.changes.Set(slices.Compact(folders))
}

func (s *source) filesChanged(changed map[string]bool) {
	s.found = time.Now()
	for _, open := range s.everyOpen() {
		if slices.ContainsFunc(s.located[open.ID], func(folder string) bool { return changed[folder] }) {
			s.locate(open)
		}
	}
	s.watchFolders()
	folders := map[string]bool{}
	for path := range changed {
		folders[filepath.Dir(path)] = true
	}
	for path := range changed {
		if s.index.entries[path] != nil && s.takePath(path) {
			continue
		}
		// A folder is named with each change in it, and alone when it has just appeared.
		if !folders[path] {
			s.listWanted = true
		}
	}
}

func (s *source) untilListing() time.Duration {
	gap := listEvery
	if s.listWanted {
		gap = min(max(listShare*s.listed.ended.Sub(s.listed.began), 4*stepGap), gap)
	}
	return time.Until(s.listed.ended.Add(gap))
}

func (s *source) list() {
	began := time.Now()
	files := s.agent.Files()
	slices.SortFunc(files, func(a, b native.File) int { return a.Modified.Compare(b.Modified) })
	s.listings.put(listing{files: files, began: began, ended: time.Now()})
}

func (s *source) takeListing(listed listing) {
	listed.number = s.listed.number + 1
	for _, file := range listed.files {
		if e := s.index.entries[file.Path]; !e.matches(file) {
			s.unscanned = append(s.unscanned, file.Path)
		} else if e.listing = listed.number; e.thread == nil {
			s.place(e)
		}
	}
	for path, e := range s.index.entries {
		if e.listing != listed.number && isGone(path) {
			s.remove(e)
			delete(s.index.entries, path)
			s.index.unsaved += e.Size
		}
	}
	_, s.recent = s.agent.Locate(native.Open{})
	for i, most := len(listed.files)-1, len(s.recent)+recentFolders; i >= 0 && len(s.recent) < most; i-- {
		if folder := filepath.Dir(listed.files[i].Path); !slices.Contains(s.recent, folder) {
			s.recent = append(s.recent, folder)
		}
	}
	s.watchFolders()
	listed.files = nil
	s.listed, s.relisting, s.found = listed, false, listed.began
}

// isGone tells a file that was deleted from one that is newer than the listing.
func isGone(path string) bool {
	_, err := os.Stat(path)
	return err != nil
}

func (s *source) scanHistory() {
	for until := time.Now().Add(scanTime); len(s.unscanned) > 0 && time.Now().Before(until); {
		last := len(s.unscanned) - 1
		s.takePath(s.unscanned[last])
		s.unscanned = s.unscanned[:last]
	}
}
