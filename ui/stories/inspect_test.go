package stories

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/ui/internal/screentest/console"
)

func TestOpenARowAndTheWireBehindIt(t *testing.T) {
	op, agent := begin(t)
	agent.Runs("go test ./...").Returns(numbered("ok pkg%02d", 50))

	op.See("ok pkg01", "47 more lines").Press("tab", "o").SeeInOrder("fix › main * took", "$ go test ./...", "Output", "ok pkg10")
	op.Press("G").See("ok pkg50")
	op.Press("w").See("Wire messages behind Bash", "From the agent", `"kind": "tool-call"`)
	op.Press("esc").SeeNo("Wire messages").Press("esc").See("Agents")
}

func TestAnOpenRowKeepsUp(t *testing.T) {
	op, agent := begin(t)
	call := agent.Runs("make")

	op.See("● Bash make").Press("tab", "o").See("still open")
	call.Returns("built at last")
	op.See("took", "built at last")
}

func TestCopyARow(t *testing.T) {
	op, agent := begin(t)
	agent.Runs("echo 'é\tb'").Returns("é\tb")

	op.See("✓ Bash").Press("tab", "o").See("Output").Press("c").See("to the terminal's clipboard")
	op.Expect("the row on the clipboard", func(s console.Screen) bool { return slices.Equal(s.Copied, []string{"echo 'é\tb'\n\né\tb"}) })
}

func TestThePagerHasTheTerminalWhileTheRunGoesOn(t *testing.T) {
	p := project(t, oneCase+"\nrules: [{allow: {command: ls}}]")
	p.Install("my-pager", `trap 'echo still paging' INT; tail -n 2 "$1"; until read -r key; do [ -t 0 ] || exit; done`)
	p.Env = append(p.Env, "PAGER=my-pager")
	op, agent := start(p)
	agent.Runs("seq 500").Returns(numbered("line %d", 500))

	op.See("✓ Bash").Press("tab", "o").See("Output").Press("P").See("line 500").Restored()
	agent.AsksToRun("ls").Approved()
	request := agent.AsksToRun("make")
	op.Press("ctrl+c").See("still paging").Press("enter")
	op.See("1 running", "$ make").Answer("y")
	request.Approved()
}

func TestTheLogHasWhatIsNotProtocol(t *testing.T) {
	op, agent := begin(t)
	agent.Shell("echo a stray line; echo a complaint >&2").Says("Printed.")

	op.See("Printed.").SeeNo("a stray line").Press("L").See("out a stray line", "err a complaint")
	agent.Shell("seq 3000")
	op.See("out 3000").Press("L").See("Agents")
}

func TestSearchCrossesCasesAndAgents(t *testing.T) {
	op, fix := start(project(t, "cases: [{id: fix}, {id: docs}]"))
	fix.Says("The first Needle.")
	for i := range 60 {
		fix.Says(fmt.Sprint("hay ", i))
	}
	op.See("hay 59")
	docs := op.Agent("docs")
	docs.Spawns("scout", "").Runs("cat log").Returns(numbered("hay %d", 200) + "\nthe second needle")
	docs.Spends(1, 0)
	op.See("1+ tok")
	docs.Shell("echo the third needle >&2")
	op.Press("down").See("╭ docs").Press("L").See("third needle").Press("esc").See("Agents")

	op.Press("/").See("Find ›").Submit("NEEDLE").See("1 of 3 hits", "╭ fix", "The first Needle.")
	op.Press(".").See("2 of 3 hits", "docs › scout", "the second needle")
	if styled := op.Styled(); !strings.Contains(styled, "mneedle\x1b[") {
		t.Errorf("the hit is not highlighted:\n%q", styled)
	}
	op.Press(".").See("stray output of docs", "the third needle")
	op.Press(",").See("2 of 3 hits").Press("esc").SeeNo("hits")
	op.Press("/").See("Find ›").Submit("thread").See("no hits for thread")
}

func TestJumpFromFailureToFailure(t *testing.T) {
	op, fix := start(project(t, "cases: [{id: fix}, {id: docs}]"))
	op.Press("!").See("Nothing has failed.")
	fix.Runs("make one").Fails("first trouble")
	for range 60 {
		fix.Says("All is well.")
	}
	docs := op.Agent("docs")
	docs.Spawns("scout", "").Runs("make two").Fails("second trouble")
	fix.Spends(1, 0)
	docs.Spends(1, 0)

	op.See("2 tok").SeeNo("trouble")
	op.Press("!").See("first trouble")
	op.Press("!").See("docs › scout", "second trouble")
	op.Press("@").See("first trouble")
}
