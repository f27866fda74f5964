package stories

import "testing"

func TestSearchTheHelpAndRunAnAction(t *testing.T) {
	op, _ := begin(t)

	op.Press("?").See("Keys").Press("enter").See("Choose an action")
	op.Press("/").Type("one clock").See("a lane for each agent").SeeNo("approve this one").Press("enter").SeeNo("Search the keys")
	op.Press("down").See("enter run it").Press("enter").See("Timeline").SeeNo("Keys")
}

func TestTheHelpAnswersNoPrompt(t *testing.T) {
	op, agent := begin(t)
	request := agent.AsksToRun("make")

	op.See("$ make").Press("?").See("Keys").Press("down", "enter").See("The help answers no prompt", "$ make").Answer("n")
	request.Denied("")

	asked := agent.Asks(question{Text: "Which?", Choices: []string{"one", "two"}})
	op.See("Which?").Answer("1").Press("enter").See("The help answers no prompt")
	if len(asked.Replies()) > 0 {
		t.Error("Enter in the help sent the answer")
	}
}

func TestTheFooterAlwaysShowsTheWayToHelp(t *testing.T) {
	op, _ := begin(t)

	op.ResizeTo(200, 30).See("m message * d review s new case * / search * ? help q quit")
	op.ResizeTo(30, 20).SeeNo("q quit").See("? help")
	op.Press("T").See("Theme: * ? help")
}
