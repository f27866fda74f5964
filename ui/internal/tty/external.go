package tty

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"golang.org/x/sys/unix"

	"github.com/fanloft/fanloft/ui/internal/text"
)

// programs counts the external programs that have the process's terminal. Each counts for
// signalLag after its end, since a Ctrl+C that ended it reaches us a little later.
var programs atomic.Int32

const signalLag = 500 * time.Millisecond

// ProgramRunning reports whether a pager or an editor has the terminal.
func ProgramRunning() bool { return programs.Load() > 0 }

func countProgram() (done func()) {
	programs.Add(1)
	return func() { time.AfterFunc(signalLag, func() { programs.Add(-1) }) }
}

// Editor returns the shell line of the user's editor.
func Editor() string { return cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi") }

// Pager returns the shell line of the user's pager.
func Pager() string { return cmp.Or(os.Getenv("PAGER"), "less") }

// Open runs a program on a temporary file with that content. done is given what
// the file then holds.
func (t *Terminal) Open(ctx context.Context, program, content string, done func(after string, err error) tea.Msg) tea.Cmd {
	var after []byte
	return t.release(func() error {
		file, err := os.CreateTemp("", "fanloft-*.txt")
		if err != nil {
			return err
		}
		defer os.Remove(file.Name())
		_, err = file.WriteString(content)
		if err = cmp.Or(err, file.Close()); err == nil {
			err = t.run(ctx, program, file.Name())
		}
		if err == nil {
			after, err = os.ReadFile(file.Name())
		}
		return err
	}, func(err error) tea.Msg { return done(string(after), err) })
}

// EditFile runs the user's editor on a file, whose path is absolute, at a line.
func (t *Terminal) EditFile(ctx context.Context, path string, line int, done func(error) tea.Msg) tea.Cmd {
	return t.release(func() error { return t.run(ctx, Editor(), atLine(Editor(), path, line)...) }, done)
}

// atLine returns the arguments with which an editor opens a file at a line.
func atLine(editor, path string, line int) []string {
	number := strconv.Itoa(line)
	for word := range strings.FieldsSeq(editor) {
		switch filepath.Base(strings.Trim(word, `"'`)) {
		case "vi": // that of BusyBox takes +LINE for the name of a file
			return []string{"-c", number, path}
		case "code", "code-insiders", "codium", "cursor", "windsurf":
			return []string{"--goto", path + ":" + number}
		case "subl", "zed", "hx", "helix":
			return []string{path + ":" + number}
		case "idea", "goland", "pycharm", "webstorm", "kate", "mate", "xed":
			return []string{"--line", number, path}
		}
	}
	return []string{"+" + number, path}
}

// Foreground gives run the terminal. If that fails, it waits for Enter, since
// the screen would hide what has been printed.
func (t *Terminal) Foreground(
	ctx context.Context, run func(context.Context, io.Reader, io.Writer, io.Writer) (string, error), done func(outcome string, err error) tea.Msg,
) tea.Cmd {
	var outcome string
	return t.release(func() (err error) {
		defer countProgram()()
		if outcome, err = run(ctx, t.Keyboard.File, t.out, t.out); err != nil && ctx.Err() == nil {
			fmt.Fprintf(t.out, "\n%s\nPress Enter to go back to fanloft. ", text.Sentence(text.Line(err.Error())))
			t.Keyboard.awaitLine(ctx)
		}
		return err
	}, func(err error) tea.Msg { return done(outcome, err) })
}

// run starts a shell line with arguments that no shell reads.
func (t *Terminal) run(ctx context.Context, program string, args ...string) error {
	// A shell in between would take the signals that are meant for the program.
	line := "exec env " + program
	if strings.ContainsAny(program, ";&|") {
		line = "trap : INT; " + program
	}
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", line + ` "$@"`, "sh"}, args...)...)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(unix.SIGTERM) }, time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = t.Keyboard.File, t.out, os.Stderr
	defer countProgram()()
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", program, err)
	}
	return nil
}

// CanSuspend reports whether there is a shell with job control. Without one, no
// signal would stop fanloft or continue it.
func CanSuspend() bool {
	session, _ := unix.Getsid(0)
	return session != unix.Getpgrp()
}

// Suspend stops the process until the shell continues it.
func (t *Terminal) Suspend(done func(error) tea.Msg) tea.Cmd {
	return t.release(func() error {
		continued := make(chan os.Signal, 1)
		signal.Notify(continued, unix.SIGCONT)
		defer signal.Stop(continued)
		if err := unix.Kill(0, unix.SIGTSTP); err != nil {
			return err
		}
		<-continued
		return nil
	}, done)
}

// release gives the terminal up while use runs. Bubble Tea stops reading keys
// and handles no message until then.
func (t *Terminal) release(use func() error, done func(error) tea.Msg) tea.Cmd {
	return tea.Exec(execFunc(func() error {
		t.Leave()
		return errors.Join(use(), t.Enter())
	}), done)
}

// An execFunc is a [tea.ExecCommand] that has its own input and output.
type execFunc func() error

func (f execFunc) Run() error        { return f() }
func (execFunc) SetStdin(io.Reader)  {}
func (execFunc) SetStdout(io.Writer) {}
func (execFunc) SetStderr(io.Writer) {}
