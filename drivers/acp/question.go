package acp

import (
	"errors"
	"slices"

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

// replyTo returns the answer to the question with that index, if there is one.
func replyTo(answer drivers.Answer, index int) []string {
	if index >= len(answer.Replies) {
		return nil
	}
	return answer.Replies[index]
}

// splitReply separates the choices in a reply from its free text.
func splitReply(reply []string, choices []drivers.Choice) (labels, free []string) {
	for _, text := range reply {
		if slices.ContainsFunc(choices, func(c drivers.Choice) bool { return c.Label == text }) {
			labels = append(labels, text)
		} else {
			free = append(free, text)
		}
	}
	return labels, free
}
