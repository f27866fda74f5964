package watch

import (
	"time"

	claude "github.com/fanloft/fanloft/drivers/claude/native"
	"github.com/fanloft/fanloft/runner/watch/hook"
)

// An agent's files, its report of what is open and its hooks do not change at the
// same moment. These say how long they may disagree before that means something.
const (
	// hookDelay is how long a hook may take to offer the request behind a dialog, and
	// a dialog to close after its hook has answered.
	hookDelay = time.Second
	// idleDelay is how long a session whose files are in the middle of a turn must say
	// that it is idle. Claude Code says so before it has written its last message, and
	// between a subagent's end and the turn that takes the result.
	idleDelay = 2 * time.Second
	// openDelay is how long after its files grow a session may be reported as open.
	openDelay = 5 * time.Second

	revisitEvery = 200 * time.Millisecond
)

// isEarly reports whether a delay is still running, and then has the session's
// summary made again soon.
func (s *source) isEarly(root *thread, began time.Time, delay time.Duration) bool {
	if since := time.Since(began); since < 0 || since >= delay {
		return false
	}
	if len(s.early) == 0 {
		s.revisit.Reset(revisitEvery)
	}
	s.early[root] = true
	return true
}

// hookMayCome reports whether it is too soon to say that no hook holds a dialog.
func (s *source) hookMayCome(root *thread, opened time.Time) bool {
	home, ok := s.agent.(claude.Home)
	if !ok || !s.isEarly(root, opened, hookDelay) && !s.isEarly(root, root.session.dialogFreed, hookDelay) {
		return false
	}
	_, open := hook.Screens(home, root.id)
	return open
}

// mayBeOpen reports whether it is too soon to say that a session has died, of which
// only its files are known.
func (s *source) mayBeOpen(root *thread, written time.Time) bool {
	return root.session.pid == 0 && written.After(root.session.closed) && s.isEarly(root, written, openDelay)
}
