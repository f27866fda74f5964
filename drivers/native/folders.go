package native

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// retryEvery is how often a folder that could not be watched is tried again.
const retryEvery = 500 * time.Millisecond

// Folders tells of changes in some folders, which need not exist yet. Where the
// system has no watch left to give, an existing folder counts as always changing.
type Folders struct {
	// C holds a token whenever Take has something to return.
	C chan struct{}

	watcher *fsnotify.Watcher // nil if the system refused one
	stop    chan struct{}
	worker  sync.WaitGroup
	retry   *time.Timer

	mu sync.Mutex
	// watched has all the folders, and says which of them have a watch.
	watched map[string]bool
	changed map[string]bool
}

// WatchFolders starts with the given folders.
func WatchFolders(folders ...string) *Folders {
	f := &Folders{
		C: make(chan struct{}, 1), stop: make(chan struct{}), retry: time.NewTimer(retryEvery),
		watched: map[string]bool{}, changed: map[string]bool{},
	}
	f.watcher, _ = fsnotify.NewWatcher()
	f.Set(folders)
	f.worker.Go(f.run)
	return f
}

// Set replaces the folders. Each new one counts as changed, since it may have
// changed after the caller last looked.
func (f *Folders) Set(folders []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for folder, watched := range f.watched {
		if !slices.Contains(folders, folder) {
			if delete(f.watched, folder); watched {
				_ = f.watcher.Remove(folder) // it may be gone
			}
		}
	}
	for _, folder := range folders {
		if !f.watched[folder] {
			f.add(folder)
		}
	}
}

func (f *Folders) add(folder string) {
	_, err := os.Stat(folder)
	if f.watched[folder] = err == nil && f.watcher != nil && f.watcher.Add(folder) == nil; !f.watched[folder] {
		f.retry.Reset(retryEvery)
	}
	if err == nil {
		f.note(folder)
	}
}

func (f *Folders) note(folder string) {
	f.changed[folder] = true
	select {
	case f.C <- struct{}{}:
	default:
	}
}

func (f *Folders) run() {
	var events chan fsnotify.Event
	var failures chan error
	if f.watcher != nil {
		events, failures = f.watcher.Events, f.watcher.Errors
	}
	for {
		select {
		case event := <-events:
			f.handle(event)
		case <-failures: //nolint:errcheck // whichever it is, events were lost
			f.each(func(folder string, _ bool) { f.note(folder) })
		case <-f.retry.C:
			f.each(func(folder string, watched bool) {
				if !watched {
					f.add(folder)
				}
			})
		case <-f.stop:
			return
		}
	}
}

func (f *Folders) handle(event fsnotify.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, wanted := f.watched[event.Name]; wanted && event.Has(fsnotify.Create|fsnotify.Remove|fsnotify.Rename) {
		f.add(event.Name)
	}
	f.note(event.Name)
	f.note(filepath.Dir(event.Name))
}

func (f *Folders) each(visit func(folder string, watched bool)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for folder, watched := range f.watched {
		visit(folder, watched)
	}
}

// Take returns the folders in which something has changed since the last call,
// and what has changed in them, as far as that is known.
func (f *Folders) Take() map[string]bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	changed := maps.Clone(f.changed)
	clear(f.changed)
	return changed
}

// Close ends the watch.
func (f *Folders) Close() {
	close(f.stop)
	f.worker.Wait()
	f.retry.Stop()
	if f.watcher != nil {
		f.watcher.Close()
	}
}
