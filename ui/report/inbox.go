package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// Waiting is what waits for the operator, oldest first, and the runs that it is in.
type Waiting struct {
	Prompts []*api.Prompt
	Turns   []api.Turn
	Runs    map[string]*api.Summary
}

// name calls a conversation by its project and title, since its case's id says little.
func (w Waiting) name(runID, caseID string) string {
	if run := w.Runs[runID]; run != nil && run.Conversation {
		return brief(projectAndTitle(run), 60)
	}
	return caseID
}

// Inbox lists the prompts, each with all that it asks for, and then the turns.
func Inbox(waiting Waiting) []string {
	var lines []string
	for _, p := range waiting.Prompts {
		who := strings.Join(append([]string{waiting.name(p.Run, p.Case)}, p.Path...), " › ")
		lines = append(lines, fmt.Sprintf("%s  %s  %s, for %s", text.Line(p.Key()), p.Type, text.Line(who), text.Span(time.Since(p.Since))))
		request := text.Marked(Request(p.Prompt), "", "")
		if p.ReadOnly != "" {
			request += "\n(" + text.Line(p.ReadOnly) + ")"
		}
		for line := range strings.SplitSeq(request, "\n") {
			lines = append(lines, "    "+line)
		}
	}
	for _, turn := range waiting.Turns {
		who := waiting.name(turn.Run, turn.Case)
		lines = append(lines, fmt.Sprintf("%s  your turn  %s, for %s", text.Line(turn.Run), text.Line(who), text.Span(time.Since(turn.Since))))
		if turn.Text != "" {
			lines = append(lines, "    "+text.Line(turn.Text))
		}
	}
	return lines
}

// The fields of this type are a contract: add to them, and change none.
type promptJSON struct {
	ID        string             `json:"id"`
	Run       string             `json:"run"`
	Case      string             `json:"case"`
	AgentID   string             `json:"agentId"`
	Kind      drivers.PromptType `json:"kind"`
	Text      string             `json:"text"`
	WaitingMs int64              `json:"waitingMs"`
	Questions []drivers.Question `json:"questions"`
	ReadOnly  *string            `json:"readOnly"`
}

// InboxJSON writes a list of prompts.
func InboxJSON(w io.Writer, prompts []*api.Prompt) error {
	var list []promptJSON
	for _, p := range prompts {
		list = append(list, promptJSON{
			ID: p.Key(), Run: p.Run, Case: p.Case, AgentID: cmp.Or(p.AgentID, p.MainID, "main"), Kind: p.Type, Text: Request(p.Prompt),
			WaitingMs: max(time.Since(p.Since).Milliseconds(), 0), Questions: p.Questions, ReadOnly: orNull(p.ReadOnly),
		})
	}
	return writeJSON(w, list)
}

// Gist is the start of a request, on one line.
func Gist(prompt *drivers.Prompt) string { return brief(Request(prompt), 80) }

// Request is the whole of a prompt as raw text.
func Request(prompt *drivers.Prompt) string {
	var parts []string
	add := func(texts ...string) {
		for _, part := range texts {
			if part != "" && !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
	}
	if call := prompt.Call; call != nil {
		action := call.Action
		add(strings.TrimSpace(call.Name+" "+cmp.Or(action.Command, strings.Join(action.Touched(), " "))), action.Text)
		if action.Dir != "" {
			add("in " + action.Dir)
		}
		if action.Command == "" && len(call.Input) > 0 {
			add(string(call.Input))
		} else {
			for _, change := range action.Changes {
				parts = append(parts, cmp.Or(change.Diff, udiff.Unified(change.Path, change.Path, change.Old, change.New)))
			}
		}
	}
	add(prompt.Text)
	for _, extra := range prompt.Extra {
		add("It also grants: " + extra)
	}
	for _, question := range prompt.Questions {
		add(question.Text)
		for _, choice := range question.Choices {
			parts = append(parts, strings.TrimSuffix("- "+choice.Label+": "+choice.Description, ": "))
		}
	}
	add(string(prompt.Payload))
	return strings.Join(parts, "\n")
}
