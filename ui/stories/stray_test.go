package stories

import (
	"fmt"
	"testing"
	"time"

	"github.com/fanloft/fanloft/ui/internal/screentest/console"
)

// In these stories a last, deliberate n shows that nothing before it approved.

func TestAKeyThatComesTooSoonAnswersNothing(t *testing.T) {
	op, agent := begin(t)
	// A busy machine can hold our key up until it counts, so we try again.
	for try := range 20 {
		command := fmt.Sprint("echo try-", try)
		request := agent.AsksToRun(command)
		op.See("$ "+command).Rush(0, "y")
		op.Until("the key to have an effect", func() bool { return op.Shows("only just appeared") || len(request.Replies()) > 0 })
		if len(request.Replies()) == 0 {
			op.Answer("n")
			request.Denied("")
			return
		}
	}
	t.Fatal("every key that came with the card approved it")
}

func TestAPasteAnswersNothing(t *testing.T) {
	op, agent := begin(t)
	request := agent.AsksToRun("make")

	op.See("$ make").Burst(console.Paste("y")).See("A paste answers nothing").Answer("n")
	request.Denied("")
}

func TestABurstOfKeysAnswersNothing(t *testing.T) {
	t.Parallel()
	for name, burst := range map[string]string{
		"a word":          "yes",
		"a held key":      "yyyyyyyyyyyy",
		"a line":          "y\r",
		"lines":           "y\ny\ny\n",
		"after a space":   " y",
		"a rule":          "a\r\r",
		"an edit":         "e\r\r",
		"stop and accept": "X\r",
	} {
		t.Run(name, func(t *testing.T) {
			op, agent := begin(t)
			request := agent.AsksToRun("make")

			op.See("$ make").Burst(burst + console.Paste("")).See("A paste answers nothing").Answer("n")
			request.Denied("")
		})
	}
}

func TestANewPromptNeverReplacesTheCard(t *testing.T) {
	op, agent := begin(t)
	oldest, read := agent.AsksToRun("echo oldest"), agent.AsksToRun("echo being-read")
	op.See("1 of 2").Press("]").See("$ echo being-read")

	newest := agent.AsksToRun("echo newest")
	oldest.Withdraw()
	op.See("withdrawn", "1 of 2", "$ echo being-read").Answer("y")
	read.Approved()
	op.See("$ echo newest").Answer("n")
	newest.Denied("")
}

func TestANewPromptTakesNoKeysFromAField(t *testing.T) {
	op, agent := begin(t)
	op.Press("m").See("Say ›").Type("wh")

	request := agent.AsksToRun("make")
	op.See("$ make", "until you have finished below").Answer("y").See("Say › why").Press("enter")
	op.See("queued: why").Answer("n")
	request.Denied("")
}

func TestAPromptThatIsWithdrawnWhileTyping(t *testing.T) {
	op, agent := begin(t)
	gone, next := agent.AsksToRun("echo gone"), agent.AsksToRun("echo next")
	op.See("1 of 2").Answer("r").See("Reason ›").Type("not toda")

	gone.Withdraw()
	op.See("That prompt no longer waits", "$ echo next").Answer("y").See("not today").Press("enter")
	op.SeeNo("Reason ›").Answer("n")
	next.Denied("")
	if replies := gone.Replies(); len(replies) > 0 {
		t.Errorf("the withdrawn prompt got %+v", replies)
	}
}

func TestALineForAnotherWindowDoesNothing(t *testing.T) {
	t.Parallel()
	for line, reason := range map[string]string{
		"yarn test": "like typing", "you there?": "like typing", "ls -la": "another window", ":wq": "like typing", "y": "Did not approve",
	} {
		t.Run(line, func(t *testing.T) {
			op, agent := begin(t)
			request := agent.AsksToRun("make")

			op.See("$ make").Answer("down").Rush(60*time.Millisecond, line+"\r").See(reason)
			op.Press("esc").See("1 running", "y approve").Answer("n")
			request.Denied("")
		})
	}
}

func TestCtrlCClearsAFieldBeforeItQuits(t *testing.T) {
	op, _ := begin(t)

	op.Press("m").See("Say ›").Type("never mind").Press("ctrl+c").SeeNo("never mind", "Are you sure?").See("Say ›")
	op.Press("ctrl+c").See("Quit, and stop")
}

func TestALetterOfAnotherLayoutSaysSo(t *testing.T) {
	op, agent := begin(t)
	agent.AsksToRun("make")

	op.See("$ make").Answer("н").See("another layout")
}
