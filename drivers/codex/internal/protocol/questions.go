package protocol

import (
	"errors"
	"fmt"
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

type inputRequest struct {
	Questions []struct {
		ID      string           `json:"id"`
		Header  string           `json:"header"`
		Text    string           `json:"question"`
		Secret  bool             `json:"isSecret"`
		Choices []drivers.Choice `json:"options"`
	} `json:"questions"`
}

func userInput(r inputRequest, _ *drivers.ToolCall) (Request, error) {
	if len(r.Questions) == 0 {
		return Request{}, errors.New("it has no questions")
	}
	p := Request{Prompt: drivers.Prompt{Type: drivers.Ask}}
	for _, q := range r.Questions {
		p.Prompt.Questions = append(p.Prompt.Questions, drivers.Question{Header: q.Header, Text: q.Text, Choices: q.Choices, Secret: q.Secret})
	}
	p.grant = func(replies [][]string) (any, error) {
		type reply struct {
			Answers []string `json:"answers"`
		}
		byID := map[string]reply{}
		for i, q := range r.Questions {
			byID[q.ID] = reply{replyTo(i, replies)}
		}
		return struct {
			Answers map[string]reply `json:"answers"`
		}{byID}, nil
	}
	return p, nil
}

func replyTo(question int, replies [][]string) []string {
	if question < len(replies) {
		return replies[question]
	}
	return nil
}

// An AsyncQuestion comes inside a message. The turn does not wait for it, and
// the answer is an ordinary message.
type AsyncQuestion struct {
	Title   string   `json:"title"`
	Options []string `json:"options"`
}

// AsyncPrompt puts a message's questions to the operator.
func AsyncPrompt(questions []AsyncQuestion) drivers.Prompt {
	prompt := drivers.Prompt{Type: drivers.Ask}
	for _, q := range questions {
		prompt.Questions = append(prompt.Questions, drivers.Question{Text: q.Title, Choices: choices(q.Options)})
	}
	return prompt
}

func choices(labels []string) (all []drivers.Choice) {
	for _, label := range labels {
		all = append(all, drivers.Choice{Label: label})
	}
	return all
}

// AsyncReply is the message that answers an [AsyncPrompt]. It repeats each
// question, since several may be open at once.
func AsyncReply(prompt *drivers.Prompt, answer drivers.Answer) string {
	answered := Grants(prompt, answer)
	var text strings.Builder
	for i, q := range prompt.Questions {
		reply := strings.Join(replyTo(i, answer.Replies), ", ")
		if !answered || reply == "" {
			reply = "I decline to answer. Carry on without it."
		}
		fmt.Fprintf(&text, "You asked: %s\nMy answer: %s\n\n", q.Text, reply)
	}
	if !answered && answer.Reason != "" {
		text.WriteString("My reason: " + answer.Reason)
	}
	return strings.TrimSpace(text.String())
}
