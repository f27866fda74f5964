package tree

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"syscall"
)

// conflictSuffix names the far side's version of a file that both sides changed.
const conflictSuffix = ".remote"

// Apply makes in dir the changes that lead from base to what was received, and
// returns the base for next time. An entry that fails does not stop the rest.
func (r *Received) Apply(dir string, base Manifest, note func(text string)) (Manifest, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return base, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return base, err
	}
	defer root.Close()
	m := merge{Received: r, root: root, base: Manifest{}, note: note, gitDirs: gitDirs(dir), checked: map[string]bool{".": true}}
	maps.Copy(m.base, base)

	// Children go before their folder, and come after it.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(base))) {
		was, now := base[name].kind, r.entries[name].kind
		if now == absent || now == special || (was == folder) != (now == folder) {
			m.record(name, state{}, m.remove(name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.entries)) {
		if e := r.entries[name]; e.state != m.base[name] && e.kind != special {
			m.record(name, e.state, m.update(name, e))
		}
	}
	if m.failures > 1 {
		m.failure = fmt.Errorf("%w, and %d more", m.failure, m.failures-1)
	}
	return m.base, m.failure
}

type merge struct {
	*Received
	root *os.Root
	base Manifest
	note func(text string)

	gitDirs []fs.FileInfo
	checked map[string]bool // folders that are safe to write in

	failure  error // the first
	failures int
}

func (m *merge) record(name string, now state, err error) {
	switch {
	case err != nil:
		if m.failures++; m.failure == nil {
			m.failure = err
		}
	case now.kind == absent:
		delete(m.base, name)
	default:
		m.base[name] = now
	}
}

var errNotFolder = errors.New("is not a folder here")

// checkFolder fails unless dir and all above it are real folders. os.Root alone
// would follow a symlink that stays inside, to .git for one.
func (m *merge) checkFolder(dir string, create bool) error {
	if m.checked[dir] {
		return nil
	}
	if err := m.checkFolder(path.Dir(dir), create); err != nil {
		return err
	}
	info, err := m.root.Lstat(dir)
	switch {
	case os.IsNotExist(err) && create:
		err = m.root.Mkdir(dir, 0o777)
	case err != nil:
	case !info.IsDir():
		err = fmt.Errorf("%q %w", dir, errNotFolder)
	case among(m.gitDirs, info):
		err = fmt.Errorf("%q is where git keeps this checkout's repository", dir)
	}
	m.checked[dir] = err == nil
	return err
}

func (m *merge) remove(name string) error {
	if err := m.checkFolder(path.Dir(name), false); os.IsNotExist(err) || errors.Is(err, errNotFolder) {
		return nil
	} else if err != nil {
		return err
	}
	here, err := stateAt(m.root, name)
	if err != nil || here.kind == absent {
		return err
	}
	if here != m.base[name] {
		m.note(fmt.Sprintf("%q was removed there but changed here, so it stays", name))
		return nil
	}
	delete(m.checked, name)
	// A folder stays if it holds files that were never there.
	if err := m.root.Remove(name); !errors.Is(err, syscall.ENOTEMPTY) {
		return err
	}
	return nil
}

func (m *merge) update(name string, e entry) error {
	if e.kind == folder {
		return m.checkFolder(name, true)
	}
	if err := m.checkFolder(path.Dir(name), true); err != nil {
		return fmt.Errorf("%q was not written: %w", name, err)
	}
	here, err := stateAt(m.root, name)
	if err != nil || here == e.state {
		return err
	}
	if here == m.base[name] {
		return m.replace(name, e)
	}
	aside := name + conflictSuffix
	for n := 2; m.taken(aside); n++ {
		aside = fmt.Sprint(name, conflictSuffix, n)
	}
	if err := m.create(aside, e); err != nil {
		return err
	}
	m.note(fmt.Sprintf("%q changed both here and there; the version from there is %q", name, aside))
	return nil
}

func (m *merge) taken(name string) bool {
	_, err := m.root.Lstat(name)
	return err == nil || m.entries[name].kind != absent
}

// replace renames a new entry into place, so that an old symlink or hard link
// is not written through and a crash leaves no half of a file.
func (m *merge) replace(name string, e entry) error {
	temporary := path.Join(path.Dir(name), ".fanloft-"+rand.Text())
	err := m.create(temporary, e)
	if old, statErr := m.root.Lstat(name); err == nil && statErr == nil && e.kind != symlink && kindOf(old.Mode()) == e.kind {
		err = m.root.Chmod(temporary, old.Mode().Perm())
	}
	if err == nil {
		err = m.root.Rename(temporary, name)
	}
	if err != nil {
		_ = m.root.Remove(temporary)
		return fmt.Errorf("%q was not written: %w", name, err)
	}
	return nil
}

func (m *merge) create(name string, e entry) error {
	if e.kind == symlink {
		return m.root.Symlink(e.target, name)
	}
	f, err := m.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, e.perm|0o400)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, io.NewSectionReader(m.contents, e.offset, e.size))
	return errors.Join(err, f.Close())
}
