package stories

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fanloft/fanloft/ui/internal/screentest"
)

const checkedCase = "cases: [{id: fix, workspace: empty, checks: [{message: {contains: fixed}}]}]"

// twoAttempts has a case fail and then pass. The attempts part ways at two places.
func twoAttempts(t *testing.T) *screentest.Operator {
	t.Helper()
	work := func(agent *screentest.Agent, result, last string, tokens int) {
		for n := range 10 {
			agent.Runs(fmt.Sprint("cat file", n)).Returns(time.Now().Format(time.RFC3339Nano))
		}
		agent.Runs("make test").Returns("building\n" + result)
		agent.Runs("git status").Returns("clean")
		agent.Runs(last).Returns("")
		agent.Spends(tokens, 0).Shell("echo " + result + " >notes")
	}
	op, first := start(project(t, checkedCase))
	work(first, "broken", "git stash", 100)
	first.Says("I gave up.").Finishes()
	op.See("1 failed").Press("~").See("There is no attempt before this one").Press("R")
	second := op.Agent("fix")
	work(second, "green", "git commit", 300)
	second.Says("It is fixed.").Finishes()
	return op.See("1 done")
}

func TestTheLastAttemptIsOneKeyAway(t *testing.T) {
	op := twoAttempts(t)
	op.See("~ vs previous").Press("~").See("first divergence, of 2", "fix, attempt 1 * fix, attempt 2", "100 tok * 300 tok", "+200 tok")
	op.SeeInOrder("✗ failed checks * ! ✓ passed", "notes +1 -0 ~ notes", "6 same calls", "► Bash make test ! Bash make test", "The result differs", "left broken", "right green")
	op.Press("o").SeeInOrder("Input, the same in both", "make test", "building", "- broken", "+ green").Press("esc")
	op.Press(".").See("divergence 2 of 2", "The input differs", "left git stash", "right git commit")
	op.Press("z").See("cat file7", "divergence 2 of 2").SeeNo("same calls")
	op.Press("~").SeeNo("Two attempts")
}

func TestStrayTypingDoesNothingInTwoAttempts(t *testing.T) {
	op := twoAttempts(t)
	op.Press("~").See("first divergence").Rush(40*time.Millisecond, "zcPR").See("typing")
	op.Press("esc").SeeNo("Two attempts").See("1 done")
	if strings.Contains(op.Written(), "\x1b]52;") || op.Exists(op.Home+"/puppets/fix/strings") {
		t.Error("a stray key copied the view, or reran the case")
	}
}

func TestEveryAttemptCountsAndCanBeFound(t *testing.T) {
	op := twoAttempts(t)
	op.Press("C").See("puppet 1/2 (50%) * 200")
	op.Press("u").SeeInOrder("fix (attempt 1) 100", "fix 300").Press("esc")
	op.Press("/").Submit("gave up").See("1 of 2", "╭ fix (attempt 1)", "I gave up.")
	op.Press("m").See("That is an earlier attempt")
}

func TestRepeatsAndTheirRerunsAllCount(t *testing.T) {
	p := project(t, "")
	p.Install("flaky", `echo '{"type":"ready","agentId":"a"}'
if rm "$HOME/pass1" || rm "$HOME/pass2"; then echo '{"type":"done"}'; else echo '{"type":"error","reason":"no luck"}'; fi`)
	p.Write("fanloft.yaml", "agents: {flaky: {driver: subprocess, command: flaky}}\ncases: [{id: fix, agent: flaky, prompt: Go., repeat: 4, workspace: empty}]")
	op := p.Start("run").See("4 failed").Press("C").See("flaky 0/4")
	p.Write(p.Home+"/pass1", "")
	p.Write(p.Home+"/pass2", "")
	op.Press("ctrl+r").See("flaky 2/8 (25%)")
}

func TestMarkAnAttemptAndCompareOneOfAnotherRun(t *testing.T) {
	p := project(t, "")
	for _, word := range []string{"left", "right"} {
		p.Install("says", `echo '{"type":"ready","agentId":"a"}'
echo '{"type":"progress","id":"1","kind":"tool-call","payload":{"name":"Bash","toolUseId":"a","input":{"command":"go `+word+`"}}}'
echo '{"type":"done"}'`)
		p.Write("fanloft.yaml", "agents: {says: {driver: subprocess, command: says}}\ncases: [{id: fix, agent: says, prompt: Go.}]")
		p.Output("fanloft", "run")
	}
	op := p.Start("watch").See("go right")
	op.Press("~").See("Bash go left ~ Bash go right").Press("esc")
	op.Press("*").See("* compare with the marked fix").Press("down").See("go left").Press("*").See("Bash go right ~ Bash go left")
}

func TestASaveRerunsAndTheViewFollows(t *testing.T) {
	p := project(t, checkedCase)
	p.Write("src/agent.py", "1")
	op, agent := start(p, "--rerun-on", "src/*.py")
	journal, _ := filepath.Glob(p.Home + "/runs/*/journal.jsonl")
	for n := range 3 {
		agent.Runs(fmt.Sprint("try ", n)).Returns("")
		agent.Says(fmt.Sprint("fixed ", n)).Finishes()
		op.Until("the loop to wait", func() bool { return strings.Count(p.Read(journal[0]), "waiting for a change") > n })
		if n == 1 {
			op.See("attempt 1").Press("~").See("try 0 ~ Bash try 1")
		}
		if n < 2 {
			p.Write("src/agent.py", fmt.Sprint("version ", n))
			agent = op.Agent("fix")
		}
	}
	op.See("attempt 2 * attempt 3", "try 1 ~ Bash try 2").Press("esc")

	good := p.Read("fanloft.yaml")
	p.Write("fanloft.yaml", "cases: [")
	op.See("▲ not rerun")
	p.Write("fanloft.yaml", good)
	op.Agent("fix").Says("fixed again").Finishes()
	op.See("fixed again", "1 done").SeeNo("▲ not rerun").Press("q").Exits(0)
}

func TestAJudgesVerdict(t *testing.T) {
	p := project(t, "")
	p.Install("worker", `echo '{"type":"ready","agentId":"a"}'
echo '{"type":"progress","id":"1","kind":"agent-message","payload":{"text":"I tidied the loop."}}'
echo '{"type":"done"}'`)
	p.Install("critic", `echo '{"type":"ready","agentId":"a"}'
echo '{"type":"progress","id":"1","kind":"usage","payload":{"input":700,"output":7,"cacheRead":0,"cacheCreation":0}}'
printf '%s\n' '{"type":"progress","id":"2","kind":"agent-message","payload":{"text":"{\"score\":0.9,\"comment\":\"Neat work.\"}"}}'
echo '{"type":"done"}'`)
	p.Write("fanloft.yaml", `agents: {worker: {driver: subprocess, command: worker}, critic: {driver: subprocess, command: critic}}
cases: [{id: fix, agent: worker, prompt: Tidy it., workspace: empty, checks: [{judge: It is tidy, agent: critic}]}]`)
	op := p.Start("run").See("1 done").SeeInOrder("✓ judge: It is tidy", "model-judged by critic · scored 0.9", "Neat work.")
	op.Press("u").See("fix (judge) 700 7").Press("esc")
	op.Press("o").See("judge 707 tokens").Press("G").See("I tidied the loop.", "The judge replied")
}
