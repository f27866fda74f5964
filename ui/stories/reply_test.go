package stories

import (
	"path/filepath"
	"strings"
	"testing"

	dt "github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/ui/internal/screentest"
)

const retrySource = `package fetch

func Retry(attempts int, send func() error) (err error) {
	// The first try is number one.
	for try := 1; try < attempts; try++ {
		if err = send(); err == nil {
			return nil
		}
	}
	return err
}
`

func claudeEdit(path, from, to string) dt.Tool {
	return dt.Tool{Name: "Edit", Input: object{"file_path": path, "old_string": from, "new_string": to, "replace_all": false}}
}

func claudeRead(path string) dt.Turn {
	return dt.Call(dt.Tool{Name: "Read", Input: object{"file_path": path}})
}

// talkToClaude opens the screen on a conversation with the real Claude Code.
func talkToClaude(t *testing.T, p *screentest.Project, script dt.Script) (*screentest.Operator, *dt.Model) {
	t.Helper()
	model := dt.NewModel(t, script)
	for name, value := range dt.ClaudeCode.Offline(t, model.URL, p.Home).Env {
		p.Env = append(p.Env, name+"="+value)
	}
	t.Cleanup(func() { p.Output("fanloft", "stop", "--all") })
	return p.Start("new", "-a", dt.ClaudeCode.Driver, dt.MainMarker), model
}

func TestCommandsPathsAndModelsWithClaudeCode(t *testing.T) {
	p := project(t, "")
	p.Write("internal/fetch/retry.go", retrySource)
	p.Write(".claude/skills/greet/SKILL.md", "---\nname: greet\ndescription: Greets someone.\n---\nGreet $ARGUMENTS dearly. @@greet")
	op, model := talkToClaude(t, p, dt.Script{
		dt.MainMarker: {{Text: "What shall I do?"}}, "@@look": {{Text: "It looks short."}}, "@@greet": {{Text: "Dear Ada."}},
	})

	op.See("What shall I do?", "1 your turn").Press("m").Type("@@look at @retr").See("@internal/fetch/retry.go")
	op.Press("tab").See("Say › @@look at @internal/fetch/retry.go").Press("enter").See("It looks short.", "It is your turn.")
	op.Type("/gre").See("/greet Greets someone").Press("tab").See("Say › /greet").Submit("Ada").See("Dear Ada.", "It is your turn.")
	op.Submit("/compact").See("was compacted", "It is your turn.")
	op.Submit("/model sonnet").See("Asked the agent").Type("/mod").See("Change the model, now *sonnet")
	op.Press("ctrl+c").Submit("/effort low").See("for the effort low").Type("/eff").See("Change the effort, now low")
	op.Press("ctrl+c").Submit("/nonesuch").See("has no command /nonesuch", "Say › /nonesuch").Press("esc").SeeNo("Say ›")
	if !model.Heard("at @internal/fetch/retry.go") || !model.Heard("Greet Ada dearly.") || model.Heard("/nonesuch") {
		t.Error("the model heard the wrong things")
	}
}

func TestAcceptEditsAndChangeTheModeOfClaudeCode(t *testing.T) {
	p := project(t, "")
	p.Write("retry.go", retrySource)
	file := filepath.Join(p.Dir, "retry.go")
	op, _ := talkToClaude(t, p, dt.Script{
		dt.MainMarker: {
			claudeRead(file), {Text: "The loop stops early.", Tools: []dt.Tool{claudeEdit(file, "try < attempts", "try <= attempts")}},
			dt.Call(claudeEdit(file, "number one", "number 1")), {Text: "Both are made."},
		},
		"@@asked":   {dt.Call(claudeEdit(file, "The first", "The asked")), {Text: "Left alone."}},
		"@@unasked": {dt.Call(claudeEdit(file, "The first", "The unasked")), {Text: "Made as well."}},
	})

	op.SeeInOrder("wants to edit retry.go", "▎ The loop stops early.", "E and accept edits in this workspace").SeeNo("replace_all")
	op.Answer("E").See("Approve this, and accept edits in").Press("enter").See("Both are made.", "1 your turn")

	op.Press("p").See("◉ accepts edits").Press("up").See("◉ asks").Press("enter").See(`for the mode "asks"`)
	op.Press("m").Submit("@@asked").See("wants to edit", "Press esc to answer this.").Type("y")
	op.Press("ctrl+c", "esc").See("y approve").Answer("n").See("Left alone.", "1 your turn")

	op.Press("p").See("◉ asks").Press("down").See("◉ accepts edits").Press("enter").See("Are you sure?").Press("enter").See(`for the mode "accepts edits"`)
	op.Press("m").Submit("@@unasked").See("Made as well.")
	if got := p.Read("retry.go"); got != strings.NewReplacer("try <", "try <=", "number one", "number 1", "The first", "The unasked").Replace(retrySource) {
		t.Errorf("the file is\n%s", got)
	}
}

func TestAPlanOfClaudeCodeIsApprovedWithItsEdits(t *testing.T) {
	p := project(t, "")
	write := func(path func(dt.Request) string, content string) dt.Turn {
		return dt.Call(dt.Tool{Name: "Write", Compute: func(r dt.Request) any { return object{"file_path": path(r), "content": content} }})
	}
	op, _ := talkToClaude(t, p, dt.Script{dt.MainMarker: {{Text: "Ready."}}, "@@plan": {
		write(func(r dt.Request) string { return r.Find(`/[\w/.-]+/plans/[\w-]+\.md`)[0] }, "Paint it ochre."),
		dt.Call(dt.Tool{Name: "ExitPlanMode", Input: object{}}),
		write(func(dt.Request) string { return filepath.Join(p.Dir, "paint") }, "ochre"), {Text: "Painted."},
	}})

	op.See("Ready.", "1 your turn").Press("m").Submit("/mode plan").See(`for the mode "plans"`).Submit("@@plan")
	op.See("proposes a plan", "Paint it ochre.").Press("esc").See("E and accept edits").Answer("E").See("Are you sure?").Press("enter")
	if op.See("Painted.", "· accepts edits"); p.Read("paint") != "ochre" {
		t.Error("the edit was not made")
	}
}

func TestEveryAgentsEditShowsAsWholeLines(t *testing.T) {
	t.Parallel()
	const from, to = "try < attempts", "try <= attempts"
	replace := func(tool, path, old, new string) func(string) dt.Tool {
		return func(file string) dt.Tool {
			return dt.Tool{Name: tool, Input: object{path: file, old: from, new: to}}
		}
	}
	for _, test := range []struct {
		agent         dt.Agent
		read, pathKey string
		edit          func(file string) dt.Tool
	}{
		{dt.ClaudeCode, "Read", "file_path", replace("Edit", "file_path", "old_string", "new_string")},
		{dt.Grok, "", "", replace("search_replace", "file_path", "old_string", "new_string")},
		{dt.OpenCode, "read", "filePath", replace("edit", "filePath", "oldString", "newString")},
		{dt.Qwen, "read_file", "file_path", replace("edit", "file_path", "old_string", "new_string")},
		{dt.Codex, "", "", func(file string) dt.Tool {
			patch := "*** Begin Patch\n*** Update File: " + file + "\n@@\n-\tfor try := 1; " + from + "; try++ {\n+\tfor try := 1; " + to + "; try++ {\n*** End Patch\n"
			return dt.Tool{Name: "apply_patch", Custom: patch}
		}},
	} {
		t.Run(test.agent.Driver, func(t *testing.T) {
			tm := newTeam(t)
			file := filepath.Join(tm.Dir, test.agent.Driver, "retry.go")
			tm.Write(file, retrySource)
			turns := []dt.Turn{dt.Call(test.edit(file))}
			if test.read != "" {
				turns = append([]dt.Turn{dt.Call(dt.Tool{Name: test.read, Input: object{test.pathKey: file}})}, turns...)
			}
			tm.hire(test.agent, dt.Script{dt.MainMarker: turns})
			tm.Terminal.Height = 40
			op := tm.start()

			op.SeeInOrder("wants to edit retry.go", "3 3 func Retry",
				"5 - for try := 1; try < attempts; try++ {", "5 + for try := 1; try <= attempts; try++ {", "8 8 }", "y approve")
			op.SeeNo("replace_all", "old_string", "variant", "Index:", "====")
		})
	}
}

func TestTheCardLeadsToWhereItsAgentAsks(t *testing.T) {
	op, fix := start(project(t, "cases: [{id: fix}, {id: docs}]"))
	fix.Says("Reading the code.")
	request := op.Agent("docs").Spawns("scout", "Check the links.").Says("One link is dead.").Says("I will fetch it again.").AsksToRun("curl example")

	op.SeeInOrder("Reading the code.", "docs › scout wants to run", "▎ I will fetch it again.", "$ curl example", "V see where")
	op.Press("V").See("One link is dead.").SeeNo("Reading the code.").Answer("y")
	request.Approved()
}

func TestDecideForAndThenContinueAClaudeCodeThatThePersonStarted(t *testing.T) {
	claude := dt.ClaudeCode
	edit := dt.Tool{Name: "Edit", Input: object{"file_path": "retry.go", "old_string": "try < attempts", "new_string": "try <= attempts"}}
	d := claudeDesk(t, dt.Script{
		dt.MainMarker: {
			claudeRead("retry.go"), {Text: "The loop stops early.", Tools: []dt.Tool{edit}}, dt.Call(claude.Spawn("scout", "@@scout")), {Text: "All done."},
		},
		"@@scout": {dt.Call(claude.Shell("touch scouted")), {Text: "Scouted."}},
		"@@later": {{Text: "Gone on."}},
	})
	d.Write("retry.go", retrySource)
	op := d.Start("watch").See("fanloft")
	terminal := d.Open(d.Command("claude", dt.MainMarker))

	op.SeeInOrder("project › * › main wants to edit retry.go", "▎ The loop stops early.", "3 3 func Retry", "5 + for try := 1; try <= attempts; try++ {", "y approve")
	op.SeeNo("a always").Press("V").Answer("y")
	op.See("› scout wants to run", "gets it back in", "b hand back").Answer("b").See("Read-only:", "B go to its terminal")
	d.approveIn(terminal, "1", "scouted")

	op.See("1 your turn").Press("m").See("It cannot be sent now.").Submit("@@later").See("not sent:", "Say › @@later")
	terminal.Burst("/exit").See("/exit").Press("enter").Exits(0)
	op.See("A message continues it here", "Say › @@later").Press("enter").See("Gone on.", "It is your turn.")
}
