package client

import (
	"context"
	"errors"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/internal/chans"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/socket"
	"github.com/fanloft/fanloft/runner/store"
)

// A Folder reaches the runs of a runs folder. It is safe for concurrent use.
type Folder struct {
	dir string
	// Wake starts an engine on the stored run in a folder, and returns the
	// connection that it was given. Without it, stored runs can only be read.
	Wake func(dir string) (*net.UnixConn, error)

	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup

	mu sync.Mutex
	// links is keyed by the runs' folders.
	links  map[string]*Link
	report func(api.Run)
	// pollWanted holds a token when a link may have to be polled.
	pollWanted chan struct{}
}

// NewFolder returns the runs folder at an absolute path.
func NewFolder(dir string) *Folder {
	f := &Folder{dir: dir, links: map[string]*Link{}, pollWanted: make(chan struct{}, 1)}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	return f
}

// Close hangs up on every engine. A run that is owned through this folder ends.
func (f *Folder) Close() {
	f.cancel()
	f.workers.Wait()
}

func (f *Folder) changed(l *Link) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if l.Summary().Gone {
		delete(f.links, l.dir)
	}
	if f.report != nil {
		f.report(l)
	}
	if l.polled() {
		chans.Signal(f.pollWanted)
	}
}

// link returns that of the run in dir. id is set for a run that has just been
// started, which may have had to go elsewhere than the runs folder.
func (f *Folder) link(dir, id string) *Link {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.links[dir] == nil {
		f.links[dir] = &Link{folder: f, dir: dir, name: SocketName(f.dir, dir, id)}
	}
	return f.links[dir]
}

// SocketName names the socket of the run in dir. A run that had to be kept among
// the temporary files is named by its id, under the runs folder that it was meant for.
func SocketName(runsDir, dir, id string) socket.Name {
	if id != "" && strings.HasPrefix(filepath.Base(dir), "fanloft-"+id) || id == filepath.Base(dir) {
		return socket.OfRun(runsDir, id)
	}
	return socket.OfRun(filepath.Dir(dir), filepath.Base(dir))
}

func (f *Folder) known() []*Link {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Collect(maps.Values(f.links))
}

// Dir is the folder's path.
func (f *Folder) Dir() string { return f.dir }

// Links returns the runs that have been reached so far.
func (f *Folder) Links() []*Link {
	return slices.DeleteFunc(f.known(), func(l *Link) bool { return l.Summary() == nil })
}

// Open returns the run in dir, which can be anywhere.
func (f *Folder) Open(dir string) (*Link, error) {
	l := f.link(dir, "")
	return l, l.refresh(f.ctx)
}

// Adopt returns the run of an engine that has just been started with this
// connection. If keep is not set the connection is closed, so that the engine
// goes when its work is done.
func (f *Folder) Adopt(ctx context.Context, s *net.UnixConn, keep bool) (*Link, error) {
	c, err := greet(ctx, s)
	if err != nil {
		return nil, err
	}
	l := f.link(c.Dir, c.Run)
	if !keep {
		defer s.Close()
		return l, l.refresh(ctx)
	}
	l.refreshing.Lock()
	defer l.refreshing.Unlock()
	l.starter = c
	if l.attach(c); l.Summary() == nil {
		return nil, errEngineLost
	}
	return l, nil
}

// Live returns the runs that have an engine with a socket, also one that does not respond.
func (f *Folder) Live() []*Link {
	byPrefix := map[string]*Link{}
	for _, l := range f.known() {
		byPrefix[l.name.Prefix()] = l
	}
	var dialers sync.WaitGroup
	for _, path := range socket.Find(socket.OfRuns(f.dir)) {
		dialers.Go(func() { f.reach(path, byPrefix[socket.PrefixOf(path)]) })
	}
	dialers.Wait()
	return slices.DeleteFunc(f.Links(), func(l *Link) bool { return !l.Summary().Live })
}

// reach connects to the engine at a socket, whose link may be known.
func (f *Folder) reach(path string, l *Link) {
	if l != nil {
		_ = l.refresh(f.ctx) // its summary says what is wrong
	} else if c, err := dial(f.ctx, path); err == nil {
		c.socket.Close()
		_ = f.link(c.Dir, c.Run).refresh(f.ctx)
	} else if errors.As(err, new(silentEngine)) {
		names, _ := store.Names(f.dir)
		if i := slices.IndexFunc(names, func(name string) bool { return socket.OfRun(f.dir, name).Prefix() == socket.PrefixOf(path) }); i >= 0 {
			_ = f.link(filepath.Join(f.dir, names[i]), "").readFiles(err)
		}
	}
}

// findStored reads the summaries of the runs that are new, newest first, and
// notices those that have been deleted.
func (f *Folder) findStored(ctx context.Context) {
	names, _ := store.Names(f.dir)
	for _, name := range slices.Backward(names) {
		if l := f.link(filepath.Join(f.dir, name), ""); l.Summary() == nil && ctx.Err() == nil {
			_ = l.refresh(ctx) // one that cannot be read is left out
		}
	}
	for _, l := range f.known() {
		if l.connected() == nil && !journal.Exists(l.dir) {
			_ = l.refresh(ctx)
		}
	}
}
