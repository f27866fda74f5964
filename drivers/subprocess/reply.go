package subprocess

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A reply is the line that answers an interrupt.
type reply struct {
	Type    string       `json:"type"`
	ID      string       `json:"id"`
	Text    *string      `json:"text,omitzero"`
	Reason  string       `json:"reason,omitempty"`
	Input   drivers.JSON `json:"input,omitzero"`
	Payload drivers.JSON `json:"payload,omitzero"`
}

type turnReply struct {
	Action string `json:"action"`
	Text   string `json:"text,omitempty"`
}

func replyTo(prompt *drivers.Prompt, answer drivers.Answer) reply {
	answered := answer.Outcome == drivers.Answered
	switch {
	case prompt.EndOfTurn:
		next := turnReply{Action: "stop"}
		if text := replyText(prompt, answer); answered && strings.TrimSpace(text) != "" {
			next = turnReply{Action: "reply", Text: text}
		}
		return reply{Type: "customToolResponse", ID: prompt.ID, Payload: jsonx.Encode(next)}
	case prompt.Type == drivers.Custom:
		payload := answer.Payload
		if !answered || jsonx.Decode(payload, new(drivers.JSON)) != nil {
			payload = drivers.JSON("null")
		}
		return reply{Type: "customToolResponse", ID: prompt.ID, Payload: payload}
	case prompt.Type == drivers.Ask:
		// The protocol has no way to decline a question but to say so.
		text := strings.TrimSpace("The question was declined. " + answer.Reason)
		if answered {
			text = replyText(prompt, answer)
		}
		return reply{Type: "answer", ID: prompt.ID, Text: &text}
	case answer.Outcome != drivers.Approved:
		return reply{Type: "deny", ID: prompt.ID, Reason: answer.Reason}
	}
	approval := reply{Type: "approve", ID: prompt.ID, Reason: answer.Reason}
	if answer.Command != "" {
		var input map[string]drivers.JSON
		if !prompt.Editable || jsonx.Decode(prompt.Call.Input, &input) != nil {
			return reply{Type: "deny", ID: prompt.ID, Reason: "Another command was approved in its place: " + answer.Command}
		}
		input["command"] = jsonx.Encode(answer.Command)
		approval.Input = jsonx.Encode(input)
	}
	return approval
}

// replyText is the one answer bare, or else a line for each question.
func replyText(prompt *drivers.Prompt, answer drivers.Answer) string {
	if len(answer.Replies) == 1 {
		return strings.Join(answer.Replies[0], ", ")
	}
	var lines []string
	for i, choices := range answer.Replies[:min(len(answer.Replies), len(prompt.Questions))] {
		question := prompt.Questions[i]
		lines = append(lines, fmt.Sprintf("%s: %s", cmp.Or(question.Header, question.Text), strings.Join(choices, ", ")))
	}
	return strings.Join(lines, "\n")
}
