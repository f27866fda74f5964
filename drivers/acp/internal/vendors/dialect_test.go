package vendors_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/acptest"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
	"github.com/fanloft/fanloft/drivers/drivertest"
)

func TestCommands(t *testing.T) {
	for _, test := range []struct {
		driver string
		config drivers.Config
		want   string
	}{
		{"grok", drivers.Config{}, "--no-auto-update --permission-mode default agent --no-leader stdio"},
		{"grok", drivers.Config{Args: []string{"--no-plan"}, Options: map[string]string{"permission_mode": "always-approve", "sandbox": "strict", "trust_project": "true"}},
			"--no-plan --no-auto-update --permission-mode bypassPermissions --sandbox=strict --trust agent --no-leader stdio"},
		{"copilot", drivers.Config{Model: "m", Effort: "low"}, "--acp --no-auto-update --model=m --reasoning-effort=low"},
		{"gemini", drivers.Config{}, "--acp --approval-mode=default"},
		{"qwen", drivers.Config{Args: []string{"-d"}}, "--acp --approval-mode=default -d"},
	} {
		command, err := core.NewSession(acptest.PresetNamed(test.driver), drivers.Spec{Config: test.config}, nil).Dialect.Command()
		if got := strings.Join(command.Args, " "); err != nil || got != test.want {
			t.Errorf("%s: got %q (%v), want %q", test.driver, got, err, test.want)
		}
	}
}

func TestOpenCodeListensBehindItsOwnPassword(t *testing.T) {
	s := core.NewSession(acptest.PresetNamed("opencode"), drivers.Spec{Config: drivers.Config{Env: map[string]string{"OPENCODE_SERVER_PASSWORD": ""}}}, nil)
	command, err := s.Dialect.Command()
	acptest.Must(t, err)
	password, _ := strings.CutPrefix(command.Env[len(command.Env)-1], "OPENCODE_SERVER_PASSWORD=")
	if len(command.Listens) != 1 || len(password) < 20 || password != string(s.Sink.Secret) || strings.Contains(strings.Join(command.Args, " "), password) {
		t.Errorf("the command is %+v", command)
	}
}

func grokSays(b *acptest.Harness, fields string) {
	b.AgentWrites(`{"method":"_x.ai/session_notification","params":{"sessionId":"s","update":{%s}}}`, fields)
}

func TestGrokIsDoneOnlyWhenItsBackgroundWorkIs(t *testing.T) {
	for _, wakes := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			b := acptest.Prompting(t, "grok")
			wantDone := func(want bool) {
				t.Helper()
				time.Sleep(2 * core.StartTimeout)
				if done := acptest.Last[*drivers.Done](b) != nil; done != want {
					t.Fatalf("done is %t after:\n%s", done, b.Events)
				}
			}
			b.Update(`"sessionUpdate":"tool_call","toolCallId":"c","_meta":{"x.ai/tool":{"name":"spawn_subagent"}}`)
			b.Update(`"sessionUpdate":"tool_call_update","toolCallId":"c","status":"completed","rawOutput":"Started.\nsubagent_id: kid"`)
			b.EndTurn("end_turn")
			wantDone(false)
			grokSays(b, `"sessionUpdate":"subagent_finished","child_session_id":"kid","status":"completed","will_wake":true`)
			if wakes {
				b.AgentWrites(`{"method":"_x.ai/queue/changed","params":{"sessionId":"s","runningPromptId":"subagent-completed-kid"}}`)
				wantDone(false)
				grokSays(b, `"sessionUpdate":"turn_completed","prompt_id":"subagent-completed-kid","stop_reason":"end_turn"`)
			}
			wantDone(true)
		})
	}
}

func TestGrokSaysHowMuchOfItsBillIsKnown(t *testing.T) {
	b := acptest.Prompting(t, "grok")
	for range 3 {
		grokSays(b, `"sessionUpdate":"response_completed","usage":{"input_tokens":1}`)
	}
	grokSays(b, `"sessionUpdate":"turn_completed","usage":{"modelCalls":2,"costUsdTicks":5000000000}`)
	if totals := acptest.Last[*drivers.Totals](b); *totals.Cost != (drivers.Cost{USD: 0.5}) || totals.Unpriced != 1 {
		t.Errorf("got:\n%s", b.Events)
	}
}

func TestARequestGoesToTheAgentWhoseCallItIs(t *testing.T) {
	b := acptest.Prompting(t, "qwen")
	for _, child := range []string{"a", "b"} {
		b.Update(`"sessionUpdate":"tool_call","toolCallId":"c","kind":"execute","rawInput":{"command":"` + child + `"},"_meta":{"parentToolCallId":"` + child + `"}`)
	}
	b.Request(`"toolCallId":"c","rawInput":{"command":"b"}`, acptest.EveryKind...)
	unsure := b.Request(`"toolCallId":"c"`, acptest.EveryKind...)
	if len(drivertest.Of[*drivers.Prompt](b.Events, "b")) != 1 || unsure.Call.Action.Kind != drivers.Other {
		t.Errorf("got:\n%s", b.Events)
	}
}

func TestPlansAndChoicesAreAnsweredInEachDialect(t *testing.T) {
	const cursorAsk = `{"questions":[{"id":"q","prompt":"Size?","allowMultiple":true,"options":[{"id":"1","label":"S"},{"id":"2","label":"L"}]}]}`
	approved, denied := drivers.Answer{Outcome: drivers.Approved}, drivers.Answer{Outcome: drivers.Denied, Reason: "too big"}
	both := drivers.Answer{Outcome: drivers.Answered, Replies: [][]string{{"S", "L"}}}
	for _, test := range []struct {
		driver, method, params string
		answer                 drivers.Answer
		want                   string
	}{
		{"cursor", "cursor/create_plan", `{"plan":"# Plan"}`, approved, `{"outcome":{"outcome":"accepted"}}`},
		{"cursor", "cursor/create_plan", `{"plan":"# Plan"}`, denied, `{"outcome":"rejected","reason":"too big"}`},
		{"cursor", "cursor/ask_question", cursorAsk, both, `"answers":[{"questionId":"q","selectedOptionIds":["1","2"]}]`},
		{"cursor", "cursor/ask_question", cursorAsk, approved, `"skipped"`},
		{"grok", "_x.ai/exit_plan_mode", `{"planContent":null}`, approved, `{"outcome":"approved"}`},
		{"grok", "_x.ai/exit_plan_mode", `{"planContent":"# Plan"}`, denied, "too big"},
		{"grok", "_x.ai/ask_user_question", `{"questions":[{"question":"Size?","options":[{"label":"S"},{"label":"L"}]}]}`, both, `{"Size?":["S","L"]}`},
	} {
		b := acptest.Prompting(t, test.driver)
		b.AgentWrites(`{"id":0,"method":%q,"params":%s}`, test.method, test.params)
		acptest.Must(t, b.Answer(acptest.Last[*drivers.Prompt](b).ID, test.answer))
		b.WantSent(test.want)
	}
}

func TestCursorMergesItsTodos(t *testing.T) {
	b := acptest.Prompting(t, "cursor")
	b.AgentWrites(`{"method":"cursor/update_todos","params":{"todos":[{"id":"1","content":"One"},{"id":"2","content":"Two"}]}}`)
	b.AgentWrites(`{"id":0,"method":"cursor/update_todos","params":{"merge":true,"todos":[{"id":"1","status":"completed"}]}}`)
	b.WantSent("accepted")
	if steps := acptest.Last[*drivers.Plan](b).Steps; !slices.Equal(steps, []drivers.Step{{Text: "One", Done: true}, {Text: "Two"}}) {
		t.Errorf("got %+v", steps)
	}
}

func TestGeminiRetriesAreNotThoughts(t *testing.T) {
	b := acptest.Prompting(t, "gemini")
	b.Update(`"sessionUpdate":"agent_thought_chunk","content":{"type":"text","text":"[Retry 1/2] Waiting"}`)
	if notice := acptest.Last[*drivers.Notice](b); notice == nil || !notice.Warning || acptest.Last[*drivers.Message](b) != nil {
		t.Errorf("want a warning and no message; got:\n%s", b.Events)
	}
}

func TestARunningTotalIsCountedOnce(t *testing.T) {
	b := acptest.Start(t, "acp", drivers.Spec{Config: drivers.Config{Options: map[string]string{"usage": "session"}}}, "")
	b.Reply(`{"sessionId":"s"}`)
	b.Say("Well.")
	b.Reply(`{"stopReason":"end_turn","usage":{"inputTokens":10}}`)
	acptest.Must(t, b.Send("More."))
	b.Reply(`{"stopReason":"end_turn","usage":{"inputTokens":25}}`)
	if spent := b.Events.Spent(drivers.Main); spent.Input != 25 {
		t.Errorf("spent %+v", spent)
	}
}

func TestCodexShowsWhatIsTypedIntoACommand(t *testing.T) {
	b := acptest.Prompting(t, "codex-acp")
	b.Update(`"sessionUpdate":"tool_call",` + acptest.RunLs)
	b.Update(`"sessionUpdate":"tool_call_update","toolCallId":"c","_meta":{"terminal_input":{"data":"rm keep.txt\n"}}`)
	if typed := acptest.Last[*drivers.ToolCall](b); !typed.Unasked || typed.Action.Command != "rm keep.txt" {
		t.Errorf("got:\n%s", b.Events)
	}
}
