package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/lux"
)

// An Entry is a run in the runs folder, as far as its first record tells.
type Entry struct {
	journal.RunStarted
	// Name is that of its folder, which is its ID unless it was renamed.
	Name, Dir string
	Live      bool
	// Empty is set while it has no case.
	Empty bool
	// Err says why it cannot be opened, if it cannot.
	Err error
}

// List returns the runs in runsDir, newest first. It reads only the first records of each.
func List(runsDir string) ([]Entry, error) {
	names, err := runNames(runsDir, "")
	entries := make([]Entry, len(names))
	for i, name := range names {
		entries[i] = readEntry(filepath.Join(runsDir, name))
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Or(b.Started.Compare(a.Started), cmp.Compare(b.Name, a.Name)) })
	return entries, err
}

func runNames(runsDir, prefix string) ([]string, error) {
	folders, err := os.ReadDir(runsDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the runs folder: %w", err)
	}
	var names []string
	for _, folder := range folders {
		if strings.HasPrefix(folder.Name(), prefix) && journal.Exists(filepath.Join(runsDir, folder.Name())) {
			names = append(names, folder.Name())
		}
	}
	return names, nil
}

func readEntry(dir string) Entry {
	entry := Entry{Name: filepath.Base(dir), Dir: dir}
	if info, err := os.Stat(dir); err == nil {
		entry.Started = info.ModTime() // in case the first record is lost
	}
	file, err := journal.Open(dir)
	if entry.Err = err; err != nil {
		return entry
	}
	defer file.Close()
	entry.Live = file.Live()
	entry.Empty = true
	for record := range file.From(0) {
		if started, ok := record.Body.(*journal.RunStarted); ok {
			entry.RunStarted = *started
		}
		if record.Case > 0 {
			entry.Empty = false
			break
		}
	}
	return entry
}

// Latest returns the folder of the newest run that suits, or "" if none does. An
// empty run is chosen only if there is no other.
func Latest(runsDir string, suits func(Entry) bool) (string, error) {
	entries, err := List(runsDir)
	if i := slices.IndexFunc(entries, func(e Entry) bool { return !e.Empty && suits(e) }); i >= 0 {
		return entries[i].Dir, nil
	}
	if i := slices.IndexFunc(entries, suits); i >= 0 {
		return entries[i].Dir, nil
	}
	return "", err
}

// Find returns the folder of the run that name stands for: an id, the start of
// one, or a folder. No name stands for the latest.
func Find(runsDir, name string) (string, error) {
	if name == "" {
		dir, err := Latest(runsDir, func(Entry) bool { return true })
		if err == nil && dir == "" {
			err = fmt.Errorf("there are no runs in %s yet", runsDir)
		}
		return dir, err
	}
	if journal.Exists(name) || lux.IsFolder(name) {
		return filepath.Abs(name)
	}
	names, err := runNames(runsDir, name)
	switch {
	case err != nil:
		return "", err
	case slices.Contains(names, name):
		return filepath.Join(runsDir, name), nil
	case len(names) == 1:
		return filepath.Join(runsDir, names[0]), nil
	case len(names) > 1:
		return "", fmt.Errorf("%d runs start with %q, such as %s and %s", len(names), name, names[len(names)-1], names[len(names)-2])
	}
	if _, err := os.Stat(name); err == nil {
		return "", fmt.Errorf("%s is not the folder of a run, which holds journal.jsonl or, if lux wrote it, %s", name, lux.LogName)
	}
	return "", fmt.Errorf("there is no run %q in %s; fanloft ls lists them", name, runsDir)
}

// Names lists the folders of the runs in runsDir, in order.
func Names(runsDir string) ([]string, error) { return runNames(runsDir, "") }

// Peek returns the length of the journal in dir, and whether it is being written.
func Peek(dir string) (size int64, live bool) {
	file, err := journal.Open(dir)
	if err != nil {
		return 0, false
	}
	defer file.Close()
	return file.Size(), file.Live()
}
