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
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
)

// A prompt is a request that is open.
type prompt struct {
	protocol.Request
	thread    *thread
	requestID jsontext.Value // nil for a question that came as a message
}

// shown is false while an edit is being checked for acceptance.
func (p *prompt) shown() bool { return p.Prompt.ID != "" }

// inbox holds the open prompts, oldest first. It numbers them itself, so that
// an answer can never meet a later request that reuses an id.
type inbox struct {
	open   []*prompt
	issued int
}

// take removes the first prompt that matches, and returns it or nil.
func (in *inbox) take(matches func(*prompt) bool) *prompt {
	i := slices.IndexFunc(in.open, matches)
	if i < 0 {
		return nil
	}
	p := in.open[i]
	in.open = slices.Delete(in.open, i, i+1)
	return p
}

func (s *session) requested(request rpc.Request) {
	kind, known := protocol.Requests[request.Method]
	if !known {
		s.peer.Refuse(request)
		s.warn(s.main, "refused the request %s: %s", request.Method, cmp.Or(protocol.Unsupported[request.Method], "fanloft does not know it"))
		return
	}
	read, err := kind.Read(request.Params, s.findCall)
	p := &prompt{Request: read, thread: s.thread(read.ThreadID), requestID: request.ID}
	switch call := p.thread.calls[read.ItemID]; {
	case s.withdraw(answering(request.ID)):
		err = errors.New("its id is that of another open request")
	case s.phase == starting || s.phase == ended:
		err = errors.New("the session is not running")
	case s.clipped || call != nil && call.clipped:
		err = errors.New("it is too large to show whole")
	}
	if err != nil {
		s.peer.Reply(request.ID, p.Refusal)
		s.warn(p.thread, "declined a request that could not be shown (%s): %v", request.Method, err)
		return
	}
	s.prompts.open = append(s.prompts.open, p)
	if s.settings.mode() == acceptEditsMode && isEdit(&p.Prompt) {
		s.acceptIfInWorkspace(p)
	} else {
		s.show(p)
	}
}

func (s *session) findCall(origin protocol.Origin) *drivers.ToolCall {
	if open := s.thread(origin.ThreadID).calls[origin.ItemID]; open != nil {
		return &open.ToolCall
	}
	return nil
}

func (s *session) askAsync(t *thread, questions []protocol.AsyncQuestion) {
	if s.phase == starting || s.phase == ended || s.interrupting {
		return // the message that holds them is still shown
	}
	p := &prompt{Request: protocol.Request{Prompt: protocol.AsyncPrompt(questions)}, thread: t}
	s.prompts.open = append(s.prompts.open, p)
	s.show(p)
}

func (s *session) show(p *prompt) {
	s.prompts.issued++
	p.Prompt.ID = "p" + strconv.Itoa(s.prompts.issued)
	p.Prompt.AcceptEdits = s.settings.mode() == askingMode && isEdit(&p.Prompt)
	s.emit(p.thread, new(p.Prompt))
}

func answering(requestID jsontext.Value) func(*prompt) bool {
	return func(p *prompt) bool { return p.requestID != nil && bytes.Equal(p.requestID, requestID) }
}

type resolvedNews struct {
	RequestID jsontext.Value `json:"requestId"`
}

// requestResolved follows every request; one that is still open was withdrawn.
func (s *session) requestResolved(_ *thread, news resolvedNews) {
	s.withdraw(answering(news.RequestID))
}

// withdraw takes back the prompts that match, and reports whether any did.
func (s *session) withdraw(matches func(*prompt) bool) (found bool) {
	for p := s.prompts.take(matches); p != nil; p = s.prompts.take(matches) {
		if found = true; p.shown() {
			s.emit(p.thread, &drivers.Withdrawn{ID: p.Prompt.ID})
		}
	}
	return found
}

func (s *session) answer(promptID string, answer drivers.Answer) error {
	p := s.prompts.take(func(p *prompt) bool { return p.shown() && p.Prompt.ID == promptID })
	switch {
	case p == nil:
	case p.requestID == nil:
		s.tellMain(protocol.AsyncReply(&p.Prompt, answer))
	case !protocol.Grants(&p.Prompt, answer):
		s.deny(p, answer.Reason)
	default:
		return s.grant(p, answer)
	}
	return nil
}

func (s *session) grant(p *prompt, answer drivers.Answer) error {
	result, err := p.Result(answer)
	switch {
	case errors.Is(err, drivers.ErrUnsupported):
		s.deny(p, "")
		return err
	case err != nil:
		s.warn(p.thread, "declined the question, because %v", err)
		s.deny(p, "")
		return nil
	case answer.AcceptEdits && p.Prompt.AcceptEdits:
		s.settings.acceptEdits = true
		s.emit(s.main, &drivers.Identity{Mode: s.settings.mode()})
	}
	s.peer.Reply(p.requestID, result)
	return nil
}

// deny declines a request. No decision has a field for a reason, so that is
// steered in first: the model then reads it together with the denial.
func (s *session) deny(p *prompt, reason string) {
	if reason == "" {
		s.peer.Reply(p.requestID, p.Refusal)
		return
	}
	t, message := p.thread, p.Denial(reason)
	s.steer(t, message, func(delivered bool) {
		s.peer.Reply(p.requestID, p.Refusal)
		switch {
		case delivered || s.interrupting:
		case t == s.main:
			s.tellMain(message)
		default:
			s.emit(t, &drivers.Notice{Text: "Codex takes no message for this subagent, so the reason went to the main agent"})
			s.tellMain(fmt.Sprintf("I declined %s for the subagent %q. Pass on my reason: %s", p.Subject(), t.name, reason))
		}
	})
}
