package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// A snapshot is a git tree of a folder's files, ignored ones aside. It is
// written through an index of its own into a store.

// A sharedSnapshot is the latest one of a checkout of the user's.
type sharedSnapshot struct {
	mu    sync.Mutex
	tree  string
	began time.Time
}

// snapshotCheckout takes a snapshot of the user's checkout at top. Any that
// began after the call will do, so a thousand cases that start at once share
// two or three.
func (m *Maker) snapshotCheckout(ctx context.Context, top, store string) (string, error) {
	asked := time.Now()
	last := entryOf(&m.mu, m.snapshots, store)
	last.mu.Lock()
	defer last.mu.Unlock()
	if began := time.Now(); !last.began.After(asked) {
		info := Info{Kind: Here, Root: top, Store: store}
		if err := os.MkdirAll(info.pending(), 0o700); err != nil {
			return "", err
		}
		tree, err := info.snapshot(ctx)
		if err != nil {
			return "", err
		}
		last.tree, last.began = tree, began
	}
	return last.tree, nil
}

// snapshot returns the tree of Root as it is now.
func (i Info) snapshot(ctx context.Context) (string, error) {
	index, err := i.newIndex(i.Root)
	if err != nil {
		return "", err
	}
	defer index.close()
	return i.snapshotWith(ctx, index)
}

// snapshotBase is snapshot for a folder with no index of its own. It keeps the
// index, so that later snapshots read only the files that have changed.
func (i Info) snapshotBase(ctx context.Context) (string, error) {
	index, err := i.newIndex(i.Root)
	if err != nil {
		return "", err
	}
	defer index.close()
	tree, err := i.snapshotWith(ctx, index)
	if err == nil && exists(index.path) {
		err = os.Rename(index.path, i.baseIndex())
	}
	return tree, err
}

func (i Info) baseIndex() string { return string(i.mark("index")) }

func (i Info) snapshotWith(ctx context.Context, index index) (string, error) {
	if err := i.fill(ctx, index); err != nil {
		return "", err
	}
	pathspecs, adding := []string{"."}, index.git
	if runs := runsIn(i.Root, filepath.Join(i.Store, "..", "..")); runs != "" {
		pathspecs = append(pathspecs, excluding(runs))
	}
	skip, err := i.skipList()
	switch {
	case err != nil:
	case skip != nil:
		for _, folder := range skip.Folders {
			pathspecs = append(pathspecs, excluding(folder))
		}
		if adding, err = i.writingTemporary(adding); err == nil {
			err = skip.standIn(ctx, index, pathspecs)
		}
	case i.Kind == Worktree:
		err = index.unhide(ctx)
	}
	if err != nil {
		return "", err
	}
	// Git exits with 1 if it left something out, such as a repository with no commit.
	_, err = adding.given(pathspecs).run(ctx, "add", "--all", "--ignore-errors", "--pathspec-from-file=-", "--pathspec-file-nul")
	if err != nil && !exitedOne(err) {
		return "", err
	}
	return index.writeTree(ctx)
}

func excluding(path string) string { return ":(exclude,literal)" + path }

// fill enters the files that belong in a snapshot even if git ignores them:
// those that are tracked, and those of Base. A file that has become ignored or
// untracked since has not been deleted.
func (i Info) fill(ctx context.Context, index index) error {
	switch {
	case i.inRepository():
		from, err := i.ownIndex(ctx)
		if err == nil {
			err = index.copyFrom(from)
		}
		if err != nil || i.Kind == Here || i.Base == "" {
			return err
		}
		absent, err := index.names(ctx, "diff-index", "--cached", "-z", "--name-only", "--diff-filter=D", i.Base)
		if err != nil {
			return err
		}
		return index.addPresent(ctx, absent)
	case exists(i.baseIndex()):
		return index.copyFrom(i.baseIndex())
	case i.Base != "":
		_, err := index.run(ctx, "read-tree", i.Base)
		return err
	case i.Kind == Copy:
		tracked, _ := git{dir: i.Source}.names(ctx, "ls-files", "-z", "--recurse-submodules") // none, outside git
		return index.addPresent(ctx, tracked)
	}
	return nil
}

// ownIndex returns the path of the index that git itself uses for Root.
func (i Info) ownIndex(ctx context.Context) (string, error) {
	gitDir := cmp.Or(i.GitDir, filepath.Join(i.Root, ".git"))
	if info, err := os.Stat(gitDir); err == nil && info.IsDir() {
		return filepath.Join(gitDir, "index"), nil
	}
	return i.git(i.Root).run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
}
