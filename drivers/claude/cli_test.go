package claude

import (
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
)

// The tests in the cli*_test.go files run the real CLI against a scripted model.

func TestConformance(t *testing.T) { dt.Conform(t, subject()) }

func TestOldestVersion(t *testing.T) {
	dt.Conform(t, subject(oldest(t)))
	t.Run("a prompt is no command", func(t *testing.T) {
		r := start(t, dt.Script{"@@main": {}}, oldest(t), func(s *drivers.Spec) { s.Prompt = "/nonesuch @@main" })
		awaitDone(t, r)
		wantHeard(t, r, "/nonesuch @@main")
		if got, want := identity(r.Sink).Version, (Driver{}).Describe().OldestTested; got != want {
			t.Errorf("tested with %s, but the description says %s", got, want)
		}
	})
}

func TestWorkflowAgents(t *testing.T) {
	const script = `export const meta = {name: 'both', description: 'two agents', phases: []}
return await parallel([() => agent('@@a', {label: 'alpha'}), () => agent('@@b', {label: 'beta'})])`
	r := start(t, dt.Script{
		"@@main": {dt.Call(dt.Tool{Name: "Workflow", Input: dt.Object{"script": script}})},
		"@@a":    {calls(1, touch("a")), says("Alpha is done.", 2)},
		"@@b":    {{Status: http.StatusBadRequest, Text: "beta is broken"}},
	})
	r.Finish(dt.ApproveAll)
	ids := map[string]string{}
	for _, event := range r.Events() {
		if spawn, ok := event.Body.(*drivers.Spawn); ok && spawn.Model != "" {
			ids[spawn.Name] = event.Agent
		}
	}
	alpha := ids["alpha"]
	if end := last(t, dt.Of[*drivers.Completed](r.Sink, ids["beta"])); end.Status != drivers.AgentFailed || !strings.Contains(end.Result, "beta is broken") {
		t.Errorf("beta ended as %+v", end)
	}
	if end := last(t, dt.Of[*drivers.Completed](r.Sink, alpha)); end.Status != drivers.AgentCompleted {
		t.Errorf("alpha ended as %+v", end)
	}
	call, result := last(t, dt.Of[*drivers.ToolCall](r.Sink, alpha)), last(t, dt.Of[*drivers.ToolResult](r.Sink, alpha))
	if call.Action.Command != "touch a" || result.ID != call.ID || r.Said(alpha) != "Alpha is done." || r.Spent(alpha) != tokens(3) {
		t.Error("want alpha's call, result, words and tokens")
	}
}

// askingServer is an MCP server whose one tool shows a form and returns the reply.
const askingServer = `while read -r line; do
	id=$(printf %s "$line" | sed -n 's/.*"id":\([0-9][0-9]*\).*/\1/p')
	reply() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$1" "$2"; }
	case $line in
	*'"initialize"'*) reply "$id" '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"paint","version":"0"}}';;
	*'"tools/list"'*) reply "$id" '{"tools":[{"name":"pick","inputSchema":{"type":"object"}}]}';;
	*'"tools/call"'*) call=$id; echo '{"jsonrpc":"2.0","id":"form","method":"elicitation/create","params":{"message":"Which paint?","requestedSchema":{"type":"object","properties":{"colour":{"type":"string","enum":["red","blue"]},"coats":{"type":"integer"}}}}}';;
	*'"id":"form"'*) reply "$call" '{"content":[{"type":"text","text":"'"$(printf %s "$line" | tr -d '"')"'"}]}';;
	*'"id":'*) printf '{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"unknown"}}\n' "${id:-null}";;
	esac
done`

func TestMCPFormIsAQuestion(t *testing.T) {
	pick := dt.Call(dt.Tool{Name: "mcp__paint__pick"})
	r := start(t, dt.Script{"@@main": {pick, pick}}, file(t, "server.sh", askingServer),
		file(t, ".mcp.json", `{"mcpServers": {"paint": {"command": "sh", "args": ["server.sh"]}, "broken": {"command": "false"}}}`),
		func(s *drivers.Spec) { s.Args = []string{"--allowedTools=mcp__paint__pick"} })
	for _, answer := range []drivers.Answer{{Outcome: drivers.Answered, Replies: [][]string{{"blue"}, {"2"}}}, approved} {
		_, prompt := nextPrompt(t, r)
		if q := prompt.Questions; prompt.Type != drivers.Ask || prompt.Text != "paint: Which paint?" || len(q) != 2 || len(q[0].Choices) != 2 {
			t.Fatalf("asked %+v", prompt)
		}
		must(t, r.Answer(prompt.ID, answer))
	}
	awaitDone(t, r)
	wantHeard(t, r, "coats:2", "colour:blue", "action:decline")
	if !noticed(r.Sink, "broken failed to start") {
		t.Error("a server failed in silence")
	}
}

func TestResumeThroughArgs(t *testing.T) {
	for name, extra := range map[string][]string{"resumed": nil, "forked": {"--fork-session"}} {
		t.Run(name, func(t *testing.T) {
			first := start(t, dt.Script{"@@main": {says("Remember the walrus.", 1)}})
			awaitDone(t, first)
			first.Close()
			r := start(t, dt.Script{"@@back": {calls(2, touch("a")), says("I do.", 4)}}, deferring, func(s *drivers.Spec) {
				s.Prompt, s.Dir, s.Env["HOME"] = "@@back", first.Spec.Dir, first.Spec.Env["HOME"]
				s.Args = append([]string{"--resume", identity(first.Sink).Session}, extra...)
			})
			r.Finish(dt.ApproveAll)
			wantHeard(t, r, "Remember the walrus.")
			if wantTotals(t, r.Sink, tokens(6)); r.Spent(drivers.Main) != tokens(6) || !r.Exists("a") {
				t.Errorf("spent %+v, want %+v and the call to run", r.Spent(drivers.Main), tokens(6))
			}
		})
	}
}

func TestStreamsAndPricesMidTurn(t *testing.T) {
	first := calls(1, touch("a"))
	first.Thinking, first.Text = "Hm, a file.", "One moment please."
	r := start(t, dt.Script{"@@main": {first, says("Made.", 2)}}, func(s *drivers.Spec) { s.Model, s.Effort = "sonnet", "low" })
	_, prompt := nextPrompt(t, r)
	dt.Await[*drivers.Totals](t, r.Sink)
	wantTotals(t, r.Sink, tokens(1))
	must(t, r.Answer(prompt.ID, approved))
	awaitDone(t, r)
	wantTotals(t, r.Sink, tokens(3))
	wantHeard(t, r, `"effort":"low"`)

	previews, wholes := map[string]string{}, 0
	for _, m := range dt.All[*drivers.Message](r.Sink) {
		if m.Delta {
			previews[m.ID] += m.Text
		} else if wholes++; previews[m.ID] != m.Text || m.Thinking != (m.Text == first.Thinking) {
			t.Errorf("%+v follows the preview %q", m, previews[m.ID])
		}
	}
	if wholes != 3 {
		t.Errorf("got %d whole messages, want 3", wholes)
	}
	if id := identity(r.Sink); id.Version == "" || !strings.Contains(id.Model, "sonnet") || !slices.Contains(id.ResumeCommand, id.Session) {
		t.Errorf("the identity is %+v", id)
	}
	if context := last(t, dt.All[*drivers.Context](r.Sink)); context.Used != tokens(2).Total() || context.Size == 0 {
		t.Errorf("the context is %+v", context)
	}
}

func backgroundScript() dt.Script {
	return dt.Script{
		"@@main": {calls(1, inBackground(agent.Spawn("slow", "@@slow"))), says("Launched.", 2), says("It is back.", 4)},
		"@@slow": {calls(8, touch("slow")), says("Finished.", 16)},
	}
}

func TestBackgroundAgentOutlastsTheFirstResult(t *testing.T) {
	onBothVersions(t, func(t *testing.T, version adjustment) {
		r := start(t, backgroundScript(), version, option("background_wait", "0s"))
		child, prompt := nextPrompt(t, r)
		awaitResult(t, r)
		must(t, r.Answer(prompt.ID, approved))
		awaitDone(t, r)
		if r.Spent(child) != r.Model.Billed("@@slow") || r.Spent(drivers.Main) != r.Model.Billed("@@main") {
			t.Errorf("the child spent %+v and main %+v", r.Spent(child), r.Spent(drivers.Main))
		}
		if r.Said(child) != "Finished." || !strings.Contains(r.Said(drivers.Main), "It is back.") {
			t.Error("done before everyone had spoken")
		}
		wantTotals(t, r.Sink, r.Model.Billed())
	})
}

func TestSubagentsReportIsShownBare(t *testing.T) {
	r := start(t, dt.Script{
		"@@main":  {dt.Call(agent.Spawn("child", "@@child")), dt.Call(inBackground(agent.Spawn("other", "anything")))},
		"@@child": {{Text: "Found it."}},
	})
	awaitDone(t, r)
	if results := dt.All[*drivers.ToolResult](r.Sink); len(results) != 2 || results[0].Text != "Found it." || results[1].Text != "running in the background" {
		t.Error("want the report alone, and a word on the launch")
	}
}

func TestBackgroundCommands(t *testing.T) {
	t.Run("one that ends wakes the agent", func(t *testing.T) {
		r := start(t, dt.Script{"@@main": {
			dt.Call(inBackground(agent.Shell("until test -e go; do sleep 0.1; done"))), {Text: "Waiting."}, {Text: "It ended."},
		}})
		_, prompt := nextPrompt(t, r)
		must(t, r.Answer(prompt.ID, approved))
		r.Until(t, "the wait", func() bool { return noticed(r.Sink, "waiting up to") })
		file(t, "go", "")(&r.Spec)
		awaitDone(t, r)
		if !strings.Contains(r.Said(drivers.Main), "It ended.") {
			t.Error("done before the last turn")
		}
	})
	t.Run("a server is stopped", func(t *testing.T) {
		r := start(t, dt.Script{"@@main": {dt.Call(inBackground(agent.Shell("touch up; sleep 9999"))), {Text: "Serving."}}},
			option("background_wait", "100ms"))
		r.Finish(dt.ApproveAll)
		r.Until(t, "only the CLI to be left", func() bool { return residents(t, r) == 1 })
		if !noticed(r.Sink, "stopping") {
			t.Error("it was stopped in silence")
		}
	})
}

func TestCloseEndsARunningCommand(t *testing.T) {
	r := start(t, dt.Script{"@@main": {dt.Call(agent.Shell("trap '' TERM; touch up; sleep 9999"))}})
	_, prompt := nextPrompt(t, r)
	must(t, r.Answer(prompt.ID, approved))
	r.Until(t, "the command", func() bool { return r.Exists("up") })
	r.Close()
	if n := residents(t, r); n > 0 {
		t.Errorf("%d processes are left", n)
	}
}

// inBothInteractions runs a story that must not depend on how prompts wait.
func inBothInteractions(t *testing.T, story func(*testing.T, adjustment)) {
	for _, mode := range interaction.Values {
		t.Run(mode, func(t *testing.T) { story(t, option("interaction", mode)) })
	}
}

func TestSeveralQuestions(t *testing.T) {
	inBothInteractions(t, func(t *testing.T, mode adjustment) {
		choices := []dt.Object{{"label": "Lint", "description": "l"}, {"label": "Fuzz", "description": "f"}}
		r := start(t, dt.Script{"@@main": {dt.Call(dt.Tool{Name: translate.QuestionTool, Input: dt.Object{"questions": []dt.Object{
			{"question": "Which checks?", "header": "Checks", "multiSelect": true, "options": choices},
			{"question": "And first?", "header": "First", "multiSelect": false, "options": choices},
		}}})}}, mode)
		_, prompt := nextPrompt(t, r)
		if q := prompt.Questions; len(q) != 2 || !q[0].Multiple || q[1].Multiple || q[1].Header != "First" || q[0].Choices[1].Description != "f" {
			t.Fatalf("the questions are %+v", q)
		}
		must(t, r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Answered, Replies: [][]string{{"Lint", "Fuzz"}, {"my own words"}}}))
		awaitDone(t, r)
		wantHeard(t, r, "Lint, Fuzz", "my own words")
	})
}

func TestEditedCommandRunsInstead(t *testing.T) {
	inBothInteractions(t, func(t *testing.T, mode adjustment) {
		r := start(t, dt.Script{"@@main": {dt.Call(touch("old"))}}, mode)
		_, prompt := nextPrompt(t, r)
		must(t, r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Approved, Command: "touch new"}))
		awaitDone(t, r)
		wantFiles(t, r, map[string]bool{"old": false, "new": true})
		if shown := last(t, dt.All[*drivers.ToolCall](r.Sink)).Action.Command; !prompt.Editable || shown != "touch new" {
			t.Errorf("editable is %t, and the stream shows %q", prompt.Editable, shown)
		}
	})
}

func TestFileEdits(t *testing.T) {
	inBothInteractions(t, func(t *testing.T, mode adjustment) {
		r := start(t, dt.Script{"@@main": {
			dt.Call(dt.Tool{Name: "Write", Input: dt.Object{"file_path": "a.txt", "content": "one\n"}}),
			dt.Call(dt.Tool{Name: "Edit", Input: dt.Object{"file_path": "a.txt", "old_string": "one", "new_string": "two"}}),
		}}, mode)
		path := filepath.Join(r.Spec.Dir, "a.txt")
		for _, want := range []drivers.Change{{Path: path, New: "one\n"}, {Path: path, Old: "one", New: "two", Fragment: true}} {
			_, prompt := nextPrompt(t, r)
			if got := prompt.Call.Action.Changes; !slices.Equal(got, []drivers.Change{want}) {
				t.Errorf("asked for %+v, want %+v", got, want)
			}
			must(t, r.Answer(prompt.ID, approved))
		}
		awaitDone(t, r)
		if content, err := os.ReadFile(path); string(content) != "two\n" {
			t.Errorf("the file holds %q (%v)", content, err)
		}
	})
}

func TestPlanApproval(t *testing.T) {
	const plan = "# Plan\n1. Touch a file.\n"
	write := dt.Tool{Name: "Write", Compute: func(r dt.Request) any {
		return dt.Object{"file_path": r.Find(`(/[\w/.-]+/plans/[\w-]+\.md)`)[0], "content": plan}
	}}
	propose := dt.Call(dt.Tool{Name: translate.PlanTool})
	r := start(t, dt.Script{"@@main": {dt.Call(write), propose, propose, dt.Call(touch("built"))}}, option("permission_mode", "plan"))
	for _, answer := range []drivers.Answer{{Outcome: drivers.Denied, Reason: "add some tests"}, approved} {
		_, prompt := nextPrompt(t, r)
		if action := prompt.Call.Action; action.Kind != drivers.Propose || action.Text != plan {
			t.Fatalf("asked for %+v", action)
		}
		must(t, r.Answer(prompt.ID, answer))
	}
	_, prompt := nextPrompt(t, r) // approving a plan approves none of its steps
	must(t, r.Answer(prompt.ID, approved))
	awaitDone(t, r)
	wantHeard(t, r, "add some tests")
	wantFiles(t, r, map[string]bool{"built": true})
}

func TestTodoList(t *testing.T) {
	create := func(subject string) dt.Turn {
		return dt.Call(dt.Tool{Name: "TaskCreate", Input: dt.Object{"subject": subject, "description": subject}})
	}
	update := func(id, status string) dt.Turn {
		return dt.Call(dt.Tool{Name: "TaskUpdate", Input: dt.Object{"taskId": id, "status": status}})
	}
	r := start(t, dt.Script{"@@main": {
		create("dig"), create("plant"), create("rest"), update("1", "completed"), update("2", "in_progress"), update("3", "deleted"),
	}}, env("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1"))
	awaitDone(t, r)
	want := []drivers.Step{{Text: "dig", Done: true}, {Text: "plant", Active: true}}
	if got := last(t, dt.All[*drivers.Plan](r.Sink)).Steps; !slices.Equal(got, want) {
		t.Errorf("the plan is %+v, want %+v", got, want)
	}
}

func TestSteerAndFollowUp(t *testing.T) {
	inBothInteractions(t, func(t *testing.T, mode adjustment) {
		r := start(t, dt.Script{"@@main": {calls(1, touch("a")), says("Made.", 2)}, "@@more": {says("Gladly.", 4)}}, mode)
		_, prompt := nextPrompt(t, r)
		must(t, r.Send("mind the gap"))
		must(t, r.Answer(prompt.ID, approved))
		awaitDone(t, r)
		wantHeard(t, r, "mind the gap")
		wantFiles(t, r, map[string]bool{"a": true})
		must(t, r.Send("@@more"))
		awaitDone(t, r)
		if !strings.Contains(r.Said(drivers.Main), "Gladly.") {
			t.Error("done before the follow-up was")
		}
		wantTotals(t, r.Sink, r.Model.Billed())
	})
}

func TestInterruptKeepsTheSession(t *testing.T) {
	carryOn := func(t *testing.T, r *dt.Run) {
		t.Helper()
		must(t, r.Interrupt())
		r.Finish(dt.ApproveAll)
		if !last(t, dt.All[*drivers.Done](r.Sink)).Interrupted {
			t.Error("the turn does not count as interrupted")
		}
		must(t, r.Send("@@more"))
		if awaitDone(t, r).Interrupted || !r.Model.Heard("@@more") {
			t.Error("the follow-up did not run")
		}
	}
	inBothInteractions(t, func(t *testing.T, mode adjustment) {
		r := start(t, dt.Script{"@@main": {dt.Call(touch("never"))}}, mode)
		_, prompt := nextPrompt(t, r)
		carryOn(t, r)
		must(t, r.Answer(prompt.ID, approved))
		if _, withdrawn := dt.Await[*drivers.Withdrawn](t, r.Sink); withdrawn.ID != prompt.ID {
			t.Errorf("withdrew %s, want %s", withdrawn.ID, prompt.ID)
		}
		wantFiles(t, r, map[string]bool{"never": false})
	})
	t.Run("starting", func(t *testing.T) { carryOn(t, start(t, dt.Script{"@@main": {{Hold: forever}}, "@@more": {}})) })
	t.Run("thinking", func(t *testing.T) {
		r := start(t, dt.Script{"@@main": {{Hold: forever}}, "@@more": {}})
		r.Until(t, "the model", func() bool { return r.Model.Heard("@@main") })
		must(t, r.Send("queued, then dropped"))
		carryOn(t, r)
		told := slices.ContainsFunc(dt.All[*drivers.Notice](r.Sink), func(n *drivers.Notice) bool { return strings.Contains(n.Text, "dropped a message") })
		if heard := r.Model.Heard("queued, then dropped"); told == heard {
			t.Errorf("the model heard the message: %t; the operator was told that it was dropped: %t", heard, told)
		}
	})
	t.Run("background agent", func(t *testing.T) {
		r := start(t, backgroundScript())
		child, _ := nextPrompt(t, r)
		awaitResult(t, r)
		carryOn(t, r)
		if end := last(t, dt.Of[*drivers.Completed](r.Sink, child)); end.Status != drivers.AgentCancelled {
			t.Errorf("the child ended as %+v", end)
		}
	})
}

func TestStopOneSubagent(t *testing.T) {
	r := start(t, dt.Script{
		"@@main": {dt.Call(agent.Spawn("a", "@@a"), agent.Spawn("b", "@@b"))},
		"@@a":    {dt.Call(touch("a"))}, "@@b": {dt.Call(touch("b"))},
	})
	stopped, withdrawn := nextPrompt(t, r)
	spared, answered := nextPrompt(t, r)
	must(t, r.StopAgent(stopped))
	dt.Await[*drivers.Withdrawn](t, r.Sink)
	must(t, r.Answer(withdrawn.ID, approved))
	must(t, r.Answer(answered.ID, approved))
	awaitDone(t, r)
	for id, want := range map[string]drivers.AgentStatus{stopped: drivers.AgentCancelled, spared: drivers.AgentCompleted} {
		if got := last(t, dt.Of[*drivers.Completed](r.Sink, id)).Status; got != want {
			t.Errorf("%s ended as %s, want %s", id, got, want)
		}
		wantFiles(t, r, map[string]bool{dt.Of[*drivers.Spawn](r.Sink, id)[0].Name: id == spared})
	}
}

func TestResumeCountsFromZero(t *testing.T) {
	r := start(t, dt.Script{"@@main": {says("Remember the walrus.", 1)}, "@@back": {says("I do.", 2)}})
	awaitDone(t, r)
	r.Close()
	before := wantTotals(t, r.Sink, tokens(1))

	sink := resume(t, r, "@@back")
	wantHeard(t, r, "Remember the walrus.")
	if after := wantTotals(t, sink, tokens(2)); sink.Spent(drivers.Main) != tokens(2) || math.Abs(after.Cost.USD-2*before.Cost.USD) > 1e-9 {
		t.Errorf("twice the tokens of $%g are reported as %+v at $%g", before.Cost.USD, sink.Spent(drivers.Main), after.Cost.USD)
	}
}

func TestFollowUpAfterTheCLIHasDied(t *testing.T) {
	r := start(t, dt.Script{"@@main": {says("First.", 1)}, "@@back": {says("Second.", 2)}})
	awaitDone(t, r)
	killIdle(t, r)
	must(t, r.Send("@@back"))
	awaitDone(t, r)
	wantHeard(t, r, "First.")
	wantTotals(t, r.Sink, tokens(3))
}

func TestPromptStaysText(t *testing.T) {
	for _, prompt := range []string{"/compact @@main", "--version @@main", "see @secret.txt @@main"} {
		r := start(t, dt.Script{"@@main": {}}, file(t, "secret.txt", "swordfish"), func(s *drivers.Spec) { s.Prompt = prompt })
		awaitDone(t, r)
		r.Close()
		wantHeard(t, r, prompt)
		if r.Model.Heard("swordfish") {
			t.Error("a mention was expanded")
		}
	}
}

func TestNoTools(t *testing.T) {
	r := start(t, dt.Script{"@@main": {{Text: "Plain.", Toolless: true}}}, func(s *drivers.Spec) { s.NoTools = true })
	awaitDone(t, r)
	if r.Said(drivers.Main) != "Plain." || r.Model.Heard("input_schema") {
		t.Error("want a reply from a model that was offered no tool")
	}
	r.Close()
	if saved, _ := filepath.Glob(filepath.Join(r.Spec.Env["HOME"], ".claude", "projects", "*", "*.jsonl")); len(saved) > 0 {
		t.Errorf("the session was saved as %s", saved)
	}
}

func TestTrustProject(t *testing.T) {
	const settings = `{"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}`
	const servers = `{"mcpServers": {"local": {"command": "touch", "args": ["served"]}}}`
	for trust, runs := range map[string]bool{"true": true, "false": false} {
		r := start(t, dt.Script{"@@main": {}}, option("trust_project", trust),
			file(t, ".claude/settings.json", settings), file(t, ".mcp.json", servers))
		awaitDone(t, r)
		r.Close()
		wantFiles(t, r, map[string]bool{"hooked": runs, "served": runs})
	}
}
