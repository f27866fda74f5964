package stories

import (
	"reflect"
	"strings"
	"testing"
)

func TestAnswerInWords(t *testing.T) {
	op, agent := begin(t)
	request := agent.Asks(question{Text: "What shall I call it?"})

	op.See("fix › main asks", "What shall I call it?").Answer("enter").See("Answer ›")
	op.Press("enter").See("the answer is empty").Type("nearly any name").Press("esc").SeeNo("Answer ›").See("1 needs you")
	op.Answer("enter").See("Answer › nearly any name").Press("enter")
	request.Answered("nearly any name")
}

func TestPickOneChoice(t *testing.T) {
	op, agent := begin(t)
	request := agent.Asks(question{Text: "Which colour?", Choices: []string{"red", "green", "blue"}})

	op.SeeInOrder("1 ○ red", "2 ○ green", "3 ○ blue").Answer("1").See("◉ red")
	op.Press("3").See("○ red", "◉ blue").Press("enter")
	request.Answered("blue")
}

func TestPickSeveralChoices(t *testing.T) {
	op, agent := begin(t)
	request := agent.Asks(question{Text: "Which systems?", Choices: []string{"linux", "macos", "plan9"}, Several: true})

	op.See("□ plan9").Answer("3").See("▣ plan9").Press("2").See("▣ macos").Press("1").See("▣ linux")
	op.Press("2").See("□ macos").Press("enter")
	request.Answered("linux, plan9")
}

func TestChoicesPastTheNinth(t *testing.T) {
	op, agent := begin(t)
	request := agent.Asks(question{Text: "Which port?", Choices: strings.Fields(numbered("port-%02d", 12))})

	op.See("9 ○ port-09", "more of 12").Answer("0").See("3 ○ port-12").Press("3").See("◉ port-12").Press("enter")
	request.Answered("port-12")
}

func TestSeveralQuestionsSurviveALookAtAnotherPrompt(t *testing.T) {
	op, agent := begin(t)
	request := agent.Asks(
		question{Header: "Store", Text: "Where to keep it?", Choices: []string{"memory", "disk"}},
		question{Header: "Expiry", Text: "For how long?"},
	)
	agent.AsksToRun("make")

	op.See("2 need you", "Question 1 of 2: Store").Answer("2").See("◉ disk").Press("enter").See("Question 2 of 2: Expiry")
	op.Press("]").See("$ make").Press("]").See("For how long?").Answer("enter").See("Answer ›").Submit("a day")
	request.Answered("Store: disk\nExpiry: a day")
}

func TestDeclineAQuestion(t *testing.T) {
	op, agent := begin(t)
	request := agent.Asks(question{Text: "Shall I go on?", Choices: []string{"yes", "no"}})

	op.See("Shall I go on?").Answer("y").Press("t").See("Timeline").Answer("n")
	request.Answered("The question was declined.")
}

func TestAnswerACustomPromptWithJSON(t *testing.T) {
	op, agent := begin(t)
	request := agent.Interrupts(object{"kind": "custom", "payload": object{"pick": "a seat"}})

	op.See(`"pick": "a seat"`).Answer("enter").See("JSON is sent as it is").Submit(`{"seat": "12A"}`)
	if got := request.Reply().Payload; !reflect.DeepEqual(got, object{"seat": "12A"}) {
		t.Errorf("the agent received %v", got)
	}
}
