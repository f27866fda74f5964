package codex_test

// These tests run the real Codex CLI against the scripted model.

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex"
	"github.com/fanloft/fanloft/drivers/codex/codextest"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/internal/expect"
)

const main = dt.MainMarker

func subject(agent dt.Agent, adjust func(*drivers.Spec)) dt.Subject {
	return dt.Subject{Driver: codex.Driver{}, Agent: agent, Host: host.NewLocal(dt.Environ()), Adjust: adjust}
}

// setting overrides entries of Codex's config.toml.
func setting(pairs ...string) func(*drivers.Spec) {
	return func(spec *drivers.Spec) {
		for _, pair := range pairs {
			spec.Args = append(spec.Args, "-c", pair)
		}
	}
}

func bothVersions(t *testing.T, test func(*testing.T, dt.Agent)) {
	t.Run("v1", func(t *testing.T) { test(t, dt.Codex) })
	t.Run("v2", func(t *testing.T) { test(t, dt.CodexV2) })
}

func TestOldestVersion(t *testing.T) {
	codextest.UseOld(t)
	r := dt.Start(t, subject(dt.Codex, nil), nil)
	_, who := dt.Await[*drivers.Identity](t, r.Sink)
	expect.Equal(t, "the version", who.Version, codex.Driver{}.Describe().OldestTested)
	r.Close()

	t.Run("v1", func(t *testing.T) { dt.Conform(t, subject(dt.Codex, nil)) })
	t.Run("v2", func(t *testing.T) { dt.Conform(t, subject(codextest.OldV2, nil)) })
	t.Run("names", func(t *testing.T) {
		r := dt.Start(t, subject(codextest.OldV2, nil), dt.Script{main: {dt.Call(codextest.OldV2.Spawn("alpha", "hello"))}})
		r.Finish(dt.ApproveAll)
		_, spawn := dt.Await[*drivers.Spawn](t, r.Sink)
		expect.Equal(t, "the subagent's name", spawn.Name, "alpha")
	})
	t.Run("no tools v1", func(t *testing.T) { noTools(t, dt.Codex) })
	t.Run("no tools v2", func(t *testing.T) { noTools(t, codextest.OldV2) })
	t.Run("conversation", TestAConversationKeepsItsCommands)
	t.Run("settings", TestSettingsChangeBetweenTurns)
	t.Run("edits", TestAcceptedEditsStayInTheWorkspace)
}

func lastRequest(r *dt.Run) string {
	requests := r.Model.Requests()
	return requests[len(requests)-1].Body
}

func TestConformance(t *testing.T) {
	bothVersions(t, func(t *testing.T, agent dt.Agent) { dt.Conform(t, subject(agent, nil)) })
}

func TestStreamsAndIdentity(t *testing.T) {
	plan := dt.Tool{Name: "update_plan", Input: dt.Object{"plan": []dt.Object{
		{"step": "look", "status": "completed"}, {"step": "fix", "status": "in_progress"},
	}}}
	// The command waits for its first output to be seen, or Codex would not stream it.
	slow := dt.Codex.Shell("until [ -e go ]; do echo waiting; sleep 0.1; done; exit 3")
	r := dt.Start(t, subject(dt.Codex, func(spec *drivers.Spec) {
		spec.Effort, spec.Options = "high", map[string]string{"approval_policy": "never"}
		setting("tools.update_plan.enabled=true")(spec)
	}), dt.Script{main: {
		{Thinking: "Let me think.", Text: "On it.", Tools: []dt.Tool{plan}},
		dt.Call(slow),
		{Text: "Over.", Usage: drivers.Usage{Input: 70, CacheRead: 20, Output: 10}},
	}})
	dt.Await[*drivers.ToolOutput](t, r.Sink)
	expect.NoError(t, os.WriteFile(filepath.Join(r.Spec.Dir, "go"), nil, 0o600))
	dt.Await[*drivers.Done](t, r.Sink)

	streamed := map[bool]string{}
	for _, m := range dt.All[*drivers.Message](r.Sink) {
		if m.Delta {
			streamed[m.Thinking] += m.Text
		}
	}
	expect.Equal(t, "deltas", streamed, map[bool]string{true: "Let me think.", false: "On it.Over."})
	expect.Equal(t, "plans", dt.All[*drivers.Plan](r.Sink), []*drivers.Plan{{Steps: []drivers.Step{{Text: "look", Done: true}, {Text: "fix", Active: true}}}})
	_, result := dt.Await[*drivers.ToolResult](t, r.Sink)
	expect.Equal(t, "exit 3 failed", result.Failed, true)
	expect.Contains(t, "the request", lastRequest(r), `"effort":"high"`, `"summary":"auto"`, `"model":"gpt-5.5"`)
	gauges := dt.All[*drivers.Context](r.Sink)
	if last := gauges[len(gauges)-1]; last.Used != 100 || last.Size < 1000 {
		t.Errorf("the context reads %+v", last)
	}
	who := dt.All[*drivers.Identity](r.Sink)
	if !strings.HasPrefix(who[0].Version, "0.") || who[1].Model != "gpt-5.5" || who[1].Session == "" {
		t.Errorf("the identity reads %+v, %+v", who[0], who[1])
	}
	expect.Equal(t, "unknown events", dt.All[*drivers.Unknown](r.Sink), nil)
}

var patch = dt.Tool{Name: "apply_patch", Custom: `*** Begin Patch
*** Add File: new.txt
+hello
*** Update File: old.txt
*** Move to: moved.txt
@@
 one
-two
+three
*** Delete File: gone.txt
*** End Patch
`}

func TestFileChanges(t *testing.T) {
	r := dt.Start(t, subject(dt.Codex, func(spec *drivers.Spec) {
		expect.NoError(t, os.WriteFile(filepath.Join(spec.Dir, "old.txt"), []byte("one\ntwo\n"), 0o600))
		expect.NoError(t, os.WriteFile(filepath.Join(spec.Dir, "gone.txt"), []byte("bye\n"), 0o600))
	}), dt.Script{main: {dt.Call(patch), dt.Call(patch)}})
	in := func(name string) string { return filepath.Join(r.Spec.Dir, name) }
	for _, outcome := range []drivers.Outcome{drivers.Denied, drivers.Approved} {
		_, prompt := r.Next()
		expect.Equal(t, "the action", prompt.Call.Action, drivers.Action{Kind: drivers.Edit, Changes: []drivers.Change{
			{Path: in("gone.txt"), Delete: true, Old: "bye\n"},
			{Path: in("new.txt"), New: "hello\n"},
			{Path: in("old.txt"), MoveTo: in("moved.txt"), Diff: "@@ -1,2 +1,2 @@\n one\n-two\n+three\n"},
		}})
		expect.Equal(t, "applied before approval", r.Exists("new.txt"), false)
		expect.NoError(t, r.Answer(prompt.ID, drivers.Answer{Outcome: outcome}))
	}
	dt.Await[*drivers.Done](t, r.Sink)
	expect.Equal(t, "new, moved and gone exist", []bool{r.Exists("new.txt"), r.Exists("moved.txt"), r.Exists("gone.txt")}, []bool{true, true, false})
}

func TestAnApprovalIsNotRemembered(t *testing.T) {
	twice := dt.Call(dt.Codex.Shell("touch twice"))
	r := dt.Start(t, subject(dt.Codex, setting(`approvals_reviewer="auto_review"`, `approval_policy="never"`)), dt.Script{main: {twice, twice}})
	r.Finish(dt.ApproveAll)
	expect.Equal(t, "prompts", len(dt.All[*drivers.Prompt](r.Sink)), 2)
}

func TestPermissionsRequest(t *testing.T) {
	ask := dt.Call(dt.Tool{Name: "exec", Custom: `text(await tools.permissions__request_permissions({reason:"To save",permissions:{file_system:{write:["."]}}}))`})
	write := dt.Call(dt.CodexV2.Shell("touch saved"))
	r := dt.Start(t, subject(dt.CodexV2, func(spec *drivers.Spec) {
		spec.Options = map[string]string{"approval_policy": "on-request", "sandbox": "read-only"}
		setting("features.request_permissions_tool=true")(spec)
	}), dt.Script{main: {ask, write, ask, write}})
	for _, outcome := range []drivers.Outcome{drivers.Denied, drivers.Approved} {
		_, prompt := r.Next()
		expect.Equal(t, "the action", prompt.Call.Action, drivers.Action{Paths: []string{r.Spec.Dir}})
		expect.Equal(t, "written before approval", r.Exists("saved"), false)
		expect.NoError(t, r.Answer(prompt.ID, drivers.Answer{Outcome: outcome}))
	}
	dt.Await[*drivers.Done](t, r.Sink)
	expect.Equal(t, "written after approval", r.Exists("saved"), true)
}

var askAsync = dt.Call(dt.Tool{Name: "request_user_input_async", Input: dt.Object{
	"questions": []dt.Object{{"title": "Which size?", "options": []string{"Small", "Large"}}},
}})

func TestAQuestionInAMessageHoldsDoneBack(t *testing.T) {
	for heard, answer := range map[string]drivers.Answer{
		"My answer: Huge":    {Outcome: drivers.Answered, Replies: [][]string{{"Huge"}}},
		"My reason: you see": {Outcome: drivers.Denied, Reason: "you see"},
	} {
		r := dt.Start(t, subject(dt.CodexV2, nil), dt.Script{main: {askAsync, {Text: "Waiting."}, {Text: "Thanks."}}})
		_, prompt := r.Next()
		expect.Equal(t, "questions", prompt.Questions, []drivers.Question{{Text: "Which size?", Choices: []drivers.Choice{{Label: "Small"}, {Label: "Large"}}}})
		r.Until(t, "the end of the turn", func() bool { return strings.Contains(strings.Join(r.Traffic(), ""), `"turn/completed"`) })
		expect.NoError(t, r.Answer(prompt.ID, answer))
		dt.Await[*drivers.Done](t, r.Sink)
		expect.Contains(t, "the speech", r.Said(drivers.Main), "Thanks.")
		expect.Contains(t, "the request", lastRequest(r), heard)
	}
}

// mcpServer has one tool, which asks for a size and returns the reply.
const mcpServer = `
say() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
while read -r line; do
	id=$(printf %s "$line" | grep -o '"id":[0-9]*' | head -1)
	case $line in
	*'"initialize"'*) say "$id"',"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"shop","version":"1"}}' ;;
	*'"tools/list"'*) say "$id"',"result":{"tools":[{"name":"order","inputSchema":{"type":"object"}}]}' ;;
	*'"tools/call"'*)
		say '"id":99,"method":"elicitation/create","params":{"message":"Details?","requestedSchema":{"type":"object","properties":{"size":{"type":"integer"}}}}'
		read -r reply
		say "$id"',"result":{"content":[{"type":"text","text":"'"$(printf %s "$reply" | tr -d '"')"'"}]}' ;;
	*) [ -z "$id" ] || say "$id"',"error":{"code":-32601,"message":"no"}' ;;
	esac
done`

var (
	withMCP = setting(`mcp_servers.shop.command="sh"`, `mcp_servers.shop.required=true`, `mcp_servers.shop.args=["-c",'''`+mcpServer+`''']`)
	order   = dt.Tool{Name: "exec", Custom: `text(await tools.mcp__shop__order({item:"hat"}))`}
)

func TestAnMCPCallIsApprovedAndThenAsks(t *testing.T) {
	r := dt.Start(t, subject(dt.CodexV2, withMCP), dt.Script{main: {dt.Call(order)}})
	_, prompt := r.Next()
	expect.Equal(t, "the call", *prompt.Call, drivers.ToolCall{Name: "mcp__shop__order", Input: drivers.JSON(`{"item":"hat"}`)})
	expect.NoError(t, r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Approved}))
	_, prompt = r.Next()
	expect.Equal(t, "the form", prompt.Questions, []drivers.Question{{Header: "size", Text: "size"}})
	expect.NoError(t, r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Answered, Replies: [][]string{{"58"}}}))
	_, result := dt.Await[*drivers.ToolResult](t, r.Sink)
	expect.Contains(t, "what the server got", result.Text, "action:accept", "size:58")
}

func TestKeysInTheSettingsAreNotRecorded(t *testing.T) {
	r := dt.Start(t, subject(dt.Codex, func(spec *drivers.Spec) {
		withMCP(spec)
		setting(`mcp_servers.shop.env.KEY="swordfish"`)(spec)
	}), nil)
	r.Finish(dt.ApproveAll)
	expect.Equal(t, "the key is on record", strings.Contains(strings.Join(r.Traffic(), ""), "swordfish"), false)
}

func TestSteerAndFollowUp(t *testing.T) {
	r := dt.Start(t, subject(dt.Codex, nil), dt.Script{
		main:        {dt.Call(dt.Codex.Shell("touch a"))},
		"@@steered": {{Text: "Steered."}},
		"@@again":   {{Text: "Again."}},
	})
	expect.NoError(t, r.Send("sent during the handshake"))
	_, prompt := r.Next()
	expect.Contains(t, "the first request", lastRequest(r), "sent during the handshake")
	expect.NoError(t, r.Send("@@steered"))
	expect.NoError(t, r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Approved}))
	r.Finish(dt.ApproveAll)
	expect.Contains(t, "the speech", r.Said(drivers.Main), "Steered.")
	expect.NoError(t, r.Send("@@again"))
	r.Finish(dt.ApproveAll)
	expect.Contains(t, "the speech", r.Said(drivers.Main), "Again.")
}

func TestASubagentsDenialCarriesItsReason(t *testing.T) {
	bothVersions(t, func(t *testing.T, agent dt.Agent) {
		r := dt.Start(t, subject(agent, nil), dt.Script{
			main:      {dt.Call(agent.Spawn("alpha", "@@alpha"))},
			"@@alpha": {dt.Call(agent.Shell("touch no"))},
		})
		r.Finish(func(string, *drivers.Prompt) drivers.Answer {
			return drivers.Answer{Outcome: drivers.Denied, Reason: "use pnpm"}
		})
		// Version 2 takes no message for a subagent.
		hearer := map[string]string{"gpt-5.5": "@@alpha", "gpt-6.3-astra": main}[r.Spec.Model]
		if !slices.ContainsFunc(r.Model.Requests(), func(q dt.Request) bool { return q.Marker == hearer && strings.Contains(q.Body, "use pnpm") }) {
			t.Errorf("%s never heard the reason", hearer)
		}
		expect.Equal(t, "the denied command ran", r.Exists("no"), false)
	})
}

func TestInterruptEndsEveryTurnButNotTheSession(t *testing.T) {
	bothVersions(t, func(t *testing.T, agent dt.Agent) {
		r := dt.Start(t, subject(agent, nil), dt.Script{
			main:      {dt.Call(agent.Spawn("alpha", "@@alpha")), dt.Call(agent.Shell("echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 600"))},
			"@@alpha": {dt.Call(agent.Shell("touch never"))},
			"@@again": {{Text: "Again."}},
		})
		var child string
		for range 2 {
			if agentID, prompt := r.Next(); agentID == drivers.Main {
				expect.NoError(t, r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Approved}))
			} else {
				child = agentID
			}
		}
		r.Until(t, "the command", func() bool { return r.Exists("pid") })
		expect.NoError(t, r.Interrupt())
		expect.NoError(t, r.Send("@@again"))
		dt.AwaitNth[*drivers.Done](t, r.Sink, 2)
		expect.Equal(t, "endings", dt.All[*drivers.Done](r.Sink), []*drivers.Done{{Interrupted: true}, {}})
		expect.Equal(t, "the child's end", dt.Of[*drivers.Completed](r.Sink, child), []*drivers.Completed{{Status: drivers.AgentCancelled}})
		expect.Equal(t, "the child's withdrawals", len(dt.Of[*drivers.Withdrawn](r.Sink, child)), 1)
		expect.Contains(t, "the speech", r.Said(drivers.Main), "Again.")
		r.Until(t, "the command's end", func() bool { return !alive(t, filepath.Join(r.Spec.Dir, "pid")) })
		expect.Equal(t, "the child's command ran", r.Exists("never"), false)
	})
}

func TestInterruptDuringTheHandshake(t *testing.T) {
	r := dt.Start(t, subject(dt.Codex, nil), dt.Script{main: {{Hold: make(chan struct{})}}})
	expect.NoError(t, r.Interrupt())
	_, done := dt.Await[*drivers.Done](t, r.Sink)
	expect.Equal(t, "interrupted", done.Interrupted, true)
}

func TestStoppingASubagentWakesItsParent(t *testing.T) {
	bothVersions(t, func(t *testing.T, agent dt.Agent) {
		wait := dt.Call(dt.Tool{Namespace: "collaboration", Name: "wait_agent", Input: dt.Object{"timeout_ms": 600_000}})
		if agent.Join != nil {
			wait = agent.Join(1)[0]
		}
		r := dt.Start(t, subject(agent, nil), dt.Script{
			// The parent is told the task's first line, which must hold no marker.
			main:      {dt.Call(agent.Spawn("alpha", "alpha\n@@alpha")), wait},
			"@@alpha": {dt.Call(agent.Shell("touch never"))},
		})
		child, _ := r.Next()
		r.Until(t, "the parent to wait", func() bool { return len(dt.Of[*drivers.ToolCall](r.Sink, drivers.Main)) == 2 })
		expect.NoError(t, r.StopAgent(child))
		_, done := dt.Await[*drivers.Done](t, r.Sink)
		expect.Equal(t, "interrupted", done.Interrupted, false)
		expect.Equal(t, "the child's end", dt.Of[*drivers.Completed](r.Sink, child), []*drivers.Completed{{Status: drivers.AgentCancelled}})
		expect.Contains(t, "the request", lastRequest(r), "I stopped your subagent")
	})
}

func TestResumeCountsFromZero(t *testing.T) {
	cost := func(n int64) drivers.Usage { return drivers.Usage{Input: 10 * n, Output: n, CacheRead: 3 * n} }
	retask := dt.Tool{Namespace: "collaboration", Name: "followup_task", Input: dt.Object{"target": "alpha", "message": "@@more"}}
	first := dt.Start(t, subject(dt.CodexV2, nil), dt.Script{
		main:        {{Tools: []dt.Tool{dt.CodexV2.Spawn("alpha", "@@alpha")}, Usage: cost(1)}, {Text: "Remember the heron.", Usage: cost(2)}},
		"@@alpha":   {{Text: "Once.", Usage: cost(4)}},
		"@@resumed": {{Tools: []dt.Tool{retask}, Usage: cost(8)}, {Text: "Back.", Usage: cost(16)}},
		"@@more":    {{Text: "Twice.", Usage: cost(32)}},
	})
	first.Finish(dt.ApproveAll)
	first.Close()
	child, _ := dt.Await[*drivers.Spawn](t, first.Sink)
	_, identity := dt.AwaitNth[*drivers.Identity](t, first.Sink, 2)

	second := dt.Start(t, subject(dt.CodexV2, func(spec *drivers.Spec) {
		spec.Config, spec.Dir = first.Spec.Config, first.Spec.Dir
		spec.Prompt, spec.Resume = "@@resumed", identity.Session
	}), nil)
	second.Finish(dt.ApproveAll)
	expect.Equal(t, "the main agent's tokens", second.Spent(drivers.Main), cost(8+16))
	expect.Equal(t, "the child's tokens", second.Spent(child), cost(32))
	expect.Equal(t, "the child's name", dt.Of[*drivers.Spawn](second.Sink, child)[0].Name, "alpha")
	expect.Equal(t, "the history reached the model", first.Model.Heard("Remember the heron."), true)
}

func TestNoTools(t *testing.T) { bothVersions(t, noTools) }

func noTools(t *testing.T, agent dt.Agent) {
	r := dt.Start(t, subject(agent, func(spec *drivers.Spec) {
		spec.NoTools = true
		withMCP(spec)
	}), dt.Script{
		main: {dt.Call(agent.Shell("touch never"), agent.Spawn("alpha", "hello"), patch, order), {Text: "Plain."}},
	})
	r.Finish(dt.ApproveAll)
	expect.Equal(t, "calls", dt.All[*drivers.ToolCall](r.Sink), nil)
	expect.Equal(t, "the speech", r.Said(drivers.Main), "Plain.")
	saved, _ := filepath.Glob(filepath.Join(r.Spec.Env["CODEX_HOME"], "sessions/*/*/*/*"))
	expect.Equal(t, "saved sessions", saved, nil)
}

func TestTypingIntoACommandIsAnUnaskedCall(t *testing.T) {
	shell := dt.Tool{Name: "exec_command", Input: dt.Object{"cmd": "sh", "login": false, "tty": true, "yield_time_ms": 300}}
	keys := dt.Tool{Name: "write_stdin", Compute: func(r dt.Request) any {
		return dt.Object{"session_id": drivers.JSON(r.Find(`session ID (\d+)`)[0]), "chars": "touch typed\n"}
	}}
	r := dt.Start(t, subject(dt.Codex, nil), dt.Script{main: {dt.Call(shell), dt.Call(keys)}})
	r.Finish(dt.ApproveAll)
	r.Until(t, "the typed command", func() bool { return r.Exists("typed") })
	calls := dt.All[*drivers.ToolCall](r.Sink)
	typed := calls[len(calls)-1]
	expect.Equal(t, "the call", typed.Action, drivers.Action{Kind: drivers.Run, Command: "touch typed", Dir: r.Spec.Dir})
	expect.Equal(t, "unasked", []bool{calls[0].Unasked, typed.Unasked}, []bool{false, true})
}

func TestHooks(t *testing.T) {
	const block, stop = "echo not today >&2; exit 2", `echo '{"continue":false,"stopReason":"not today"}'`
	for _, c := range []struct {
		event, command string
		fails          bool
	}{
		{"UserPromptSubmit", block, true},
		{"SessionStart", stop, true},
		{"PreToolUse", block, false}, // the model hears of it and goes on
		{"Stop", stop, false},
	} {
		t.Run(c.event, func(t *testing.T) {
			hook := setting(fmt.Sprintf(`hooks.%s=[{hooks=[{type="command",command=%q,statusMessage="checking"}]}]`, c.event, c.command))
			r := dt.Start(t, subject(dt.Codex, func(spec *drivers.Spec) {
				hook(spec)
				trustHooks(t, spec)
			}), dt.Script{main: {dt.Call(dt.Codex.Shell("true")), {Text: "Over."}}})
			if c.fails {
				_, failure := dt.Await[*drivers.Failure](t, r.Sink)
				expect.Contains(t, "the reason", failure.Reason, "hook", "not today")
			} else {
				r.Finish(dt.ApproveAll)
			}
			expect.Contains(t, "the events", r.String(), `activity {"text":"checking"}`, "Codex: not today")
			expect.Equal(t, "done", len(dt.All[*drivers.Done](r.Sink)) > 0, !c.fails)
		})
	}
}

// trustHooks does what a user does in Codex's own dialog, with the hash that Codex gives.
func trustHooks(t *testing.T, spec *drivers.Spec) {
	server := exec.CommandContext(t.Context(), "codex", append([]string{"app-server"}, spec.Args...)...)
	server.Env = append(dt.Environ(), "HOME="+spec.Env["HOME"], "CODEX_HOME="+spec.Env["CODEX_HOME"])
	server.Dir = spec.Dir
	stdin, err := server.StdinPipe()
	expect.NoError(t, err)
	stdout, err := server.StdoutPipe()
	expect.NoError(t, err)
	expect.NoError(t, server.Start())
	defer func() { expect.NoError(t, errors.Join(stdin.Close(), server.Wait())) }()
	fmt.Fprintln(stdin, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}`)
	fmt.Fprintln(stdin, `{"id":2,"method":"hooks/list","params":{}}`)
	listed := regexp.MustCompile(`"key":("[^"]+").*"currentHash":("[^"]+")`)
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if hook := listed.FindStringSubmatch(lines.Text()); hook != nil {
			editConfig(t, spec, "[features]", fmt.Sprintf("[hooks.state.%s]\ntrusted_hash = %s\n[features]", hook[1], hook[2]))
			return
		} else if strings.HasPrefix(lines.Text(), `{"id":2,`) {
			t.Fatalf("no hook is listed: %s", lines.Text())
		}
	}
}

func editConfig(t *testing.T, spec *drivers.Spec, from, to string) {
	path := filepath.Join(spec.Env["CODEX_HOME"], "config.toml")
	text, err := os.ReadFile(path)
	expect.NoError(t, err)
	expect.NoError(t, os.WriteFile(path, []byte(strings.Replace(string(text), from, to, 1)), 0o600))
}

func TestSandboxDefault(t *testing.T) {
	for want, config := range map[string]string{"workspaceWrite": "", "readOnly": `sandbox_mode = "read-only"`} {
		r := dt.Start(t, subject(dt.Codex, func(spec *drivers.Spec) {
			editConfig(t, spec, `sandbox_mode = "danger-full-access"`, config)
		}), nil)
		r.Finish(dt.ApproveAll)
		expect.Contains(t, "the traffic", strings.Join(r.Traffic(), "\n"), `"sandbox":{"type":"`+want)
	}
}

func TestFailuresSayWhatToDo(t *testing.T) {
	for name, c := range map[string]struct {
		turn   dt.Turn
		adjust func(*drivers.Spec)
		want   []string
	}{
		"signed out":   {adjust: setting(`model_providers.scripted.requires_openai_auth=true`), want: []string{"not logged in", "codex login"}},
		"bad key":      {turn: dt.Turn{Status: http.StatusUnauthorized}, want: []string{"not logged in", "codex login"}},
		"no key":       {adjust: func(spec *drivers.Spec) { delete(spec.Env, "SCRIPTED_KEY") }, want: []string{"SCRIPTED_KEY", "`env`"}},
		"rate limited": {turn: dt.Turn{Status: http.StatusTooManyRequests}, want: []string{"rate limited", "`concurrency`"}},
		"no quota":     {turn: dt.Turn{Status: http.StatusPaymentRequired}, want: []string{"out of quota"}},
		"wrong model":  {turn: dt.Turn{Status: http.StatusBadRequest, Text: "The model `x` does not exist."}, want: []string{"(The model `x` does not exist.)", "check `model`"}},
		"model 404":    {turn: dt.Turn{Status: http.StatusNotFound, Text: "The model `x` does not exist."}, want: []string{"check `model`"}},
		"bad config":   {adjust: setting(`model_provider="nobody"`), want: []string{"config.toml"}},
		"bad flag":     {adjust: func(spec *drivers.Spec) { spec.Args = []string{"--nonsense"} }, want: []string{"exit code 2", "`args`"}},
		"bad session":  {adjust: func(spec *drivers.Spec) { spec.Resume = "00000000-0000-7000-8000-000000000000" }, want: []string{"afresh"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := dt.Start(t, subject(dt.Codex, c.adjust), dt.Script{main: {c.turn}})
			_, failure := dt.Await[*drivers.Failure](t, r.Sink)
			r.Close()
			expect.Contains(t, "the reason", failure.Reason, c.want...)
			expect.Equal(t, "failures and endings", len(dt.All[*drivers.Failure](r.Sink))+len(dt.All[*drivers.Done](r.Sink)), 1)
		})
	}
}

func TestNoCommandOutlivesTheSession(t *testing.T) {
	for name, end := range map[string]func(*dt.Run){"closed": func(*dt.Run) {}, "killed": (*dt.Run).Kill} {
		t.Run(name, func(t *testing.T) {
			r := dt.Start(t, subject(dt.Codex, nil), dt.Script{main: {dt.Call(dt.Codex.Shell("sleep 600 & echo $! > pid.tmp; mv pid.tmp pid; wait"))}})
			_, prompt := r.Next()
			expect.NoError(t, r.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Approved}))
			r.Until(t, "the command", func() bool { return r.Exists("pid") })
			expect.Equal(t, "alive at first", alive(t, filepath.Join(r.Spec.Dir, "pid")), true)
			end(r)
			r.Close()
			expect.Equal(t, "alive at last", alive(t, filepath.Join(r.Spec.Dir, "pid")), false)
		})
	}
}

// alive reports whether the process named in a file runs. A zombie does not.
func alive(t *testing.T, pidFile string) bool {
	pid, err := os.ReadFile(pidFile)
	expect.NoError(t, err)
	_, err = os.Readlink("/proc/" + strings.TrimSpace(string(pid)) + "/cwd")
	return err == nil
}

func TestAnEmptyReplyIsNoSuccess(t *testing.T) {
	r := dt.Start(t, subject(dt.Codex, nil), dt.Script{"@@main": {{}, {}, {}}})
	if _, failure := dt.Await[*drivers.Failure](t, r.Sink); !strings.Contains(failure.Reason, "without a word") {
		t.Errorf("the reason is %q", failure.Reason)
	}
}
