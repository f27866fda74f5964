package workspace

import (
	"errors"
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

// shared counts the caller among the users of a folder, who do not wait for each
// other. The last of them to release it runs cleanUp, while newcomers wait.
func shared(dir string, cleanUp func()) (release func()) {
	folder, err := os.Open(dir)
	if err != nil {
		return func() {} // whatever uses the folder reports that
	}
	lock := func(how int) error { return syscall.Flock(int(folder.Fd()), how) }
	_ = lock(syscall.LOCK_SH) // where folders cannot be locked, each user takes itself for the last
	return func() {
		defer folder.Close()
		_ = lock(syscall.LOCK_UN)
		if !errors.Is(lock(syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
			cleanUp()
		}
	}
}
