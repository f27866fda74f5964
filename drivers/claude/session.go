package claude

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
)

var errEnded = errors.New("the Claude Code session has ended")

// A session is one conversation, which may span several invocations of the CLI.
type session struct {
	spec drivers.Spec
	sink drivers.Sink

	relaunch   chan struct{} // asks the supervisor for a new invocation
	end        context.CancelFunc
	supervisor sync.WaitGroup

	// mu is held for each line, each timeout and each method. See enter.
	mu        sync.Mutex
	cli       *invocation // nil between invocations
	launching bool        // an invocation has been asked for
	flags     []string    // the optional flags that the CLI has not refused
	id        string      // Claude Code's name for the conversation
	announced bool        // Ready has been emitted
	over      bool        // failed or closed

	working     bool // a Done is owed
	interrupted bool
	hasReplied  bool       // the main agent has said or called something
	unsent      []outgoing // messages that the CLI cannot take yet

	prompts  map[string]*openPrompt
	deferral *deferral
	dir      string // where every invocation starts

	launchWith drivers.Settings // for the next invocation
	wanted     drivers.Settings // changes that the CLI has yet to be asked for
	shown      drivers.Settings
	menu       menu

	backgroundShown int
	loadWarnings    []string

	line line // the one being handled; reused, since it is large

	tree    tree
	content *translate.Conversation
	ledger  ledger

	clock     turnClock
	endTimer  timeout // ends a turn that the CLI will not end
	costTimer timeout // spaces out the requests for cost
}

func newSession(spec drivers.Spec, sink drivers.Sink) *session {
	s := &session{
		spec: spec, sink: sink, relaunch: make(chan struct{}, 1),
		flags: slices.Clone(optionalFlags), id: spec.Resume,
		launching: true, working: true, unsent: []outgoing{{text: spec.Prompt}},
		launchWith: drivers.Settings{Mode: permissionMode.In(spec.Config), Model: spec.Model, Effort: spec.Effort},
		prompts:    map[string]*openPrompt{}, tree: newTree(), content: translate.NewConversation(sink.Emit), ledger: newLedger(sink),
	}
	s.clock.limit = duration(turnTimeout, spec.Config)
	return s
}

// enter runs step under the lock, unless the session is over, and then brings
// the turn's clock into line with whatever step changed.
func (s *session) enter(step func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.over {
		return errEnded
	}
	step()
	s.updateClock()
	return nil
}

func (s *session) Answer(promptID string, answer drivers.Answer) error {
	// The prompts of a session that is over count as withdrawn.
	_ = s.enter(func() {
		if prompt := s.prompts[promptID]; prompt != nil {
			delete(s.prompts, promptID)
			prompt.answer(answer)
		}
	})
	return nil
}

func (s *session) Send(text string) error {
	return s.enter(func() { s.queue(outgoing{text: text}) })
}

func (s *session) Interrupt() error {
	return s.enter(func() {
		if !s.working {
			return
		}
		s.interrupted, s.unsent = true, nil
		if s.deferral != nil {
			s.deferral.answer = interruptedAnswer
		}
		switch {
		case s.cli != nil && s.cli.ready:
			s.interrupt()
		case s.cli == nil && !s.launching:
			s.done()
		}
	})
}

func (s *session) StopAgent(agentID string) error {
	if agentID == drivers.Main {
		return errors.New("the main agent is not a subagent; interrupt or stop the case")
	}
	return s.enter(func() {
		if s.tree.workflowAgents[agentID] != nil {
			s.warn(agentID, "Claude Code cannot stop one agent of a workflow; interrupt the turn to stop them all")
		} else if s.cli != nil {
			s.cli.ask(control{Subtype: "stop_task", TaskID: agentID}, s.warnIfRefused("stop the subagent"))
		}
	})
}

func (s *session) Close() {
	_ = s.enter(s.markOver)
	s.end()
	s.supervisor.Wait()
}

// markOver makes the session ignore lines, timeouts and methods.
func (s *session) markOver() {
	s.over = true
	s.endTimer.stop()
	s.costTimer.stop()
}
