package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

func (m *Maker) worktree(ctx context.Context, caseID, cwd string) (Info, error) {
	store, repo, err := m.storeFor(ctx, Worktree, cwd)
	if err != nil {
		return Info{}, err
	}
	files, err := m.snapshotCheckout(ctx, repo.top, store)
	if err != nil {
		return Info{}, err
	}
	user := checkout(repo.top)
	start, err := startCommit(ctx, user)
	if err != nil {
		return Info{}, err
	}
	root, err := m.folder(caseID)
	if err != nil {
		return Info{}, err
	}
	branch := "fanloft-" + plainName(filepath.Base(m.runDir)) + "/" + filepath.Base(root)
	info := Info{
		Kind: Worktree, Root: root, Dir: filepath.Join(root, repo.prefix), Source: repo.top,
		Start: start, Store: store, Base: files,
	}
	err = exclusively(repo.common, func() error {
		if err := ctx.Err(); err != nil {
			return err
		}
		// These are quick, and would leave a mess if they were cut short.
		uninterrupted := context.WithoutCancel(ctx)
		if _, err := user.run(uninterrupted, "branch", "--no-track", branch, start); err != nil {
			return err
		}
		// Only now is the branch ours to delete.
		info.Branch = branch
		_, err := user.run(uninterrupted, "worktree", "add", "--quiet", "--no-checkout", root, branch)
		return err
	})
	if err != nil {
		return info, err
	}
	if info.GitDir, err = checkout(root).run(ctx, "rev-parse", "--absolute-git-dir"); err != nil {
		return info, err
	}
	if err := linkCryptKeys(repo.top, info.GitDir); err != nil {
		return info, err
	}
	// The files come from the snapshot and the index from the commit, so what
	// the user had not committed is uncommitted here too.
	own := info.worktree().with(borrowing(filepath.Join(store, "objects")))
	if _, err := own.run(ctx, "read-tree", "--no-recurse-submodules", "--reset", "-u", files); err != nil {
		return info, err
	}
	if _, err := own.run(ctx, "read-tree", "--no-recurse-submodules", "--reset", start); err != nil {
		return info, err
	}
	if err := m.copyIncluded(ctx, info); err != nil {
		return info, fmt.Errorf("%s: %w", includeFile, err)
	}
	return info, os.MkdirAll(info.Dir, 0o755)
}

// linkCryptKeys unlocks a worktree if the checkout at top is unlocked. git-crypt
// looks in each worktree's own git folder. With a link for each key, locking the
// checkout leaves no copy, and locking the worktree deletes no key of the user's.
func linkCryptKeys(top, gitDir string) error {
	const folder = "git-crypt/keys"
	_, usersGitDir := findCheckout(top)
	keys, _ := os.ReadDir(filepath.Join(usersGitDir, folder)) // most repositories have none
	for _, key := range keys {
		link := filepath.Join(gitDir, folder, key.Name())
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(filepath.Join(usersGitDir, folder, key.Name()), link)); err != nil {
			return err
		}
	}
	return nil
}

// includeFile names, as a .gitignore would, the ignored files that a worktree needs.
const includeFile = ".worktreeinclude"

func (m *Maker) copyIncluded(ctx context.Context, info Info) error {
	patterns := filepath.Join(info.Source, includeFile)
	if !exists(patterns) {
		return nil
	}
	list := []string{"ls-files", "-z", "--others", "--ignored", "--exclude-from=" + patterns, "--", "."}
	if runs := runsIn(info.Source, m.runDir); runs != "" {
		list = append(list, excluding(runs))
	}
	names, err := checkout(info.Source).names(ctx, list...)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(info.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		err := target{root: root}.copy(name, filepath.Join(info.Source, name), info.Source)
		if err = cmp.Or(ctx.Err(), err); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}

// startCommit is HEAD, or an empty commit in a repository that has none yet.
func startCommit(ctx context.Context, user git) (string, error) {
	head, err := user.run(ctx, "rev-parse", "--quiet", "--verify", "HEAD^{commit}")
	if !exitedOne(err) {
		return head, err
	}
	nothing, err := user.run(ctx, "mktree")
	if err != nil {
		return "", err
	}
	return user.with("GIT_AUTHOR_NAME=fanloft", "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=fanloft", "GIT_COMMITTER_EMAIL=").
		run(ctx, "commit-tree", "--no-gpg-sign", "-m", "Start from nothing", nothing)
}

// unregister makes the repository forget a worktree whose folder is gone.
func (i Info) unregister(ctx context.Context) error {
	common, err := commonDir(ctx, i.Source)
	if err != nil || common == "" {
		return err
	}
	user := checkout(i.Source)
	return exclusively(common, func() error {
		// This fails if git has forgotten the worktree already. If it fails for
		// another reason, so does deleting the branch.
		_, _ = user.run(ctx, "worktree", "remove", "--force", "--force", i.Root)
		if tip, err := i.tip(ctx); tip == "" {
			return err
		}
		_, err := user.run(ctx, "branch", "--quiet", "-D", i.Branch)
		return err
	})
}

// commonDir returns the git folder of the checkout at top, if there is one.
func commonDir(ctx context.Context, top string) (string, error) {
	if !exists(filepath.Join(top, ".git")) {
		return "", nil
	}
	return checkout(top).run(ctx, "rev-parse", "--path-format=absolute", "--git-common-dir")
}

// tip returns the last commit of the worktree's branch, if that still exists.
func (i Info) tip(ctx context.Context) (string, error) {
	tip, err := checkout(i.Source).run(ctx, "rev-parse", "--quiet", "--verify", "refs/heads/"+i.Branch)
	if exitedOne(err) {
		return "", nil
	}
	return tip, err
}
