// Package jsonx reads and writes JSON in the way that fanloft's drivers and its
// engine share. It is not a stable API.
package jsonx

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Lenient takes bad UTF-8 and repeated names: an emoji that an agent cut in half
// must not cost the whole event.
var Lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

var strict = jsontext.AllowInvalidUTF8(true)

// Decode reads an event. Names are case-sensitive and unknown ones ignored.
func Decode(data []byte, v any) error { return json.Unmarshal(data, v, Lenient) }

// DecodeStrict also refuses duplicate names. Requests for permission need it:
// the operator must see the same value that the agent will use.
func DecodeStrict(data []byte, v any) error { return json.Unmarshal(data, v, strict) }

// Encode writes one of our own types, on one line. Those always encode, so a
// failure is a bug and panics.
func Encode(v any) jsontext.Value {
	data, err := json.Marshal(v, Lenient, json.Deterministic(true))
	if err != nil {
		panic(err)
	}
	return data
}

// Text returns a JSON string's content. Any other value stays JSON, without the
// escapes that it does not need, so that its words can be read and matched.
func Text(value jsontext.Value) string {
	var text string
	if len(value) == 0 || Decode(value, &text) == nil {
		return text
	}
	return string(respell(value))
}

// Explain words a decoding error without Go's names for things.
func Explain(err error) string {
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Sprintf("%s has the wrong type", cmp.Or(strings.TrimPrefix(string(wrong.JSONPointer), "/"), "the outermost value"))
	}
	if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Sprintf("bad JSON at byte %d: %v", broken.ByteOffset, broken.Err)
	}
	return err.Error()
}
