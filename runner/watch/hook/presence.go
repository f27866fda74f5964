package hook

import (
	"os"
	"path/filepath"
	"syscall"
	"time"

	claude "github.com/fanloft/fanloft/drivers/claude/native"
	"github.com/fanloft/fanloft/runner/socket"
)

// A Presence tells hooks that a screen is open. Screens share a lock on one file,
// which ends with them however they end. Its time is when one was last used.
type Presence struct{ file *os.File }

// AllSessions stands for a session's id, on a screen that shows them all.
const AllSessions = ""

func presencePath(home claude.Home, session string) (string, error) {
	dir, err := socket.Dir()
	return filepath.Join(dir, append(nameOf(home), session).Prefix()+"screens"), err
}

// Attend makes the hooks of a session hold their requests, until Close.
func Attend(home claude.Home, session string) (*Presence, error) {
	path, err := presencePath(home, session)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_SH); err != nil {
		file.Close()
		return nil, err
	}
	return &Presence{file}, nil
}

// SetUsed records when someone last used a screen. If that fails, hooks pass sooner.
func (p *Presence) SetUsed(at time.Time) { _ = os.Chtimes(p.file.Name(), at, at) }

// Close ends it.
func (p *Presence) Close() { p.file.Close() }

// Screens reports whether any shows a session, and when one was last used.
func Screens(home claude.Home, session string) (used time.Time, open bool) {
	used, open = lastUse(home, AllSessions)
	if own, ok := lastUse(home, session); ok && own.After(used) {
		return own, true
	}
	return used, open
}

func lastUse(home claude.Home, session string) (used time.Time, open bool) {
	path, err := presencePath(home, session)
	if err != nil {
		return used, false
	}
	file, err := os.Open(path)
	if err != nil {
		return used, false
	}
	defer file.Close()
	// The first fails for a screen, or for another hook that is making this test.
	// The second fails only for that hook, and then there is no screen.
	fd := int(file.Fd())
	if syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB) == nil || syscall.Flock(fd, syscall.LOCK_SH|syscall.LOCK_NB) != nil {
		return used, false
	}
	info, err := file.Stat()
	if err != nil {
		return used, false
	}
	return info.ModTime(), true
}
