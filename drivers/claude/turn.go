package claude

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
)

// quietPeriod is how long a CLI that does not report its state must stay
// between turns before its work counts as over.
const quietPeriod = time.Second

// deliver sends the messages that wait, if the CLI can take them now.
func (s *session) deliver() {
	cli := s.cli
	switch {
	case !cli.ready, s.interrupted, cli.deferredID != "", s.deferral != nil && !s.deferral.resumed:
		return
	case !cli.reportsState && len(cli.pending) > 0:
		return // nothing would tell whether the message joined this turn
	}
	for _, text := range s.unsent {
		id := newUUID()
		cli.pending[id], cli.queued[id], cli.idle = true, true, false
		s.endTimer.stop()
		cli.Send(userMessage{Type: "user", UUID: id, Verbatim: true, Message: userContent{Role: "user", Content: text}})
	}
	s.unsent = nil
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // never fails
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (s *session) interrupt() {
	s.cli.ask(control{Subtype: "interrupt", CancelQueued: true}, func(r reply) {
		if r.refused() {
			s.interrupted = false
			s.warn(drivers.Main, "Claude Code could not interrupt its turn: "+r.Error)
		}
		s.finishIfIdle() // an idle CLI has nothing more to say
	})
}

func (s *session) onInit(line systemInit) {
	s.cli.inTurn, s.cli.apiError = true, ""
	s.endTimer.stop()
	if !s.cli.reportsState {
		s.cli.idle = false
	}
	s.startState = cmp.Or(s.startState, resumeState{Dir: line.Dir, Mode: startingMode(s.spec.Config)})
	s.id = cmp.Or(line.SessionID, s.id)
	s.sink.Emit(drivers.Main, &drivers.Identity{
		Version: line.Version, Model: line.Model, Session: s.id, ResumeCommand: s.resumeCommand(),
	})
}

func (s *session) onResult(line result) {
	cli := s.cli
	cli.inTurn, cli.result = false, &line
	s.ledger.report(account{Cost: line.Cost, Models: line.Models})
	// After a crash, a resumed CLI reports an empty turn that nobody asked for.
	if !cli.reportsMessages && (line.Turns > 0 || line.IsError) {
		clear(cli.pending)
	}
	s.inferIdle()
}

func (s *session) onStateChange(line stateChange) {
	s.cli.reportsState, s.cli.idle = true, line.State == "idle"
	s.endTimer.stop()
	s.deliver()
	s.finishIfIdle()
}

func (s *session) onLifecycle(line lifecycle) {
	s.cli.reportsMessages = true
	if line.State == "queued" {
		return
	}
	if s.interrupted && s.cli.queued[line.UUID] && line.State != "started" {
		s.warn(drivers.Main, "The interrupt dropped a message that the model had not seen yet.")
	}
	delete(s.cli.queued, line.UUID)
	if line.State != "started" {
		delete(s.cli.pending, line.UUID)
		s.finishIfIdle()
	}
}

// inferIdle stands in for the state that older versions do not report. The end
// of a background agent starts another turn, so a result alone proves nothing.
func (s *session) inferIdle() {
	if s.cli.reportsState || s.cli.inTurn || len(s.tree.running) > 0 {
		return
	}
	s.set(&s.endTimer, quietPeriod, func() {
		s.cli.idle = true
		s.finishIfIdle()
	})
}

// finishIfIdle ends the work if nothing is left of it.
func (s *session) finishIfIdle() {
	cli := s.cli
	if !s.working || !cli.ready || !cli.idle || len(cli.pending) > 0 {
		return
	}
	switch {
	case cli.result != nil && cli.result.Deferred != nil:
		s.exitForPrompt(*cli.result.Deferred)
	case s.interrupted:
		s.done()
	case cli.result != nil && cli.result.failed():
		s.fail(&drivers.Failure{Reason: explainResult(cli.result, cli.apiError)})
	case len(s.unsent) > 0:
		s.deferral, cli.deferredID = nil, ""
		s.deliver()
	case len(cli.background) > 0:
		s.awaitBackground()
	default:
		s.done()
	}
}

// awaitBackground gives background commands time to finish, which wakes the
// main agent. A server never does, and must not hold the case for ever.
func (s *session) awaitBackground() {
	if s.endTimer.isSet() {
		return
	}
	wait := duration(backgroundWait, s.spec.Config)
	names := make([]string, len(s.cli.background))
	for i, task := range s.cli.background {
		names[i] = task.Description
	}
	s.sink.Emit(drivers.Main, &drivers.Notice{
		Text: fmt.Sprintf("waiting up to %s (background_wait) for: %s", wait, strings.Join(names, "; ")),
	})
	s.set(&s.endTimer, wait, s.done)
}

// done ends the work, and whatever could set the agent going again unasked.
func (s *session) done() {
	s.endTimer.stop()
	s.costTimer.stop()
	if cli := s.cli; cli != nil {
		for _, task := range cli.background {
			s.sink.Emit(drivers.Main, &drivers.Notice{Text: "stopping in the background: " + task.Description})
			cli.ask(control{Subtype: "stop_task", TaskID: task.ID}, s.warnIfRefused("stop a background command"))
		}
		cli.background, cli.result, cli.deferredID, s.deferral = nil, nil, "", nil
	}
	s.withdrawAll()
	interrupted := s.interrupted
	s.working, s.interrupted = false, false
	s.sink.Emit(drivers.Main, &drivers.Done{Interrupted: interrupted})

	// A message that came after an interrupt is a follow-up.
	if s.working = len(s.unsent) > 0; s.working && s.cli != nil {
		s.clock.reset()
		s.deliver()
	} else if s.working {
		s.requestLaunch()
	}
}

func (s *session) fail(failure *drivers.Failure) {
	s.withdrawAll()
	s.markOver()
	s.sink.Emit(drivers.Main, failure)
}

func (s *session) withdrawAll() {
	for _, id := range slices.Sorted(maps.Keys(s.prompts)) {
		s.withdraw(id)
	}
}

// turnClock measures work against turn_timeout. It stands while a prompt waits.
type turnClock struct {
	timeout
	limit time.Duration
	used  time.Duration
	since time.Time
}

func (c *turnClock) reset() {
	c.stop()
	c.used = 0
}

func (s *session) updateClock() {
	clock := &s.clock
	shouldRun := clock.limit > 0 && s.working && !s.over && s.cli != nil && len(s.prompts) == 0
	switch {
	case shouldRun && !clock.isSet():
		clock.since = time.Now()
		s.set(&clock.timeout, clock.limit-clock.used, func() {
			s.fail(&drivers.Failure{Reason: fmt.Sprintf("Claude Code worked for longer than turn_timeout (%s); raise it or split the task", clock.limit)})
			s.end()
		})
	case !shouldRun && clock.isSet():
		clock.used += time.Since(clock.since)
		clock.stop()
	}
}
