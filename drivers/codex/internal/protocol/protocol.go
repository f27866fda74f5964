// Package protocol translates the messages of `codex app-server` into events,
// and answers back into replies. It keeps no state and does no I/O, so the
// driver, the reader of Codex's files and the client of its daemon all use it.
//
// Codex calls an agent a thread, its work on one message a turn, and each step
// of a turn an item.
package protocol

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// InitializeParams opens a connection. The experimental API is needed to end a
// command, to change settings, and to take a thread's tools away.
var InitializeParams = jsontext.Value(`{"clientInfo":{"name":"fanloft","version":"1"},"capabilities":{"experimentalApi":true}}`)

// TurnParams are the parameters of the calls that act on a thread or its turn.
type TurnParams struct {
	ThreadID     string         `json:"threadId"`
	TurnID       string         `json:"turnId,omitzero"`
	ExpectedTurn string         `json:"expectedTurnId,omitzero"`
	Input        []Part         `json:"input,omitzero"`
	Effort       string         `json:"effort,omitzero"`
	Summary      string         `json:"summary,omitzero"`
	Environments jsontext.Value `json:"environments,omitzero"`
}

// A Part is a piece of a message: text, or a skill by its name and path.
type Part struct {
	Type string `json:"type"`
	Text string `json:"text,omitzero"`
	Name string `json:"name,omitzero"`
	Path string `json:"path,omitzero"`
}

// TextInput makes a message out of texts. Empty ones are left out.
func TextInput(texts ...string) []Part {
	parts := []Part{}
	for _, text := range texts {
		if text != "" {
			parts = append(parts, Part{Type: "text", Text: text})
		}
	}
	return parts
}

// Call makes a call and decodes its result. The reply func gets the error of either.
func Call[R any](peer *rpc.Peer, method string, params any, reply func(R, error)) {
	peer.Call(method, params, func(raw jsontext.Value, refusal *rpc.Error) {
		var result R
		if refusal != nil {
			reply(result, refusal)
			return
		}
		err := jsonx.Decode(raw, &result)
		reply(result, err)
	})
}
