package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A reason says why a file was left out.
type reason string

const (
	inSubmodule   reason = "in a submodule or a nested repository"
	outsideSparse reason = "outside your sparse checkout"
	notYours      reason = "changed by the case, but not among your files, as when setup has made it"
	undoneByUser  reason = "undone by you since the last time; apply again to bring back"
	afterEnd      reason = "changed after the agent ended"
	ignored       reason = "ignored by git"
)

// reasons are in the order of how likely each is to surprise.
var reasons = []reason{inSubmodule, outsideSparse, notYours, undoneByUser, afterEnd, ignored}

// leftOut holds the paths in which the workspace still differs after applying.
type leftOut map[reason][]string

func (l leftOut) add(why reason, path string) { l[why] = append(l[why], path) }

func (l leftOut) String() string {
	var groups []string
	for _, why := range reasons {
		if paths := slices.Compact(slices.Sorted(slices.Values(l[why]))); len(paths) > 0 {
			groups = append(groups, fmt.Sprintf("%s (%s)", listOf(paths), why))
		}
	}
	return strings.Join(groups, "; ")
}

const maxListed = 50

func listOf(names []string) string {
	if len(names) > maxListed {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxListed], ", "), len(names)-maxListed)
	}
	return strings.Join(names, ", ")
}

// notInTree finds what the workspace holds that neither end nor the user has.
func (i Info) notInTree(ctx context.Context, end string) (leftOut, error) {
	index, err := i.newIndex(i.Root)
	if err != nil {
		return nil, err
	}
	defer index.close()
	now, err := i.snapshotWith(ctx, index)
	if err != nil {
		return nil, err
	}
	later, errLater := i.compare(ctx, end, now)
	others, errOthers := index.names(ctx, "ls-files", "-z", "--others", "--directory")
	submodules, errSubmodules := index.submodules(ctx)
	if err := errors.Join(errLater, errOthers, errSubmodules); err != nil {
		return nil, err
	}
	left := leftOut{}
	for _, c := range later {
		left.add(afterEnd, c.path)
	}
	for _, path := range submodules {
		if i.differs(ctx, path) {
			left.add(inSubmodule, path)
		}
	}
	for _, path := range others {
		switch {
		case !i.differs(ctx, path):
		case exists(filepath.Join(i.Root, path, ".git")):
			left.add(inSubmodule, strings.TrimSuffix(path, "/"))
		default:
			left.add(ignored, path)
		}
	}
	return left, ctx.Err()
}

// submodules returns the paths of those in the index.
func (g git) submodules(ctx context.Context) ([]string, error) {
	entries, err := g.names(ctx, "ls-files", "-z", "--stage")
	var paths []string
	for _, entry := range entries {
		if _, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, submoduleMode) {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// differs reports whether the workspace has a file at or under path that the
// user does not have. A copy keeps times, which spares reading most of them.
func (i Info) differs(ctx context.Context, path string) (found bool) {
	_ = filepath.WalkDir(filepath.Join(i.Root, path), func(theirs string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || ctx.Err() != nil:
			found = found || exists(theirs)
			return fs.SkipAll
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() == ".git" || entry.IsDir():
			return nil
		}
		name, _ := below(i.Root, theirs)
		ours := filepath.Join(i.Source, name)
		a, errA := entry.Info()
		b, errB := os.Lstat(ours)
		untouched := errA == nil && errB == nil && a.Mode() == b.Mode() && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
		if found = !untouched && !sameFile(theirs, ours); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}
