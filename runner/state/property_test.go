package state

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

// recordsOf reads three bytes as a record, in an order that no runner would write.
func recordsOf(data []byte) (records []journal.Record) {
	ids := []string{drivers.Main, "a", "b", "c"}
	for next := range slices.Chunk(data[:len(data)/3*3], 3) {
		n := int(next[2])
		id, odd := ids[n%4], n&4 != 0
		status := []journal.Status{journal.Done, journal.Failed, journal.Stopped, "nonsense"}[n%4]
		choices := bodies{
			&drivers.Message{ID: id, Delta: odd, Text: id}, &drivers.ToolCall{ID: id, Name: id}, &drivers.ToolOutput{ID: id, Text: id},
			&drivers.ToolResult{ID: id, Failed: odd}, under(id), &drivers.Spawn{Parent: id, Prompt: "task"}, completed,
			tokens(int64(n - 50)), relayed(int64(n)), &drivers.Totals{Usage: &drivers.Usage{Output: int64(n - 50)}, Final: odd},
			&drivers.Log{}, &drivers.Identity{Name: id}, &drivers.Context{Used: int64(n - 50)},
			asked(n%8, journal.ByOperator), asked(n%8, journal.ByRule), &journal.Asked{}, &journal.Settled{N: n % 8},
			&journal.SetupCommand{ID: fmt.Sprint(len(records))}, &journal.MessageQueued{Text: id}, &journal.UserMessage{WasQueued: odd}, &journal.PersonaSpend{}, &journal.Damaged{},
			&journal.CaseStarted{}, &journal.CaseQueued{Continued: n > 20}, &journal.AgentExited{Status: status}, &journal.CaseEnded{Status: status},
		}
		offset := int64(len(records) + 1)
		records = append(records, journal.Record{
			Offset: offset, Next: offset + 1, At: time.Duration(offset*60+int64(n)) * time.Millisecond,
			Case: int(next[1]) / 4 % 3, Agent: ids[next[1]%4], Body: choices[int(next[0])%len(choices)],
		})
	}
	return records
}

func applied(run *Run, records []journal.Record) *Run {
	for _, record := range records {
		run.Apply(&record)
	}
	return run
}

// same compares snapshots, since taking one changes which chunks count as shared.
func same(a, b *Run) bool { return reflect.DeepEqual(a.Snapshot(), b.Snapshot()) }

func checkShape(t *testing.T, run *Run) {
	t.Helper()
	waiting := 0
	for _, c := range append(slices.Clip(run.Cases), run.Own) {
		agents, rows := 0, 0
		for a := range c.Main().Subtree() {
			agents, rows, waiting = agents+1, rows+len(a.Rows), waiting+a.inInbox
			if agents > len(c.Agents) || c.Agents[a.Index] != a || a.Parent != nil && !slices.Contains(a.Parent.Children, a) {
				t.Fatalf("the agents of case %d are no tree", c.Index)
			}
			open := 0
			for _, index := range a.Rows {
				if row := c.Rows.At(int(index)); row.Kind == CallRow && row.State == Open {
					open++
				}
			}
			if open != a.openCalls || a.Calls < 0 || a.prompts < 0 || a.Context.Used < 0 {
				t.Fatalf("with %d open calls, the counts are off: %+v", open, a)
			}
		}
		if agents != len(c.Agents) || rows != c.Rows.Len() || c.Tally().Usage.Total() < 0 {
			t.Fatalf("case %d has lost an agent, a row or its count of tokens", c.Index)
		}
	}
	equal(t, waiting, len(run.Inbox))
}

// Any records at all fold to a sound state, and a snapshot and its source each
// go their own way.
func FuzzFold(f *testing.F) {
	dice := rand.NewChaCha8([32]byte{})
	for i := range 60 {
		data := make([]byte, i*i)
		_, _ = dice.Read(data)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		records := recordsOf(data)
		third := len(records) / 3
		past, left, right := records[:third], records[third:2*third], records[2*third:]

		source := applied(New(), past)
		kept, branch := source.Snapshot(), source.Snapshot()
		applied(source, left)
		applied(branch, right)
		for name, pair := range map[string][2]*Run{
			"a snapshot":               {kept, applied(New(), past)},
			"its source":               {source, applied(New(), slices.Concat(past, left))},
			"one that went on instead": {branch, applied(New(), slices.Concat(past, right))},
		} {
			if checkShape(t, pair[0]); !same(pair[0], pair[1]) {
				t.Fatalf("%s differs from the fold of its own records", name)
			}
		}

		source.Abandon()
		checkShape(t, source)
		if counts := source.Counts(); len(source.Inbox)+counts[journal.Queued]+counts[journal.Running]+counts[journal.Waiting] > 0 {
			t.Fatalf("an abandoned run has %v and %d prompts", counts, len(source.Inbox))
		}
	})
}

func TestAListAndItsSnapshotShareNothingThatChanges(t *testing.T) {
	var list List[int]
	for i := range 2*chunkSize + 10 {
		list.add(i)
	}
	twin := list.snapshot()
	*list.edit(0), *twin.edit(chunkSize) = -1, -2
	last := list.add(-3)
	twin.add(-4)
	equal(t, [3]int{list.At(0), list.At(chunkSize), list.At(last)}, [3]int{-1, chunkSize, -3})
	equal(t, [3]int{twin.At(0), twin.At(chunkSize), twin.At(last)}, [3]int{0, -2, -4})
}

func BenchmarkApply(b *testing.B) {
	run := applied(New(), []journal.Record{{Case: 1, Body: &journal.CaseStarted{}}})
	step := []journal.Record{
		{Case: 1, Body: &drivers.ToolCall{ID: "1", Name: "Read", Input: drivers.JSON(`{"path":"main.go"}`)}},
		{Case: 1, Body: &drivers.ToolResult{ID: "1", Text: "package main"}},
		{Case: 1, Body: &drivers.Message{Text: "Read it."}},
		{Case: 1, Body: tokens(100)},
	}
	b.ReportAllocs()
	for b.Loop() {
		for i := range step {
			run.Apply(&step[i])
		}
	}
}
