package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/fanloft/fanloft/ui/internal/bench/load"
)

// A project is a git repository with cases, for a user who has run nothing yet.
type project struct {
	*bench
	root  string
	cases int
	// host is the program to run there, with its arguments.
	host []string
	hold *os.File
}

// A harness writes the cases of a project in its own way.
type harness func(p *project, loads []load.Load)

// project makes a case for each load, all to run at once.
func (b *bench) project(write harness, loads ...load.Load) *project {
	p := &project{bench: b, root: must(os.MkdirTemp(b.dir, "")), cases: len(loads)}
	check(os.Mkdir(p.path("reports"), 0o700))
	p.hold = must(os.Create(p.path("hold")))
	loads = slices.Clone(loads)
	for i := range loads {
		loads[i].Reports, loads[i].Hold = p.path("reports"), p.hold.Name()
	}
	write(p, loads)
	output(p.command("git", "init", "--quiet"))
	output(p.command("git", "add", "--all"))
	return p
}

func (p *project) remove() {
	p.hold.Close()
	check(os.RemoveAll(p.root))
}

func (p *project) path(name string) string { return filepath.Join(p.root, name) }

func (p *project) write(name, format string, args ...any) {
	path := filepath.Join(p.path("work"), name)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600))
}

func (p *project) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.ctx, args[0], args[1:]...)
	cmd.Dir = p.path("work")
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.root, "FANLOFT_SOCKET_DIR=" + p.root, "TERM=xterm-256color", "LANG=C.UTF-8"}
	return cmd
}

// agent returns the members of an object that starts the load, as YAML or TypeScript.
func (p *project) agent(l load.Load) string {
	return fmt.Sprintf("command: %q, args: %s", filepath.Join(p.dir, "loadagent"), must(json.Marshal(l.Args())))
}

func fanloft(p *project, loads []load.Load) {
	var agents, cases []byte
	for i, l := range loads {
		first := slices.Index(loads, l)
		if first == i {
			driver := "subprocess"
			if l.ACP {
				driver = "acp"
			}
			agents = fmt.Appendf(agents, "  load%d: {driver: %s, %s}\n", i, driver, p.agent(l))
		}
		cases = fmt.Appendf(cases, "  - {id: c%d, agent: load%d, prompt: Work.}\n", i+1, first)
	}
	p.write("fanloft.yaml", "agents:\n%scases:\n%s", agents, cases)
	p.host = []string{filepath.Join(p.dir, "fanloft"), "run", "-j", fmt.Sprint(len(loads))}
}

// release is fanloft as it was first released.
func release(p *project, loads []load.Load) {
	fanloft(p, loads)
	p.host[0] = filepath.Join(p.dir, "release")
}

// fanloftWithRule approves the load's prompts, as [lux] always does.
func fanloftWithRule(p *project, loads []load.Load) {
	fanloft(p, loads)
	p.write("fanloft.yaml", "%srules: [allow: {command: go test *}]\n", must(os.ReadFile(p.path("work/fanloft.yaml"))))
}

// lux gives every case the first load.
func lux(p *project, loads []load.Load) {
	p.write("package.json", `{"type": "module"}`)
	p.write("answers.yaml", "- default: {approved: true}")
	p.write("lux.config.ts", `export default {
		casesRoot: "cases",
		defaultDriver: {name: "subprocess", config: {%s, maxInterrupts: 100000}},
		defaultAnswerer: {name: "scripted", config: {fixturePath: %q}},
	}`, p.agent(loads[0]), p.path("work/answers.yaml"))
	for i := range loads {
		p.write(fmt.Sprintf("cases/c%d.ts", i+1), `export default {id: "c%d", prompt: "Work.", assertions: [{type: "run-succeeded"}]}`, i+1)
	}
	p.host = []string{p.lux, "run", "-j", fmt.Sprint(len(loads))}
}

// holdAgents keeps the agents from ending until releaseAgents.
func (p *project) holdAgents()    { check(syscall.Flock(int(p.hold.Fd()), syscall.LOCK_EX)) }
func (p *project) releaseAgents() { check(syscall.Flock(int(p.hold.Fd()), syscall.LOCK_UN)) }

// reports has a file for each agent that has sent all of its work.
func (p *project) reports() []os.DirEntry { return must(os.ReadDir(p.path("reports"))) }

// A cost is what one run took.
type cost struct {
	// cpu is that of the host and of all that it started, but for the agents.
	wall, cpu time.Duration
	// memory is the peak of the largest process, in bytes.
	memory     int64
	roundTrips []time.Duration
}

// costOf is for a command that has ended.
func costOf(cmd *exec.Cmd, started time.Time) cost {
	ended := cmd.ProcessState
	return cost{wall: time.Since(started), cpu: ended.UserTime() + ended.SystemTime(), memory: ended.SysUsage().(*syscall.Rusage).Maxrss << 10}
}

// ofWholeRun adds to the cost of a run's command what it left behind, and takes off the agents.
func (p *project) ofWholeRun(c cost) cost {
	reapOrphans(&c)
	reports := p.reports()
	if len(reports) != p.cases {
		fail("%s: only %d of %d agents did their work", p.host, len(reports), p.cases)
	}
	for _, file := range reports {
		var report load.Report
		check(json.Unmarshal(must(os.ReadFile(filepath.Join(p.path("reports"), file.Name()))), &report))
		c.cpu -= report.CPU
		c.roundTrips = append(c.roundTrips, report.RoundTrips...)
	}
	return c
}

// run returns the cost of one command.
func (p *project) run(args ...string) cost {
	cmd, started := p.command(args...), time.Now()
	output(cmd)
	return costOf(cmd, started)
}

// headless runs the project to its end.
func (p *project) headless() cost { return p.ofWholeRun(p.run(p.host...)) }

// awaitPrompts returns once a detached run has so many in its inbox.
func (p *project) awaitPrompts(n int) {
	for started := time.Now(); strings.Count(output(p.command(p.host[0], "inbox", "--json")), `"waitingMs"`) < n; time.Sleep(100 * time.Millisecond) {
		if time.Since(started) > patience {
			fail("%d prompts never came", n)
		}
	}
}

// stopAll ends what was detached, even if the sitting is being cut short.
func (p *project) stopAll() {
	cmd := p.command(p.host[0], "stop", "--all")
	cmd = &exec.Cmd{Path: cmd.Path, Args: cmd.Args, Dir: cmd.Dir, Env: cmd.Env}
	output(cmd)
	reapOrphans(&cost{})
}

// watched runs the project to its end on a terminal.
func (p *project) watched() cost {
	args := p.host
	if args[0] != p.lux {
		args = append(args, "--exit-when-done")
	}
	t := p.open(args...)
	defer t.Close()
	return t.cost()
}
