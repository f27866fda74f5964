package native

import (
	"errors"
	"time"

	"github.com/fanloft/fanloft/drivers"
)

// Open describes a session that some process has open. It may have no file yet.
// A subagent that is open in its own right may be reported too, under the ID of
// its digest, and then counts towards its session.
type Open struct {
	ID string
	// PID is the process that runs its tools.
	PID int
	// Terminal is a process in the terminal that shows it, or 0 if none is known.
	Terminal int
	// Folder and Started stand in until there is a file.
	Folder  string
	Started time.Time

	Status Status
	// IdleSince is set if the agent may say that it is idle a moment too early.
	IdleSince time.Time
	// Requests wait for an answer, oldest first.
	Requests []Request
	// NoSend and NoInterrupt say why that cannot be done from here, if it cannot.
	NoSend, NoInterrupt string
}

// Status is what an open session is doing, apart from waiting for answers.
type Status int

// The states. With Unknown, [Digest.MidTurn] decides. Died is for a session that
// is open no more, if its process left a sign that it did not close it.
const (
	Unknown Status = iota
	Working
	Idle
	Died
)

// A Request is a prompt that waits in an open session.
type Request struct {
	// Prompt has an ID that every fanloft on the machine arrives at, and that no
	// other request of this agent ever has.
	Prompt *drivers.Prompt `json:"prompt"`
	// Agent is the asker, as in an [Event].
	Agent string `json:"agent,omitempty"`
	// Path names the subagents from the top of the tree down to the asker. Without
	// it, the titles of their digests do.
	Path  []string  `json:"path,omitempty"`
	Since time.Time `json:"since"`
	// DenyReason is set when a denial has a field for its reason.
	DenyReason bool `json:"denyReason,omitzero"`
	// ReadOnly says why it cannot be answered from here, if it cannot.
	ReadOnly string `json:"readOnly,omitempty"`
	// Inferred marks one that was deduced from the session's state. It is not shown
	// beside a request that was really received, which is most likely the same.
	Inferred bool `json:"inferred,omitzero"`
}

// ErrSettled reports an answer to a request that no longer waits.
var ErrSettled = errors.New("that prompt is no longer waiting")
