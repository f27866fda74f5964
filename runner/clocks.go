package runner

import (
	"fmt"
	"math"
	"time"

	"github.com/fanloft/fanloft/runner/journal"
)

const (
	never = time.Duration(math.MaxInt64)
	// suspended is how late a timer must be to show that we were suspended. The
	// silence was then ours, and is not held against the agent.
	suspended = 2 * time.Second
	// unattendedCallTimeout is the default of call_timeout without an operator.
	unattendedCallTimeout = time.Hour
	// idleRelease is how long a conversation's agent stays open with nothing to do.
	idleRelease = 30 * time.Minute
)

// watchClocks enforces the timeouts that are up, and returns when the next is.
func (a *attempt) watchClocks(wasDue time.Duration) (due time.Duration) {
	now, due := a.r.uptime(), never
	if now-suspended > wasDue {
		a.awaited, a.lastActive = now, now
	}
	// A limit that is up but does not apply is looked at again, since no event wakes us.
	expired := func(since, limit time.Duration) bool {
		if limit <= 0 {
			return false
		}
		left := limit - (now - since)
		if left <= 0 {
			due = min(due, now+min(limit, time.Hour))
			return true
		}
		due = min(due, now+min(left, time.Hour))
		return false
	}
	if a.PromptTimeout > 0 {
		for _, p := range a.openInOrder() {
			if expired(p.since, a.PromptTimeout) {
				a.r.settle(p, denial(journal.ByTimeout, fmt.Sprintf("Nobody answered within %s.", a.PromptTimeout)))
			}
		}
	}
	switch {
	case !a.ready && expired(a.awaited, a.StartTimeout):
		a.end(a.notReady())
	case len(a.open) > 0:
	case a.idle:
		if expired(a.lastActive, idleRelease) && a.c.Background == 0 && a.c.Resumable() {
			a.end(&journal.CaseEnded{Status: journal.Idle})
		}
	default:
		a.endIfSilent(expired(a.lastActive, a.IdleTimeout), expired(a.lastActive, a.callTimeout()))
	}
	return due
}

// endIfSilent applies call_timeout while a call is open, and else idle_timeout.
func (a *attempt) endIfSilent(idleIsUp, callIsUp bool) {
	if !idleIsUp && !callIsUp {
		return
	}
	switch call, open := a.c.OpenCall(); {
	case open && callIsUp:
		a.end(failed("the call %s was silent for %s (call_timeout)", call, a.callTimeout()))
	case !open && idleIsUp:
		a.end(failed("the agent was idle for %s (idle_timeout)", a.IdleTimeout))
	}
}

func (a *attempt) callTimeout() time.Duration {
	switch {
	case a.CallTimeout != nil:
		return *a.CallTimeout
	case a.r.options.Operator:
		return 0
	}
	return unattendedCallTimeout
}

// lostToSuspension returns the ending of a case whose remote host has given up on
// us while we were suspended, or nil. That is no failure of the agent's.
func (a *attempt) lostToSuspension() *journal.CaseEnded {
	if a.exec.remote == nil {
		return nil
	}
	switch cause := a.exec.remote.LostToSuspension(); {
	case cause == nil:
		return nil
	case a.idle && a.c.Resumable() && (a.aborted == nil || !a.aborted.Fault):
		return &journal.CaseEnded{Status: journal.Idle}
	default:
		return &journal.CaseEnded{Status: journal.Interrupted, Reason: cause.Error()}
	}
}

func (a *attempt) notReady() *journal.CaseEnded {
	return failed("the agent was not ready within %s (start_timeout)", a.StartTimeout)
}

// abortAfter sets a limit, unless it is zero, that holds until lift is called.
// One that ran out while we were suspended starts afresh.
func (a *attempt) abortAfter(limit time.Duration, ending *journal.CaseEnded) (lift func()) {
	if limit <= 0 {
		return func() {}
	}
	a.r.mu.Lock()
	defer a.r.mu.Unlock()
	var timer *time.Timer
	set, lifted := a.r.uptime(), false
	timer = time.AfterFunc(limit, func() {
		a.r.mu.Lock()
		defer a.r.mu.Unlock()
		switch now := a.r.uptime(); {
		case lifted || a.ending != nil:
		case now-set-limit > suspended:
			set = now
			timer.Reset(limit)
		default:
			a.abort(ending)
		}
	})
	return func() {
		a.r.mu.Lock()
		defer a.r.mu.Unlock()
		lifted = true
		timer.Stop()
	}
}
