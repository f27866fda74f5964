package store

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/internal/runtest"
	"github.com/fanloft/fanloft/runner/journal"
)

// A field that was renamed, retyped or dropped would be lost in silence, so
// each stored line is held against what was read of it.
func TestEveryRecordOfVersionOneIsReadWhole(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(runtest.VersionOne, "journal.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	lines := slices.Collect(strings.Lines(string(data)))[1:]
	stored := load(t, runtest.VersionOne)
	records := slices.Collect(stored.From(0))
	if len(records) != len(lines) {
		t.Fatalf("read %d records of %d", len(records), len(lines))
	}
	kinds := map[string]bool{}
	for i, record := range records {
		var line struct {
			T, W int64
			C    int
			A, K string
			D    any
		}
		var read any
		again, _ := json.Marshal(record.Body)
		if json.Unmarshal([]byte(lines[i]), &line, json.MatchCaseInsensitiveNames(true)) != nil || json.Unmarshal(again, &read) != nil {
			t.Fatalf("cannot compare %s", lines[i])
		}
		envelope := record.At.Milliseconds() == line.T && record.Case == line.C && record.Wire == line.W && record.Agent == line.A
		if !envelope || record.Body.Kind() != line.K || !holdsAll(read, line.D) {
			t.Errorf("%sis read as %+v with %s", lines[i], record, again)
		}
		if raw, ok := stored.Raw(record.Wire); record.Wire != 0 && (!ok || raw.Direction != drivers.FromAgent) {
			t.Errorf("%shas lost its raw message", lines[i])
		}
		kinds[line.K] = true
	}
	runtest.Equal(t, "the number of kinds", len(kinds), 31)
}

// holdsAll reports whether got has all of want. It may have gained fields.
func holdsAll(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for name, value := range want {
			if !holdsAll(object[name], value) {
				return false
			}
		}
		return object != nil
	case []any:
		array, _ := got.([]any)
		return slices.EqualFunc(array, want, holdsAll)
	}
	return reflect.DeepEqual(got, want)
}

func TestVersionOneMeansWhatItMeant(t *testing.T) {
	stored := load(t, runtest.VersionOne)
	type outcome struct {
		ID                        string
		Status                    journal.Status
		Passed                    bool
		Attempts, Agents, Prompts int
		Tokens                    int64
		Said                      string
	}
	var got []outcome
	for _, c := range stored.Run.Cases {
		got = append(got, outcome{c.ID, c.Status, c.Passed(), c.Attempts, len(c.Agents), c.Decisions.Len(), c.Tally().Usage.Total(), c.FinalMessage()})
	}
	runtest.Equal(t, "the cases", got, []outcome{
		{"tree", journal.Done, false, 1, 3, 4, 235, "All **done**."},
		{"editor", journal.Done, true, 1, 1, 2, 5500, "You are welcome."},
		{"judged", journal.Done, true, 1, 1, 1, 0, ""},
		{"quota", journal.Failed, false, 2, 1, 0, 11, ""},
		{"stopped", journal.Stopped, false, 1, 1, 1, 0, ""},
	})
	runtest.Equal(t, "the parent of tests", stored.Run.Cases[0].AgentByID("tests").Parent.ID, "explore")
	runtest.Equal(t, "the tokens, with the attempt that was rerun", stored.Run.Tally().Usage.Total(), 235+5500+2*11)
}
