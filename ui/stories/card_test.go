package stories

import (
	"strings"
	"testing"
)

func TestApproveAndDeny(t *testing.T) {
	op, agent := begin(t)
	tester := agent.Spawns("explore", "Look around.").Spawns("tester", "Run the tests.")
	first := tester.Interrupts(object{"kind": "approve", "request": "To see it fail.", "context": object{
		"tool": object{"name": "Bash", "input": object{"command": "go test ./...", "cwd": op.Dir + "/internal"}},
	}})
	second := agent.AsksToRun("git push")

	op.See("2 need you", "1 of 2 · fix › explore › tester wants to run", "$ go test ./...", "in internal", "To see it fail.").Answer("y")
	first.Approved()
	op.See("1 needs you", "fix › main wants to run", "$ git push").Answer("n")
	second.Denied("")
	op.See("approved by you * go test", "denied by you * git push").SeeNo("needs you", "wants to run")
}

func TestPromptsAreAnsweredInAnyOrder(t *testing.T) {
	op, fix := start(project(t, "cases: [{id: fix}, {id: docs}]"))
	docs := op.Agent("docs")
	first := fix.AsksToRun("echo first")
	op.See("$ echo first")
	second, third := docs.AsksToRun("echo second"), docs.AsksToRun("echo third")

	op.See("1 of 3").Press("[").See("3 of 3 · docs", "$ echo third").Answer("n")
	third.Denied("")
	op.See("1 of 2", "$ echo first").Press("]").See("$ echo second").Answer("y")
	second.Approved()
	op.See("$ echo first").Answer("n")
	first.Denied("")
}

func TestDenyWithAReasonAndRecallIt(t *testing.T) {
	op, agent := begin(t)
	first, second := agent.AsksToRun("npm install"), agent.AsksToRun("npm test")

	op.See("$ npm install").Answer("r").See("Reason ›").Submit("use pnpm, y'know")
	first.Denied("use pnpm, y'know")
	op.See("reason: use pnpm", "$ npm test").Answer("r").See("Reason ›", "earlier")
	op.Press("up").See("Reason › use pnpm").Submit(" again")
	second.Denied("use pnpm, y'know again")
}

func TestAReasonIsKeptAsADraft(t *testing.T) {
	op, agent := begin(t)
	request := agent.AsksToRun("make")

	op.See("$ make").Answer("r").See("Reason ›").Type("not yet").Press("esc").SeeNo("Reason ›")
	op.Answer("r").See("Reason › not yet").Press("enter")
	request.Denied("not yet")
}

func TestEditACommand(t *testing.T) {
	op, agent := begin(t)
	request := agent.AsksToRun("git push")

	op.See("$ git push").Answer("e").See("Command › git push").Submit(" --dry-run")
	request.ApprovedAs("git push --dry-run")
	op.See("approved by you * git push", "edited to: git push --dry-run")
}

func TestEditInAnEditorShowsTheResultFirst(t *testing.T) {
	p := project(t, oneCase)
	p.Install("my-editor", `printf 'editing %s: ' "$(cat "$2")"; read -r line; echo "$line" >"$2"`)
	p.Env = append(p.Env, "EDITOR=my-editor --wait")
	op, agent := start(p)
	request := agent.AsksToRun("make deploy")

	op.See("$ make deploy").Answer("e").See("Command ›").Press("ctrl+g").See("editing make deploy:").Burst("make check\r")
	op.See("As you edited it:", "$ make check").Answer("y")
	request.ApprovedAs("make check")
}

func TestAFailedEditorChangesNothing(t *testing.T) {
	p := project(t, oneCase)
	p.Install("my-editor", `echo reboot >"$1"; exit 1`)
	p.Env = append(p.Env, "EDITOR=my-editor")
	op, agent := start(p)
	request := agent.AsksToRun("make")

	op.See("$ make").Answer("e").See("Command ›").Press("ctrl+g").See("my-editor: exit status 1", "Command › make").Answer("enter")
	request.Approved()
}

func TestAReasonThatIsPartOfTheCallShowsOnce(t *testing.T) {
	op, agent := begin(t)
	agent.Interrupts(object{"kind": "approve", "request": "Build it", "context": object{
		"tool": object{"name": "Bash", "input": object{"command": "make", "description": "Build it"}},
	}})

	op.See("$ make", "│ Build it", "y approve").SeeNo("description")
}

func TestOnlyCommandsCanBeEdited(t *testing.T) {
	op, agent := begin(t)
	agent.AsksToUse("deploy", object{"region": "north", "replicas": 3})

	op.See("wants to use deploy").SeeInOrder(`"region": "north"`, `"replicas": 3`).SeeNo("e edit")
	op.Answer("e").See("cannot be edited", "1 needs you")
}

func TestIdenticalRequestsAreAnsweredTogether(t *testing.T) {
	op, agent := start(project(t, "cases: [{id: fix}, {id: other}]"))
	a, b, c := agent.Spawns("a", ""), agent.Spawns("b", ""), agent.Spawns("c", "")
	lintA, pushA, lintB, pushB, lintC := a.AsksToRun("make lint"), a.AsksToRun("git push"), b.AsksToRun("make lint"), b.AsksToRun("git push"), c.AsksToRun("make lint")
	op.See("5 need you")
	elsewhere := op.Agent("other").AsksToRun("make lint")

	op.See("1 of 6", "$ make lint", "Y/N all 3").Answer("Y")
	lintA.Approved()
	lintB.Approved()
	lintC.Approved()
	op.See("1 of 3", "$ git push", "Y/N all 2").Answer("N")
	pushA.Denied("")
	pushB.Denied("")
	op.See("other › main wants to run").SeeNo("Y/N").Answer("n")
	elsewhere.Denied("")
}

func TestTheEndOfALongCommandIsReachable(t *testing.T) {
	p := project(t, oneCase)
	p.Terminal.Width, p.Terminal.Height = 80, 24
	op, agent := start(p)
	request := agent.AsksToRun(numbered("echo step-%02d", 60))

	op.See("$ echo step-01", "↓ * more", "y approve").SeeNo("step-60")
	op.Burst(strings.Repeat("J", 14)).See("echo step-60", "↑ * above", "y approve").Answer("y")
	request.Approved()
}

func TestTheEndOfALongDiffIsReachable(t *testing.T) {
	p := project(t, oneCase)
	p.Terminal.Width, p.Terminal.Height = 80, 24
	op, agent := start(p)
	request := agent.AsksToUse("Write", object{"file_path": "table.go", "content": numbered("row%03d", 500)})

	op.See("wants to edit", "table.go", "1 + row001", "↓ 49* more")
	op.Press("f").SeeNo("Agents").Press("G").See("500 + row500", "y approve")
	op.Press("esc").See("Agents").Answer("y")
	request.Approved()
}

func TestAnEditIsADiffAndAPlanIsMarkdown(t *testing.T) {
	op, agent := begin(t)
	agent.AsksToUse("Edit", object{"file_path": "retry.go", "old_string": "for {\ni < n\n}", "new_string": "for {\ni <= n\n}"})
	agent.AsksToUse("ExitPlanMode", object{"plan": "# Steps\n\n- read **all** of it\n- fix it"})

	op.SeeInOrder("wants to edit", "retry.go", "- i < n", "+ i <= n")
	op.See("1 of 2").Press("]").SeeInOrder("proposes a plan", "Steps", "• read all of it", "• fix it")
}

func TestTheCardPointsOutDangers(t *testing.T) {
	op, agent := begin(t)
	agent.AsksToRun("rm -rf build")
	agent.AsksToUse("Write", object{"file_path": "../elsewhere.txt", "content": "x"})
	agent.AsksToRun("ls safe\u202e\u200b.txt")

	op.See("1 of 3", "▲ * rm deletes whole folders")
	op.Press("]").See("▲ outside the workspace")
	op.Press("]").See("$ ls safe*U+202E*U+200B*.txt")
}

func TestTheInboxListsWhatWaits(t *testing.T) {
	op, agent := begin(t)
	agent.AsksToRun("echo oldest")
	middle := agent.Spawns("scout", "").Says("I need the date.").AsksToRun("date -u")
	agent.Asks(question{Text: "Which branch?"})

	op.See("3 need you").Press("i").SeeInOrder("Inbox", "fix › main * echo oldest", "fix › scout * date -u", "Which branch?")
	op.Press("down").See("2 of 3", "$ date -u").Press("o").See("I need the date.").SeeNo("Inbox").Answer("y")
	middle.Approved()
}

func TestAPromptThatWaitsTooLongIsDenied(t *testing.T) {
	op, agent := start(project(t, "cases: [{id: fix, prompt_timeout: 300ms}]"))

	if reply := agent.AsksToRun("make").Reply(); reply.Type != "deny" {
		t.Errorf("the agent received %+v", reply)
	}
	op.See("denied by timeout make").SeeNo("wants to run")
}

func TestAnAgentThatDiesTakesItsPromptsAlong(t *testing.T) {
	op, agent := begin(t)
	helper := agent.Spawns("helper", "")
	helper.Runs("sleep 1000")
	helper.AsksToRun("make")
	op.See("$ make")

	agent.Shell("echo the token has expired >&2; exit 3")
	op.See("1 failed", "withdrawn * make", "code 3", "the token has expired").SeeNo("needs you", "wants to run", "●")
}
