package workspace

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// A threeWay works out what changes make of a folder that has gone its own way.
// It merges files as they are on disk, not as git stores them, so that it sees
// through encryption and keeps what a filter would strip.
type threeWay struct {
	info Info
	// ours is the folder to change. base and theirs hold the files before and
	// after the changes, and each result is made in place of the one in theirs.
	ours, base, theirs string

	removals  map[string]bool
	writes    []write
	conflicts []string
}

// A write puts the file or symlink at from in the place of path.
type write struct {
	path, from string
	perm       fs.FileMode
}

// A conflictError names the files in which both sides differ, and how.
type conflictError []string

func (e conflictError) Error() string { return listOf(e) }

// mergeInto makes the changes between two trees in dir, wholly or not at all.
// It reports whether dir lacked any of them.
func (i Info) mergeInto(ctx context.Context, dir, from, to string, changes []change) (changed bool, err error) {
	scratch, err := os.MkdirTemp(i.Store, "merge")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(scratch)
	m := threeWay{info: i, ours: dir, base: scratch + "/base", theirs: scratch + "/theirs", removals: map[string]bool{}}
	before, after := blobPaths(changes)
	if err := errors.Join(i.export(ctx, dir, from, before, m.base), i.export(ctx, i.Root, to, after, m.theirs)); err != nil {
		return false, err
	}
	for _, c := range changes {
		if err := m.add(ctx, c); err != nil {
			return false, err
		}
	}
	for _, w := range m.writes {
		m.checkWay(w.path)
	}
	if len(m.conflicts) > 0 {
		slices.Sort(m.conflicts)
		return false, conflictError(slices.Compact(m.conflicts))
	}
	removals := slices.Sorted(maps.Keys(m.removals))
	if err := transact(dir, removals, m.writes); err != nil {
		return false, err
	}
	m.pruneFolders(removals)
	return len(removals)+len(m.writes) > 0, nil
}

func (m *threeWay) conflict(path, why string) { m.conflicts = append(m.conflicts, path+" ("+why+")") }

func (m *threeWay) add(ctx context.Context, c change) error {
	atOld, atNew := fileAt(m.ours, c.oldPath), fileAt(m.ours, c.path)
	ours := c.oldPath
	if atOld == nil {
		ours = c.path
	}
	keyword := identIn(ctx, m.ours, ours)
	if err := errors.Join(setIdent(m.base, c.oldPath, keyword), setIdent(m.theirs, c.path, keyword)); err != nil {
		return err
	}
	switch {
	case c.new.absent():
		m.delete(c.oldPath)
	case c.old.absent():
		return m.create(c.path)
	case atOld == nil && atNew == nil:
		m.conflict(c.oldPath, "changed by the case, and not among your files")
	case atOld == nil: // it has been renamed here too
		return m.update(ctx, c, c.path, atNew)
	case atNew != nil && !os.SameFile(atOld, atNew): // they are one where case does not count
		m.delete(c.oldPath)
		return m.create(c.path)
	default:
		return m.update(ctx, c, c.oldPath, atOld)
	}
	return nil
}

func (m *threeWay) delete(path string) {
	switch {
	case fileAt(m.ours, path) == nil:
	case sameLines(filepath.Join(m.ours, path), filepath.Join(m.base, path)):
		m.removals[path] = true
	default:
		m.conflict(path, "deleted by the case, and changed by you")
	}
}

func (m *threeWay) create(path string) error {
	theirs := filepath.Join(m.theirs, path)
	if fileAt(m.ours, path) != nil {
		if !sameLines(filepath.Join(m.ours, path), theirs) {
			m.conflict(path, "you have another file of that name")
		}
		return nil
	}
	perm, err := m.newPerm(path)
	m.writes = append(m.writes, write{path, theirs, perm})
	return err
}

// newPerm returns the permissions that the case gave a file. Git knows only
// whether it can be executed, so a private one would become readable to all.
func (m *threeWay) newPerm(path string) (fs.FileMode, error) {
	exported, err := os.Lstat(filepath.Join(m.theirs, path))
	if err != nil {
		return 0, err
	}
	if made := fileAt(m.info.Root, path); made != nil && made.Mode().IsRegular() {
		return withExecutable(made.Mode().Perm(), exported.Mode()&0o100 != 0), nil
	}
	return exported.Mode().Perm(), nil
}

// withExecutable lets those execute a file who may read it, or nobody.
func withExecutable(perm fs.FileMode, executable bool) fs.FileMode {
	switch {
	case executable == (perm&0o100 != 0):
		return perm
	case executable:
		return perm | perm&0o444>>2
	}
	return perm &^ 0o111
}

// update merges a change into our file at path.
func (m *threeWay) update(ctx context.Context, c change, path string, have fs.FileInfo) (err error) {
	ours, base, theirs := filepath.Join(m.ours, path), filepath.Join(m.base, c.oldPath), filepath.Join(m.theirs, c.path)
	if merged, err := mergeFile(ctx, ours, base, theirs); err != nil || !merged {
		m.conflict(path, "changed by both of you")
		return err
	}
	perm := have.Mode().Perm()
	if !have.Mode().IsRegular() {
		perm, err = m.newPerm(c.path)
	} else if c.old.mode != c.new.mode {
		perm = withExecutable(perm, c.new.mode == executableMode)
	}
	if path != c.path {
		m.removals[path] = true
	} else if sameContent(ours, theirs) && (perm == have.Mode().Perm() || !have.Mode().IsRegular()) {
		return err
	}
	m.writes = append(m.writes, write{c.path, theirs, perm})
	return err
}

// mergeFile brings what ours has changed since base into theirs, if it can.
func mergeFile(ctx context.Context, ours, base, theirs string) (bool, error) {
	if sameContent(ours, base) || sameContent(ours, theirs) {
		return true, nil
	}
	if sameContent(base, theirs) { // only its name or its mode is new
		root, err := os.OpenRoot(filepath.Dir(theirs))
		if err != nil {
			return false, err
		}
		defer root.Close()
		return true, target{root: root}.copy(filepath.Base(theirs), ours, "")
	}
	ourText, oursIsText := readText(ours)
	baseText, baseIsText := readText(base)
	theirText, theirsIsText := readText(theirs)
	if !oursIsText || !baseIsText || !theirsIsText {
		return false, nil
	}
	// An editor or git's conversion may have left our file with other line ends.
	if end := lineEnd(ourText); end != "" && lineEnd(baseText) != "" && end != lineEnd(baseText) {
		if err := errors.Join(os.WriteFile(base, withLineEnd(baseText, end), 0o600), os.WriteFile(theirs, withLineEnd(theirText, end), 0o600)); err != nil {
			return false, err
		}
	}
	_, err := git{dir: filepath.Dir(theirs)}.run(ctx, "merge-file", "--quiet", theirs, base, ours)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() > 0 && exit.ExitCode() < 128 {
		return false, nil // the code is the number of conflicts
	}
	return err == nil, err
}

// checkWay finds what would have to go for a file to be written at path.
func (m *threeWay) checkWay(path string) {
	if above := fileAbove(m.ours, path); above != "" {
		if !m.removals[above] {
			m.conflict(above, "the case needs a folder there")
		}
		return
	}
	start := filepath.Join(m.ours, path)
	if info, err := os.Lstat(start); err != nil || !info.IsDir() {
		return
	}
	_ = filepath.WalkDir(start, func(inside string, entry fs.DirEntry, err error) error {
		if name, _ := below(m.ours, inside); err != nil || !entry.IsDir() && !m.removals[name] {
			m.conflict(path, "you have a folder of that name")
			return fs.SkipAll
		}
		return nil
	})
}

// pruneFolders removes the folders that are left empty, unless the workspace has them.
func (m *threeWay) pruneFolders(removed []string) {
	for _, path := range removed {
		for dir := filepath.Dir(path); dir != "." && !exists(filepath.Join(m.info.Root, dir)); dir = filepath.Dir(dir) {
			if syscall.Rmdir(filepath.Join(m.ours, dir)) != nil {
				break
			}
		}
	}
}
