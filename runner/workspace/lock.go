package workspace

import (
	"os"
	"sync"
	"syscall"
)

// lockWaiters lets cases wait for the file lock below without a thread each.
var lockWaiters sync.Mutex

// exclusively runs change while no other fanloft does so for that folder. Git
// fails on a worktree that another git has half made or half removed.
func exclusively(dir string, change func() error) error {
	lockWaiters.Lock()
	defer lockWaiters.Unlock()
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	// Some network file systems cannot lock a folder. There the mutex must do.
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX)
	return change()
}
