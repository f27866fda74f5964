package codex

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
)

// A prompt is what the operator sees, and how to reply to it.
type prompt struct {
	drivers.Prompt
	// grant makes the result of an approval, or of the replies to questions.
	grant func(replies [][]string) (any, error)

	thread  *thread
	turn    string
	request *rpc.Request // nil for a question that came as a message
}

// inbox holds the open prompts, oldest first. It numbers them itself, so that
// an answer can never meet a later request that reuses an id.
type inbox struct {
	open   []*prompt
	issued int
}

// A requestKind is a kind of request that is put to the operator.
type requestKind struct {
	read    func(t *thread, params jsontext.Value) (*prompt, error)
	refusal jsontext.Value
}

var requestKinds = map[string]requestKind{
	"item/commandExecution/requestApproval": {reading(commandApproval), decline},
	"item/fileChange/requestApproval":       {reading(editApproval), decline},
	"item/permissions/requestApproval":      {reading(permissionsApproval), jsontext.Value(`{"permissions":{},"scope":"turn"}`)},
	"item/tool/requestUserInput":            {reading(userInput), jsontext.Value(`{"answers":{}}`)},
	"mcpServer/elicitation/request":         {reading(elicitation), jsontext.Value(`{"action":"decline"}`)},
}

func reading[P any](build func(*thread, P) (*prompt, error)) func(*thread, jsontext.Value) (*prompt, error) {
	return func(t *thread, raw jsontext.Value) (*prompt, error) {
		var params P
		if err := jsonx.DecodeStrict(raw, &params); err != nil {
			return nil, err
		}
		return build(t, params)
	}
}

func (s *session) requested(request rpc.Request) {
	var origin struct {
		ThreadID string `json:"threadId"`
		TurnID   string `json:"turnId"`
	}
	unreadable := jsonx.DecodeStrict(request.Params, &origin)
	t := s.thread(origin.ThreadID)
	kind, known := requestKinds[request.Method]
	if !known {
		s.peer.Refuse(request)
		s.warn(t, "refused a request that fanloft does not know: %s", request.Method)
		return
	}
	p, err := kind.read(t, request.Params)
	switch {
	case s.withdraw(answering(request.ID)):
		err = errors.New("its id is that of another open request")
	case s.phase == starting || s.phase == ended:
		err = errors.New("the session is not running")
	}
	if err = cmp.Or(unreadable, err); err != nil {
		s.peer.Reply(request.ID, kind.refusal)
		s.warn(t, "declined a request that could not be shown (%s): %v", request.Method, err)
		return
	}
	p.thread, p.turn, p.request = t, origin.TurnID, &request
	s.raise(p)
}

func (s *session) raise(p *prompt) {
	s.prompts.issued++
	p.ID = "p" + strconv.Itoa(s.prompts.issued)
	s.prompts.open = append(s.prompts.open, p)
	s.emit(p.thread, new(p.Prompt))
}

func answering(requestID jsontext.Value) func(*prompt) bool {
	return func(p *prompt) bool { return p.request != nil && bytes.Equal(p.request.ID, requestID) }
}

type resolvedNews struct {
	RequestID jsontext.Value `json:"requestId"`
}

// requestResolved follows every request; one that is still open was withdrawn.
func (s *session) requestResolved(news resolvedNews) { s.withdraw(answering(news.RequestID)) }

// withdraw takes back the prompts that match, and reports whether any did.
func (s *session) withdraw(matches func(*prompt) bool) bool {
	before := len(s.prompts.open)
	s.prompts.open = slices.DeleteFunc(s.prompts.open, func(p *prompt) bool {
		if !matches(p) {
			return false
		}
		s.emit(p.thread, &drivers.Withdrawn{ID: p.ID})
		return true
	})
	return len(s.prompts.open) < before
}

func (s *session) answer(promptID string, answer drivers.Answer) error {
	i := slices.IndexFunc(s.prompts.open, func(p *prompt) bool { return p.ID == promptID })
	if i < 0 {
		return nil
	}
	p := s.prompts.open[i]
	s.prompts.open = slices.Delete(s.prompts.open, i, i+1)

	granted := p.Type == drivers.Approve && answer.Outcome == drivers.Approved ||
		p.Type == drivers.Ask && answer.Outcome == drivers.Answered
	switch {
	case p.request == nil:
		s.tellMain(asyncReply(p.Questions, granted, answer))
	case !granted:
		s.deny(p, answer.Reason)
	case answer.Command != "":
		s.deny(p, "") // accepting would run the command that the operator replaced
		return drivers.ErrUnsupported
	default:
		result, err := p.grant(answer.Replies)
		if err != nil {
			s.warn(p.thread, "declined the question, because %v", err)
			s.deny(p, "")
			break
		}
		s.sink.Withhold(drivers.ToAgent, slices.ContainsFunc(p.Questions, func(q drivers.Question) bool { return q.Secret }))
		s.peer.Reply(p.request.ID, result)
		s.sink.Withhold(drivers.ToAgent, false)
	}
	return nil
}

// deny declines a request. No decision has a field for a reason, so that is
// steered in first: the model then reads it together with the denial.
func (s *session) deny(p *prompt, reason string) {
	refuse := func() { s.peer.Reply(p.request.ID, requestKinds[p.request.Method].refusal) }
	if reason == "" {
		refuse()
		return
	}
	t, message := p.thread, fmt.Sprintf("I declined %s. My reason: %s", p.subject(), reason)
	s.steer(t, message, func(delivered bool) {
		refuse()
		switch {
		case delivered || s.interrupting:
		case t == s.main:
			s.tellMain(message)
		default:
			s.emit(t, &drivers.Notice{Text: "Codex takes no message for this subagent, so the reason went to the main agent"})
			s.tellMain(fmt.Sprintf("I declined %s for the subagent %q. Pass on my reason: %s", p.subject(), t.name, reason))
		}
	})
}

// subject tells the model which of its open requests is meant.
func (p *prompt) subject() string {
	switch {
	case p.Type == drivers.Ask:
		return "the question"
	case p.Call == nil:
		return "the request"
	case p.Call.Action.Command != "":
		return fmt.Sprintf("the command `%.200s`", p.Call.Action.Command)
	}
	return "the call of " + p.Call.Name
}
