// Package stories tests the screen as a person uses it: each test runs the real
// binary in a terminal, presses keys and reads what shows. While you write one,
// -patience=5s makes a wrong step fail sooner.
package stories

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/ui/internal/screentest"

	// The test cache must know that the stories depend on the whole program.
	_ "github.com/fanloft/fanloft/ui/cli"
)

type (
	object   = screentest.Object
	question = screentest.Question
)

func TestMain(m *testing.M) { screentest.Main(m) }

const oneCase = "cases: [{id: fix}]"

// project begins a story that has something to set up before fanloft starts.
func project(t *testing.T, cases string) *screentest.Project {
	t.Helper()
	t.Parallel()
	return screentest.NewProject(t, cases)
}

// start runs a project whose first case is fix, and returns that one's agent.
func start(p *screentest.Project, flags ...string) (*screentest.Operator, *screentest.Agent) {
	op := p.Start(append([]string{"run"}, flags...)...)
	agent := op.Agent("fix")
	return op.See("fanloft", "running", "fix"), agent
}

// begin starts a story of one case.
func begin(t *testing.T) (*screentest.Operator, *screentest.Agent) {
	t.Helper()
	return start(project(t, oneCase))
}

// numbered returns n lines in a format, counting from 1.
func numbered(format string, n int) string {
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(lines, "\n")
}
