package drivers

import "github.com/go-json-experiment/json/jsontext"

// JSON is an encoded value whose shape is the agent's business.
type JSON = jsontext.Value

// A Body is what happened to an agent. Bodies are emitted as pointers.
//
// Real agents keep no tidy order, and drivers need not repair it: a child may
// speak before its [Spawn], outlive its parent and be spawned again, and
// results and usage may come after their agent has completed. Whatever is
// still open when a session ends is closed by the caller.
type Body interface {
	// Kind names the body in the journal.
	Kind() string
}

// Ready says that the handshake is over. It precedes every [Prompt] and [Done].
type Ready struct {
	Capabilities Capabilities `json:"capabilities,omitzero"`
}

// Identity tells more about an agent. Empty fields change nothing.
type Identity struct {
	// ID is what the agent itself calls [Main].
	ID      string `json:"id,omitempty"`
	Name    string `json:"name,omitempty"`
	Version string `json:"version,omitempty"`
	Model   string `json:"model,omitempty"`
	// Session is the value for [Spec.Resume].
	Session string `json:"session,omitempty"`
	// ResumeCommand reopens the session in the agent's own interface.
	ResumeCommand []string `json:"resumeCommand,omitempty"`
	Effort        string   `json:"effort,omitempty"`
	// Mode is the ID of the permission [Mode] that is in force.
	Mode string `json:"mode,omitempty"`
}

// Message is speech or thought. Deltas extend the agent's open message with
// the same ID, and the whole message, which should follow, replaces them.
type Message struct {
	ID       string `json:"id,omitempty"`
	Thinking bool   `json:"thinking,omitzero"`
	Delta    bool   `json:"delta,omitzero"`
	Text     string `json:"text"`
}

// ToolCall starts a call. Emitted again while that call is open, it replaces
// the description. IDs need only be unique among one agent's open calls.
type ToolCall struct {
	ID     string `json:"id,omitempty"`
	Name   string `json:"name"`
	Action Action `json:"action,omitzero"`
	Input  JSON   `json:"input,omitzero"`
	// Unasked marks a call for which the agent never asks, though it would for
	// the same action by another tool. The caller flags one that a rule denies.
	Unasked bool `json:"unasked,omitzero"`
	// Todo marks a call that only keeps the to-do list, which a [Plan] shows.
	Todo bool `json:"todo,omitzero"`
	// Asks marks a call that only puts the questions of a [Prompt].
	Asks bool `json:"asks,omitzero"`
	// Lookup is the Read or Search that a command amounts to. It only lets a
	// screen fold the call away; rules and cards go by Action.
	Lookup *Action `json:"lookup,omitempty"`
}

// ToolOutput is more output of an open call. Its result's Text, unless empty,
// replaces all of it.
type ToolOutput struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// ToolResult ends a call.
type ToolResult struct {
	ID string `json:"id"`
	// Name is only needed if the call may never have been announced.
	Name   string `json:"name,omitempty"`
	Failed bool   `json:"failed,omitzero"`
	// DurationMs is the agent's own measure, if it has one.
	DurationMs int64  `json:"durationMs,omitzero"`
	Text       string `json:"text,omitempty"`
	// Diff has the unified hunks that an edit of one file made, if the agent says.
	Diff string `json:"diff,omitempty"`
}

// Plan replaces the agent's to-do list.
type Plan struct {
	Steps []Step `json:"steps"`
}

// Step is one entry of a [Plan].
type Step struct {
	Text   string `json:"text"`
	Active bool   `json:"active,omitzero"`
	Done   bool   `json:"done,omitzero"`
}

// Spawn announces the subagent that it is emitted for, or revives it. For a
// known agent, empty fields change nothing and the first parent stands.
type Spawn struct {
	Parent string `json:"parent,omitempty"`
	// CallID is the parent's call that started it.
	CallID string `json:"callId,omitempty"`
	Name   string `json:"name,omitempty"`
	Model  string `json:"model,omitempty"`
	Prompt string `json:"prompt,omitempty"`
}

// Completed ends the subagent that it is emitted for.
type Completed struct {
	Status AgentStatus `json:"status"`
	// Result is its report, or why it failed.
	Result string `json:"result,omitempty"`
}

// AgentStatus is how a subagent ended.
type AgentStatus string

// The ways in which a subagent ends.
const (
	AgentCompleted AgentStatus = "completed"
	AgentFailed    AgentStatus = "failed"
	AgentCancelled AgentStatus = "cancelled"
)

// Notice is a line for the operator that the model did not write, such as a
// retry or a rate limit.
type Notice struct {
	Warning bool   `json:"warning,omitzero"`
	Text    string `json:"text"`
}

// Log is output that is not protocol. It is no sign of life.
type Log struct {
	Stderr bool `json:"stderr,omitzero"`
	// Text is one or more lines, without the last line break.
	Text string `json:"text"`
}

// Unknown is an event of a kind that has no neutral form. It is kept and shown.
type Unknown struct {
	Name    string `json:"name"`
	Payload JSON   `json:"payload,omitzero"`
}

// Activity names a slow phase that is no tool call, such as compacting the
// context. It lasts until the agent's next Activity, message or call, or the
// end of its turn. An empty Text ends it.
type Activity struct {
	Text string `json:"text,omitempty"`
}

// Background counts the commands and subagents that go on between turns, such
// as a dev server. It replaces the last count.
type Background struct {
	Tasks int `json:"tasks"`
}

// Alive is a sign of life that has nothing to show. It is not recorded.
type Alive struct{}

// Done says that no agent in the tree has anything left to do.
type Done struct {
	// Interrupted is set when [Session.Interrupt] ended the turn.
	Interrupted bool `json:"interrupted,omitzero"`
}

// Failure says that the session cannot go on.
type Failure struct {
	// Reason says what went wrong and, if that is known, what to do.
	Reason string `json:"reason"`
	// Stderr is the end of the agent's standard error, if it may explain more.
	Stderr string `json:"stderr,omitempty"`
}

func (*Ready) Kind() string      { return "ready" }
func (*Identity) Kind() string   { return "identity" }
func (*Message) Kind() string    { return "message" }
func (*ToolCall) Kind() string   { return "tool-call" }
func (*ToolOutput) Kind() string { return "tool-output" }
func (*ToolResult) Kind() string { return "tool-result" }
func (*Plan) Kind() string       { return "plan" }
func (*Spawn) Kind() string      { return "spawn" }
func (*Completed) Kind() string  { return "completed" }
func (*Spend) Kind() string      { return "spend" }
func (*Totals) Kind() string     { return "totals" }
func (*Context) Kind() string    { return "context" }
func (*Prompt) Kind() string     { return "prompt" }
func (*Withdrawn) Kind() string  { return "withdrawn" }
func (*Notice) Kind() string     { return "notice" }
func (*Log) Kind() string        { return "log" }
func (*Unknown) Kind() string    { return "unknown" }
func (*Activity) Kind() string   { return "activity" }
func (*Background) Kind() string { return "background" }
func (*Menu) Kind() string       { return "menu" }
func (*Alive) Kind() string      { return "alive" }
func (*Done) Kind() string       { return "done" }
func (*Failure) Kind() string    { return "failure" }
