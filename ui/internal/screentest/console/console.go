// Package console runs a program in a pseudo-terminal, on an emulated screen.
// It knows nothing of tests, so a benchmark tool can use it too.
package console

import (
	"bytes"
	"encoding/base64"
	"errors"
	"image"
	"io"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync"
	"syscall"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// Options describe the terminal.
type Options struct {
	Width, Height int
	// A Silent terminal answers no queries.
	Silent bool
	// TypeAhead waits in the terminal when the program starts.
	TypeAhead string
	// Tap, if set, is given all that the program writes.
	Tap io.Writer
}

// A Screen is the terminal at one moment.
type Screen struct {
	Text  string
	Title string

	Alternate, CursorHidden bool
	Cursor                  image.Point
	// Modes has those that the program has switched on.
	Modes map[ansi.Mode]bool

	Bells int
	// Notifications came by OSC 9, and what was Copied by OSC 52.
	Notifications, Copied []string
}

// ReportsMouse tells whether the program, not the terminal, has the mouse.
func (s Screen) ReportsMouse() bool { return s.Modes[ansi.ModeMouseButtonEvent] }

// A Console is a running program and its terminal. It is safe for concurrent use.
type Console struct {
	cmd     *exec.Cmd
	pty     *os.File
	cooked  *term.State
	changed chan struct{}
	exited  chan struct{}
	drained chan struct{}
	replies sync.WaitGroup

	mu       sync.Mutex
	emulator *vt.Emulator
	screen   Screen
	stale    bool
}

// Start runs cmd as the leader of a new session.
func Start(cmd *exec.Cmd, o Options) (*Console, error) {
	stopInheritingIgnoredSignals()
	master, slave, err := openPty()
	if err != nil {
		return nil, err
	}
	defer slave.Close()
	c := &Console{
		cmd: cmd, pty: master, emulator: vt.NewEmulator(o.Width, o.Height), screen: Screen{Modes: map[ansi.Mode]bool{}},
		changed: make(chan struct{}, 1), exited: make(chan struct{}), drained: make(chan struct{}),
	}
	c.listen()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	c.cooked, err = term.GetState(master.Fd())
	if err = errors.Join(err, c.Resize(o.Width, o.Height), c.Send(o.TypeAhead)); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		master.Close()
		return nil, err
	}
	go func() {
		defer close(c.exited)
		_ = cmd.Wait() // Exited and ExitCode tell
	}()
	go c.show(o.Tap)
	// The emulator blocks on a query until its reply is read.
	c.replies.Go(func() {
		if !o.Silent {
			_, _ = io.Copy(master, c.emulator)
		}
		_, _ = io.Copy(io.Discard, c.emulator)
	})
	return c, nil
}

// openPty returns a master that can be closed while it is being read.
func openPty() (master, slave *os.File, err error) {
	blocking, slave, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer blocking.Close()
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Dup(int(blocking.Fd()))
	if err != nil {
		slave.Close()
		return nil, nil, err
	}
	syscall.CloseOnExec(fd)
	_ = syscall.SetNonblock(fd, true) // it is open
	return os.NewFile(uintptr(fd), blocking.Name()), slave, nil
}

func (c *Console) listen() {
	s := &c.screen
	c.emulator.SetCallbacks(vt.Callbacks{
		Bell:        func() { s.Bells++ },
		Title:       func(title string) { s.Title = title },
		EnableMode:  func(mode ansi.Mode) { s.Modes[mode] = true },
		DisableMode: func(mode ansi.Mode) { delete(s.Modes, mode) },
	})
	c.emulator.RegisterOscHandler(9, func(data []byte) bool {
		s.Notifications = append(s.Notifications, string(bytes.TrimPrefix(data, []byte("9;"))))
		return true
	})
	c.emulator.RegisterOscHandler(52, func(data []byte) bool {
		content, _ := base64.StdEncoding.DecodeString(string(data[bytes.LastIndexByte(data, ';')+1:]))
		s.Copied = append(s.Copied, string(content))
		return true
	})
}

func (c *Console) show(tap io.Writer) {
	defer close(c.drained)
	buffer := make([]byte, 64<<10)
	for {
		n, err := c.pty.Read(buffer)
		if err != nil {
			return
		}
		if tap != nil {
			_, _ = tap.Write(buffer[:n])
		}
		c.mu.Lock()
		_, _ = c.emulator.Write(buffer[:n])
		c.stale = true
		c.mu.Unlock()
		select {
		case c.changed <- struct{}{}:
		default:
		}
	}
}

// Screen returns what shows now.
func (c *Console) Screen() Screen {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stale {
		c.screen.Text, c.stale = c.emulator.String(), false
	}
	s := c.screen
	s.Alternate, s.CursorHidden = c.emulator.IsAltScreen(), c.emulator.CursorHidden()
	s.Cursor = c.emulator.CursorPosition()
	s.Modes, s.Notifications, s.Copied = maps.Clone(s.Modes), slices.Clip(s.Notifications), slices.Clip(s.Copied)
	return s
}

// Styled returns what shows now, with the sequences for its colours.
func (c *Console) Styled() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.emulator.Render()
}

// Changed holds a token whenever the program has written since one was taken.
func (c *Console) Changed() <-chan struct{} { return c.changed }

// Send gives the program input, in one write.
func (c *Console) Send(input string) error {
	_, err := c.pty.WriteString(input)
	return err
}

// Resize changes the size of the window.
func (c *Console) Resize(width, height int) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.emulator.Resize(width, height)
	c.stale = true
	return pty.Setsize(c.pty, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
}

// Cooked reports whether the line settings are as they were at the start.
func (c *Console) Cooked() bool {
	now, err := term.GetState(c.pty.Fd())
	return err == nil && *now == *c.cooked
}

// Process is the program.
func (c *Console) Process() *os.Process { return c.cmd.Process }

// Exited is closed once the program has ended.
func (c *Console) Exited() <-chan struct{} { return c.exited }

// ExitCode waits for the program to end. It is -1 if a signal killed it.
func (c *Console) ExitCode() int {
	<-c.exited
	return c.cmd.ProcessState.ExitCode()
}

// HangUp closes the terminal, as closing its window does.
func (c *Console) HangUp() {
	c.pty.Close()
	<-c.drained
}

// Close kills the program if it still runs, and frees the terminal.
func (c *Console) Close() {
	_ = c.cmd.Process.Kill()
	<-c.exited
	c.HangUp()
	// Closing the emulator itself would race with its reader.
	c.emulator.InputPipe().(io.Closer).Close()
	c.replies.Wait()
}

// stopInheritingIgnoredSignals lets programs hear a hang-up even under nohup. A
// signal that is ignored stays so in a child, and one that is caught does not.
var stopInheritingIgnoredSignals = sync.OnceFunc(func() {
	for _, s := range []os.Signal{syscall.SIGHUP, syscall.SIGINT} {
		if signal.Ignored(s) {
			signal.Notify(make(chan os.Signal, 1), s)
		}
	}
})
