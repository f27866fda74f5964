package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestListFiles(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{".gitignore", "a", "build/out", "node_modules/x", "src/b"} {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte("build\n"), 0o600) != nil {
			t.Fatal("cannot write", name)
		}
	}
	want := func(folder string, most int, names string) {
		t.Helper()
		if got := strings.Join(ListFiles(t.Context(), filepath.Join(dir, folder), most), " "); got != names {
			t.Errorf("%s has %q, want %q", folder, got, names)
		}
	}
	want(".", 9, ".gitignore a build/out src/b")
	want(".", 2, ".gitignore a")
	if _, err := checkout(dir).run(t.Context(), "init"); err != nil {
		t.Fatal(err)
	}
	want(".", 9, ".gitignore a node_modules/x src/b")
	want("src", 9, "b")
	want("build", 9, "out")
	want("gone", 9, "")
}
