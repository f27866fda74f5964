package core

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
)

// StartTimeout is how long announced work has to show that it has started.
const StartTimeout = 3 * time.Second

// turn is the work between a message of the operator's and Done. It can span
// several prompts, and what the agent does after the last of them.
type turn struct {
	// Queued holds the messages for the next prompt.
	Queued []string
	// command is a slash command, which goes ahead of them and alone.
	command string
	// Prompted is set by the first prompt, and modelAnswered by any sign that a
	// model has answered since the operator began a turn.
	Prompted, modelAnswered bool
	AwaitingResult          bool
	Interrupted             bool
	// BetweenTurns is set between Done and the next message.
	BetweenTurns bool
	// AfterDenial is set by a denial, until the main agent shows that it goes on.
	AfterDenial bool
	// ProviderError is an error of the provider's that the agent has not recovered from.
	ProviderError string
	// promptError is the prompt's error. ProviderError wins, since it says more.
	promptError *rpc.Error
	// lastWarning is the latest notice of a problem since the model answered.
	lastWarning  string
	lastWasError bool

	// stopWaiting ends the wait for announced work, and waitExpired says that the
	// wait ran out.
	stopWaiting context.CancelFunc
	waitExpired bool
}

type sessionParams struct {
	SessionID string `json:"sessionId"`
}

type promptParams struct {
	SessionID string         `json:"sessionId"`
	Prompt    []contentBlock `json:"prompt"`
}

type PromptResult struct {
	StopReason string       `json:"stopReason"`
	Usage      *Tokens      `json:"usage"`
	Meta       drivers.JSON `json:"_meta"`
}

// advance moves the turn on if no agent has anything left to do.
func (s *Session) advance() {
	if s.Ended || !s.ready || s.BetweenTurns || s.stillBusy() {
		return
	}
	switch {
	case s.Interrupted:
		s.finishTurn()
	case s.ProviderError != "":
		s.Fail("%s", s.explain(s.ProviderError))
	case s.promptError != nil:
		s.failCall(s.promptError)
	case len(s.Prompts) > 0:
		s.cancelPrompts(everyPrompt)
		s.Fail("%s ended its turn while it was still waiting for an answer; run the case again", s.About.Title)
	case s.lastWasError:
		s.Fail("%s", s.explain(s.lastWarning))
	case s.command != "" || len(s.Queued) > 0 || s.AfterDenial:
		s.sendPrompt()
	case s.isSilent() && s.lastWarning != "":
		s.Fail("%s ended its turn without a word or a call, after this warning: %s", s.About.Title, s.lastWarning)
	case s.isSilent():
		s.Fail("%s ended its turn without a word or a call, as some agents do when their provider fails; see the case's log", s.About.Title)
	default:
		s.finishTurn()
	}
}

// isSilent reports whether the turn has nothing to show. An empty reply is only
// an answer after earlier work.
func (s *Session) isSilent() bool {
	return !s.modelAnswered || !s.hasWorked && s.Spec.Resume == ""
}

// ModelNotCalled notes that the agent answered a prompt by itself. That fails a
// case whose task it took for one of its commands, as "/status page is broken".
func (s *Session) ModelNotCalled() {
	if words := strings.Fields(s.Spec.Prompt); s.promptsSent == 1 && !s.Spec.KeepOpen && len(words) > 0 && words[0][0] == '/' && !s.Interrupted {
		s.Fail("the prompt never reached the model, since %s took %s for a command of its own; start it with another word", s.About.Title, words[0])
	}
}

func (s *Session) stillBusy() bool {
	workState := Working
	if !s.AwaitingResult && !s.subagentsWorking() {
		workState = s.Dialect.WorkState()
	}
	if workState == Announced && !s.waitExpired {
		s.awaitStart()
		return true
	}
	if s.stopWaiting != nil {
		s.stopWaiting()
	}
	s.stopWaiting, s.waitExpired = nil, false
	return workState == Working
}

func (s *Session) awaitStart() {
	if s.stopWaiting != nil {
		return
	}
	wait, stop := context.WithCancel(s.Ctx)
	s.stopWaiting = stop
	s.Workers.Go(func() {
		select {
		case <-wait.Done():
		case <-time.After(StartTimeout):
			s.OnAgentEvent(func() { s.waitExpired = s.waitExpired || wait.Err() == nil })
		}
	})
}

func (s *Session) beginTurn() {
	s.BetweenTurns = false
	s.sendPrompt()
}

// sendPrompt waits for a change of settings, after which advance calls it again.
func (s *Session) sendPrompt() {
	if s.configuring > 0 {
		return
	}
	text := s.command
	if text == "" && len(s.Queued) == 0 {
		text = "That was denied. " + CarryOn
	} else if text == "" {
		text, s.Queued = strings.Join(s.Queued, "\n\n"), nil
	}
	s.command, s.AfterDenial, s.Prompted, s.AwaitingResult = "", false, true, true
	s.promptsSent++
	delete(s.lastSaid, drivers.Main)
	s.Dialect.TurnStarted()
	params := promptParams{SessionID: s.ID, Prompt: []contentBlock{{Type: "text", Text: text}}}
	invoke(s, "session/prompt", params, s.promptEnded, func(err *rpc.Error) {
		s.AwaitingResult, s.promptError = false, err
		if !s.Interrupted && len(s.RunningAgents()) > 0 {
			s.failCall(err)
		}
	})
}

func (s *Session) promptEnded(result PromptResult) {
	s.AwaitingResult = false
	s.Dialect.TurnEnded(result)
	if s.Interrupted {
		return
	}
	switch result.StopReason {
	case "end_turn":
	case "cancelled":
		if !s.AfterDenial {
			s.Fail("%s cancelled its own turn; see the case's log, and run the case again", s.About.Title)
		}
	default:
		s.Fail("%s", explainStop(result.StopReason))
	}
}

// deliver gets a message to the main agent as soon as it can take one.
func (s *Session) deliver(text string) {
	if s.capabilities.Steer && s.Prompted && !s.Interrupted {
		s.Dialect.Steer(text)
	} else {
		s.Queued = append(s.Queued, text)
	}
}

// interrupt cancels the turn. The protocol has the open requests answered too,
// and some agents hang until they are.
func (s *Session) interrupt() {
	s.Interrupted = true
	if s.Prompted {
		s.cancel()
	}
	for _, id := range s.RunningAgents() {
		s.Dialect.CancelSubagent(id)
	}
	s.cancelPrompts(everyPrompt)
}

func (s *Session) cancel() {
	s.Peer.Notify("session/cancel", sessionParams{SessionID: s.ID})
}

// finishTurn closes whatever the agent left open, and says Done. Messages that an
// interrupt kept back go with the next one.
func (s *Session) finishTurn() {
	s.closeMessages()
	s.closeCalls(func(c *Call) bool { return !s.Spec.KeepOpen || s.Interrupted || !c.isRunningCommand() })
	for _, id := range slices.Backward(s.RunningAgents()) {
		s.Agents[id].stopped = s.Interrupted
		s.Complete(id, drivers.AgentCancelled, "")
	}
	s.reportUnmetered()
	s.reportTasks()
	s.Dialect.TurnFinished()
	s.Emit(drivers.Main, &drivers.Done{Interrupted: s.Interrupted})
	s.turn = turn{BetweenTurns: true, Queued: s.Queued, Prompted: s.Prompted, modelAnswered: s.modelAnswered}
}

// reportTasks counts the calls that are open between turns.
func (s *Session) reportTasks() {
	if tasks := len(s.OpenCalls()); tasks != s.reportedTasks {
		s.reportedTasks = tasks
		s.Emit(drivers.Main, &drivers.Background{Tasks: tasks})
	}
}

// BeginOwnTurn notes a turn that the agent has begun by itself.
func (s *Session) BeginOwnTurn() {
	s.BetweenTurns = false
	if s.Interrupted {
		s.cancel()
	}
}

// ModelProgressed notes that an agent's model has said or called something.
func (s *Session) ModelProgressed(agent string) {
	s.hasWorked = true
	s.ModelAnswered(agent)
}

// ModelAnswered notes that an agent's model has begun a reply, which may yet be empty.
func (s *Session) ModelAnswered(agent string) {
	s.modelAnswered = true
	if agent == drivers.Main {
		s.AfterDenial, s.lastWarning, s.lastWasError = false, "", false
	}
}
