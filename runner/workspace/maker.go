package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/fanloft/fanloft/runner/journal"
)

const (
	// maxHereSnapshot bounds what a large checkout may add to the start and the
	// end of a case that asked for no isolation.
	maxHereSnapshot = 10 * time.Second
	maxFolderName   = 48
)

// Folder is the one in a run's folder that holds its workspaces.
const Folder = "workspaces"

// Info describes a workspace. It is all that a later process needs.
type Info journal.Workspace

// A Maker makes the workspaces of one run. It is safe for concurrent use.
type Maker struct {
	runDir string

	mu      sync.Mutex
	sources map[sourceKey]*source
	// snapshots are by store.
	snapshots map[string]*sharedSnapshot
	// addingFiles keeps a case from finding another's file half written.
	addingFiles sync.Mutex
}

// NewMaker keeps workspaces and their snapshots under runDir. That folder's
// name goes into those of branches, and it and the runs beside it are left out
// of every copy and diff.
func NewMaker(runDir string) *Maker {
	return &Maker{runDir: runDir, sources: map[sourceKey]*source{}, snapshots: map[string]*sharedSnapshot{}}
}

// Prepare makes a workspace from cwd and puts files into it. Each call makes a
// new one, also for the same case. If it fails, it leaves none behind.
func (m *Maker) Prepare(ctx context.Context, caseID string, kind Kind, cwd string, files []File) (Info, error) {
	info, err := m.create(ctx, caseID, kind, cwd)
	if err == nil {
		err = m.addFiles(ctx, info, files)
	}
	if err == nil {
		info = m.Begin(ctx, info)
		err = ctx.Err()
	}
	if err != nil {
		err = fmt.Errorf("prepare the workspace (%s): %w", kind, err)
		if info.Root != "" {
			err = errors.Join(err, info.discard(context.WithoutCancel(ctx)))
		}
		return Info{}, err
	}
	return info, nil
}

func (m *Maker) create(ctx context.Context, caseID string, kind Kind, cwd string) (Info, error) {
	cwd, err := filepath.Abs(cwd)
	if err != nil {
		return Info{}, err
	}
	resolved, err := filepath.EvalSymlinks(cwd)
	if err != nil {
		return Info{}, err
	}
	switch kind {
	case Here:
		return Info{Kind: Here, Dir: cwd, Root: resolved, Source: resolved}, nil
	case Worktree:
		return m.worktree(ctx, caseID, resolved)
	case Copy, Empty:
		root, err := m.folder(caseID)
		info := Info{Kind: kind, Dir: root, Root: root, Source: resolved}
		if err == nil && kind == Copy {
			err = m.copyInto(ctx, info, File{From: resolved, To: "."})
		}
		return info, err
	}
	return Info{}, errors.New("there is no such kind")
}

// folder makes a new, empty folder. Its name suits any file system and git.
func (m *Maker) folder(caseID string) (string, error) {
	parent, err := m.subfolder(Folder)
	if err != nil {
		return "", err
	}
	stem := filepath.Join(parent, plainName(caseID))
	for n, path := 2, stem; ; n++ {
		if err := os.Mkdir(path, 0o755); err == nil {
			return path, nil
		} else if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
		path = stem + "-" + strconv.Itoa(n)
	}
}

func (m *Maker) subfolder(name string) (string, error) {
	path, err := filepath.Abs(filepath.Join(m.runDir, name))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func plainName(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	if len(words) == 0 {
		return "case"
	}
	name := strings.Join(words, "-")
	return name[:min(len(name), maxFolderName)]
}

// runsIn returns where below dir fanloft keeps its runs, if it does.
func runsIn(dir, runDir string) string {
	run, err := filepath.Abs(runDir)
	if err != nil {
		return ""
	}
	if resolved, err := filepath.EvalSymlinks(run); err == nil {
		run = resolved
	}
	for _, path := range []string{filepath.Dir(run), run} {
		if within, ok := below(dir, path); ok && within != "." {
			return within
		}
	}
	return ""
}

func below(dir, path string) (within string, ok bool) {
	within, err := filepath.Rel(dir, path)
	return within, err == nil && filepath.IsLocal(within)
}

// Begin makes the workspace as it is now the base of its diff. Prepare has done
// that once; call it again after setup commands. Where git cannot, the case
// can still run, and NoDiff has the reason.
func (m *Maker) Begin(ctx context.Context, info Info) Info {
	var err error
	info.Turn, info.End, info.NoDiff = "", "", ""
	if info.inRepository() {
		info.Base, err = m.snapshot(ctx, &info)
	} else if info.Store, _, err = m.storeFor(ctx, Copy, ""); err == nil {
		info.Base, err = info.snapshotBase(ctx)
	}
	if err != nil {
		info.Base, info.NoDiff = "", err.Error()
	}
	return info
}

// BeginTurn makes the workspace as it is now the base of the [LastTurn] diff.
// Call it before each message that starts a turn, other than the first.
func (m *Maker) BeginTurn(ctx context.Context, info Info) Info {
	if info.Base == "" {
		return info
	}
	var err error
	info.End = ""
	if info.Turn, err = m.snapshot(ctx, &info); err != nil {
		info.Turn = unknownTree
	}
	return info
}

// unknownTree stands for a snapshot that could not be taken.
const unknownTree = "unknown"

// Finish fixes the diff, so that what checks, teardown or the user do later is
// not put down to the agent. Call it each time that the agent has ended.
func (m *Maker) Finish(ctx context.Context, info Info) Info {
	if info.Base == "" {
		return info
	}
	// If this fails there is no End, and the diff runs up to the present.
	if info.End, _ = m.snapshot(ctx, &info); info.End != "" {
		// An earlier turn may have ended alike, and been amended.
		_ = os.Remove(string(info.amended()))
		// At worst, a file's lines are missing from the diff, which says so.
		_ = info.keepContents(ctx, info.End)
	}
	return info
}

// Close deletes the copies of the user's files that no diff has turned out to
// need. Call it once every case has finished.
func (m *Maker) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	var errs []error
	for store := range m.snapshots {
		errs = append(errs, os.RemoveAll(Info{Store: store}.pending()))
	}
	return errors.Join(errs...)
}

// snapshot also finds the Store and the Root of a new workspace that is Here.
func (m *Maker) snapshot(ctx context.Context, info *Info) (string, error) {
	if info.Kind != Here {
		return info.snapshot(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, maxHereSnapshot)
	defer cancel()
	explain := func(err error) error {
		if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("git took more than %v to read the folder", maxHereSnapshot)
		}
		return err
	}
	if info.Store == "" {
		store, repo, err := m.storeFor(ctx, Here, info.Source)
		if err != nil {
			return "", explain(err)
		}
		info.Root, info.Store = repo.top, store
	}
	tree, err := m.snapshotCheckout(ctx, info.Root, info.Store)
	return tree, explain(err)
}
