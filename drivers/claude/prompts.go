package claude

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

// Two tools are conversations with the operator, though they ask as the rest do.
const (
	questionTool = "AskUserQuestion"
	planTool     = "ExitPlanMode"
)

// A request is a call that waits for the operator.
type request struct {
	agent     string
	call      *drivers.ToolCall
	arguments map[string]drivers.JSON
	questions []drivers.Question
	reason    string
}

// A verdict is what the CLI is told about a request.
type verdict struct {
	Behavior  string       `json:"behavior"`
	Input     drivers.JSON `json:"updatedInput,omitzero"`
	Message   string       `json:"message,omitempty"`
	Interrupt bool         `json:"interrupt,omitzero"`
}

func allow(input drivers.JSON) verdict { return verdict{Behavior: "allow", Input: input} }
func deny(why string) verdict          { return verdict{Behavior: "deny", Message: why} }

// inquired handles a control request. The CLI waits for each without end.
func (s *session) inquired(id string, line []byte) {
	var envelope struct {
		Request inquiry `json:"request"`
	}
	err := jsonx.DecodeStrict(line, &envelope)
	inquiry := envelope.Request
	switch {
	case id == "":
		s.fail(&drivers.Failure{Reason: "Claude Code sent a request with no id, which cannot be answered; check its version"})
	case inquiry.Subtype == "hook_callback" && inquiry.Callback == deferHook:
		s.hooked(id, inquiry, err)
	case err != nil:
		s.denyUnread(id, err)
	case inquiry.Subtype == "can_use_tool":
		s.askPermission(id, inquiry)
	default:
		s.warn(drivers.Main, "refused a request from Claude Code that fanloft does not support: "+inquiry.Subtype)
		s.cli.refuse(id, "fanloft does not support "+inquiry.Subtype)
	}
}

func (s *session) askPermission(id string, inquiry inquiry) {
	agent := cmp.Or(s.tree.calls[inquiry.CallID].agent, inquiry.AgentID)
	request, err := newRequest(agent, inquiry)
	switch {
	case err != nil:
		s.denyUnread(id, err)
	case s.prompts[id] != nil:
		s.withdraw(id)
		s.denyUnread(id, errors.New("its id is that of another open request"))
	case !s.announced:
		s.denyUnread(id, errors.New("it came before the handshake"))
	case s.deferral.settles(request):
		s.grant(id, request, s.deferral.take())
	default:
		s.open(id, request)
	}
}

func (s *session) denyUnread(id string, err error) {
	s.warn(drivers.Main, "denied a permission request that cannot be read: "+err.Error())
	s.cli.respond(id, deny("The operator could not be shown this request: "+err.Error()))
}

func newRequest(agent string, inquiry inquiry) (*request, error) {
	r := &request{agent: agent, call: toolCall(inquiry.CallID, inquiry.Tool, inquiry.Input), reason: inquiry.Reason}
	if err := jsonx.DecodeStrict(inquiry.Input, &r.arguments); err != nil {
		return nil, err
	}
	if inquiry.Tool == "" || r.arguments == nil {
		return nil, errors.New("it lacks the tool or its input")
	}
	if inquiry.Tool != questionTool {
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

func (s *session) open(id string, r *request) {
	s.prompts[id] = r
	prompt := &drivers.Prompt{ID: id, Type: drivers.Ask, Questions: r.questions}
	if r.questions == nil {
		prompt = &drivers.Prompt{ID: id, Type: drivers.Approve, Text: r.explain(), Call: r.call, Editable: r.editable()}
	}
	s.sink.Emit(r.agent, prompt)
}

func (r *request) editable() bool { return r.call.Action.Kind == drivers.Run }

// explain gathers why the model wants the call and why the CLI asks about it.
func (r *request) explain() string {
	var in toolInput
	_ = jsonx.Decode(r.call.Input, &in) // the card shows the input either way
	lines := slices.DeleteFunc([]string{in.Description, r.reason}, func(line string) bool { return line == "" })
	if in.Unsandboxed {
		lines = append(lines, "Runs outside Claude Code's sandbox.")
	}
	if r.call.Name == planTool && in.Plan == "" {
		lines = append(lines, "Claude wants to leave plan mode, but has written no plan.")
	}
	return strings.Join(lines, "\n")
}

// grant passes an answer on, and shows the call as it will run.
func (s *session) grant(id string, r *request, answer drivers.Answer) {
	verdict := r.judge(answer)
	if verdict.Input == nil {
		verdict.Interrupt = s.interrupted
	} else if answer.Command != "" {
		s.sink.Emit(r.agent, toolCall(r.call.ID, r.call.Name, verdict.Input))
	}
	s.cli.respond(id, verdict)
}

// judge allows only on an answer that suits the request. It never passes on the
// CLI's suggestions to remember, which would grant more than the one call.
func (r *request) judge(answer drivers.Answer) verdict {
	switch {
	case r.questions != nil && answer.Outcome == drivers.Answered:
		answers := map[string]string{}
		for i, reply := range answer.Replies[:min(len(answer.Replies), len(r.questions))] {
			answers[r.questions[i].Text] = strings.Join(reply, ", ")
		}
		return allow(r.inputWith("answers", answers))
	case r.questions != nil:
		return deny(cmp.Or(answer.Reason, "The operator declined to answer. Carry on with your best judgement."))
	case answer.Outcome != drivers.Approved:
		return deny(cmp.Or(answer.Reason, "The operator denied this call."))
	case answer.Command == "":
		return allow(r.call.Input)
	case r.editable():
		return allow(r.inputWith("command", answer.Command))
	}
	return deny("The operator wanted to change this call, which is not possible.")
}

func (r *request) inputWith(name string, value any) drivers.JSON {
	r.arguments[name] = jsonx.Encode(value)
	return jsonx.Encode(r.arguments)
}

// cancelled handles the CLI taking back a request.
func (s *session) cancelled(id string) {
	if hook := s.cli.heldHook; hook != nil && hook.id == id {
		s.cli.heldHook = nil
	}
	s.withdraw(id)
}

func (s *session) withdraw(id string) {
	if r := s.prompts[id]; r != nil {
		delete(s.prompts, id)
		s.sink.Emit(r.agent, &drivers.Withdrawn{ID: id})
	}
}
