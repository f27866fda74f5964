package stories

import (
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/fanloft/fanloft/ui/internal/screentest/console"
)

func TestTheTreeCollapsesAndSumsWhatItHides(t *testing.T) {
	op, agent := begin(t)
	explore := agent.Spends(100, 0).Spawns("explore", "").Spends(15, 5)
	explore.Spawns("grep", "").Spends(2, 1).Runs("rg retry")
	agent.Spawns("docs", "").Spends(300, 100).Finishes()

	op.SeeInOrder("523 tok", "▾ ● fix * 523", "▾ ● main 100", "├ ▾ ● explore 20", "│ └ ● grep Bash: rg* 3", "└ ✓ docs 400")
	op.Press("down", "down", "left").See("▸ ● explore +1 23").SeeNo("● grep")
	op.Press("right").See("▾ ● explore 20", "● grep")
	op.Press("z").See("▸ ● fix +3 * 523").SeeNo("● main")
	op.Press("z").See("● grep")
}

func TestAncestorsOfAWaitingAgentAreMarked(t *testing.T) {
	op, agent := begin(t)
	request := agent.Spawns("explore", "").Spawns("grep", "").AsksToRun("make")
	agent.Spawns("docs", "")

	op.SeeInOrder("◇ fix", "◇ main", "◇ explore", "◆ grep", "└ ● docs")
	op.Press("left").See("▸ ◆ fix", "fix › explore › grep wants to run").Answer("y")
	request.Approved()
	op.See("▸ ● fix")
}

func TestCasesWaitTheirTurn(t *testing.T) {
	op, fix := start(project(t, "cases: [{id: fix}, {id: docs}]"), "-j1")

	op.See("1 running", "1 queued", "○ docs")
	fix.Finishes()
	op.See("1 running", "1 done", "✓ fix", "● docs")
}

func TestFilterTheTreeByNameOrState(t *testing.T) {
	op, agent := begin(t)
	agent.Spawns("reader", "").Finishes()
	agent.Spawns("writer", "").Spawns("speller", "")

	op.See("● speller").Press("F").See("Only ›").Submit("spell").SeeNo("Only ›")
	op.See("only spell", "└ ▾ ● writer", "└ ● speller").SeeNo("├ ✓ reader")
	op.Press("esc").See("├ ✓ reader")
	op.Press("F").See("Only ›").Type("done").See("└ ✓ reader").SeeNo("● writer")
}

func TestAnAgentThatRepeatsAFailureIsFlagged(t *testing.T) {
	p := project(t, oneCase)
	p.Terminal.Width = 90
	op, agent := start(p)
	for range 3 {
		agent.Runs("make").Fails("no rule")
	}
	op.See("▲ same call failed 3 times")
}

func TestWideCharactersLineUp(t *testing.T) {
	op, agent := begin(t)
	helper := agent.Spawns("調査係 🛠️ "+strings.Repeat("長", 40), "")
	helper.Says(strings.Repeat("日本語と🎉と⚠️と é ", 20)).AsksToRun("echo " + strings.Repeat("幅🎉a", 50))

	for _, width := range []int{110, 101, 80} {
		op.ResizeTo(width, 30).See("調査係", "日本語と🎉と⚠と", "幅🎉a").Expect("every box to end in the last column", func(s console.Screen) bool {
			lines := strings.Split(s.Text, "\n")
			for _, line := range lines[1 : len(lines)-1] {
				if ansi.StringWidth(line) != width || !strings.ContainsAny(line[len(line)-len("│"):], "│╮╯") {
					return false
				}
			}
			return len(lines) == 30 && strings.Contains(lines[0], "fanloft")
		})
	}
}
