package screentest

import (
	"bytes"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/fanloft/fanloft/ui/internal/screentest/console"
)

// Terminal describes the window that fanloft starts in.
type Terminal = console.Options

// The pauses of a person, each a little longer than fanloft's guard asks for.
const (
	keyPause     = 30 * time.Millisecond
	readingPause = 510 * time.Millisecond
)

// patience is how long anything may take on an overloaded machine.
var patience = 90 * time.Second

// An Operator is a person at a terminal. A step that does not come true ends
// the test, and shows the screen.
type Operator struct {
	*Project
	*console.Console

	written transcript
	// lastStep is when a key was last sent, or its effect last seen.
	lastStep time.Time
}

// Start runs fanloft in a terminal, and closes that when the test ends.
func (p *Project) Start(args ...string) *Operator {
	p.t.Helper()
	return p.Open(p.Command("fanloft", args...))
}

// Open is Start for any program, such as a shell.
func (p *Project) Open(cmd *exec.Cmd) *Operator {
	p.t.Helper()
	op, terminal := &Operator{Project: p}, p.Terminal
	terminal.Tap = &op.written
	var err error
	op.Console, err = console.Start(cmd, terminal)
	p.must(err)
	p.t.Cleanup(func() {
		if p.t.Failed() {
			p.t.Logf("the screen:\n%s", op.Screen().Text)
		}
		_ = op.Process().Signal(syscall.SIGHUP)
		select {
		case <-op.Exited():
		case <-time.After(patience):
			p.t.Error("the program did not end on SIGHUP")
		}
		op.Close()
		if bug := regexp.MustCompile(`a bug in fanloft's screen.*`).FindString(op.Written()); bug != "" {
			p.t.Error(ansi.Strip(bug))
		}
	})
	return op
}

type transcript struct {
	sync.Mutex
	buffer bytes.Buffer
}

func (t *transcript) Write(data []byte) (int, error) {
	t.Lock()
	defer t.Unlock()
	return t.buffer.Write(data)
}

// Written returns every byte that has gone to the terminal.
func (op *Operator) Written() string {
	op.written.Lock()
	defer op.written.Unlock()
	return op.written.buffer.String()
}

// Until waits for any condition.
func (p *Project) Until(what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("waited in vain: %s", what)
		}
	}
}

// Expect waits for a state of the terminal.
func (op *Operator) Expect(what string, holds func(console.Screen) bool) *Operator {
	op.t.Helper()
	op.Until(what, func() bool { return holds(op.Screen()) })
	op.lastStep = time.Now()
	return op
}

// A pattern is text on one line, in which a space stands for any number of them
// and a * for anything.
func pattern(text string) *regexp.Regexp {
	return regexp.MustCompile(strings.NewReplacer(` \* `, `.*`, `\*`, `.*`, " ", " +").Replace(regexp.QuoteMeta(text)))
}

// Shows reports whether the screen matches a pattern now; see [Operator.See].
func (op *Operator) Shows(text string) bool { return pattern(text).MatchString(op.Screen().Text) }

// See waits until the screen shows all of the texts. Each lies on one line; a
// space in it stands for any number of them, and a * for anything.
func (op *Operator) See(texts ...string) *Operator {
	op.t.Helper()
	return op.await("to see ", texts, true)
}

// SeeNo waits until the screen shows none of the texts.
func (op *Operator) SeeNo(texts ...string) *Operator {
	op.t.Helper()
	return op.await("to see no ", texts, false)
}

func (op *Operator) await(verb string, texts []string, wanted bool) *Operator {
	op.t.Helper()
	var patterns []*regexp.Regexp
	for _, text := range texts {
		patterns = append(patterns, pattern(text))
	}
	return op.Expect(verb+strings.Join(texts, " | "), func(s console.Screen) bool {
		for _, p := range patterns {
			if p.MatchString(s.Text) != wanted {
				return false
			}
		}
		return true
	})
}

// SeeInOrder waits until the texts show, each on a line below the one before.
func (op *Operator) SeeInOrder(texts ...string) *Operator {
	op.t.Helper()
	var parts []string
	for _, text := range texts {
		parts = append(parts, pattern(text).String())
	}
	all := regexp.MustCompile(strings.Join(parts, `.*\n(?s:.*)`))
	return op.Expect("to see, in order, "+strings.Join(texts, " | "), func(s console.Screen) bool { return all.MatchString(s.Text) })
}

func (op *Operator) send(pause time.Duration, input string) *Operator {
	op.t.Helper()
	time.Sleep(time.Until(op.lastStep.Add(pause)))
	op.Until("the last key to take effect", func() bool { return !op.Shows("About to * esc cancels") })
	op.must(op.Send(input))
	op.lastStep = time.Now()
	return op
}

// Press taps keys by name, with a pause before each that could be taken for typing.
func (op *Operator) Press(keys ...string) *Operator {
	op.t.Helper()
	for _, name := range keys {
		pause := readingPause
		if strings.HasPrefix(console.Key(name), "\x1b[") || name == "tab" {
			pause = keyPause
		}
		op.send(pause, console.Key(name))
	}
	return op
}

// Rush sends each character so long after the last, whatever the screen shows.
func (op *Operator) Rush(gap time.Duration, input string) *Operator {
	op.t.Helper()
	for _, r := range input {
		time.Sleep(gap)
		op.must(op.Send(string(r)))
	}
	op.lastStep = time.Now()
	return op
}

// Answer reads the card for a moment, and then taps a key.
func (op *Operator) Answer(key string) *Operator {
	op.t.Helper()
	return op.send(readingPause, console.Key(key))
}

// Burst reads the card for a moment, and then sends keys all at once, as a
// terminal without bracketed paste would.
func (op *Operator) Burst(input string) *Operator {
	op.t.Helper()
	return op.send(readingPause, input)
}

// Type writes into the open field, and waits until the text stands there.
func (op *Operator) Type(text string) *Operator {
	op.t.Helper()
	return op.send(readingPause, text).See("› *" + text)
}

// Submit types text and presses Enter.
func (op *Operator) Submit(text string) *Operator {
	op.t.Helper()
	return op.Type(text).Press("enter")
}

// Point uses the mouse on the first place that shows a text.
func (op *Operator) Point(button console.Button, text string) *Operator {
	op.t.Helper()
	var before string
	op.Expect("a place with "+text, func(s console.Screen) (found bool) {
		before, _, found = strings.Cut(s.Text, text)
		return found
	})
	x, y := ansi.StringWidth(before[strings.LastIndexByte(before, '\n')+1:]), strings.Count(before, "\n")
	return op.send(keyPause, console.Mouse(button, x, y))
}

// ResizeTo changes the size of the window.
func (op *Operator) ResizeTo(width, height int) *Operator {
	op.t.Helper()
	op.must(op.Resize(width, height))
	return op
}

// Exits waits for the program to end with a status, which is -1 if it was killed.
func (op *Operator) Exits(status int) *Operator {
	op.t.Helper()
	select {
	case <-op.Exited():
	case <-time.After(patience):
		op.t.Fatal("the program did not end")
	}
	if got := op.ExitCode(); got != status {
		op.t.Fatalf("exit status %d, want %d", got, status)
	}
	return op
}

// Restored waits until the terminal is as a shell expects it.
func (op *Operator) Restored() *Operator {
	op.t.Helper()
	return op.Expect("the terminal to be restored", func(s console.Screen) bool {
		return !s.Alternate && !s.CursorHidden && !s.ReportsMouse() && !s.Modes[ansi.ModeBracketedPaste] && op.Cooked()
	})
}
