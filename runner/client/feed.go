package client

import (
	"context"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/internal/chans"
	"github.com/fanloft/fanloft/runner/journal"
)

// batchSize is about as many records as are applied in a millisecond.
const batchSize = 1000

// A feed reads and decodes a journal in the background.
type feed struct {
	batches chan batch
	// grown holds a token when the run's summary has changed.
	grown, changed chan struct{}
	stop           context.CancelFunc
}

// A batch is the next records of a journal, or why there are none.
type batch struct {
	reader  journal.Reader
	records []journal.Record
	// last is set at the journal's end, and live if more may yet be written.
	last, live bool
	err        error
}

func (f *feed) follow(ctx context.Context, run api.Run) {
	reader, err := run.Journal(ctx)
	if err != nil {
		f.send(ctx, batch{err: err})
		return
	}
	for offset := int64(0); ; {
		// Asked first, so that a run which was found dead is read to its true end.
		next := batch{reader: reader, live: run.Summary().Live}
		for record := range reader.Skim(offset) {
			if next.records, offset = append(next.records, record), record.Next; len(next.records) == batchSize {
				if !f.send(ctx, next) {
					return
				}
				next.records = make([]journal.Record, 0, batchSize)
			}
		}
		next.last = true
		f.send(ctx, next)
		select {
		case <-f.grown:
		case <-ctx.Done():
			return
		}
	}
}

func (f *feed) send(ctx context.Context, b batch) bool {
	select {
	case f.batches <- b:
		chans.Signal(f.changed)
		return true
	case <-ctx.Done():
		return false
	}
}
