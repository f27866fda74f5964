package subprocess

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

const conversationTurn = "lux.conversation-turn.v1"

// interruptContext is the part of an interrupt's context that has a meaning.
type interruptContext struct {
	Tool *struct {
		Name      string       `json:"name"`
		Input     drivers.JSON `json:"input"`
		ToolUseID string       `json:"toolUseId"`
	} `json:"tool"`
	Questions []struct {
		Question    string           `json:"question"`
		Header      string           `json:"header"`
		Options     []drivers.Choice `json:"options"`
		MultiSelect bool             `json:"multiSelect"`
	} `json:"questions"`
}

func (t *Translator) interrupt(e *envelope, line []byte) error {
	if e.ID.Kind() != '"' {
		return errID
	}
	prompt, err := promptOf(e)
	if err != nil {
		return err
	}
	// With two values for one name, the call shown might not be the call made.
	// As bare text, no rule on commands or paths can pass it.
	if prompt.Call != nil && jsonx.DecodeStrict(line, new(struct{})) != nil {
		prompt.Call, prompt.Editable = nil, false
		prompt.Text += "\n\nThis request repeats a field, so it is shown as it came:\n" + string(line)
	}
	// A bad attribution must not lose the prompt; it goes to the main agent.
	agent, _ := t.tree.agentOf(e.Agent, "")
	if len(e.Agent) == 0 && prompt.Call != nil {
		agent = t.tree.calls[prompt.Call.ID].owner
	}
	t.open[prompt.ID] = append(t.open[prompt.ID], prompt)
	t.sink.Emit(agent, prompt)
	return nil
}

func promptOf(e *envelope) (*drivers.Prompt, error) {
	var known interruptContext
	if jsonx.Decode(e.Context, &known) != nil {
		known = interruptContext{} // a context may have any shape
	}
	prompt := &drivers.Prompt{ID: jsonx.Text(e.ID), Type: drivers.PromptType(e.Kind)}
	switch {
	case prompt.Type == drivers.Approve && e.Request != nil:
		prompt.Text = *e.Request
		if tool := known.Tool; tool != nil {
			prompt.Call = toolCall(tool.ToolUseID, tool.Name, tool.Input)
			prompt.Editable = prompt.Call.Action.Kind == drivers.Run
		} else {
			prompt.Payload = e.Context
		}
	case prompt.Type == drivers.Ask && e.Question != nil:
		for _, q := range known.Questions {
			prompt.Questions = append(prompt.Questions, drivers.Question{
				Header: q.Header, Text: cmp.Or(q.Question, *e.Question), Choices: q.Options, Multiple: q.MultiSelect,
			})
		}
		if prompt.Questions == nil {
			prompt.Questions, prompt.Payload = []drivers.Question{{Text: *e.Question}}, e.Context
		} else if prompt.Questions[0].Text != *e.Question {
			prompt.Text = *e.Question
		}
	case prompt.Type == drivers.Custom && len(e.Payload) > 0:
		var turn struct {
			Type    string `json:"type"`
			Message string `json:"message"`
		}
		if jsonx.Decode(e.Payload, &turn) == nil && turn.Type == conversationTurn {
			prompt.Type, prompt.EndOfTurn, prompt.Questions = drivers.Ask, true, []drivers.Question{{Text: turn.Message}}
		} else {
			prompt.Payload = e.Payload
		}
	default:
		return nil, errors.New("an interrupt is an approve with a request, an ask with a question, or a custom with a payload")
	}
	return prompt, nil
}

func (t *Translator) withdraw(e *envelope) error {
	if e.ID.Kind() != '"' {
		return errID
	}
	if prompt := t.take(jsonx.Text(e.ID)); prompt != nil {
		t.sink.Emit(drivers.Main, &drivers.Withdrawn{ID: prompt.ID})
	}
	return nil
}

// take closes the oldest open prompt with that id, if there is one.
func (t *Translator) take(id string) *drivers.Prompt {
	prompts := t.open[id]
	if len(prompts) == 0 {
		return nil
	}
	if t.open[id] = prompts[1:]; len(prompts) == 1 {
		delete(t.open, id)
	}
	return prompts[0]
}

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
		if !answered || len(payload) == 0 {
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
	var input map[string]drivers.JSON
	if answer.Command != "" && prompt.Editable && jsonx.Decode(prompt.Call.Input, &input) == nil {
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
