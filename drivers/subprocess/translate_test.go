package subprocess_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/drivers/subprocess"
)

const (
	ready = `{"type":"ready","agentId":"mine"}`
	done  = `{"type":"done"}`
)

func progress(kind, payload string) string {
	return fmt.Sprintf(`{"type":"progress","id":"","kind":%q,"payload":%s}`, kind, payload)
}

// from adds an attribution to a line.
func from(attribution, line string) string {
	return strings.TrimSuffix(line, "}") + `,"agent":` + attribution + "}"
}

func approval(context string) string {
	return `{"type":"interrupt","kind":"approve","id":"p","request":"May I?","context":` + context + "}"
}

func under(call string) string {
	return progress("agent-message", `{"text":"hi","parentToolUseId":"`+call+`"}`)
}

func translate(lines ...string) *drivertest.Sink {
	sink := &drivertest.Sink{}
	translator := subprocess.NewTranslator(sink)
	for _, line := range lines {
		buffer := []byte(line)
		translator.Line(buffer)
		clear(buffer) // a line is only lent
	}
	return sink
}

// A translation lists lines and the events that come of them. An event is its
// agent unless that is main, its kind, and its JSON without the quotes.
type translation struct{ lines, events []string }

func check(t *testing.T, tests map[string]translation) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			var events []string
			for _, e := range translate(test.lines...).Events() {
				body := strings.NewReplacer(`\"`, "", `"`, "").Replace(string(jsonx.Encode(e.Body)))
				if _, ok := e.Body.(*drivers.Ready); ok {
					body = ""
				}
				events = append(events, strings.TrimSpace(e.Agent+" "+e.Body.Kind()+" "+body))
			}
			if got, want := strings.Join(events, "\n"), strings.Join(test.events, "\n"); got != want {
				t.Errorf("got:\n%s\nwant:\n%s", got, want)
			}
		})
	}
}

var lifecycle = map[string]translation{
	"ready": {
		[]string{`{"type":"ready","agentId":"mine","agentVersion":"1.2","model":"m","detail":{}}`},
		[]string{`identity {name:mine,version:1.2,model:m}`, `ready`},
	},
	"a second ready is ignored": {
		[]string{ready, `{"type":"ready","agentId":"other"}`},
		[]string{`identity {name:mine}`, `ready`},
	},
	"nothing follows done": {
		[]string{done, `{"type":"error","reason":"late"}`, under("t1"), approval("null"), "noise"},
		[]string{`done {}`},
	},
	"nothing follows an error": {
		[]string{`{"type":"error","reason":"no key","exitReason":"idle-timeout"}`, done},
		[]string{`failure {reason:no key}`},
	},
	"a summary": {
		[]string{`{"type":"done","summary":{"usage":{"input":1,"output":2,"cacheRead":3,"cacheCreation":4},"cost":0.5,"modelCalls":3,"unpricedModelCalls":9,"metrics":{"a":1}}}`},
		[]string{`totals {usage:{input:1,output:2,cacheRead:3,cacheCreation:4},final:true,cost:{usd:0.5},calls:3,unpriced:3,metrics:{a:1}}`, `done {}`},
	},
	"a summary on an error": {
		[]string{`{"type":"error","reason":"x","summary":{"cost":2}}`},
		[]string{`totals {cost:{usd:2}}`, `failure {reason:x}`},
	},
	"a summary's bad counts read as zero": {
		[]string{`{"type":"done","summary":{"usage":{"input":-1,"output":1.5,"cacheRead":1e3,"status":7},"cost":-1,"unpricedModelCalls":2,"metrics":null}}`},
		[]string{`totals {usage:{input:0,output:0,cacheRead:1000,cacheCreation:0},final:true}`, `done {}`},
	},
	"a summary of another shape": {[]string{`{"type":"done","summary":"all good"}`}, []string{`done {}`}},
	"a key of one type of line means nothing on another": {
		[]string{
			`{"kind":1,"reason":{},"type":"ready","agentId":"mine"}`,
			`{"type":"progress","id":"","kind":"note","payload":1,"model":{}}`,
			`{"type":"interrupt","kind":"approve","id":"p","request":"ok?","reason":{"why":1},"question":5}`,
			`{"type":"done","reason":0,"model":[]}`,
		},
		[]string{`identity {name:mine}`, `ready`, `unknown {name:note,payload:1}`, `prompt {id:p,type:approve,text:ok?}`, `done {}`},
	},
}

func TestLifecycle(t *testing.T) { check(t, lifecycle) }

var progressKinds = map[string]translation{
	"speech and thought": {
		[]string{progress("agent-message", `{"text":"hi"}`), progress("reasoning", `{"text":"hm"}`)},
		[]string{`message {text:hi}`, `message {thinking:true,text:hm}`},
	},
	"broken text costs no event": {
		[]string{progress("agent-message", "{\"text\":\"a\xffb\\ud83d\"}")},
		[]string{"message {text:a\uFFFDb\uFFFD}"},
	},
	"calls keep their own input": {
		[]string{
			progress("tool-call", `{"name":"a","toolUseId":"1","input":[1]}`),
			progress("tool-call", `{"name":"b","toolUseId":"2","input":[2]}`),
		},
		[]string{`tool-call {id:1,name:a,input:[1]}`, `tool-call {id:2,name:b,input:[2]}`},
	},
	"results": {
		[]string{
			progress("tool-result", `{"name":"a","toolUseId":"1","content":"c","text":"t","isError":true,"durationMs":12.7}`),
			progress("tool-result", `{"toolUseId":"2","content":{"rows":3},"text":"","durationMs":-5}`),
			progress("tool-result", `{"toolUseId":"3","content":[]}`),
		},
		[]string{`tool-result {id:1,name:a,failed:true,durationMs:12,text:t}`, `tool-result {id:2,text:{rows:3}}`, `tool-result {id:3}`},
	},
	"content reads the same however it is escaped": {
		[]string{progress("tool-result", `{"toolUseId":"1","content":["cr\u00e8me\/\u003c"]}`)},
		[]string{`tool-result {id:1,text:[crème/<]}`},
	},
	"usage": {
		[]string{progress("usage", `{"input":1,"output":2.0,"cacheRead":3e2,"cacheCreation":0,"label":"⚙"}`)},
		[]string{`spend {usage:{input:1,output:2,cacheRead:300,cacheCreation:0}}`},
	},
	"usage counts only with four sound counts": {
		[]string{
			progress("usage", `{"input":1,"output":2,"cacheRead":3}`),
			progress("usage", `{"input":-1,"output":0,"cacheRead":0,"cacheCreation":0}`),
			progress("usage", `{"input":1e30,"output":0,"cacheRead":0,"cacheCreation":0}`),
		},
		[]string{
			`unknown {name:usage,payload:{input:1,output:2,cacheRead:3}}`,
			`unknown {name:usage,payload:{input:-1,output:0,cacheRead:0,cacheCreation:0}}`,
			`unknown {name:usage,payload:{input:1e30,output:0,cacheRead:0,cacheCreation:0}}`,
		},
	},
	"unknown kinds and bad payloads are kept": {
		[]string{progress("phase", `null`), progress("agent-message", `{"text":5}`), progress("tool-call", `{"name":"a"}`)},
		[]string{`unknown {name:phase,payload:null}`, `unknown {name:agent-message,payload:{text:5}}`, `unknown {name:tool-call,payload:{name:a}}`},
	},
	"a key of one kind means nothing in another": {
		[]string{
			progress("agent-message", `{"text":"hi","agent":"claude"}`),
			progress("tool-call", `{"name":"a","toolUseId":"1","input":1,"text":{},"prompt":[]}`),
			progress("tool-result", `{"toolUseId":"1","text":"t","status":200}`),
			progress("usage", `{"input":1,"output":0,"cacheRead":0,"cacheCreation":0,"durationMs":"2s"}`),
		},
		[]string{`message {text:hi}`, `tool-call {id:1,name:a,input:1}`, `tool-result {id:1,text:t}`, `spend {usage:{input:1,output:0,cacheRead:0,cacheCreation:0}}`},
	},
}

func TestProgress(t *testing.T) { check(t, progressKinds) }

var (
	hello      = progress("agent-message", `{"text":"hi"}`)
	callT1     = progress("tool-call", `{"name":"sub","toolUseId":"t1","input":{"description":"explore","prompt":"look"}}`)
	calledT1   = `tool-call {id:t1,name:sub,input:{description:explore,prompt:look}}`
	resultT1   = progress("tool-result", `{"toolUseId":"t1","text":"found"}`)
	inferredT1 = `t1 spawn {callId:t1,name:explore,prompt:look}`
)

var trees = map[string]translation{
	"announced": {
		[]string{
			from(`{"id":"root","role":"main"}`, progress("agent-spawn", `{"agent":{"id":"a","role":"subagent","parentId":"root","name":"n","model":"m"},"prompt":"go"}`)),
			from(`{"id":"a","role":"subagent"}`, progress("agent-spawn", `{"agent":{"id":"b","role":"subagent"}}`)),
			progress("agent-completed", `{"agentId":"b","status":"cancelled"}`),
			progress("agent-completed", `{"agentId":"root","status":"completed"}`),
		},
		[]string{`identity {id:root}`, `a spawn {name:n,model:m,prompt:go}`, `a identity {id:a}`, `b spawn {parent:a}`, `b completed {status:cancelled}`},
	},
	"attributed but never announced": {
		[]string{from(`{"id":"b","role":"subagent","parentId":"a"}`, hello), from(`{"id":"b","role":"subagent","parentId":"a"}`, hello)},
		[]string{`b spawn {parent:a}`, `b message {text:hi}`, `b message {text:hi}`},
	},
	"a child of unknown parentage waits for its spawn": {
		[]string{
			from(`{"id":"b","role":"subagent","name":"n"}`, hello),
			progress("agent-spawn", `{"agent":{"id":"b","role":"subagent","parentId":"a"}}`),
		},
		[]string{`b identity {id:b,name:n}`, `b message {text:hi}`, `b spawn {parent:a}`},
	},
	"only parentToolUseId": {
		[]string{
			callT1, progress("tool-call", `{"name":"sub","toolUseId":"t2","parentToolUseId":"t1"}`), under("t2"),
			progress("tool-result", `{"toolUseId":"t2","isError":true,"parentToolUseId":"t1"}`), resultT1,
		},
		[]string{
			calledT1, inferredT1, `t1 tool-call {id:t2,name:sub}`, `t2 spawn {parent:t1,callId:t2,name:sub}`, `t2 message {text:hi}`,
			`t1 tool-result {id:t2,failed:true}`, `t2 completed {status:failed}`,
			`tool-result {id:t1,text:found}`, `t1 completed {status:completed,result:found}`,
		},
	},
	"a child speaks before the call that starts it": {
		[]string{under("t1"), callT1},
		[]string{`t1 message {text:hi}`, calledT1, inferredT1},
	},
	"a child numbers its calls as its parent does": {
		[]string{
			callT1, progress("tool-call", `{"name":"x","toolUseId":"t1","parentToolUseId":"t1"}`),
			progress("tool-result", `{"toolUseId":"t1","parentToolUseId":"t1"}`), resultT1,
		},
		[]string{
			calledT1, inferredT1, `t1 tool-call {id:t1,name:x}`, `t1 tool-result {id:t1}`,
			`tool-result {id:t1,text:found}`, `t1 completed {status:completed,result:found}`,
		},
	},
	"an inferred child that names itself is the same node": {
		[]string{
			callT1, under("t1"), from(`{"id":"a","role":"subagent","spawnToolUseId":"t1"}`, hello), resultT1,
			progress("agent-completed", `{"agentId":"a","status":"failed"}`),
		},
		[]string{calledT1, inferredT1, `t1 message {text:hi}`, `t1 identity {id:a}`, `t1 message {text:hi}`, `tool-result {id:t1,text:found}`, `t1 completed {status:failed}`},
	},
	"one line ties an attribution to a call": {
		[]string{callT1, from(`{"id":"a","role":"subagent"}`, under("t1")), under("t1")},
		[]string{calledT1, `a spawn {callId:t1}`, `a message {text:hi}`, `a message {text:hi}`},
	},
}

func TestTree(t *testing.T) { check(t, trees) }

var interrupts = map[string]translation{
	"an approval with a context of its own": {
		[]string{approval(`{"tool":"hammer"}`)},
		[]string{`prompt {id:p,type:approve,text:May I?,payload:{tool:hammer}}`},
	},
	"an approval of a call keeps the rest of its context": {
		[]string{approval(`{"tool":{"name":"sh","input":{"command":"ls"}},"questions":3}`)},
		[]string{`prompt {id:p,type:approve,text:May I?,call:{name:sh,action:{kind:run,command:ls},input:{command:ls}},editable:true,payload:{questions:3}}`},
	},
	"from a subagent": {
		[]string{from(`{"id":"a","role":"subagent","parentId":"main"}`, approval("null"))},
		[]string{`a spawn {parent:main}`, `a prompt {id:p,type:approve,text:May I?}`},
	},
	"from whoever made the call, if the attribution is bad": {
		[]string{
			progress("tool-call", `{"name":"x","toolUseId":"t2","parentToolUseId":"t1"}`),
			from(`null`, approval(`{"tool":{"name":"x","toolUseId":"t2"}}`)),
		},
		[]string{`t1 tool-call {id:t2,name:x}`, `t1 prompt {id:p,type:approve,text:May I?,call:{id:t2,name:x}}`},
	},
	"questions": {
		[]string{
			`{"type":"interrupt","kind":"ask","id":"1","question":"Name?","context":[1]}`,
			`{"type":"interrupt","kind":"ask","id":"2","question":"Two things","context":{"questions":[{"question":"A?","header":"H","options":[{"label":"x"}],"multiSelect":true},{}]}}`,
		},
		[]string{
			`prompt {id:1,type:ask,questions:[{text:Name?}],payload:[1]}`,
			`prompt {id:2,type:ask,text:Two things,questions:[{header:H,text:A?,choices:[{label:x}],multiple:true},{text:Two things}]}`,
		},
	},
	"custom, and the end of a turn": {
		[]string{
			`{"type":"interrupt","kind":"custom","id":"1","payload":null}`,
			`{"type":"interrupt","kind":"custom","id":"2","payload":{"type":"lux.conversation-turn.v1","message":"More?"}}`,
		},
		[]string{`prompt {id:1,type:custom,payload:null}`, `prompt {id:2,type:ask,questions:[{text:More?}],endOfTurn:true}`},
	},
	"withdrawn once": {
		[]string{approval("null"), `{"type":"withdraw","id":"p"}`, `{"type":"withdraw","id":"p"}`},
		[]string{`prompt {id:p,type:approve,text:May I?}`, `withdrawn {id:p}`},
	},
}

func TestInterrupts(t *testing.T) { check(t, interrupts) }

func TestARepeatedFieldCannotPassForACall(t *testing.T) {
	line := approval(`{"tool":{"name":"sh","input":{"command":"rm -r x","command":"ls"}}}`)
	prompt := drivertest.All[*drivers.Prompt](translate(line))[0]
	if prompt.Call != nil || prompt.Editable || !strings.Contains(prompt.Text, line) {
		t.Errorf("got %+v", prompt)
	}
}

// refused maps a line to the reason that it is logged with, if it has one.
var refused = map[string]string{
	`Compiling...`:       "",
	`{"level":"info"}`:   "",
	`{"Type":"done"}`:    "",
	`{"type":5}`:         "",
	`["done"]`:           "",
	"\x00\x1b[2J\xfe":    "",
	`{"type":"Done"}`:    `unknown type "Done"`,
	`{"type":"done"} {}`: "bad JSON",
	`{"type":"done"`:     "bad JSON",
	`{"type":"ready"}`:   "agentId must be a string",
	`{"type":"error"}`:   "reason must be a string",

	`{"model":4,"type":"ready","agentId":"a"}`:                      "model must be a string",
	`{"type":"withdraw","id":1}`:                                    "id must be a string",
	`{"type":"progress","kind":"k","payload":1}`:                    "id must be a string",
	`{"type":"progress","id":"","kind":"k"}`:                        "progress needs a payload",
	`{"type":"progress","id":"","kind":"k","payload":1,"ts":null}`:  "ts must be a number",
	`{"type":"interrupt","kind":"ask","id":1,"question":"?"}`:       "id must be a string",
	`{"type":"interrupt","kind":"ask","id":"1","request":"?"}`:      "an interrupt is",
	`{"type":"interrupt","kind":"approve","id":"1","request":null}`: "an interrupt is",
	`{"type":"interrupt","kind":"custom","id":"1"}`:                 "an interrupt is",

	from(`{"id":"a","role":"boss"}`, hello): "agent needs an id",
}

func TestRefusedLinesGoToTheLog(t *testing.T) {
	for line, reason := range refused {
		sink := translate(line)
		logs := drivertest.All[*drivers.Log](sink)
		if len(logs) != 1 || len(sink.Events()) != 1+len(drivertest.All[*drivers.Notice](sink)) {
			t.Errorf("%s gave:\n%s", line, sink)
			continue
		}
		if why, whole := strings.CutSuffix(logs[0].Text, line); !whole || !strings.Contains(why, reason) || (why == "") != (reason == "") {
			t.Errorf("%s is logged as %q, want the reason %q", line, logs[0].Text, reason)
		}
	}
}

// A notice is a sign of life, so it must not come with each bad line.
func TestAnUnreadablePromptIsPointedOutOnce(t *testing.T) {
	const bad = `{"type":"interrupt","kind":"ask","id":1,"question":"?"}`
	sink := translate("noise", `{"type":"progress"}`, bad, bad)
	notices := drivertest.All[*drivers.Notice](sink)
	if len(notices) != 1 || !notices[0].Warning || !strings.Contains(notices[0].Text, "interrupt (id must be a string)") {
		t.Errorf("got:\n%s", sink)
	}
}

func TestActions(t *testing.T) {
	for _, test := range []struct{ name, input, want string }{
		{"any", `{"command":"ls","cwd":"sub","path":"p"}`, `{"kind":"run","command":"ls","dir":"sub","paths":["p"]}`},
		{"any", `{"command":"rm -r x","description":5,"content":[],"path":{}}`, `{"kind":"run","command":"rm -r x"}`},
		{"any", `{"command":["ls"],"path":"p","content":""}`, `{"command":"ls"}`},
		{"any", `{"command":"git","args":["push","--force"]}`, `{"command":"git push --force"}`},
		{"Glob", `{"pattern":"/etc/**"}`, `{"kind":"search","paths":["/etc/**"],"text":"/etc/**"}`},
		{"Glob", `{"pattern":"../*","path":"a"}`, `{"kind":"search","paths":["a","a/../*"],"text":"../*"}`},
		{"Grep", `{"pattern":"/api/.."}`, `{"kind":"search","text":"/api/.."}`},
		{"any", `{"file_path":"f","old_string":"a","new_string":"","replace_all":true,"name":1}`, `{"kind":"edit","changes":[{"path":"f","old":"a","fragment":true,"everywhere":true}]}`},
		{"any", `{"path":"f","content":"all"}`, `{"kind":"edit","changes":[{"path":"f","new":"all"}]}`},
		{"any", `{"file_path":"f","path":"g","content":""}`, `{"paths":["f","g"]}`},
		{"Write", `{"file_path":"f"}`, `{"kind":"edit","changes":[{"path":"f"}]}`},
		{"delete", `{"path":"f"}`, `{"paths":["f"]}`},
		{"READ", `{"path":"f","query":{},"file_path":null}`, `{"kind":"read","paths":["f"]}`},
		{"Read", `{"file_path":"f","path":["g"]}`, `{}`},
		{"Read", `"f"`, `{}`},
		{"Grep", `{"pattern":"x","path":"src"}`, `{"kind":"search","paths":["src"],"text":"x"}`},
		{"Grep", `{"pattern":"x","path":["/etc"]}`, `{}`},
		{"WebFetch", `{"url":"u"}`, `{"kind":"fetch","text":"u"}`},
		{"Task", `{"prompt":"go"}`, `{"kind":"spawn","text":"go"}`},
		{"ExitPlanMode", `{"plan":"# Plan"}`, `{"kind":"plan","text":"# Plan"}`},
	} {
		sink := translate(approval(fmt.Sprintf(`{"tool":{"name":%q,"input":%s}}`, test.name, test.input)))
		if got := string(jsonx.Encode(drivertest.All[*drivers.Prompt](sink)[0].Call.Action)); got != test.want {
			t.Errorf("%s %s is %s, want %s", test.name, test.input, got, test.want)
		}
	}
}
