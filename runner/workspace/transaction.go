package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// errNotRestored reports that a folder was left half changed.
var errNotRestored = errors.New("not every file could be put back, and the old ones are beside the new as " + asidePrefix + "*")

const asidePrefix = ".fanloft-"

// A transaction changes a folder so that each step can be taken back. An old
// file is renamed, and deleted only when all is done.
type transaction struct {
	root  *os.Root
	undo  []func() error
	aside []string
}

// transact removes and writes files in dir, wholly or not at all. Only writing
// finds a folder that is read-only, or a full disk.
func transact(dir string, removals []string, writes []write) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	t := transaction{root: root}
	if err := t.do(removals, writes); err != nil {
		var failures []error
		for _, undo := range slices.Backward(t.undo) {
			failures = append(failures, undo())
		}
		if failed := errors.Join(failures...); failed != nil {
			return fmt.Errorf("%w; %w: %w", err, errNotRestored, failed)
		}
		return err
	}
	for _, name := range t.aside {
		_ = root.RemoveAll(name) // it may have gone with its folder
	}
	return nil
}

func (t *transaction) do(removals []string, writes []write) error {
	for _, path := range removals {
		if err := t.setAside(path); err != nil {
			return err
		}
	}
	for _, w := range writes {
		if err := t.write(w); err != nil {
			return fmt.Errorf("%s: %w", w.path, err)
		}
	}
	return nil
}

func temporaryBeside(path string) string {
	return filepath.Join(filepath.Dir(path), asidePrefix+rand.Text())
}

func (t *transaction) setAside(path string) error {
	name := temporaryBeside(path)
	if err := t.rename(path, name); err != nil {
		return err
	}
	t.aside = append(t.aside, name)
	return nil
}

func (t *transaction) rename(from, to string) error {
	if err := t.root.Rename(from, to); err != nil {
		return err
	}
	t.undo = append(t.undo, func() error { return t.root.Rename(to, from) })
	return nil
}

func (t *transaction) makeFolder(dir string) error {
	if _, err := t.root.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := t.makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := t.root.Mkdir(dir, 0o777); err != nil {
		return err
	}
	t.undo = append(t.undo, func() error { return t.root.Remove(dir) })
	return nil
}

func (t *transaction) write(w write) error {
	if err := t.makeFolder(filepath.Dir(w.path)); err != nil {
		return err
	}
	temporary := temporaryBeside(w.path)
	t.undo = append(t.undo, func() error { return t.root.RemoveAll(temporary) })
	if err := t.create(temporary, w); err != nil {
		return err
	}
	if old, err := t.root.Lstat(w.path); err == nil {
		if owner, ok := old.Sys().(*syscall.Stat_t); ok {
			_ = t.root.Lchown(temporary, int(owner.Uid), int(owner.Gid)) // as far as we may
		}
		if err := t.setAside(w.path); err != nil {
			return err
		}
	}
	return t.rename(temporary, w.path)
}

func (t *transaction) create(name string, w write) error {
	if link, err := os.Readlink(w.from); err == nil {
		return t.root.Symlink(link, name)
	}
	content, err := os.Open(w.from)
	if err != nil {
		return err
	}
	defer content.Close()
	return target{root: t.root}.write(name, content, w.perm)
}
