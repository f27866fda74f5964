package protocol

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/mcpform"
)

// An elicitationRequest is a form from an MCP server, or Codex asking whether
// it may call one.
type elicitationRequest struct {
	Server  string `json:"serverName"`
	Mode    string `json:"mode"`
	Message string `json:"message"`
	URL     string `json:"url"`
	Schema  struct {
		Fields mcpform.Fields `json:"properties"`
	} `json:"requestedSchema"`
	Meta struct {
		Approval  string         `json:"codex_approval_kind"`
		Tool      string         `json:"tool_name"`
		Arguments jsontext.Value `json:"tool_params"`
	} `json:"_meta"`
}

type filledForm struct {
	Action string `json:"action"`
	// Content has the shape that the server's schema asks for.
	Content map[string]any `json:"content"`
}

func elicitation(r elicitationRequest, _ *drivers.ToolCall) (Request, error) {
	text, accepted := r.Server+": "+r.Message, filledForm{Action: "accept"}
	switch {
	case r.Meta.Approval == "mcp_tool_call":
		return approval(r.Message, &drivers.ToolCall{Name: mcpToolName(r.Server, r.Meta.Tool), Input: r.Meta.Arguments}, accepted), nil
	case r.Mode == "url":
		return approval(text+"\nOpen "+r.URL+" and approve once you have finished there.", nil, accepted), nil
	case r.Mode != "form":
		return Request{}, fmt.Errorf("only Codex's own interface can show a form of the kind %q", r.Mode)
	case len(r.Schema.Fields) == 0:
		return approval(text, nil, accepted), nil
	}
	fill := func(replies [][]string) (any, error) {
		content, err := r.Schema.Fields.Fill(replies)
		return filledForm{Action: "accept", Content: content}, err
	}
	return Request{Prompt: drivers.Prompt{Type: drivers.Ask, Text: text, Questions: r.Schema.Fields.Questions()}, grant: fill}, nil
}
