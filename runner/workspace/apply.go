package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var (
	// ErrConflict reports that the changes do not fit the user's files, none
	// of which has been touched.
	ErrConflict = errors.New("the changes conflict with your files, so nothing was applied")
	// ErrNothingToApply reports that there are no changes, or that the user's
	// files have them already.
	ErrNothingToApply = errors.New("there is nothing to apply")
)

// Apply makes the changes of the case in the user's files, wholly or not at
// all. It stages and commits nothing.
func (i Info) Apply(ctx context.Context) error {
	if i.Kind == Here {
		return fmt.Errorf("%w: the case worked in your folder", ErrNothingToApply)
	}
	end, err := i.end(ctx)
	if err != nil {
		return err
	}
	diff := []string{"diff-tree", "-r", "--ignore-submodules", i.Base, end}
	paths, err := i.git(i.Root).names(ctx, append(diff, "-z", "--name-only")...)
	if err != nil {
		return err
	}
	if len(paths) == 0 {
		return fmt.Errorf("%w: the case changed no file", ErrNothingToApply)
	}
	scratch, err := os.MkdirTemp(i.Store, "apply")
	if err != nil {
		return err
	}
	patch := filepath.Join(scratch, "patch")
	if i.userHas(ctx, end, paths, filepath.Join(scratch, "index")) {
		err = errApplied
	} else if _, err = i.git(i.Root).run(ctx, append(diff, "--binary", "--output="+patch)...); err == nil {
		err = exclusively(i.Source, func() error { return i.applyPatch(ctx, patch, paths) })
	}
	if !errors.Is(err, errNotRestored) {
		os.RemoveAll(scratch)
	}
	return err
}

var (
	errApplied     = fmt.Errorf("%w: your files have these changes already", ErrNothingToApply)
	errNotRestored = errors.New("your files could not be put back")
)

// userHas reports whether the user's files at paths are as they are in tree.
// Git would apply a patch a second time wherever its lines happen to fit.
func (i Info) userHas(ctx context.Context, tree string, paths []string, index string) bool {
	user := i.git(i.Source).with("GIT_INDEX_FILE=" + index)
	_, errRead := user.run(ctx, "read-tree", tree)
	_, errUpdate := user.reading(strings.NewReader(strings.Join(paths, "\x00")+"\x00")).
		run(ctx, "update-index", "--add", "--remove", "-z", "--stdin")
	theirs, errWrite := user.run(ctx, "write-tree")
	return errors.Join(errRead, errUpdate, errWrite) == nil && theirs == tree
}

func (i Info) applyPatch(ctx context.Context, patch string, paths []string) error {
	user := i.git(i.Source)
	apply := []string{"apply", "--whitespace=nowarn", "--no-ignore-whitespace", patch}
	if _, err := user.run(ctx, append(apply, "--check")...); err != nil {
		refusal, ok := errors.AsType[*gitError](err)
		if !ok || !saidNo(err) {
			return err
		}
		if _, err := user.run(ctx, append(apply, "--check", "--reverse")...); err == nil {
			return errApplied
		}
		return fmt.Errorf("%w: %s", ErrConflict, refusal.reasons())
	}
	// Git's check misses what only writing finds: a folder that is read-only,
	// a file where a folder must go, a full disk.
	saved, err := save(i.Source, filepath.Join(filepath.Dir(patch), "before"), paths)
	if err != nil {
		return fmt.Errorf("nothing was applied: %w", err)
	}
	if _, err = user.run(context.WithoutCancel(ctx), apply...); err == nil {
		return nil
	}
	if failed := saved.restore(); failed != nil {
		return fmt.Errorf("%w; %w, and are in %q: %w", err, errNotRestored, saved.copies, failed)
	}
	return fmt.Errorf("%w: %w", ErrConflict, err)
}

func (e *gitError) reasons() string {
	return strings.NewReplacer("error: ", "", "\n", "; ").Replace(e.stderr)
}

// A backup can put some paths of a folder back as they were.
type backup struct {
	dir, copies string
	// absent also holds the folders on the way that did not exist.
	files, absent []string
}

func save(dir, copies string, paths []string) (backup, error) {
	b := backup{dir: dir, copies: copies}
	for _, path := range paths {
		if info, err := os.Lstat(filepath.Join(dir, path)); err == nil && !info.IsDir() {
			b.files = append(b.files, path)
		}
		for ; path != "." && !exists(filepath.Join(dir, path)); path = filepath.Dir(path) {
			b.absent = append(b.absent, path)
		}
	}
	if err := os.Mkdir(copies, 0o700); err != nil {
		return b, err
	}
	return b, copyChanged(dir, copies, b.files)
}

func (b backup) restore() error {
	slices.Sort(b.absent)
	for _, path := range slices.Backward(slices.Compact(b.absent)) {
		if path = filepath.Join(b.dir, path); exists(path) {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	return copyChanged(b.copies, b.dir, b.files)
}

// copyChanged copies those of the files that differ between two folders.
func copyChanged(from, to string, files []string) error {
	root, err := os.OpenRoot(to)
	if err != nil {
		return err
	}
	defer root.Close()
	var errs []error
	for _, name := range files {
		if path := filepath.Join(from, name); !sameFile(path, filepath.Join(to, name)) {
			errs = append(errs, target{root: root}.copy(name, path, ""))
		}
	}
	return errors.Join(errs...)
}
