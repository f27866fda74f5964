package runner

import (
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

// turnOver gives an agent that has nothing to do its next message. Without one,
// a conversation waits for the operator, and any other case ends.
func (a *attempt) turnOver(done *drivers.Done) {
	a.withdrawAll()
	if a.steering > 0 {
		a.lateDone = done // that message came too late for this turn, so it starts another
		return
	}
	followUp, conversation := a.c.Capabilities.FollowUp, a.r.state.Conversation
	if done.Interrupted && followUp && len(a.c.QueuedMessages) == 0 && !conversation {
		a.askWhatNext()
		return
	}
	if followUp {
		if text, ok := a.nextMessage(); ok {
			a.followUp(text)
			return
		}
	}
	switch {
	case conversation && followUp:
		a.endTurn(done.Interrupted)
	case conversation && a.c.Resumable() && len(a.c.QueuedMessages) == 0:
		a.endTurn(done.Interrupted)
		a.end(&journal.CaseEnded{Status: journal.Idle})
	case done.Interrupted:
		a.end(&journal.CaseEnded{Status: journal.Stopped, Reason: "the turn was interrupted"})
	case len(a.c.TurnsLeft) > 0:
		a.end(failed("the agent ended without taking all of the case's turns"))
	default:
		last := strings.TrimRight(a.c.FinalMessage(), " \t\r\n*_)\"")
		a.end(&journal.CaseEnded{Status: journal.Done, WantsReply: strings.HasSuffix(last, "?") || strings.HasSuffix(last, "？")})
	}
}

// endTurn leaves a conversation's agent open until the operator's next message.
func (a *attempt) endTurn(interrupted bool) {
	if a.idle {
		return
	}
	a.idle = true
	if a.r.record(a.index, &journal.TurnEnded{Interrupted: interrupted}); !interrupted {
		a.r.alertTurn(a.job)
	}
	a.queuePull()
	a.wake() // to change the clocks
}

// awaitReply ends the turn of an agent that asks for its next message as a prompt.
func (a *attempt) awaitReply(prompt *drivers.Prompt) {
	if text := prompt.Questions[0].Text; text != "" && text != a.c.FinalMessage() {
		a.r.record(a.index, &drivers.Message{Text: text})
	}
	a.turnPrompt = prompt
	a.endTurn(false)
}

func (r *Runner) alertTurn(j *job) {
	r.alert(j.index, &journal.Alert{Event: journal.YourTurn, Text: "Your turn: " + r.label(j)})
}

func (a *attempt) startTurn() {
	a.idle, a.lastActive = false, a.r.uptime()
	a.r.record(a.index, &journal.TurnStarted{})
	a.wake()
}
