package claude

import (
	"fmt"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/mcpform"
)

// An elicitation is an MCP server's request for input.
type elicitation struct {
	Server  string `json:"mcp_server_name"`
	Message string `json:"message"`
	Mode    string `json:"mode"`
	URL     string `json:"url"`
	Schema  struct {
		Fields mcpform.Fields `json:"properties"`
	} `json:"requested_schema"`
}

type formReply struct {
	Action string `json:"action"`
	// Content has the shape that the server's schema asks for.
	Content map[string]any `json:"content,omitzero"`
}

var declined = formReply{Action: "decline"}

// askForm shows a form as questions. One with no fields asks for a confirmation.
func (s *session) askForm(id string, e elicitation) {
	agent, fields := s.content.Caller("mcp__"+e.Server+"__"), e.Schema.Fields
	prompt, consent := &drivers.Prompt{ID: id, Type: drivers.Approve, Text: e.Server + ": " + e.Message}, drivers.Approved
	switch {
	case e.Mode == "url":
		prompt.Text += "\nOpen " + e.URL + " and approve once you have finished there."
	case e.Mode != "form" && e.Mode != "":
		s.warn(agent, fmt.Sprintf("declined a form from %s, since fanloft cannot show the kind %q", e.Server, e.Mode))
		s.cli.respond(id, declined)
		return
	case len(fields) > 0:
		prompt.Type, prompt.Questions, consent = drivers.Ask, fields.Questions(), drivers.Answered
	}
	s.open(agent, prompt, func(answer drivers.Answer) {
		reply := declined
		if answer.Outcome == consent {
			if content, err := fields.Fill(answer.Replies); err != nil {
				s.warn(agent, "declined the form, because "+err.Error())
			} else {
				reply = formReply{Action: "accept", Content: content}
			}
		}
		s.cli.respond(id, reply)
	})
}
