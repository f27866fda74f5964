package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/workspace"
)

// A Removal is what deleting a run would take with it.
type Removal struct {
	dir string
	// Workspaces are those of every attempt, also one that a rerun replaced.
	Workspaces []RemovedWorkspace
	// Unknown are folders among them that no record accounts for, as when the
	// recording failed or the run was moved. They may hold anything.
	Unknown []string
}

// RemovedWorkspace is a workspace, and what only it holds.
type RemovedWorkspace struct {
	workspace.Info
	Losses workspace.Losses
}

// PlanRemoval looks at what the run in dir holds. It refuses a live run.
func PlanRemoval(ctx context.Context, dir string) (Removal, error) {
	file, err := journal.Open(dir)
	if err != nil {
		return Removal{}, err
	}
	defer file.Close()
	if file.Live() {
		return Removal{}, journal.ErrLive
	}
	parent, byName := filepath.Join(dir, workspace.Folder), map[string]workspace.Info{}
	for record := range file.From(0) {
		// The records of a run that was copied name the workspaces of the original.
		if ready, ok := record.Body.(*journal.WorkspaceReady); ok && ready.Workspace.Kind != workspace.Here && sameFolder(filepath.Dir(ready.Workspace.Root), parent) {
			byName[filepath.Base(ready.Workspace.Root)] = workspace.Info(ready.Workspace)
		}
	}
	removal := Removal{dir: dir}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		losses, err := byName[name].Losses(ctx)
		if err != nil {
			return Removal{}, fmt.Errorf("cannot tell what %s holds: %w", byName[name].Root, err)
		}
		removal.Workspaces = append(removal.Workspaces, RemovedWorkspace{byName[name], losses})
	}
	folders, err := os.ReadDir(parent)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return Removal{}, err
	}
	for _, folder := range folders {
		if _, known := byName[folder.Name()]; !known {
			removal.Unknown = append(removal.Unknown, filepath.Join(parent, folder.Name()))
		}
	}
	return removal, nil
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// LosesWork reports whether anything would go that exists nowhere else.
func (r Removal) LosesWork() bool {
	return len(r.Unknown) > 0 || slices.ContainsFunc(r.Workspaces, func(d RemovedWorkspace) bool { return !d.Losses.None() })
}

// Do deletes the run, unless a workspace now holds more than was planned for.
func (r Removal) Do(ctx context.Context) error {
	file, err := journal.Open(r.dir)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := file.Lock(); err != nil {
		return err
	}
	for _, removed := range r.Workspaces {
		if err := removed.Remove(ctx, removed.Losses); err != nil {
			return err
		}
	}
	return os.RemoveAll(r.dir)
}
