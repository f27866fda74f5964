package stories

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/ui/internal/screentest"
)

// A machine is a project whose runs outlive their terminals. It finds their
// processes without fanloft's help, and fails a story that leaves one behind.
type machine struct {
	*screentest.Project
	t          *testing.T
	socketsDir string
}

func newMachine(t *testing.T, p *screentest.Project) *machine {
	t.Helper()
	// A test's own folder is too long for the path of a socket.
	dir, err := os.MkdirTemp("/tmp", "sockets-") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	m := &machine{Project: p, t: t, socketsDir: dir}
	p.Env = append(p.Env, m.mark())
	t.Cleanup(func() {
		defer os.RemoveAll(dir)
		defer func() {
			for pid, command := range m.processes() {
				t.Errorf("process %d is left: %s", pid, command)
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}()
		m.fanloft("stop", "--all")
		m.awaitNothingLeft()
	})
	return m
}

// mark is in the environment of all that the story starts.
func (m *machine) mark() string { return "FANLOFT_SOCKET_DIR=" + m.socketsDir }

// processes returns the command lines of the story's processes, by their ids.
func (m *machine) processes() map[int]string {
	found := map[int]string{}
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		if environ, _ := os.ReadFile(dir + "/environ"); bytes.Contains(environ, []byte(m.mark()+"\x00")) {
			pid, _ := strconv.Atoi(filepath.Base(dir))
			found[pid] = strings.ReplaceAll(m.Read(dir+"/cmdline"), "\x00", " ")
		}
	}
	return found
}

// running returns the processes whose command lines end with a text.
func (m *machine) running(text string) (pids []int) {
	for pid, command := range m.processes() {
		if strings.HasSuffix(command, text+" ") {
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	return pids
}

// engine returns the process of the one run that is live.
func (m *machine) engine() int {
	m.t.Helper()
	var pids []int
	m.Until("one engine", func() bool { pids = m.running("__engine"); return len(pids) == 1 })
	return pids[0]
}

func (m *machine) kill(pid int, with syscall.Signal) {
	m.t.Helper()
	if err := syscall.Kill(pid, with); err != nil {
		m.t.Fatal(err)
	}
}

func (m *machine) sockets() []string {
	paths, _ := filepath.Glob(filepath.Join(m.socketsDir, "*", "*.sock"))
	return paths
}

func (m *machine) awaitNothingLeft() {
	m.t.Helper()
	m.Until("every process to end", func() bool { return len(m.processes()) == 0 })
	m.fanloft("ls") // which removes the socket of an engine that was killed
	if left := m.sockets(); len(left) > 0 {
		m.t.Errorf("sockets are left: %v", left)
	}
}

func (m *machine) fanloft(args ...string) string {
	m.t.Helper()
	return strings.TrimSpace(m.Output("fanloft", args...))
}

// refuses runs a command that must fail, with those words.
func (m *machine) refuses(words string, args ...string) {
	m.t.Helper()
	if output, err := m.Command("fanloft", args...).CombinedOutput(); err == nil || !strings.Contains(string(output), words) {
		m.t.Fatalf("fanloft %q: %v, and not %q: %s", args, err, words, output)
	}
}

// document returns what a command prints with --json, whatever its status.
func document[T any](m *machine, args ...string) (value T) {
	m.t.Helper()
	var stderr strings.Builder
	cmd := m.Command("fanloft", append(args, "--json")...)
	cmd.Stderr = &stderr
	output, _ := cmd.Output()
	if err := json.Unmarshal(output, &value); err != nil {
		m.t.Fatalf("fanloft %q: %v: %s%s", args, err, output, &stderr)
	}
	return value
}

type (
	listedRun struct {
		ID     string `json:"id"`
		Status string `json:"status"`
	}
	shownRun struct {
		Cases []shownCase `json:"cases"`
	}
)

// prompt waits until the inbox has a prompt with a text, and returns its id.
func (m *machine) prompt(text string) (id string) {
	m.t.Helper()
	m.Until("a prompt about "+text, func() bool {
		for _, prompt := range document[[]listedPrompt](m, "inbox") {
			if strings.Contains(prompt.Text, text) {
				id = prompt.ID
			}
		}
		return id != ""
	})
	return id
}

// lists fails unless ls has just that run, with that status.
func (m *machine) lists(run, status string) {
	m.t.Helper()
	if got := document[[]listedRun](m, "ls"); !slices.Equal(got, []listedRun{{run, status}}) {
		m.t.Fatalf("ls has %v, want %s %s", got, run, status)
	}
}

// detached starts a run of one case with nobody attached.
func detached(t *testing.T) (m *machine, run string, agent *screentest.Agent) {
	t.Helper()
	m = newMachine(t, project(t, oneCase))
	run = m.fanloft("run", "--detach")
	return m, run, m.Agent("fix")
}

func TestASuspendedScreenHoldsNoAgentUp(t *testing.T) {
	m := newMachine(t, project(t, oneCase))
	op, agent := start(m.Project)
	signal(t, op, syscall.SIGSTOP)
	defer op.Process().Signal(syscall.SIGCONT) //nolint:errcheck // it may have ended

	// Each prompt is more than the screen's socket can hold.
	for i := range 3 {
		agent.Shell(fmt.Sprintf(`printf '{"type":"interrupt","id":"big%d","kind":"approve","request":"large%[1]d %%0500000d"}\n' 0`, i))
		m.fanloft("answer", m.prompt(fmt.Sprint("large", i)), "--approve")
	}
	agent.Shell(`yes '{"type":"progress","id":"p","kind":"agent-message","payload":{"text":"more"}}' | head -n 20000`)
	last := agent.Says("The flood is over.").AsksToRun("make last")
	m.prompt("make last")

	signal(t, op, syscall.SIGCONT)
	op.See("The flood is over.", "$ make last").Answer("y")
	last.Approved()
}

func TestNotifyRelaysAPromptWhileNobodyIsAttached(t *testing.T) {
	m := newMachine(t, project(t, oneCase))
	m.Configure(`notify: echo "$FANLOFT_EVENT $FANLOFT_PROMPT_ID" >>"$HOME/phone"` + "\non_close: detach")
	op, agent := start(m.Project)
	op.HangUp()
	op.Exits(129)

	request, phone := agent.AsksToRun("make"), filepath.Join(m.Home, "phone")
	m.Until("the notice", func() bool { return strings.HasSuffix(m.Read(phone), "\n") })
	id := m.prompt("make")
	m.fanloft("answer", strings.Fields(m.Read(phone))[1], "--deny", "--reason", "from the train")
	request.Denied("from the train")
	agent.Finishes()
	m.awaitNothingLeft()
	if got := m.Read(phone); got != "prompt "+id+"\nend \n" {
		t.Errorf("the phone has %q", got)
	}
}

func TestStopReturnsOnlyOnceTheProcessesAreGone(t *testing.T) {
	t.Parallel()
	for name, state := range map[string]syscall.Signal{"an engine that works": syscall.SIGCONT, "one that is frozen": syscall.SIGSTOP} {
		t.Run(name, func(t *testing.T) {
			m, run, agent := detached(t)
			agent.Shell("trap '' TERM; for i in $(seq 50); do setsid sleep 601 & done")
			m.Until("the commands", func() bool { return len(m.running("sleep 601")) == 50 })
			m.kill(m.engine(), state)
			m.fanloft("stop", run)
			if left := m.running("sleep 601"); len(left) > 0 {
				t.Errorf("%d commands are left", len(left))
			}
		})
	}
}

func TestARunOutlivesTheCleaningOfTmp(t *testing.T) {
	m, run, agent := detached(t)
	request := agent.AsksToRun("make")
	id := m.prompt("make")
	clean := func() { m.Output("rm", "-r", filepath.Dir(m.sockets()[0])) }

	clean()
	m.Until("another socket", func() bool { return len(m.sockets()) == 1 })
	m.fanloft("answer", id, "--approve")
	request.Approved()
	clean()
	m.fanloft("stop", run)
	m.lists(run, "stopped")
}

func TestKillingAllThatIsNamedFanloftEndsTheAgents(t *testing.T) {
	m, run, agent := detached(t)
	agent.Shell("setsid sleep 601 &")
	m.Until("the command", func() bool { return len(m.running("sleep 601")) == 1 })
	// This is killall -9 fanloft, for the story's own processes.
	for pid := range m.processes() {
		if strings.Contains(m.Read(fmt.Sprintf("/proc/%d/comm", pid)), "fanloft") {
			m.kill(pid, syscall.SIGKILL)
		}
	}
	m.awaitNothingLeft()
	m.lists(run, "interrupted")
}

func TestAnUpgradeBreaksNothingThatRuns(t *testing.T) {
	t.Parallel()
	for name, upgrade := range map[string]string{
		"deleted":  "rm old/fanloft",
		"replaced": "printf '#!/bin/sh\nexit 9\n' >new && chmod +x new && mv new old/fanloft",
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, project(t, oneCase))
			m.Output("sh", "-c", `mkdir old && cp "$(command -v fanloft)" old/`)
			run := strings.TrimSpace(m.Output("old/fanloft", "run", "--detach"))
			agent, op := m.Agent("fix"), m.Open(m.Command("old/fanloft", "watch", run))
			request := agent.AsksToRun("make")
			op.See("$ make")
			m.Output("sh", "-c", upgrade)

			m.fanloft("answer", m.prompt("make"), "--approve")
			request.Approved()
			agent.Finishes()
			m.fanloft("wait", run)
			m.Until("the engine to go", func() bool { return len(m.running("__engine")) == 0 })

			// The old screen needs a new engine for this, and that needs a watchdog.
			op.See("1 done").Press("R")
			m.Agent("fix").Says("Here again.")
			op.See("Here again.")
		})
	}
}

func TestAScreenSeesTheEndOfARunThatTheDiskHasFailed(t *testing.T) {
	m := newMachine(t, project(t, oneCase))
	run := strings.TrimSpace(m.Output("sh", "-c", "ulimit -f 16; exec fanloft run --detach"))
	op, agent := m.Start("attach", run), m.Agent("fix")
	op.See("1 running")

	// The screen is stopped, so that the engine has gone before it can ask for the rest.
	signal(t, op, syscall.SIGSTOP)
	defer op.Process().Signal(syscall.SIGCONT) //nolint:errcheck // it may have ended
	agent.Says(strings.Repeat("Many words. ", 2000)).Says("That is all.").Finishes()
	m.Until("the engine's end", func() bool { return len(m.processes()) == 1 })
	signal(t, op, syscall.SIGCONT)
	op.See("1 done", "That is all.", "NOT FULLY RECORDED").SeeNo("interrupted", "ended before")
}
