package replay

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/fanloft/fanloft/drivers"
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
		record(mkdir(t, runs, name)).Close()
	}
	mkdir(t, runs, "zero-is-no-run")
	for name, want := range map[string]string{"": "abd", "ab": "ab", "ze": "zebra", filepath.Join(runs, "abc"): "abc"} {
		dir, _ := Find(runs, name)
		equal(t, "the run for "+name, dir, filepath.Join(runs, want))
	}
	for name, want := range map[string]string{"a": "3 runs start with", "x": "no run", runs: "not the folder of a run"} {
		_, err := Find(runs, name)
		wantError(t, err, want)
	}
}

func TestADigestIsNeverStale(t *testing.T) {
	r := record(t.TempDir())
	status := func(when string, want journal.Status) {
		t.Helper()
		d, _ := DigestOf(r.dir)
		equal(t, "the counts "+when, d.Counts, map[journal.Status]int{want: 1})
	}
	r.begin(1, "one")
	status("at first", journal.Running)
	r.add(1, drivers.Main, asked(1))
	status("once it has grown", journal.Waiting)
	r.Close()
	status("once its writer is gone", journal.Interrupted)
	status("from the cache", journal.Interrupted)
	rewrite(t, filepath.Join(r.dir, digestName), func(s string) string { return s[:len(s)/2] })
	status("with half a cache", journal.Interrupted)
}

func TestRemovalOfACopySparesTheOriginal(t *testing.T) {
	r := record(t.TempDir())
	root := mkdir(t, r.dir, workspacesFolder, "one")
	r.begin(1, "one")
	r.add(1, drivers.Main, &journal.Placed{Workspace: workspace.Info{Kind: workspace.Empty, Dir: root, Root: root}})
	_, err := PlanRemoval(t.Context(), r.dir)
	wantError(t, err, "still running")
	r.Close()

	twin := copyOf(t, r.dir)
	removal, err := PlanRemoval(t.Context(), twin)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "the folders that no record accounts for", removal.Unknown, []string{filepath.Join(twin, workspacesFolder, "one")})
	equal(t, "loses work", removal.LosesWork(), true)
	if err := removal.Do(t.Context()); err != nil {
		t.Fatal(err)
	}
	equal(t, "the copy exists", journal.Exists(twin), false)
	if _, err := os.Stat(root); err != nil {
		t.Error(err)
	}
}
