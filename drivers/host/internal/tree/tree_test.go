package tree_test

import (
	"archive/tar"
	"bytes"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fanloft/fanloft/drivers/host/internal/tree"
)

// files maps paths to contents. "->x" is a symlink, and "=>x" a hard link.
type files map[string]string

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f files) write(t rapid.TB, dir string) {
	for name, content := range f {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.RemoveAll(path))
		if target, ok := strings.CutPrefix(content, "->"); ok {
			must(t, os.Symlink(target, path))
		} else if content != "" {
			must(t, os.WriteFile(path, []byte(content), 0o600))
		}
	}
}

func read(t rapid.TB, dir string) files {
	found := files{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if target, linkErr := os.Readlink(filepath.Join(dir, name)); linkErr == nil {
			found[name] = "->" + target
		} else if content, readErr := os.ReadFile(filepath.Join(dir, name)); readErr == nil {
			found[name] = string(content)
		}
		return err
	}))
	return found
}

// archive takes names and contents in turn, since their order matters.
func archive(entries ...string) []byte {
	var data bytes.Buffer
	w := tar.NewWriter(&data)
	for ; len(entries) > 0; entries = entries[2:] {
		header, content := &tar.Header{Name: entries[0], Mode: 0o644}, entries[1]
		if kind, ok := map[string]byte{"->": tar.TypeSymlink, "=>": tar.TypeLink}[content[:min(2, len(content))]]; ok {
			header.Typeflag, header.Linkname, content = kind, content[2:], ""
		}
		header.Size = int64(len(content))
		_ = w.WriteHeader(header)
		_, _ = io.WriteString(w, content)
	}
	w.Close()
	return data.Bytes()
}

func pack(t rapid.TB, dir string) ([]byte, tree.Manifest) {
	var data bytes.Buffer
	manifest, err := tree.Pack(&data, dir, func(string) string { return "" })
	must(t, err)
	return data.Bytes(), manifest
}

func apply(data []byte, dir string, base tree.Manifest) (notes int, err error) {
	received, err := tree.Receive(bytes.NewReader(data))
	if err != nil {
		return 0, err
	}
	defer received.Close()
	_, err = received.Apply(dir, base, func(string) { notes++ })
	return notes, err
}

func TestMergeLosesNeitherSidesWork(t *testing.T) {
	top := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		base, ours, theirs := files{}, files{}, files{}
		want, conflicts := files{}, 0
		for _, name := range []string{"a", "d/b", "d/e/c"} {
			version := rapid.SampledFrom([]string{"", "1", "2", "->1"})
			b, o, r := version.Draw(t, "base"), version.Draw(t, "ours"), version.Draw(t, "theirs")
			base[name], ours[name], theirs[name], want[name] = b, o, r, o
			switch {
			case o == b:
				want[name] = r
			case r != b && r != o:
				want[name+".remote"] = r
				conflicts++
			}
		}
		maps.DeleteFunc(want, func(_, content string) bool { return content == "" })

		here, there := filepath.Join(top, "here"), filepath.Join(top, "there")
		defer os.RemoveAll(here)
		base.write(t, here)
		_, manifest := pack(t, here)
		ours.write(t, here)
		theirs.write(t, there)
		data, _ := pack(t, there)
		notes, err := apply(data, here, manifest)
		if got := read(t, here); err != nil || !maps.Equal(got, want) || notes != conflicts {
			t.Fatalf("got %q, %d notes and %v; want %q and %d notes", got, notes, err, want, conflicts)
		}
	})
}

func TestARemovedFolderKeepsWhatWasAddedHere(t *testing.T) {
	here := t.TempDir()
	files{"d/sent": "1"}.write(t, here)
	_, manifest := pack(t, here)
	files{"d/mine": "2"}.write(t, here)
	if _, err := apply(archive(), here, manifest); err != nil || !maps.Equal(read(t, here), files{"d/mine": "2"}) {
		t.Errorf("got %q and %v", read(t, here), err)
	}
}

func TestAPrivateFileStaysPrivate(t *testing.T) {
	here := t.TempDir()
	files{"key": "1"}.write(t, here)
	_, manifest := pack(t, here)
	_, err := apply(archive("key", "2"), here, manifest)
	must(t, err)
	if info, _ := os.Stat(filepath.Join(here, "key")); info.Mode() != 0o600 || read(t, here)["key"] != "2" {
		t.Errorf("got %v and %q", info.Mode(), read(t, here))
	}
}

// guarded must come through any archive as it is. The folder is "here".
var guarded = files{
	"outside/file":         "untouched",
	"here/.git":            "gitdir: .bare/worktrees/w\n",
	"here/sub/.git/config": "untouched",
	"here/.bare/config":    "untouched",

	"here/.bare/worktrees/w/commondir": "../..\n",
}

var badArchives = [][]byte{
	archive("../outside/file", "x"),
	archive("a/../../outside/new", "x"),
	archive("link", "->../outside", "link/file", "x"),
	archive("link", "->sub/.git", "link/config", "x"),
	archive("link", "->../outside/file", "link", "x"),
	archive("hard", "=>../outside/file", "hard", "x"),
	archive("out", "->../outside", "out/file", "x", "out/new", "x"),
	archive("to-file", "x"),
	archive(".git", "x"),
	archive("sub/.git/config", "x", "sub/.git/hooks/pre-commit", "x"),
	archive("sub/.GIT/new", "x", "sub/.g\u200cit/new", "x"),
	archive(".bare/config", "x", ".bare/hooks/pre-commit", "x"),
	archive("sub", "->../outside"),
	archive("cut short", strings.Repeat("x", 2000))[:1000],
	archive(),
}

func FuzzArchivesStayInBounds(f *testing.F) {
	for _, data := range badArchives {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		top := t.TempDir()
		here := filepath.Join(top, "here")
		guarded.write(t, top)
		files{"out": "->../outside", "to-file": "->../outside/file"}.write(t, here)
		_, manifest := pack(t, here)
		_, _ = apply(data, here, manifest)

		after := read(t, top)
		maps.DeleteFunc(after, func(name, _ string) bool {
			name = strings.ToLower(strings.ReplaceAll(name, "\u200c", "")) + "/"
			return strings.HasPrefix(name, "here/") && !strings.Contains(name, "/.git/") && !strings.HasPrefix(name, "here/.bare/")
		})
		if !maps.Equal(after, guarded) {
			t.Errorf("what is out of bounds became %q", after)
		}
	})
}
