package runner

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/internal/chans"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// An attempt is one go at a case. Its goroutine prepares the workspace, starts the
// agent, makes every call on the session, and cleans up.
type attempt struct {
	*job
	r *Runner
	// ctx ends when the attempt is aborted, and cleanup only when fanloft must hurry.
	ctx     context.Context
	cancel  context.CancelFunc
	cleanup context.Context
	woken   chan struct{}
	// lastWire is the offset of the agent's latest raw message.
	lastWire atomic.Int64
	sink     sink
	exec     execEnv

	// The rest needs the runner's lock.

	c *state.Case
	// ending is set once, by whatever first ends the agent's part.
	ending *journal.CaseEnded
	// aborted replaces a good ending that was not followed by its checks.
	aborted *journal.CaseEnded
	judged  bool
	calls   []func(drivers.Session) error

	// These are uptimes. The start timeout counts from awaited, and the idle timeout from lastActive.
	launched, exited, awaited, lastActive time.Duration
	ready                                 bool
	// steering counts the messages that are on their way into a running turn,
	// and lateDone is the end of that turn if it came meanwhile.
	steering int
	lateDone *drivers.Done
	// idle is set between the turns of a conversation. turnPrompt is then the
	// agent's request for its next message, if it takes that as an answer.
	idle       bool
	turnPrompt *drivers.Prompt
	open       map[string]*openPrompt
	// asked counts prompts, and unsettled those that no rule settled.
	asked, unsettled int
	logged           int
	stderr           []byte
	spending         meter
}

func newAttempt(r *Runner, j *job) *attempt {
	a := &attempt{
		job: j, r: r, cleanup: r.hurried, woken: make(chan struct{}, 1), c: r.state.Case(j.index),
		open: map[string]*openPrompt{}, spending: meter{budget: j.Budget},
	}
	a.ctx, a.cancel = context.WithCancel(context.Background())
	j.attempt = a
	r.record(j.index, &journal.CaseStarted{})
	a.exec.locate(r.dir, j, a.c)
	a.spending.last = a.c.Tally()
	a.sink.Sink.Sink, a.sink.attempt = a, a
	return a
}

func (a *attempt) run() {
	defer a.cancel()
	a.guard(a.work)
	a.guard(a.wrapUp)
	a.r.mu.Lock()
	ended := *a.ending
	if a.aborted != nil && ended.Status == journal.Done {
		ended = *a.aborted
	}
	if interrupted := a.lostToSuspension(); interrupted != nil && ended.Status == journal.Failed {
		ended = *interrupted
	}
	if ended.Status == journal.Failed && ended.Stderr == "" {
		ended.Stderr = a.stderrTail()
	}
	a.r.mu.Unlock()
	a.r.finish(a.job, &ended)
}

// guard makes an error or a panic the end of this case, and of no other.
func (a *attempt) guard(step func() error) {
	defer func() {
		if cause := recover(); cause != nil {
			a.r.note(a.index, &drivers.Log{Stderr: true, Text: string(debug.Stack())})
			a.fault(fmt.Errorf("a bug in fanloft: %v; the case's log has the stack", cause))
		}
	}()
	if err := step(); err != nil {
		a.fault(err)
	}
}

func (a *attempt) fault(err error) {
	a.r.mu.Lock()
	defer a.r.mu.Unlock()
	a.abort(&journal.CaseEnded{Status: journal.Failed, Reason: err.Error(), Fault: true})
}

func (a *attempt) work() error {
	if !a.r.options.Conversation {
		defer a.abortAfter(a.Timeout, failed("timed out after %s (timeout)", a.Timeout))()
	}
	if err := a.prepare(); err != nil {
		return err
	}
	spec, ok := a.launch()
	if !ok {
		return nil
	}
	session, err := a.startSession(spec)
	if err != nil {
		return err
	}
	defer session.Close()
	// Ending first keeps the exit that Close causes from being taken for the cause.
	a.guard(func() error { a.serve(session); return nil })
	return nil
}

// startSession bounds the launch itself, during which nothing watches the clocks.
func (a *attempt) startSession(spec drivers.Spec) (drivers.Session, error) {
	defer a.abortAfter(a.StartTimeout, a.notReady())()
	return a.Agent.Driver.Start(a.ctx, spec, &a.sink)
}

// launch records the first message and returns what the driver needs, unless
// the attempt is already over.
func (a *attempt) launch() (drivers.Spec, bool) {
	a.r.mu.Lock()
	defer a.r.mu.Unlock()
	if a.ending != nil {
		return drivers.Spec{}, false
	}
	spec := a.exec.spec(&a.Case)
	spec.KeepOpen = a.r.state.Conversation
	if a.resume {
		spec.Model, spec.Effort = cmp.Or(a.c.Configured.Model, spec.Model), cmp.Or(a.c.Configured.Effort, spec.Effort)
		if spec.Prompt = a.c.QueuedMessages[0]; a.c.StartsAfresh() {
			a.r.record(a.index, &drivers.Notice{Text: "the agent had no session yet, so it starts afresh and gets only this message"})
		} else {
			spec.Resume = a.c.Session
		}
	}
	a.r.record(a.index, &journal.UserMessage{Text: spec.Prompt, WasQueued: a.resume})
	now := a.r.uptime()
	a.launched, a.awaited, a.lastActive = now, now, now
	return spec, true
}

// serve makes the calls that others queue, and watches the clocks, until the
// agent's part is over.
func (a *attempt) serve(session drivers.Session) {
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for due := never; ; {
		calls, over := a.takeCalls(&due)
		if over {
			return
		}
		if len(calls) > 0 {
			a.r.journal.Flush() // an answer is recorded before it is sent
		}
		for _, call := range calls {
			if err := call(session); err != nil {
				a.r.note(a.index, &drivers.Notice{Warning: true, Text: "the agent could not be reached: " + err.Error()})
			}
		}
		timer.Reset(due - a.r.uptime())
		select {
		case <-a.woken:
		case <-timer.C:
		}
	}
}

// takeCalls enforces the timeouts, moves due to the next, and empties the queue.
func (a *attempt) takeCalls(due *time.Duration) (calls []func(drivers.Session) error, over bool) {
	a.r.mu.Lock()
	defer a.r.mu.Unlock()
	*due = a.watchClocks(*due)
	calls, a.calls = a.calls, nil
	return calls, a.ending != nil
}

// call has the attempt's goroutine use the session, outside the lock.
func (a *attempt) call(use func(drivers.Session) error) {
	a.calls = append(a.calls, use)
	a.wake()
}

// callIf is call for an agent that is able to take it.
func (a *attempt) callIf(able bool, use func(drivers.Session) error) error {
	if !able {
		return drivers.ErrUnsupported
	}
	a.call(use)
	return nil
}

func (a *attempt) wake() { chans.Signal(a.woken) }

// end ends the agent's part, unless something else already has.
func (a *attempt) end(ending *journal.CaseEnded) {
	if a.ending != nil {
		return
	}
	a.ending, a.exited = ending, a.r.uptime()
	a.withdrawAll()
	a.r.record(a.index, &journal.AgentExited{Status: ending.Status})
	a.wake()
}

// abort is end that also cuts setup and checks short.
func (a *attempt) abort(ending *journal.CaseEnded) {
	if a.aborted == nil && (ending.Fault || len(a.Checks) > 0 && !a.judged) {
		a.aborted = ending
	}
	a.end(ending)
	a.cancel()
}

func failed(format string, args ...any) *journal.CaseEnded {
	return &journal.CaseEnded{Status: journal.Failed, Reason: fmt.Sprintf(format, args...)}
}
