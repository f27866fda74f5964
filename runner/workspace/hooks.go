package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/homedir"
)

// hookNames tell the hooks from the other files where their folder is a whole project.
var hookNames = []string{
	"applypatch-msg", "commit-msg", "post-applypatch", "post-checkout", "post-commit", "post-index-change", "post-merge", "post-receive",
	"post-rewrite", "post-update", "pre-applypatch", "pre-auto-gc", "pre-commit", "pre-merge-commit", "pre-push", "pre-rebase", "pre-receive",
	"prepare-commit-msg", "proc-receive", "push-to-checkout", "reference-transaction", "sendemail-validate", "update",
}

// RunByGit returns the files and folders that git, as it is set up now, takes
// hooks and settings from. The workspace's copies of them, which applying would
// bring back, are relative to Dir, so that they also hold on a remote host.
func (i Info) RunByGit(ctx context.Context) []string {
	originals := []string{i.Root}
	if i.Kind != Here {
		originals = append(originals, i.Source)
	}
	var paths []string
	for _, original := range originals {
		for _, path := range hooksAndSettings(ctx, original) {
			paths = append(paths, path)
			if within, ok := below(original, path); ok {
				fromDir, _ := filepath.Rel(resolved(i.Dir), filepath.Join(i.Root, within)) // both are absolute
				paths = append(paths, fromDir)
			}
		}
	}
	return paths
}

// hooksAndSettings returns where those of dir's repository are, after any links.
// Outside a repository, only the user's global ones are left.
func hooksAndSettings(ctx context.Context, dir string) []string {
	top, gitDir := findCheckout(dir)
	top = cmp.Or(top, dir)
	var paths, hookFolders []string
	if gitDir != "" {
		hookFolders = append(hookFolders, pathFrom(cmp.Or(followPointer(gitDir, "commondir"), gitDir), "hooks"))
	}
	// If git cannot read its settings, it runs no hook either.
	fields, _ := git{dir: top, asUser: true}.names(ctx, "config", "--list", "--show-origin", "-z")
	for ; len(fields) > 1; fields = fields[2:] {
		if file, ok := strings.CutPrefix(fields[0], "file:"); ok {
			paths = append(paths, pathFrom(top, file))
		}
		if folder, ok := strings.CutPrefix(fields[1], "core.hookspath\n"); ok && folder != "" {
			hookFolders = append(hookFolders, pathFrom(top, folder))
		}
	}
	for _, folder := range hookFolders {
		if filepath.Base(folder) == "_" {
			paths = append(paths, filepath.Dir(folder)) // husky's hooks run the scripts one folder up
		}
		paths = append(paths, folder)
		if folder == resolved(top) {
			for _, name := range hookNames {
				paths = append(paths, filepath.Join(folder, name))
			}
		}
		hooks, _ := os.ReadDir(folder)
		for _, hook := range hooks {
			if target, err := os.Readlink(filepath.Join(folder, hook.Name())); err == nil {
				paths = append(paths, pathFrom(folder, target))
			}
		}
	}
	return slices.Compact(paths)
}

// pathFrom returns where a path leads that may start at dir, or with ~.
func pathFrom(dir, path string) string {
	if path = homedir.Expand(path); !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return resolved(path)
}
