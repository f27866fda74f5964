package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/workspace"
)

// How many bytes of each part a judge is shown.
const (
	maxTask         = 32 << 10
	maxFinalMessage = 16 << 10
	maxMessages     = 32 << 10
	maxMessage      = 4 << 10
	maxCalls        = 64 << 10
	maxCallPart     = 1 << 10
	maxDiff         = 64 << 10
	maxFiles        = 64 << 10
)

// evidence is written as JSON, so that no text in it can pass for the end of it.
type evidence struct {
	Messages     []item `json:"messages"`
	Calls        []item `json:"toolCalls"`
	Diff         []item `json:"changedFiles"`
	Files        []item `json:"files,omitempty"`
	FinalMessage string `json:"finalMessage"`
}

// An item is a message, a call or a file, or else a note in the place of some.
type item struct {
	From    string `json:"from,omitempty"`
	Tool    string `json:"tool,omitempty"`
	Path    string `json:"path,omitempty"`
	Text    string `json:"text,omitempty"`
	Outcome string `json:"outcome,omitempty"`
	Result  string `json:"result,omitempty"`
	Note    string `json:"note,omitempty"`
}

func (i item) size() int {
	const punctuation = 60
	return len(i.From) + len(i.Tool) + len(i.Path) + len(i.Text) + len(i.Result) + punctuation
}

// evidenceWithin shrinks all parts alike until the whole fits into room, or little is left.
func evidenceWithin(ctx context.Context, facts Facts, files []string, room int) ([]byte, error) {
	for percent := 100; ; percent = percent * 2 / 3 {
		data, err := gatherEvidence(ctx, facts, files, func(most int) int { return most * percent / 100 })
		if err != nil || len(data) <= room || percent < 10 {
			return data, err
		}
	}
}

func gatherEvidence(ctx context.Context, facts Facts, files []string, shrink func(most int) int) ([]byte, error) {
	c := facts.Case
	messages, calls := excerpter{room: shrink(maxMessages)}, excerpter{room: shrink(maxCalls)}
	for message := range c.Messages(facts.Journal) {
		if message.Damaged {
			return nil, errors.New(damaged)
		}
		messages.add(item{From: speaker(message.Agent), Text: clip(message.Text, maxMessage)})
	}
	for call := range c.Calls(facts.Journal) {
		if call.Damaged {
			return nil, errors.New(damaged)
		}
		calls.add(callItem(call))
	}
	e := evidence{Messages: messages.items(), Calls: calls.items(), FinalMessage: clip(c.FinalMessage(), shrink(maxFinalMessage))}
	var err error
	if e.Diff, err = diffItems(ctx, workspace.Info(c.Workspace), shrink(maxDiff)); err != nil {
		return nil, err
	}
	for _, path := range files {
		file, err := facts.read(ctx, path, maxFileBytes)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		e.Files = append(e.Files, item{Path: path, Text: clip(file.content, shrink(maxFiles)/len(files)), Note: file.instead})
	}
	return json.Marshal(e, jsontext.AllowInvalidUTF8(true), jsontext.WithIndent(" "))
}

func speaker(agent *state.Agent) string {
	switch {
	case agent == nil:
		return "user"
	case agent.Parent == nil:
		return "agent"
	}
	return "subagent " + clip(agent.Name, maxExcerpt)
}

var outcomes = map[state.RowState]string{state.Closed: "succeeded", state.Bad: "failed", state.Cut: "cut off", state.Open: "cut off"}

func callItem(call state.Call) item {
	given := cmp.Or(call.Action.Command, string(call.Input), strings.Join(append(call.Action.Touched(), call.Action.Text), " "))
	return item{
		From: speaker(call.Agent), Tool: clip(call.Name, maxExcerpt), Text: clip(given, maxCallPart),
		Outcome: outcomes[call.State], Result: clip(call.Result, maxCallPart),
	}
}

// diffItems fails if there was a diff that can no longer be had.
func diffItems(ctx context.Context, info workspace.Info, room int) ([]item, error) {
	if info.Base == "" {
		return []item{{Note: "which files changed is not known: " + info.NoDiff}}, nil
	}
	if info.Amended() {
		return nil, errors.New("the agent's changes have been edited since")
	}
	changes, err := info.Changes(ctx)
	if err != nil {
		return nil, err
	}
	// One large file must not crowd out the others.
	files, share := excerpter{room: room}, max(room/max(len(changes), 1)-2*maxExcerpt, maxMessage)
	total := 0
	for _, change := range changes {
		total += item{Path: change.Path, Text: change.Diff}.size()
	}
	for _, change := range changes {
		if total > room {
			change.Diff = clip(change.Diff, share)
		}
		files.add(item{Path: change.Path, Text: change.Diff})
	}
	return files.items(), nil
}

// An excerpter keeps the first and the last of many items, as far as it has room.
type excerpter struct {
	room        int
	first, last []item
	used, left  int
}

func (e *excerpter) add(next item) {
	if e.used += next.size(); e.used <= e.room/2 && e.last == nil {
		e.first = append(e.first, next)
		return
	}
	for e.last = append(e.last, next); e.used > e.room && len(e.last) > 1; e.left++ {
		e.used, e.last = e.used-e.last[0].size(), e.last[1:]
	}
}

func (e *excerpter) items() []item {
	if e.left > 0 {
		e.first = append(e.first, item{Note: fmt.Sprintf("%d are left out here", e.left)})
	}
	return append(e.first, e.last...)
}

// clip keeps the start and the end of a text that is longer than limit bytes.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes are left out]\n%s", text[:limit/2], len(text)-limit, text[len(text)-limit/2:]), "")
}
