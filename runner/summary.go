package runner

import (
	"context"
	"time"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
)

// reportGap is the least time between two reports to one watcher, so that a
// burst of events costs one.
const reportGap = 25 * time.Millisecond

// Summary implements [api.Run]. It flushes the journal, for readers elsewhere.
func (r *Runner) Summary() *api.Summary {
	r.mu.Lock()
	summary := api.Summarize(r.state)
	summary.Dir, summary.Live, summary.Owned, summary.Closing = r.dir, !r.closed, r.owned && !r.closed, r.closing && !r.closed
	r.mu.Unlock()
	summary.ReportsDue = r.options.ReportsDue
	r.journal.Flush()
	if err := r.journal.Err(); err != nil {
		summary.RecordingErr = err.Error()
	}
	return summary
}

// Journal implements [api.Run]. It can be read until Close, also if the disk has failed.
func (r *Runner) Journal(context.Context) (journal.Reader, error) { return r.journal.Reader, nil }

// Unsaved returns what is left of the records that the disk has failed, also after Close.
func (r *Runner) Unsaved() journal.Tail { return r.journal.Unsaved() }

// Watch implements [api.Source], for any number of watchers.
func (r *Runner) Watch(ctx context.Context, report func(api.Run)) {
	for {
		changed, rested := r.nextChange(), time.After(reportGap)
		report(r)
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
		select {
		case <-rested:
		case <-ctx.Done():
			return
		}
	}
}

func (r *Runner) nextChange() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return r.changed
}

// announce wakes the watchers. It needs the lock.
func (r *Runner) announce() {
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}
