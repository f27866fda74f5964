package codex

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
)

// An elicitationRequest is a form from an MCP server, or Codex asking whether
// it may call one.
type elicitationRequest struct {
	Server  string `json:"serverName"`
	Mode    string `json:"mode"`
	Message string `json:"message"`
	URL     string `json:"url"`
	Schema  struct {
		Fields fields `json:"properties"`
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

func elicitation(_ *thread, r elicitationRequest) (*prompt, error) {
	text, accepted := r.Server+": "+r.Message, filledForm{Action: "accept"}
	switch {
	case r.Meta.Approval == "mcp_tool_call":
		return approval(r.Message, &drivers.ToolCall{Name: mcpToolName(r.Server, r.Meta.Tool), Input: r.Meta.Arguments}, accepted), nil
	case r.Mode == "url":
		return approval(text+"\nOpen "+r.URL+" and approve once you have finished there.", nil, accepted), nil
	case r.Mode != "form":
		return nil, fmt.Errorf("only Codex's own interface can show a form of the kind %q", r.Mode)
	case len(r.Schema.Fields) == 0:
		return approval(text, nil, accepted), nil
	}
	p := &prompt{Prompt: drivers.Prompt{Type: drivers.Ask, Text: text}, grant: r.Schema.Fields.fill}
	for _, f := range r.Schema.Fields {
		p.Questions = append(p.Questions, f.question())
	}
	return p, nil
}

// fields are the members of a form, in the order in which they came.
type fields []field

type field struct {
	name        string
	Type        string `json:"type"`
	Title       string `json:"title"`
	Description string `json:"description"`
	Items       enum   `json:"items"`
	enum
}

// An enum lists the values of a field, in any of the ways that MCP allows.
type enum struct {
	Values []string `json:"enum"`
	OneOf  []option `json:"oneOf"`
	AnyOf  []option `json:"anyOf"`
}

type option struct {
	Value string `json:"const"`
	Title string `json:"title"`
}

func (fs *fields) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if opening, err := decoder.ReadToken(); err != nil || opening.Kind() != '{' {
		return cmp.Or(err, fmt.Errorf("want an object, not %v", opening.Kind()))
	}
	for decoder.PeekKind() != '}' {
		var f field
		if err := json.UnmarshalDecode(decoder, &f.name); err != nil {
			return err
		}
		if err := json.UnmarshalDecode(decoder, &f); err != nil {
			return err
		}
		*fs = append(*fs, f)
	}
	_, err := decoder.ReadToken()
	return err
}

func (f field) question() drivers.Question {
	q := drivers.Question{Header: cmp.Or(f.Title, f.name), Text: cmp.Or(f.Description, f.Title, f.name), Multiple: f.Type == "array"}
	values := f.enum
	switch f.Type {
	case "array":
		values = f.Items
	case "boolean":
		values.Values = []string{"yes", "no"}
	}
	q.Choices = choices(values.Values)
	for _, o := range slices.Concat(values.OneOf, values.AnyOf) {
		q.Choices = append(q.Choices, drivers.Choice{Label: o.Value, Description: o.Title})
	}
	return q
}

func (fs fields) fill(replies [][]string) (any, error) {
	form := filledForm{Action: "accept", Content: map[string]any{}}
	for i, f := range fs {
		reply := replyTo(i, replies)
		if strings.Join(reply, "") == "" {
			continue
		}
		value, ok := f.value(reply)
		if !ok {
			return nil, fmt.Errorf("%s must be of the type %s, and %q is not", f.name, f.Type, reply[0])
		}
		form.Content[f.name] = value
	}
	return form, nil
}

func (f field) value(reply []string) (value any, ok bool) {
	word := strings.ToLower(strings.TrimSpace(reply[0]))
	switch f.Type {
	case "array":
		return reply, true
	case "boolean":
		yes := word == "yes" || word == "true"
		return yes, yes || word == "no" || word == "false"
	case "integer":
		n, err := strconv.ParseInt(word, 10, 64)
		return n, err == nil
	case "number":
		x, err := strconv.ParseFloat(word, 64)
		return x, err == nil && !math.IsInf(x, 0) && !math.IsNaN(x)
	}
	return reply[0], true
}
