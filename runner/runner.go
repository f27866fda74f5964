// Package runner is the engine of one run: it runs the cases of a suite and
// keeps their prompts. Others know it as an [api.Run].
//
// Whatever happens is appended to the journal's buffer and applied to the state
// under one lock. Nothing that can wait is done under that lock: no file is read
// or written, no rule is matched, and no agent is called. Each attempt has
// exactly one terminal record, and each prompt exactly one outcome.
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
	"github.com/fanloft/fanloft/runner/rules"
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
	// Operator is set when a person may answer, now or later.
	Operator bool
	// Owned is set when the run ends with the command that started it.
	Owned    bool
	FailFast bool
	// ReportsDue is for the summary; see [api.Summary].
	ReportsDue bool
	// Conversation keeps the agent of the run's one case open between turns.
	Conversation bool
	// Notify and Prices are the user's own, which a case file beats.
	Notify string
	Prices suite.Prices
	// Local returns this machine as a host with that environment. NotifyHost, if
	// set, runs the notify command instead, which unlike an agent may answer prompts.
	Local      func(environ []string) drivers.Host
	NotifyHost drivers.Host
	// CheckClosed, if set, fails for an agent's session that is open outside fanloft,
	// which is then not resumed.
	CheckClosed func(session string) error
	// Observe, if set, sees each record once it is applied. It is called with
	// the lock held, so it must not wait or call the runner.
	Observe func(*state.Run, *journal.Record)
}

// A Runner is one run. Its methods are safe for concurrent use.
type Runner struct {
	options Options
	suite   *suite.Suite
	dir     string
	// started is the run's start on the wall clock, and opened this engine's on
	// the monotonic one, which stands still while the machine sleeps.
	started, opened time.Time
	// wallMs is the latest time of a record, and wallReadAt the uptime at which it was read.
	wallMs, wallReadAt atomic.Int64

	journal    *journal.Writer
	local      drivers.Host
	workspaces *workspace.Maker

	// workers are all the goroutines that Close waits for, but the notifier.
	workers       sync.WaitGroup
	notifier      *notifier
	closeOnce     sync.Once
	setupCommands atomic.Int64
	// shutdownBegun is closed by beginShutdown.
	shutdownBegun chan struct{}
	beginShutdown func()
	// hurried is done once teardown is to be cut short.
	hurried context.Context
	hurry   context.CancelFunc

	mu      sync.Mutex
	state   *state.Run
	scratch journal.Record
	// changed is closed by the next change, if anyone waits for one.
	changed chan struct{}
	jobs    []*job
	queue   []*job
	batch   *batch
	idle    chan struct{}
	// reopened is set for a stored run, and unrestorable if none of it can start again.
	reopened     bool
	unrestorable error
	// commands counts those that are being carried out.
	commands               int
	owned, closing, closed bool

	prompts    map[int]*openPrompt
	lastPrompt int
	// rules has the parsed form of the state's, by id. rulesVersion counts their changes.
	rules        map[int]rules.Rule
	rulesVersion int
	spending     meter
}

// A job is a case across its attempts.
type job struct {
	suite.Case
	index   int
	attempt *attempt // nil unless one is under way
	// resume is set when the next attempt continues the last one's session.
	resume bool
	folder string
	// busy is set while a command works on its workspace.
	busy bool
	// workspaceLock keeps that work and a snapshot apart. It is taken before the runner's lock.
	workspaceLock sync.Mutex
	// For a case of a stored run: why it cannot go on, or what it will lack.
	unrestorable error
	missing      []string
}

func newRunner(plan *suite.Suite, options Options) *Runner {
	r := &Runner{
		options: options, suite: plan, started: time.Now().Round(0), opened: time.Now(), local: options.Local(os.Environ()),
		idle: make(chan struct{}), state: state.New(), owned: options.Owned,
		prompts: map[int]*openPrompt{}, rules: map[int]rules.Rule{}, spending: meter{budget: plan.Budget},
	}
	r.hurried, r.hurry = context.WithCancel(context.Background())
	r.shutdownBegun = make(chan struct{})
	r.beginShutdown = sync.OnceFunc(func() { close(r.shutdownBegun) })
	close(r.idle)
	return r
}

// Start stores a new run and begins it. A run that cannot be stored still goes
// ahead, since its prompts matter more; its summary says so.
func Start(plan *suite.Suite, options Options) (*Runner, error) {
	r := newRunner(plan, options)
	saved, err := r.savedRules()
	if err != nil {
		return nil, err
	}
	warnings := plan.Warnings
	if len(saved) > 0 {
		warnings = append(rules.SavedWarnings(options.ConfigDir, plan.Dir), warnings...)
	}
	id, dir, moved := makeRunDir(options.RunsDir, r.started)
	r.dir, r.journal, r.workspaces = dir, journal.Create(dir), workspace.NewMaker(dir)
	r.notifier = startNotifier(r)
	started := &journal.RunStarted{
		ID: id, Started: r.started, File: plan.File, Fanloft: options.Version,
		Folder: plan.Dir, Conversation: options.Conversation, PassRates: plan.PassRates, Spec: plan.Store(),
	}
	started.Repo, started.Branch = workspace.Repository(context.Background(), plan.Dir)

	defer r.journal.Flush()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.record(0, started)
	if moved != nil {
		r.warn(0, "%v", moved)
	}
	for _, warning := range warnings {
		r.warn(0, "%s", warning)
	}
	r.putInForce(plan.Rules, journal.FromFile, 0)
	r.putInForce(saved, journal.Always, 0)
	for _, c := range plan.Cases {
		r.add(c)
	}
	if len(plan.Cases) == 0 {
		r.record(0, &journal.RunEnded{})
	}
	r.schedule()
	return r, nil
}

// now is the time of a record: that since the run started, on the wall clock,
// so that followers and later engines agree on it.
func (r *Runner) now() time.Duration { return r.timeAt(r.uptime()) }

// timeAt is now, for a caller that has just read the uptime. The wall clock is
// read once a millisecond, since a flood would spend a tenth of its time on it.
func (r *Runner) timeAt(uptime time.Duration) time.Duration {
	if tick := uptime.Milliseconds() + 1; r.wallReadAt.Load() != tick {
		r.wallMs.Store(max(time.Since(r.started), 0).Milliseconds())
		r.wallReadAt.Store(tick)
	}
	return time.Duration(r.wallMs.Load()) * time.Millisecond
}

// uptime is the time by which limits are kept.
func (r *Runner) uptime() time.Duration { return time.Since(r.opened) }

// Idle is closed once all that is queued now has ended and been torn down.
func (r *Runner) Idle() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.idle
}

// Closing is closed once the run has been told to end.
func (r *Runner) Closing() <-chan struct{} { return r.shutdownBegun }

// Retire waits until the run has nothing to do, and has it refuse all commands from then on.
func (r *Runner) Retire() {
	for {
		<-r.Idle()
		changed := r.nextChange()
		r.mu.Lock()
		retired := r.batch == nil && r.commands == 0
		r.closing = r.closing || retired
		if r.mu.Unlock(); retired {
			return
		}
		<-changed
	}
}

// shutdown stops every case and refuses new ones. A conversation that is
// between turns stays so, for a later engine to take up.
func (r *Runner) shutdown(reason string) {
	r.closing = true
	r.beginShutdown()
	for _, j := range r.jobs {
		if a := j.attempt; a != nil && a.idle && a.c.Resumable() {
			a.end(&journal.CaseEnded{Status: journal.Idle})
		}
	}
	r.stopAll(reason)
	r.announce()
}

// Close shuts the run down, waits until no process of it is left, and returns
// its last state.
func (r *Runner) Close() *state.Run {
	r.mu.Lock()
	r.shutdown("fanloft was closed")
	r.mu.Unlock()
	defer context.AfterFunc(r.hurried, r.notifier.giveUp)()
	r.workers.Wait()
	r.closeOnce.Do(func() {
		r.notifier.close()
		if err := r.workspaces.Close(); err != nil {
			r.note(0, &drivers.Notice{Warning: true, Text: "copies of your files are left in the run's folder: " + err.Error()})
		}
		r.journal.Close()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.closed = true
		r.announce()
	})
	return r.state
}

// record journals a body of the runner's own and applies it. Like all that
// changes the state, it needs the lock.
func (r *Runner) record(index int, body drivers.Body) {
	r.commit(journal.Record{At: r.now(), Case: index, Body: body})
}

// recordAside is record for what is no work of the run's, such as a new title,
// and so does not make a finished run last longer.
func (r *Runner) recordAside(index int, body drivers.Body) {
	r.commit(journal.Record{At: r.state.Now, Case: index, Body: body})
}

func (r *Runner) commit(record journal.Record) {
	r.scratch = record // or each event would allocate one
	r.scratch.At = max(record.At, r.state.Now)
	r.journal.Append(&r.scratch)
	r.state.Apply(&r.scratch)
	if r.options.Observe != nil {
		r.options.Observe(r.state, &r.scratch)
	}
	r.announce()
}

func (r *Runner) warn(index int, format string, args ...any) {
	r.record(index, &drivers.Notice{Warning: true, Text: fmt.Sprintf(format, args...)})
}

// note records a body from outside the lock.
func (r *Runner) note(index int, body drivers.Body) {
	r.journal.Throttle()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.record(index, body)
}
