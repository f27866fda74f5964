package stories

import "testing"

func TestARuleSettlesWhatWaitsAndWhatComes(t *testing.T) {
	op, fix := start(project(t, "cases: [{id: fix}, {id: docs}]"))
	first, second, push := fix.AsksToRun("go vet"), fix.AsksToRun("go vet ./ui"), fix.AsksToRun("git push")
	op.See("1 of 3")
	elsewhere := op.Agent("docs").AsksToRun("go vet")

	op.See("1 of 4").Answer("a").See(`Rule › allow command="go vet"`, "◉ this case")
	op.Press("left").Type("*").See(`vet*"`).Press("enter").See("Added 1 rule (this case), which settled 2 prompts")
	first.Approved()
	second.Approved()
	fix.AsksToRun("go vet ./runner").Approved()
	op.See("approved by rule go vet ./runner", `allow command="go vet*"`)

	op.See("1 of 2", "$ git push").Answer("n")
	push.Denied("")
	op.See("docs › main wants to run").Answer("n")
	elsewhere.Denied("")
}

func TestARuleForTheRunCoversOtherCases(t *testing.T) {
	op, fix := start(project(t, "cases: [{id: fix}, {id: docs}]"))
	request := fix.AsksToRun("make")

	op.See("$ make").Answer("a").See("◉ this case").Press("tab").See("◉ this run").Press("enter")
	request.Approved()
	op.Agent("docs").AsksToRun("make").Approved()
}

func TestARuleForAlwaysLastsUntilItIsRevoked(t *testing.T) {
	p := project(t, oneCase)
	op, agent := start(p, "--exit-when-done")
	request := agent.AsksToRun("make")
	op.See("$ make").Answer("a").See("◉ this case").Press("tab").See("◉ this run").Press("tab").See("◉ always").Press("enter")
	request.Approved()
	agent.Finishes()
	op.Exits(0)

	op, agent = start(p, "--exit-when-done")
	agent.AsksToRun("make").Approved()
	agent.AsksToRun("make").Approved()
	op.Press("A").See(`2 always allow command="make"`).Press("D").See("Revoke this rule?").Press("enter").See("No rules.")
	agent.Finishes()
	op.Exits(0)

	op, agent = start(p)
	agent.AsksToRun("make")
	op.See("1 needs you", "$ make")
}

func TestAMistakeInARuleKeepsTheFieldOpen(t *testing.T) {
	op, agent := begin(t)
	request := agent.AsksToRun("make")

	op.See("$ make").Answer("a").See("Rule ›").Submit(` colour="red"`).See("▲ * colour", "Rule › allow")
	op.Press("esc").SeeNo("Rule ›").Answer("n")
	request.Denied("")
}

func TestTheRulesOfTheCaseFile(t *testing.T) {
	op, agent := start(project(t, oneCase+`
rules:
  - allow: {command: "git *"}
  - deny: {command: "git push*", reason: not from here}`))

	agent.AsksToRun("git log").Approved()
	agent.AsksToRun("git log && git push").Denied("not from here")
	op.See("approved by rule git log", "denied by rule", "reason: not from here")
	op.Press("A").SeeInOrder("hits", `1 * allow command="git *"`, `1 * deny command="git push*"`)
	op.Press("down", "?").See("Keys").Press("esc").See("hits").Press("D").See("The case file keeps it.").Press("enter").SeeNo("deny command")
	agent.AsksToRun("git push").Approved()
}
