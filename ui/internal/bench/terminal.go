package main

import (
	"math/rand/v2"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fanloft/fanloft/ui/internal/screentest/console"
)

// patience is how long anything may take to show.
const patience = time.Minute

// A terminal is a program of a project on an emulated screen.
type terminal struct {
	*console.Console
	project *project
	cmd     *exec.Cmd
	started time.Time
	onMain  bool
}

func (p *project) open(args ...string) *terminal {
	t := &terminal{project: p, cmd: p.command(args...), started: time.Now()}
	t.Console = must(console.Start(t.cmd, console.Options{Width: 120, Height: 40}))
	return t
}

// until waits for a screen, and returns when it showed.
func (t *terminal) until(what string, shows func(screen string) bool) time.Time {
	for late := time.After(patience); !shows(t.Screen().Text); {
		select {
		case <-t.Changed():
		case <-t.Exited():
			fail("%s ended before it showed %s:\n%s", t.cmd, what, t.Screen().Text)
		case <-late:
			fail("%s never showed %s:\n%s", t.cmd, what, t.Screen().Text)
		}
	}
	return time.Now()
}

func (t *terminal) see(pattern string) time.Time {
	return t.until(pattern, regexp.MustCompile(pattern).MatchString)
}

// press returns how long a key takes to have its effect on the screen. It first
// pauses at random, or keys would fall into step with the frames.
func (t *terminal) press(key string, effect func(screen string) bool) time.Duration {
	time.Sleep(rand.N(30 * time.Millisecond))
	pressed := time.Now()
	check(t.Send(console.Key(key)))
	return t.until("the effect of "+key, effect).Sub(pressed)
}

// anyFrame matches whatever a screen draws first.
const anyFrame = `╭`

// firstCaseBranches shows once there is somewhere to move.
const firstCaseBranches = `▾ . c1 `

// move takes the cursor from the first case to its main agent, or back, which
// redraws both panes.
func (t *terminal) move() time.Duration {
	key := "down"
	if t.onMain = !t.onMain; !t.onMain {
		key = "up"
	}
	return t.press(key, func(screen string) bool { return strings.Contains(screen, "╭ c1 › main ") == t.onMain })
}

// cost waits for the program to succeed.
func (t *terminal) cost() cost {
	if code := t.ExitCode(); code != 0 {
		fail("%s exited with %d:\n%s", t.cmd, code, t.Screen().Text)
	}
	return t.project.ofWholeRun(costOf(t.cmd, t.started))
}

// terminate ends fanloft in good order, so that a run's agents are gone before the next row.
func (t *terminal) terminate() {
	_ = t.Process().Signal(unix.SIGTERM) // it may have ended
	t.ExitCode()
}

// stop also closes the terminal, and returns the cost of the program's own process.
func (t *terminal) stop() cost {
	t.terminate()
	t.Close()
	return costOf(t.cmd, t.started)
}
