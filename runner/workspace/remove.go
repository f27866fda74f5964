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

// Losses is what only a workspace holds.
type Losses struct {
	// Commits are on no branch or tag of the user's. Each is a short hash and
	// a subject.
	Commits []string `json:"commits,omitempty"`
	// Files are neither committed nor the same in the user's folder. They are
	// relative to Root, and a whole folder ends in a slash.
	Files []string `json:"files,omitempty"`
}

// None reports whether the workspace can go without a confirmation.
func (l Losses) None() bool { return len(l.Commits) == 0 && len(l.Files) == 0 }

// errWouldLose reports that a workspace was kept, since it holds more than
// the operator agreed to lose.
var errWouldLose = errors.New("the workspace holds work that would be lost")

// Losses names what [Info.Remove] would destroy, ignored files included.
func (i Info) Losses(ctx context.Context) (Losses, error) {
	if i.Kind == Here {
		return Losses{}, nil
	}
	commits, err := i.unmerged(ctx)
	if err != nil || !exists(i.Root) {
		return Losses{Commits: commits}, err
	}
	losses := Losses{Commits: commits}
	for _, path := range i.uncommitted(ctx) {
		if err := i.addUnsaved(ctx, &losses, path); err != nil {
			return Losses{}, err
		}
	}
	slices.Sort(losses.Files)
	losses.Files = slices.Compact(losses.Files)
	return losses, nil
}

// Remove deletes the workspace and its branch, provided that nothing is lost
// but what the operator has agreed to. The user's own folder is never removed.
func (i Info) Remove(ctx context.Context, agreed Losses) error {
	now, err := i.Losses(ctx)
	if err != nil {
		return err
	}
	accepted := map[string]bool{}
	for _, name := range slices.Concat(agreed.Commits, agreed.Files) {
		accepted[name] = true
	}
	more := slices.DeleteFunc(slices.Concat(now.Commits, now.Files), func(name string) bool { return accepted[name] })
	if len(more) > 0 {
		return fmt.Errorf("%w: %d in all, such as %q", errWouldLose, len(more), more[0])
	}
	return i.discard(ctx)
}

func (i Info) discard(ctx context.Context) error {
	if i.Kind == Here {
		return nil
	}
	// An Info comes from a journal, which may be damaged.
	if !filepath.IsAbs(i.Root) || filepath.Base(filepath.Dir(i.Root)) != Folder {
		return fmt.Errorf("%q is not a workspace that fanloft made", i.Root)
	}
	if os.RemoveAll(i.Root) != nil {
		// Some tools, Go's module cache for one, leave read-only folders.
		_ = filepath.WalkDir(i.Root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				return os.Chmod(path, 0o700)
			}
			return err
		})
		if err := os.RemoveAll(i.Root); err != nil {
			return err
		}
	}
	if i.Branch == "" {
		return nil
	}
	return i.unregister(ctx)
}

// unmerged lists the commits that the user's repository would not keep.
func (i Info) unmerged(ctx context.Context) ([]string, error) {
	common, err := commonDir(ctx, i.Source)
	if err != nil {
		return nil, err
	}
	var revisions []string
	if common != "" {
		if revisions, err = i.kept(ctx); err != nil {
			return nil, err
		}
	}
	g, log := checkout(i.Root), []string{"log", "--no-show-signature", "--format=%h %s", "-z", "--ignore-missing", "--stdin"}
	switch {
	case i.Kind == Worktree && common != "":
		g, revisions = checkout(i.Source), append(revisions, "^"+i.Start, "refs/heads/"+i.Branch)
		// The agent may have left the branch. Git may have pruned the worktree.
		if head, err := g.with("GIT_DIR="+i.GitDir).run(ctx, "rev-parse", "--verify", "HEAD"); err == nil {
			revisions = append(revisions, head)
		}
	case i.Kind == Worktree || !exists(filepath.Join(i.Root, ".git")):
		return nil, nil
	case common != "":
		g, log = g.with(borrowing(filepath.Join(common, "objects"))), append(log, "--all")
	default:
		log = append(log, "--all")
	}
	return g.reading(strings.NewReader(strings.Join(revisions, "\n"))).names(ctx, log...)
}

// kept returns the user's refs, each as a revision to exclude.
func (i Info) kept(ctx context.Context) ([]string, error) {
	refs, err := checkout(i.Source).run(ctx, "show-ref", "--head")
	if err != nil && !exitedOne(err) {
		return nil, err
	}
	var revisions []string
	for line := range strings.Lines(refs) {
		if hash, ref, _ := strings.Cut(strings.TrimSpace(line), " "); ref != "refs/heads/"+i.Branch {
			revisions = append(revisions, "^"+hash)
		}
	}
	return revisions, nil
}

// uncommitted returns the paths that may hold something unsaved. Where git
// cannot narrow that down, it is all of them.
func (i Info) uncommitted(ctx context.Context) []string {
	everything := []string{"."}
	if i.Kind != Worktree {
		return everything
	}
	g, err := i.newIndex(i.Root)
	if err != nil {
		return everything
	}
	defer g.close()
	// Git would pass over an edit that it has been told to assume away.
	if g.copyFrom(filepath.Join(i.GitDir, "index")) != nil || g.unhide(ctx) != nil {
		return everything
	}
	changed, errChanged := g.names(ctx, "diff", "-z", "--name-only", "--no-renames", "HEAD", "--")
	others, errOthers := g.names(ctx, "ls-files", "-z", "--others", "--directory")
	submodules, errSubmodules := g.submodules(ctx)
	if errors.Join(errChanged, errOthers, errSubmodules) != nil {
		return everything
	}
	return slices.Concat(changed, others, submodules, []string{".git"})
}

// addUnsaved adds the files at or under start that the user does not have.
func (i Info) addUnsaved(ctx context.Context, losses *Losses, start string) error {
	if start = filepath.Join(i.Root, start); !exists(start) {
		return nil
	}
	return filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		name, _ := below(i.Root, path)
		switch {
		case name == ".git" && entry.IsDir():
			// A copy's commits are listed instead. In a worktree, the agent made it.
			if i.Kind == Worktree {
				losses.Files = append(losses.Files, ".git/")
			}
			return fs.SkipDir
		case name == ".git":
		case entry.IsDir() && name != "." && !exists(filepath.Join(i.Source, name)):
			if inside, err := os.ReadDir(path); err != nil || len(inside) > 0 {
				losses.Files = append(losses.Files, name+"/")
			}
			return fs.SkipDir
		case !entry.IsDir() && !sameFile(path, filepath.Join(i.Source, name)):
			losses.Files = append(losses.Files, name)
		}
		return nil
	})
}
