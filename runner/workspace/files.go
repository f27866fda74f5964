package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

func (m *Maker) addFiles(ctx context.Context, info Info, files []File) error {
	if info.Kind == Here && len(files) > 0 {
		m.addingFiles.Lock()
		defer m.addingFiles.Unlock()
	}
	for _, file := range files {
		if err := m.copyInto(ctx, info, file); err != nil {
			return fmt.Errorf("files: %q: %w", file.To, err)
		}
	}
	return nil
}

func (m *Maker) copyInto(ctx context.Context, info Info, file File) error {
	root, err := os.OpenRoot(info.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	to := target{root: root, keepExisting: info.Kind == Here}
	if file.From == "" {
		return to.write(file.To, strings.NewReader(file.Content), 0o644)
	}
	from, err := filepath.EvalSymlinks(file.From)
	if err != nil {
		return err
	}
	runs := runsIn(from, m.runDir)
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		within, _ := below(from, path)
		switch {
		case errors.Is(err, fs.ErrNotExist) && path != from:
			return nil // deleted since its folder was listed
		case err != nil || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case entry.IsDir() && (within == runs || strings.HasSuffix(path, "/.git/worktrees")):
			return fs.SkipDir
		case entry.IsDir():
			return root.MkdirAll(filepath.Join(file.To, within), 0o755)
		case entry.Name() == ".git":
			return nil // it points at the user's repository, where a commit would land
		}
		return to.copy(filepath.Join(file.To, within), path, from)
	})
}

// A target is a folder that nothing is written outside of, even by a symlink.
type target struct {
	root *os.Root
	// keepExisting is set for the user's own folder, where nothing is overwritten.
	keepExisting bool
}

// copy copies a file or a symlink, and skips sockets, pipes and devices. An
// absolute link within tree is made relative, or it would lead back there.
func (t target) copy(name, path, tree string) error {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return err
	case info.Mode().IsRegular():
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := t.write(name, file, info.Mode().Perm()); err != nil || t.keepExisting {
			return err
		}
		// Build tools tell by these times what is up to date.
		return t.root.Chtimes(name, info.ModTime(), info.ModTime())
	case info.Mode()&fs.ModeSymlink == 0:
		return nil
	}
	link, err := os.Readlink(path)
	if err != nil {
		return err
	}
	if _, inside := below(tree, link); inside && filepath.IsAbs(link) {
		if link, err = filepath.Rel(filepath.Dir(path), link); err != nil {
			return err
		}
	}
	if old, err := t.root.Readlink(name); err == nil && old == link {
		return nil
	}
	if err := t.clear(name); err != nil {
		return err
	}
	return t.root.Symlink(link, name)
}

func (t target) write(name string, content io.Reader, mode fs.FileMode) error {
	if info, err := t.root.Stat(name); t.keepExisting && err == nil && info.Mode().IsRegular() {
		if old, err := t.root.Open(name); err == nil {
			defer old.Close()
			if sameBytes(old, content) {
				return nil
			}
		}
	}
	if err := t.clear(name); err != nil {
		return err
	}
	file, err := t.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(mode), file.Close())
}

// clear makes way for a new file. It replaces a symlink, not what that leads to.
func (t target) clear(name string) error {
	_, err := t.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return t.root.MkdirAll(filepath.Dir(name), 0o755)
	case err != nil:
		return err
	case t.keepExisting:
		return fmt.Errorf("it would overwrite your %q; use a workspace other than here", name)
	}
	return t.root.Remove(name)
}

// sameFile is [sameContent] that also compares the executable bit.
func sameFile(a, b string) bool {
	infoA, errA := os.Lstat(a)
	infoB, errB := os.Lstat(b)
	return errA == nil && errB == nil && infoA.Mode()&0o100 == infoB.Mode()&0o100 && sameContent(a, b)
}

// sameContent compares two regular files or two symlinks. If in doubt, it says no.
func sameContent(a, b string) bool {
	infoA, errA := os.Lstat(a)
	infoB, errB := os.Lstat(b)
	if errA != nil || errB != nil || infoA.Mode().Type() != infoB.Mode().Type() || infoA.Size() != infoB.Size() {
		return false
	}
	if !infoA.Mode().IsRegular() {
		linkA, errA := os.Readlink(a)
		linkB, errB := os.Readlink(b)
		return errA == nil && errB == nil && linkA == linkB
	}
	fileA, err := os.Open(a)
	if err != nil {
		return false
	}
	defer fileA.Close()
	fileB, err := os.Open(b)
	if err != nil {
		return false
	}
	defer fileB.Close()
	return sameBytes(fileA, fileB)
}

// fileAt describes the file or symlink that git would see at name: nil if there
// is none, if it is a folder, or if the way to it leads through a symlink.
func fileAt(dir, name string) fs.FileInfo {
	info, err := os.Lstat(filepath.Join(dir, name))
	if err != nil || info.IsDir() || fileAbove(dir, name) != "" {
		return nil
	}
	return info
}

// fileAbove returns the first thing on the way to name that is no folder.
func fileAbove(dir, name string) (found string) {
	for name = filepath.Dir(name); name != "."; name = filepath.Dir(name) {
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			found = name
		}
	}
	return found
}

// sameBytes is false if either cannot be read.
func sameBytes(a, b io.Reader) bool {
	const chunk = 16 << 10
	var left, right [chunk]byte
	ended := func(err error) bool { return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) }
	for {
		n, errA := io.ReadFull(a, left[:])
		m, errB := io.ReadFull(b, right[:])
		if !bytes.Equal(left[:n], right[:m]) {
			return false
		}
		if errA != nil || errB != nil {
			return ended(errA) && ended(errB)
		}
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, os.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
}
