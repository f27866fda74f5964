package replay

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/workspace"
)

// The folders in testdata/lux were written by lux 0.0.1, for a scripted agent.
const luxTidy = "testdata/lux/tidy"

func TestOpensAFolderOfLux(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	stored := load(t, luxTidy)
	c := stored.Run.Cases[0]
	equal(t, "the case", c.CaseAdded, journal.CaseAdded{ID: "tidy", Agent: "subprocess", Driver: "subprocess", Prompt: "Tidy the notes."})
	equal(t, "the status", c.Status, journal.Done)
	equal(t, "the time", stored.Run.Now, 666*time.Millisecond)
	equal(t, "the usage", c.Tally().Usage, drivers.Usage{Input: 100, Output: 20, CacheRead: 5})
	equal(t, "the cost", c.Tally().USD, 0.25)
	equal(t, "the subagent", c.Agents[1].Name, "explore")
	equal(t, "its prompt", c.Decisions.At(0), state.Decision{ID: "i1", Type: drivers.Approve, Agent: 1, Outcome: drivers.Approved, By: "scripted"})
	equal(t, "the answers", answersIn(stored), []drivers.Answer{
		{Outcome: drivers.Approved},
		{Outcome: drivers.Denied, Reason: "keep them"},
		{Outcome: drivers.Answered, Replies: [][]string{{"blue"}}},
		{Outcome: drivers.Answered, Payload: drivers.JSON(`{"picked":1}`)},
	})
	equal(t, "the verdicts", []bool{c.Checks[0].Passed, c.Checks[1].Passed}, []bool{true, false})
	equal(t, "the artifacts", c.Artifacts, []workspace.Artifact{{Path: "report.txt", Size: 5}})
	raw, _ := stored.Raw(c.Entry(1, stored.Reader).Start.Wire)
	equal(t, "a raw message is lux's line", strings.Contains(string(raw.Text), `"kind":"reasoning"`), true)
	left, _ := os.ReadDir(scratch)
	equal(t, "the number of files left behind", len(left), 0)

	p := play(t, luxTidy)
	p.JumpToPrompt(false)
	p.View(func(run *state.Run) { equal(t, "the open prompt", run.Prompt(4).ID, "i4") })
}

func TestFailuresOfLuxKeepTheirReasons(t *testing.T) {
	for name, reason := range map[string]string{
		"broken": "the model is out of quota",
		"early":  "run setup failed: subprocess exited before ready (code=3, signal=null)",
	} {
		c := load(t, "testdata/lux/"+name).Run.Cases[0]
		equal(t, name, c.CaseEnded, journal.CaseEnded{Status: journal.Failed, Reason: reason})
		equal(t, "usage that lux saved as zeros is known", c.Tally().Known, false)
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

	resaved := load(t, changed(luxLog, func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n\r\n") }))
	resaved.Run.ID = "tidy"
	equal(t, "with a BOM, CRLF and blank lines, the run", visible(resaved.Run), visible(load(t, luxTidy).Run))

	run := load(t, changed(luxLog, replacing(`"First look around."`, `"Fir`))).Run
	equal(t, "damaged lines", run.Damaged, 1)
	equal(t, "the status after one", run.Cases[0].Status, journal.Done)

	run = load(t, changed(luxLog, replacing(`around."},"ts":`, `around."},"ts":999`))).Run
	equal(t, "the time, with an agent's clock astray", run.Now, 666*time.Millisecond)

	cut := changed(luxLog, func(s string) string { return strings.Split(s, `{"type":"responded"`)[0] })
	for _, last := range []string{"run.json", "case.json", "grading.json", "artifacts.json"} {
		_ = os.Remove(filepath.Join(cut, last))
	}
	c := load(t, cut).Run.Cases[0]
	equal(t, "the status of a run cut short", c.Status, journal.Interrupted)
	equal(t, "its open prompt", c.Decisions.At(0).Outcome, journal.Withdrawn)

	c = load(t, changed("grading.json", func(s string) string { return s[:20] })).Run.Cases[0]
	equal(t, "passed, with its verdicts lost", c.Passed(), false)

	_, err := Load(changed(luxLog, func(string) string { return "\n" }))
	wantError(t, err, "events.jsonl is empty")
}

func TestLuxTurnsOfAConversation(t *testing.T) {
	dir := t.TempDir()
	turn := `{"type":"interrupt","kind":"custom","id":"t","payload":{"type":"lux.conversation-turn.v1","message":"More?"}}` + "\n"
	log := turn + `{"type":"responded","kind":"custom","id":"t","payload":{"action":"reply","text":"Yes."}}` + "\n" +
		turn + `{"type":"responded","kind":"custom","id":"t","payload":{"action":"stop"}}`
	if err := os.WriteFile(filepath.Join(dir, luxLog), []byte(log), 0o600); err != nil {
		t.Fatal(err)
	}
	equal(t, "the answers", answersIn(load(t, dir)), []drivers.Answer{
		{Outcome: drivers.Answered, Replies: [][]string{{"Yes."}}}, {Outcome: drivers.Denied},
	})
}
