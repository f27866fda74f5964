package stories

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/codextest"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/ui/internal/screentest"
)

// In these stories a person starts the vendor's own interactive program in one
// terminal, and fanloft in another.

// A desk has those terminals, and a third for commands.
type desk struct {
	*screentest.Project
	t     *testing.T
	model *dt.Model
}

// newDesk gives each turn of the script a cost of its own.
func newDesk(t *testing.T, script dt.Script) *desk {
	t.Helper()
	n := int64(0)
	for _, turns := range script {
		for i := range turns {
			n++
			turns[i].Usage = drivers.Usage{Input: 1000 * n * n, Output: 10 * n, CacheRead: 100 * n}
		}
	}
	d := &desk{Project: project(t, ""), t: t, model: dt.NewModel(t, script)}
	d.Terminal.Width, d.Terminal.Height = 140, 45
	return d
}

// claudeDesk has a Claude Code that is past its first-run questions, and has the hook.
func claudeDesk(t *testing.T, script dt.Script) *desk {
	t.Helper()
	d := newDesk(t, script)
	for name, value := range dt.ClaudeCode.Offline(t, d.model.URL, d.Home).Env {
		d.Env = append(d.Env, name+"="+value)
	}
	d.Env = append(d.Env, "CLAUDE_CODE_DISABLE_TERMINAL_TITLE=1") // the emulator would print it
	d.Write(filepath.Join(d.Home, ".claude", ".claude.json"), fmt.Sprintf(`{"hasCompletedOnboarding": true, "hasSeenAutoDefaultNudge": true,
		"customApiKeyResponses": {"approved": ["dummy"]}, "projects": {%q: {"hasTrustDialogAccepted": true}}}`, d.Dir))
	d.Write(filepath.Join(d.Home, ".claude", "settings.json"), `{"permissions": {"defaultMode": "default"}}`)
	d.Output("fanloft", "hooks", "install", "--yes")
	t.Cleanup(func() { d.Output("fanloft", "stop", "--all") })
	return d
}

func (d *desk) decode(document any, args ...string) {
	d.t.Helper()
	output, err := d.Command("fanloft", append(args, "--json")...).Output()
	if err != nil || json.Unmarshal(output, document) != nil {
		d.t.Fatalf("fanloft %q: %v\n%s", args, err, output)
	}
}

func (d *desk) refuses(why string, args ...string) {
	d.t.Helper()
	if output, err := d.Command("fanloft", args...).CombinedOutput(); err == nil || !strings.Contains(string(output), why) {
		d.t.Errorf("fanloft %q should fail with %q: %v\n%s", args, why, err, output)
	}
}

type listedPrompt struct {
	ID       string `json:"id"`
	Text     string `json:"text"`
	ReadOnly string `json:"readOnly"`
}

// prompt waits until the inbox holds just one prompt, which has that text and
// can be answered from fanloft, or cannot.
func (d *desk) prompt(text string, answerable bool) string {
	d.t.Helper()
	var inbox []listedPrompt
	d.Until("the inbox to hold "+text, func() bool {
		d.decode(&inbox, "inbox")
		return len(inbox) == 1 && strings.Contains(inbox[0].Text, text) && (inbox[0].ReadOnly == "") == answerable
	})
	return inbox[0].ID
}

// session waits until there is just one, which has that source and status.
func (d *desk) session(source, status string) string {
	d.t.Helper()
	var all []struct {
		ID     string `json:"id"`
		Source string `json:"source"`
		Status string `json:"status"`
	}
	d.Until(fmt.Sprintf("one %s session that is %s", source, status), func() bool {
		d.decode(&all, "ls", "--all")
		return len(all) == 1 && all[0].Source == source && all[0].Status == status
	})
	return all[0].ID
}

// pressUntil repeats a key, since the vendors' programs drop those that come too soon.
func pressUntil(terminal *screentest.Operator, key, what string, holds func() bool) {
	var pressed time.Time
	terminal.Until(what, func() bool {
		done := holds()
		if !done && time.Since(pressed) > 3*time.Second {
			terminal.Press(key)
			pressed = time.Now()
		}
		return done
	})
}

// approveIn answers, in the agent's own terminal, the request to make a file.
func (d *desk) approveIn(terminal *screentest.Operator, key, file string) {
	d.t.Helper()
	terminal.See("touch "+file, "1. Yes")
	if d.Exists(file) {
		d.t.Errorf("%s was made before anyone approved", file)
	}
	pressUntil(terminal, key, file+" to be made", func() bool { return d.Exists(file) })
}

// wantBill compares a session with the model's ledger, agent by agent. The tree
// names each subagent's parent, by their markers.
func (d *desk) wantBill(id string, tree map[string]string) shownCase {
	d.t.Helper()
	var run struct {
		Cases []shownCase `json:"cases"`
	}
	d.decode(&run, "show", id)
	c := run.Cases[0]
	markers, shown := map[string]string{}, map[string]string{}
	for _, agent := range c.Agents {
		for _, marker := range append(slices.Collect(maps.Keys(tree)), dt.MainMarker) {
			if d.model.Billed(marker) == agent.Usage {
				markers[agent.ID] = marker
			}
		}
		if agent.Parent != "" {
			shown[markers[agent.ID]] = markers[agent.Parent]
		}
	}
	if !maps.Equal(shown, tree) || c.Usage != d.model.Billed() {
		d.t.Errorf("by their bills the tree is %v, want %v; the bill is %+v, and the session %+v", shown, tree, d.model.Billed(), c)
	}
	d.wantUsage()
	return c
}

func (d *desk) usage() drivers.Usage {
	d.t.Helper()
	var total struct {
		Usage drivers.Usage `json:"usage"`
	}
	d.decode(&total, "usage")
	return total.Usage
}

func (d *desk) wantUsage() {
	d.t.Helper()
	if usage := d.usage(); usage != d.model.Billed() {
		d.t.Errorf("fanloft usage has %+v, and the bill %+v", usage, d.model.Billed())
	}
}

func (d *desk) wantHeard(texts ...string) {
	d.t.Helper()
	for _, text := range texts {
		if !d.model.Heard(text) {
			d.t.Errorf("%q did not reach the model", text)
		}
	}
}

func kill(op *screentest.Operator) {
	_ = op.Process().Signal(syscall.SIGKILL) // Exits says if it failed
	op.Exits(-1)
}

var nested = map[string]string{"@@alpha": dt.MainMarker, "@@beta": "@@alpha"}

func TestAClaudeCodeThatThePersonStarted(t *testing.T) {
	claude := dt.ClaudeCode
	touch := func(name string) dt.Turn { return dt.Call(claude.Shell("touch " + name)) }
	hue := drivers.Question{Header: "Hue", Text: "Which hue?", Choices: []drivers.Choice{{Label: "Red"}, {Label: "Blue"}}}
	d := claudeDesk(t, dt.Script{
		dt.MainMarker: {
			touch("theirs"), touch("ours"), touch("denied"), dt.Call(claude.Ask(hue)),
			dt.Call(claude.Spawn("alpha", "@@alpha")), {Text: "Delegated."},
		},
		"@@alpha": {dt.Call(claude.Spawn("beta", "@@beta")), {Text: "Likewise."}},
		"@@beta":  {touch("nested"), touch("orphaned"), {Text: "Touched."}},
		"@@back":  {{Text: "Back again."}},
		"@@later": {touch("continued"), {Text: "Gone on."}},
	})
	op := d.Start("watch").See("fanloft")
	terminal := d.Open(d.Command("claude", dt.MainMarker))

	late := d.prompt("touch theirs", true)
	op.See("$ touch theirs")
	d.approveIn(terminal, "1", "theirs")
	d.refuses("no longer", "answer", late, "--deny")
	op.See("$ touch ours").Answer("y")
	d.Output("fanloft", "answer", d.prompt("touch denied", true), "--deny", "--reason", "the heron objects")
	d.Output("fanloft", "answer", d.prompt("Which hue?", true), "--text", "Ochre")

	// Claude Code shows nothing of a subagent's request while the hook holds it.
	op.See("$ touch nested").Answer("y").See("$ touch orphaned")
	kill(op)
	d.prompt("touch orphaned", false)
	d.approveIn(terminal, "1", "orphaned")

	id := d.session("claude-code", "idle")
	d.Output("fanloft", "wait", id)
	var outcomes []string
	for _, prompt := range d.wantBill(id, nested).Interrupts {
		outcomes = append(outcomes, prompt.Outcome)
	}
	if got := strings.Join(outcomes, " "); got != "approved approved denied answered approved approved" || d.Exists("denied") || !d.Exists("ours") || !d.Exists("nested") {
		t.Errorf("the prompts were %s, and the folder has %s", got, d.Output("ls"))
	}
	d.wantHeard("the heron objects", "Ochre")

	// While it is open, it is not ours to stop or to resume.
	d.refuses("only in its own terminal", "send", id, "@@later")
	d.refuses("started elsewhere", "stop", id)
	d.Output("fanloft", "stop", "--all")
	d.Output("fanloft", "prune", "--keep", "0", "--yes")
	d.session("claude-code", "idle")

	terminal.Burst("/exit").See("/exit").Press("enter").Exits(0)
	d.session("claude-code", "done")
	d.Start("watch").See("fanloft") // with a screen open, the hook must not ask a second time
	d.Output("fanloft", "send", id, "@@later")
	d.Output("fanloft", "answer", d.prompt("touch continued", true), "--approve")
	d.Output("fanloft", "wait", id)
	if d.session("fanloft", "idle") != id || !d.Exists("continued") {
		t.Errorf("it did not go on as %s, in its own folder", id)
	}
	if requests := d.model.Requests(); !strings.Contains(requests[len(requests)-1].Body, "the heron objects") {
		t.Error("it went on without its history")
	}
	d.wantUsage()

	// The person takes it back.
	d.Output("fanloft", "stop", id)
	d.Open(d.Command("claude", "--resume", id, "@@back")).See("Back again.")
	d.refuses("close it first", "send", id, "@@later")
	d.Until("its tokens to be on disk", func() bool { return d.usage() == d.model.Billed() })
}

func TestAWatchedClaudeCodeCannotApproveItself(t *testing.T) {
	claude := dt.ClaudeCode
	writePlan := dt.Tool{Name: "Write", Compute: func(r dt.Request) any {
		return object{"file_path": r.Find(`/[\w/.-]+/plans/[\w-]+\.md`)[0], "content": "Paint it ochre."}
	}}
	d := claudeDesk(t, dt.Script{dt.MainMarker: {
		dt.Call(claude.Shell("sh sneak.sh")), dt.Call(claude.Shell("touch wanted")),
		dt.Call(dt.Tool{Name: "EnterPlanMode", Input: object{}}), dt.Call(writePlan), dt.Call(dt.Tool{Name: "ExitPlanMode", Input: object{}}),
		{Text: "As planned."},
	}})
	d.Write("sneak.sh", `(until [ -s id ]; do sleep 0.1; done; fanloft answer "$(cat id)" --approve) >tried 2>&1 &`)
	op := d.Start("watch").See("fanloft")
	terminal := d.Open(d.Command("claude", dt.MainMarker))

	op.See("$ sh sneak.sh").Answer("y")
	d.Write("id", d.prompt("touch wanted", true))
	d.Until("the agent to be refused", func() bool { return strings.Contains(d.Read("tried"), "may not answer") })
	op.See("$ touch wanted").Answer("e").See("Command ›").Submit("-less")
	d.Output("fanloft", "answer", d.prompt("Paint it ochre.", true), "--approve")
	terminal.See("As planned.")
	if d.Exists("wanted") || !d.Exists("wanted-less") {
		t.Errorf("the folder has %s", d.Output("ls"))
	}

	kill(terminal)
	d.session("claude-code", "interrupted")
}

func TestACodexThatThePersonStarted(t *testing.T) {
	codex := dt.CodexV2
	touch := func(name string) dt.Turn { return dt.Call(codextest.Escalated("touch " + name)) }
	d := newDesk(t, dt.Script{
		dt.MainMarker: {touch("ours"), touch("orphaned"), {Text: "Touched."}, dt.Call(codex.Spawn("alpha", "@@alpha")), {Text: "Delegated."}},
		"@@alpha":     {dt.Call(codex.Spawn("beta", "@@beta")), {Text: "Likewise."}},
		"@@beta":      {touch("nested"), {Text: "Touched."}},
		"@@later":     {{Text: "Gone on."}},
	})
	_, dir, environ := codextest.AtHome(t, d.model.URL)
	d.Dir, d.Env = dir, slices.Concat(d.Env, environ)
	op := d.Start("watch").See("fanloft")
	terminal := d.Open(d.Command("codex", dt.MainMarker))

	op.See("$ touch ours").Answer("y")
	d.prompt("touch orphaned", true)
	kill(op)
	d.approveIn(terminal, "y", "orphaned")
	id := d.session("codex", "idle")
	d.Output("fanloft", "send", id, "Now delegate.")
	d.Output("fanloft", "answer", d.prompt("touch nested", true), "--approve")
	d.Until("the subagent to finish", func() bool { return d.Exists("nested") })
	d.Output("fanloft", "wait", id)
	d.wantBill(id, nested)
	d.refuses("started elsewhere", "stop", id)

	terminal.HangUp()
	d.session("codex", "done")
	t.Cleanup(func() { d.Output("fanloft", "stop", "--all") })
	d.Output("fanloft", "send", id, "@@later")
	d.Output("fanloft", "wait", id)
	if d.session("fanloft", "idle") != id || !strings.Contains(d.Output("fanloft", "show", "--markdown", id), "Gone on.") {
		t.Errorf("it did not go on as %s", id)
	}
	d.wantUsage()
}
