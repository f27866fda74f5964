package core

import (
	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
)

// A Dialect is where an agent may depart from the standard. Each embeds
// [Standard], adds its command and overrides what it must. Once the agent runs,
// every method is called with the session's lock held.
type Dialect interface {
	// Command says how to launch the agent, and Profile how to address it.
	Command() (drivers.Command, error)
	Profile() Profile
	// Opened learns that the session exists, and calls next to go on.
	Opened(next func())

	// OnNotification and OnRequest receive the methods outside the standard.
	OnNotification(method string, params drivers.JSON)
	OnRequest(rpc.Request)
	// OnUpdate and OnPermission receive two of those within it.
	OnUpdate(*Update)
	OnPermission(*Permission)
	// AdjustForm may change a form before it becomes questions.
	AdjustForm(*Elicitation)
	// DescribeCall adjusts the neutral form of a call.
	DescribeCall(c *Call, neutral *drivers.ToolCall)

	// TurnStarted precedes each prompt, and TurnEnded receives its result.
	TurnStarted()
	TurnEnded(PromptResult)
	// WorkState says what the agent does besides answering a prompt.
	WorkState() WorkState
	// TurnFinished learns that the whole tree has finished.
	TurnFinished()

	// Steer is called only if the capabilities allow.
	Steer(text string)
	CancelSubagent(id string)
}

// A Profile is what the handshake needs to know about an agent.
type Profile struct {
	// Capabilities and Session are the _meta of the client's capabilities and
	// of the request for a session.
	Capabilities, Session drivers.JSON
	// AuthMethod is tried if the agent refuses a session for want of one.
	AuthMethod string
	// OwnExtensions is set for an agent that has its own forms of subagents and
	// questions. It is not offered the standard's, which would repeat them.
	OwnExtensions bool

	// Mode is the one to start in. Without one, UnknownMode asks for a warning.
	Mode        string
	UnknownMode bool
	// Modes ranks the agent's modes, and AcceptEditsMode is the one that
	// grants edits in the workspace and nothing more.
	Modes           []drivers.Mode
	AcceptEditsMode string

	// ModelFlag and EffortFlag are set when the command line has made that
	// choice, so that the agent need not offer it again.
	ModelFlag, EffortFlag bool
}

// A WorkState says whether an agent has work left.
type WorkState int

// The states of work.
const (
	Idle WorkState = iota
	Working
	// Announced means that the agent has promised work, which may never start.
	Announced
)

// Standard is the dialect of an agent that keeps to the protocol.
type Standard struct{ *Session }

func (Standard) Profile() Profile   { return Profile{} }
func (Standard) Opened(next func()) { next() }

func (s Standard) OnNotification(method string, params drivers.JSON) { s.ReportUnknown(method, params) }

func (s Standard) OnRequest(request rpc.Request) {
	s.Peer.Refuse(request)
	s.ReportUnknown(request.Method, request.Params)
}

func (s Standard) OnUpdate(u *Update)                  { s.Apply(s.SubagentOrMain(u.SessionID), u) }
func (Standard) AdjustForm(*Elicitation)               {}
func (s Standard) OnPermission(p *Permission)          { s.AskPermission(p) }
func (Standard) DescribeCall(*Call, *drivers.ToolCall) {}

func (Standard) TurnStarted()               {}
func (Standard) WorkState() WorkState       { return Idle }
func (Standard) TurnFinished()              {}
func (Standard) Steer(string)               {}
func (s Standard) CancelSubagent(id string) { s.cancelSession(id) }

func (s Standard) TurnEnded(result PromptResult) {
	if result.Usage != nil {
		s.Spend(drivers.Main, &drivers.Spend{Usage: result.Usage.Neutral(), Model: s.Model})
	}
}

// Launch returns the agent's command, with args ahead of the user's own.
func (s Standard) Launch(args ...string) drivers.Command {
	return stdio.Command(s.About, s.Spec, args...)
}
