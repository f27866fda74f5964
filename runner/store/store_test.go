package store

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

func load(t testing.TB, dir string) *Stored {
	t.Helper()
	stored, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stored.Close)
	return stored
}

// copyOf returns a copy of a folder, for a test to change.
func copyOf(t *testing.T, dir string) string {
	t.Helper()
	twin := filepath.Join(t.TempDir(), "copy")
	if err := os.CopyFS(twin, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	return twin
}

func rewrite(t *testing.T, path string, change func(string) string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.WriteFile(path, []byte(change(string(data))), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// answersIn lists every answer of a run, in order.
func answersIn(stored *Stored) (answers []drivers.Answer) {
	for record := range stored.From(0) {
		if settled, ok := record.Body.(*journal.Settled); ok {
			answers = append(answers, settled.Answer)
		}
	}
	return answers
}
