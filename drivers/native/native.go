// Package native is the contract for agents whose sessions can be watched when
// people start them themselves. An [Agent] knows one vendor's files and live
// state. Indexing, journals, prices and settings belong to the caller.
//
// Fanloft does not own these sessions. An implementation never writes to, locks
// or deletes the agent's files, and sends nothing that the operator has not
// given. The formats are internal and change, so it skips what it does not know.
//
// Unlike package drivers, this one may change between releases.
package native

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/fanloft/fanloft/drivers"
)

// An Agent is one vendor's home folder. It is safe for concurrent use.
type Agent interface {
	// Name is that of its driver, which can resume its sessions.
	Name() string
	// Folder is the home folder.
	Folder() string

	// Files lists every file that may hold a part of a session. It reads none.
	Files() []File
	// Locate lists those of one open session without a look at the whole history,
	// and the folders in which they change or more appear. The folders need not exist.
	// For the zero Open, they are those in which a new session would appear.
	Locate(open Open) (files []File, folders []string)
	// Scan brings the digest of a file up to date, from its Offset on. It runs over
	// the whole history, so it decodes no more than it must.
	Scan(path string, digest *Digest) error
	// Read returns a reader for a session, at its beginning.
	Read(session string) Reader

	// Join reports all that is open, at once and again after each change, until ctx
	// is done. The first report is complete, with the requests that already wait,
	// since a command may take no other. Reports do not overlap, and are the
	// caller's to keep. While nothing changes, Join costs next to nothing.
	Join(ctx context.Context, report func([]Open))

	// Answer, Send and Interrupt act on what Join has reported, while it runs. Their
	// errors are in words for the operator. Answer returns [ErrSettled] if the
	// request no longer waits.
	Answer(ctx context.Context, request string, answer drivers.Answer) error
	Send(ctx context.Context, session, text string) error
	Interrupt(ctx context.Context, session string) error

	// Started reports whether a process descends from the agent of an open session.
	// Such a process may answer no prompt. It needs no Join, and connects to nothing.
	Started(pid int) bool

	// Check says what can be watched and answered on this machine.
	Check(ctx context.Context) []Finding
}

// A File is one of an agent's. A file that has shrunk is scanned afresh.
type File struct {
	Path     string
	Size     int64
	Modified time.Time
}

// A Finding is one line of a diagnosis.
type Finding struct {
	// Limited marks something that does not work, and Text then says what to do.
	Limited bool
	Text    string
}

// CheckSessions says whether the folder that holds an agent's sessions can be read.
func CheckSessions(folder string) Finding {
	switch _, err := os.ReadDir(folder); {
	case errors.Is(err, fs.ErrNotExist):
		return Finding{Text: "it has no sessions in " + folder + " yet"}
	case err != nil:
		return Finding{Limited: true, Text: fmt.Sprintf("its sessions cannot be read: %v", err)}
	}
	return Finding{Text: "its sessions are read from " + folder}
}
