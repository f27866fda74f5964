package store

import (
	"maps"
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

func TestEveryRecordOfVersionOneIsReadWhole(t *testing.T) {
	first := readWhole(t, runtest.VersionOne, true)
	runtest.Equal(t, "the number of kinds", len(first), 31)

	added := readWhole(t, runtest.VersionOneConversation, false)
	maps.Copy(added, readWhole(t, runtest.VersionOneJudged, false))
	maps.DeleteFunc(added, func(kind string, _ bool) bool { return first[kind] })
	runtest.Equal(t, "the kinds that were added", slices.Sorted(maps.Keys(added)), []string{
		"activity", "alert", "archived", "background", "configured", "judge-spend", "marked-read", "menu",
		"renamed", "rule-revoked", "rules-added", "turn-ended", "turn-started",
	})
}

// readWhole returns the kinds of a run's records. A field that was renamed, retyped
// or dropped would be lost in silence, so each line is held against what was read of it.
func readWhole(t *testing.T, dir string, hasWireLog bool) (kinds map[string]bool) {
	data, err := os.ReadFile(filepath.Join(dir, "journal.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	lines := slices.Collect(strings.Lines(string(data)))[1:]
	stored := load(t, dir)
	records := slices.Collect(stored.From(0))
	if len(records) != len(lines) {
		t.Fatalf("read %d records of %d", len(records), len(lines))
	}
	kinds = map[string]bool{}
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
		if raw, ok := stored.Raw(record.Wire); hasWireLog && record.Wire != 0 && (!ok || raw.Direction != drivers.FromAgent) {
			t.Errorf("%shas lost its raw message", lines[i])
		}
		kinds[line.K] = true
	}
	return kinds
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

func TestTheAddedKindsMeanWhatTheyMeant(t *testing.T) {
	run := load(t, runtest.VersionOneConversation).Run
	c := run.Cases[0]
	runtest.Equal(t, "the conversation", []any{run.Conversation, run.Title, run.Archived, run.AlertCount}, []any{true, "Build the shop", true, 4})
	runtest.Equal(t, "its case", []any{c.Status, c.Unread, c.Configured.Effort, c.Menu.Commands[0].Name}, []any{journal.Stopped, false, "low", "compact"})
	runtest.Equal(t, "its last reply", c.FinalMessage(), "You are welcome.")
	runtest.Equal(t, "its tokens", run.Tally().Usage.Total(), 720)
	runtest.Equal(t, "the rules that are left", len(run.Rules), 1)

	judged := load(t, runtest.VersionOneJudged).Run.Cases[0]
	runtest.Equal(t, "the verdict", judged.Passed(), true)
	runtest.Equal(t, "the tokens of the case and of its judge", []int64{judged.Tally().Usage.Total(), judged.Judge.Usage.Total()}, []int64{120, 120})
}
