package native

import (
	"fmt"
	"os"
	"strings"

	"github.com/fanloft/fanloft/drivers/internal/proctree"
)

// A Terminal is where a process runs, as far as that can be told.
type Terminal struct {
	// Pane is one of the tmux server whose socket is Server.
	Server, Pane string
	// Device is known only on Linux. Program is the terminal's own name for itself.
	Device, Program string
	PID             int
}

// TerminalOf looks at a process.
func TerminalOf(pid int) Terminal {
	t := Terminal{PID: pid, Program: proctree.Getenv(pid, "TERM_PROGRAM")}
	if t.Server, _, _ = strings.Cut(proctree.Getenv(pid, "TMUX"), ","); t.Server != "" {
		t.Pane = proctree.Getenv(pid, "TMUX_PANE")
	}
	if device, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/0", pid)); strings.HasPrefix(device, "/dev/pts/") || strings.HasPrefix(device, "/dev/tty") {
		t.Device = device
	}
	return t
}

// String completes "it runs in".
func (t Terminal) String() string {
	switch {
	case t.Pane != "":
		return "tmux pane " + t.Pane
	case t.Device != "" && t.Program != "":
		return fmt.Sprintf("%s, on %s (process %d)", t.Program, t.Device, t.PID)
	case t.Device != "":
		return fmt.Sprintf("the terminal %s (process %d)", t.Device, t.PID)
	case t.Program != "":
		return fmt.Sprintf("%s (process %d)", t.Program, t.PID)
	}
	return fmt.Sprintf("process %d", t.PID)
}
