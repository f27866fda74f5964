package drivers

// A Prompt is an agent waiting for an approval or an answer. Any number can be
// open, and they are answered in any order.
type Prompt struct {
	// ID is unique among the session's open prompts.
	ID   string     `json:"id"`
	Type PromptType `json:"type"`
	// Text is the request in the agent's words, or its reason for the call.
	Text string `json:"text,omitempty"`

	// Call is what an approval would allow, if the agent says.
	Call *ToolCall `json:"call,omitempty"`
	// Editable is set when [Answer.Command] can replace the call's command.
	Editable bool `json:"editable,omitzero"`

	// Extra names, in words, what an approval grants beyond the call itself,
	// such as network access. No rule for a command or a path covers that.
	Extra []string `json:"extra,omitempty"`
	// AcceptEdits is set when the approval can take [Answer.AcceptEdits].
	AcceptEdits bool `json:"acceptEdits,omitzero"`
	// Questions has at least one entry in an Ask.
	Questions []Question `json:"questions,omitempty"`
	// EndOfTurn marks an Ask for the next message. Declining ends the talk.
	EndOfTurn bool `json:"endOfTurn,omitzero"`

	// Payload is the content of a Custom prompt, or context for the others.
	Payload JSON `json:"payload,omitzero"`
}

// PromptType says what sort of answer a prompt takes.
type PromptType string

// The types of prompts.
const (
	Approve PromptType = "approve"
	Ask     PromptType = "ask"
	Custom  PromptType = "custom"
)

// A Question takes free text or, if it has any, choices.
type Question struct {
	Header   string   `json:"header,omitempty"`
	Text     string   `json:"text"`
	Choices  []Choice `json:"choices,omitempty"`
	Multiple bool     `json:"multiple,omitzero"`
	// Secret answers are neither shown nor recorded.
	Secret bool `json:"secret,omitzero"`
}

// A Choice is one ready-made answer.
type Choice struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}

// Withdrawn takes a prompt back. It gets no answer.
type Withdrawn struct {
	ID string `json:"id"`
}

// An Answer settles a prompt. A driver grants nothing unless the outcome is
// Approved, and then only the one call, unless AcceptEdits is set.
type Answer struct {
	Outcome Outcome `json:"outcome"`
	// Reason tells the agent why it was denied.
	Reason string `json:"reason,omitempty"`
	// Command, if set, is approved in place of the one that was asked for.
	Command string `json:"command,omitempty"`
	// AcceptEdits also lets the agent edit its workspace without asking, for
	// the rest of the session. Only the operator sets it.
	AcceptEdits bool `json:"acceptEdits,omitzero"`
	// Replies has, for each question in order, the labels that were chosen
	// or one free text.
	Replies [][]string `json:"replies,omitempty"`
	// Payload answers a Custom prompt.
	Payload JSON `json:"payload,omitzero"`
}

// Outcome is how a prompt was settled.
type Outcome string

// Approved suits an Approve prompt and Answered the others. Denied suits all:
// it declines a question, and the agent carries on.
const (
	Approved Outcome = "approved"
	Denied   Outcome = "denied"
	Answered Outcome = "answered"
)
