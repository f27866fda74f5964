// Package runner runs the cases of a suite and keeps their prompts.
//
// Whatever happens is first appended to the journal and then folded into the
// state, under one lock, and nothing that waits is done under that lock. Each
// attempt has exactly one terminal record, and each prompt exactly one outcome.
package runner

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/suite"
	"github.com/fanloft/fanloft/runner/workspace"
)

// Options are the settings of a run that do not come from its suite.
type Options struct {
	// RunsDir is where the run's folder is made, and ConfigDir where the rules
	// that the operator saves are kept.
	RunsDir   string
	ConfigDir string
	Version   string

	// Operator is set when someone is there to answer.
	Operator bool
	FailFast bool

	// Local returns this machine as a host with that environment.
	Local func(environ []string) drivers.Host
	// Observe, if set, sees each record once it is folded in. It is called
	// with the lock held, so it must not wait or call the runner.
	Observe func(*state.Run, *journal.Record)
}

// A Runner is one run. Its methods are safe for concurrent use.
type Runner struct {
	options Options
	suite   *suite.Suite
	dir     string
	started time.Time
	journal *journal.Writer
	local   drivers.Host
	changed chan struct{}

	workspaces *workspace.Maker
	// workers are all the goroutines that Close waits for, but the notifier.
	workers  sync.WaitGroup
	notifier *notifier
	closed   sync.Once

	mu      sync.Mutex
	state   *state.Run
	scratch journal.Record
	jobs    []*job
	queue   []*job
	batch   *batch
	idle    chan struct{}
	closing bool

	prompts    map[int]*openPrompt
	lastPrompt int
	rulebook   rulebook
	spending   meter
	alerts     []Alert
	chores     atomic.Int64
}

// A job is a case across its attempts.
type job struct {
	suite.Case
	index   int
	attempt *attempt // nil unless one is under way
	// resume is set when the next attempt continues the last one's session.
	resume bool
	folder string
}

// Start stores a new run and begins it. A run that cannot be stored still goes
// ahead, since its prompts matter more; [Runner.RecordingErr] tells.
func Start(plan *suite.Suite, options Options) (*Runner, error) {
	r := &Runner{
		options: options, suite: plan, started: time.Now(), local: options.Local(os.Environ()),
		changed: make(chan struct{}, 1), idle: make(chan struct{}),
		state: state.New(), prompts: map[int]*openPrompt{}, spending: meter{budget: plan.Budget},
	}
	if err := r.rulebook.load(plan, options.ConfigDir); err != nil {
		return nil, err
	}
	id, dir, moved := makeRunDir(options.RunsDir, r.started)
	r.dir, r.journal, r.workspaces = dir, journal.Create(dir), workspace.NewMaker(dir)
	r.notifier = startNotifier(r)
	close(r.idle)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.record(0, &journal.RunStarted{ID: id, Started: r.started, File: plan.File, Fanloft: options.Version})
	if moved != nil {
		r.warn(0, "%v", moved)
	}
	for _, warning := range plan.Warnings {
		r.warn(0, "%s", warning)
	}
	for _, c := range plan.Cases {
		r.add(c)
	}
	if len(plan.Cases) == 0 {
		r.record(0, &journal.RunEnded{})
	}
	r.schedule()
	r.journal.Flush()
	return r, nil
}

// Dir is the run's folder.
func (r *Runner) Dir() string { return r.dir }

// Now is the time since the run started.
func (r *Runner) Now() time.Duration { return time.Since(r.started).Truncate(time.Millisecond) }

// Reader reads the run's records back, until Close.
func (r *Runner) Reader() journal.Reader { return r.journal.Reader }

// RecordingErr says why the run is no longer being stored, if it is not.
func (r *Runner) RecordingErr() error { return r.journal.Err() }

// View lends out the state. Every agent waits meanwhile, so look briefly, and
// call nothing on the runner but Now, Dir, Reader and RecordingErr.
func (r *Runner) View(look func(*state.Run)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	look(r.state)
}

// Changed holds a token whenever the state has changed since one was taken.
func (r *Runner) Changed() <-chan struct{} { return r.changed }

// Idle is closed once all that is queued now has ended and been torn down.
func (r *Runner) Idle() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.idle
}

// Shutdown stops every case and refuses new ones. It does not wait.
func (r *Runner) Shutdown(reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closing = true
	r.stopAll(reason)
}

// Close shuts the run down and waits until no process of it is left. When
// hurry is done, teardown and notify commands are cut short.
func (r *Runner) Close(hurry context.Context) {
	r.Shutdown("fanloft was closed")
	stop := context.AfterFunc(hurry, func() {
		r.notifier.giveUp()
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.batch != nil {
			r.batch.abortCleanup()
		}
	})
	defer stop()
	r.workers.Wait()
	r.closed.Do(func() {
		r.notifier.close()
		r.journal.Close()
	})
}

// record journals a body of the runner's own and folds it in. Like all that
// changes the state, it needs the lock.
func (r *Runner) record(index int, body drivers.Body) {
	r.commit(journal.Record{At: r.Now(), Case: index, Body: body})
}

func (r *Runner) commit(record journal.Record) {
	r.scratch = record // or each event would allocate one
	r.journal.Append(&r.scratch)
	r.state.Apply(&r.scratch)
	if r.options.Observe != nil {
		r.options.Observe(r.state, &r.scratch)
	}
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

func (r *Runner) warn(index int, format string, args ...any) {
	r.record(index, &drivers.Notice{Warning: true, Text: fmt.Sprintf(format, args...)})
}

// note records a body from outside the lock.
func (r *Runner) note(index int, body drivers.Body) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.record(index, body)
}
