package hook

import (
	"io"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	claude "github.com/fanloft/fanloft/drivers/claude/native"
	"github.com/fanloft/fanloft/drivers/native"
	"github.com/fanloft/fanloft/runner/socket"
)

// version is that of the messages. The hook and a screen may be different programs.
const version = 1

const otherVersion = "the hook in Claude Code is another version of fanloft; answer in its own terminal, and run `fanloft hooks install`"

// An Offer is a request that a hook holds.
type Offer struct {
	Version int            `json:"version"`
	Session string         `json:"session"`
	Folder  string         `json:"folder"`
	PID     int            `json:"pid"`
	Request native.Request `json:"request"`
	// Deadline is set if the session's terminal shows nothing meanwhile.
	Deadline time.Time `json:"deadline,omitzero"`

	// path is that of the hook's socket.
	path string
}

// The hook sends offers, and a verdict once it has had a reply.
type update struct {
	Offer   *Offer   `json:"offer,omitempty"`
	Verdict *verdict `json:"verdict,omitempty"`
}

// A reply without an answer hands the request back.
type reply struct {
	Version int             `json:"version"`
	Answer  *drivers.Answer `json:"answer,omitempty"`
}

// A verdict with neither field says that the request no longer waited.
type verdict struct {
	Taken   bool   `json:"taken,omitzero"`
	Refusal string `json:"refusal,omitempty"`
}

// nameOf keeps the hooks and screens of one Claude Code folder to themselves.
func nameOf(home claude.Home) socket.Name {
	if dir, err := filepath.EvalSymlinks(home.Dir); err == nil {
		home.Dir = dir
	}
	return socket.Name{"hook", home.Dir}
}

var options = jsontext.AllowInvalidUTF8(true)

func encode(w io.Writer, message any) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, options), message)
}

type decoder struct{ *jsontext.Decoder }

func newDecoder(r io.Reader) decoder { return decoder{jsontext.NewDecoder(r, options)} }

func (d decoder) decode(message any) error { return json.UnmarshalDecode(d.Decoder, message) }
