package stories

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/ui/internal/screentest"
	"github.com/fanloft/fanloft/ui/internal/screentest/console"
)

func endTurn(agent *screentest.Agent, words string) screentest.Request {
	return agent.Interrupts(object{"kind": "custom", "payload": object{"type": "lux.conversation-turn.v1", "message": words}})
}

func wantNextMessage(t *testing.T, turn screentest.Request, message string) {
	t.Helper()
	if got := turn.Reply().Payload; !reflect.DeepEqual(got, object{"action": "reply", "text": message}) {
		t.Errorf("the agent received %q, want %q", got, message)
	}
}

func TestAMessageIsQueuedForTheNextTurn(t *testing.T) {
	op, agent := begin(t)

	op.Press("m").See("Message to fix", "It is queued").Submit("mind the gap").See("» queued: mind the gap", "1 message")
	wantNextMessage(t, endTurn(agent, "Done so far."), "mind the gap")
	op.See("» mind the gap").SeeNo("queued")
}

func TestAnAgentThatWantsAReply(t *testing.T) {
	op, agent := begin(t)
	turn := endTurn(agent, "Anything else?")

	op.See("wants a reply", "Anything else?").Answer("enter").See("Answer ›").Submit("the docs")
	wantNextMessage(t, turn, "the docs")
}

func TestAPasteOfSeveralLinesIsOneDraft(t *testing.T) {
	t.Parallel()
	const lines = "one\ny\n\nthree\n"
	for name, paste := range map[string]string{
		"bracketed": console.Paste(lines),
		"bare":      strings.ReplaceAll(lines, "\n", "\r"),
		"bare CRLF": strings.ReplaceAll(lines, "\n", "\r\n"),
	} {
		t.Run(name, func(t *testing.T) {
			op, agent := begin(t)

			op.Press("m").See("Say ›").Burst(paste).SeeInOrder("Say › one", "y", "three").Answer("!").See("│ !").SeeNo("queued:")
			op.Press("enter").See("queued: one")
			wantNextMessage(t, endTurn(agent, ""), lines+"!")
		})
	}
}

func TestStartANewCase(t *testing.T) {
	op, _ := begin(t)

	op.Press("s").See("New case", "◉ puppet").Press("tab").See("◉ rival").Submit("Write the docs.")
	op.Agent("case-2").Shell(`echo "$LUX_PROMPT" >prompt`).Says("On it.")
	op.See("2 running", "● case-2 rival", "» Write the docs.", "On it.")
	if got := op.Read("prompt"); got != "Write the docs.\n" {
		t.Errorf("the agent was given %q", got)
	}
}

func TestBareFanloftOpensOnANewCase(t *testing.T) {
	p := project(t, "")
	p.Install("claude", "echo no licence for this one >&2; exit 1")
	op := p.Start()

	op.See("New conversation", "◉ claude-code").Submit("Say hello.").See("1 failed", "✗ Say hello.", "no licence for this one")
	op.Press("q").Exits(0)
}

func TestStopAndRerunACase(t *testing.T) {
	op, fix := start(project(t, "cases: [{id: fix}, {id: docs}]"))
	fix.Says("First attempt.")

	op.See("First attempt.").Press("x").See("Stop fix").Press("esc").SeeNo("Are you sure?").See("2 running")
	op.Press("x").See("Stop fix").Press("enter").See("1 running", "■ fix", "stopped by you", "● docs")
	op.Press("R")
	op.Agent("fix").Says("Second attempt.").Finishes()
	op.See("✓ fix", "Second attempt.")
}

func TestStopAllAndRerunWhatDidNotPass(t *testing.T) {
	op, fix := start(project(t, "cases: [{id: fix}, {id: docs}, {id: lint}]"))
	op.Agent("docs")
	op.Agent("lint")
	fix.Finishes()

	op.See("1 done").Press("X").See("Stop 2 cases?").Press("enter").See("2 stopped")
	op.Press("ctrl+r").See("Running 2 cases again.")
	op.Agent("docs").Finishes()
	op.Agent("lint").Finishes()
	op.See("3 done").Press("q").Exits(0)
}

func TestWhatAnAgentCannotDoIsSaid(t *testing.T) {
	op, agent := begin(t)
	agent.Spawns("helper", "")

	op.See("● helper").Press("I").See("this agent cannot do that")
	op.Press("down", "down").See("╭ fix › helper").Press("x").See("cannot stop a single subagent").Press("enter")
	op.See("1 stopped").Press("m").See("cannot continue a finished session")
}

func TestABudgetWarnsAndThenStops(t *testing.T) {
	op, agent := start(project(t, "cases: [{id: fix, budget: {tokens: 1000}}]"))

	agent.Spends(850, 0)
	op.See("▲ the case's budget is 85% spent", "1 running")
	notified(op, "budget is 85% spent")
	agent.Spends(150, 0)
	op.See("1 stopped", "budget is spent")
}

func notified(op *screentest.Operator, words string) {
	op.Expect("a notification of "+words, func(s console.Screen) bool {
		return slices.ContainsFunc(s.Notifications, func(n string) bool { return strings.Contains(n, words) })
	})
}

func titled(op *screentest.Operator, title string) {
	op.Expect("the title "+title, func(s console.Screen) bool { return s.Title == title })
}

func TestOnlyWhatNeedsTheOperatorRings(t *testing.T) {
	op, agent := start(project(t, oneCase+`
rules: [{allow: {command: ls}}]
notify: echo "$FANLOFT_EVENT" >>events`))

	agent.AsksToRun("ls").Approved()
	op.See("approved by rule")
	agent.AsksToRun("make")
	notified(op, "fix needs")
	titled(op, "(1) fanloft")
	op.See("$ make").Answer("y").SeeNo("$ make")
	titled(op, "fanloft")
	if s := op.Screen(); s.Bells != 1 || len(s.Notifications) != 1 {
		t.Errorf("%d bells and the notifications %q, for one prompt", s.Bells, s.Notifications)
	}

	agent.Shell("exit 1")
	notified(op, "fix failed")
	notified(op, "The run has ended")
	op.Until("the notify command to hear of all three", func() bool { return op.Read("events") == "prompt\nfailure\nend\n" })
}

func TestANotificationPassesThroughTmux(t *testing.T) {
	p := project(t, oneCase)
	p.Env = append(p.Env, "TMUX=yes")
	op, agent := start(p)

	agent.AsksToRun("make")
	op.Until("a wrapped notification", func() bool { return strings.Contains(op.Written(), "\x1bPtmux;\x1b\x1b]9;fanloft: fix needs") })
}
