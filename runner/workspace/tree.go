package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// An entry is what a tree holds at one path.
type entry struct{ mode, hash string }

// Git's modes, besides that of a plain file.
const (
	absentMode     = "000000"
	executableMode = "100755"
	submoduleMode  = "160000"
)

func (e entry) absent() bool  { return e.mode == absentMode }
func (e entry) regular() bool { return strings.HasPrefix(e.mode, "100") }
func (e entry) blob() bool    { return !e.absent() && e.mode != submoduleMode }

// A change is how two trees differ in one file. Its paths differ for a rename.
type change struct {
	oldPath, path string
	old, new      entry
}

func (c change) submodule() bool { return c.old.mode == submoduleMode || c.new.mode == submoduleMode }

// undo records the entries that take c back.
func (c change) undo(entries map[string]entry) {
	entries[c.path] = entry{absentMode, strings.Repeat("0", len(c.new.hash))}
	entries[c.oldPath] = c.old
}

// withRenames is an option of [Info.compare].
const withRenames = "-M"

// compare lists the changes from one tree or commit to another.
func (i Info) compare(ctx context.Context, from, to string, options ...string) ([]change, error) {
	if from == to {
		return nil, nil
	}
	fields, err := i.git(i.Root).names(ctx, slices.Concat([]string{"diff-tree", "-r", "-z", "--ignore-submodules=none"}, options, []string{from, to})...)
	var changes []change
	for err == nil && len(fields) > 0 {
		var c change
		var status string
		if _, err := fmt.Sscan(strings.TrimPrefix(fields[0], ":"), &c.old.mode, &c.new.mode, &c.old.hash, &c.new.hash, &status); err != nil {
			return nil, fmt.Errorf("git diff-tree printed %q: %w", fields[0], err)
		}
		last := 1
		if status[0] == 'R' {
			last = 2
		}
		c.oldPath, c.path, fields = fields[1], fields[last], fields[last+1:]
		changes = append(changes, c)
	}
	return changes, err
}

// pathsOf returns the paths that changes touch.
func pathsOf(changes []change) map[string]bool {
	paths := map[string]bool{}
	for _, c := range changes {
		paths[c.oldPath], paths[c.path] = true, true
	}
	return paths
}

// editTree returns tree with other entries at some paths.
func (i Info) editTree(ctx context.Context, tree string, entries map[string]entry) (string, error) {
	if len(entries) == 0 {
		return tree, nil
	}
	index, err := i.indexOf(ctx, i.Root, tree)
	if err != nil {
		return "", err
	}
	defer index.close()
	if err := index.setEntries(ctx, entries); err != nil {
		return "", err
	}
	return index.writeTree(ctx)
}

// export writes files of tree into the folder to, as a checkout in dir would
// have them: with its line ends, and through its filters.
func (i Info) export(ctx context.Context, dir, tree string, paths []string, to string) error {
	if len(paths) == 0 {
		return nil
	}
	index, err := i.indexOf(ctx, dir, tree)
	if err != nil {
		return err
	}
	defer index.close()
	_, err = index.given(paths).run(ctx, "checkout-index", "--prefix="+to+"/", "-z", "--stdin")
	return err
}

// blobPaths returns the paths at which changes have a file before, and after.
func blobPaths(changes []change) (before, after []string) {
	for _, c := range changes {
		if c.old.blob() {
			before = append(before, c.oldPath)
		}
		if c.new.blob() {
			after = append(after, c.path)
		}
	}
	return before, after
}
