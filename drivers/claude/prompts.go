package claude

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A cliRequest is a control request of the CLI's: for permission, a form or a hook.
type cliRequest struct {
	translate.Permission
	elicitation
	Subtype  string `json:"subtype"`
	AgentID  string `json:"agent_id"`
	Callback string `json:"callback_id"`
}

// The subtypes of request that are served. The rest get an error.
const (
	permissionRequest = "can_use_tool"
	formRequest       = "elicitation"
	hookRequest       = "hook_callback"
)

// An openPrompt waits for the operator.
type openPrompt struct {
	agent  string
	answer func(drivers.Answer)
}

// onRequest handles a control request. The CLI waits for each without end.
func (s *session) onRequest(l *line) {
	var envelope struct {
		Request cliRequest `json:"request"`
	}
	err := jsonx.DecodeStrict(l.raw, &envelope)
	id, asked := l.requestID, envelope.Request
	switch {
	case id == "":
		s.fail(&drivers.Failure{Reason: "Claude Code sent a request with no id, which cannot be answered; check its version"})
	case asked.Subtype == hookRequest && asked.Callback == deferHook:
		s.onHook(id, asked, err)
	case asked.Subtype == hookRequest && asked.Callback == shellHook:
		s.onShellHook(id, asked)
	case err != nil:
		s.denyUnread(id, asked, err)
	case s.prompts[id] != nil:
		s.withdraw(id)
		s.denyUnread(id, asked, errors.New("its id is that of another open request"))
	case !s.announced:
		s.denyUnread(id, asked, errors.New("it came before the handshake"))
	case asked.Subtype == permissionRequest:
		s.askPermission(id, asked)
	case asked.Subtype == formRequest:
		s.askForm(id, asked.elicitation)
	default:
		s.warn(drivers.Main, "refused a request from Claude Code that fanloft does not support: "+asked.Subtype)
		s.cli.refuse(id, "fanloft does not support "+asked.Subtype)
	}
}

func (s *session) askPermission(id string, asked cliRequest) {
	agent := cmp.Or(s.content.OpenCall(asked.CallID).Agent, asked.AgentID)
	request, err := translate.NewRequest(asked.Permission)
	decide := func(answer drivers.Answer) { s.sendDecision(id, agent, request, answer) }
	switch {
	case err != nil:
		s.denyUnread(id, asked, err)
	case s.deferral.settles(request):
		decide(s.deferral.take())
	default:
		if action := &request.Call.Action; action.Command != "" {
			action.Dir = s.cli.shellDirs[asked.AgentID]
		}
		s.open(agent, request.Prompt(id), decide)
	}
}

func (s *session) denyUnread(id string, asked cliRequest, err error) {
	s.warn(drivers.Main, "denied a request that cannot be read: "+err.Error())
	if asked.Subtype == formRequest {
		s.cli.respond(id, declined)
	} else {
		s.cli.respond(id, translate.Deny("The operator could not be shown this request: "+err.Error()))
	}
}

func (s *session) open(agent string, prompt *drivers.Prompt, answer func(drivers.Answer)) {
	s.prompts[prompt.ID] = &openPrompt{agent, answer}
	s.sink.Emit(agent, prompt)
}

// sendDecision passes an answer on, and shows the call as it will run.
func (s *session) sendDecision(id, agent string, r *translate.Request, answer drivers.Answer) {
	decision := r.Decide(answer)
	if !decision.Allows() {
		decision.Interrupt = s.interrupted
	} else if answer.Command != "" {
		s.sink.Emit(agent, translate.ToolCall(r.Call.ID, r.Call.Name, decision.Input))
	}
	s.cli.respond(id, decision)
}

// onCancel handles the CLI taking back a request.
func (s *session) onCancel(l *line) {
	if hook := s.cli.openHook; hook != nil && hook.id == l.requestID {
		s.cli.openHook = nil
	}
	s.withdraw(l.requestID)
}

func (s *session) withdraw(id string) {
	if prompt := s.prompts[id]; prompt != nil {
		delete(s.prompts, id)
		s.sink.Emit(prompt.agent, &drivers.Withdrawn{ID: id})
	}
}

func (s *session) withdrawAll() {
	for _, id := range slices.Sorted(maps.Keys(s.prompts)) {
		s.withdraw(id)
	}
}
