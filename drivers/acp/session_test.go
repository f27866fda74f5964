package acp

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
)

// A bench is a session without a process. The test speaks for the agent, and
// what follows from a line has happened by the time that it is heard.
type bench struct {
	*session
	t      testing.TB
	events *drivertest.Sink
	wire   benchWire
}

type benchWire struct{ sent []string }

func (w *benchWire) Send(message any) { w.sent = append(w.sent, string(jsonx.Encode(message))) }
func (*benchWire) Stray([]byte)       {}

// greet begins a handshake, up to the request for a session.
func greet(t testing.TB, driver string, spec drivers.Spec, capabilities string) *bench {
	b := &bench{t: t, events: &drivertest.Sink{}}
	spec.Prompt, spec.Dir = "Go.", "/w"
	b.session = newSession(presetNamed(driver), spec, b.events)
	b.peer.Conn = &b.wire
	t.Cleanup(func() {
		b.endLife()
		b.workers.Wait()
	})
	b.initialize()
	b.reply(`{"protocolVersion":1,"agentCapabilities":{` + capabilities + `}}`)
	return b
}

// prompting returns a bench whose agent has been given its prompt.
func prompting(t testing.TB, driver string) *bench {
	b := greet(t, driver, drivers.Spec{}, "")
	b.reply(`{"sessionId":"s","modes":{"currentModeId":"read-only"}}`)
	if b.lastCall("session/set_title") != nil {
		b.reply(`{}`)
	}
	return b
}

func (b *bench) hear(format string, args ...any) { b.handle(fmt.Appendf(nil, format, args...)) }

// lastCall is the id of the latest call of that method, or of any.
func (b *bench) lastCall(method string) drivers.JSON {
	for _, line := range slices.Backward(b.wire.sent) {
		if message := peek[arguments](drivers.JSON(line)); message["id"] != nil && message["method"] != nil && strings.HasPrefix(message.text("method"), method) {
			return message["id"]
		}
	}
	return nil
}

func (b *bench) reply(result string) { b.hear(`{"id":%s,"result":%s}`, b.lastCall(""), result) }

func (b *bench) endTurn(reason string) {
	b.hear(`{"id":%s,"result":{"stopReason":%q}}`, b.lastCall("session/prompt"), reason)
}

func (b *bench) update(fields string) {
	b.hear(`{"method":"session/update","params":{"sessionId":"s","update":{%s}}}`, fields)
}

func (b *bench) say(text string) {
	b.update(fmt.Sprintf(`"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%q}`, text))
}

// request asks for permission, and returns the prompt that comes of it.
func (b *bench) request(call string, kinds ...string) *drivers.Prompt {
	var options []string
	for _, kind := range kinds {
		options = append(options, fmt.Sprintf(`{"optionId":"%s!","kind":%q}`, kind, kind))
	}
	b.hear(`{"id":0,"method":"session/request_permission","params":{"toolCall":{%s},"options":[%s]}}`, call, strings.Join(options, ","))
	return last[*drivers.Prompt](b)
}

func last[B drivers.Body](b *bench) (body B) {
	if all := drivertest.All[B](b.events); len(all) > 0 {
		return all[len(all)-1]
	}
	return body
}

func (b *bench) wantSent(part string) {
	b.t.Helper()
	if line := b.wire.sent[len(b.wire.sent)-1]; !strings.Contains(line, part) {
		b.t.Errorf("sent %s, want it to hold %s", line, part)
	}
}

func (b *bench) wantFailure(part string) {
	b.t.Helper()
	if failure := last[*drivers.Failure](b); failure == nil || !strings.Contains(failure.Reason, part) || last[*drivers.Done](b) != nil {
		b.t.Errorf("want a failure that says %q, and no Done; got:\n%s", part, b.events)
	}
}

const runLs = `"toolCallId":"c","kind":"execute","rawInput":{"command":"ls"}`

var everyKind = []string{"allow_always", "reject_always", "allow_once", "reject_once"}

func TestOnlyAnApprovalGrantsAndOnlyOnce(t *testing.T) {
	for name, test := range map[string]struct {
		answer drivers.Answer
		kinds  []string
		want   string
		warns  bool
	}{
		"approved":        {drivers.Answer{Outcome: drivers.Approved}, everyKind, `"allow_once!"`, false},
		"denied":          {drivers.Answer{Outcome: drivers.Denied}, everyKind, `"reject_once!"`, false},
		"no outcome":      {drivers.Answer{}, everyKind, `"reject_once!"`, false},
		"answered":        {drivers.Answer{Outcome: drivers.Answered}, everyKind, `"reject_once!"`, false},
		"edited":          {drivers.Answer{Outcome: drivers.Approved, Command: "pwd"}, everyKind, `"reject_once!"`, true},
		"only for always": {drivers.Answer{Outcome: drivers.Approved}, everyKind[:2], `"cancelled"`, true},
		"never again":     {drivers.Answer{Outcome: drivers.Denied}, everyKind[:3], `"cancelled"`, true},
	} {
		t.Run(name, func(t *testing.T) {
			b := prompting(t, "acp")
			must(t, b.Answer(b.request(runLs, test.kinds...).ID, test.answer))
			b.wantSent(test.want)
			if warned := last[*drivers.Notice](b) != nil; warned != test.warns {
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
		b := prompting(t, test.driver)
		b.hear(`{"id":"r","method":%q,"params":%s}`, test.method, test.params)
		b.wantSent(`"id":"r","error":{"code":` + test.want)
		if noticed := last[*drivers.Notice](b) != nil; last[*drivers.Prompt](b) != nil || noticed != (test.want == "-32602") {
			t.Errorf("%s %s gave:\n%s", test.method, test.params, b.events)
		}
	}
}

func TestADenialIsFollowedUpWhereItMustBe(t *testing.T) {
	for _, test := range []struct {
		reason, stop, want string
		wentOn             bool
	}{
		{"", "end_turn", carryOn, false},
		{"", "cancelled", carryOn, false},
		{"use fd", "end_turn", "`ls`. The reason: use fd", false},
		{"use fd", "end_turn", "use fd", true},
		{"", "end_turn", "reject_once", true},
	} {
		b := prompting(t, "acp")
		must(t, b.Answer(b.request(runLs, everyKind...).ID, drivers.Answer{Outcome: drivers.Denied, Reason: test.reason}))
		if test.wentOn {
			b.say("Fine.")
		}
		b.endTurn(test.stop)
		b.wantSent(test.want)
		if done := last[*drivers.Done](b) != nil; done != (test.want == "reject_once") {
			t.Errorf("%+v: done is %t", test, done)
		}
	}
}

func TestTurnsThatAreNoSuccess(t *testing.T) {
	for reason, want := range map[string]string{
		"refusal": "refused", "refused": "refused", "max_tokens": "out of tokens", "max_model_turns": "limit of model calls",
		"cancelled": "cancelled its own turn", "": "unknown reason",
	} {
		b := prompting(t, "fx")
		b.say("Well.")
		b.endTurn(reason)
		b.wantFailure(want)
	}

	silent := prompting(t, "acp")
	silent.endTurn("end_turn")
	silent.wantFailure("without a word")

	fallenSilent := prompting(t, "acp")
	fallenSilent.say("Well.")
	fallenSilent.endTurn("end_turn")
	must(t, fallenSilent.Send("More."))
	fallenSilent.endTurn("end_turn")
	if last[*drivers.Failure](fallenSilent) == nil || len(drivertest.All[*drivers.Done](fallenSilent.events)) != 1 {
		t.Errorf("want the silent follow-up to fail; got:\n%s", fallenSilent.events)
	}

	abandoned := prompting(t, "acp")
	abandoned.request(runLs, everyKind...)
	abandoned.endTurn("end_turn")
	abandoned.wantSent("cancelled")
	abandoned.wantFailure("still waiting for an answer")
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
		b := prompting(t, "gemini")
		b.hear(`{"id":%s,"error":{%s}}`, b.lastCall(""), refusal)
		b.wantFailure(want)
	}
}

func TestAPromptEndsWithItsCall(t *testing.T) {
	b := prompting(t, "acp")
	b.update(`"sessionUpdate":"tool_call",` + runLs)
	prompt := b.request(`"toolCallId":"c"`, everyKind...)
	b.update(`"sessionUpdate":"tool_call_update","toolCallId":"c","status":"failed"`)
	must(t, b.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Approved}))
	b.wantSent("cancelled")
	if prompt.Call.Action.Command != "ls" || last[*drivers.Withdrawn](b) == nil {
		t.Errorf("got:\n%s", b.events)
	}
}

func TestInterruptKeepsTheSessionAndItsMessages(t *testing.T) {
	b := greet(t, "acp", drivers.Spec{}, "")
	must(t, b.Interrupt())
	b.reply(`{"sessionId":"s"}`)
	must(t, b.Send("Now."))
	b.wantSent(`"Go.\n\nNow."`)
	if err := b.Send("Sooner."); !errors.Is(err, drivers.ErrUnsupported) {
		t.Errorf("steering gave %v", err)
	}

	must(t, b.Interrupt())
	b.wantSent("session/cancel")
	if late := b.request(runLs, everyKind...); late != nil {
		t.Error("a request was shown after the interrupt")
	}
	b.wantSent("cancelled")
	b.endTurn("cancelled")
	if done := drivertest.All[*drivers.Done](b.events); len(done) != 2 || !done[0].Interrupted || !done[1].Interrupted {
		t.Errorf("got:\n%s", b.events)
	}
}

func TestUpdatesBecomeEvents(t *testing.T) {
	b := prompting(t, "acp")
	before := len(b.events.Events())
	b.update(`"sessionUpdate":"agent_thought_chunk","content":{"type":"text","text":"Hm."}`)
	b.say("A ")
	b.say("b.")
	b.update(`"sessionUpdate":"tool_call",` + runLs)
	for _, output := range []string{"x", "xy"} {
		b.update(`"sessionUpdate":"tool_call_update","toolCallId":"c","content":[{"type":"content","content":{"text":"` + output + `"}}]`)
	}
	b.update(`"sessionUpdate":"plan","entries":[{"content":"One","status":"completed"},{"content":"Two","status":"in_progress"}]`)
	b.update(`"sessionUpdate":"usage_update","used":5,"size":9,"cost":{"amount":0.5,"currency":"USD"}`)
	b.update(`"sessionUpdate":"novel"`)
	b.endTurn("end_turn")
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
	if got := strings.Split(strings.TrimSpace(b.events.String()), "\n")[before:]; !slices.Equal(got, want) {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
}

func TestSettingsAreChosenAndVerified(t *testing.T) {
	offer := func(model, effort string) string {
		return fmt.Sprintf(`{"sessionId":"s","configOptions":[
			{"id":"m","category":"model","currentValue":%q,"options":[{"group":"g","options":[{"value":"v/big","name":"Big"}]}]},
			{"id":"e","category":"thought_level","currentValue":%q,"options":[{"value":"low"}]}]}`, model, effort)
	}
	start := func(opened string) *bench {
		b := greet(t, "acp", drivers.Spec{Config: drivers.Config{Model: "big", Effort: "high"}}, "")
		b.reply(opened)
		return b
	}

	b := start(offer("small", "low"))
	b.wantSent(`"value":"v/big"`)
	b.reply(offer("v/big", "low"))
	b.wantSent(`"value":"high"`)
	b.reply(offer("v/big", "high"))
	b.wantSent("session/prompt")

	b = start(offer("v/big", "low"))
	b.reply(offer("v/big", "low"))
	b.wantFailure("chose the effort \"low\" instead of \"high\"; set `effort` to one of low")

	b = start(`{"sessionId":"s","models":{"currentModelId":"small"}}`)
	b.wantSent(`"session/set_model","params":{"modelId":"big"`)
	b.reply(`{}`)
	b.wantFailure("no choice of effort")
}

func TestResumeUsesWhatTheAgentOffers(t *testing.T) {
	spec := drivers.Spec{Resume: "s"}
	greet(t, "dsh", spec, `"loadSession":true,"sessionCapabilities":{"resume":{}}`).wantSent("session/resume")
	greet(t, "dsh", spec, "").wantFailure("cannot resume")

	b := greet(t, "dsh", spec, `"loadSession":true`)
	b.wantSent("session/load")
	b.say("Before.")
	b.reply("null")
	b.say("After.")
	b.endTurn("end_turn")
	if said := b.events.Said(drivers.Main); said != "After." {
		t.Errorf("said %q", said)
	}
}

func TestGenericDriverNeedsACommand(t *testing.T) {
	if _, err := presetNamed("acp").Start(t.Context(), drivers.Spec{}, &drivertest.Sink{}); err == nil || !strings.Contains(err.Error(), "`command`") {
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
		if got := prompting(t, "codex-acp").request(`"kind":"execute",`+call, everyKind...).Extra; !slices.Equal(got, want) {
			t.Errorf("%s gave %q, want %q", call, got, want)
		}
	}
}

func TestDoneWaitsForAGrandchildAndSaysThatItsTokensAreMissing(t *testing.T) {
	b := prompting(t, "acp")
	state := func(parent, child, state string) {
		b.hear(`{"method":"session/update","params":{"sessionId":%q,"update":{"sessionUpdate":"subagent_update","sessionId":%q,"state":{"state":%q}}}}`, parent, child, state)
	}
	state("s", "kid", "running")
	state("kid", "grandkid", "running")
	state("s", "kid", "idle")
	b.endTurn("end_turn")
	if last[*drivers.Done](b) != nil || drivertest.Of[*drivers.Spawn](b.events, "grandkid")[0].Parent != "kid" {
		t.Fatalf("got:\n%s", b.events)
	}
	state("kid", "grandkid", "idle")
	if last[*drivers.Done](b) == nil || !last[*drivers.Spend](b).Partial {
		t.Errorf("got:\n%s", b.events)
	}
}

func TestARequestThatWasClippedOrWhoseCallWasIsDenied(t *testing.T) {
	for _, clipCall := range []bool{true, false} {
		b := prompting(t, "acp")
		if clipCall {
			b.handleClipped([]byte(callOf(runLs, "").line))
			b.request(`"toolCallId":"c"`, everyKind...)
		} else {
			b.handleClipped([]byte(`{"id":0,"method":"session/request_permission","params":{"toolCall":{},"options":[{"optionId":"reject_once!","kind":"reject_once"}]}}`))
		}
		b.wantSent("reject_once!")
		b.endTurn("end_turn")
		b.wantSent(stdio.TooLarge)
		if last[*drivers.Prompt](b) != nil {
			t.Error("the request was shown")
		}
	}
}
