// Package proc is what fanloft needs to know of its own processes and their
// relatives on this machine. It is not a stable API.
package proc

import (
	"os"
	"os/exec"

	"github.com/fanloft/fanloft/drivers/internal/proctree"
)

// ownImage is how Linux names the running program, whatever has become of its file.
const ownImage = "/proc/self/exe"

// Self runs our own program with args. On Linux that is the very one that
// is running, even if an upgrade has replaced or deleted it. The new process
// should call [SetName], or it is listed as "exe".
func Self(args ...string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, args...)
	if _, err := os.Stat(ownImage); err == nil {
		cmd.Path = ownImage
	}
	return cmd, nil
}

// SetName sets the name under which top and killall know us, on Linux.
func SetName(name string) {
	if file, err := os.OpenFile("/proc/self/comm", os.O_WRONLY, 0); err == nil {
		_, _ = file.WriteString(name) // any name will do
		file.Close()
	}
}

// StartedByAgent reports whether a process descends from one that any fanloft
// started on a local host, other than as a command of the user's own.
func StartedByAgent(pid int) bool { return proctree.InAgentTree(pid) }

// Terminate sends SIGTERM to a local process and its descendants. It is for one
// that shares the caller's terminal and process group, and so has no host.
func Terminate(pid int) { proctree.Terminate(pid) }

// Alive reports whether a process is there, and has not exited.
func Alive(pid int) bool {
	_, alive := proctree.Started(pid)
	return alive
}
