package acp

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/acptest"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

func has[B drivers.Body](r *drivertest.Run, matches func(B) bool) bool {
	return slices.ContainsFunc(drivertest.All[B](r.Sink), matches)
}

// One session under the adapter's own preset, since each is slow to start.
func TestCLIAdapterConversation(t *testing.T) {
	onEach(t, adapters, func(t *testing.T, c cli) {
		c.Driver = c.Program
		r := drivertest.Start(t, c.subject(func(spec *drivers.Spec) { spec.KeepOpen = true }), script{
			main:     {drivertest.Call(c.Shell("echo light$((1+1)) | tee out.txt; exit 3")), {Text: "It failed."}},
			"@@text": {{Text: "Taken as text."}},
		})
		r.Finish(drivertest.ApproveAll)
		shown := has(r, func(o *drivers.ToolOutput) bool { return strings.Contains(o.Text, "light2") })
		if _, result := drivertest.Await[*drivers.ToolResult](t, r.Sink); !result.Failed || !shown && !strings.Contains(result.Text, "light2") {
			t.Errorf("want a failed call and its output, got %+v", result)
		}

		menus := drivertest.All[*drivers.Menu](r.Sink)
		menu := menus[len(menus)-1]
		widest := menu.Modes[len(menu.Modes)-1]
		acptest.Must(t, r.Session.(drivers.Configurable).Configure(drivers.Settings{Mode: widest.ID, Model: c.model, Effort: "low"}))
		acptest.Must(t, r.Send("/compact @@text"))
		r.Finish(denyAll)
		if !has(r, func(i *drivers.Identity) bool { return i.Mode == widest.ID && i.Effort == "low" }) || !r.Model.Heard(`"effort":"low"`) {
			t.Error("the settings did not take effect before the next turn")
		}
		if !strings.HasSuffix(r.Said(drivers.Main), "Taken as text.") || len(drivertest.All[*drivers.Activity](r.Sink)) > 0 {
			t.Error("a message was taken for a command")
		}

		acptest.Must(t, r.Session.(drivers.CommandRunner).RunCommand("compact", ""))
		r.Finish(denyAll)
		if !has(r, func(a *drivers.Activity) bool { return strings.Contains(a.Text, "compacting") }) {
			t.Error("the compaction did not show")
		}
		if unknown := drivertest.All[*drivers.Unknown](r.Sink); len(unknown) > 0 {
			t.Errorf("%s is not translated", unknown[0].Name)
		}
	})
}

func TestCLIAdapterFailsOnABadRequest(t *testing.T) {
	onEach(t, adapters, func(t *testing.T, c cli) {
		r := drivertest.Start(t, c.subject(nil), script{main: {{Status: http.StatusBadRequest, Text: "the lamp is out"}}})
		if _, failure := drivertest.Await[*drivers.Failure](t, r.Sink); !strings.Contains(failure.Reason, "the lamp is out") {
			t.Errorf("the reason is %q", failure.Reason)
		}
	})
}

func TestCLIAdapterWaitsForABackgroundSubagent(t *testing.T) {
	onEach(t, adapters, func(t *testing.T, c cli) {
		release, spawn := make(chan struct{}), c.Spawn("late", "@@late")
		if input := spawn.Input.(object); input["run_in_background"] != nil {
			input["run_in_background"] = true
		}
		r := drivertest.Start(t, c.subject(nil), script{
			main:     {drivertest.Call(spawn), {Text: "Started."}, {Text: "Woke."}},
			"@@late": {{Tools: []drivertest.Tool{c.Shell("echo x | tee late.txt")}, Hold: release}, {Text: "Late."}},
		})
		r.Until(t, "the main agent's reply", func() bool { return has(r, func(m *drivers.Message) bool { return m.Text == "Started." }) })
		close(release)
		r.Finish(drivertest.ApproveAll)
		if _, end := drivertest.Await[*drivers.Completed](t, r.Sink); !r.Exists("late.txt") || *end != (drivers.Completed{Status: drivers.AgentCompleted, Result: "Late."}) {
			t.Errorf("the subagent ended with %+v", end)
		}
	})
}

func TestCLIAcceptsEditsFromThenOn(t *testing.T) {
	onEach(t, []cli{claudeCLI, qwenCLI}, func(t *testing.T, c cli) {
		dir, switched := drivertest.TempDir(t), make(chan struct{})
		r := drivertest.Start(t, c.subject(func(spec *drivers.Spec) { spec.Dir = dir }), script{main: {
			drivertest.Call(c.write(dir+"/a.txt", "a\n")), {Tools: []drivertest.Tool{c.write(dir+"/b.txt", "b\n")}, Hold: switched},
			drivertest.Call(c.Shell("python3 -c pass")), {Text: "Done."},
		}})
		_, edit := r.Next()
		if !edit.AcceptEdits || edit.Call.Name != c.write("", "").Name {
			t.Fatalf("the edit reads %+v", edit)
		}
		acptest.Must(t, r.Answer(edit.ID, drivers.Answer{Outcome: drivers.Approved, AcceptEdits: true}))
		r.Until(t, "the new mode", func() bool {
			return has(r, func(i *drivers.Identity) bool { return strings.Contains(strings.ToLower(i.Mode), "edit") })
		})
		close(switched)
		if _, next := r.Next(); next == nil || next.Call.Action.Kind != drivers.Run || next.AcceptEdits || !r.Exists("b.txt") {
			t.Errorf("want the second edit unasked, and then the command; got %+v", next)
		}
	})
}

func TestCLIClaudeHookThatStopsTheTurnFailsIt(t *testing.T) {
	for event, command := range map[string]string{
		"UserPromptSubmit": `echo the keeper objects >&2; exit 2`,
		"PostToolUse":      `echo '{"continue": false, "stopReason": "the keeper objects"}'`,
	} {
		t.Run(event, func(t *testing.T) {
			r := drivertest.Start(t, claudeCLI.subject(func(spec *drivers.Spec) {
				hooks := object{"hooks": object{event: []object{{"hooks": []object{{"type": "command", "command": command}}}}}}
				dir := filepath.Join(spec.Env["HOME"], ".claude")
				acptest.Must(t, os.MkdirAll(dir, 0o700))
				acptest.Must(t, os.WriteFile(filepath.Join(dir, "settings.json"), jsonx.Encode(hooks), 0o600))
			}), script{main: {drivertest.Call(claudeCLI.Shell("pwd")), {Text: "Never said."}}})
			_, failure := drivertest.Await[*drivers.Failure](t, r.Sink)
			if !strings.Contains(failure.Reason, "the keeper objects") {
				t.Errorf("the reason is %q", failure.Reason)
			}
		})
	}
}

func TestCLIAdapterFailsAPromptThatWasNotWorkedOn(t *testing.T) {
	onEach(t, adapters, func(t *testing.T, c cli) {
		for prompt, want := range map[string]string{main: "without a word", "/status page is broken": "never reached the model"} {
			r := drivertest.Start(t, c.subject(func(spec *drivers.Spec) { spec.Prompt = prompt }), script{main: {{}, {}, {}}})
			r.Until(t, "the end", func() bool {
				return has(r, func(*drivers.Failure) bool { return true }) || has(r, func(*drivers.Done) bool { return true })
			})
			if !has(r, func(f *drivers.Failure) bool { return strings.Contains(f.Reason, want) }) {
				t.Errorf("%s: want a failure with %q, got:\n%s", prompt, want, r.Sink)
			}
		}
	})
}

func TestCLIAdapterKeepsABackgroundCommandInAConversation(t *testing.T) {
	onEach(t, adapters, func(t *testing.T, c cli) {
		serve := c.Shell("touch up; until [ -e stop ]; do sleep 0.1; done")
		input := serve.Input.(object)
		if c.Program == claudeCLI.Program {
			input["run_in_background"] = true
		} else {
			input["yield_time_ms"] = 250
		}
		r := drivertest.Start(t, c.subject(func(spec *drivers.Spec) { spec.KeepOpen = true }), script{
			main: {drivertest.Call(serve), {Text: "Serving."}, {Text: "It has ended."}},
		})
		r.Finish(drivertest.ApproveAll)
		if !has(r, func(b *drivers.Background) bool { return b.Tasks == 1 }) {
			t.Error("the command is not counted")
		}
		acptest.Must(t, os.WriteFile(filepath.Join(r.Spec.Dir, "stop"), nil, 0o600))
		r.Until(t, "the end of the command", func() bool { return has(r, func(b *drivers.Background) bool { return b.Tasks == 0 }) })
		if c.Program == claudeCLI.Program {
			drivertest.AwaitNth[*drivers.Done](t, r.Sink, 2)
			if said := r.Said(drivers.Main); said != "Serving.\nIt has ended." {
				t.Errorf("want a turn of its own, got %q", said)
			}
		}
	})
}
