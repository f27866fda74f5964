package stories

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/ui/internal/screentest"
	"github.com/fanloft/fanloft/ui/internal/screentest/console"
)

func signal(t *testing.T, op *screentest.Operator, sig syscall.Signal) {
	t.Helper()
	if err := op.Process().Signal(sig); err != nil {
		t.Fatal(err)
	}
}

func TestTheDemo(t *testing.T) {
	op := project(t, "").Start("demo")

	op.See("scripted", "wants to run").Answer("y").Press("G").See("◫", "find-links", "ctx 5.2k").Press("t").See("Timeline")
	op.Press("q").See("Are you sure?").Press("enter").Exits(1).Restored().See("fanloft show")
}

func TestAnInterruptEndsTheDemosSubagents(t *testing.T) {
	op := project(t, "").Start("demo", "--case", "fix-retry")

	op.See("wants to run").Answer("I").See("What should the agent do next?", "■ explore", "■ run-tests")
}

func TestTheDemosConversation(t *testing.T) {
	op := project(t, "").Start("demo", "--case", "changelog")

	op.See("find-links").Press("j").See("Shall I go ahead?", "your turn")
	op.Answer("m").See("Say").Submit("Yes").See("wants to edit cache.go")
	op.Press("esc").Answer("n").See("not safe yet")
	op.Answer("m").See("Say").Submit("/compact").See("The context was compacted")
}

func TestQuittingAsksWhileCasesRunAndLeavesASummary(t *testing.T) {
	op, fix := start(project(t, "cases: [{id: fix}, {id: docs}]"))
	op.Agent("docs").AsksToRun("make")
	fix.Spends(40, 2).Finishes()

	op.See("1 done", "$ make").Press("q").See("Quit, and stop 1 unfinished case?").Answer("y").SeeNo("Are you sure?").See("1 needs you")
	op.Press("ctrl+c").See("Are you sure?").Press("ctrl+c").Exits(1).Restored()
	op.SeeInOrder("done fix * 42 tok", "stopped docs", "the operator quit", "1 of 2 cases passed", "fanloft show")
}

func TestTheScreenStaysOpenAfterTheRun(t *testing.T) {
	op, agent := begin(t)
	agent.Finishes()

	op.See("1 done").Answer("t").See("Timeline").Press("q").Exits(0).Restored().See("1 of 1 case passed")
}

func TestASilentTerminalIsAskedNothingAndKeepsItsTypeAhead(t *testing.T) {
	p := project(t, oneCase)
	p.Terminal.Silent, p.Terminal.TypeAhead = true, "t"

	op := p.Start("run").See("Timeline")
	if query := regexp.MustCompile(`\x1b\]1[01];\?|\x1b\[(6n|0?c)`).FindString(op.Written()); query != "" {
		t.Errorf("fanloft sent %q, and would wait for its reply", query)
	}
}

func TestSuspendAndResume(t *testing.T) {
	p := project(t, oneCase)
	p.Env = append(p.Env, "PS1=shell> ")
	op := p.Open(p.Command("sh", "-i")).See("shell>").Burst("fanloft run\r")
	agent := op.Agent("fix")
	request := agent.AsksToRun("make")

	op.See("$ make").Press("ctrl+z").See("Stopped").Restored()
	op.Burst("fg\r").See("1 needs you", "$ make").Answer("y")
	request.Approved()
	agent.Finishes()
	op.See("1 done").Press("q").See("1 of 1 case passed").Restored()
}

func TestWithoutAShellThereIsNothingToSuspendTo(t *testing.T) {
	op, agent := begin(t)
	request := agent.AsksToRun("make")

	op.See("$ make").Press("ctrl+z").See("no shell").Answer("y")
	request.Approved()
}

// alive takes a process that only waits to be reaped for dead.
func alive(pid string) bool {
	state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
	return len(state) > 0 && !strings.Contains(string(state), "Z")
}

func TestNoProcessIsLeftBehind(t *testing.T) {
	t.Parallel()
	drivertest.Require(t, "ps")
	drivertest.Require(t, "setsid")
	for name, end := range map[string]func(*testing.T, *screentest.Operator){
		"stop": func(_ *testing.T, op *screentest.Operator) {
			op.Press("x").See("Are you sure?").Press("enter").See("1 stopped")
		},
		"quit": func(_ *testing.T, op *screentest.Operator) {
			op.Press("q").See("Are you sure?").Press("enter").Exits(1).Restored()
		},
		"SIGTERM": func(t *testing.T, op *screentest.Operator) {
			signal(t, op, syscall.SIGTERM)
			op.Exits(143).Restored().See("stopped fix", "SIGTERM")
		},
		"SIGINT": func(t *testing.T, op *screentest.Operator) {
			signal(t, op, syscall.SIGINT)
			op.Exits(130).Restored()
		},
		"closed terminal": func(_ *testing.T, op *screentest.Operator) {
			op.HangUp()
			op.Exits(129)
		},
		"SIGKILL": func(t *testing.T, op *screentest.Operator) {
			signal(t, op, syscall.SIGKILL)
			op.Exits(-1)
		},
	} {
		t.Run(name, func(t *testing.T) {
			op, agent := start(project(t, oneCase))
			const stubborn = `sh -c 'trap "" TERM HUP INT; echo $$ >>pids; exec sleep 600' &`
			agent.Shell("echo $$ >>pids").Shell(stubborn).Shell("setsid " + stubborn).Shell("(setsid " + stubborn + ")")
			request := agent.AsksToRun("make")
			var pids []string
			op.See("$ make").Until("four processes", func() bool {
				pids = strings.Fields(op.Read("pids"))
				return len(pids) == 4 && alive(pids[3])
			})

			end(t, op)
			for _, pid := range pids {
				op.Until(fmt.Sprintf("process %s of %s to end", pid, pids), func() bool { return !alive(pid) })
			}
			for _, reply := range request.Replies() {
				if reply.Type == "approve" {
					t.Error("the open prompt was approved on the way out")
				}
			}
		})
	}
}

func TestAFailedRecordingIsLoudAndPromptsStillWork(t *testing.T) {
	p := project(t, oneCase)
	// A limit on the size of files does to the journal what a full disk would.
	op := p.Open(p.Command("sh", "-c", "ulimit -f 16; exec fanloft run"))
	agent := op.Agent("fix")
	op.See("1 running").SeeNo("NOT RECORDING")

	agent.Says(strings.Repeat("Many words. ", 2000))
	op.See("NOT RECORDING")
	request := agent.AsksToRun("make")
	op.See("$ make").Answer("y")
	request.Approved()
	agent.Finishes()
	op.See("1 done").Press("q").See("NOT FULLY RECORDED")
}

func TestSIGTERMEndsTheRunBehindAPager(t *testing.T) {
	p := project(t, oneCase)
	p.Install("my-pager", "echo paging; exec sleep 600")
	p.Env = append(p.Env, "PAGER=my-pager")
	op, _ := start(p)

	op.Press("P").See("paging")
	signal(t, op, syscall.SIGTERM)
	op.Exits(143).Restored()
}

func TestTheCursorIsAtTheCaretAndShiftEnterBreaksTheLine(t *testing.T) {
	op, _ := begin(t)
	caretAfter := func(words string) {
		op.Expect("the cursor after "+words, func(s console.Screen) bool {
			before := ansi.Truncate(strings.Split(s.Text, "\n")[s.Cursor.Y], s.Cursor.X, "")
			return !s.CursorHidden && strings.HasSuffix(before, words)
		})
	}

	op.Press("m").See("Say ›").Type("日本語").Press("left")
	caretAfter("Say › 日本")
	op.Press("end", "\x1b[13;2u").Burst("two").See("two").Press("\x1b[27;2;13~").Burst("three").SeeInOrder("日本語", "two", "three")
	caretAfter("  three")
	op.Press("esc").Expect("no cursor", func(s console.Screen) bool { return s.CursorHidden })
}
