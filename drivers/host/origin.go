package host

import (
	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/proctree"
)

// StartedByAgent reports whether a process descends from one that any fanloft
// started on a local host, other than through [Watchdog.Operator].
func StartedByAgent(pid int) bool { return proctree.InAgentTree(pid) }

// Terminate sends SIGTERM to a local process and its descendants. It is for one
// that shares the caller's terminal and process group, and so has no host.
func Terminate(pid int) { proctree.Terminate(pid) }

// Operator is [Watchdog.Local] for the user's own commands.
func (w *Watchdog) Operator(env []string) drivers.Host {
	return &local{env: env, table: w.table, watchdog: w, operator: true}
}
