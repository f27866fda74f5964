package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/suite"
)

// A batch is a stretch of work between the run's setup and its teardown. A
// rerun after the end begins another.
type batch struct {
	// open is set while cases may start, and drained is closed when none is left.
	open    bool
	active  int
	drained chan struct{}

	abortSetup context.CancelFunc
	// cleanup is the context of all teardown, which a stop does not end.
	cleanup      context.Context
	abortCleanup context.CancelFunc
}

func (r *Runner) add(c suite.Case) *job {
	j := &job{Case: c, index: len(r.jobs) + 1}
	r.jobs, r.queue = append(r.jobs, j), append(r.queue, j)
	r.rulebook.addCase(j.index, c.Rules)
	r.record(j.index, &journal.CaseAdded{
		ID: c.ID, Group: c.Group, Agent: c.Agent.Name, Driver: c.Agent.Driver.Describe().Name,
		Model: c.Agent.Config.Model, Prompt: c.Prompt,
	})
	return j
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
	b.cleanup, b.abortCleanup = context.WithCancel(context.Background())
	r.batch = b
	own := site{host: r.local, dir: r.suite.Dir}
	r.workers.Go(func() {
		defer b.abortSetup()
		defer b.abortCleanup()
		err := r.setUp(setup, 0, own, r.suite.Setup)
		r.openBatch(err, setup.Err() != nil)
		<-b.drained
		r.tearDown(b.cleanup, 0, own, r.suite.Teardown)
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
	r.journal.Flush()
	passed := 0
	for _, c := range r.state.Cases {
		if c.Passed() {
			passed++
		}
	}
	if !r.closing {
		r.alert(RunOver, fmt.Sprintf("The run has ended: %d of %d passed", passed, len(r.state.Cases)))
	}
	close(r.idle)
}

// finish writes an attempt's terminal record and gives its place to the next.
func (r *Runner) finish(j *job, ended *journal.CaseEnded) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.state.Case(j.index)
	// A message that came as the agent finished still reaches it, in a new attempt.
	if held := c.QueuedMessages; len(held) > 0 && ended.Status == journal.Done && r.mayContinue(j) == nil {
		r.record(j.index, ended)
		r.requeue(j, true)
		for _, text := range held {
			r.record(j.index, &journal.MessageQueued{Text: text})
		}
	} else {
		r.endCase(j, ended)
	}
	j.attempt = nil
	r.batch.active--
	if c.Status.Ended() && !c.Passed() && ended.Status != journal.Stopped {
		r.alert(CaseFailed, j.ID+" failed")
		if r.options.FailFast {
			r.stopAll(j.ID + " failed, with --fail-fast")
		}
	}
	r.schedule()
}

// endCase writes a terminal record, which drops the messages that are held.
func (r *Runner) endCase(j *job, ended *journal.CaseEnded) {
	for _, text := range r.state.Case(j.index).QueuedMessages {
		r.warn(j.index, "the case ended before it could take this message: %s", text)
	}
	r.record(j.index, ended)
}

func (r *Runner) requeue(j *job, resume bool) {
	j.resume = resume
	r.record(j.index, &journal.CaseQueued{Continued: resume})
	r.queue = append(r.queue, j)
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
