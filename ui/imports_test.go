package ui

import (
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/fanloft/fanloft/"

// Any folder of internal that is not named here is taken for a view.
var (
	notViews = []string{"tty", "runlist", "bench", "demo", "screenshots", "screentest", "quietterm"}
	// shared is all of this module that a view may import. What is left out keeps it
	// from the engine, the client, the terminal and the other views.
	shared = []string{
		"drivers", "theme", "drivers/atomicfile", "runner/api", "runner/journal", "runner/state", "runner/rules", "ui/report",
		"ui/internal/view", "ui/internal/keys", "ui/internal/text", "ui/internal/render", "ui/internal/describe", "ui/internal/document",
	}
	exceptions = map[string][]string{
		"view":       {"runner/replay"},         // the type of a position
		"form":       {"ui/internal/tty/guard"}, // the type of a key press
		"steer":      {"runner/workspace"},      // listing files, to complete a path
		"sidebyside": {"runner/compare"},        // aligning two attempts
		"tiles":      {"ui/internal/stream"},    // a tile is the tail of a stream
		"review":     {"runner/workspace"},      // reading a diff
	}
)

func importsOf(t *testing.T, dir string) (own []string) {
	t.Helper()
	pkg, err := build.ImportDir(dir, 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range pkg.Imports {
		if inside, ok := strings.CutPrefix(path, module); ok {
			own = append(own, inside)
		}
	}
	return own
}

func TestAViewReachesNeitherTheEngineNorAnotherView(t *testing.T) {
	for _, entry := range must(os.ReadDir("internal")) {
		if name := entry.Name(); entry.IsDir() && !slices.Contains(notViews, name) {
			for _, path := range importsOf(t, filepath.Join("internal", name)) {
				if !slices.Contains(shared, path) && !slices.Contains(exceptions[name], path) {
					t.Errorf("%s imports %s; have it return a view.Request instead", name, path)
				}
			}
		}
	}
}

func TestTheRootDoesNotImportTheEngine(t *testing.T) {
	if slices.Contains(importsOf(t, "."), "runner") {
		t.Error("ui imports runner; it should go through the client")
	}
}
