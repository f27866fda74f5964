package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// A snapshot is a git tree of a folder's files, ignored ones aside. It is
// written through an index of its own into a store in the run's folder, which
// borrows the objects of the user's repository and adds none to it.

// A source is a folder of the user's that cases start from.
type source struct {
	dir string

	mu   sync.Mutex
	last state
	// taken is when the work on last began.
	taken time.Time
	// outside says why git does not track the folder.
	outside error
}

type state struct {
	repo        repository
	store, tree string
}

func (m *Maker) source(dir string) *source {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.sources[dir] == nil {
		m.sources[dir] = &source{dir: dir}
	}
	return m.sources[dir]
}

// current takes a snapshot of the whole checkout. Any that began after the call
// will do, so a thousand cases that start at once share two or three.
func (s *source) current(ctx context.Context, m *Maker) (state, error) {
	asked := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outside != nil || s.taken.After(asked) {
		return s.last, s.outside
	}
	if s.last.store == "" {
		repo, err := findRepository(ctx, s.dir)
		if err != nil {
			if ctx.Err() == nil {
				s.outside = err
			}
			return state{}, err
		}
		store, err := m.store(map[string]string{"objects/info/alternates": filepath.Join(repo.common, "objects") + "\n"})
		if err != nil {
			return state{}, err
		}
		s.last = state{repo: repo, store: store}
	}
	began := time.Now()
	tree, err := Info{Kind: Here, Root: s.last.repo.top, Store: s.last.store}.snapshot(ctx)
	if err != nil {
		return state{}, err
	}
	s.last.tree, s.taken = tree, began
	return s.last, nil
}

// plainStore returns the repository that holds the snapshots of folders that
// have none. It takes files byte for byte, whatever their attributes say.
func (s *source) plainStore(ctx context.Context, m *Maker) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last.store == "" {
		store, err := m.store(map[string]string{"info/attributes": "* -text -filter -ident -working-tree-encoding\n"})
		if err != nil {
			return "", err
		}
		if _, err := (git{dir: store}).run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
			return "", errors.Join(err, os.RemoveAll(store))
		}
		s.last.store = store
	}
	return s.last.store, nil
}

func (m *Maker) store(files map[string]string) (string, error) {
	parent, err := m.subfolder("snapshots")
	if err != nil {
		return "", err
	}
	store, err := os.MkdirTemp(parent, "")
	if err != nil {
		return "", err
	}
	for name, text := range files {
		path := filepath.Join(store, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return "", err
		}
	}
	return store, nil
}

func (i Info) inRepository() bool { return i.Kind == Here || i.Kind == Worktree }

// git works on dir, which is Root or Source, with the objects of Store.
func (i Info) git(dir string) git {
	if !i.inRepository() {
		return git{dir: dir}.with("GIT_DIR="+i.Store, "GIT_WORK_TREE="+dir)
	}
	g := checkout(dir)
	if i.Kind == Worktree && dir == i.Root {
		g = i.worktree()
	}
	return g.with("GIT_OBJECT_DIRECTORY=" + filepath.Join(i.Store, "objects"))
}

// worktree works on Root without reading its .git, which the agent may have
// swapped for a repository whose settings run commands.
func (i Info) worktree() git {
	return git{dir: i.Root}.with("GIT_DIR="+i.GitDir, "GIT_WORK_TREE="+i.Root)
}

// checkout works on the repository at top, and never on one above it, which
// git would turn to if an agent had deleted .git.
func checkout(top string) git {
	return git{dir: top}.with("GIT_CEILING_DIRECTORIES=" + filepath.Dir(top))
}

// snapshot returns the tree of Root as it is now.
func (i Info) snapshot(ctx context.Context) (string, error) {
	scratch, err := os.MkdirTemp(i.Store, "index")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	index := filepath.Join(scratch, "index")
	g := i.git(i.Root).with("GIT_INDEX_FILE=" + index)
	switch {
	case i.inRepository():
		err = i.copyIndex(ctx, index)
	case i.Base != "":
		// A file that has become ignored since has not been deleted.
		_, err = g.run(ctx, "read-tree", i.Base)
	}
	if err != nil {
		return "", err
	}
	add := []string{"add", "--all", "--ignore-errors", "--", "."}
	if runs := runsIn(i.Root, filepath.Join(i.Store, "..", "..")); runs != "" {
		add = append(add, ":(exclude,literal)"+runs)
	}
	// Git says no if it left something out, such as a repository with no commit.
	if _, err := g.run(ctx, add...); err != nil && !saidNo(err) {
		return "", err
	}
	return g.run(ctx, "write-tree")
}

// copyIndex lets git skip the files that it already knows to be unchanged.
func (i Info) copyIndex(ctx context.Context, to string) error {
	from := filepath.Join(cmp.Or(i.GitDir, filepath.Join(i.Root, ".git")), "index")
	if info, err := os.Stat(filepath.Dir(from)); err != nil || !info.IsDir() {
		if from, err = i.git(i.Root).run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index"); err != nil {
			return err
		}
	}
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	// Git distrusts the entries that are as new as the index, so its time matters.
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, time.Time{}, info.ModTime()))
}

// borrowing makes the objects of another repository readable.
func borrowing(objects string) string {
	return `GIT_ALTERNATE_OBJECT_DIRECTORIES="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(objects) + `"`
}
