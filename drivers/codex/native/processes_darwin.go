package native

import (
	"bytes"
	"context"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// system asks the kernel whether a lock is held, and lsof by whom.
type system struct {
	// known saves running lsof again while a lock stays held by a live process.
	known map[string]int
}

func (s *system) lockHolders(locks map[string]string) map[string]int {
	holders := map[string]int{}
	for thread, path := range locks {
		if !isLocked(path) {
			continue
		}
		pid, known := s.known[thread]
		if !known || pid != 0 && unix.Kill(pid, 0) != nil {
			output, _ := exec.CommandContext(context.Background(), "/usr/sbin/lsof", "-t", "-a", "-c", "codex", path).Output()
			pid = int(number(bytes.TrimSpace(output)))
		}
		holders[thread] = pid
	}
	s.known = holders
	return holders
}

// isLocked takes no lock. Here, unlike on Linux, F_GETLK also sees those of flock.
func isLocked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_RDLCK}
	return unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
}

// Only lsof could tell these two, and it is too slow to run over all processes.
func (*system) writersBelow(string) map[string]int { return nil }
func (*system) terminals() map[string][]int        { return nil }
