package runner

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// An attempt is one go at a case. Its goroutine prepares the place, starts the
// agent, makes every call on the session, and cleans up.
type attempt struct {
	*job
	r *Runner
	// ctx ends when the attempt is aborted, and cleanup only when fanloft must hurry.
	ctx     context.Context
	cancel  context.CancelFunc
	cleanup context.Context
	wake    chan struct{}
	// lastWire is the offset of the agent's latest raw message.
	lastWire atomic.Int64
	// hushed keeps a secret answer out of the wire log.
	hushed atomic.Bool
	place  place

	// The rest needs the runner's lock.

	c *state.Case
	// ending is set once, by whatever first ends the agent's part.
	ending *journal.CaseEnded
	// aborted replaces a good ending that was not followed by its checks.
	aborted *journal.CaseEnded
	judged  bool
	calls   []func(drivers.Session) error

	// The start timeout counts from awaited, and the idle timeout from lastSign.
	launched, awaited, lastSign time.Duration
	ready                       bool
	// steering counts the messages that are on their way into a running turn,
	// and crossed is the end of that turn if it came meanwhile.
	steering int
	crossed  *drivers.Done
	turns    []string
	open     map[string]*openPrompt
	// asked counts prompts, and unsettled those that no rule settled.
	asked, unsettled int
	logged           int
	stderr           []byte
	spending         meter
}

func newAttempt(r *Runner, j *job) *attempt {
	a := &attempt{
		job: j, r: r, cleanup: r.batch.cleanup, wake: make(chan struct{}, 1), c: r.state.Case(j.index),
		open: map[string]*openPrompt{}, spending: meter{budget: j.Budget},
	}
	a.ctx, a.cancel = context.WithCancel(context.Background())
	j.attempt = a
	r.record(j.index, &journal.CaseStarted{})
	a.place.locate(r.dir, j, a.c)
	a.spending.last = a.c.Tally()
	if !j.resume {
		a.turns = j.Turns
	}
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
	defer a.abortAfter(a.Timeout, failed("timed out after %s (timeout)", a.Timeout))()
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
	return a.Agent.Driver.Start(a.ctx, spec, a)
}

// launch records the first message and returns what the driver needs, unless
// the attempt is already over.
func (a *attempt) launch() (drivers.Spec, bool) {
	a.r.mu.Lock()
	defer a.r.mu.Unlock()
	if a.ending != nil {
		return drivers.Spec{}, false
	}
	spec := a.place.spec(&a.Case)
	if a.resume {
		spec.Resume, spec.Prompt = a.c.Session, a.c.QueuedMessages[0]
	}
	a.r.record(a.index, &journal.UserMessage{Text: spec.Prompt, WasQueued: a.resume})
	now := a.r.Now()
	a.launched, a.awaited, a.lastSign = now, now, now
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
		for _, call := range calls {
			if err := call(session); err != nil {
				a.r.note(a.index, &drivers.Notice{Warning: true, Text: "the agent could not be reached: " + err.Error()})
			}
		}
		timer.Reset(due - a.r.Now())
		select {
		case <-a.wake:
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
	a.poke()
}

func (a *attempt) poke() {
	select {
	case a.wake <- struct{}{}:
	default:
	}
}

// end ends the agent's part, unless something else already has.
func (a *attempt) end(ending *journal.CaseEnded) {
	if a.ending != nil {
		return
	}
	a.ending = ending
	a.withdrawAll()
	a.r.record(a.index, &journal.AgentExited{Status: ending.Status})
	a.poke()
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

// turnOver gives an agent that has nothing to do its next message, or ends it.
func (a *attempt) turnOver(done *drivers.Done) {
	a.withdrawAll()
	if a.steering > 0 {
		a.crossed = done // that message came too late for this turn, so it starts another
		return
	}
	followUp := a.c.Capabilities.FollowUp
	if done.Interrupted && followUp && len(a.c.QueuedMessages) == 0 {
		a.askWhatNext()
		return
	}
	if followUp {
		if text, ok := a.nextMessage(); ok {
			a.followUp(text)
			return
		}
	}
	switch {
	case done.Interrupted:
		a.end(&journal.CaseEnded{Status: journal.Stopped, Reason: "the turn was interrupted"})
	case len(a.turns) > 0:
		a.end(failed("the agent ended without taking all of the case's turns"))
	default:
		last := strings.TrimRight(a.c.FinalMessage(), " \t\r\n*_)\"")
		a.end(&journal.CaseEnded{Status: journal.Done, WantsReply: strings.HasSuffix(last, "?") || strings.HasSuffix(last, "？")})
	}
}

// followUp starts another turn. If that fails, nothing more would ever happen.
func (a *attempt) followUp(text string) {
	a.call(func(s drivers.Session) error {
		if err := s.Send(text); err != nil {
			a.r.mu.Lock()
			defer a.r.mu.Unlock()
			a.end(failed("the agent could not take its next message: %v", err))
		}
		return nil
	})
}

// nextMessage takes and records what the operator held, or else the next turn.
func (a *attempt) nextMessage() (string, bool) {
	var said journal.UserMessage
	switch {
	case len(a.c.QueuedMessages) > 0:
		said = journal.UserMessage{Text: a.c.QueuedMessages[0], WasQueued: true}
	case len(a.turns) > 0:
		said.Text, a.turns = a.turns[0], a.turns[1:]
	default:
		return "", false
	}
	a.r.record(a.index, &said)
	return said.Text, true
}

// steer sends the held messages into the running turn, if the agent allows.
func (a *attempt) steer() {
	for a.ready && a.ending == nil && a.c.Capabilities.Steer && len(a.c.QueuedMessages) > 0 {
		text, _ := a.nextMessage()
		a.steering++
		a.call(func(s drivers.Session) error {
			err := s.Send(text)
			a.r.mu.Lock()
			defer a.r.mu.Unlock()
			crossed := a.crossed
			a.steering, a.crossed = a.steering-1, nil
			if err != nil && crossed != nil && a.ending == nil {
				a.turnOver(crossed)
			}
			return err
		})
	}
}
