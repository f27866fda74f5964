package journal

import (
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/check"
	"github.com/fanloft/fanloft/runner/workspace"
)

// The bodies that the runner adds to those of the drivers.

// RunStarted is the first record.
type RunStarted struct {
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	File    string    `json:"file,omitempty"`
	Fanloft string    `json:"fanloft,omitempty"`
}

// RunEnded says that nothing is left to do. A rerun may still follow.
type RunEnded struct{}

// CaseAdded queues a new case.
type CaseAdded struct {
	ID     string `json:"id"`
	Group  string `json:"group,omitempty"`
	Agent  string `json:"agent,omitempty"`
	Driver string `json:"driver,omitempty"`
	Model  string `json:"model,omitempty"`
	Prompt string `json:"prompt,omitempty"`
}

// CaseQueued queues another attempt: afresh, or in the last one's session.
type CaseQueued struct {
	Continued bool `json:"continued,omitzero"`
}

// CaseStarted begins an attempt.
type CaseStarted struct{}

// Placed says where the case works.
type Placed struct {
	Workspace workspace.Info `json:"workspace"`
}

// Chore starts a setup or teardown command. Its output and result are those
// of a tool call with this ID, but it does not count as the agent's.
type Chore struct {
	ID      string `json:"id"`
	Phase   string `json:"phase"`
	Command string `json:"command"`
}

// Held queues a message until the agent can take it, or the attempt ends.
type Held struct {
	Text string `json:"text"`
}

// Said is a message that went to the agent; if WasHeld, the oldest held one.
type Said struct {
	Text    string `json:"text"`
	WasHeld bool   `json:"wasHeld,omitzero"`
}

// Asked opens a prompt. N is unique in the run, unlike the agent's own id.
type Asked struct {
	N int `json:"n"`
	// For is who is to answer: [ByOperator], [ByRule] or an answerer.
	For    string          `json:"for"`
	Prompt *drivers.Prompt `json:"prompt"`
}

// Settled is the one outcome of a prompt, recorded before it is sent.
type Settled struct {
	N      int            `json:"n"`
	By     string         `json:"by,omitempty"`
	Answer drivers.Answer `json:"answer"`
	Rules  []string       `json:"rules,omitempty"`
	// FollowUp is set when the reason could only go as a separate message.
	FollowUp bool `json:"followUp,omitzero"`
}

// Withdrawn is the outcome of a prompt that got no answer.
const Withdrawn drivers.Outcome = "withdrawn"

// Who settles prompts, apart from the answerers.
const (
	ByOperator = "operator"
	ByRule     = "rule"
	ByTimeout  = "timeout"
	ByFanloft  = "fanloft"
)

// PersonaSpend is what an answerer used, which is kept apart from the case's.
type PersonaSpend struct {
	Spend *drivers.Spend `json:"spend"`
}

// Halted says that the agent's part of an attempt is over. Checks and
// teardown may follow.
type Halted struct {
	Status Status `json:"status"`
}

// Checked holds the verdicts of the case's checks.
type Checked struct {
	Results []check.Result `json:"results"`
}

// Collected lists the artifacts that were kept.
type Collected struct {
	Artifacts []workspace.Artifact `json:"artifacts"`
}

// CaseEnded is the one terminal record of an attempt.
type CaseEnded struct {
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"`
	Stderr string `json:"stderr,omitempty"`
	// Fault is set when the harness failed, rather than the agent.
	Fault bool `json:"fault,omitzero"`
	// WantsReply is set when the last message ends in a question.
	WantsReply bool `json:"wantsReply,omitzero"`
}

// Status is the state of a case or an agent.
type Status string

// The states. Interrupted means that fanloft itself died.
const (
	Queued      Status = "queued"
	Running     Status = "running"
	Waiting     Status = "waiting"
	Done        Status = "done"
	Failed      Status = "failed"
	Stopped     Status = "stopped"
	Interrupted Status = "interrupted"
)

// Active reports whether work is under way.
func (s Status) Active() bool { return s == Running || s == Waiting }

// Ended reports whether the state is a terminal one.
func (s Status) Ended() bool { return s != Queued && !s.Active() }

func (*RunStarted) Kind() string   { return "run-started" }
func (*RunEnded) Kind() string     { return "run-ended" }
func (*CaseAdded) Kind() string    { return "case-added" }
func (*CaseQueued) Kind() string   { return "case-queued" }
func (*CaseStarted) Kind() string  { return "case-started" }
func (*Placed) Kind() string       { return "placed" }
func (*Chore) Kind() string        { return "chore" }
func (*Held) Kind() string         { return "held" }
func (*Said) Kind() string         { return "said" }
func (*Asked) Kind() string        { return "asked" }
func (*Settled) Kind() string      { return "settled" }
func (*PersonaSpend) Kind() string { return "persona-spend" }
func (*Halted) Kind() string       { return "halted" }
func (*Checked) Kind() string      { return "checked" }
func (*Collected) Kind() string    { return "collected" }
func (*CaseEnded) Kind() string    { return "case-ended" }
