package stories

import (
	"strings"
	"testing"

	"github.com/fanloft/fanloft/ui/internal/screentest"
)

func TestTheTimeline(t *testing.T) {
	op, agent := begin(t)
	agent.Spawns("thinker", "Think it over.")
	agent.Spawns("builder", "").Runs("make")
	agent.Spawns("asker", "").AsksToRun("git push")

	op.See("$ git push").Press("t").SeeInOrder("Timeline", "thinker * ■■■", "builder * ━━━", "asker * ╌╌╌")
	op.Burst(strings.Repeat("+", 12)).See("· 1ms a cell").Press("-").See("· 2ms a cell")
	op.Press("down", "down", "left").See("thinker * ┼").Press("enter").See("fix › thinker", "Think it over.", "paused").SeeNo("Timeline")
}

func TestTheUsageTable(t *testing.T) {
	op, agent := start(project(t, oneCase+"\nprices: {marionette: {input: 10000, output: 10000}}"))
	agent.Spends(100, 10).Spawns("thrifty", "").Spends(1, 2)
	agent.Spawns("lavish", "").Spends(500, 60).Runs("make").Fails("")

	op.See("✗ lavish Bash").Press("u").See("Usage by case", "fix 601 72 0 0 0% 673 ~$6.73 1 1", "tokens over time")
	op.Press("tab").SeeInOrder("Usage by agent", "main 100 10 * 673", "thrifty 1 2", "lavish 500 60")
	op.Press("right").SeeInOrder("lavish 500", "main 100", "thrifty 1")
	op.Press("O").SeeInOrder("thrifty 1", "main 100", "lavish 500")
	op.Press("o").See("╭ fix › thrifty").SeeNo("Usage")
	op.Press("u", "tab", "tab").See("Usage by model", "marionette 601 72")
}

func TestChecksAndTheComparisonOfAgents(t *testing.T) {
	op := project(t, `cases: [{id: fix, agent: [puppet, rival], workspace: empty, checks: [{message: {contains: fixed}}]}]`).Start("run")
	op.Agent("fix/puppet").Spends(100, 0).Says("I gave up.").Finishes()
	op.Agent("fix/rival").Spends(300, 0).Says("It is fixed.").Finishes()

	op.See("1 done", "1 failed", "✓ fix/rival").SeeInOrder("0 of 1 check passed", "expected * fixed", "actual * I gave up.", "✗ ended, and its checks failed")
	op.Press("C").SeeInOrder("Comparison", "puppet 0/1 * 100", "rival 1/1 * 300")
}

// inWorktree has an agent change a file and add one, and opens its changes.
func inWorktree(t *testing.T) (*screentest.Operator, *screentest.Agent) {
	t.Helper()
	p := project(t, "cases: [{id: fix, workspace: worktree}]")
	p.Write("retry.go", "attempts = 2\n")
	p.Output("sh", "-c", "git init -q && git add . && git -c user.name=Tester -c user.email=tester@example.com commit -qm start")
	op, agent := start(p)
	agent.Shell(`echo "attempts = 3" >retry.go; echo why >NOTES; pwd >"$HOME/workspace"`).Says("Changed.")
	op.See("Changed.").Press("d").SeeInOrder("Changes of fix: 2 files", "NOTES", "+ why", "retry.go", "- attempts = 2", "+ attempts = 3")
	return op, agent
}

func finishAndLookAgain(op *screentest.Operator, agent *screentest.Agent) {
	agent.Finishes()
	op.See("1 done").Press("d").SeeNo("Changes of").Press("d").See("2 files")
}

func TestApplyTheChangesOfACase(t *testing.T) {
	op, agent := inWorktree(t)
	op.Press("W").See("The case has not ended")
	finishAndLookAgain(op, agent)

	op.Press("W").See("Write these changes to").Press("y").SeeNo("Are you sure?")
	if op.Exists("NOTES") {
		t.Fatal("y confirmed, which it must never do")
	}
	op.Press("W").See("Are you sure?").Press("enter").See("Applied.")
	if got := op.Read("retry.go") + op.Read("NOTES"); got != "attempts = 3\nwhy\n" {
		t.Errorf("the checkout holds %q", got)
	}
}

func TestAConflictChangesNothing(t *testing.T) {
	op, agent := inWorktree(t)
	op.Write("retry.go", "attempts = 9\n")
	finishAndLookAgain(op, agent)

	op.Press("W").See("Are you sure?").Press("enter").See("▲ * retry.go")
	if op.Exists("NOTES") || op.Read("retry.go") != "attempts = 9\n" {
		t.Error("the checkout has changed")
	}
}

func TestRemovingAWorkspaceNamesWhatIsLost(t *testing.T) {
	op, agent := inWorktree(t)
	notes := strings.TrimSpace(op.Read(op.Home+"/workspace")) + "/NOTES"
	finishAndLookAgain(op, agent)

	op.Press("D").SeeInOrder("Are you sure?", "NOTES", "retry.go").Press("esc").SeeNo("Are you sure?")
	if !op.Exists(notes) {
		t.Fatal("the workspace went without a confirmation")
	}
	op.Press("D").See("Are you sure?").Press("enter").See("The workspace is removed.")
	if op.Exists(notes) {
		t.Error("the workspace is still there")
	}
}

func TestAnOpenDiffFollowsTheChanges(t *testing.T) {
	op, agent := inWorktree(t)

	agent.Shell("echo later >LATER")
	op.See("3 files", "+ later")
	agent.Shell("rm NOTES").Finishes()
	op.See("1 done", "2 files").SeeNo("+ why")
}
