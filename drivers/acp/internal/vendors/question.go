package vendors

import (
	"errors"

	"github.com/fanloft/fanloft/drivers"
)

// A question has nearly the same shape in Grok, OpenCode and Qwen Code.
type question struct {
	Text        string           `json:"question"`
	Header      string           `json:"header"`
	Options     []drivers.Choice `json:"options"`
	MultiSelect bool             `json:"multiSelect"`
	Multiple    bool             `json:"multiple"`
}

var errNoQuestions = errors.New("it holds no question")

func askOf(questions []question) drivers.Prompt {
	ask := drivers.Prompt{Type: drivers.Ask}
	for _, q := range questions {
		ask.Questions = append(ask.Questions, drivers.Question{
			Header: q.Header, Text: q.Text, Choices: q.Options, Multiple: q.MultiSelect || q.Multiple,
		})
	}
	return ask
}

// proposal is the prompt for approving a plan.
func proposal(callID, tool, markdown string) drivers.Prompt {
	action := drivers.Action{Kind: drivers.Propose, Text: markdown}
	return drivers.Prompt{Type: drivers.Approve, Call: &drivers.ToolCall{ID: callID, Name: tool, Action: action}}
}
