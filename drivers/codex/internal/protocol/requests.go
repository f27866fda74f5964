package protocol

import (
	"cmp"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A Request is something that Codex waits for the operator to settle.
type Request struct {
	Origin
	// Prompt has no ID.
	Prompt drivers.Prompt
	// Refusal is the result that declines it and lets the agent carry on.
	Refusal jsontext.Value

	// grant makes the result of an approval, or of the replies to questions.
	grant func(replies [][]string) (any, error)
}

// Origin says where a request comes from.
type Origin struct {
	ThreadID string `json:"threadId"`
	TurnID   string `json:"turnId"`
	ItemID   string `json:"itemId"`
}

// A CallFinder returns the open call that a request is about, or nil.
type CallFinder func(Origin) *drivers.ToolCall

// A RequestKind is a kind of request that is put to the operator.
type RequestKind struct {
	read    func(params jsontext.Value, open *drivers.ToolCall) (Request, error)
	Refusal jsontext.Value
}

// Requests has those kinds by their methods.
var Requests = map[string]RequestKind{
	"item/commandExecution/requestApproval": {reading(commandApproval), decline},
	"item/fileChange/requestApproval":       {reading(editApproval), decline},
	"item/permissions/requestApproval":      {reading(permissionsApproval), jsontext.Value(`{"permissions":{},"scope":"turn"}`)},
	"item/tool/requestUserInput":            {reading(userInput), jsontext.Value(`{"answers":{}}`)},
	"mcpServer/elicitation/request":         {reading(elicitation), jsontext.Value(`{"action":"decline"}`)},
}

func reading[P any](build func(P, *drivers.ToolCall) (Request, error)) func(jsontext.Value, *drivers.ToolCall) (Request, error) {
	return func(raw jsontext.Value, open *drivers.ToolCall) (Request, error) {
		var params P
		if err := jsonx.DecodeStrict(raw, &params); err != nil {
			return Request{}, err
		}
		return build(params, open)
	}
}

// Read translates a request. If it cannot be shown, the error says why, and
// only its Origin and its Refusal are of use.
func (k RequestKind) Read(params jsontext.Value, find CallFinder) (Request, error) {
	var origin Origin
	unreadable := jsonx.DecodeStrict(params, &origin)
	request, err := k.read(params, find(origin))
	request.Origin, request.Refusal = origin, k.Refusal
	return request, cmp.Or(unreadable, err)
}

// Grants reports whether the answer approves the prompt or replies to it.
func Grants(prompt *drivers.Prompt, answer drivers.Answer) bool {
	return prompt.Type == drivers.Approve && answer.Outcome == drivers.Approved ||
		prompt.Type == drivers.Ask && answer.Outcome == drivers.Answered
}

// Result makes the result for an answer. A denial's reason is no part of it.
func (r *Request) Result(answer drivers.Answer) (any, error) {
	switch {
	case !Grants(&r.Prompt, answer):
		return r.Refusal, nil
	case answer.Command != "":
		return nil, drivers.ErrUnsupported // accepting would run the command that was replaced
	}
	return r.grant(answer.Replies)
}

// Subject tells the model which of its open requests is meant.
func (r *Request) Subject() string {
	switch call := r.Prompt.Call; {
	case r.Prompt.Type == drivers.Ask:
		return "the question"
	case call == nil:
		return "the request"
	case call.Action.Command != "":
		return fmt.Sprintf("the command `%.200s`", call.Action.Command)
	default:
		return "the call of " + call.Name
	}
}

// Denial is the message that carries a denial's reason, for which no result has a field.
func (r *Request) Denial(reason string) string {
	return fmt.Sprintf("I declined %s. My reason: %s", r.Subject(), reason)
}
