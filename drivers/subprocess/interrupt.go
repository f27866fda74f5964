package subprocess

import (
	"cmp"
	"errors"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

const conversationTurn = "lux.conversation-turn.v1"

// A toolContext is the call that an approval is for.
type toolContext struct {
	Name      field        `json:"name"`
	Input     drivers.JSON `json:"input"`
	ToolUseID field        `json:"toolUseId"`
}

// A questionContext is one of the questions of an ask.
type questionContext struct {
	Question    string           `json:"question"`
	Header      string           `json:"header"`
	Options     []drivers.Choice `json:"options"`
	MultiSelect bool             `json:"multiSelect"`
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
	// A bad attribution must not lose the prompt.
	agent, err := t.tree.agentOf(e.Agent, "")
	if (err != nil || len(e.Agent) == 0) && prompt.Call != nil {
		agent = t.tree.calls[prompt.Call.ID].owner
	}
	t.open[prompt.ID] = append(t.open[prompt.ID], prompt)
	t.sink.Emit(agent, prompt)
	return nil
}

func promptOf(e *envelope) (*drivers.Prompt, error) {
	prompt := &drivers.Prompt{ID: jsonx.Text(e.ID), Type: drivers.PromptType(e.Kind.text)}
	if e.Context.Kind() != 'n' {
		prompt.Payload = e.Context
	}
	switch {
	case prompt.Type == drivers.Approve && e.Request.isString():
		prompt.Text = e.Request.text
		if tool, rest, ok := member[toolContext](e.Context, "tool"); ok && (tool.Name.text != "" || len(tool.Input) > 0) {
			prompt.Call, prompt.Payload = toolCall(tool.ToolUseID.text, tool.Name.text, tool.Input), rest
			prompt.Editable = prompt.Call.Action.Kind == drivers.Run
		}
	case prompt.Type == drivers.Ask && e.Question.isString():
		prompt.Questions = []drivers.Question{{Text: e.Question.text}}
		if questions, rest, ok := member[[]questionContext](e.Context, "questions"); ok && len(questions) > 0 {
			prompt.Questions, prompt.Payload = nil, rest
			for _, q := range questions {
				prompt.Questions = append(prompt.Questions, drivers.Question{
					Header: q.Header, Text: cmp.Or(q.Question, e.Question.text), Choices: q.Options, Multiple: q.MultiSelect,
				})
			}
		}
		if prompt.Questions[0].Text != e.Question.text {
			prompt.Text = e.Question.text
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

// member takes one member out of a context, which may have any shape. The rest
// is nil if there is none.
func member[T any](context drivers.JSON, name string) (value T, rest drivers.JSON, ok bool) {
	var members map[string]drivers.JSON
	if jsonx.Decode(context, &members) != nil || jsonx.Decode(members[name], &value) != nil {
		return value, nil, false
	}
	if delete(members, name); len(members) > 0 {
		rest = jsonx.Encode(members)
	}
	return value, rest, true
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
