package native

import (
	"iter"
	"time"

	"github.com/fanloft/fanloft/drivers"
)

// A Reader translates one session. It holds no file open between calls.
type Reader interface {
	// Read yields what has been added to the session's files since the last call, in
	// the order of time; see [Follower]. The paths are those whose digests belong to
	// the session, its own first, and later calls may have more. A reader whose
	// caller has stopped early is not used again.
	Read(paths []string) iter.Seq[Event]
}

// An Event is something that happened in a session.
type Event struct {
	// At is zero if the file does not say.
	At time.Time
	// Agent is [drivers.Main], or the ID of a subagent.
	Agent string
	// Body is one of this package's, or one of package drivers that shows something.
	// Tokens come as a [*Call], never as a Spend, and prompts as a [Request].
	Body drivers.Body
	// Raw is the line that it came from, on the first of that line's events. It is
	// only valid until the next event.
	Raw []byte
}

// UserMessage is what the user said to the main agent. It starts a turn, unless
// one is under way.
type UserMessage struct{ Text string }

// TurnStarted says that the main agent has gone to work with no word from the user.
type TurnStarted struct{}

// TurnEnded says that the main agent waits for a message.
type TurnEnded struct{ Interrupted bool }

// Decided is the outcome of a prompt as the agent recorded it, whoever answered.
// It precedes the call's result. The prompt's Call has the ID of the tool call.
type Decided struct {
	Prompt *drivers.Prompt
	Answer drivers.Answer
	// InTerminal is set if the answer is known to have come from the agent's own interface.
	InTerminal bool
	// IfAsked is set when the agent records the same for calls that needed no prompt.
	IfAsked bool
}

func (*Call) Kind() string        { return "call" }
func (*UserMessage) Kind() string { return "user-message" }
func (*TurnStarted) Kind() string { return "turn-started" }
func (*TurnEnded) Kind() string   { return "turn-ended" }
func (*Decided) Kind() string     { return "decided" }
