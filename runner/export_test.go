package runner

import (
	"io"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

var (
	LogLimit   = &logLimit
	View       = (*Runner).view
	NextChange = (*Runner).nextChange
)

func (r *Runner) view(look func(*state.Run)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	look(r.state)
}

// OnJournalRead calls look, with whether the lock is taken, whenever the runner reads its journal.
func (r *Runner) OnJournalRead(look func(locked bool)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.journal.Reader = journal.Reader{}.ContinuedBy(spyingReader{r, r.journal.Reader, look})
}

type spyingReader struct {
	r       *Runner
	records io.ReaderAt
	look    func(locked bool)
}

func (s spyingReader) ReadAt(buffer []byte, offset int64) (int, error) {
	free := s.r.mu.TryLock()
	if s.look(!free); free {
		s.r.mu.Unlock()
	}
	return s.records.ReadAt(buffer, offset)
}
