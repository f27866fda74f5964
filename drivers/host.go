package drivers

import (
	"context"
	"fmt"
	"io"
	"time"
)

// A Host is a place where processes run. Drivers start everything through it
// and touch no files themselves, so that each works on every host.
type Host interface {
	// Start launches a command. The context bounds the launch alone. The
	// error of a missing program matches [os/exec.ErrNotFound]; a host that
	// only learns of that later reports exit code 127.
	Start(ctx context.Context, command Command) (Process, error)
}

// A Command is a program to run. No shell reads any part of it.
type Command struct {
	Program string
	Args    []string
	Dir     string
	// Env holds NAME=value pairs, on top of the host's own. Later ones win.
	Env []string

	// Listens names loopback ports that the program opens and the driver
	// connects to, and Dials those that it is the other way round for. A
	// host forwards each under the same number, or refuses the command.
	Listens []int
	Dials   []int
}

// A Process is a running command together with all that it starts.
type Process interface {
	Stdin() io.WriteCloser
	// Stdout and Stderr must be read to their end, which comes soon after
	// the command exits even if a descendant holds them open.
	Stdout() io.Reader
	Stderr() io.Reader

	// Wait returns once the command has exited and no descendant is left.
	Wait() Exit
	// Stop asks the command to end, kills whatever is left after grace, and
	// waits like Wait. Both may be called at any time and more than once.
	Stop(grace time.Duration)
}

// Exit is how a process ended.
type Exit struct {
	// Code is -1 unless the command exited by itself.
	Code   int
	Signal string
	// Lost says why the host lost sight of the process, if it did.
	Lost error
}

// Success reports whether the command exited with code 0.
func (e Exit) Success() bool { return e.Code == 0 && e.Signal == "" && e.Lost == nil }

func (e Exit) String() string {
	switch {
	case e.Lost != nil:
		return "connection lost: " + e.Lost.Error()
	case e.Signal != "":
		return "killed by " + e.Signal
	default:
		return fmt.Sprintf("exit code %d", e.Code)
	}
}
