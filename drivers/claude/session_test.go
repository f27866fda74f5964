package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A bench is a session with no process, for lines that the real CLI never sends.
type bench struct {
	*session
	events *dt.Sink
	sent   []string
}

type benchInput struct{ *bench }

func (b benchInput) Send(message any) { b.sent = append(b.sent, string(jsonx.Encode(message))) }
func (benchInput) CloseStdin(string)  {}

func newBench(t testing.TB, options map[string]string) *bench {
	b := &bench{events: &dt.Sink{}}
	b.session = newSession(drivers.Spec{Prompt: "go", Config: drivers.Config{Options: options}}, b.events)
	b.end = func() {}
	t.Cleanup(b.Close)
	must(t, b.enter(func() { b.attach(benchInput{b}) }))
	b.feed(`{"type":"control_response","response":{"subtype":"success","request_id":"fanloft-1"}}`)
	return b
}

func (b *bench) feed(lines ...string) {
	for _, line := range lines {
		_ = b.enter(func() {
			if b.cli != nil {
				b.onLine([]byte(line))
			}
		})
	}
}

func permission(tool, input string) string {
	return `{"type":"control_request","request_id":"r","request":{"subtype":"can_use_tool","tool_use_id":"c","tool_name":"` + tool + `","input":` + input + `}}`
}

const (
	bashInput     = `{"command":"rm x","timeout":9007199254740993}`
	questionInput = `{"questions":[{"question":"Why?"}]}`
)

var unreadable = map[string]string{
	"two commands": permission("Bash", `{"command":"ls","command":"rm x"}`),
	"cut short":    strings.TrimSuffix(permission("Bash", bashInput), "}}}"),
	"too deep":     permission("Bash", `{"a":`+strings.Repeat("[", 20000)+strings.Repeat("]", 20000)+`}`),
	"no object":    permission("Bash", `"rm x"`),
	"no input":     permission("Bash", `null`),
	"no tool":      permission("", bashInput),
	"no questions": permission(translate.QuestionTool, `{"questions":[]}`),
	"odd question": permission(translate.QuestionTool, `{"questions":[7]}`),
}

func TestUnreadableRequestIsDenied(t *testing.T) {
	for name, line := range unreadable {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, nil)
			b.feed(line)
			if reply := last(t, b.sent); !strings.Contains(reply, `"request_id":"r","response":{"behavior":"deny"`) {
				t.Errorf("replied %.200s", reply)
			}
			if len(dt.All[*drivers.Prompt](b.events)) > 0 || !noticed(b.events, "denied") {
				t.Errorf("want a notice and no prompt:\n%s", b.events)
			}
		})
	}
}

func TestRequestsThatCannotBeServed(t *testing.T) {
	b := newBench(t, nil)
	b.feed(`{"type":"control_request","request_id":"r","request":{"subtype":"mcp_message"}}`)
	if reply := last(t, b.sent); !strings.Contains(reply, `"subtype":"error"`) || !noticed(b.events, "mcp_message") {
		t.Errorf("replied %s to an unknown request", reply)
	}
	b.feed(permission("Bash", `{"command":"ls"}`), permission("Bash", bashInput))
	must(t, b.Answer("r", approved))
	if reply := last(t, b.sent); !strings.Contains(reply, `"deny"`) {
		t.Errorf("replied %s to two requests with one id", reply)
	}
	b.feed(`{"type":"control_request","request":{"subtype":"can_use_tool"}}`)
	last(t, dt.All[*drivers.Failure](b.events))
}

func TestOnlyAFittingAnswerAllows(t *testing.T) {
	edited := drivers.Answer{Outcome: drivers.Approved, Command: "ls"}
	for name, c := range map[string]struct {
		tool, input string
		answer      drivers.Answer
		want        string
	}{
		"approval":               {"Bash", bashInput, approved, `{"behavior":"allow","updatedInput":` + bashInput + `}`},
		"edit keeps the rest":    {"Bash", bashInput, edited, `{"command":"ls","timeout":9007199254740993}`},
		"no outcome":             {"Bash", bashInput, drivers.Answer{}, `"deny"`},
		"reply to a command":     {"Bash", bashInput, drivers.Answer{Outcome: drivers.Answered}, `"deny"`},
		"denial with an edit":    {"Bash", bashInput, drivers.Answer{Outcome: drivers.Denied, Command: "ls"}, `"deny"`},
		"edit of another tool":   {"Write", `{"file_path":"/a"}`, edited, `"deny"`},
		"approval of a question": {translate.QuestionTool, questionInput, approved, `"deny"`},
		"a reply too many": {
			translate.QuestionTool, questionInput, drivers.Answer{Outcome: drivers.Answered, Replies: [][]string{{"So."}, {"And?"}}}, `"answers":{"Why?":"So."}`,
		},
	} {
		b := newBench(t, nil)
		b.feed(permission(c.tool, c.input))
		must(t, b.Answer("r", c.answer))
		if reply := last(t, b.sent); !strings.Contains(reply, c.want) {
			t.Errorf("%s: replied %s, want %s in it", name, reply, c.want)
		}
	}
}

func TestDeferredApprovalCoversOnlyWhatWasShown(t *testing.T) {
	asked := func(input string) *translate.Request {
		return &translate.Request{Call: translate.ToolCall("c", "Bash", drivers.JSON(input))}
	}
	d := &deferral{request: asked(`{"command":"ls","timeout":5}`), answer: approved}
	if !d.settles(asked(`{"timeout": 5, "command": "ls"}`)) || d.settles(asked(`{"command":"rm x","timeout":5}`)) {
		t.Error("want the approval to hold for the same input and no other")
	}
	if d.take(); d.settles(d.request) {
		t.Error("the approval holds twice")
	}
}

// bareSession has no states, tasks, agent ids, deltas or transcript.
var bareSession = []string{
	`{"type":"system","subtype":"init","session_id":"s"}`,
	`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"t","name":"Task","input":{"description":"scout"}}]}}`,
	`{"type":"assistant","parent_tool_use_id":"t","message":{"content":[{"type":"tool_use","id":"w","name":"TodoWrite","input":{"todos":[{"content":"look","status":"in_progress"}]}}]}}`,
	`{"type":"user","parent_tool_use_id":"t","message":{"content":[{"type":"tool_result","tool_use_id":"w"}]}}`,
	`{"type":"assistant","parent_tool_use_id":"t","message":{"content":[{"type":"tool_use","id":"c","name":"Bash","input":{"command":"ls"}}]}}`,
	permission("Bash", `{"command":"ls"}`),
	`{"type":"control_cancel_request","request_id":"r"}`,
	`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t","content":[{"type":"text","text":"Seen."},{"type":"image"}]}]}}`,
	`{"type":"result","num_turns":2}`,
}

func TestBareProtocolStillHasATreeAndAnEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, nil)
		b.feed(bareSession...)
		dt.Await[*drivers.Done](t, b.events)
		last(t, dt.Of[*drivers.Prompt](b.events, "t"))
		if spawn, end := last(t, dt.Of[*drivers.Spawn](b.events, "t")), last(t, dt.Of[*drivers.Completed](b.events, "t")); spawn.Name != "scout" || end.Result != "Seen.\n[image]" {
			t.Errorf("the subagent began as %+v and ended as %+v", spawn, end)
		}
		if plan := last(t, dt.Of[*drivers.Plan](b.events, "t")); !slices.Equal(plan.Steps, []drivers.Step{{Text: "look", Active: true}}) {
			t.Errorf("its plan is %+v", plan)
		}
		if len(dt.All[*drivers.Spend](b.events))+len(dt.All[*drivers.Totals](b.events)) > 0 {
			t.Error("unknown usage was reported")
		}
	})
}

func TestTurnTimeoutStandsWhileAPromptWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, map[string]string{"turn_timeout": "1m"})
		failedAfter := func(d time.Duration) bool {
			time.Sleep(d)
			synctest.Wait()
			return len(dt.All[*drivers.Failure](b.events)) > 0
		}
		time.Sleep(40 * time.Second)
		b.feed(permission("Bash", bashInput))
		waited := failedAfter(time.Hour)
		must(t, b.Answer("r", approved))
		if waited || failedAfter(19*time.Second) || !failedAfter(2*time.Second) {
			t.Error("want a failure after one minute of work")
		}
	})
}

func TestCostIsOnlyAskedForAfterModelCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const stop = `{"type":"stream_event","event":{"type":"message_stop"}}`
		b := newBench(t, nil)
		b.feed(stop, stop, stop)
		for _, id := range []string{"fanloft-2", "fanloft-3"} {
			b.feed(`{"type":"control_response","response":{"subtype":"success","request_id":"` + id + `","response":{"session":{"total_cost_usd":1}}}}`)
			time.Sleep(time.Hour)
		}
		must(t, b.enter(func() {
			if n := strings.Count(strings.Join(b.sent, ""), "get_usage"); n != 2 || b.costTimer.isSet() {
				t.Errorf("a burst of calls led to %d requests, want 2 and then rest", n)
			}
		}))
	})
}

// Whatever the CLI says, nothing is allowed unanswered and no prompt vanishes.
func FuzzLines(f *testing.F) {
	f.Add(strings.Join(bareSession, "\n"))
	f.Add(unreadable["two commands"] + "\n" + permission(translate.QuestionTool, questionInput))
	f.Add(strings.Join([]string{
		`{"type":"system","subtype":"init","cwd":"/w"}`,
		`{"type":"command_lifecycle","state":"queued"}`,
		`{"type":"stream_event","event":{"type":"content_block_start","content_block":{"type":"tool_use"}}}`,
		`{"type":"control_request","request_id":"h","request":{"subtype":"hook_callback","callback_id":"fanloft-defer","tool_use_id":"c","input":{"cwd":"/w","permission_mode":"default"}}}`,
		`{"type":"result","deferred_tool_use":{"id":"c","name":"Bash","input":{"command":"ls"}}}`,
		`{"type":"command_lifecycle","state":"started"}`,
		`{"type":"system","subtype":"session_state_changed","state":"idle"}`,
	}, "\n"))
	tapes, _ := filepath.Glob("testdata/*.tape")
	for _, path := range tapes {
		tape, err := os.ReadFile(path)
		must(f, err)
		for line := range strings.Lines(string(tape)) {
			if message, ok := strings.CutPrefix(line, "< "); ok {
				f.Add(message)
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		b := newBench(t, map[string]string{"interaction": deferResume})
		// The fuzzer cannot guess the prompt's id.
		must(t, b.enter(func() { b.cli.pending, b.cli.queued = map[string]bool{}, map[string]bool{} }))
		b.feed(strings.Split(text, "\n")...)
		b.Close()
		if open := len(dt.All[*drivers.Prompt](b.events)) - len(dt.All[*drivers.Withdrawn](b.events)); open != len(b.prompts) {
			t.Errorf("%d prompts are shown, and %d can be answered", open, len(b.prompts))
		}
		if sent := strings.Join(b.sent, "\n"); strings.Contains(sent, `":"allow"`) {
			t.Errorf("allowed something:\n%s", sent)
		}
		_ = b.events.String() // panics on an event that the journal could not encode
	})
}

const idle = `{"type":"system","subtype":"session_state_changed","state":"idle"}`

// finish feeds the lines of a turn, and then ends it.
func (b *bench) finish(lines ...string) {
	_ = b.enter(func() { clear(b.cli.pending) })
	b.feed(append(lines, idle)...)
}

func TestOnlyAFinishedTurnIsDone(t *testing.T) {
	for fields, want := range map[string]string{
		`"subtype":"success","terminal_reason":"completed","stop_reason":"end_turn","num_turns":1`: "",
		`"subtype":"success","terminal_reason":"eclipse","num_turns":1`:                            "does not know, eclipse",
		`"subtype":"partial","terminal_reason":"completed","num_turns":1`:                          "does not know, partial",
		`"subtype":"success","terminal_reason":"hook_stopped","num_turns":1`:                       "a hook",
		`"subtype":"success","stop_reason":"max_tokens","num_turns":1`:                             "did not finish",
		`"subtype":"success","num_turns":0,"result":"Unknown command: /x"`:                         "Unknown command: /x",
		`"subtype":"success","num_turns":0,"origin":{"kind":"task-notification"}`:                  "without running the message",
		`"subtype":"success","num_turns":"unreadable"`:                                             "without running the message",
	} {
		b := newBench(t, nil)
		b.finish(`{"type":"result",` + fields + `}`)
		failures, done := dt.All[*drivers.Failure](b.events), len(dt.All[*drivers.Done](b.events)) > 0
		if done != (want == "") || !done && !strings.Contains(last(t, failures).Reason, want) {
			t.Errorf("%s: want %q, got\n%s", fields, want, b.events)
		}
	}
}

func TestWhatTheCLIReportsIsShown(t *testing.T) {
	const system = `{"type":"system","subtype":`
	for line, want := range map[string]string{
		`{"type":"omen"}`:  `unknown {"name":"omen"`,
		system + `"omen"}`: `unknown {"name":"system/omen"`,
		`{"type":"stream_event","event":{"type":"omen"}}`:                                           `unknown {"name":"stream_event/omen"`,
		`{"type":"assistant","message":{"content":[{"type":"omen"}]}}`:                              `unknown {"name":"assistant/omen"`,
		`{"type":"assistant","aborted":true}`:                                                       `"warning":true,"text":"the reply was cut short`,
		`{"type":"auth_status","error":"expired"}`:                                                  `"warning":true,"text":"logging in failed: expired`,
		`{"type":"auth_status","isAuthenticating":true}`:                                            `activity {"text":"logging in"}`,
		`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","isUsingOverage":true}}`: "pays for extra usage",
		system + `"status","compact_result":"failed","compact_error":"too short"}`:                  `"warning":true,"text":"the conversation could not be compacted: too short`,
		system + `"init","plugin_errors":[{"plugin":"p","message":"gone"}]}`:                        "the plugin p did not load: gone",
		system + `"plugin_install","status":"failed","name":"p","error":"gone"}`:                    "could not be installed: gone",
		system + `"files_persisted","failed":[{"filename":"f","error":"full"}]}`:                    "could not save f: full",
		system + `"session_writes_lost","error_code":"ENOSPC"}`:                                     "no room on disk (ENOSPC)",
		system + `"mirror_error","error":"slow"}`:                                                   "not copied: slow",
		system + `"notification","text":"look","priority":"high"}`:                                  `"warning":true,"text":"look"`,
		system + `"permission_denied","agent_id":"a","message":"not that"}`:                         `"a" notice {"warning":true,"text":"not that"`,
		system + `"model_refusal_no_fallback","content":"No.","api_refusal_explanation":"Why."}`:    `"warning":true,"text":"No.\nWhy."`,
		permission("Bash", `{"command":"make","description":"Build"},"decision_reason":"Odd"`):      `"text":"Odd",`,
		permission("Bash", `{"command":"make","allowed_domains":["a.example"]}`):                    `"extra":["network access to a.example"]`,
		permission("Bash", `{"command":"make","dangerouslyDisableSandbox":true}`):                   `"extra":["running outside`,
	} {
		b := newBench(t, nil)
		if b.feed(line); !strings.Contains(b.events.String(), want) {
			t.Errorf("%s: want %s in\n%s", line, want, b.events)
		}
	}
}

// Older versions name no parent, and may announce a task before its call.
func TestNestedSubagentWaitsForItsCall(t *testing.T) {
	b := newBench(t, nil)
	b.feed(
		`{"type":"assistant","message":{"content":[{"type":"tool_use","id":"c1","name":"Agent"}]}}`,
		`{"type":"system","subtype":"task_started","task_type":"local_agent","task_id":"outer","tool_use_id":"c1"}`,
		`{"type":"system","subtype":"task_started","task_type":"local_agent","task_id":"inner","tool_use_id":"c2"}`,
		`{"type":"assistant","parent_tool_use_id":"c1","message":{"content":[{"type":"tool_use","id":"c2","name":"Agent"}]}}`,
	)
	if spawns := dt.Of[*drivers.Spawn](b.events, "inner"); len(spawns) != 1 || spawns[0].Parent != "outer" {
		t.Errorf("want one spawn, under outer:\n%s", b.events)
	}
}
