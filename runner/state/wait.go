package state

import (
	"slices"
	"time"
)

// A Wait is a stretch of a run in which nothing happened for want of a person:
// a prompt was open, or no case was at work.
type Wait struct{ From, To time.Duration }

// shortestWait keeps the list short.
const shortestWait = 20 * time.Second

// Waits lists those up to now, in order. The last may still be going on.
func (r *Run) Waits(now time.Duration) []Wait {
	if now-r.Now < shortestWait || len(r.open) == 0 && r.atWork() {
		return r.waits
	}
	// A lone record, such as an alert, does not end a wait.
	if last := len(r.waits) - 1; last >= 0 && r.waits[last].To == r.Now {
		return append(r.waits[:last:last], Wait{r.waits[last].From, now})
	}
	return append(slices.Clip(r.waits), Wait{r.Now, now})
}

func (r *Run) atWork() bool {
	return r.Own.Main().openCalls > 0 || slices.ContainsFunc(r.Cases, func(c *Case) bool { return c.Status.Active() })
}
