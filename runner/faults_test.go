package runner_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// apart reruns the test in a process of its own, which has a terminal and may
// change its limits. It reports whether this is that process.
func apart(t *testing.T) bool {
	t.Helper()
	if os.Getenv("FANLOFT_TEST_APART") != "" {
		return true
	}
	t.Parallel()
	master, terminal, err := pty.Open()
	must(t, err)
	defer master.Close()
	defer terminal.Close()
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.Stdin = append(os.Environ(), "FANLOFT_TEST_APART=1"), terminal
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS") {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

func limit(t *testing.T, resource int, to uint64) (lift func()) {
	var old syscall.Rlimit
	must(t, syscall.Getrlimit(resource, &old))
	must(t, syscall.Setrlimit(resource, &syscall.Rlimit{Cur: to, Max: old.Max}))
	lift = func() { must(t, syscall.Setrlimit(resource, &old)) }
	t.Cleanup(lift)
	return lift
}

// noneLeft checks on the processes whose ids the agents wrote to "pids".
func (w *world) noneLeft() (started int) {
	w.t.Helper()
	pids := strings.Fields(w.file("pids"))
	for _, pid := range pids {
		n, err := strconv.Atoi(pid)
		must(w.t, err)
		// An orphan stays a zombie for as long as init takes to reap it.
		stat, _ := os.ReadFile("/proc/" + pid + "/stat")
		if syscall.Kill(n, 0) == nil && !strings.Contains(string(stat), ") Z ") {
			w.t.Errorf("process %d is left: %s", n, stat)
		}
	}
	return len(pids)
}

func TestAgentsThatMisbehaveAsProcesses(t *testing.T) {
	t.Parallel()
	w := start(t, shellAgent+`
cases:
  - {id: frozen, idle_timeout: 1s, setup: echo $$ >>pids, prompt: kill -STOP $$}
  - {id: deaf, prompt: exec <&-; trap '' TERM; sleep 600 & echo $$ $! >>pids; ask deaf; wait}
  - {id: asleep, prompt: echo $$ >>pids; ask asleep; kill -STOP $$}
  - {id: holder, prompt: sleep 600 & echo $! >>pids; exit 0}
  - {id: twins, prompt: ask p; ask p; read -r a; read -r b; echo "$a$b" >answers; finish}
  - {id: late, prompt: finish; ask late; exit 1}`)
	w.do(w.answer("deaf", yes))
	w.do(w.answer("asleep", yes))
	w.until("the others", func(run *state.Run) bool { return run.Counts()[journal.Failed]+run.Counts()[journal.Done] == 4 })
	w.StopAll()
	w.finish()
	w.are("failed stopped stopped failed done done")
	w.ended("frozen", journal.Failed, "idle_timeout")
	w.ended("holder", journal.Failed, "ended before it was done (exit code 0)")
	equal(t, strings.Count(w.file("answers"), `"type":"deny"`), 2)
	w.decided("late", "")
	equal(t, w.noneLeft(), 5)
}

func TestAnAgentCannotOpenOurTerminal(t *testing.T) {
	if !apart(t) {
		return
	}
	ours, err := os.Open("/dev/tty")
	must(t, err)
	ours.Close()
	w := start(t, shellAgent+"cases: [{id: a, prompt: 'read -r password </dev/tty'}, {id: b, setup: 'read -r password </dev/tty'}]")
	w.finish()
	holds(t, w.ended("a", journal.Failed, "before it was done").Stderr, "/dev/tty")
	w.ended("b", journal.Failed, "setup failed")
}

func TestTooFewFileDescriptors(t *testing.T) {
	if !apart(t) {
		return
	}
	w := start(t, shellAgent+"concurrency: 99\ncases: [{id: a, prompt: echo $$ >>pids; ask first; read -r answer; finish}]")
	w.until("the prompt", func(run *state.Run) bool { return len(run.Inbox) == 1 })
	// One is free, where starting an agent takes six.
	probe, err := os.Open(os.DevNull)
	must(t, err)
	lift := limit(t, syscall.RLIMIT_NOFILE, uint64(probe.Fd())+1)
	probe.Close()
	_, err = w.Add("sh", "finish")
	must(t, err)
	w.until("the failure", func(run *state.Run) bool { return run.Cases[1].Status.Ended() })
	equal(t, w.ended("case-2", journal.Failed, "ulimit -n").Fault, true)
	w.do(w.answer("first", yes))
	w.finish()
	lift()
	w.do(w.Rerun(2))
	w.finish()
	w.are("done done")
	equal(t, w.noneLeft(), 1)
}

func TestPromptsAreAnsweredOnAFullDisk(t *testing.T) {
	if !apart(t) {
		return
	}
	story(t, oneCase, func(w *world) {
		a := w.ready("a").emit(wantsToRun("before", "ls"))
		must(w.t, w.RecordingErr())
		limit(w.t, syscall.RLIMIT_FSIZE, 4096)
		a.emit(say(strings.Repeat("x", 8192)), wantsToRun("after", "ls"))
		w.refuses(w.RecordingErr(), "file too large")
		w.do(w.answer("after", yes))
		w.do(w.answer("before", no))
		a.heard("after approved", "before denied").emit(say("Anything else?"), done)
		equal(w.t, w.ended("a", journal.Done, "").WantsReply, true)
	})
}

func TestAnUnwritableRunsFolder(t *testing.T) {
	blocked := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(blocked, nil, 0o600))
	for temporary, recorded := range map[string]bool{t.TempDir(): true, blocked: false} {
		t.Run("", func(t *testing.T) {
			w := start(t, shellAgent+"cases: [{id: a, prompt: ask p; read -r answer; finish}]", func(w *world) {
				w.options.RunsDir = filepath.Join(blocked, "runs")
				t.Setenv("TMPDIR", temporary)
			})
			w.do(w.answer("p", yes))
			w.finish()
			w.are("done")
			holds(t, w.notices(), "cannot write to the runs folder")
			equal(t, w.RecordingErr() == nil, recorded)
			equal(t, strings.Contains(w.notices(), "this run is kept in"), recorded)
		})
	}
}

func TestRunsThatShareAFolderAndASecond(t *testing.T) {
	story(t, oneCase, func(w *world) {
		shared := func(other *world) { other.options.RunsDir = w.options.RunsDir }
		other := start(w.t, oneCase, shared)
		equal(w.t, other.Dir() == w.Dir(), false)
		must(w.t, other.RecordingErr())
	})
}

// The audit checks that all of this reads back the same.
func TestNonsenseFromAnAgent(t *testing.T) {
	const depth = 5000
	w := start(t, twoCases, onStart(func(_ context.Context, p *puppet) error {
		if emit := p.sink.Emit; p.spec.CaseID == "a" {
			emit("", &drivers.ToolResult{ID: "1"})
			emit("", &drivers.ToolCall{ID: "1", Name: "Read"})
			emit("x", &drivers.Spawn{Parent: "y"})
			emit("y", &drivers.Spawn{Parent: "x"})
			for i := depth; i > 0; i-- {
				emit(fmt.Sprint(i), &drivers.Spawn{Parent: fmt.Sprint(i - 1)})
			}
			emit("0", &drivers.Spawn{})
			emit("x", spend(-5))
			emit("y", spend(math.MaxInt64))
			emit("y", &drivers.Spend{Usage: drivers.Usage{Input: math.MaxInt64}, Cost: &drivers.Cost{USD: math.Inf(1)}})
		}
		return finishAtOnce(t.Context(), p)
	}))
	w.finish()
	w.are("done done")
	c := w.caseNamed("a")
	equal(t, len(c.AgentByID(fmt.Sprint(depth)).Path()), depth+1)
	equal(t, c.Main().Calls, 1)
	equal(t, c.SubtreeTallies()[0].Usage.Total(), 1<<53-1)
}

func TestTheLogHasALimitButItsEndIsKept(t *testing.T) {
	defer func(usual int) { *runner.LogLimit = usual }(*runner.LogLimit)
	*runner.LogLimit = 10_000
	story(t, oneCase, func(w *world) {
		a := w.ready("a")
		for range 20 {
			a.emit(&drivers.Log{Stderr: true, Text: strings.Repeat("x", 1000)})
		}
		a.emit(&drivers.Log{Stderr: true, Text: "the cause"}, crash)
		c := w.caseNamed("a")
		equal(w.t, len(c.Log), 10)
		holds(w.t, w.notices(), "the log has reached its limit")
		holds(w.t, c.Stderr, "x\nthe cause")
	})
}
