package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fanloft/fanloft/runner/journal"
)

const (
	maxArtifacts     = 10_000
	maxArtifactBytes = 1 << 30
)

// An Artifact is a file that is kept with a run.
type Artifact = journal.Artifact

// Artifacts is what [Collect] found, in the order of their paths.
type Artifacts struct {
	Files []Artifact
	// Capped says which limit was hit, if any.
	Capped string
}

// Collect copies the files that match globs from workDir into artifactsDir, and
// lists them with what the agent wrote there. It follows no symlink, given that
// the agent's processes are gone. With an error, it returns what it could get.
func Collect(ctx context.Context, artifactsDir, workDir string, globs []string) (Artifacts, error) {
	c := collector{sizes: map[string]int64{}, room: maxArtifactBytes}
	err := c.collect(ctx, artifactsDir, workDir, globs)
	found := Artifacts{Capped: c.capped}
	for name, size := range c.sizes {
		found.Files = append(found.Files, Artifact{Path: name, Size: size})
	}
	slices.SortFunc(found.Files, func(a, b Artifact) int { return cmp.Compare(a.Path, b.Path) })
	if err != nil {
		return found, fmt.Errorf("collect artifacts: %w", err)
	}
	return found, nil
}

type collector struct {
	kept   *os.Root
	sizes  map[string]int64
	room   int64
	capped string
}

// errCapped ends a walk.
var errCapped = errors.New("too many artifacts")

func (c *collector) collect(ctx context.Context, artifactsDir, workDir string, globs []string) (err error) {
	if !exists(artifactsDir) && len(globs) == 0 {
		return nil
	}
	if _, err := os.Readlink(artifactsDir); err == nil {
		return errors.New("the artifacts folder has been replaced by a symlink")
	}
	if err := os.MkdirAll(artifactsDir, 0o700); err != nil {
		return err
	}
	if c.kept, err = os.OpenRoot(artifactsDir); err != nil {
		return err
	}
	defer c.kept.Close()

	var errs []error
	for _, glob := range globs {
		errs = append(errs, c.copyMatches(ctx, workDir, glob))
	}
	errs = append(errs, c.list(ctx))
	return errors.Join(slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, errCapped) })...)
}

func (c *collector) copyMatches(ctx context.Context, workDir, glob string) error {
	work, err := os.OpenRoot(workDir)
	if err != nil {
		return err
	}
	defer work.Close()
	if info, err := work.Lstat(glob); err == nil && info.IsDir() {
		glob = path.Join(glob, "**")
	}
	return doublestar.GlobWalk(work.FS(), glob, func(name string, _ fs.DirEntry) error {
		if _, copied := c.sizes[name]; copied || ctx.Err() != nil || linked(work, name) {
			return ctx.Err()
		}
		info, err := work.Lstat(name)
		switch {
		case err != nil || !info.Mode().IsRegular():
			return err
		case linked(c.kept, path.Dir(name)):
			return fmt.Errorf("%q would be written through a symlink", name)
		case info.Size() > c.room:
			c.capped = fmt.Sprintf("artifacts are capped at %d GiB, so %q was not copied", maxArtifactBytes>>30, name)
			return nil
		}
		return c.copy(work, name, info)
	}, doublestar.WithNoFollow(), doublestar.WithFilesOnly())
}

func (c *collector) copy(work *os.Root, name string, info fs.FileInfo) error {
	file, err := work.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := c.add(name, info); err != nil {
		return err
	}
	c.room -= info.Size()
	if err = (target{root: c.kept}).write(name, file, info.Mode().Perm()); err != nil {
		delete(c.sizes, name)
	}
	return err
}

// linked reports whether name, or a folder on the way to it, is a symlink.
func linked(root *os.Root, name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if _, err := root.Readlink(name); err == nil {
			return true
		}
	}
	return false
}

// unlisted are the folders that lux leaves out too, besides dot-folders.
var unlisted = []string{"node_modules", "lib", "dist"}

func (c *collector) list(ctx context.Context) error {
	return fs.WalkDir(c.kept.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case name != "." && entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || slices.Contains(unlisted, entry.Name())):
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return c.add(name, info)
	})
}

func (c *collector) add(name string, info fs.FileInfo) error {
	if _, listed := c.sizes[name]; !listed && len(c.sizes) == maxArtifacts {
		c.capped = fmt.Sprintf("artifacts are capped at %d files, and there are more", maxArtifacts)
		return errCapped
	}
	c.sizes[name] = info.Size()
	return nil
}
