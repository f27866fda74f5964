package stories

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/fanloft/fanloft/ui/internal/screentest"
)

// recorded returns a project whose one run had a denial, a failure and an end.
func recorded(t *testing.T) *screentest.Project {
	t.Helper()
	p := project(t, oneCase)
	op, agent := start(p, "--exit-when-done")
	request := agent.Says("At the start.").AsksToRun("git push")
	op.See("$ git push").Answer("r").See("Reason ›").Submit("too early")
	request.Denied("too early")
	agent.Runs("make").Fails("no rule")
	agent.Says("At the end.").Finishes()
	op.Exits(0)
	return p
}

func TestAReplayJumpsAndSteps(t *testing.T) {
	op := recorded(t).Start("replay")

	op.See("paused", "1 done", "denied by you git push", "reason: too early", "At the end.")
	op.Press("[").See("1 needs you", "$ git push", "takes no answers").SeeNo("denied", "At the end.")
	op.Answer("y").See("A replay takes no answers.").Answer("x").See("A replay is read-only.")
	op.Press(")").See("denied by you").SeeNo("needs you", "make")
	op.Press("(").See("1 needs you")
	op.Press("!").See("✗ Bash make", "no rule").SeeNo("At the end.")
	op.Press("q").Exits(0).Restored()
}

func TestAReplaySeeksAndPlays(t *testing.T) {
	op := recorded(t).Start("replay")

	op.See("At the end.").Burst(strings.Repeat("{", 21)).SeeNo("At the start.", "1 done")
	op.Burst(strings.Repeat("}", 21)).See("1 done")
	op.Press("[").See("1 needs you").Press(">").See("2x").Press("space").See("At the end.", "1 done", "paused")
}

func TestAReplayFollowsAHeadlessRun(t *testing.T) {
	p := project(t, oneCase)
	headless := p.Start("run", "--headless")
	agent := p.Agent("fix").Says("Before the watcher.")

	op := p.Start("replay").See("live, read-only", "Before the watcher.")
	agent.Says("After the watcher.").Finishes()
	op.See("After the watcher.", "1 done")
	headless.Exits(0)
	op.SeeNo("live, read-only")
}

func TestAReplayOfARunThatWasKilled(t *testing.T) {
	p := project(t, oneCase)
	op, agent := start(p)
	agent.Says("Last words.").AsksToRun("make")
	op.See("$ make")
	signal(t, op, syscall.SIGKILL)
	op.Exits(-1)

	p.Start("replay").See("1 interrupted", "Last words.").SeeNo("needs you")
}

func TestADamagedLineCostsOnlyItself(t *testing.T) {
	p := recorded(t)
	journals, _ := filepath.Glob(filepath.Join(p.Home, "runs", "*", "journal.jsonl"))
	p.Write(journals[0], strings.Replace(p.Read(journals[0]), `At the start."`, "At the", 1))

	p.Start("replay").See("Skipped 1 damaged line", "denied by you", "At the end.")
}
