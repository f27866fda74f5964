package runner_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Whatever reads a stored run imports these two, and must not depend on git, a host or the engine for that.
func TestTheJournalAndItsStateAreLeaves(t *testing.T) {
	const module = "github.com/fanloft/fanloft/"
	allowed := []string{"drivers", "drivers/jsonx", "runner/journal", "runner/state", "runner/prices"}
	helpers := []string{"jsonwalk", "wildcard", "yamlfile"}

	listed, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./journal", "./state").Output()
	must(t, err)
	for _, path := range strings.Fields(string(listed)) {
		own, isOwn := strings.CutPrefix(path, module)
		isLeaf := slices.Contains(allowed, own) || slices.Contains(helpers, strings.TrimPrefix(own, "runner/internal/"))
		if isOwn && !isLeaf || path == "net" || path == "os/exec" {
			t.Errorf("the journal or its state depends on %s", path)
		}
	}
}
