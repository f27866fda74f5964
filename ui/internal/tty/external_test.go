package tty

import (
	"strings"
	"testing"
)

func TestEachEditorIsToldTheLineInItsOwnWay(t *testing.T) {
	for editor, want := range map[string]string{
		"vim":            "+7 /a.go",
		"vi":             "-c 7 /a.go",
		"busybox vi":     "-c 7 /a.go",
		"emacsclient -t": "+7 /a.go",
		"code --wait":    "--goto /a.go:7",
		`"/Applications/Sublime Text.app/bin/subl" -w`: "/a.go:7",
		"env GDK_SCALE=2 kate -b":                      "--line 7 /a.go",
	} {
		if got := strings.Join(atLine(editor, "/a.go", 7), " "); got != want {
			t.Errorf("%s is given %q, want %q", editor, got, want)
		}
	}
}
