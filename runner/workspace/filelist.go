package workspace

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// ListFiles names at most so many of the files below dir, in order and relative
// to it. It leaves out what git ignores or, outside git, hidden folders and
// node_modules. What cannot be read is skipped.
func ListFiles(ctx context.Context, dir string, most int) []string {
	names, err := git{dir: dir}.names(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil || len(names) == 0 { // dir itself may be ignored
		names = walkFiles(ctx, dir, most)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return names[:min(len(names), most)]
}

func walkFiles(ctx context.Context, dir string, most int) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case len(names) >= most || ctx.Err() != nil:
			return fs.SkipAll
		case err != nil || path == ".":
		case !entry.IsDir():
			names = append(names, path)
		case strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules":
			return fs.SkipDir
		}
		return nil //nolint:nilerr // What cannot be read is left out.
	})
	return names
}
