// Package mcpform asks the operator to fill in an MCP server's form (an elicitation).
package mcpform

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

// Fields are the "properties" of a form's schema, in the order in which they came.
type Fields []Field

// A Field is one entry of a form.
type Field struct {
	Name        string `json:"-"`
	Type        string `json:"type"`
	Title       string `json:"title"`
	Description string `json:"description"`
	Items       enum   `json:"items"`
	enum
	Meta drivers.JSON `json:"_meta"`
	// Secret is for the caller to set: the schema cannot say so.
	Secret bool `json:"-"`
}

// An enum lists the values of a field, in any of the ways that MCP allows.
type enum struct {
	Values []string `json:"enum"`
	OneOf  []Option `json:"oneOf"`
	AnyOf  []Option `json:"anyOf"`
}

// An Option is a value with a title.
type Option struct {
	Value       string `json:"const"`
	Title       string `json:"title"`
	Description string `json:"description"`
}

// UnmarshalJSONFrom keeps the order of the members.
func (fs *Fields) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if opening, err := decoder.ReadToken(); err != nil || opening.Kind() != '{' {
		return cmp.Or(err, fmt.Errorf("want an object, not %v", opening.Kind()))
	}
	for decoder.PeekKind() != '}' {
		var f Field
		if err := json.UnmarshalDecode(decoder, &f.Name); err != nil {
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

// Questions returns one question for each field.
func (fs Fields) Questions() []drivers.Question {
	questions := make([]drivers.Question, len(fs))
	for i, f := range fs {
		questions[i] = f.question()
	}
	return questions
}

func (f Field) question() drivers.Question {
	q := drivers.Question{Header: cmp.Or(f.Title, f.Name), Text: cmp.Or(f.Description, f.Title, f.Name), Multiple: f.Type == "array", Secret: f.Secret}
	values := f.enum
	switch f.Type {
	case "array":
		values = f.Items
	case "boolean":
		values.Values = []string{"yes", "no"}
	}
	for _, value := range values.Values {
		q.Choices = append(q.Choices, drivers.Choice{Label: value})
	}
	for _, o := range slices.Concat(values.OneOf, values.AnyOf) {
		q.Choices = append(q.Choices, drivers.Choice{Label: o.Value, Description: cmp.Or(o.Description, o.Title)})
	}
	return q
}

// Fill turns the replies to [Fields.Questions] into the form's content, which
// has the shape that the schema asks for. Empty replies are left out.
func (fs Fields) Fill(replies [][]string) (map[string]any, error) {
	content := map[string]any{}
	for i, f := range fs[:min(len(fs), len(replies))] {
		reply := replies[i]
		if strings.Join(reply, "") == "" {
			continue
		}
		value, ok := f.value(reply)
		if !ok {
			return nil, fmt.Errorf("%s must be of the type %s, and %q is not", f.Name, f.Type, reply[0])
		}
		content[f.Name] = value
	}
	return content, nil
}

func (f Field) value(reply []string) (value any, ok bool) {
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
