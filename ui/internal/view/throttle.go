package view

import (
	"context"
	"time"
)

// A Throttle spaces out slow work that a view repeats in the background, so that
// it takes only a small share of the time however slow it is.
type Throttle struct {
	running   bool
	notBefore time.Time
}

// Ready reports whether the work may start. If not, retry is to be returned in its place.
func (t *Throttle) Ready() (retry Request, ready bool) {
	if wait := time.Until(t.notBefore); !t.running && wait > 0 {
		return Wake(wait), false
	}
	return nil, !t.running
}

// SkipPause lets the work start as soon as the last has ended.
func (t *Throttle) SkipPause() { t.notBefore = time.Time{} }

// Start does work in the background, and then calls what that returns on the screen's
// goroutine. A pause follows of factor times what the work took, or of least if that is more.
func (t *Throttle) Start(least time.Duration, factor int, work func(context.Context) (finish func())) Request {
	t.running = true
	return Background(func(ctx context.Context) Step {
		started := time.Now()
		finish := work(ctx)
		notBefore := time.Now().Add(max(least, time.Duration(factor)*time.Since(started)))
		return func(*Context) Request {
			t.running, t.notBefore = false, notBefore
			finish()
			return nil
		}
	})
}
