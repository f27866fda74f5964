package core_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/acptest"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
)

func TestOnlyAnApprovalGrantsAndOnlyOnce(t *testing.T) {
	for name, test := range map[string]struct {
		answer drivers.Answer
		kinds  []string
		want   string
		warns  bool
	}{
		"approved":        {drivers.Answer{Outcome: drivers.Approved}, acptest.EveryKind, `"allow_once!"`, false},
		"denied":          {drivers.Answer{Outcome: drivers.Denied}, acptest.EveryKind, `"reject_once!"`, false},
		"no outcome":      {drivers.Answer{}, acptest.EveryKind, `"reject_once!"`, false},
		"answered":        {drivers.Answer{Outcome: drivers.Answered}, acptest.EveryKind, `"reject_once!"`, false},
		"edited":          {drivers.Answer{Outcome: drivers.Approved, Command: "pwd"}, acptest.EveryKind, `"reject_once!"`, true},
		"only for always": {drivers.Answer{Outcome: drivers.Approved}, acptest.EveryKind[:2], `"cancelled"`, true},
		"never again":     {drivers.Answer{Outcome: drivers.Denied}, acptest.EveryKind[:3], `"cancelled"`, true},
	} {
		t.Run(name, func(t *testing.T) {
			b := acptest.Prompting(t, "acp")
			acptest.Must(t, b.Answer(b.Request(acptest.RunLs, test.kinds...).ID, test.answer))
			b.WantSent(test.want)
			if warned := acptest.Last[*drivers.Notice](b) != nil; warned != test.warns {
				t.Errorf("warned is %t", warned)
			}
		})
	}
}

func TestRequestsThatCannotBeShownAreRefused(t *testing.T) {
	for _, test := range []struct{ driver, method, params, want string }{
		{"acp", "fs/write_text_file", `{}`, "-32601"},
		{"grok", "_x.ai/new", `{}`, "-32601"},
		{"acp", "session/request_permission", `null`, "-32602"},
		{"acp", "session/request_permission", `{"toolCall":7}`, "-32602"},
		{"acp", "session/request_permission", `{"toolCall":{"rawInput":{"command":"ls","command":"rm x"}}}`, "-32602"},
		{"qwen", "session/request_permission", `{"toolCall":{"_meta":{"qwenQuestions":7}},"options":[{}]}`, "-32602"},
		{"grok", "_x.ai/ask_user_question", `{"questions":[]}`, "-32602"},
		{"cursor", "cursor/ask_question", `{"questions":"why"}`, "-32602"},
	} {
		b := acptest.Prompting(t, test.driver)
		b.AgentWrites(`{"id":"r","method":%q,"params":%s}`, test.method, test.params)
		b.WantSent(`"id":"r","error":{"code":` + test.want)
		if noticed := acptest.Last[*drivers.Notice](b) != nil; acptest.Last[*drivers.Prompt](b) != nil || noticed != (test.want == "-32602") {
			t.Errorf("%s %s gave:\n%s", test.method, test.params, b.Events)
		}
	}
}

func TestADenialIsFollowedUpWhereItMustBe(t *testing.T) {
	for _, test := range []struct {
		reason, stop, want string
		wentOn             bool
	}{
		{"", "end_turn", core.CarryOn, false},
		{"", "cancelled", core.CarryOn, false},
		{"use fd", "end_turn", "`ls`. The reason: use fd", false},
		{"use fd", "end_turn", "use fd", true},
		{"", "end_turn", "reject_once", true},
	} {
		b := acptest.Prompting(t, "acp")
		acptest.Must(t, b.Answer(b.Request(acptest.RunLs, acptest.EveryKind...).ID, drivers.Answer{Outcome: drivers.Denied, Reason: test.reason}))
		if test.wentOn {
			b.Say("Fine.")
		}
		b.EndTurn(test.stop)
		b.WantSent(test.want)
		if done := acptest.Last[*drivers.Done](b) != nil; done != (test.want == "reject_once") {
			t.Errorf("%+v: done is %t", test, done)
		}
	}
}

func TestTurnsThatAreNoSuccess(t *testing.T) {
	for reason, want := range map[string]string{
		"refusal": "refused", "refused": "refused", "max_tokens": "out of tokens", "max_model_turns": "limit of model calls",
		"cancelled": "cancelled its own turn", "": "unknown reason",
	} {
		b := acptest.Prompting(t, "fx")
		b.Say("Well.")
		b.EndTurn(reason)
		b.WantFailure(want)
	}

	silent := acptest.Prompting(t, "acp")
	silent.EndTurn("end_turn")
	silent.WantFailure("without a word")

	paused := acptest.Start(t, "claude-agent-acp", drivers.Spec{}, "")
	paused.Reply(`{"sessionId":"s","modes":{"currentModeId":"default"}}`)
	paused.Say("Well.")
	paused.AgentWrites(`{"method":"_claude/sdkMessage","params":{"message":{"type":"result","terminal_reason":"completed","stop_reason":"pause_turn"}}}`)
	paused.EndTurn("end_turn")
	paused.WantFailure("pause_turn")

	fallenSilent := acptest.Prompting(t, "acp")
	fallenSilent.Say("Well.")
	fallenSilent.EndTurn("end_turn")
	acptest.Must(t, fallenSilent.Send("More."))
	fallenSilent.EndTurn("end_turn")
	if acptest.Last[*drivers.Failure](fallenSilent) == nil || len(drivertest.All[*drivers.Done](fallenSilent.Events)) != 1 {
		t.Errorf("want the silent follow-up to fail; got:\n%s", fallenSilent.Events)
	}

	abandoned := acptest.Prompting(t, "acp")
	abandoned.Request(acptest.RunLs, acptest.EveryKind...)
	abandoned.EndTurn("end_turn")
	abandoned.WantSent("cancelled")
	abandoned.WantFailure("still waiting for an answer")
}

func TestErrorsSayWhatToDo(t *testing.T) {
	for refusal, want := range map[string]string{
		`"code":-32000,"message":"Sign in first"`:                                "Gemini CLI is not logged in; run: gemini",
		`"code":-32000,"message":"Authenticate","data":{"authMethods":[]}`:       "run: gemini (Authenticate)",
		`"code":401,"message":"No."`:                                             "not logged in",
		`"code":-32603,"message":"Internal error","data":"429 for this API key"`: "rate limited",
		`"code":-32603,"message":"x","data":{"details":"insufficient_quota"}`:    "out of quota",
		`"code":-32603,"message":"The model gpt-9 does not exist"`:               "check `model`",
		`"code":-32603,"message":"not_found_error: gpt-9"`:                       "check `model`",
		`"code":-32603,"message":"disk full"`:                                    "reported an error: disk full",
	} {
		b := acptest.Prompting(t, "gemini")
		b.AgentWrites(`{"id":%s,"error":{%s}}`, b.LastCall(""), refusal)
		b.WantFailure(want)
	}
}

func TestAPromptEndsWithItsCall(t *testing.T) {
	b := acptest.Prompting(t, "acp")
	b.Update(`"sessionUpdate":"tool_call",` + acptest.RunLs)
	prompt := b.Request(`"toolCallId":"c"`, acptest.EveryKind...)
	b.Update(`"sessionUpdate":"tool_call_update","toolCallId":"c","status":"failed"`)
	acptest.Must(t, b.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Approved}))
	b.WantSent("cancelled")
	if prompt.Call.Action.Command != "ls" || acptest.Last[*drivers.Withdrawn](b) == nil {
		t.Errorf("got:\n%s", b.Events)
	}
}

func TestInterruptKeepsTheSessionAndItsMessages(t *testing.T) {
	b := acptest.Start(t, "acp", drivers.Spec{}, "")
	acptest.Must(t, b.Interrupt())
	b.Reply(`{"sessionId":"s"}`)
	acptest.Must(t, b.Send("Now."))
	b.WantSent(`"Go.\n\nNow."`)
	if err := b.Send("Sooner."); !errors.Is(err, drivers.ErrUnsupported) {
		t.Errorf("steering gave %v", err)
	}

	acptest.Must(t, b.Interrupt())
	b.WantSent("session/cancel")
	if late := b.Request(acptest.RunLs, acptest.EveryKind...); late != nil {
		t.Error("a request was shown after the interrupt")
	}
	b.WantSent("cancelled")
	b.EndTurn("cancelled")
	if done := drivertest.All[*drivers.Done](b.Events); len(done) != 2 || !done[0].Interrupted || !done[1].Interrupted {
		t.Errorf("got:\n%s", b.Events)
	}
}

func TestUpdatesBecomeEvents(t *testing.T) {
	b := acptest.Prompting(t, "acp")
	before := len(b.Events.Events())
	b.Update(`"sessionUpdate":"agent_thought_chunk","content":{"type":"text","text":"Hm."}`)
	b.Say("A ")
	b.Say("b.")
	b.Update(`"sessionUpdate":"tool_call",` + acptest.RunLs)
	for _, output := range []string{"x", "xy"} {
		b.Update(`"sessionUpdate":"tool_call_update","toolCallId":"c","content":[{"type":"content","content":{"text":"` + output + `"}}]`)
	}
	b.Update(`"sessionUpdate":"plan","entries":[{"content":"One","status":"completed"},{"content":"Two","status":"in_progress"}]`)
	b.Update(`"sessionUpdate":"usage_update","used":5,"size":9,"cost":{"amount":0.5,"currency":"USD"}`)
	b.Update(`"sessionUpdate":"novel"`)
	b.EndTurn("end_turn")
	want := []string{
		`"" message {"id":"m1","thinking":true,"delta":true,"text":"Hm."}`,
		`"" message {"id":"m1","thinking":true,"text":"Hm."}`,
		`"" message {"id":"m2","delta":true,"text":"A "}`,
		`"" message {"id":"m2","delta":true,"text":"b."}`,
		`"" message {"id":"m2","text":"A b."}`,
		`"" tool-call {"id":"c","name":"execute","action":{"kind":"run","command":"ls"},"input":{"command":"ls"}}`,
		`"" tool-output {"id":"c","text":"x"}`,
		`"" tool-output {"id":"c","text":"y"}`,
		`"" plan {"steps":[{"text":"One","done":true},{"text":"Two","active":true}]}`,
		`"" context {"used":5,"size":9}`,
		`"" totals {"cost":{"usd":0.5,"estimate":true}}`,
		`"" unknown {"name":"novel","payload":{"sessionId":"s","update":{"sessionUpdate":"novel"}}}`,
		`"" tool-result {"id":"c","name":"execute","failed":true}`,
		`"" done {}`,
	}
	if got := strings.Split(strings.TrimSpace(b.Events.String()), "\n")[before:]; !slices.Equal(got, want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}

func TestSettingsAreChosenAndVerified(t *testing.T) {
	offer := func(model, effort string) string {
		return fmt.Sprintf(`{"sessionId":"s","configOptions":[
			{"id":"m","category":"model","currentValue":%q,"options":[{"group":"g","options":[{"value":"v/big","name":"Big"}]}]},
			{"id":"e","category":"thought_level","currentValue":%q,"options":[{"value":"low"}]}]}`, model, effort)
	}
	start := func(opened string) *acptest.Harness {
		b := acptest.Start(t, "acp", drivers.Spec{Config: drivers.Config{Model: "big", Effort: "high"}}, "")
		b.Reply(opened)
		return b
	}

	b := start(offer("small", "low"))
	b.WantSent(`"value":"v/big"`)
	b.Reply(offer("v/big", "low"))
	b.WantSent(`"value":"high"`)
	b.Reply(offer("v/big", "high"))
	b.WantSent("session/prompt")

	b = start(offer("v/big", "low"))
	b.Reply(offer("v/big", "low"))
	b.WantFailure("chose the effort \"low\" instead of \"high\"; set `effort` to one of low")

	b = start(`{"sessionId":"s","models":{"currentModelId":"small"}}`)
	b.WantSent(`"session/set_model","params":{"modelId":"big"`)
	b.Reply(`{}`)
	b.WantFailure("no choice of effort")
}

func TestResumeUsesWhatTheAgentOffers(t *testing.T) {
	spec := drivers.Spec{Resume: "s"}
	acptest.Start(t, "dsh", spec, `"loadSession":true,"sessionCapabilities":{"resume":{}}`).WantSent("session/resume")
	acptest.Start(t, "dsh", spec, "").WantFailure("cannot resume")

	b := acptest.Start(t, "dsh", spec, `"loadSession":true`)
	b.WantSent("session/load")
	b.Say("Before.")
	b.Reply("null")
	b.Say("After.")
	b.EndTurn("end_turn")
	if said := b.Events.Said(drivers.Main); said != "After." {
		t.Errorf("said %q", said)
	}
}

func TestGenericDriverNeedsACommand(t *testing.T) {
	if _, err := acptest.PresetNamed("acp").Start(t.Context(), drivers.Spec{}, &drivertest.Sink{}); err == nil || !strings.Contains(err.Error(), "`command`") {
		t.Errorf("got %v", err)
	}
}

func TestARequestForMoreThanTheCommandSaysSo(t *testing.T) {
	for call, want := range map[string][]string{
		`"rawInput":{"command":"echo","additionalPermissions":null}`:                                           nil,
		`"rawInput":{"command":"echo","additionalPermissions":{"network":{"enabled":true},"fileSystem":null}}`: {"network access"},
		`"rawInput":{"command":"echo","additionalPermissions":{"fileSystem":{"write":["/etc"]},"gpu":1}}`:      {`access to files: {"write":["/etc"]}`, "gpu: 1"},
		`"rawInput":{"command":"echo","url":"https://example.com"}`:                                            {"network access to https://example.com"},
		`"rawInput":{"command":"echo"},"title":"socks5Tcp network access to example.com"`:                      {"socks5Tcp network access to example.com"},
		`"rawInput":{"command":"echo","dangerouslyDisableSandbox":true}`:                                       {"running outside the sandbox"},
	} {
		if got := acptest.Prompting(t, "codex-acp").Request(`"kind":"execute",`+call, acptest.EveryKind...).Extra; !slices.Equal(got, want) {
			t.Errorf("%s gave %q, want %q", call, got, want)
		}
	}
}

func TestDoneWaitsForAGrandchildAndSaysThatItsTokensAreMissing(t *testing.T) {
	b := acptest.Prompting(t, "acp")
	state := func(parent, child, state string) {
		b.AgentWrites(`{"method":"session/update","params":{"sessionId":%q,"update":{"sessionUpdate":"subagent_update","sessionId":%q,"state":{"state":%q}}}}`, parent, child, state)
	}
	state("s", "kid", "running")
	state("kid", "grandkid", "running")
	state("s", "kid", "idle")
	b.EndTurn("end_turn")
	if acptest.Last[*drivers.Done](b) != nil || drivertest.Of[*drivers.Spawn](b.Events, "grandkid")[0].Parent != "kid" {
		t.Fatalf("got:\n%s", b.Events)
	}
	state("kid", "grandkid", "idle")
	if acptest.Last[*drivers.Done](b) == nil || !acptest.Last[*drivers.Spend](b).Partial {
		t.Errorf("got:\n%s", b.Events)
	}
}

func TestARequestThatWasClippedOrWhoseCallWasIsDenied(t *testing.T) {
	for _, clipCall := range []bool{true, false} {
		b := acptest.Prompting(t, "acp")
		if clipCall {
			b.HandleClipped([]byte(callOf(acptest.RunLs, "").line))
			b.Request(`"toolCallId":"c"`, acptest.EveryKind...)
		} else {
			b.HandleClipped([]byte(`{"id":0,"method":"session/request_permission","params":{"toolCall":{},"options":[{"optionId":"reject_once!","kind":"reject_once"}]}}`))
		}
		b.WantSent("reject_once!")
		b.EndTurn("end_turn")
		b.WantSent(stdio.TooLarge)
		if acptest.Last[*drivers.Prompt](b) != nil {
			t.Error("the request was shown")
		}
	}
}

func TestASubagentWorksFromItsAnnouncement(t *testing.T) {
	b := acptest.Prompting(t, "acp")
	b.AgentWrites("%s", updateOf("subagent_update", `"sessionId":"k"`, "").line)
	if b.EndTurn("end_turn"); acptest.Last[*drivers.Done](b) != nil {
		t.Error("done before the subagent was")
	}
	if b.AgentWrites("%s", childStopOf("end_turn", "").line); acptest.Last[*drivers.Done](b) == nil {
		t.Error("not done after it")
	}
}
