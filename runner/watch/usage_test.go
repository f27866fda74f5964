package watch

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	ct "github.com/fanloft/fanloft/drivers/claude/claudetest"
	"github.com/fanloft/fanloft/runner/internal/runtest"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/prices"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/store"
)

func TestUsageCountsAnswerersAndJudges(t *testing.T) {
	m := newMachine(t)
	dir := m.runDir()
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

func TestTokensThatWereOnlyPlayedBackAreNotSpent(t *testing.T) {
	m := newMachine(t)
	dir := m.runDir()
	run := runtest.Record(dir)
	for i, driver := range []string{journal.ReplayDriver, "codex", journal.DemoDriver} {
		run.Add(i+1, main, &journal.CaseAdded{ID: driver, Driver: driver}, &journal.CaseStarted{}, &drivers.Spend{Usage: drivers.Usage{Input: 1 << i}})
	}
	run.Close()

	w := Start(m.Config)
	defer w.Close()
	if rows, err := w.Usage(t.Context(), ByDay, time.Time{}); err != nil || len(rows) != 1 || rows[0].Usage.Input != 2 {
		t.Errorf("the usage is %+v (%v), want 2 tokens", rows, err)
	}
	if summary, err := store.Summary(dir); err != nil || summary.Spent().Usage.Input != 2 || summary.Tally.Usage.Input != 7 {
		t.Errorf("the summary is %+v (%v), want 2 of 7 tokens spent", summary, err)
	}
}

func TestUsageSaysThatItLeavesOutACaseThatReportedNothing(t *testing.T) {
	total := newMachine(t).usageAfter(noon, map[int][]drivers.Body{1: {&journal.CaseStarted{}, &drivers.Ready{}}})
	runtest.Equal(t, "the usage", total, state.Tally{Gaps: true})
}

func TestUsageCountsACopiedRunOnce(t *testing.T) {
	m := newMachine(t)
	dir := m.runDir()
	run := runtest.Record(dir)
	run.Begin(1, "a")
	for _, backup := range []string{"a-backup", "z-backup"} {
		run.Add(1, main, &drivers.Spend{Usage: drivers.Usage{Input: 1}})
		if err := os.CopyFS(filepath.Join(m.RunsDir, backup), os.DirFS(dir)); err != nil {
			t.Fatal(err)
		}
		run.Now += time.Second
	}
	run.Add(1, main, &drivers.Spend{Usage: drivers.Usage{Input: 10}})
	run.Close()

	w := Start(m.Config)
	defer w.Close()
	for _, reading := range []string{"the first time", "from the index"} {
		rows, err := w.Usage(t.Context(), BySession, time.Time{})
		if err != nil || len(rows) != 1 || rows[0].Usage.Total() != 12 {
			t.Errorf("%s: got %+v, %v", reading, rows, err)
		}
	}
}

// usageAfter returns the usage of a run whose one case has records at these seconds.
func (m *machine) usageAfter(start time.Time, records map[int][]drivers.Body) (total state.Tally) {
	dir := m.runDir()
	run := journal.Create(dir)
	run.Append(&journal.Record{Body: &journal.RunStarted{ID: "run", Started: start}})
	run.Append(&journal.Record{Case: 1, Body: &journal.CaseAdded{ID: "c"}})
	for _, second := range slices.Sorted(maps.Keys(records)) {
		for _, body := range records[second] {
			run.Append(&journal.Record{At: time.Duration(second) * time.Second, Case: 1, Body: body})
		}
	}
	run.Close()

	w := Start(m.Config)
	defer w.Close()
	rows, err := w.Usage(m.t.Context(), BySession, time.Time{})
	if err != nil {
		m.t.Fatal(err)
	}
	for _, row := range rows {
		total = total.Plus(row.Tally)
	}
	return total
}

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func TestUsageCountsWhatWasDoneElsewhereBetweenOurTurns(t *testing.T) {
	m := newMachine(t)
	s := m.session("s")
	for i, second := range []time.Duration{1, 10, 21, 30} {
		at := ct.Object{"timestamp": noon.Add(second * time.Second).Format(time.RFC3339)}
		s.Write(main, ct.With(ct.User("go"), at), ct.With(ct.Says(fmt.Sprint(i), 1<<i, "x"), at))
	}
	done := &journal.CaseEnded{Status: journal.Done}
	total := m.usageAfter(noon, map[int][]drivers.Body{
		0:  {&journal.CaseStarted{}, &drivers.Identity{Session: "s"}},
		2:  {&drivers.Spend{Usage: ct.Tokens(1)}, done},
		20: {&journal.CaseQueued{Continued: true}, &journal.CaseStarted{}, &drivers.Identity{Session: "s"}},
		22: {&drivers.Spend{Usage: ct.Tokens(4)}, done},
	})
	runtest.Equal(t, "the usage", total.Usage, ct.Tokens(15))
}

func TestUsagePricesTheCallsThatFollowAnAgentsOwnFigure(t *testing.T) {
	m := newMachine(t)
	m.Settings.Prices = prices.Table{"m": {Input: 1e6}}
	total := m.usageAfter(noon, map[int][]drivers.Body{
		1: {&journal.CaseStarted{}, &drivers.Spend{Model: "m", Usage: drivers.Usage{Input: 1}, Cost: &drivers.Cost{USD: 10}}},
		2: {&drivers.Spend{Model: "m", Usage: drivers.Usage{Input: 2}}},
	})
	runtest.Equal(t, "the cost", total.USD, 12.0)
}
