package subprocess

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// A field is a member that should be a string. It decodes from any value: one
// struct serves many shapes of line, and a name that is a string in one of them
// may be an agent's own, and anything at all, in another.
type field struct {
	text string
	// kind is zero if the member is absent.
	kind jsontext.Kind
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (f *field) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if *f = (field{kind: decoder.PeekKind()}); !f.isString() {
		return decoder.SkipValue()
	}
	token, err := decoder.ReadToken()
	if err == nil {
		f.text = token.String()
	}
	return err
}

func (f field) isString() bool { return f.kind == '"' }

// isOdd reports whether the member holds something, but no string.
func (f field) isOdd() bool { return f.kind != 0 && f.kind != 'n' && !f.isString() }

func (f field) required(name string) error {
	if !f.isString() {
		return fmt.Errorf("%s must be a string", name)
	}
	return nil
}

func (f field) optional(name string) error {
	if f.kind == 0 {
		return nil
	}
	return f.required(name)
}
