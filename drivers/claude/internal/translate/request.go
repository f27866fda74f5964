package translate

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// Two tools are conversations with the operator, though they ask as the rest do.
const (
	QuestionTool = "AskUserQuestion"
	PlanTool     = "ExitPlanMode"
)

// networkTool is how the sandbox asks for a host that a running command wants.
const networkTool = "SandboxNetworkAccess"

// A Permission is what the CLI says about a call that needs one. Only Tool and
// Input are required. The tags are those of the live protocol.
type Permission struct {
	Tool        string       `json:"tool_name"`
	Input       drivers.JSON `json:"input"`
	CallID      string       `json:"tool_use_id"`
	Reason      string       `json:"decision_reason"`
	Suggestions []Update     `json:"permission_suggestions"`
}

// An Update is a lasting change to the session's permissions.
type Update struct {
	Type        string `json:"type"`
	Mode        string `json:"mode,omitempty"`
	Destination string `json:"destination"`
}

var acceptEdits = Update{Type: "setMode", Mode: "acceptEdits", Destination: "session"}

// A Request is a call that waits for the operator.
type Request struct {
	Call *drivers.ToolCall

	permission Permission
	arguments  map[string]drivers.JSON
	questions  []drivers.Question
}

// NewRequest fails if the operator could not be shown exactly what would run.
func NewRequest(p Permission) (*Request, error) {
	r := &Request{Call: ToolCall(p.CallID, p.Tool, p.Input), permission: p}
	if err := jsonx.DecodeStrict(p.Input, &r.arguments); err != nil {
		return nil, err
	}
	if p.Tool == "" || r.arguments == nil {
		return nil, errors.New("it lacks the tool or its input")
	}
	if p.Tool != QuestionTool {
		return r, nil
	}
	var err error
	r.questions, err = readQuestions(r.arguments["questions"])
	return r, err
}

func readQuestions(list drivers.JSON) ([]drivers.Question, error) {
	var asked []struct {
		Header   string           `json:"header"`
		Text     string           `json:"question"`
		Choices  []drivers.Choice `json:"options"`
		Multiple bool             `json:"multiSelect"`
	}
	if err := jsonx.Decode(list, &asked); err != nil {
		return nil, err
	}
	if len(asked) == 0 {
		return nil, errors.New("it holds no question")
	}
	questions := make([]drivers.Question, len(asked))
	for i, q := range asked {
		questions[i] = drivers.Question{Header: q.Header, Text: q.Text, Choices: q.Choices, Multiple: q.Multiple}
	}
	return questions, nil
}

// Prompt returns the request as a prompt with that id.
func (r *Request) Prompt(id string) *drivers.Prompt {
	if r.questions != nil {
		return &drivers.Prompt{ID: id, Type: drivers.Ask, Questions: r.questions}
	}
	var in toolInput
	_ = jsonx.Decode(r.Call.Input, &in) // the card shows the input either way
	prompt := &drivers.Prompt{
		ID: id, Type: drivers.Approve, Text: r.explain(in), Call: r.Call, Editable: r.editable(), AcceptEdits: r.offersEdits(),
	}
	if in.Unsandboxed {
		prompt.Extra = append(prompt.Extra, "running outside Claude Code's sandbox")
	}
	if len(in.Domains) > 0 {
		prompt.Extra = append(prompt.Extra, "network access to "+strings.Join(in.Domains, ", "))
	}
	return prompt
}

func (r *Request) editable() bool { return r.Call.Action.Kind == drivers.Run }

// offersEdits follows the CLI, which suggests the mode only where it would help.
func (r *Request) offersEdits() bool {
	return r.Call.Name == PlanTool || r.Call.Action.Kind == drivers.Edit && slices.Contains(r.permission.Suggestions, acceptEdits)
}

// explain says why the CLI asks about the call, or else why the model wants it.
// The latter is in the call's input too, so it is not added to the former.
func (r *Request) explain(in toolInput) string {
	const noReason = "This command requires approval"
	reason, note := r.permission.Reason, ""
	if reason == noReason {
		reason = ""
	}
	switch {
	case r.Call.Name == networkTool:
		note = "A command in the sandbox wants to connect to this host. An approval lets all connections to it through, for the rest of the session."
	case r.Call.Name == PlanTool && in.Plan == "":
		note = "Claude wants to leave plan mode, but has written no plan."
	case in.Description == in.Command:
		in.Description = ""
	}
	return cmp.Or(strings.TrimSpace(reason+"\n"+note), in.Description)
}

// A Decision is what the CLI is told about a request, on the wire or by a hook.
type Decision struct {
	Behavior  string       `json:"behavior"`
	Input     drivers.JSON `json:"updatedInput,omitzero"`
	Updates   []Update     `json:"updatedPermissions,omitempty"`
	Message   string       `json:"message,omitempty"`
	Interrupt bool         `json:"interrupt,omitzero"`
}

// Allows reports whether the call will run.
func (d Decision) Allows() bool { return d.Behavior == "allow" }

func allow(input drivers.JSON) Decision { return Decision{Behavior: "allow", Input: input} }

// Deny refuses a call, and tells the model why.
func Deny(why string) Decision { return Decision{Behavior: "deny", Message: why} }

// Decide allows only on an answer that suits the request. It never passes on the
// CLI's suggestions to remember, which would grant more than the one call.
func (r *Request) Decide(answer drivers.Answer) Decision {
	switch {
	case r.questions != nil && answer.Outcome == drivers.Answered:
		answers := map[string]string{}
		for i, reply := range answer.Replies[:min(len(answer.Replies), len(r.questions))] {
			answers[r.questions[i].Text] = strings.Join(reply, ", ")
		}
		return allow(r.inputWith("answers", answers))
	case r.questions != nil:
		return Deny(cmp.Or(answer.Reason, "The operator declined to answer. Carry on with your best judgement."))
	case answer.Outcome != drivers.Approved:
		return Deny(cmp.Or(answer.Reason, "The operator denied this call."))
	case answer.Command == "":
		decision := allow(r.Call.Input)
		if answer.AcceptEdits && r.offersEdits() {
			decision.Updates = []Update{acceptEdits}
		}
		return decision
	case r.editable():
		return allow(r.inputWith("command", answer.Command))
	}
	return Deny("The operator wanted to change this call, which is not possible.")
}

func (r *Request) inputWith(name string, value any) drivers.JSON {
	r.arguments[name] = jsonx.Encode(value)
	return jsonx.Encode(r.arguments)
}
