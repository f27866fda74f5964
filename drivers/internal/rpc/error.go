package rpc

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers/jsonx"
)

// The standard error codes.
const (
	MethodNotFound = -32601
	InvalidParams  = -32602
)

// An Error is a reply that says a call failed.
type Error struct {
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitzero"`
}

// Error joins the message and the detail: many agents say only "Internal
// error" in the one, and give the cause in the other.
func (e *Error) Error() string {
	detail := e.Detail()
	switch {
	case strings.Contains(detail, e.Message):
		return detail
	case strings.Contains(e.Message, detail):
		return e.Message
	}
	return e.Message + ": " + detail
}

// Detail is Data as text: a string's content, an object's message or details,
// or else the JSON as it stands.
func (e *Error) Detail() string {
	var data struct {
		Message string `json:"message"`
		Details string `json:"details"`
	}
	if jsonx.Decode(e.Data, &data) == nil {
		if text := strings.TrimSpace(data.Message + " " + data.Details); text != "" {
			return text
		}
	}
	return jsonx.Text(e.Data)
}
