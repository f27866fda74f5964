// Screenshots plays the demo in the real binary, and draws the pictures in
// docs/images from its screen. Run it from the top of the checkout:
//
//	go run ./ui/internal/screenshots
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/fanloft/fanloft/ui/internal/screentest/console"
)

const (
	width, height = 132, 36
	// readingTime is how long the operator in the pictures looks at a card.
	readingTime = 1200 * time.Millisecond
	patience    = time.Minute
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	scratch, err := os.MkdirTemp("", "fanloft-screenshots-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	binary := filepath.Join(scratch, "fanloft")
	if output, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	demo := exec.Command(binary, "demo", "--theme", "dark")
	demo.Env = []string{"TERM=xterm-256color", "COLORTERM=truecolor", "HOME=" + scratch, "TMPDIR=" + scratch, "PATH=" + os.Getenv("PATH")}
	terminal, err := console.Start(demo, console.Options{Width: width, Height: height})
	if err != nil {
		return err
	}
	defer terminal.Close()

	op := operator{Console: terminal}
	op.await("5 need you", func() {})
	op.press("G", "k", "k")
	op.shoot("session", 32)
	op.press("g", "j", "j", "j", "j", "j", "j", "j", "|") // to the agent that has each package reviewed
	op.shoot("tiles", 20)
	op.press("esc", "G", "k", "k", "k", "m")
	op.send("Yes, go ahead")
	op.await("6 need you", func() {})
	op.press("esc", "[")
	op.shoot("monitor", 40)
	op.press("g")
	op.await("wants to edit retry.go", op.answer)
	op.shoot("diff-card", 38)
	op.await("4 done", op.answer)
	op.press("G", "k", "k", "k")
	op.await("The race is gone", op.answer)
	op.press("m", "/")
	op.shoot("reply", 32)
	op.press("ctrl+c", "esc", "d", ";")
	op.shoot("review", 28)
	op.press("esc", "g", "t")
	op.shoot("timeline", 22)
	op.press("q")
	return op.err
}

// An operator does nothing more once a step has failed.
type operator struct {
	*console.Console
	err error
}

func (op *operator) shows(text string) bool { return strings.Contains(op.Screen().Text, text) }

// await does something again and again until the screen shows a text.
func (op *operator) await(text string, meanwhile func()) {
	for deadline := time.Now().Add(patience); op.err == nil; meanwhile() {
		time.Sleep(readingTime)
		if op.shows(text) {
			return
		} else if time.Now().After(deadline) {
			op.err = fmt.Errorf("the screen never showed %q:\n%s", text, op.Screen().Text)
		}
	}
}

func (op *operator) answer() {
	if op.shows("type an answer") {
		op.press("2", "enter")
	} else if op.shows("y approve") {
		op.press("y")
	}
}

// press takes its time, so that no key is taken for a stray one.
func (op *operator) press(keys ...string) {
	for _, key := range keys {
		op.input(console.Key(key))
	}
}

func (op *operator) send(message string) {
	op.input(message)
	op.press("enter")
}

func (op *operator) input(text string) {
	if op.err == nil {
		op.err = op.Send(text)
		time.Sleep(readingTime / 2)
	}
}

func (op *operator) resize(rows int) {
	if op.err == nil {
		op.err = op.Resize(width, rows)
		time.Sleep(readingTime)
	}
}

func (op *operator) shoot(name string, rows int) {
	if op.resize(rows); op.err == nil {
		op.err = os.WriteFile(filepath.Join("docs", "images", name+".svg"), picture(op.Styled(), width), 0o644)
	}
	op.resize(height)
}
