package claude

import (
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
)

func configure(t *testing.T, r *dt.Run, settings drivers.Settings) {
	t.Helper()
	must(t, r.Session.(drivers.Configurable).Configure(settings))
}

func runCommand(t *testing.T, r *dt.Run, name, args string) {
	t.Helper()
	must(t, r.Session.(drivers.CommandRunner).RunCommand(name, args))
	awaitDone(t, r)
}

func write(name string) dt.Turn {
	return dt.Call(dt.Tool{Name: "Write", Input: dt.Object{"file_path": name, "content": "x"}})
}

func TestConversationKeepsItsBackgroundCommands(t *testing.T) {
	onBothVersions(t, func(t *testing.T, version adjustment) {
		r := start(t, dt.Script{
			"@@main":  {dt.Call(inBackground(agent.Shell("until test -e go; do sleep 0.1; done; touch ended"))), {Text: "Serving."}},
			"@@stuck": {{Hold: forever}},
			"@@more":  {{Text: "Still serving."}, {Text: "It ended."}},
		}, version, keepOpen, option("background_wait", "0s"))
		r.Finish(dt.ApproveAll)
		must(t, r.Send("@@stuck"))
		r.Until(t, "the model", func() bool { return r.Model.Heard("@@stuck") })
		must(t, r.Interrupt())
		awaitDone(t, r)
		must(t, r.Send("@@more"))
		awaitDone(t, r)
		if n := last(t, dt.All[*drivers.Background](r.Sink)).Tasks; n != 1 {
			t.Errorf("%d tasks are counted, want 1", n)
		}

		file(t, "go", "")(&r.Spec)
		awaitDone(t, r)
		wantFiles(t, r, map[string]bool{"ended": true})
		if n := last(t, dt.All[*drivers.Background](r.Sink)).Tasks; n != 0 || !noticed(r.Sink, "completed") || len(dt.All[*drivers.Done](r.Sink)) != 4 {
			t.Errorf("%d tasks are counted; want none, word of its end, and a Done for each turn", n)
		}
	})
}

func TestCloseEndsAConversationsServer(t *testing.T) {
	r := start(t, dt.Script{"@@main": {dt.Call(inBackground(agent.Shell("touch up; sleep 9999")))}}, keepOpen)
	r.Finish(dt.ApproveAll)
	r.Until(t, "the server", func() bool { return r.Exists("up") })
	r.Close()
	if n := residents(t, r); n > 0 {
		t.Errorf("%d processes are left", n)
	}
}

func TestResumeAfterAKillCountsOnce(t *testing.T) {
	onBothVersions(t, func(t *testing.T, version adjustment) {
		r := start(t, dt.Script{"@@main": {says("Remember the walrus.", 1), says("Lost.", 64)}, "@@back": {says("I do.", 2)}}, version, keepOpen)
		awaitDone(t, r)
		r.Kill()
		sink := resume(t, r, "@@back")
		if wantTotals(t, sink, tokens(2)); sink.Spent(drivers.Main) != tokens(2) || identity(sink).Session != identity(r.Sink).Session {
			t.Errorf("spent %+v in the session %s", sink.Spent(drivers.Main), identity(sink).Session)
		}
		wantHeard(t, r, "Remember the walrus.")
	})
}

func TestSettingsChangeAndOutliveTheProcess(t *testing.T) {
	onBothVersions(t, func(t *testing.T, version adjustment) {
		r := start(t, dt.Script{"@@main": {}, "@@a": {write("a")}, "@@b": {write("b")}}, version, keepOpen, func(s *drivers.Spec) { s.Effort = "high" })
		awaitDone(t, r)
		menu := dt.All[*drivers.Menu](r.Sink)[0]
		offered := func(id string) bool {
			return slices.ContainsFunc(menu.Modes, func(m drivers.Mode) bool { return m.ID == id })
		}
		if id := identity(r.Sink); id.Mode != "manual" || id.Effort != "high" || !offered(id.Mode) || offered("bypassPermissions") || !slices.Contains(menu.Models, "sonnet") {
			t.Errorf("the identity is %+v, the modes are %v and the models %v", id, menu.Modes, menu.Models)
		}

		configure(t, r, drivers.Settings{Mode: "bypassPermissions"})
		configure(t, r, drivers.Settings{Mode: "acceptEdits", Model: "sonnet", Effort: "low"})
		for _, name := range []string{"a", "b"} {
			must(t, r.Send("@@"+name))
			awaitDone(t, r)
			wantFiles(t, r, map[string]bool{name: true})
			if body := last(t, r.Model.Requests()).Body; !strings.Contains(body, `"model":"claude-sonnet`) || !strings.Contains(body, `"effort":"low"`) {
				t.Errorf("turn %s did not use the new model and effort", name)
			}
			if id := identity(r.Sink); id.Mode != "acceptEdits" || id.Effort != "low" || !strings.Contains(id.Model, "sonnet") {
				t.Errorf("the identity is %+v", id)
			}
			killIdle(t, r)
		}
		configure(t, r, drivers.Settings{Mode: "manual"})
		r.Until(t, "the mode", func() bool { return identity(r.Sink).Mode == "manual" })
		if !noticed(r.Sink, "could not change the permission mode") {
			t.Error("a refusal was not shown")
		}
	})
}

func TestSlashCommands(t *testing.T) {
	onBothVersions(t, func(t *testing.T, version adjustment) {
		r := start(t, dt.Script{"@@main": {says("Hello.", 1)}, "@@greet": {says("Greetings.", 2)}, "@@after": {says("Fresh.", 4)}}, version, keepOpen,
			file(t, ".claude/skills/greet/SKILL.md", "---\nname: greet\ndescription: Greets someone. Use it often.\n---\nGreet $ARGUMENTS dearly. @@greet"))
		awaitDone(t, r)
		if menu := last(t, dt.All[*drivers.Menu](r.Sink)); !slices.Contains(menu.Commands, drivers.SlashCommand{Name: "greet", Description: "Greets someone"}) {
			t.Errorf("the commands are %v", menu.Commands)
		}
		if identity(r.Sink).Effort == "" {
			t.Error("the default effort is not shown")
		}
		if r.Session.(drivers.CommandRunner).RunCommand("nonesuch", "") == nil {
			t.Error("an unknown command was sent")
		}
		runCommand(t, r, "greet", "Ada")
		wantHeard(t, r, "Greet Ada dearly.")

		runCommand(t, r, "compact", "")
		if !noticed(r.Sink, "was compacted") || !wasBusy(r.Sink, "compacting the conversation") {
			t.Error("want the compaction to show while it lasts, and after")
		}
		runCommand(t, r, "effort", "low")
		runCommand(t, r, "model", "sonnet")
		before := identity(r.Sink)
		if before.Effort != "low" || !strings.Contains(before.Model, "sonnet") {
			t.Errorf("the identity is %+v", before)
		}

		runCommand(t, r, "clear", "")
		must(t, r.Send("@@after"))
		awaitDone(t, r)
		if strings.Contains(last(t, r.Model.Requests()).Body, "Greetings.") || identity(r.Sink).Session == before.Session {
			t.Error("want a new session, with no history")
		}
		wantTotals(t, r.Sink, r.Model.Billed())
	})
}

func TestAcceptingEdits(t *testing.T) {
	accepting := drivers.Answer{Outcome: drivers.Approved, AcceptEdits: true}
	for mode, first := range map[string]dt.Turn{"manual": write("first"), "plan": dt.Call(dt.Tool{Name: translate.PlanTool})} {
		t.Run(mode, func(t *testing.T) {
			r := start(t, dt.Script{"@@main": {first, write("second"), dt.Call(agent.Shell("sh -c true"))}}, option("permission_mode", mode))
			_, offering := nextPrompt(t, r)
			must(t, r.Answer(offering.ID, accepting))
			_, command := nextPrompt(t, r)
			if !offering.AcceptEdits || command.AcceptEdits || command.Call.Name != "Bash" || identity(r.Sink).Mode != "acceptEdits" {
				t.Errorf("after %+v came %+v, in the mode %s", offering, command, identity(r.Sink).Mode)
			}
			wantFiles(t, r, map[string]bool{"second": true, ".claude": false})
		})
	}
	t.Run("not from a command", func(t *testing.T) {
		r := start(t, dt.Script{"@@main": {dt.Call(touch("a")), write("b")}})
		_, prompt := nextPrompt(t, r)
		must(t, r.Answer(prompt.ID, accepting))
		nextPrompt(t, r)
	})
}
