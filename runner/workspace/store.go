package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/fanloft/fanloft/drivers/atomicfile"
)

// A store is a folder in the run's that holds snapshots. It borrows the objects
// of the user's repository, and adds none to it.

// A source is a folder of the user's that cases of one kind start from.
type source struct {
	mu    sync.Mutex
	repo  repository
	store string
	// untracked says why git does not track the folder.
	untracked error
}

type sourceKey struct {
	kind Kind
	dir  string
}

// storeFor returns the store that the workspaces of that kind share for dir.
func (m *Maker) storeFor(ctx context.Context, kind Kind, dir string) (string, repository, error) {
	s := entryOf(&m.mu, m.sources, sourceKey{kind, dir})
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.store != "" || s.untracked != nil {
		return s.store, s.repo, s.untracked
	}
	var err error
	if kind != Here && kind != Worktree {
		s.store, err = m.newPlainStore(ctx)
		return s.store, s.repo, err
	}
	if s.repo, err = findRepository(ctx, dir); err != nil {
		if ctx.Err() == nil {
			s.untracked = err
		}
		return "", s.repo, err
	}
	files := map[string]string{"objects/info/alternates": filepath.Join(s.repo.common, "objects") + "\n"}
	if kind == Here {
		if files[skipListFile], err = newSkipList(ctx, s.repo, runsIn(s.repo.top, m.runDir)); err != nil {
			return "", s.repo, err
		}
	}
	s.store, err = m.newStore(files)
	return s.store, s.repo, err
}

func entryOf[K comparable, V any](mu *sync.Mutex, entries map[K]*V, key K) *V {
	mu.Lock()
	defer mu.Unlock()
	if entries[key] == nil {
		entries[key] = new(V)
	}
	return entries[key]
}

// newPlainStore makes a repository for the snapshots of folders that have none.
// It takes files byte for byte, whatever their attributes say.
func (m *Maker) newPlainStore(ctx context.Context) (string, error) {
	store, err := m.newStore(map[string]string{"info/attributes": "* -text -filter -ident -working-tree-encoding\n"})
	if err != nil {
		return "", err
	}
	if _, err := (git{dir: store}).run(ctx, "init", "--quiet", "--bare", "--template="); err != nil {
		return "", errors.Join(err, os.RemoveAll(store))
	}
	return store, nil
}

func (m *Maker) newStore(files map[string]string) (string, error) {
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
	if folders := i.temporaryFolders(); i.Kind == Here && len(folders) > 0 {
		g = g.with(borrowing(folders...))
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

// borrowing makes the objects in other folders readable.
func borrowing(folders ...string) string {
	var quoted []string
	for _, folder := range folders {
		quoted = append(quoted, `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(folder)+`"`)
	}
	return "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strings.Join(quoted, ":")
}

// A mark is a file in the store with what the operator has done to a workspace.
// It is not in the journal, since that may have been closed long before.
type mark string

func (i Info) mark(name string) mark {
	return mark(filepath.Join(i.Store, filepath.Base(i.Root)+"."+name))
}

// applied holds the tree that was last applied.
func (i Info) applied() mark { return i.mark("applied") }

// amended holds what End has become through reverts and edits.
func (i Info) amended() mark { return i.mark("amended-" + i.End) }

func (m mark) or(tree string) string { return cmp.Or(readLine(string(m)), tree) }

func (m mark) set(tree string) error { return atomicfile.Write(string(m), []byte(tree+"\n")) }
