// Package tty owns the terminal: its modes, the frames, the keys as they arrive,
// and the programs that borrow it. It draws only the lines that have changed,
// when it is told to, so an idle screen costs nothing.
package tty

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"golang.org/x/sys/unix"

	"github.com/fanloft/fanloft/ui/internal/text"
)

// The modes are the alternate screen, bracketed paste, reports of the focus, and
// no wrapping, so that a character of a disputed width spoils one line at most.
const (
	saveTitle    = "\x1b[22;2t"
	restoreTitle = "\x1b]2;\x1b\\\x1b[23;2t"
	enterScreen  = saveTitle + ansi.SetModeAltScreenSaveCursor + ansi.SetModeBracketedPaste + ansi.SetModeFocusEvent + ansi.ResetModeAutoWrap + ansi.HideCursor
	leaveScreen  = mouseOff + ansi.SetModeAutoWrap + ansi.ResetModeFocusEvent + ansi.ResetModeBracketedPaste + ansi.ResetModeAltScreenSaveCursor + ansi.ShowCursor + restoreTitle
	mouseOn      = ansi.SetModeMouseButtonEvent + ansi.SetModeMouseExtSgr
	mouseOff     = ansi.ResetModeMouseButtonEvent + ansi.ResetModeMouseExtSgr
	statusQuery  = "\x1b[5n"
)

// A Terminal belongs to the screen's goroutine, apart from [Terminal.Notify].
type Terminal struct {
	Keyboard Keyboard

	// Each write to a file is whole, so Notify cannot cut into a frame.
	out    *os.File
	cooked *term.State
	// shown is what the terminal has. It has nothing of ours while Width is 0.
	shown Frame
}

// A Frame is all that the terminal shows.
type Frame struct {
	// A [text.Caret] in one of the lines places the cursor.
	Lines         []string
	Width, Height int
	Title         string
	Mouse         bool
}

// New returns a terminal that is still as the shell left it.
func New(in, out *os.File) *Terminal { return &Terminal{Keyboard: Keyboard{File: in}, out: out} }

// Enter takes the terminal over.
func (t *Terminal) Enter() (err error) {
	if t.cooked, err = term.MakeRaw(t.Keyboard.Fd()); err != nil {
		return fmt.Errorf("cannot use the terminal: %w", err)
	}
	t.shown = Frame{}
	t.send(enterScreen)
	return nil
}

// Leave gives the terminal back. Nothing may be reading the keyboard.
func (t *Terminal) Leave() {
	if t.cooked != nil {
		t.Keyboard.awaitReceipts()
		t.send(leaveScreen)
		_ = term.Restore(t.Keyboard.Fd(), t.cooked) // it may have been closed
		t.cooked = nil
	}
}

// Name returns the name of the terminal's device as who(1) prints it, or "a screen".
func (t *Terminal) Name() string {
	own, _ := t.out.Stat()
	for _, pattern := range []string{"/dev/pts/[0-9]*", "/dev/ttys[0-9]*", "/dev/tty[0-9]*"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if device, err := os.Stat(path); err == nil && os.SameFile(own, device) {
				return strings.TrimPrefix(path, "/dev/")
			}
		}
	}
	return "a screen"
}

// Size returns the size of the window, or zeros.
func (t *Terminal) Size() tea.WindowSizeMsg {
	width, height, _ := term.GetSize(t.out.Fd())
	return tea.WindowSizeMsg{Width: width, Height: height}
}

// WatchSize reports the window's size now and whenever it changes, until ctx is done.
func (t *Terminal) WatchSize(ctx context.Context, report func(tea.Msg)) {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, unix.SIGWINCH)
	defer signal.Stop(resized)
	for {
		report(t.Size())
		select {
		case <-resized:
		case <-ctx.Done():
			return
		}
	}
}

// Lines returns the lines of the last frame.
func (t *Terminal) Lines() []string { return t.shown.Lines }

// Invalidate makes the next frame a whole one, as after a resize.
func (t *Terminal) Invalidate() { t.shown.Width = 0 }

// Draw writes what differs from the last frame, which may be nothing.
func (t *Terminal) Draw(f Frame) {
	var out strings.Builder
	if f.Title != t.shown.Title {
		out.WriteString(osc("2;" + f.Title))
	}
	if f.Mouse && !t.shown.Mouse {
		out.WriteString(mouseOn)
	} else if t.shown.Mouse && !f.Mouse {
		out.WriteString(mouseOff)
	}
	f.Lines = append(slices.Clip(f.Lines), make([]string, max(f.Height-len(f.Lines), 0))...)[:f.Height]
	if whole := f.Width != t.shown.Width || f.Height != t.shown.Height; whole || !slices.Equal(f.Lines, t.shown.Lines) {
		t.drawLines(&out, f, whole)
	}
	t.shown = f
	t.send(out.String())
}

func (t *Terminal) drawLines(out *strings.Builder, f Frame, whole bool) {
	out.WriteString(ansi.HideCursor)
	cursor := ""
	for y, line := range f.Lines {
		before, after, found := strings.Cut(line, text.Caret)
		if found {
			cursor = ansi.CursorPosition(text.Width(before)+1, y+1) + ansi.ShowCursor
		}
		if whole || line != t.shown.Lines[y] {
			out.WriteString(ansi.VerticalPositionAbsolute(y+1) + "\r" + before + after)
			// In the last column, this would erase the character there.
			if text.Width(before+after) < f.Width {
				out.WriteString(ansi.EraseLineRight)
			}
		}
	}
	out.WriteString(cursor)
}

// AskForReceipt has the terminal send a [Receipt] once it has shown what came before.
func (t *Terminal) AskForReceipt() {
	t.Keyboard.owed.Add(1)
	t.send(statusQuery)
}

// Copy asks the terminal to put text on the clipboard. It may ignore that, and does not say.
func (t *Terminal) Copy(content string) error {
	const limit = 512 << 10 // about the most that terminals take in one sequence
	if len(content) > limit {
		return errors.New("that is more than a terminal's clipboard takes; open it in the pager instead")
	}
	t.send(osc("52;c;" + base64.StdEncoding.EncodeToString([]byte(content))))
	return nil
}

func (t *Terminal) send(sequence string) {
	if sequence != "" {
		_, _ = t.out.WriteString(sequence) // a terminal that has gone sends SIGHUP
	}
}

func osc(command string) string { return "\x1b]" + command + "\x1b\\" }
