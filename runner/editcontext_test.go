package runner_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/fanloft/fanloft/drivers"
)

func TestAnEditIsPlacedInItsFile(t *testing.T) {
	story(t, oneCase, func(w *world) {
		const content = "one\ntwo\nthree\n"
		outside := filepath.Join(w.t.TempDir(), "secret")
		must(w.t, os.WriteFile(filepath.Join(w.dir, "f"), []byte(content), 0o600))
		must(w.t, os.WriteFile(outside, []byte(content), 0o600))
		must(w.t, os.Symlink(outside, filepath.Join(w.dir, "link")))
		must(w.t, syscall.Mkfifo(filepath.Join(w.dir, "pipe"), 0o600))

		a := w.ready("a")
		for name, c := range map[string]struct {
			changes []drivers.Change
			line    int
			old     string
		}{
			"fragment":       {[]drivers.Change{{Path: "f", Fragment: true, Old: "three"}}, 3, "three"},
			"absolute path":  {[]drivers.Change{{Path: filepath.Join(w.dir, "f"), Fragment: true, Old: "wo"}}, 2, "wo"},
			"not there":      {[]drivers.Change{{Path: "f", Fragment: true, Old: "four"}}, 0, "four"},
			"after another":  {[]drivers.Change{{Path: "f", New: "two"}, {Path: "f", Fragment: true, Old: "two"}}, 1, "two"},
			"overwrite":      {[]drivers.Change{{Path: "f", New: "x"}}, 0, content},
			"new file":       {[]drivers.Change{{Path: "g", New: "x"}}, 0, ""},
			"outside":        {[]drivers.Change{{Path: outside, New: "x"}}, 0, ""},
			"through a link": {[]drivers.Change{{Path: "link", New: "x"}}, 0, ""},
			"pipe":           {[]drivers.Change{{Path: "pipe", New: "x"}}, 0, ""},
		} {
			call := &drivers.ToolCall{Name: "Edit", Action: drivers.Action{Kind: drivers.Edit, Changes: c.changes}}
			a.emit(&drivers.Prompt{ID: name, Type: drivers.Approve, Call: call})
			inbox := w.state().Inbox
			if got := inbox[len(inbox)-1].Call.Action.Changes[len(c.changes)-1]; got.Line != c.line || got.Old != c.old {
				w.t.Errorf("%s: line %d and old text %q, want %d and %q", name, got.Line, got.Old, c.line, c.old)
			}
		}
	})
}
