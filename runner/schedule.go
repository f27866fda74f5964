package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/fanloft/fanloft/runner/journal"
)

// A batch is a stretch of work between the run's setup and its teardown. A
// rerun after the end begins another.
type batch struct {
	// open is set while cases may start, and drained is closed when none is left.
	open    bool
	active  int
	drained chan struct{}

	abortSetup context.CancelFunc
}

// schedule starts whatever may start.
func (r *Runner) schedule() {
	b := r.batch
	if b == nil && len(r.queue) > 0 {
		r.idle = make(chan struct{})
		r.beginBatch()
	}
	if b == nil || !b.open {
		return
	}
	for ; b.active < r.suite.Concurrency && len(r.queue) > 0; b.active++ {
		next := newAttempt(r, r.queue[0])
		r.queue = r.queue[1:]
		r.workers.Go(next.run)
	}
	if b.active == 0 {
		b.open = false
		close(b.drained)
	}
}

func (r *Runner) beginBatch() {
	b := &batch{drained: make(chan struct{})}
	var setup context.Context
	setup, b.abortSetup = context.WithCancel(context.Background())
	r.batch = b
	own := execTarget{host: r.local, dir: r.suite.Dir}
	r.workers.Go(func() {
		defer b.abortSetup()
		err := r.setUp(setup, 0, own, r.suite.Setup)
		r.openBatch(err, setup.Err() != nil)
		<-b.drained
		r.tearDown(r.hurried, 0, own, r.suite.Teardown)
		r.endBatch()
	})
}

func (r *Runner) openBatch(setupErr error, aborted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if setupErr != nil && aborted {
		close(r.batch.drained) // what was queued since gets a batch of its own
		return
	}
	if setupErr != nil {
		r.dropQueue(&journal.CaseEnded{Status: journal.Failed, Fault: true, Reason: "the run's " + setupErr.Error()})
	}
	r.batch.open = true
	r.schedule()
}

func (r *Runner) endBatch() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.batch = nil; len(r.queue) > 0 {
		r.beginBatch()
		return
	}
	r.record(0, &journal.RunEnded{})
	passed, counted := 0, r.state.Counted().Cases
	for _, c := range counted {
		if c.Passed() {
			passed++
		}
	}
	if !r.closing && !r.state.Conversation {
		r.alert(0, &journal.Alert{Event: journal.RunOver, Text: fmt.Sprintf("The run has ended: %d of %d passed", passed, len(counted))})
	}
	close(r.idle)
}

// finish writes an attempt's terminal record and gives its place to the next.
func (r *Runner) finish(j *job, ended *journal.CaseEnded) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.state.Case(j.index)
	// A message that came as the agent finished still reaches it, in a new attempt.
	if queued := c.QueuedMessages; len(queued) > 0 && (ended.Status == journal.Done || ended.Status == journal.Idle) && r.mayContinue(j) == nil {
		r.record(j.index, ended)
		r.requeue(j, true)
		for _, text := range queued {
			r.record(j.index, &journal.MessageQueued{Text: text})
		}
	} else {
		r.endCase(j, ended)
	}
	j.attempt = nil
	r.batch.active--
	if c.Status == journal.Done && c.YourTurn() && r.options.Operator {
		r.alertTurn(j)
	}
	if ended.Status == journal.Interrupted {
		r.alert(j.index, &journal.Alert{Event: journal.CaseFailed, Text: r.label(j) + " was interrupted"})
	} else if c.Status.Ended() && !c.Passed() && ended.Status != journal.Stopped {
		r.alert(j.index, &journal.Alert{Event: journal.CaseFailed, Text: r.label(j) + " failed"})
		if r.options.FailFast {
			r.stopAll(j.ID + " failed, with --fail-fast")
		}
	}
	r.schedule()
}

const undelivered = "the case ended before it could take this message: "

// endCase writes a terminal record, which drops the messages that are queued.
func (r *Runner) endCase(j *job, ended *journal.CaseEnded) {
	for _, text := range r.state.Case(j.index).QueuedMessages {
		r.warn(j.index, "%s%s", undelivered, text)
	}
	r.record(j.index, ended)
}

func (r *Runner) dropQueue(ended *journal.CaseEnded) {
	for _, j := range r.queue {
		r.endCase(j, ended)
	}
	r.queue = nil
}

func (r *Runner) stop(j *job, reason string) {
	stopped := &journal.CaseEnded{Status: journal.Stopped, Reason: reason}
	if j.attempt != nil {
		j.attempt.abort(stopped)
	} else if i := slices.Index(r.queue, j); i >= 0 {
		r.queue = slices.Delete(r.queue, i, i+1)
		r.endCase(j, stopped)
		if len(r.queue) == 0 {
			r.batch.abortSetup() // nothing is left that needs it
		}
	}
}

func (r *Runner) stopAll(reason string) {
	r.dropQueue(&journal.CaseEnded{Status: journal.Stopped, Reason: reason})
	for _, j := range r.jobs {
		r.stop(j, reason)
	}
	if r.batch != nil {
		r.batch.abortSetup()
	}
}
