package watch

import (
	"sync"
	"time"

	"github.com/fanloft/fanloft/runner/store"
)

// ownSessions knows the sessions that fanloft's own runs have started or taken
// over. It is safe for concurrent use.
type ownSessions struct {
	runsDir string

	mu   sync.Mutex
	read time.Time
	runs map[string]string // by session
}

// runOf returns the id of the run that a session belongs to, or "". The runs are
// read again unless that was done after the session was found.
func (o *ownSessions) runOf(session string, found time.Time) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.runs == nil {
		o.runs = map[string]string{}
	}
	if o.runs[session] == "" && o.read.Before(found) && o.runsDir != "" {
		o.read = time.Now()
		entries, _ := store.List(o.runsDir) // a run that cannot be read hides nothing
		for _, entry := range entries {
			if summary, err := store.Summary(entry.Dir); err == nil {
				for _, id := range summary.Sessions {
					o.runs[id] = summary.ID
				}
			}
		}
	}
	return o.runs[session]
}
