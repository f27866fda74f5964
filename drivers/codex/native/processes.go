package native

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/fanloft/fanloft/drivers/internal/proctree"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// holders returns the process of each open thread, or 0 where it is not known.
// Whoever runs a thread holds a lock on a file that is named for it. We never try
// that lock, since that could make Codex's own attempt fail.
func (h *Home) holders(sys *system) map[string]int {
	folder := filepath.Join(h.dir, "thread-writer-locks")
	entries, err := os.ReadDir(folder)
	if err != nil {
		return sys.writersBelow(h.sessions()) // only an older Codex has run here
	}
	locks := map[string]string{}
	for _, entry := range entries {
		if id, isLock := strings.CutSuffix(entry.Name(), ".lock"); isLock && entry.Type().IsRegular() && !strings.HasPrefix(id, ".") {
			locks[id] = filepath.Join(folder, entry.Name())
		}
	}
	if len(locks) == 0 {
		return nil
	}
	return sys.lockHolders(locks)
}

// Started also knows a command that has left its parent, by the variable that Codex gives it.
func (h *Home) Started(pid int) bool {
	var roots []int
	var marks []string
	for thread, holder := range h.holders(&system{}) {
		if marks = append(marks, "CODEX_THREAD_ID="+thread); holder != 0 {
			roots = append(roots, holder)
		}
	}
	return proctree.Descends(pid, roots, marks)
}

func (h *Home) socket() string {
	return filepath.Join(h.dir, "app-server-control", "app-server-control.sock")
}

// daemonInUse returns the daemon's pid once it runs a thread, and else 0. Before
// that we could be its first client, whose name it gives to all its sessions.
func (h *Home) daemonInUse(holders map[string]int) int {
	if len(holders) == 0 {
		return 0
	}
	text, _ := os.ReadFile(filepath.Join(h.dir, "app-server-daemon", "daemon.pid"))
	pid := int(number(jsonx.Member(text, "pid")))
	for _, holder := range holders {
		if holder == pid {
			return pid
		}
	}
	return 0
}
