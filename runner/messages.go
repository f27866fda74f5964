package runner

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

// What the operator says to an agent.

func (r *Runner) send(send api.Send) error {
	if strings.TrimSpace(send.Text) == "" {
		return errors.New("there is nothing to send")
	}
	if err := r.checkResumable(send.Case); err != nil {
		return err
	}
	return r.withCase(send.Case, func(j *job, c *state.Case) error {
		a := j.attempt
		switch {
		case j.busy:
			return errBusy
		case a == nil && c.Status.Ended():
			if err := r.mayContinue(j); err != nil {
				return err
			}
			r.requeue(j, true)
		case a != nil && a.idle && a.ending != nil:
			r.record(j.index, &journal.TurnStarted{}) // the agent is being let go, and the next attempt takes the message
		}
		r.record(j.index, &journal.MessageQueued{Text: send.Text})
		if a != nil {
			a.deliver()
		}
		return nil
	})
}

// checkResumable refuses a message for a finished case whose folder or program has
// gone, or whose session the user has open, so that the operator keeps it.
func (r *Runner) checkResumable(id string) error {
	var ended *job
	var dir, session string
	var afresh bool
	err := r.withCase(id, func(j *job, c *state.Case) error {
		if j.attempt != nil || !c.Status.Ended() {
			return nil
		}
		ended, dir, session, afresh = j, c.Workspace.Dir, c.Session, c.StartsAfresh()
		return r.mayContinue(j)
	})
	if err != nil || ended == nil {
		return err
	}
	if _, err := os.Stat(dir); err != nil && (dir != "" || !afresh) {
		return fmt.Errorf("the case cannot go on, since its workspace is gone: %w", err)
	}
	if err := FindProgram(&ended.Case); err != nil && r.reopened {
		return fmt.Errorf("the case cannot go on without its agent: %w", err)
	}
	if r.options.CheckClosed != nil && !afresh {
		return r.options.CheckClosed(session)
	}
	return nil
}

// mayContinue says why a finished case cannot go on, if it cannot.
func (r *Runner) mayContinue(j *job) error {
	c := r.state.Case(j.index)
	if !c.Resumable() && !c.StartsAfresh() {
		return errors.New(c.WhyFinal())
	}
	if spent := (&meter{budget: j.Budget, last: c.Tally()}).spent("the case's"); spent != "" {
		return errors.New(spent)
	}
	return r.mayRequeue(j)
}

// deliver passes the queued messages on, as far as the agent can take them now.
func (a *attempt) deliver() {
	if a.idle && a.ending == nil {
		a.startTurn()
		text, _ := a.nextMessage()
		a.followUp(text)
	}
	for _, p := range a.openInOrder() {
		if p.EndOfTurn && len(a.c.QueuedMessages) > 0 {
			a.replyWithNextMessage(p)
		}
	}
	a.steer()
}

// followUp starts another turn. If that fails, nothing more would ever happen.
func (a *attempt) followUp(text string) {
	send := func(s drivers.Session) error { return s.Send(text) }
	if prompt := a.turnPrompt; prompt != nil {
		a.turnPrompt = nil
		send = func(s drivers.Session) error {
			return s.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Answered, Replies: [][]string{{text}}})
		}
	}
	a.queueTurnSnapshot()
	a.call(func(s drivers.Session) error {
		if err := send(s); err != nil {
			a.r.mu.Lock()
			defer a.r.mu.Unlock()
			a.end(failed("the agent could not take its next message: %v", err))
		}
		return nil
	})
}

// nextMessage takes and records what the operator queued, or else the case's next turn.
func (a *attempt) nextMessage() (string, bool) {
	var message journal.UserMessage
	switch c := a.c; {
	case len(c.QueuedMessages) > 0:
		message = journal.UserMessage{Text: c.QueuedMessages[0], WasQueued: true}
	case len(c.TurnsLeft) > 0:
		message = journal.UserMessage{Text: c.TurnsLeft[0], WasTurn: true}
	default:
		return "", false
	}
	a.r.record(a.index, &message)
	return message.Text, true
}

// steer sends the queued messages into the running turn, if the agent allows.
func (a *attempt) steer() {
	for a.ready && a.ending == nil && a.c.Capabilities.Steer && len(a.c.QueuedMessages) > 0 {
		text, _ := a.nextMessage()
		a.steering++
		a.call(func(s drivers.Session) error {
			err := s.Send(text)
			a.r.mu.Lock()
			defer a.r.mu.Unlock()
			lateDone := a.lateDone
			a.steering, a.lateDone = a.steering-1, nil
			if err != nil && lateDone != nil && a.ending == nil {
				a.turnOver(lateDone)
			}
			return err
		})
	}
}

var errNotOpen = errors.New("the agent is not open; send it a message first")

func (r *Runner) runCommand(command api.RunCommand) error {
	err := r.withSession(command.Case, func(a *attempt) error {
		switch {
		case !slices.ContainsFunc(a.c.Menu.Commands, func(c drivers.SlashCommand) bool { return c.Name == command.Name }):
			return fmt.Errorf("this agent has no command /%s", command.Name)
		case a.busy:
			return errBusy
		case !a.idle:
			return errors.New("a command runs between the turns of a conversation")
		}
		a.startTurn()
		r.record(a.index, &journal.UserMessage{Text: strings.TrimSpace("/" + command.Name + " " + command.Args)})
		a.queueTurnSnapshot()
		a.call(func(s drivers.Session) error {
			err := drivers.ErrUnsupported
			if runner, ok := s.(drivers.CommandRunner); ok {
				err = runner.RunCommand(command.Name, command.Args)
			}
			if err != nil {
				a.Emit(drivers.Main, &drivers.Done{})
			}
			return err
		})
		return nil
	})
	if errors.Is(err, errNotRunning) {
		return errNotOpen
	}
	return err
}

func (r *Runner) configure(configure api.Configure) error {
	wanted := configure.Settings
	return r.withCase(configure.Case, func(j *job, c *state.Case) error {
		a := j.attempt
		open := a != nil && a.ready && a.ending == nil
		// The model and the effort can wait for the attempt that goes on with the session.
		waits := a == nil && wanted.Mode == "" && c.Status.Ended() && c.CanContinue()
		switch can := c.Capabilities; {
		case !open && !waits:
			return errNotOpen
		case wanted.Mode != "" && !can.SetMode, wanted.Model != "" && !can.SetModel, wanted.Effort != "" && !can.SetEffort:
			return drivers.ErrUnsupported
		case wanted.Mode != "" && !slices.ContainsFunc(c.Menu.Modes, func(m drivers.Mode) bool { return m.ID == wanted.Mode }):
			return fmt.Errorf("this agent has no mode %q", wanted.Mode)
		}
		if r.record(j.index, &journal.Configured{Settings: wanted}); open {
			a.call(func(s drivers.Session) error {
				if session, ok := s.(drivers.Configurable); ok {
					return session.Configure(wanted)
				}
				return drivers.ErrUnsupported
			})
		}
		return nil
	})
}
