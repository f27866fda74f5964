package tty

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestOnlyWhatChangedIsDrawn(t *testing.T) {
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	terminal, seen := New(nil, out), 0
	draw := func(lines ...string) string {
		terminal.Draw(Frame{Lines: lines, Width: 10, Height: 2})
		all, _ := os.ReadFile(out.Name())
		defer func() { seen = len(all) }()
		return string(all[seen:])
	}
	draw("first", "second")
	if written := draw("first", "second"); written != "" {
		t.Errorf("the same frame wrote %q", written)
	}
	if written := draw("first", "other"); strings.Contains(written, "first") || !strings.Contains(written, "other") {
		t.Errorf("one new line wrote %q", written)
	}
}

func TestATerminalIsNotifiedOnceInAWayThatItTakes(t *testing.T) {
	for terminal, want := range map[string][]string{
		"xterm-kitty": {"99"}, "foot": {"777"}, "xterm-256coloriTerm.app": {"9"}, "xterm-256color": {"9", "777", "99"},
	} {
		var got []string
		for _, match := range regexp.MustCompile(`\x1b\](\d+);`).FindAllStringSubmatch(notification(terminal, "hello"), -1) {
			got = append(got, match[1])
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s is sent OSC %v, want %v", terminal, got, want)
		}
	}
}
