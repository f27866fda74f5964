package stories

import (
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/fanloft/fanloft/ui/internal/screentest"
	"github.com/fanloft/fanloft/ui/internal/screentest/console"
)

// detach leaves the project's case file running, which also makes it a known one.
func detach(p *screentest.Project) (id string) {
	return strings.TrimSpace(p.Output("fanloft", "run", "--detach"))
}

// talk starts a conversation, whose case is named after its one word.
func talk(p *screentest.Project, word string, flags ...string) *screentest.Agent {
	p.Output("fanloft", append([]string{"new", "--detach", word}, flags...)...)
	return p.Agent(word)
}

// acquainted returns a project whose case file has run once.
func acquainted(t *testing.T) *screentest.Project {
	t.Helper()
	p := project(t, oneCase)
	id := detach(p)
	p.Agent("fix").Finishes()
	p.Output("fanloft", "wait", id)
	return p
}

func TestRunsComeAndGoAroundTheSelection(t *testing.T) {
	p := project(t, "cases: [{id: fix}, {id: docs}]")
	p.Output("git", "init", "-q", "-b", "redesign")
	op := p.Start("watch").See("Nothing has run yet")

	detach(p)
	fix, docs := p.Agent("fix").Spends(1000, 500), p.Agent("docs").Says("Reading the manual.")
	op.SeeInOrder("2 running * today 1.5k+ tok", "project redesign", "▾ ● fanloft.yaml 0/2", "● fix", "● docs")
	op.Press("down", "down").See("docs ─ puppet · marionette", "Reading the manual.")

	talk(p, "cache").Says("Caching.")
	op.SeeInOrder("3 running", "● cache", "● fanloft.yaml").See("Reading the manual.")
	fix.Finishes()
	docs.Finishes()
	op.SeeInOrder("1 running", "● cache", "Earlier", "✓ fanloft.yaml 2/2").See("docs ─ puppet", "Reading the manual.")
	op.Press("q").Exits(0).See("Still running", "cache")
}

func TestEveryViewWorksOnAnEarlierRun(t *testing.T) {
	p := project(t, "cases: [{id: fix}, {id: docs}]")
	id := detach(p)
	p.Agent("fix").Says("The needle.").Spends(70, 7).Finishes()
	p.Agent("docs").Finishes()
	p.Output("fanloft", "wait", id)

	op := p.Start("watch").SeeInOrder("Earlier", "▸ ✓ fanloft.yaml 2/2").See("✓ fix The needle.")
	op.Press("u").See("Usage", "fix * 77").Press("t").See("Timeline", "✓ docs").Press("esc")
	op.Press("/").Submit("needle").See("fix ─ puppet", "The needle.")
}

func TestTwoScreensShareOneInbox(t *testing.T) {
	p := project(t, oneCase)
	detach(p)
	request := p.Agent("fix").AsksToRun("make")
	here, there := p.Start("watch"), p.Start("watch")

	there.See("1 needs you", "project › fanloft.yaml › fix › main wants to run")
	here.See("$ make").Answer("y")
	request.Approved()
	there.See("That prompt was approved by you (*)").SeeNo("needs you")
}

func TestOfTwoAnswersAtOnceTheFirstWins(t *testing.T) {
	p := project(t, oneCase)
	detach(p)
	request := p.Agent("fix").AsksToRun("make")
	here, there := p.Start("watch").See("$ make"), p.Start("watch").See("$ make")

	here.Answer("y")
	there.Answer("n")
	winner, loser := "approved", there
	if request.Reply().Type == "deny" {
		winner, loser = "denied", here
	}
	loser.SeeNo("needs you")
	p.Until("the loser to be told", func() bool {
		return strings.Contains(loser.Written(), "That prompt was "+winner+" by you")
	})
}

func TestAScreenOnOneRunSaysWhatWaitsElsewhere(t *testing.T) {
	p := acquainted(t)
	op, _ := start(p)
	request := talk(p, "cache").AsksToRun("make")

	op.See("1 prompt waiting elsewhere").SeeNo("$ make")
	request.Withdraw()
	op.SeeNo("elsewhere")
}

func TestYourTurnIsMarkedUntilItIsRead(t *testing.T) {
	p := acquainted(t)
	older, newer := talk(p, "cache"), talk(p, "header")
	op := p.Start("watch").See("2 running")
	op.Press("g").See("header ─ puppet")

	turn := endTurn(older, "Shall I go on?")
	newer.AsksToRun("make")
	op.See("1 needs you ↩ 1 your turn", "↩ cache •")
	op.Press("i").SeeInOrder("Inbox", "project › header › main * make", "project › cache * your turn, unread * Shall I go on?")
	op.Press("down").See("read it").Press("enter").See("cache ─ puppet").SeeNo("↩ cache •").See("↩ cache", "1 your turn")
	op.Press("m").Submit("Yes.")
	wantNextMessage(t, turn, "Yes.")
	op.SeeNo("1 your turn")
}

func TestAScreenOnOneConversationWidensForANewOne(t *testing.T) {
	p := acquainted(t)
	id := strings.TrimSpace(p.Output("fanloft", "new", "--detach", "cache"))
	p.Agent("cache")
	p.Output("fanloft", "stop", id)

	op := p.Start("watch", id).See("■ cache").SeeNo("Earlier")
	op.Press("s").See("◉ puppet").Submit("header").SeeInOrder("● header", "Earlier", "■ cache")
}

func TestRenameAndPutAway(t *testing.T) {
	p := acquainted(t)
	endTurn(talk(p, "cache"), "Done.")
	op := p.Start("watch").See("↩ cache")

	op.Press("#").See("Title › cache").Submit("-layer").See("↩ cache-layer")
	op.Press("H").See("Put cache-layer away?").Press("enter").SeeInOrder("Earlier", "cache-layer put away").SeeNo("1 your turn")
	if shown := p.Output("fanloft", "show"); strings.Contains(shown, "case passed") || !strings.Contains(shown, "conversation") {
		t.Errorf("a conversation is reported as\n%s", shown)
	}
}

func TestTheFormAsksAboutAnUnknownFileAndRemembers(t *testing.T) {
	p := project(t, "notify: make noise")
	op := p.Start("new").See("New conversation", "Folder * project", "◉ puppet", "◉ here")

	op.Type("cache").Press("tab", "tab").See("Agent ›").Press("right").See("◉ rival")
	op.Press("tab").Type("big").Press("enter").See("Prompt › cache", "Model big").Press("enter")
	op.See("is new to you", "make noise").Press("esc").SeeNo("is new to you", "running")
	op.Press("s").See("Prompt › cache").Press("enter").See("is new to you").Press("enter")
	p.Agent("cache").Says("On it.")
	op.See("● cache", "cache ─ rival", "On it.").Press("q").Exits(0)

	p.Start("watch").See("● cache").Press("s").See("◉ rival", "Model big").Submit("header").See("● header", "header ─ rival")
}

func TestTheFormNamesAFolderThatIsNotThere(t *testing.T) {
	op := acquainted(t).Start("new").See("◉ puppet")

	op.Type("cache").Press("tab").See("Folder ›").Type("-gone").Press("enter").See("there is no folder", "Prompt › cache")
	op.Press("enter", "tab").See("Folder ›").Press("down").SeeNo("Folder › *-gone").Press("enter").SeeNo("there is no folder")
	op.Press("enter").See("● cache")
}

func TestARunCanBeLeftRunning(t *testing.T) {
	op, agent := begin(t)

	op.Press("q").See("d leave it running").Press("d").Exits(0).Restored().See("Still running")
	request := agent.AsksToRun("make")
	op.Start("watch").See("$ make").Answer("y")
	request.Approved()
}

func TestAKilledEngineIsSaid(t *testing.T) {
	p := project(t, oneCase)
	detach(p)
	pidFile := filepath.Join(p.Home, "engine")
	p.Agent("fix").Shell("echo $PPID >" + pidFile)
	op := p.Start("watch").See("1 running")

	p.Until("the engine's pid", func() bool { return strings.HasSuffix(p.Read(pidFile), "\n") })
	if pid, err := strconv.Atoi(strings.TrimSpace(p.Read(pidFile))); err != nil || syscall.Kill(pid, syscall.SIGKILL) != nil {
		t.Fatalf("cannot kill %q", p.Read(pidFile))
	}
	op.See("engine was killed").SeeInOrder("Earlier", "⊘ fanloft.yaml").SeeNo("1 running")
}

func TestWatchAtFortyColumns(t *testing.T) {
	p := acquainted(t)
	p.Terminal = screentest.Terminal{Width: 40, Height: 24}
	endTurn(talk(p, "cache"), "Done.")
	request := talk(p, "header").AsksToRun("make")

	op := p.Start("watch").See("1 needs you", "1 your turn", "◆ header", "↩ cache", "$ make", "y approve").Answer("y")
	request.Approved()
	op.Press("s").See("Folder", "◉ puppet", "Prompt ›", "enter start")
}

func TestEitherPaneCanHaveTheWholeScreen(t *testing.T) {
	op, agent := begin(t)
	agent.Says("On it.")

	op.See("On it.").Expect("a tree no wider than its one case needs", func(s console.Screen) bool {
		tree, _, _ := strings.Cut(strings.Split(s.Text, "\n")[1], "╮")
		return len([]rune(tree)) < 40
	})
	op.Press("Z").SeeNo("On it.").See("Agents").Press("tab").See("On it.").SeeNo("Agents")
	op.Press("Z").See("Agents", "On it.")
}
