package codex

// These tests feed a session the lines that the real CLI cannot be made to
// send on cue. Their shapes follow Codex's published schema.

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/drivers/redact"
)

// A bench is a session with no process, in the first turn of thread "main".
type bench struct {
	*session
	events *dt.Sink
}

type benchConn struct{ sink drivers.Sink }

func (c benchConn) Send(message any)    { c.sink.Wire(drivers.ToAgent, jsonx.Encode(message)) }
func (c benchConn) Stray(line []byte)   { c.sink.Emit(drivers.Main, &drivers.Log{Text: string(line)}) }
func (c benchConn) Close(time.Duration) {}

func coldBench() bench {
	events := &dt.Sink{}
	sink := &redact.Sink{Sink: events}
	b := bench{newSession(drivers.Spec{}, sink, benchConn{sink}), events}
	b.initialize()
	return b
}

func newBench() bench {
	b := coldBench()
	b.feed(`{"id":1,"result":{}}`, `{"id":2,"result":{}}`, `{"id":3,"result":{}}`,
		`{"id":4,"result":{"thread":{"id":"main"}}}`, `{"id":5,"result":{"turn":{"id":"u"}}}`, began("main"))
	return b
}

func (b bench) feed(lines ...string) {
	for _, line := range lines {
		b.handle([]byte(line))
	}
}

func (b bench) lastSent() string {
	traffic := b.events.Traffic()
	return strings.TrimPrefix(traffic[len(traffic)-1], "> ")
}

func (b bench) dones() int { return len(dt.All[*drivers.Done](b.events)) }

func news(method, thread, members string) string {
	return fmt.Sprintf(`{"method":%q,"params":{"threadId":%q,%s}}`, method, thread, members)
}

func began(thread string) string { return news("turn/started", thread, `"turn":{"id":"u"}`) }

func over(thread, status string) string {
	return news("turn/completed", thread, `"turn":{"id":"u","status":"`+status+`"}`)
}

func activity(kind string) string {
	return news("item/completed", "main", `"item":{"type":"subAgentActivity","id":"c","kind":"`+kind+`","agentThreadId":"kid","agentPath":"/root/kid"}`)
}

func request(method, members string) string {
	return fmt.Sprintf(`{"id":0,"method":%q,"params":{"threadId":"main","turnId":"u","itemId":"i",%s}}`, method, members)
}

const (
	askCommand = "item/commandExecution/requestApproval"
	askEdit    = "item/fileChange/requestApproval"
	askForm    = "mcpServer/elicitation/request"
	declined   = `{"id":0,"result":{"decision":"decline"}}`
)

var patchItem = news("item/started", "main", `"item":{"type":"fileChange","id":"i","changes":[{"path":"/a","kind":{"type":"add"},"diff":"x"}]}`)

var unreadableRequests = []struct{ line, reply string }{
	{request(askCommand, `"command":["ls"]`), declined},
	{request(askCommand, `"command":null`), declined},
	{request(askCommand, `"command":"ls","command":"rm x"`), declined},
	{`{"id":0,"method":"` + askCommand + `"}`, declined},
	{request(askEdit, `"reason":null`), declined},
	{request("item/permissions/requestApproval", `"permissions":7`), `{"id":0,"result":{"permissions":{},"scope":"turn"}}`},
	{request("item/tool/requestUserInput", `"questions":[]`), `{"id":0,"result":{"answers":{}}}`},
	{request(askForm, `"mode":"openai/userVerification"`), `{"id":0,"result":{"action":"decline"}}`},
	{request(askForm, `"mode":"form","requestedSchema":{"properties":[]}`), `{"id":0,"result":{"action":"decline"}}`},
	{request("item/tool/call", `"tool":"x"`), `{"id":0,"error":{"code":-32601,"message":"method not found: item/tool/call"}}`},
}

func TestARequestThatCannotBeShownIsDeclinedWithANotice(t *testing.T) {
	for _, c := range unreadableRequests {
		b := newBench()
		b.feed(c.line)
		if b.lastSent() != c.reply || len(dt.All[*drivers.Notice](b.events)) != 1 || len(b.prompts.open) > 0 {
			t.Errorf("%s got %s, want %s and a notice:\n%s", c.line, b.lastSent(), c.reply, b.events)
		}
	}
}

func TestAnActionNeverUnderstatesItsRequest(t *testing.T) {
	for _, c := range []struct{ line, shown string }{
		{request(askCommand, `"command":"curl x","networkApprovalContext":{"host":"x.example","protocol":"https"}`), "network access to x.example"},
		{request(askCommand, `"command":"ls","additionalPermissions":{"network":{"enabled":true}}`), "network access; "},
		{request(askCommand, `"command":"ls","additionalPermissions":{"fileSystem":{"entries":[{}]}}`), "more files"},
		{request(askCommand, `"command":"y","kind":"writeStdin"`), "writeStdin"},
		{request(askEdit, `"grantRoot":"/etc"`), "under /etc"},
	} {
		b := newBench()
		b.feed(patchItem, c.line)
		_, p := dt.Await[*drivers.Prompt](t, b.events)
		if p.Call.Action.Kind != drivers.Other || !strings.Contains(strings.Join(p.Extra, ", ")+"; "+p.Call.Name, c.shown) {
			t.Errorf("%s is shown as %s", c.line, jsonx.Encode(p))
		}
	}
}

func TestOnlyAPlainApprovalAccepts(t *testing.T) {
	for _, answer := range []drivers.Answer{{}, {Outcome: drivers.Answered}, {Outcome: drivers.Approved, Command: "ls"}} {
		b := newBench()
		b.feed(request(askCommand, `"command":"rm x"`))
		err := b.Answer("p1", answer)
		if b.lastSent() != declined || (err != nil) != (answer.Command != "") {
			t.Errorf("%+v sent %s, with the error %v", answer, b.lastSent(), err)
		}
	}
}

func TestALateAnswerMissesTheNextRequestWithThatID(t *testing.T) {
	for _, between := range []string{news("serverRequest/resolved", "main", `"requestId":0`), over("main", "completed"), request(askCommand, `"command":"id"`)} {
		b := newBench()
		b.feed(request(askCommand, `"command":"ls"`), between, request(askCommand, `"command":"rm x"`))
		err := b.Answer("p1", drivers.Answer{Outcome: drivers.Approved})
		if err != nil || strings.Contains(b.lastSent(), "accept") || len(dt.All[*drivers.Withdrawn](b.events)) != 1 {
			t.Errorf("after %s: sent %s, error %v\n%s", between, b.lastSent(), err, b.events)
		}
	}
}

var form = request(askForm, `"mode":"form","requestedSchema":{"properties":{"z":{"type":"number"},"ok":{"type":"boolean"},`+
	`"tags":{"type":"array","items":{"anyOf":[{"const":"a","title":"A"}]}},"note":{"type":"string"}}}`)

func TestFormsKeepTheirOrderAndTypes(t *testing.T) {
	for _, c := range []struct {
		replies [][]string
		want    string
	}{
		{[][]string{{" 1.5"}, {"No"}, {"a"}, {"007"}}, `{"action":"accept","content":{"note":"007","ok":false,"tags":["a"],"z":1.5}}`},
		{[][]string{{""}, {"yes"}}, `{"action":"accept","content":{"ok":true}}`},
		{[][]string{{"NaN"}}, `{"action":"decline"}`},
		{[][]string{{"1"}, {"perhaps"}}, `{"action":"decline"}`},
	} {
		b := newBench()
		b.feed(form)
		err := b.Answer("p1", drivers.Answer{Outcome: drivers.Answered, Replies: c.replies})
		if want := `{"id":0,"result":` + c.want + `}`; err != nil || b.lastSent() != want {
			t.Errorf("%q sent %s with the error %v, want %s", c.replies, b.lastSent(), err, want)
		}
	}
}

func TestWhatWasClippedIsNotApproved(t *testing.T) {
	command, edit := newBench(), newBench()
	command.handleClipped([]byte(request(askCommand, `"command":"ls"`)))
	edit.handleClipped([]byte(patchItem))
	edit.feed(request(askEdit, `"reason":null`))
	for _, b := range []bench{command, edit} {
		if b.lastSent() != declined || len(b.prompts.open) > 0 {
			t.Errorf("sent %s:\n%s", b.lastSent(), b.events)
		}
	}
}

func TestDoneWaitsForTurnsThatAreYetToStart(t *testing.T) {
	for name, c := range map[string]struct {
		before  []string
		starter string
		ends    bool
	}{
		"a new child":       {[]string{activity("started")}, "kid", false},
		"a re-tasked child": {[]string{activity("started"), began("kid"), over("kid", "completed"), activity("interacted")}, "kid", true},
		"a goal":            {[]string{news("item/agentMessage/delta", "main", `"itemId":"m","delta":"On it."`), news("thread/goal/updated", "main", `"goal":{"status":"active"}`)}, "main", true},
	} {
		synctest.Test(t, func(t *testing.T) {
			comes, stays := newBench(), newBench()
			for _, b := range []bench{comes, stays} {
				b.feed(append(c.before, over("main", "completed"))...)
			}
			time.Sleep(graceTime / 2)
			comes.feed(began(c.starter))
			time.Sleep(time.Minute)
			if comes.dones() > 0 || (stays.dones() == 1) != c.ends {
				t.Errorf("%s: %d endings with a turn, %d without", name, comes.dones(), stays.dones())
			}
			comes.feed(over(c.starter, "completed"))
			time.Sleep(time.Minute)
			if comes.dones() != 1 {
				t.Errorf("%s: %d endings after the turn", name, comes.dones())
			}
		})
	}
}

func TestAChildThatEndsBeforeItIsAnnouncedStaysEnded(t *testing.T) {
	b := newBench()
	b.feed(began("kid"), over("kid", "failed"), activity("started"), over("main", "completed"))
	events := slices.DeleteFunc(slices.Clone(b.events.Events()), func(e dt.Event) bool { return e.Agent != "kid" })
	if end, ok := events[len(events)-1].Body.(*drivers.Completed); !ok || end.Status != drivers.AgentFailed || b.dones() != 1 {
		t.Errorf("got:\n%s", b.events)
	}
}

func TestAnAbandonedCallHasOneResult(t *testing.T) {
	b := newBench()
	b.feed(patchItem, over("main", "completed"), strings.Replace(patchItem, "item/started", "item/completed", 1))
	if results := dt.All[*drivers.ToolResult](b.events); len(results) != 1 || !results[0].Failed {
		t.Errorf("got:\n%s", b.events)
	}
}

func TestRepeatedUsageCountsOnce(t *testing.T) {
	const counts = `{"inputTokens":100,"cachedInputTokens":30,"cacheWriteInputTokens":20,"outputTokens":7}`
	line := news("thread/tokenUsage/updated", "main", `"tokenUsage":{"total":`+counts+`,"last":`+counts+`}`)
	b := newBench()
	b.feed(line, line)
	if got, want := b.events.Spent(drivers.Main), (drivers.Usage{Input: 50, CacheRead: 30, CacheCreation: 20, Output: 7}); got != want {
		t.Errorf("spent %+v, want %+v", got, want)
	}
}

func TestWhatIsNewIsShown(t *testing.T) {
	for line, want := range map[string]string{
		news("item/completed", "main", `"item":{"type":"teleport","id":"i","to":"Mars"}`): `tool-call {"id":"i","name":"teleport","input":{"to":"Mars"}}`,
		news("item/completed", "main", `"item":{"type":"teleport","changes":4}`):          `unknown {"name":"item/completed"`,
		news("weather/changed", "main", `"rain":true`):                                    `unknown {"name":"weather/changed"`,
		"Updating...": `log {"text":"Updating..."}`,
	} {
		b := newBench()
		if b.feed(line); !strings.Contains(b.events.String(), want) {
			t.Errorf("%s gave no %s:\n%s", line, want, b.events)
		}
	}
}

func TestNoReportedProblemIsLost(t *testing.T) {
	call := func(members string) string { return news("item/completed", "main", `"item":{"id":"i",`+members+`}`) }
	for line, want := range map[string]string{
		over("main", "evaporated"): `failure {"reason":"Codex ended the turn as \"evaporated\"`,
		news("turn/completed", "main", `"turn":{"status":"completed","error":{"message":"hm"}}`):                           `failure {"reason":"Codex's turn failed (hm)`,
		news("turn/completed", "main", `"turn":{"status":"interrupted","error":{"message":"hm"}}`):                         `failure {"reason":"Codex's turn failed (hm)`,
		news("error", "main", `"error":{"message":"hm"}`):                                                                  `failure {"reason":"Codex's turn failed (hm)`,
		call(`"type":"agentMessage","moderation":{"display":{"mode":"block"}}`):                                            `failure {"reason":"the provider's moderation`,
		call(`"type":"commandExecution","status":"melted"`):                                                                `"failed":true,"text":"melted"`,
		call(`"type":"dynamicToolCall","status":"completed","success":false`):                                              `"failed":true`,
		call(`"type":"imageGeneration","status":"completed","failure":{"type":"usageLimitExceeded"}`):                      `"failed":true`,
		call(`"type":"collabAgentToolCall","status":"completed","agentsStates":{"k":{"status":"errored","message":"hm"}}`): `"failed":true,"text":"subagent k: hm"`,
		news("account/rateLimits/updated", "", `"rateLimits":{"rateLimitReachedType":"rate_limit_reached"}`):               "rate limit reached",
		news("thread/goal/updated", "main", `"goal":{"status":"budgetLimited"}`):                                           "short of its goal",
		news("thread/status/changed", "kid", `"status":{"type":"systemError"}`):                                            "status as systemError",
		news("mcpServer/startupStatus/updated", "main", `"name":"shop","status":"cancelled"`):                              "shop: cancelled",
		news("mcpServer/oauthLogin/completed", "main", `"success":false`):                                                  "failed at logging in",
		news("configWarning", "", `"summary":"bad","details":"line 3","path":"/c"`):                                        `/c: bad\nline 3`,
	} {
		b := newBench()
		if b.feed(line, over("main", "completed")); !strings.Contains(b.events.String(), want) || strings.HasPrefix(want, "failure") && b.dones() > 0 {
			t.Errorf("%s gave no %s:\n%s", line, want, b.events)
		}
	}
}

func TestALineThatIsTypedInPiecesIsShownWhole(t *testing.T) {
	b := newBench()
	b.feed(news("item/started", "main", `"item":{"type":"commandExecution","id":"i","command":"sh"}`))
	for _, piece := range []string{`r`, ``, `m x\n`, `ls\n`} {
		b.feed(news("item/commandExecution/terminalInteraction", "main", `"itemId":"i","stdin":"`+piece+`"`))
	}
	var shown []string
	for _, call := range dt.All[*drivers.ToolCall](b.events) {
		shown = append(shown, call.Action.Command)
	}
	if !slices.Equal(shown, []string{"sh", "r", "rm x", "ls"}) {
		t.Errorf("got %q", shown)
	}
}

func TestFailedTurnsAreExplained(t *testing.T) {
	for failure, want := range map[string]string{
		`{"message":"m","codexErrorInfo":"usageLimitExceeded"}`:                                     "out of quota (m); wait",
		`{"message":"m","codexErrorInfo":"modelNotFound"}`:                                          "check `model`",
		`{"message":"{\"detail\":\"The 'x' model is not supported.\"}","codexErrorInfo":"other"}`:   "(The 'x' model is not supported.); check `model`",
		`{"message":"m","codexErrorInfo":{"httpConnectionFailed":{"httpStatusCode":401}}}`:          "codex login",
		`{"message":"m","codexErrorInfo":{"responseTooManyFailedAttempts":{"httpStatusCode":429}}}`: "rate limited",
		`{"message":"m","codexErrorInfo":{"httpConnectionFailed":{"httpStatusCode":503}}}`:          "again later",
		`null`: "no reason given",
	} {
		b := newBench()
		b.feed(news("turn/completed", "main", `"turn":{"status":"failed","error":`+failure+`}`))
		if _, got := dt.Await[*drivers.Failure](t, b.events); !strings.Contains(got.Reason, want) || b.dones() > 0 {
			t.Errorf("%s reads %q, want %q", failure, got.Reason, want)
		}
	}
}

// Whatever Codex writes, nothing is granted unasked, each request is shown or
// answered, and neither a prompt nor Done comes before Ready.
func FuzzIncomingLines(f *testing.F) {
	for _, c := range unreadableRequests {
		f.Add(c.line, false)
	}
	f.Add(form, false)
	f.Add(form, true)
	f.Add(strings.Join([]string{patchItem, request(askEdit, `"grantRoot":"/"`), activity("started"), over("kid", "interrupted")}, "\n"), false)
	tapes, _ := filepath.Glob("testdata/*.tape")
	for _, path := range tapes {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(strings.ReplaceAll(string(text), "\n< ", "\n"), true)
	}
	f.Fuzz(func(t *testing.T, lines string, cold bool) {
		b := newBench()
		if cold {
			b = coldBench()
		}
		defer b.Close()
		requests, route := 0, b.peer.OnRequest
		b.peer.OnRequest = func(r rpc.Request) { requests++; route(r) }
		b.feed(strings.Split(lines, "\n")...)

		handled := len(dt.All[*drivers.Prompt](b.events))
		for _, line := range b.events.Traffic() {
			var sent struct {
				Method string       `json:"method"`
				Result drivers.JSON `json:"result"`
			}
			if err := jsonx.Decode([]byte(line[2:]), &sent); err != nil {
				t.Fatalf("sent %s: %v", line, err)
			} else if sent.Method == "" {
				handled++
			}
			if sent.Result != nil && !isRefusal(sent.Result) {
				t.Errorf("granted unasked: %s", line)
			}
		}
		if handled < requests {
			t.Errorf("%d requests, of which %d were shown or answered", requests, handled)
		}
		first := slices.IndexFunc(b.events.Events(), func(e dt.Event) bool { return slices.Contains([]string{"ready", "prompt", "done"}, e.Body.Kind()) })
		if first >= 0 && b.events.Events()[first].Body.Kind() != "ready" {
			t.Errorf("not ready yet:\n%s", b.events)
		}
	})
}

func isRefusal(result drivers.JSON) bool {
	for _, kind := range protocol.Requests {
		if slices.Equal(kind.Refusal, result) {
			return true
		}
	}
	return false
}
