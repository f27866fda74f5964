package codex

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

func userInput(_ *thread, r inputRequest) (*prompt, error) {
	if len(r.Questions) == 0 {
		return nil, errors.New("it has no questions")
	}
	p := &prompt{Prompt: drivers.Prompt{Type: drivers.Ask}}
	for _, q := range r.Questions {
		p.Questions = append(p.Questions, drivers.Question{Header: q.Header, Text: q.Text, Choices: q.Choices, Secret: q.Secret})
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

// An asyncQuestion comes inside a message. The turn does not wait for it, and
// the answer is an ordinary message.
type asyncQuestion struct {
	Title   string   `json:"title"`
	Options []string `json:"options"`
}

func (s *session) askAsync(t *thread, questions []asyncQuestion) {
	if s.phase == starting || s.phase == ended || s.interrupting {
		return // the message that holds them is still shown
	}
	p := &prompt{Prompt: drivers.Prompt{Type: drivers.Ask}, thread: t}
	for _, q := range questions {
		p.Questions = append(p.Questions, drivers.Question{Text: q.Title, Choices: choices(q.Options)})
	}
	s.raise(p)
}

func choices(labels []string) (all []drivers.Choice) {
	for _, label := range labels {
		all = append(all, drivers.Choice{Label: label})
	}
	return all
}

// asyncReply repeats each question, since several may be open at once.
func asyncReply(questions []drivers.Question, answered bool, answer drivers.Answer) string {
	var text strings.Builder
	for i, q := range questions {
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
