package core

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
)

// NameLength bounds the name of a subagent that is named after its task.
const NameLength = 40

// A subagentUpdate announces or changes a subagent in the standard's form, in
// which each has a session of its own. It comes in the parent's session.
type subagentUpdate struct {
	ID           string `json:"sessionId"`
	Title        string `json:"title"`
	Capabilities *struct {
		Cancel *struct{} `json:"cancel"`
	} `json:"capabilities"`
	State *subagentState `json:"state"`
}

type subagentState struct {
	State      string     `json:"state"`
	StopReason string     `json:"stopReason"`
	Error      *rpc.Error `json:"error"`
	Usage      *Tokens    `json:"usage"`
}

func (s *Session) onSubagent(parent string, u subagentUpdate) {
	if u.ID == "" || u.ID == s.ID {
		return
	}
	if s.Agents[u.ID] == nil {
		s.CloseMessage(parent)
		s.ModelProgressed(parent)
		s.Spawn(u.ID, &drivers.Spawn{Parent: parent, Name: u.Title})
		// Its first state can come after the end of its parent's turn.
		s.Agents[u.ID].hasSession, s.Agents[u.ID].working = true, true
	} else if u.Title != "" {
		s.Emit(u.ID, &drivers.Identity{Name: u.Title})
	}
	child := s.Agents[u.ID]
	child.name = cmp.Or(u.Title, child.name)
	if u.Capabilities != nil {
		child.cancellable = u.Capabilities.Cancel != nil
		if s.Interrupted && child.running {
			s.cancelSession(u.ID)
		}
	}
	if u.State != nil {
		s.onSubagentState(u.ID, child, *u.State)
	}
}

func (s *Session) onSubagentState(id string, child *subagent, state subagentState) {
	switch state.State {
	case "idle":
		if state.Usage != nil {
			delete(s.unmetered, id)
			s.Spend(id, &drivers.Spend{Usage: state.Usage.Neutral(), Model: s.ModelOf(id)})
		}
		status, why := state.outcome()
		if status == drivers.AgentFailed && child.running {
			s.Warn(id, "%s", why)
		}
		s.Complete(id, status, cmp.Or(why, s.LastMessage(id)))
	case "running", "requires_action":
		// One that was interrupted may still report as it winds down.
		if !child.running && s.BetweenTurns && child.stopped {
			return
		}
		if !child.running {
			s.Spawn(id, &drivers.Spawn{})
		}
		child.working, s.BetweenTurns = true, false
		s.unmetered[id] = true
	default:
		s.Warn(id, "the agent cannot tell whether this subagent is still working (its state is %q)", state.State)
	}
}

func (state subagentState) outcome() (status drivers.AgentStatus, why string) {
	switch {
	case state.StopReason == "" || state.StopReason == "end_turn":
		return drivers.AgentCompleted, ""
	case state.StopReason == "cancelled":
		return drivers.AgentCancelled, ""
	case state.Error != nil:
		return drivers.AgentFailed, state.Error.Error()
	}
	return drivers.AgentFailed, explainStop(state.StopReason)
}

// subagentsWorking reports whether a subagent has said that it is at work. After
// an interrupt, only those count that could be told to stop.
func (s *Session) subagentsWorking() bool {
	for _, child := range s.Agents {
		if child.working && (!s.Interrupted || child.cancellable) {
			return true
		}
	}
	return false
}

// cancelSession stops a subagent that has a session, if it allows that.
func (s *Session) cancelSession(id string) {
	if s.Agents[id].cancellable {
		s.Peer.Notify("session/cancel", sessionParams{SessionID: id})
	}
}

// SubagentOrMain returns the agent that a standard session belongs to.
func (s *Session) SubagentOrMain(sessionID string) string {
	if s.Agents[sessionID] != nil {
		return sessionID
	}
	return drivers.Main
}

// A sessionMessage goes from one agent to another. It may appear in the
// sessions of both.
type sessionMessage struct {
	Sender    string         `json:"senderSessionId"`
	Recipient string         `json:"recipientSessionId"`
	Content   []contentBlock `json:"content"`
}

// onSessionMessage takes the first message to a subagent for its task, and shows
// the others to whoever receives them.
func (s *Session) onSessionMessage(agent string, m sessionMessage) {
	var parts []string
	for _, block := range m.Content {
		parts = append(parts, block.String())
	}
	text, child := strings.TrimSpace(strings.Join(parts, "\n")), s.Agents[m.Recipient]
	switch {
	case text == "" || child != nil && text == child.task:
	case child != nil && child.task == "" && child.running:
		child.task, child.name = text, cmp.Or(child.name, FirstLine(text, NameLength))
		s.Spawn(m.Recipient, &drivers.Spawn{Name: child.name, Prompt: text})
	case m.Recipient == "" || s.SubagentOrMain(m.Recipient) == agent:
		s.CloseMessage(agent)
		s.Emit(agent, &drivers.Notice{Text: fmt.Sprintf("from %s: %s", s.nameOf(m.Sender), text)})
	}
}

func (s *Session) nameOf(sessionID string) string {
	if sessionID == s.ID {
		return "the main agent"
	} else if child := s.Agents[sessionID]; child != nil && child.name != "" {
		return child.name
	}
	return "another agent"
}

// FirstLine returns the first line of text, cut to a number of characters.
func FirstLine(text string, length int) string {
	line, _, _ := strings.Cut(text, "\n")
	if short := fmt.Sprintf("%.*s", length, line); short != line {
		return short + "…"
	}
	return line
}
