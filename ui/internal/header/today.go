package header

import (
	"context"
	"iter"
	"time"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// SpentSince says what each run has spent since a time, by its id. It may read files.
type SpentSince func(ctx context.Context, since time.Time) map[string]state.Tally

// The files are read again after a pause; see [view.Throttle].
const leastPause, pauseFactor = 5 * time.Second, 100

// today adds up what has been spent since midnight. A run that started today has
// that in its summary. Only for one that started before must the files be read.
type today struct {
	spentSince SpentSince
	// overnight is the last reading, by run, and counts from midnight. covered is all
	// that those runs had spent by then: while it is the same, so is the reading.
	overnight map[string]state.Tally
	midnight  time.Time
	covered   int64
	reading   view.Throttle
}

// activeSince yields the summaries of the runs in which something has happened since then.
func activeSince(vc *view.Context, since time.Time) iter.Seq[*api.Summary] {
	return func(yield func(*api.Summary) bool) {
		for _, run := range vc.Runs {
			if active := !run.Summary.Updated.Before(since); active && !yield(run.Summary) || !active && run.Earlier {
				return
			}
		}
	}
}

func (t *today) total(vc *view.Context) (total state.Tally) {
	midnight := text.Midnight(time.Now())
	for summary := range activeSince(vc, midnight) {
		switch {
		case !summary.Started.Before(midnight):
			total = total.Plus(summary.Spent())
		case t.midnight.Equal(midnight):
			total = total.Plus(t.overnight[summary.ID])
		default:
			total.Gaps = true
		}
	}
	return total
}

func (t *today) update(vc *view.Context) view.Request {
	midnight, tokens := text.Midnight(time.Now()), int64(0)
	for summary := range activeSince(vc, midnight) {
		if summary.Started.Before(midnight) {
			tokens += summary.Tally.Usage.Total()
		}
	}
	if t.spentSince == nil || tokens == 0 || tokens == t.covered && t.midnight.Equal(midnight) {
		return nil
	} else if retry, ready := t.reading.Ready(); !ready {
		return retry
	}
	return t.reading.Start(leastPause, pauseFactor, func(ctx context.Context) func() {
		spent := t.spentSince(ctx, midnight)
		return func() { t.overnight, t.midnight, t.covered = spent, midnight, tokens }
	})
}
