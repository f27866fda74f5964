package stories

import (
	"strings"
	"testing"
)

func TestPrintingFitsANarrowTerminalAndLeavesAPipeAlone(t *testing.T) {
	p := project(t, "cases: [{id: make-the-last-attempt-as-well}]")
	p.Terminal.Width = 80
	run := strings.TrimSpace(p.Output("fanloft", "run", "--detach"))
	p.Output("fanloft", "stop", run)

	p.Start("ls").See(run + " * stopped * project › fanloft.yaml")
	p.Start("compare", run, run).See("per attempt:")
	if piped := p.Output("fanloft", "ls"); !strings.Contains(piped, "TIME") || !strings.Contains(piped, p.Dir) {
		t.Errorf("a pipe got:\n%s", piped)
	}
}
