package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/internal/runtest"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/lux"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/workspace"
)

// The folders in testdata/lux were written by lux 0.0.1, for a scripted agent.
const luxTidy = "../replay/testdata/lux/tidy"

func TestOpensAFolderOfLux(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	stored := load(t, luxTidy)
	c := stored.Run.Cases[0]
	runtest.Equal(t, "the case", c.CaseAdded, journal.CaseAdded{ID: "tidy", Agent: "subprocess", Driver: "subprocess", Prompt: "Tidy the notes."})
	runtest.Equal(t, "the status", c.Status, journal.Done)
	runtest.Equal(t, "the time", stored.Run.Now, 666*time.Millisecond)
	runtest.Equal(t, "the usage", c.Tally().Usage, drivers.Usage{Input: 100, Output: 20, CacheRead: 5})
	runtest.Equal(t, "the cost", c.Tally().USD, 0.25)
	runtest.Equal(t, "the subagent", c.Agents[1].Name, "explore")
	runtest.Equal(t, "its prompt", c.Decisions.At(0), state.Decision{N: 1, ID: "i1", Type: drivers.Approve, Agent: 1, Outcome: drivers.Approved, By: "scripted"})
	runtest.Equal(t, "the answers", answersIn(stored), []drivers.Answer{
		{Outcome: drivers.Approved},
		{Outcome: drivers.Denied, Reason: "keep them"},
		{Outcome: drivers.Answered, Replies: [][]string{{"blue"}}},
		{Outcome: drivers.Answered, Payload: drivers.JSON(`{"picked":1}`)},
	})
	runtest.Equal(t, "the verdicts", []bool{c.Checks[0].Passed, c.Checks[1].Passed}, []bool{true, false})
	runtest.Equal(t, "the artifacts", c.Artifacts, []workspace.Artifact{{Path: "report.txt", Size: 5}})
	raw, _ := stored.Raw(c.Entry(1, stored.Reader).Start.Wire)
	runtest.Equal(t, "a raw message is lux's line", strings.Contains(string(raw.Text), `"kind":"reasoning"`), true)
	left, _ := os.ReadDir(scratch)
	runtest.Equal(t, "the number of files left behind", len(left), 0)
}

func TestFailuresOfLuxKeepTheirReasons(t *testing.T) {
	for name, reason := range map[string]string{
		"broken": "the model is out of quota",
		"early":  "run setup failed: subprocess exited before ready (code=3, signal=null)",
	} {
		c := load(t, "../replay/testdata/lux/"+name).Run.Cases[0]
		runtest.Equal(t, name, c.CaseEnded, journal.CaseEnded{Status: journal.Failed, Reason: reason})
		runtest.Equal(t, "usage that lux saved as zeros is known", c.Tally().Known, false)
	}
}

func TestAFolderOfLuxThatIsAmiss(t *testing.T) {
	changed := func(file string, change func(string) string) string {
		dir := copyOf(t, luxTidy)
		rewrite(t, filepath.Join(dir, file), change)
		return dir
	}
	replacing := func(old, with string) func(string) string {
		return func(s string) string { return strings.ReplaceAll(s, old, with) }
	}

	resaved := load(t, changed(lux.LogName, func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n\r\n") }))
	resaved.Run.ID = "tidy"
	runtest.Equal(t, "with a BOM, CRLF and blank lines, the run", runtest.Visible(resaved.Run), runtest.Visible(load(t, luxTidy).Run))

	run := load(t, changed(lux.LogName, replacing(`"First look around."`, `"Fir`))).Run
	runtest.Equal(t, "damaged lines", run.Damaged, 1)
	runtest.Equal(t, "the status after one", run.Cases[0].Status, journal.Done)

	run = load(t, changed(lux.LogName, replacing(`around."},"ts":`, `around."},"ts":999`))).Run
	runtest.Equal(t, "the time, with an agent's clock astray", run.Now, 666*time.Millisecond)

	cut := changed(lux.LogName, func(s string) string { return strings.Split(s, `{"type":"responded"`)[0] })
	for _, last := range []string{"run.json", "case.json", "grading.json", "artifacts.json"} {
		_ = os.Remove(filepath.Join(cut, last))
	}
	c := load(t, cut).Run.Cases[0]
	runtest.Equal(t, "the status of a run cut short", c.Status, journal.Interrupted)
	runtest.Equal(t, "its open prompt", c.Decisions.At(0).Outcome, journal.Withdrawn)

	c = load(t, changed("grading.json", func(s string) string { return s[:20] })).Run.Cases[0]
	runtest.Equal(t, "passed, with its verdicts lost", c.Passed(), false)

	_, err := Load(changed(lux.LogName, func(string) string { return "\n" }))
	runtest.WantError(t, err, "events.jsonl is empty")
}

func TestLuxTurnsOfAConversation(t *testing.T) {
	dir := t.TempDir()
	turn := `{"type":"interrupt","kind":"custom","id":"t","payload":{"type":"lux.conversation-turn.v1","message":"More?"}}` + "\n"
	log := turn + `{"type":"responded","kind":"custom","id":"t","payload":{"action":"reply","text":"Yes."}}` + "\n" +
		turn + `{"type":"responded","kind":"custom","id":"t","payload":{"action":"stop"}}`
	if err := os.WriteFile(filepath.Join(dir, lux.LogName), []byte(log), 0o600); err != nil {
		t.Fatal(err)
	}
	runtest.Equal(t, "the answers", answersIn(load(t, dir)), []drivers.Answer{
		{Outcome: drivers.Answered, Replies: [][]string{{"Yes."}}}, {Outcome: drivers.Denied},
	})
}
