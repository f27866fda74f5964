package store

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/internal/runtest"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/workspace"
)

func mkdir(t *testing.T, path ...string) string {
	t.Helper()
	dir := filepath.Join(path...)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestFind(t *testing.T) {
	runs := t.TempDir()
	for _, name := range []string{"zebra", "ab", "abc", "abd"} { // oldest first
		runtest.Record(mkdir(t, runs, name)).Close()
	}
	mkdir(t, runs, "zero-is-no-run")
	for name, want := range map[string]string{"": "abd", "ab": "ab", "ze": "zebra", filepath.Join(runs, "abc"): "abc"} {
		dir, _ := Find(runs, name)
		runtest.Equal(t, "the run for "+name, dir, filepath.Join(runs, want))
	}
	for name, want := range map[string]string{"a": "3 runs start with", "x": "no run", runs: "not the folder of a run"} {
		_, err := Find(runs, name)
		runtest.WantError(t, err, want)
	}
}

func TestADigestIsNeverStale(t *testing.T) {
	r := runtest.Record(t.TempDir())
	status := func(when string, want journal.Status) {
		t.Helper()
		d, _ := Summary(r.Dir)
		runtest.Equal(t, "the counts "+when, d.Counts, map[journal.Status]int{want: 1})
	}
	r.Begin(1, "one")
	status("at first", journal.Running)
	r.Add(1, drivers.Main, runtest.Asked(1))
	status("once it has grown", journal.Waiting)
	r.Close()
	status("once its writer is gone", journal.Interrupted)
	status("from the cache", journal.Interrupted)
	rewrite(t, filepath.Join(r.Dir, digestName), func(s string) string { return s[:len(s)/2] })
	status("with half a cache", journal.Interrupted)
}

func TestRemovalOfACopySparesTheOriginal(t *testing.T) {
	r := runtest.Record(t.TempDir())
	root := mkdir(t, r.Dir, workspace.Folder, "one")
	r.Begin(1, "one")
	r.Add(1, drivers.Main, &journal.WorkspaceReady{Workspace: journal.Workspace{Kind: workspace.Empty, Dir: root, Root: root}})
	_, err := PlanRemoval(t.Context(), r.Dir)
	runtest.WantError(t, err, "still running")
	r.Close()

	twin := copyOf(t, r.Dir)
	removal, err := PlanRemoval(t.Context(), twin)
	if err != nil {
		t.Fatal(err)
	}
	runtest.Equal(t, "the folders that no record accounts for", removal.Unknown, []string{filepath.Join(twin, workspace.Folder, "one")})
	runtest.Equal(t, "loses work", removal.LosesWork(), true)
	if err := removal.Do(t.Context()); err != nil {
		t.Fatal(err)
	}
	runtest.Equal(t, "the copy exists", journal.Exists(twin), false)
	if _, err := os.Stat(root); err != nil {
		t.Error(err)
	}
}
