package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Repository returns the root of the main worktree of the repository that dir
// is in, and the branch that dir's own checkout is on, or a short hash if that
// is detached. Both are empty outside git. It reads a few small files, so it is
// quick in a repository of any size.
func Repository(ctx context.Context, dir string) (root, branch string) {
	top, gitDir := findCheckout(dir)
	if top == "" {
		return "", ""
	}
	root = top
	// A submodule has no commondir, and is a repository in its own right.
	if common := followPointer(gitDir, "commondir"); common != "" {
		if root = common; filepath.Base(common) == ".git" || followPointer(filepath.Dir(common), ".git") == common {
			root = filepath.Dir(common)
		}
	}
	head := readLine(filepath.Join(gitDir, "HEAD"))
	branch, attached := strings.CutPrefix(head, "ref: refs/heads/")
	switch {
	case !attached:
		branch = head[:min(len(head), 7)]
	case branch == ".invalid": // the refs are in a reftable, which only git reads
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		branch, _ = checkout(top).run(ctx, "branch", "--show-current")
	}
	return root, branch
}

// findCheckout returns the nearest checkout at or above dir, and its git folder.
func findCheckout(dir string) (top, gitDir string) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	for ; err == nil; dir = filepath.Dir(dir) {
		gitDir = cmp.Or(followPointer(dir, ".git"), filepath.Join(dir, ".git"))
		if readLine(filepath.Join(gitDir, "HEAD")) != "" {
			return dir, gitDir
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return "", ""
}

// followPointer returns the folder that a file of git's names, if there is one.
func followPointer(dir, name string) string {
	target := strings.TrimPrefix(readLine(filepath.Join(dir, name)), "gitdir: ")
	if target == "" {
		return ""
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	resolved, _ := filepath.EvalSymlinks(target)
	return resolved
}

// readLine returns the text of a small regular file, or nothing.
func readLine(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 8<<10 {
		return ""
	}
	data, _ := os.ReadFile(path)
	return strings.TrimSpace(string(data))
}
