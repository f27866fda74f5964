package native

import (
	"os"
	"path/filepath"
	"strings"
)

// processes finds out which of Codex's processes runs which thread. It takes no
// lock, since that could make Codex's own attempt fail.
type processes struct {
	home *Home
	system
}

func (h *Home) newProcesses() *processes { return &processes{home: h} }

// holders returns the process of each open thread, or 0 where it is not known.
// Whoever runs a thread holds a lock on a file that is named for it.
func (p *processes) holders() map[string]int {
	folder := filepath.Join(p.home.dir, "thread-writer-locks")
	entries, err := os.ReadDir(folder)
	if err != nil {
		return p.writersBelow(p.home.sessions()) // only an older Codex has run here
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
	return p.lockHolders(locks)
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
	pid := int(number(dig(text, "pid")))
	for _, holder := range holders {
		if holder == pid {
			return pid
		}
	}
	return 0
}
