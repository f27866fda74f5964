package acp

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
)

// startPatience is how long announced work has to show that it has started.
const startPatience = 3 * time.Second

// turn is the work between a message of the operator's and Done. It can span
// several prompts, and what the agent does after the last of them.
type turn struct {
	// unsent holds the messages for the next prompt.
	unsent []string
	// command is a slash command, which goes ahead of them and alone.
	command string
	// prompted is set by the first prompt, and produced by any sign that a
	// model has answered since the operator began a turn.
	prompted, produced bool
	awaitingResult     bool
	interrupted        bool
	// resting is set between Done and the next message.
	resting bool
	// stalled is set by a denial, until the main agent shows that it goes on.
	stalled bool
	// trouble is an error of the provider's that the agent has not got over.
	trouble string
	// refusal is the prompt's error. It waits for a trouble, which says more.
	refusal *rpc.Error
	// lastWarning is the latest notice of a problem since the model answered.
	lastWarning  string
	lastWasError bool

	// stopWaiting ends the wait for announced work, and overdue says that the
	// wait ran out.
	stopWaiting context.CancelFunc
	overdue     bool
}

type sessionParams struct {
	SessionID string `json:"sessionId"`
}

type promptParams struct {
	SessionID string         `json:"sessionId"`
	Prompt    []contentBlock `json:"prompt"`
}

type promptResult struct {
	StopReason string       `json:"stopReason"`
	Usage      *tokens      `json:"usage"`
	Meta       drivers.JSON `json:"_meta"`
}

// advance moves the turn on if no agent has anything left to do.
func (s *session) advance() {
	if s.ended || !s.ready || s.resting || s.stillBusy() {
		return
	}
	switch {
	case s.interrupted:
		s.rest()
	case s.trouble != "":
		s.fail("%s", s.explain(s.trouble))
	case s.refusal != nil:
		s.failCall(s.refusal)
	case len(s.prompts) > 0:
		s.cancelPrompts(everyPrompt)
		s.fail("%s ended its turn while it was still waiting for an answer; run the case again", s.about.Title)
	case s.lastWasError:
		s.fail("%s", s.explain(s.lastWarning))
	case s.command != "" || len(s.unsent) > 0 || s.stalled:
		s.sendPrompt()
	case !s.produced && s.lastWarning != "":
		s.fail("%s ended its turn without a word or a call, after this warning: %s", s.about.Title, s.lastWarning)
	case !s.produced:
		s.fail("%s ended its turn without a word or a call, as some agents do when their provider fails; see the case's log", s.about.Title)
	default:
		s.rest()
	}
}

func (s *session) stillBusy() bool {
	activity := working
	if !s.awaitingResult && !s.subagentsWorking() {
		activity = s.dialect.activity()
	}
	if activity == expecting && !s.overdue {
		s.awaitStart()
		return true
	}
	if s.stopWaiting != nil {
		s.stopWaiting()
	}
	s.stopWaiting, s.overdue = nil, false
	return activity == working
}

func (s *session) awaitStart() {
	if s.stopWaiting != nil {
		return
	}
	wait, stop := context.WithCancel(s.life)
	s.stopWaiting = stop
	s.workers.Go(func() {
		select {
		case <-wait.Done():
		case <-time.After(startPatience):
			s.react(func() { s.overdue = s.overdue || wait.Err() == nil })
		}
	})
}

func (s *session) beginTurn() {
	s.resting = false
	s.sendPrompt()
}

// sendPrompt waits for a change of settings, after which advance calls it again.
func (s *session) sendPrompt() {
	if s.configuring > 0 {
		return
	}
	text := s.command
	if text == "" && len(s.unsent) == 0 {
		text = "That was denied. " + carryOn
	} else if text == "" {
		text, s.unsent = strings.Join(s.unsent, "\n\n"), nil
	}
	s.command, s.stalled, s.prompted, s.awaitingResult = "", false, true, true
	delete(s.lastSaid, drivers.Main)
	s.dialect.turnStarted()
	params := promptParams{SessionID: s.id, Prompt: []contentBlock{{Type: "text", Text: text}}}
	invoke(s, "session/prompt", params, s.promptEnded, func(err *rpc.Error) {
		s.awaitingResult, s.refusal = false, err
		if !s.interrupted && len(s.runningAgents()) > 0 {
			s.failCall(err)
		}
	})
}

func (s *session) promptEnded(result promptResult) {
	s.awaitingResult = false
	s.dialect.turnEnded(result)
	if s.interrupted {
		return
	}
	switch result.StopReason {
	case "end_turn":
	case "cancelled":
		if !s.stalled {
			s.fail("%s cancelled its own turn; see the case's log, and run the case again", s.about.Title)
		}
	default:
		s.fail("%s", explainStop(result.StopReason))
	}
}

// tell gets a message to the main agent as soon as it can take one.
func (s *session) tell(text string) {
	if s.capabilities.Steer && s.prompted && !s.interrupted {
		s.dialect.steer(text)
	} else {
		s.unsent = append(s.unsent, text)
	}
}

// interrupt cancels the turn. The protocol has the open requests answered too,
// and some agents hang until they are.
func (s *session) interrupt() {
	s.interrupted = true
	if s.prompted {
		s.cancel()
	}
	for _, id := range s.runningAgents() {
		s.dialect.stopAgent(id)
	}
	s.cancelPrompts(everyPrompt)
}

func (s *session) cancel() {
	s.peer.Notify("session/cancel", sessionParams{SessionID: s.id})
}

// rest closes whatever the agent left open, and says Done. Messages that an
// interrupt kept back go with the next one.
func (s *session) rest() {
	s.closeMessages()
	s.closeCalls(func(c *call) bool { return !s.spec.KeepOpen || s.interrupted || !c.isRunningCommand() })
	for _, id := range slices.Backward(s.runningAgents()) {
		s.agents[id].stopped = s.interrupted
		s.complete(id, drivers.AgentCancelled, "")
	}
	s.reportUnmetered()
	s.reportTasks()
	s.dialect.rested()
	s.emit(drivers.Main, &drivers.Done{Interrupted: s.interrupted})
	s.turn = turn{resting: true, unsent: s.unsent, prompted: s.prompted, produced: s.produced}
}

// reportTasks counts the calls that are open between turns.
func (s *session) reportTasks() {
	if tasks := len(s.openCalls()); tasks != s.reportedTasks {
		s.reportedTasks = tasks
		s.emit(drivers.Main, &drivers.Background{Tasks: tasks})
	}
}

// wake notes a turn that the agent has begun by itself.
func (s *session) wake() {
	s.resting = false
	if s.interrupted {
		s.cancel()
	}
}

// progress notes that an agent's model has answered.
func (s *session) progress(agent string) {
	s.produced = true
	if agent == drivers.Main {
		s.stalled, s.lastWarning, s.lastWasError = false, "", false
	}
}
