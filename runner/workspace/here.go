package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A case that works Here needs a file's earlier content only if it changes that
// file, which nobody knows beforehand. So the contents that the repository lacks
// wait in the store's pending folder. Those in a diff are kept when the case
// finishes, and the rest go when the run does. Files that are large, private or
// outside the case's folder are not read at all. Only an engine makes and deletes
// that folder; a snapshot that is taken without one writes to the scratch folder.

const (
	// maxPendingBytes and maxPendingFiles bound the untracked files that are read at the start.
	maxPendingBytes = 32 << 20
	maxPendingFiles = 2000

	skipListFile = "skip.json"
)

// A skipList names what was untracked when the run began, and is never read.
// It stays the same, so that two snapshots of a file can be compared.
type skipList struct {
	ObjectFormat string `json:"objectFormat"`
	// Files are in a snapshot by their size and time, and Folders not at all.
	Files   []string `json:"files"`
	Folders []string `json:"folders"`
}

// anyBytes lets names through that are not UTF-8, which then match no file.
var anyBytes = jsontext.AllowInvalidUTF8(true)

// newSkipList returns the text of the list for the case's folder in repo.
func newSkipList(ctx context.Context, repo repository, runs string) (string, error) {
	list := skipList{ObjectFormat: repo.objectFormat}
	g, others := checkout(repo.top), []string{"ls-files", "-z", "--others", "--exclude-standard"}
	if repo.prefix != "" {
		everywhere, err := g.names(ctx, append(others, "--directory")...)
		if err != nil {
			return "", err
		}
		for _, path := range everywhere {
			list.addOutside(repo, path)
		}
	}
	others = append(others, "--", ":(literal)"+cmp.Or(repo.prefix, "."))
	if runs != "" {
		others = append(others, excluding(runs))
	}
	inside, err := g.names(ctx, others...)
	if err != nil {
		return "", err
	}
	list.addPrivateOrLarge(repo.top, inside)
	text, err := json.Marshal(list, anyBytes)
	return string(text), err
}

// addOutside adds what of an untracked path lies outside the case's folder. A
// folder's path ends in a slash.
func (l *skipList) addOutside(repo repository, path string) {
	switch {
	case strings.HasPrefix(path, repo.prefix):
	case !strings.HasSuffix(path, "/"):
		l.Files = append(l.Files, path)
	case !strings.HasPrefix(repo.prefix, path):
		l.Folders = append(l.Folders, path)
	default:
		entries, _ := os.ReadDir(filepath.Join(repo.top, path)) // git cannot read it either
		for _, entry := range entries {
			if entry.IsDir() {
				l.addOutside(repo, path+entry.Name()+"/")
			} else {
				l.addOutside(repo, path+entry.Name())
			}
		}
	}
}

// addPrivateOrLarge adds the files that only their owner may read, such as keys,
// and those past the limits. Small files are read first, as the likeliest source.
func (l *skipList) addPrivateOrLarge(top string, paths []string) {
	sizes := map[string]int64{}
	for _, path := range paths {
		switch info, err := os.Lstat(filepath.Join(top, path)); {
		case err != nil || !info.Mode().IsRegular():
		case info.Mode()&0o044 == 0 || info.Size() > bigFile:
			l.Files = append(l.Files, path)
		default:
			sizes[path] = info.Size()
		}
	}
	var total int64
	for n, path := range slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) }) {
		if total += sizes[path]; total > maxPendingBytes || n >= maxPendingFiles {
			l.Files = append(l.Files, path)
		}
	}
}

// skipList returns nil for a store that takes in every file.
func (i Info) skipList() (*skipList, error) {
	text, err := os.ReadFile(filepath.Join(i.Store, skipListFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	list := new(skipList)
	return list, json.Unmarshal(text, list, anyBytes)
}

// standIn enters the files that are not to be read, the list's and any that are
// large, under hashes that no object has, and has git pass over them.
func (l *skipList) standIn(ctx context.Context, index index, pathspecs []string) error {
	if err := index.unhide(ctx); err != nil {
		return err
	}
	changed, err := index.names(ctx, append([]string{"ls-files", "-z", "--modified", "--others", "--exclude-standard", "--"}, pathspecs...)...)
	if err != nil {
		return err
	}
	entries := map[string]entry{}
	for n, path := range slices.Concat(l.Files, changed) {
		info, err := os.Lstat(filepath.Join(index.dir, path))
		if err == nil && info.Mode().IsRegular() && (n < len(l.Files) || info.Size() > bigFile) {
			entries[path] = l.standInFor(info)
		}
	}
	if err := index.setEntries(ctx, entries); err != nil {
		return err
	}
	return index.updateIndex(ctx, slices.Collect(maps.Keys(entries)), "--skip-worktree")
}

func (l *skipList) standInFor(info fs.FileInfo) entry {
	sum := sha256.Sum256(fmt.Append(nil, info.Size(), info.ModTime().UnixNano()))
	e := entry{"100644", hex.EncodeToString(sum[:])}
	if l.ObjectFormat == "sha1" {
		e.hash = e.hash[:40]
	}
	if info.Mode()&0o100 != 0 {
		e.mode = executableMode
	}
	return e
}

func (i Info) pending() string { return filepath.Join(i.Store, "pending") }

func (i Info) scratch() string { return filepath.Join(i.Store, "scratch") }

// temporaryFolders returns those of the pending and the scratch folder that are there.
func (i Info) temporaryFolders() []string {
	return slices.DeleteFunc([]string{i.pending(), i.scratch()}, func(folder string) bool { return !exists(folder) })
}

// writingTemporary makes g write its objects into one of those, each to a file.
func (i Info) writingTemporary(g git) (_ git, err error) {
	folder := i.pending()
	if !exists(folder) {
		folder, err = i.scratch(), os.MkdirAll(i.scratch(), 0o700)
	}
	return g.with("GIT_OBJECT_DIRECTORY="+folder, borrowing(filepath.Join(i.Store, "objects"))).setting("core.bigFileThreshold=1g"), err
}

// holdScratch is for snapshots that may be taken after the run has ended. The
// last holder to release the scratch folder, in any process, deletes it.
func (i Info) holdScratch() (release func()) {
	if i.Kind != Here || i.Store == "" {
		return func() {}
	}
	return shared(i.Store, func() { os.RemoveAll(i.scratch()) })
}

// keepContents saves the pending contents that the diffs up to end show.
func (i Info) keepContents(ctx context.Context, end string) error {
	if i.Kind != Here {
		return nil
	}
	for _, from := range []string{i.Base, i.Turn} {
		if from == "" || from == unknownTree {
			continue
		}
		changes, err := i.compare(ctx, from, end)
		for _, c := range changes {
			err = errors.Join(err, i.keepObject(c.old.hash), i.keepObject(c.new.hash))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (i Info) keepObject(hash string) error {
	to := filepath.Join(i.Store, "objects", hash[:2], hash[2:])
	for _, folder := range i.temporaryFolders() {
		from := filepath.Join(folder, hash[:2], hash[2:])
		if !exists(from) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
			return err
		}
		// If it has gone, another case has just kept it.
		if err := os.Rename(from, to); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// notKept returns the changes of which one side's content is not in the store.
func (i Info) notKept(ctx context.Context, from, to string) ([]change, error) {
	if i.Kind != Here {
		return nil, nil
	}
	changes, err := i.compare(ctx, from, to)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	var hashes strings.Builder
	for _, c := range changes {
		fmt.Fprintf(&hashes, "%s\n%s\n", c.old.hash, c.new.hash)
	}
	// A partial clone would ask its remote for each of them.
	found, err := i.git(i.Root).with("GIT_NO_LAZY_FETCH=1").reading(strings.NewReader(hashes.String())).run(ctx, "cat-file", "--batch-check")
	missing := map[string]bool{}
	for line := range strings.SplitSeq(found, "\n") {
		if hash, ok := strings.CutSuffix(line, " missing"); ok {
			missing[hash] = true
		}
	}
	lacks := func(e entry) bool { return e.blob() && missing[e.hash] }
	return slices.DeleteFunc(changes, func(c change) bool { return !lacks(c.old) && !lacks(c.new) }), err
}
