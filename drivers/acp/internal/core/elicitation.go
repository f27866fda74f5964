package core

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/mcpform"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/redact"
)

// An Elicitation is a form that the agent, or an MCP server through it, asks the
// operator to fill in.
type Elicitation struct {
	Mode      string `json:"mode"`
	Message   string `json:"message"`
	SessionID string `json:"sessionId"`
	CallID    string `json:"toolCallId"`
	Schema    struct {
		Fields mcpform.Fields `json:"properties"`
	} `json:"requestedSchema"`

	// freeText maps a field with choices to the one that takes other answers.
	freeText map[string]string
}

type elicitationReply struct {
	Action  string         `json:"action"`
	Content map[string]any `json:"content,omitzero"`
}

// MergeFreeText makes one question of two fields: the choices, and a field for
// answers that are none of them.
func (e *Elicitation) MergeFreeText(choices, free string) {
	has := func(name string) bool {
		return slices.ContainsFunc(e.Schema.Fields, func(f mcpform.Field) bool { return f.Name == name })
	}
	if choices != free && has(choices) && has(free) {
		e.freeText[choices] = free
		e.Schema.Fields = slices.DeleteFunc(e.Schema.Fields, func(f mcpform.Field) bool { return f.Name == free })
	}
}

func (s *Session) onElicitation(request rpc.Request) {
	e := &Elicitation{freeText: map[string]string{}}
	if !s.ReadRequest(request, e) {
		return
	}
	if e.Mode != "form" {
		s.Refuse(request, fmt.Errorf("only forms can be shown, and its mode is %q", e.Mode))
		return
	}
	s.Dialect.AdjustForm(e)
	p := &Prompt{Agent: s.SubagentOrMain(e.SessionID), requestID: request.ID}
	p.Prompt = drivers.Prompt{Type: drivers.Ask, Text: e.Message, Questions: e.Schema.Fields.Questions()}
	if len(p.Questions) == 0 {
		p.Type = drivers.Approve
	}
	p.OpenCall = s.FindCall(p.Agent, e.CallID)
	p.Cancel = func() { s.Peer.Reply(request.ID, elicitationReply{Action: "cancel"}) }
	p.Reply = func(answer drivers.Answer) bool {
		reply := elicitationReply{Action: "decline"}
		if answer.Outcome != drivers.Denied {
			if content, err := e.fill(answer); err != nil {
				s.Warn(p.Agent, "declined the question, because %v", err)
			} else {
				reply = elicitationReply{Action: "accept", Content: content}
			}
		}
		s.Sink.Withhold(drivers.ToAgent, redact.AsksForSecret(&p.Prompt))
		s.Peer.Reply(request.ID, reply)
		s.Sink.Withhold(drivers.ToAgent, false)
		return false
	}
	s.Ask(p)
}

func (e *Elicitation) fill(answer drivers.Answer) (map[string]any, error) {
	fields, questions := e.Schema.Fields, e.Schema.Fields.Questions()
	replies, free := make([][]string, len(fields)), map[string]string{}
	for i, field := range fields {
		replies[i] = ReplyTo(answer, i)
		if name := e.freeText[field.Name]; name != "" {
			var others []string
			if replies[i], others = SplitReply(replies[i], questions[i].Choices); len(others) > 0 {
				free[name] = strings.Join(others, "\n")
			}
		}
	}
	content, err := fields.Fill(replies)
	if err != nil {
		return nil, err
	}
	for name, text := range free {
		content[name] = text
	}
	return content, nil
}
