// Package drivers is the contract between fanloft and the coding agents that
// it runs, and the only Go API that fanloft keeps compatible across releases.
//
// A [Driver] translates one protocol and does nothing else. Timeouts, caps,
// rules and the journal belong to the caller, and ending a process tree
// belongs to the [Host].
//
// Later releases may add struct fields, constants and event bodies. Use keyed
// struct literals, and ignore bodies that you do not know. The interfaces will
// gain no methods: a new ability comes as a further, optional interface.
package drivers

import (
	"context"
	"errors"
)

// A Driver starts sessions of one kind of agent.
type Driver interface {
	Describe() Description

	// Start launches the agent and returns without waiting for it: the
	// handshake and all that follows arrive at sink. The context bounds the
	// launch alone; a session lasts until it is closed.
	Start(ctx context.Context, spec Spec, sink Sink) (Session, error)
}

// A Session is one conversation with a running agent.
//
// Its methods are never called from inside the [Sink], so a driver may hold
// one lock both while it emits and in these methods. None but Close waits for
// the agent. What [Capabilities] rules out returns [ErrUnsupported].
type Session interface {
	// Answer settles an open prompt. It is called at most once for each, and
	// does nothing if the prompt was withdrawn meanwhile.
	Answer(promptID string, answer Answer) error

	// Send gives the main agent a message: during a turn if it can be
	// steered, or after [Done] if it takes follow-ups. A follow-up ends in
	// another Done or a [Failure].
	Send(text string) error

	// Interrupt ends the turn of every agent in the tree, but not the
	// session. A Done with Interrupted set follows.
	Interrupt() error

	// StopAgent ends one subagent and lets the rest carry on.
	StopAgent(agentID string) error

	// Close ends the agent's whole process tree, and returns once it is gone
	// and nothing more will be emitted. It approves nothing on the way. It
	// may be called while another method runs, and more than once.
	Close()
}

// ErrUnsupported reports that a session cannot do what was asked.
var ErrUnsupported = errors.New("this agent cannot do that")

// A Sink receives what a session produces. It is safe for concurrent use and
// never waits for the operator.
type Sink interface {
	// Emit reports an event of the agent with that id. The sink may keep and
	// change the body, so it must not share memory that the driver reuses.
	Emit(agentID string, body Body)

	// Wire records one raw message, before the events that come of it. The
	// line is only valid during the call.
	Wire(direction Direction, line []byte)
}

// A QuotedSink can also take a text as the JSON string that it arrived in, and
// store it so. That spares a flood of output being unescaped and escaped again.
type QuotedSink interface {
	Sink
	// EmitQuoted is Emit for a [Message] or a [ToolResult] whose Text is left empty.
	// The text must be a valid JSON string, and is only used during the call.
	EmitQuoted(agentID string, body Body, text JSON)
}

// Main is the agent id of the root of every tree.
const Main = ""

// Direction says which way a raw message travelled.
type Direction byte

// The directions of raw messages.
const (
	FromAgent Direction = '<'
	ToAgent   Direction = '>'
)

// Spec is all that one session needs.
type Spec struct {
	Config

	CaseID string
	Prompt string

	// Resume continues the session that an earlier [Identity] named. Usage
	// still counts from zero.
	Resume string

	// KeepOpen marks a conversation. [Done] then comes at the end of each turn
	// without waiting for background commands, which live until Close and are
	// counted by [Background]. The agent may start a turn by itself after Done.
	KeepOpen bool
	// NoTools asks for a plain reply. The driver turns the agent's tools off
	// as far as it can; the caller denies whatever is still requested.
	NoTools bool

	// Fixtures is a JSON array of {name, value}, or nil.
	Fixtures JSON

	// Host is where the agent runs. The three folders are absolute paths
	// there, and exist.
	Host         Host
	Dir          string
	RunDir       string
	ArtifactsDir string
}

// Config is an agent's entry in a case file.
type Config struct {
	// Command replaces [Description.Program].
	Command string
	// Args are passed in addition to the driver's own.
	Args   []string
	Env    map[string]string
	Model  string
	Effort string
	// Options holds the values given for [Description.Options]. They have
	// passed [Option.Check], and booleans read "true" or "false".
	Options map[string]string
}

// Capabilities says what a session can do, so that only that is offered.
type Capabilities struct {
	// DenyReason is set when a denial has a field for its reason. Otherwise
	// the driver delivers the reason as a follow-up message.
	DenyReason bool `json:"denyReason,omitzero"`
	// EditCommand is set when an approval can replace the command.
	EditCommand bool `json:"editCommand,omitzero"`
	Steer       bool `json:"steer,omitzero"`
	FollowUp    bool `json:"followUp,omitzero"`
	Interrupt   bool `json:"interrupt,omitzero"`
	StopAgent   bool `json:"stopAgent,omitzero"`
	Resume      bool `json:"resume,omitzero"`

	// What a [Configurable] session can change.
	SetMode   bool `json:"setMode,omitzero"`
	SetModel  bool `json:"setModel,omitzero"`
	SetEffort bool `json:"setEffort,omitzero"`

	// What the agent can report.
	Approvals bool `json:"approvals,omitzero"`
	Questions bool `json:"questions,omitzero"`
	Subagents bool `json:"subagents,omitzero"`
	Usage     bool `json:"usage,omitzero"`
	Cost      bool `json:"cost,omitzero"`
}
