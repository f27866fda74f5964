package runner

import (
	"fmt"
	"math"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

const never = time.Duration(math.MaxInt64)

// overslept is how late a timer must be to show that we were suspended. The
// silence was then ours, and is not held against the agent.
const overslept = 2 * time.Second

// watchClocks enforces the timeouts that are up, and returns when the next is.
func (a *attempt) watchClocks(wasDue time.Duration) (due time.Duration) {
	now, due := a.r.Now(), never
	if now-overslept > wasDue {
		a.awaited, a.lastSign = now, now
	}
	expired := func(since, limit time.Duration) bool {
		if limit > 0 && now-since < limit {
			due = min(due, now+min(limit-(now-since), time.Hour))
		}
		return limit > 0 && now-since >= limit
	}
	if a.PromptTimeout > 0 {
		for _, p := range a.openInOrder() {
			if expired(p.since, a.PromptTimeout) {
				reason := fmt.Sprintf("Nobody answered within %s.", a.PromptTimeout)
				a.r.settle(p, &journal.Settled{By: journal.ByTimeout, Answer: drivers.Answer{Outcome: drivers.Denied, Reason: reason}})
			}
		}
	}
	switch {
	case !a.ready && expired(a.awaited, a.StartTimeout):
		a.end(a.notReady())
	case len(a.open) == 0 && expired(a.lastSign, a.IdleTimeout):
		a.end(failed("the agent was idle for %s (idle_timeout)", a.IdleTimeout))
	}
	return due
}

func (a *attempt) notReady() *journal.CaseEnded {
	return failed("the agent was not ready within %s (start_timeout)", a.StartTimeout)
}

// abortAfter sets a limit, unless it is zero, that holds until lift is called.
func (a *attempt) abortAfter(limit time.Duration, ending *journal.CaseEnded) (lift func()) {
	if limit <= 0 {
		return func() {}
	}
	timer := time.AfterFunc(limit, func() {
		a.r.mu.Lock()
		defer a.r.mu.Unlock()
		if a.ending == nil {
			a.abort(ending)
		}
	})
	return func() { timer.Stop() }
}
