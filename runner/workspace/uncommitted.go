package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// Uncommitted returns how the checkout that holds dir differs from its last
// commit, untracked files included. It is for a folder of which no snapshot was
// taken. It writes nothing there, and its hunks cannot be reverted.
func Uncommitted(ctx context.Context, dir string) (Diff, error) {
	scratch, err := os.MkdirTemp("", "fanloft-diff-")
	if err != nil {
		return Diff{}, err
	}
	defer os.RemoveAll(scratch)
	ctx, cancel := context.WithTimeout(ctx, maxHereSnapshot)
	defer cancel()
	diff, err := NewMaker(scratch).uncommitted(ctx, dir)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("git took more than %v to read %q", maxHereSnapshot, dir)
	}
	return diff, err
}

func (m *Maker) uncommitted(ctx context.Context, dir string) (Diff, error) {
	if !exists(dir) {
		return Diff{}, fmt.Errorf("%q is not there", dir)
	}
	store, repo, err := m.storeFor(ctx, Here, dir)
	if err != nil {
		return Diff{}, err
	}
	info := Info{Kind: Here, Dir: dir, Root: repo.top, Store: store}
	g := info.git(info.Root)
	head, err := g.run(ctx, "rev-parse", "--quiet", "--verify", "HEAD^{tree}")
	if exitedOne(err) { // there is no commit yet
		head, err = g.run(ctx, "mktree")
	}
	if err != nil {
		return Diff{}, err
	}
	now, err := info.snapshot(ctx)
	if err != nil {
		return Diff{}, err
	}
	return info.diff(ctx, head, now)
}
