package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// errNothingToMerge reports that the user's branch has the worktree's commits.
var errNothingToMerge = errors.New("there is nothing to merge")

// Merge returns the command that merges the worktree's commits into the branch
// that the user has checked out. It refuses a merge that would conflict, and the
// command takes back one that git leaves unfinished.
func (i Info) Merge(ctx context.Context) (*Command, error) {
	tip, uncommitted, err := i.uncommittedWork(ctx)
	if err != nil {
		return nil, err
	}
	user := checkout(i.Source)
	_, gitDir := findCheckout(i.Source)
	if operation := operationIn(gitDir); operation != "" {
		return nil, fmt.Errorf("your checkout is in the middle of a %s", operation)
	}
	into, errInto := user.run(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
	head, errHead := user.run(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
	if exitedOne(errInto) || exitedOne(errHead) {
		return nil, errors.New("your checkout is not on a branch that has a commit; apply the changes instead")
	} else if err := errors.Join(errInto, errHead); err != nil {
		return nil, err
	}
	merged := func(ctx context.Context) bool {
		_, err := user.run(ctx, "merge-base", "--is-ancestor", tip, "HEAD")
		return err == nil
	}
	switch {
	case (tip == i.Start || merged(ctx)) && len(uncommitted) > 0:
		return nil, fmt.Errorf("%w: commit the case's work first", errNothingToMerge)
	case tip == i.Start || merged(ctx):
		return nil, fmt.Errorf("%w: %s has all of the case's commits", errNothingToMerge, into)
	}
	if err := i.checkMerge(ctx, head, tip); err != nil {
		return nil, fmt.Errorf("nothing was merged, and your checkout is as it was: %w", err)
	}
	// The agent may have gone on to a branch of its own, or to none.
	branch, _ := i.worktree().run(ctx, "symbolic-ref", "--quiet", "--short", "HEAD")
	// The options undo settings under which git would stop half way, or stash the user's edits.
	args := []string{"merge", "--no-autostash", "--no-squash", "--commit", "--", cmp.Or(branch, tip)}
	return &Command{i.Source, args, func(ctx context.Context, failure error) (string, error) {
		if !merged(ctx) {
			return "", i.abortMerge(ctx, gitDir, cmp.Or(failure, errors.New("git made no merge")))
		}
		text := fmt.Sprintf("Merged %s into %s.", cmp.Or(branch, tip), into)
		if len(uncommitted) > 0 {
			text += " Left out, since they are not committed: " + listOf(slices.Sorted(maps.Keys(pathsOf(uncommitted)))) + "."
		}
		if err := i.markMerged(ctx, tip); err != nil {
			return "", fmt.Errorf("the branch was merged, but that could not be recorded: %w", err)
		}
		return text, nil
	}}, nil
}

// checkMerge finds what stands in the way of a merge, and touches no file.
func (i Info) checkMerge(ctx context.Context, head, tip string) error {
	user := i.git(i.Source)
	// Git before 2.38 cannot tell. There the merge is tried, and taken back.
	if fields, err := user.names(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", head, tip); exitedOne(err) && len(fields) > 0 {
		return fmt.Errorf("the branches conflict in %s", cmp.Or(listOf(fields[1:]), "how they rename folders"))
	}
	base, err := user.run(ctx, "merge-base", head, tip)
	if err != nil {
		return err
	}
	incoming, errIncoming := i.compare(ctx, base, tip)
	differing, errDiffering := i.compare(ctx, head, tip)
	edited, errEdited := user.names(ctx, "ls-files", "-z", "--modified")
	var inTheWay []string
	arrives := pathsOf(incoming)
	for _, c := range differing {
		// Git would overwrite a file that it ignores without a word.
		if arrives[c.path] && (c.old.absent() && fileAt(i.Source, c.path) != nil || !c.submodule() && slices.Contains(edited, c.path)) {
			inTheWay = append(inTheWay, c.path)
		}
	}
	if len(inTheWay) > 0 {
		return fmt.Errorf("it would overwrite what you have not committed in %s; commit that, or apply the changes instead", listOf(inTheWay))
	}
	return errors.Join(errIncoming, errDiffering, errEdited)
}

// abortMerge takes back a merge that a conflict, a hook, the editor or signing
// has stopped, and says how the checkout is left.
func (i Info) abortMerge(ctx context.Context, gitDir string, failure error) error {
	if operationIn(gitDir) == "merge" {
		if _, err := checkout(i.Source).run(ctx, "merge", "--abort"); err != nil {
			return fmt.Errorf("%s is left in the middle of the merge; finish it with `git commit`, or run `git merge --abort`: %w; %w", i.Source, failure, err)
		}
	}
	return fmt.Errorf("nothing was merged, and your checkout is as it was: %w", failure)
}

// markMerged lets a later Apply go on from the merged commits.
func (i Info) markMerged(ctx context.Context, tip string) error {
	changes, err := i.compare(ctx, i.Start, tip)
	if err != nil {
		return err
	}
	entries := map[string]entry{}
	for _, c := range changes {
		entries[c.path] = c.new
	}
	tree, err := i.editTree(ctx, i.applied().or(i.Base), entries)
	if err != nil {
		return err
	}
	return i.applied().set(tree)
}
