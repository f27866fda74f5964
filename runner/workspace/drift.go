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
	"time"

	"golang.org/x/sys/unix"
)

// A Drift tells whether a workspace is still as its agent left it. Snapshots
// decide where they can, and the files' times elsewhere.
type Drift struct {
	info Info
	left time.Time
	// changes lead from the End snapshot, if there is one, to the present.
	changes []change
}

// Drift looks at a workspace whose agent ended at the time left.
func (i Info) Drift(ctx context.Context, left time.Time) (Drift, error) {
	d := Drift{info: i, left: left}
	switch {
	case i.Root == "":
		return d, errors.New("the run recorded no workspace")
	case !exists(i.Dir):
		return d, fmt.Errorf("the workspace is gone: %s", i.Dir)
	case i.End == "":
		return d, nil
	}
	defer i.holdScratch()()
	now, err := i.snapshot(ctx)
	if err == nil {
		d.changes, err = i.compare(ctx, i.End, now)
	}
	if err != nil {
		return d, fmt.Errorf("cannot tell whether the workspace has changed: %w", err)
	}
	return d, nil
}

func changedSince(path string) error {
	return fmt.Errorf("the workspace has changed since the agent ended: %s", path)
}

// Anywhere returns an error if any file has changed. It passes over those that git ignores,
// those that commands of checks have added, and the absolute paths that are spared.
func (d Drift) Anywhere(ctx context.Context, spared func(path string) bool) error {
	if d.info.End == "" {
		return d.anyTouched(ctx, spared)
	}
	leftovers := map[string]bool{}
	noted, _ := os.ReadFile(string(d.info.leftovers())) // without it, they count as changes
	for path := range strings.SplitSeq(string(noted), "\x00") {
		leftovers[strings.TrimSuffix(path, "/")] = true
	}
	for _, c := range d.changes {
		if !leftovers[c.path] && !spared(filepath.Join(d.info.Root, c.path)) {
			return changedSince(c.path)
		}
	}
	return nil
}

func (d Drift) anyTouched(ctx context.Context, spared func(path string) bool) error {
	folder := ""
	err := filepath.WalkDir(d.info.Root, func(path string, entry fs.DirEntry, err error) error {
		switch within, _ := below(d.info.Root, path); {
		case err != nil || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case entry.IsDir() && spared(path):
			return fs.SkipDir
		case !d.touched(path) || spared(path):
		case entry.IsDir():
			folder = path // a file in it may explain why
		default:
			return changedSince(within)
		}
		return nil
	})
	if err == nil && folder != "" {
		return changedSince("a file was added, replaced or deleted in " + folder)
	}
	return err
}

// At returns an error if what is at a path, or its absence, may have changed.
func (d Drift) At(ctx context.Context, file string) error {
	path := d.locate(file)
	within, inside := below(d.info.Root, path)
	if slices.ContainsFunc(d.changes, func(c change) bool { return c.path == within || strings.HasPrefix(c.path, within+"/") }) {
		return changedSince(file)
	}
	if !d.touched(path) {
		return nil
	}
	if inside && d.info.End != "" && !strings.HasPrefix(within+"/", ".git/") {
		if _, err := d.info.git(d.info.Root).run(ctx, "check-ignore", "--quiet", "--", "./"+within); exitedOne(err) {
			return nil // the snapshots cover it
		}
	}
	if !exists(path) {
		return fmt.Errorf("%s may have been deleted since the agent ended", file)
	}
	return changedSince(file)
}

// Holds reports whether a path leads to a place in the workspace.
func (d Drift) Holds(file string) bool {
	_, inside := below(d.info.Root, d.locate(file))
	return inside
}

func (d Drift) locate(file string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(d.info.Dir, file)
	}
	return resolved(file)
}

// resolved follows the symlinks in as much of an absolute path as exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	} else if filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
}

// touched goes by the time of the last change of status, which no program can
// set back. A path that does not exist has that of the nearest folder that does.
func (d Drift) touched(path string) bool {
	var status unix.Stat_t
	for unix.Lstat(path, &status) != nil && filepath.Dir(path) != path {
		path = filepath.Dir(path)
	}
	return time.Unix(status.Ctim.Unix()).After(d.left)
}

// NoteLeftovers records the files that the commands of checks have added, such
// as caches, so that they do not count as a [Drift]. If it fails, they do.
func (i Info) NoteLeftovers(ctx context.Context) {
	if i.End == "" {
		return
	}
	index, err := i.indexOf(ctx, i.Root, i.End)
	if err != nil {
		return
	}
	defer index.close()
	if added, err := index.names(ctx, "ls-files", "-z", "--others", "--exclude-standard"); err == nil && len(added) > 0 {
		_ = i.leftovers().set(strings.Join(added, "\x00") + "\x00")
	}
}

// leftovers holds the paths that NoteLeftovers found.
func (i Info) leftovers() mark { return i.mark("leftovers-" + i.End) }

// Amended reports whether the operator has reverted or edited any of the agent's changes.
func (i Info) Amended() bool { return i.End != "" && i.amended().or(i.End) != i.End }
