package describe

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/view"
)

func TestFailuresComeFirstInTheirOrderAndWrapBesideTheirLabels(t *testing.T) {
	th, err := theme.Named("", nil)
	if err != nil {
		t.Fatal(err)
	}
	lines := Checks(&view.Context{Theme: th}, []journal.CheckResult{
		{Name: "lint", Passed: true},
		{Name: "the tests of every package pass", Expected: "exit code 0", Actual: "exit code 1\nFAIL TestRetry got 2 tries"},
		{Name: "notes", Expected: "a file", Actual: "none"},
	}, 30)
	const want = `1 of 3 checks passed
✗ the tests of every package
  pass
  expected exit code 0
  actual   exit code 1
           FAIL TestRetry got
           2 tries
✗ notes
  expected a file
  actual   none
✓ lint`
	if got := ansi.Strip(strings.Join(lines, "\n")); got != want {
		t.Errorf("got\n%s", got)
	}
}
