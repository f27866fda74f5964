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
	width, height = 124, 30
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
	op.await("4 need you", func() {})
	op.shoot("monitor")
	op.await("wants to edit", op.answer)
	op.shoot("diff-card")
	op.await("4 done", op.answer)
	op.press("t")
	op.resize(width, 20)
	op.shoot("timeline")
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
		op.press("2")
		op.press("enter")
	} else {
		op.press("y")
	}
}

func (op *operator) press(key string) {
	if op.err == nil {
		op.err = op.Send(console.Key(key))
		time.Sleep(readingTime / 4)
	}
}

func (op *operator) resize(w, h int) {
	if op.err == nil {
		op.err = op.Resize(w, h)
		time.Sleep(readingTime)
	}
}

func (op *operator) shoot(name string) {
	if op.err == nil {
		op.err = os.WriteFile(filepath.Join("docs", "images", name+".svg"), picture(op.Styled(), width), 0o644)
	}
}
