package journal

import (
	"bytes"
	"context"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/runner/internal/jsonwalk"
)

// Search yields the records before end whose text holds query, in any case.
// Only lines that hold it in their encoded form are decoded, to rule out
// matches in field names and ids.
func (r Reader) Search(ctx context.Context, query string, end int64) iter.Seq[Record] {
	query = strings.ToLower(query)
	quoted, _ := jsontext.AppendQuote(nil, query)
	needle := quoted[1 : len(quoted)-1]
	return func(yield func(Record) bool) {
		var p parser
		for offset, line := range r.lines(0) {
			if offset >= end || ctx.Err() != nil {
				return
			}
			if bytes.Contains(bytes.ToLower(line), needle) {
				record := p.parse(line, offset)
				if strings.Contains(strings.ToLower(strings.Join(textsOf(record.Body), "\n")), query) && !yield(*record) {
					return
				}
			}
		}
	}
}

// textsOf lists what a body has for people to read.
func textsOf(body drivers.Body) []string {
	switch b := body.(type) {
	case *drivers.Message:
		return []string{b.Text}
	case *drivers.ToolCall:
		texts := append(stringsIn(b.Input), b.Name, b.Action.Command, b.Action.Text)
		for _, change := range b.Action.Changes {
			texts = append(texts, change.Old, change.New, change.Diff)
		}
		return append(texts, b.Action.Touched()...)
	case *drivers.ToolOutput:
		return []string{b.Text}
	case *drivers.ToolResult:
		return []string{b.Text}
	case *drivers.Plan:
		var texts []string
		for _, step := range b.Steps {
			texts = append(texts, step.Text)
		}
		return texts
	case *drivers.Spawn:
		return []string{b.Name, b.Prompt}
	case *drivers.Completed:
		return []string{b.Result}
	case *drivers.Notice:
		return []string{b.Text}
	case *drivers.Log:
		return []string{b.Text}
	case *drivers.Unknown:
		return append(stringsIn(b.Payload), b.Name)
	case *SetupCommand:
		return []string{b.Command}
	case *UserMessage:
		return []string{b.Text}
	case *Asked:
		return promptTexts(b.Prompt)
	case *Settled:
		texts := []string{b.Answer.Reason, b.Answer.Command}
		for _, reply := range b.Answer.Replies {
			texts = append(texts, reply...)
		}
		return texts
	case *Checked:
		var texts []string
		for _, result := range b.Results {
			texts = append(texts, result.Name, result.Expected, result.Actual)
		}
		return texts
	case *CaseEnded:
		return []string{b.Reason, b.Stderr}
	}
	return nil
}

func promptTexts(prompt *drivers.Prompt) []string {
	if prompt == nil {
		return nil
	}
	texts := append(stringsIn(prompt.Payload), prompt.Text)
	for _, question := range prompt.Questions {
		texts = append(texts, question.Text)
		for _, choice := range question.Choices {
			texts = append(texts, choice.Label, choice.Description)
		}
	}
	if prompt.Call != nil {
		texts = append(texts, textsOf(prompt.Call)...)
	}
	return texts
}

// stringsIn lists the values in a JSON document, as far as it is valid.
func stringsIn(value drivers.JSON) (texts []string) {
	_ = jsonwalk.Values(value, func(token jsontext.Token) { texts = append(texts, token.String()) }, jsonx.Lenient)
	return texts
}
