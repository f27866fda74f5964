package journal

import (
	"time"

	"github.com/fanloft/fanloft/drivers"
)

// The bodies that the runner adds to those of the drivers.

// RunStarted is the first record. It comes again when the case file is read again.
type RunStarted struct {
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	File    string    `json:"file,omitempty"`
	Fanloft string    `json:"fanloft,omitempty"`
	// Folder is that of the case file or, without one, where fanloft was started.
	// Repo is the root of its repository's main worktree, if it is in one.
	Folder string `json:"folder,omitempty"`
	Repo   string `json:"repo,omitempty"`
	Branch string `json:"branch,omitempty"`
	// Conversation marks a run of one case whose agent stays open between turns.
	Conversation bool `json:"conversation,omitzero"`
	// Source names the agent that started a session elsewhere. It is empty in
	// fanloft's own runs.
	Source string `json:"source,omitempty"`
	// PassRates decide the exit status, by an agent's name. The one with no name
	// is for all other agents together.
	PassRates map[string]float64 `json:"passRates,omitempty"`
	// Removed has the ids of the cases that the case file no longer had when it was read again.
	Removed []string `json:"removed,omitempty"`
	// Spec is what applies to all cases, as package suite stores it.
	Spec drivers.JSON `json:"spec,omitzero"`
}

// RunEnded says that nothing is left to do. A rerun may still follow.
type RunEnded struct{}

// CaseAdded queues a new case, or defines the attempt that has just been queued.
type CaseAdded struct {
	ID     string `json:"id"`
	Group  string `json:"group,omitempty"`
	Agent  string `json:"agent,omitempty"`
	Driver string `json:"driver,omitempty"`
	Model  string `json:"model,omitempty"`
	Prompt string `json:"prompt,omitempty"`
	// Turns are the messages that follow the prompt, one for each turn.
	Turns []string `json:"turns,omitempty"`
	// Remote is set when the case works on another machine.
	Remote bool `json:"remote,omitzero"`
	// Spec is the whole case, as package suite stores it: with the names of
	// variables but not their values, and with no keys.
	Spec drivers.JSON `json:"spec,omitzero"`
}

// The drivers that only play an agent.
const (
	ReplayDriver = "replay"
	DemoDriver   = "scripted"
)

// Simulated reports whether the case's tokens are recorded or made up, and so cost nothing.
func (c *CaseAdded) Simulated() bool { return c.Driver == ReplayDriver || c.Driver == DemoDriver }

// CaseQueued queues another attempt: afresh, or in the last one's session.
type CaseQueued struct {
	Continued bool `json:"continued,omitzero"`
}

// CaseStarted begins an attempt.
type CaseStarted struct{}

// WorkspaceReady says where the case works.
type WorkspaceReady struct {
	Workspace Workspace `json:"workspace"`
}

// SetupCommand starts a setup or teardown command. Its output and result are those
// of a tool call with this ID, but it does not count as the agent's.
type SetupCommand struct {
	ID      string `json:"id"`
	Phase   string `json:"phase"`
	Command string `json:"command"`
}

// MessageQueued queues a message until the agent can take it, or the attempt ends.
type MessageQueued struct {
	Text string `json:"text"`
}

// UserMessage is a message that went to the agent. If WasQueued it is the
// oldest queued one, and if WasTurn the next of the case's turns.
type UserMessage struct {
	Text      string `json:"text"`
	WasQueued bool   `json:"wasHeld,omitzero"`
	WasTurn   bool   `json:"wasTurn,omitzero"`
}

// TurnEnded says that a conversation's agent waits for its next message.
type TurnEnded struct {
	// Interrupted is set when the operator cut the turn short.
	Interrupted bool `json:"interrupted,omitzero"`
}

// TurnStarted says that a conversation's agent is at work again.
type TurnStarted struct{}

// Asked opens a prompt. N is unique in the run, unlike the agent's own id.
type Asked struct {
	N int `json:"n"`
	// For is who is to answer: [ByOperator], [ByRule] or an answerer.
	For    string          `json:"for"`
	Prompt *drivers.Prompt `json:"prompt"`
	// Why says in a line why no rule covered it. RuleIDs are the ask rules that matched.
	Why     string `json:"why,omitempty"`
	RuleIDs []int  `json:"ruleIds,omitempty"`
	// ReadOnly says why it cannot be answered from fanloft, if it cannot.
	ReadOnly string `json:"readOnly,omitempty"`
	// Said is the end of what its agent had last said, if it is for the operator.
	Said string `json:"said,omitempty"`
}

// Settled is the one outcome of a prompt, recorded before it is sent.
type Settled struct {
	N       int            `json:"n"`
	By      string         `json:"by,omitempty"`
	Answer  drivers.Answer `json:"answer"`
	Rules   []string       `json:"rules,omitempty"`
	RuleIDs []int          `json:"ruleIds,omitempty"`
	// From names the screen or the command that gave the operator's answer.
	From string `json:"from,omitempty"`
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

// AgentExited says that the agent's part of an attempt is over. Checks and
// teardown may follow.
type AgentExited struct {
	Status Status `json:"status"`
}

// Checked holds the verdicts of the case's checks.
type Checked struct {
	Results []CheckResult `json:"results"`
}

// Collected lists the artifacts that were kept.
type Collected struct {
	Artifacts []Artifact `json:"artifacts"`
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

// The states. Idle is that of a conversation between turns, and Interrupted
// means that fanloft itself died, or lost a remote host by being suspended.
const (
	Queued      Status = "queued"
	Running     Status = "running"
	Waiting     Status = "waiting"
	Idle        Status = "idle"
	Done        Status = "done"
	Failed      Status = "failed"
	Stopped     Status = "stopped"
	Interrupted Status = "interrupted"
)

// Active reports whether work is under way.
func (s Status) Active() bool { return s == Running || s == Waiting }

// Ended reports whether nothing more happens until the operator acts.
func (s Status) Ended() bool { return s != Queued && !s.Active() }

func (*RunStarted) Kind() string     { return "run-started" }
func (*RunEnded) Kind() string       { return "run-ended" }
func (*CaseAdded) Kind() string      { return "case-added" }
func (*CaseQueued) Kind() string     { return "case-queued" }
func (*CaseStarted) Kind() string    { return "case-started" }
func (*WorkspaceReady) Kind() string { return "placed" }
func (*SetupCommand) Kind() string   { return "chore" }
func (*MessageQueued) Kind() string  { return "held" }
func (*UserMessage) Kind() string    { return "said" }
func (*TurnEnded) Kind() string      { return "turn-ended" }
func (*TurnStarted) Kind() string    { return "turn-started" }
func (*Asked) Kind() string          { return "asked" }
func (*Settled) Kind() string        { return "settled" }
func (*PersonaSpend) Kind() string   { return "persona-spend" }
func (*AgentExited) Kind() string    { return "halted" }
func (*Checked) Kind() string        { return "checked" }
func (*Collected) Kind() string      { return "collected" }
func (*CaseEnded) Kind() string      { return "case-ended" }
