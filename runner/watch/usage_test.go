package watch

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/internal/runtest"
	"github.com/fanloft/fanloft/runner/journal"
)

func TestUsageCountsAnswerersAndJudges(t *testing.T) {
	m := newMachine(t)
	dir := filepath.Join(m.RunsDir, "run")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	spend := func(model string, tokens int64) *drivers.Spend {
		return &drivers.Spend{Model: model, Usage: drivers.Usage{Input: tokens}}
	}
	run := runtest.Record(dir)
	run.Begin(1, "a")
	run.Add(1, main, spend("agent", 1), &journal.PersonaSpend{Spend: spend("persona", 20)}, &journal.JudgeSpend{Spend: spend("judge", 300)})
	run.Close()

	w := Start(m.Config)
	defer w.Close()
	rows, err := w.Usage(t.Context(), ByModel, time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	tokens := map[string]int64{}
	for _, row := range rows {
		tokens[row.Key] = row.Usage.Total()
	}
	runtest.Equal(t, "the usage", tokens, map[string]int64{"agent": 1, "persona": 20, "judge": 300})
}
