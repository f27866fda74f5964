package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// errChanged reports that a file is no longer as the diff showed it.
var errChanged = errors.New("has changed since this diff was made, so nothing was reverted")

var objectName = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// Revert takes one hunk back in the workspace, or all of one file's changes, and
// says so in words for the operator. The file must still be as in that diff.
func (i Info) Revert(ctx context.Context, ref HunkRef) (text string, err error) {
	if err := i.comparable(); err != nil {
		return "", err
	}
	defer i.holdScratch()()
	err = exclusively(i.Root, func() error {
		text, err = i.revert(ctx, ref)
		return err
	})
	return text, err
}

func (i Info) revert(ctx context.Context, ref HunkRef) (string, error) {
	now, err := i.snapshot(ctx)
	if err != nil {
		return "", err
	}
	file, err := i.find(ctx, ref)
	if err != nil {
		return "", err
	}
	c, name := file.change, cmp.Or(file.MoveTo, file.Path)
	since, err := i.compare(ctx, ref.To, now)
	switch changed := pathsOf(since); {
	case err != nil:
		return "", err
	case changed[c.path] || changed[c.oldPath]:
		return "", fmt.Errorf("%s %w", name, errChanged)
	case c.submodule():
		return "", fmt.Errorf("%s is a submodule, which only git can take back", name)
	case file.Diff == noContents:
		return "", fmt.Errorf("the lines of %s were not kept, so it cannot be reverted", name)
	}

	entries, text := map[string]entry{}, "Reverted "+name+"."
	if ref.N > 0 && c.old.regular() && c.new.regular() {
		hunk := file.Hunks[ref.N-1]
		text = fmt.Sprintf("Reverted the change at %s:%d.", name, hunk.Line)
		if entries[c.path], err = i.without(ctx, c, hunk); err != nil {
			return "", err
		}
	} else {
		c.undo(entries)
	}
	reverted, err := i.editTree(ctx, now, entries)
	if err != nil {
		return "", err
	}
	changes, err := i.compare(ctx, now, reverted, withRenames)
	if err != nil {
		return "", err
	}
	if _, err := i.mergeInto(ctx, i.Root, now, reverted, changes); err != nil {
		return "", fmt.Errorf("nothing was reverted: %w", err)
	}
	return text, i.amend(context.WithoutCancel(ctx), entries)
}

func (i Info) find(ctx context.Context, ref HunkRef) (FileDiff, error) {
	if objectName.MatchString(ref.From) && objectName.MatchString(ref.To) {
		diff, err := i.diff(ctx, ref.From, ref.To)
		if err != nil {
			return FileDiff{}, err
		}
		for _, file := range diff.Files {
			if file.Ref.Path == ref.Path && ref.N >= 0 && ref.N <= len(file.Hunks) {
				return file, nil
			}
		}
	}
	return FileDiff{}, errors.New("the diff has no such hunk")
}

// without stores the file of c with one hunk taken back. It goes by line
// numbers, since the same lines may stand elsewhere in the file too.
func (i Info) without(ctx context.Context, c change, hunk Hunk) (entry, error) {
	g := i.git(i.Root)
	var before, after strings.Builder
	if err := errors.Join(g.stream(ctx, &before, "cat-file", "blob", c.old.hash), g.stream(ctx, &after, "cat-file", "blob", c.new.hash)); err != nil {
		return entry{}, err
	}
	oldFrom, oldTo := hunk.Old.bounds()
	from, to := hunk.New.bounds()
	lines := slices.Replace(strings.SplitAfter(after.String(), "\n"), from, to, strings.SplitAfter(before.String(), "\n")[oldFrom:oldTo]...)
	hash, err := g.reading(strings.NewReader(strings.Join(lines, ""))).run(ctx, "hash-object", "-w", "--no-filters", "--stdin")
	return entry{c.new.mode, hash}, err
}

// Amend makes the operator's own edit of a file part of the case's work, which
// otherwise stops at the agent's end. Call it when their editor has closed.
func (i Info) Amend(ctx context.Context, file HunkRef) error {
	if err := i.comparable(); err != nil || i.End == "" {
		return err
	}
	defer i.holdScratch()()
	return exclusively(i.Root, func() error {
		now, err := i.snapshot(ctx)
		if err != nil {
			return err
		}
		changes, err := i.compare(ctx, i.amended().or(i.End), now)
		if n := slices.IndexFunc(changes, func(c change) bool { return c.path == file.Path }); n >= 0 {
			return i.amend(ctx, map[string]entry{file.Path: changes[n].new})
		}
		return err
	})
}

func (i Info) amend(ctx context.Context, entries map[string]entry) error {
	if i.End == "" {
		return nil
	}
	end, err := i.editTree(ctx, i.amended().or(i.End), entries)
	if err != nil {
		return err
	}
	return errors.Join(i.keepContents(ctx, end), i.amended().set(end))
}
