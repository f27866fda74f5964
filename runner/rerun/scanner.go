package rerun

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A scanner lists the watched files. Comparing two lists, unlike following
// events, needs no care for atomic saves, new folders or network mounts.
type scanner struct {
	globs    []string
	caseFile string
	// ownFolders are those that fanloft itself writes to.
	ownFolders []string
}

// A listing has the files by their absolute paths.
type listing map[string]fs.FileInfo

// newScanner takes globs from the current folder. One that names a folder stands for all in it.
func newScanner(globs []string, caseFile string, ownFolders ...string) (*scanner, error) {
	s := &scanner{caseFile: caseFile, ownFolders: ownFolders}
	for _, glob := range globs {
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("--rerun-on %q is not a valid glob", glob)
		}
		if info, err := os.Stat(glob); err == nil && info.IsDir() {
			glob += "/**"
		}
		s.globs = append(s.globs, filepath.Clean(glob))
	}
	return s, nil
}

func (s *scanner) scan() listing {
	all := listing{}
	for _, glob := range s.globs {
		maps.Copy(all, s.matches(glob))
	}
	if info, err := os.Stat(s.caseFile); err == nil {
		all[s.caseFile] = info
	}
	return all
}

func (s *scanner) matches(glob string) listing {
	base, pattern := doublestar.SplitPattern(glob)
	base, _ = filepath.Abs(base) // without a current folder, nothing matches
	found, own := listing{}, s.own()
	// A folder that cannot be read is skipped, and the pattern has been checked.
	_ = doublestar.GlobWalk(prunedFS{os.DirFS(base), own}, pattern, func(name string, _ fs.DirEntry) error {
		path := filepath.Join(base, name)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !isLitter(info.Name()) && !own.has(info) {
			found[path] = info
		}
		return nil
	}, doublestar.WithNoHidden(), doublestar.WithNoFollow())
	return found
}

// isLitter knows the files that editors and Python leave beside a source file.
func isLitter(name string) bool {
	return strings.HasPrefix(name, "#") || strings.HasSuffix(name, "~") || strings.HasSuffix(name, ".pyc")
}

// A fileSet knows its files and folders by any of their names.
type fileSet []fs.FileInfo

func (set fileSet) has(info fs.FileInfo) bool {
	return slices.ContainsFunc(set, func(member fs.FileInfo) bool { return os.SameFile(member, info) })
}

// own returns fanloft's folders, and the files that its output goes to.
func (s *scanner) own() (set fileSet) {
	add := func(info fs.FileInfo, err error) {
		if err == nil {
			set = append(set, info)
		}
	}
	for _, folder := range s.ownFolders {
		add(os.Stat(folder))
	}
	add(os.Stdout.Stat())
	add(os.Stderr.Stat())
	return set
}

// A prunedFS has some of its subfolders look empty.
type prunedFS struct {
	fs.FS
	pruned fileSet
}

func (p prunedFS) Stat(name string) (fs.FileInfo, error) { return fs.Stat(p.FS, name) }

func (p prunedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if info, err := p.Stat(name); err != nil || name != "." && p.pruned.has(info) {
		return nil, err
	}
	return fs.ReadDir(p.FS, name)
}

// since returns the files that were made, changed or deleted, in order.
func (now listing) since(before listing) (changed []string) {
	for path, info := range now {
		if old := before[path]; old == nil || !os.SameFile(old, info) || !old.ModTime().Equal(info.ModTime()) || old.Size() != info.Size() {
			changed = append(changed, path)
		}
	}
	for path := range before {
		if now[path] == nil {
			changed = append(changed, path)
		}
	}
	slices.Sort(changed)
	return changed
}
