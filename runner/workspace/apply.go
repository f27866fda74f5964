package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

var (
	// ErrConflict reports that the changes do not fit the user's files, none
	// of which has been touched.
	ErrConflict = errors.New("the changes conflict with your files, so nothing was applied")
	// ErrNothingToApply reports that there are no changes, or that the user's
	// files have them already.
	ErrNothingToApply = errors.New("there is nothing to apply")
)

// Apply merges into the user's files what the case has changed since it was last
// applied, wholly or not at all. It stages and commits nothing. The words that
// it returns for the operator name whatever was left out.
func (i Info) Apply(ctx context.Context) (text string, err error) {
	if i.Kind == Here {
		return "", fmt.Errorf("%w: the case worked in your folder", ErrNothingToApply)
	}
	end, err := i.end(ctx)
	if err != nil {
		return "", err
	}
	left, err := i.notInTree(ctx, end)
	if err != nil {
		return "", err
	}
	var changed bool
	err = exclusively(i.Source, func() error {
		changed, err = i.apply(ctx, end, left)
		return err
	})
	_, conflict := errors.AsType[conflictError](err)
	switch {
	case conflict:
		return "", fmt.Errorf("%w: %w", ErrConflict, err)
	case err != nil && changed:
		return "", fmt.Errorf("the changes were applied, but that could not be recorded: %w", err)
	case errors.Is(err, errNotRestored):
		return "", err
	case err != nil:
		return "", fmt.Errorf("nothing was applied: %w", err)
	case !changed && len(left) > 0:
		return "", fmt.Errorf("%w but what is left out: %s", ErrNothingToApply, left)
	case !changed && end == i.Base:
		return "", fmt.Errorf("%w: the case changed no file", ErrNothingToApply)
	case !changed:
		return "", fmt.Errorf("%w: your files have these changes already", ErrNothingToApply)
	case len(left) > 0:
		return fmt.Sprintf("Applied, except %s. Nothing was staged or committed.", left), nil
	}
	return "Applied. Nothing was staged or committed.", nil
}

func (i Info) apply(ctx context.Context, end string, left leftOut) (changed bool, err error) {
	from, err := i.mergeBase(ctx, end, left)
	if err != nil {
		return false, err
	}
	changes, err := i.compare(ctx, from, end, withRenames)
	if err != nil {
		return false, err
	}
	// What is left out stays to be applied another time.
	postponed := map[string]entry{}
	why := i.obstacles(ctx)
	changes = slices.DeleteFunc(changes, func(c change) bool {
		reason := why(c)
		if reason != "" {
			left.add(reason, c.path)
			c.undo(postponed)
		}
		return reason != ""
	})
	applied, err := i.editTree(ctx, end, postponed)
	if err != nil {
		return false, err
	}
	if changed, err = i.mergeInto(ctx, i.Source, from, end, changes); err != nil {
		return false, err
	}
	return changed, i.applied().set(applied)
}

// obstacles returns a function that says why a change cannot be applied, if so.
func (i Info) obstacles(ctx context.Context) func(change) reason {
	notCheckedOut := sync.OnceValue(func() map[string]bool {
		lines, _ := git{dir: i.Source}.names(ctx, "ls-files", "-z", "-t") // none, outside git
		paths := map[string]bool{}
		for _, line := range lines {
			if path, ok := strings.CutPrefix(line, "S "); ok {
				paths[path] = true
			}
		}
		return paths
	})
	return func(c change) reason {
		switch {
		case c.submodule():
			return inSubmodule
		case exists(filepath.Join(i.Source, c.oldPath)):
		case notCheckedOut()[c.oldPath]:
			return outsideSparse
		case !c.old.absent() && !c.new.absent() && !exists(filepath.Join(i.Source, c.path)) && !i.everCommitted(ctx, c.oldPath):
			return notYours
		}
		return ""
	}
}

// everCommitted tells a file that the user has deleted from one that only the
// workspace has had.
func (i Info) everCommitted(ctx context.Context, path string) bool {
	commits, _ := git{dir: i.Source}.names(ctx, "rev-list", "-1", "HEAD", "--", ":(literal)"+path) // none, outside git
	return len(commits) > 0
}

// mergeBase returns the tree that the user's files have gone on from: the one
// that was last applied, or Base. A file that they have put back since starts
// from Base again, if the case has changed it anew or has nothing else to apply.
func (i Info) mergeBase(ctx context.Context, end string, left leftOut) (string, error) {
	last := i.applied().or(i.Base)
	undone, err := i.undone(ctx, last)
	if err != nil || len(undone) == 0 {
		return last, err
	}
	news, err := i.compare(ctx, last, end)
	if err != nil {
		return "", err
	}
	why := i.obstacles(ctx)
	touched, again := pathsOf(slices.DeleteFunc(news, func(c change) bool { return why(c) != "" })), map[string]entry{}
	for _, c := range undone {
		if len(touched) == 0 || touched[c.path] {
			c.undo(again)
		} else {
			left.add(undoneByUser, c.path)
		}
	}
	return i.editTree(ctx, last, again)
}

// undone returns the applied changes whose files the user has as in Base again.
func (i Info) undone(ctx context.Context, applied string) ([]change, error) {
	changes, err := i.compare(ctx, i.Base, applied)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	base, err := os.MkdirTemp(i.Store, "base")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(base)
	before, _ := blobPaths(changes)
	if err := i.export(ctx, i.Source, i.Base, before, base); err != nil {
		return nil, err
	}
	for _, path := range before {
		if err := setIdent(base, path, identIn(ctx, i.Source, path)); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(changes, func(c change) bool {
		if c.old.absent() {
			return exists(filepath.Join(i.Source, c.path))
		}
		return !sameFile(filepath.Join(i.Source, c.path), filepath.Join(base, c.path))
	}), nil
}
