package claude

import (
	"cmp"
	"errors"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

// A request is a call that waits for the operator.
type request struct {
	agent string
	*translate.Request
}

// onRequest handles a control request. The CLI waits for each without end.
func (s *session) onRequest(id string, line []byte) {
	var envelope struct {
		Request cliRequest `json:"request"`
	}
	err := jsonx.DecodeStrict(line, &envelope)
	asked := envelope.Request
	switch {
	case id == "":
		s.fail(&drivers.Failure{Reason: "Claude Code sent a request with no id, which cannot be answered; check its version"})
	case asked.Subtype == "hook_callback" && asked.Callback == deferHook:
		s.onHook(id, asked, err)
	case err != nil:
		s.denyUnread(id, err)
	case asked.Subtype == "can_use_tool":
		s.askPermission(id, asked)
	default:
		s.warn(drivers.Main, "refused a request from Claude Code that fanloft does not support: "+asked.Subtype)
		s.cli.refuse(id, "fanloft does not support "+asked.Subtype)
	}
}

func (s *session) askPermission(id string, asked cliRequest) {
	agent := cmp.Or(s.content.OpenCall(asked.CallID).Agent, asked.AgentID)
	request, err := newRequest(agent, asked)
	switch {
	case err != nil:
		s.denyUnread(id, err)
	case s.prompts[id] != nil:
		s.withdraw(id)
		s.denyUnread(id, errors.New("its id is that of another open request"))
	case !s.announced:
		s.denyUnread(id, errors.New("it came before the handshake"))
	case s.deferral.settles(request):
		s.sendDecision(id, request, s.deferral.take())
	default:
		s.open(id, request)
	}
}

func (s *session) denyUnread(id string, err error) {
	s.warn(drivers.Main, "denied a permission request that cannot be read: "+err.Error())
	s.cli.respond(id, translate.Deny("The operator could not be shown this request: "+err.Error()))
}

func newRequest(agent string, asked cliRequest) (*request, error) {
	r, err := translate.NewRequest(asked.Permission)
	return &request{agent, r}, err
}

func (s *session) open(id string, r *request) {
	s.prompts[id] = r
	s.sink.Emit(r.agent, r.Prompt(id))
}

// sendDecision passes an answer on, and shows the call as it will run.
func (s *session) sendDecision(id string, r *request, answer drivers.Answer) {
	decision := r.Decide(answer)
	if !decision.Allows() {
		decision.Interrupt = s.interrupted
	} else if answer.Command != "" {
		s.sink.Emit(r.agent, translate.ToolCall(r.Call.ID, r.Call.Name, decision.Input))
	}
	s.cli.respond(id, decision)
}

// onCancel handles the CLI taking back a request.
func (s *session) onCancel(id string) {
	if hook := s.cli.openHook; hook != nil && hook.id == id {
		s.cli.openHook = nil
	}
	s.withdraw(id)
}

func (s *session) withdraw(id string) {
	if r := s.prompts[id]; r != nil {
		delete(s.prompts, id)
		s.sink.Emit(r.agent, &drivers.Withdrawn{ID: id})
	}
}
