package claude

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
)

// quietPeriod is how long a CLI that does not report its state must stay
// between turns before its work counts as over.
const quietPeriod = time.Second

// An outgoing message is text for the model, or a slash command.
type outgoing struct {
	text      string
	isCommand bool
}

func (s *session) queue(message outgoing) {
	s.startWork()
	s.unsent = append(s.unsent, message)
	if s.cli != nil {
		s.deliver()
	} else if len(s.prompts) == 0 {
		s.requestLaunch()
	}
}

func (s *session) startWork() {
	if !s.working {
		s.working = true
		s.clock.reset()
	}
}

// deliver sends the messages that wait, if the CLI can take them now.
func (s *session) deliver() {
	cli := s.cli
	switch {
	case !cli.ready, cli.configuring > 0, s.interrupted, cli.deferredID != "", s.deferral != nil && !s.deferral.resumed:
		return
	case !cli.reportsState && len(cli.pending) > 0:
		return // nothing would tell whether the message joined this turn
	}
	for _, message := range s.unsent {
		id, text := newUUID(), message.text
		if message.isCommand {
			cli.command = text
		} else if !cli.takesVerbatim && strings.HasPrefix(text, "/") {
			text = " " + text
		}
		cli.pending[id], cli.queued[id], cli.idle = true, true, false
		s.endTimer.stop()
		cli.Send(userMessage{Type: "user", UUID: id, Verbatim: !message.isCommand, Message: userContent{Role: "user", Content: text}})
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
	s.cli.inTurn, s.cli.apiError, s.cli.effortChanged = true, "", false
	s.endTimer.stop()
	if !s.cli.reportsState {
		s.cli.idle = false
	}
	if s.spec.KeepOpen {
		s.startWork() // the end of a background command starts a turn that nobody asked for
	}
	s.dir, s.id = cmp.Or(s.dir, line.Dir), cmp.Or(line.SessionID, s.id)
	s.showSettings(drivers.Settings{Mode: translate.ModeID(line.Mode), Effort: line.Effort})
	s.shown.Model = line.Model
	s.sink.Emit(drivers.Main, &drivers.Identity{
		Version: line.Version, Model: line.Model, Session: s.id, ResumeCommand: s.resumeCommand(),
	})
	s.updateMenu(menu{s.menu.commands, line.TerminalOnly})
	s.warnOfLoadFailures(line.loadFailures)
}

func (s *session) onResult(line result) {
	cli := s.cli
	// A notification that needs no reply leaves the outcome of the last turn standing.
	if line.Turns > 0 || line.IsError || line.Origin.Kind() != '{' {
		if cli.result != nil && cli.result.failure != "" && !s.interrupted {
			s.warn(drivers.Main, "an earlier turn failed: "+cli.result.failure)
		}
		line.failure, cli.result = cli.judge(&line), &line
	}
	cli.inTurn, cli.stoppedBy = false, ""
	s.ledger.report(account{Cost: line.Cost, Models: line.Models})
	if change := settingsOf(cli.command); line.Turns == 0 && change != (drivers.Settings{}) {
		s.wanted = overlay(change, s.wanted)
		s.applySettings()
	}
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
	switch dropped := s.cli.queued[line.UUID] && line.State != "started"; {
	case dropped && s.interrupted:
		s.warn(drivers.Main, "The interrupt dropped a message that the model had not seen yet.")
	case dropped && line.State != "completed":
		s.warn(drivers.Main, "Claude Code dropped a message that the model had not seen yet ("+line.State+").")
	}
	delete(s.cli.queued, line.UUID)
	if line.State != "started" {
		delete(s.cli.pending, line.UUID)
		s.finishIfIdle()
	}
}

// inferIdle stands in for the state where older versions report none, or report
// idle while an agent works in the background. The end of that agent may start
// another turn, so only a quiet period shows that the work is over.
func (s *session) inferIdle() {
	if s.cli.reportsState && !s.cli.idle || s.cli.inTurn || len(s.tree.running) > 0 || !s.working {
		return
	}
	if s.cli.reportsState && len(s.cli.background) > 0 && s.endTimer.isSet() {
		return // background_wait is running
	}
	s.set(&s.endTimer, quietPeriod, func() {
		s.cli.idle = true
		s.finishIfIdle()
	})
}

// finishIfIdle ends the work if nothing is left of it.
func (s *session) finishIfIdle() {
	cli := s.cli
	if !s.working || !cli.ready || !cli.idle || len(cli.pending) > 0 || cli.configuring > 0 {
		return
	}
	switch {
	case cli.result != nil && cli.result.Deferred != nil:
		s.exitForPrompt(*cli.result.Deferred)
	case s.interrupted:
		s.done()
	case cli.result != nil && cli.result.failure != "":
		s.fail(&drivers.Failure{Reason: cli.result.failure})
	case len(s.unsent) > 0:
		s.deferral, cli.deferredID = nil, ""
		s.deliver()
	case slices.ContainsFunc(cli.background, task.isAgents): // older versions do not wait for them
	case cli.result == nil:
		s.fail(&drivers.Failure{Reason: "Claude Code went idle without running the message; rerun the case"})
	case !s.hasReplied && s.spec.Resume == "" && cli.result.isEmptyReply():
		s.fail(&drivers.Failure{Reason: "the model ended its turn without a word or a call; check `model` and the provider, and rerun"})
	case len(cli.background) > 0 && !s.spec.KeepOpen:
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
	s.notify(fmt.Sprintf("waiting up to %s (background_wait) for: %s", wait, strings.Join(names, "; ")))
	s.showActivity("waiting for background commands")
	s.set(&s.endTimer, wait, s.done)
}

// stopBackground ends whatever could set the agent going again unasked. A
// conversation keeps its commands.
func (s *session) stopBackground() {
	s.cli.background = slices.DeleteFunc(s.cli.background, func(t task) bool {
		if s.spec.KeepOpen && !t.isAgents() {
			return false
		}
		s.notify("stopping in the background: " + t.Description)
		s.cli.ask(control{Subtype: "stop_task", TaskID: t.ID}, s.warnIfRefused("stop a background command"))
		return true
	})
}

// done ends the work.
func (s *session) done() {
	s.endTimer.stop()
	s.costTimer.stop()
	if cli := s.cli; cli != nil {
		s.stopBackground()
		cli.result, cli.command, cli.deferredID, s.deferral = nil, "", "", nil
	}
	s.completeWorkflowAgents()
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
	s.completeWorkflowAgents()
	s.withdrawAll()
	s.markOver()
	s.sink.Emit(drivers.Main, failure)
}
