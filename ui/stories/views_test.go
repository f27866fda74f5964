package stories

import (
	"strings"
	"testing"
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
