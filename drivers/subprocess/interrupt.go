package subprocess

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

const conversationTurn = "lux.conversation-turn.v1"

func (t *Translator) interrupt(e *envelope) error {
	if err := e.id.required("id"); err != nil {
		return err
	}
	prompt, err := promptOf(e)
	if err != nil {
		return err
	}
	prompt.ID = e.id.text()
	// A bad attribution must not lose the prompt.
	agent, err := t.tree.agentOf(e.agent, nil)
	if (err != nil || len(e.agent) == 0) && prompt.Call != nil {
		agent = t.tree.calls[prompt.Call.ID].owner
	}
	// With two values for one name, the call shown might not be the call made.
	// As bare text, no rule on commands or paths can pass it.
	if prompt.Call != nil && jsonx.DecodeStrict(e.line, new(struct{})) != nil {
		prompt.Call, prompt.Editable = nil, false
		prompt.Text += "\n\nThis request repeats a field, so it is shown as it came:\n" + string(e.line)
	}
	t.open[prompt.ID] = append(t.open[prompt.ID], prompt)
	t.sink.Emit(agent, prompt)
	return nil
}

func promptOf(e *envelope) (*drivers.Prompt, error) {
	context, request, question := e.line.member("context"), e.line.member("request"), e.line.member("question")
	switch kind := e.kind.text(); {
	case kind == "approve" && request.isString():
		return approvalOf(request.text(), context), nil
	case kind == "ask" && question.isString():
		return askOf(question.text(), context), nil
	case kind == "custom" && e.payload.whole.member("type").text() == conversationTurn:
		questions := []drivers.Question{{Text: e.payload.whole.member("message").text()}}
		return &drivers.Prompt{Type: drivers.Ask, EndOfTurn: true, Questions: questions}, nil
	case kind == "custom" && len(e.payload.whole) > 0:
		return &drivers.Prompt{Type: drivers.Custom, Payload: bytes.Clone(e.payload.whole)}, nil
	}
	return nil, errors.New("an interrupt is an approve with a request, an ask with a question, or a custom with a payload")
}

func approvalOf(request string, context field) *drivers.Prompt {
	tool := context.member("tool")
	name, input := tool.member("name").text(), tool.member("input")
	if name == "" && len(input) == 0 {
		return &drivers.Prompt{Type: drivers.Approve, Text: request, Payload: context.kept()}
	}
	call := toolCall(tool.member("toolUseId").text(), name, input)
	return &drivers.Prompt{
		Type: drivers.Approve, Text: request, Payload: context.without("tool"),
		Call: call, Editable: call.Action.Kind == drivers.Run,
	}
}

func askOf(question string, context field) *drivers.Prompt {
	var parts []struct {
		Question    string           `json:"question"`
		Header      string           `json:"header"`
		Options     []drivers.Choice `json:"options"`
		MultiSelect bool             `json:"multiSelect"`
	}
	if jsonx.Decode(context.member("questions"), &parts) != nil || len(parts) == 0 {
		return &drivers.Prompt{Type: drivers.Ask, Questions: []drivers.Question{{Text: question}}, Payload: context.kept()}
	}
	prompt := &drivers.Prompt{Type: drivers.Ask, Payload: context.without("questions")}
	for _, part := range parts {
		prompt.Questions = append(prompt.Questions, drivers.Question{
			Header: part.Header, Text: cmp.Or(part.Question, question), Choices: part.Options, Multiple: part.MultiSelect,
		})
	}
	if prompt.Questions[0].Text != question {
		prompt.Text = question
	}
	return prompt
}

func (t *Translator) withdraw(e *envelope) error {
	if err := e.id.required("id"); err != nil {
		return err
	}
	if prompt := t.take(e.id.text()); prompt != nil {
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
