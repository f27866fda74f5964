package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// An index is a temporary one of git's, through which trees are read and made.
type index struct {
	git
	path string
}

// newIndex returns an empty index for dir, which is Root or Source. It knows of
// no sparse checkout, so that it takes in and writes out any path.
func (i Info) newIndex(dir string) (index, error) {
	scratch, err := os.MkdirTemp(i.Store, "index")
	path := filepath.Join(scratch, "index")
	return index{i.git(dir).with("GIT_INDEX_FILE="+path).setting("core.sparseCheckout=false", "index.sparse=false"), path}, err
}

// indexOf returns an index for dir that holds tree.
func (i Info) indexOf(ctx context.Context, dir, tree string) (index, error) {
	x, err := i.newIndex(dir)
	if err != nil {
		return x, err
	}
	if _, err = x.run(ctx, "read-tree", tree); err != nil {
		x.close()
	}
	return x, err
}

func (x index) close() { os.RemoveAll(filepath.Dir(x.path)) }

// copyFrom lets git skip the files that another index knows to be unchanged.
func (x index) copyFrom(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// Git distrusts the entries that are as new as the index, so its time matters.
	return errors.Join(os.WriteFile(x.path, data, 0o600), os.Chtimes(x.path, time.Time{}, info.ModTime()))
}

// writeTree allows for contents that a partial clone lacks, or that were not kept.
func (x index) writeTree(ctx context.Context) (string, error) {
	return x.run(ctx, "write-tree", "--missing-ok")
}

// addPresent adds those of the files that git can read, ignored or not.
func (x index) addPresent(ctx context.Context, paths []string) error {
	return x.updateIndex(ctx, slices.DeleteFunc(paths, func(path string) bool {
		info := fileAt(x.dir, path)
		return info == nil || info.Mode().Type() != fs.ModeSymlink && (!info.Mode().IsRegular() || unix.Access(filepath.Join(x.dir, path), unix.R_OK) != nil)
	}), "--add", "--replace")
}

// unhide makes git look at the files that it has been told to pass over, by a
// sparse checkout or by hand, but that are there.
func (x index) unhide(ctx context.Context) error {
	lines, err := x.names(ctx, "ls-files", "-z", "-v")
	if err != nil {
		return err
	}
	var assumed, skipped []string
	for _, line := range lines {
		tag, path, _ := strings.Cut(line, " ")
		if tag == "h" || tag == "s" {
			assumed = append(assumed, path)
		}
		if (tag == "S" || tag == "s") && exists(filepath.Join(x.dir, path)) {
			skipped = append(skipped, path)
		}
	}
	return errors.Join(x.updateIndex(ctx, assumed, "--no-assume-unchanged"), x.updateIndex(ctx, skipped, "--no-skip-worktree"))
}

func (g git) updateIndex(ctx context.Context, paths []string, options ...string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := g.given(paths).run(ctx, slices.Concat([]string{"update-index"}, options, []string{"-z", "--stdin"})...)
	return err
}

// setEntries writes entries into the index by path. An absent one is removed.
func (g git) setEntries(ctx context.Context, entries map[string]entry) error {
	if len(entries) == 0 {
		return nil
	}
	var records []string
	for path, e := range entries {
		records = append(records, e.mode+" "+e.hash+"\t"+path)
	}
	slices.Sort(records) // removals first, by their mode
	_, err := g.given(records).run(ctx, "update-index", "-z", "--index-info")
	return err
}
