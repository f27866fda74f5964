package watch

import (
	"slices"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/native"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
)

func TestAPromptThatIsHandedBackHasOneOutcome(t *testing.T) {
	dir := t.TempDir()
	out := journal.Create(dir)
	tr := &translation{out: out, status: journal.Running, prompts: prompts{decidedCalls: map[string]bool{}}}
	var prompt *drivers.Prompt
	for _, holder := range []string{"hook", "terminal"} {
		prompt = &drivers.Prompt{ID: holder, Type: drivers.Approve, Call: &drivers.ToolCall{ID: "c1", Name: "Bash"}}
		waits := request{Request: native.Request{Prompt: prompt, Since: time.Now()}, n: numberOf(prompt)}
		tr.syncPrompts(&view{summary: &api.Summary{Live: true}, requests: []request{waits}})
	}
	tr.decided(drivers.Main, &native.Decided{Prompt: prompt, Answer: approved, InTerminal: true})
	out.Close()

	file, err := journal.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	run := state.New()
	for record := range file.From(0) {
		run.Apply(&record)
	}
	var outcomes []string
	c := run.Cases[0]
	for i := range c.Decisions.Len() {
		outcomes = append(outcomes, c.Decisions.At(i).String())
	}
	if !slices.Equal(outcomes, []string{"approved by the operator (its own terminal)"}) || c.Rows.Len() != 1 {
		t.Errorf("%d rows, with %q", c.Rows.Len(), outcomes)
	}
}
