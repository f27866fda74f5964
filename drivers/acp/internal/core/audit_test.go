package core_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/acptest"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A sample is what an agent might say, and a part of what must come of it.
type sample struct{ line, want string }

func updateOf(kind, members, want string) sample {
	return sample{fmt.Sprintf(`{"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":%q,%s}}}`, kind, members), want}
}

func chunkOf(block, want string) sample {
	return updateOf("agent_message_chunk", `"content":{`+block+`}`, want)
}
func callOf(members, want string) sample {
	return updateOf("tool_call", `"toolCallId":"c",`+members, want)
}
func todoOf(status, want string) sample {
	return updateOf("plan", `"entries":[{"content":"A","status":"`+status+`"}]`, want)
}

func stopOf(reason, want string) sample {
	return sample{chunkOf(`"text":"Well."`, "").line + "\n" + `{"id":3,"result":{"stopReason":"` + reason + `"}}`, want}
}

func childOf(state, want string) sample {
	return updateOf("subagent_update", `"sessionId":"k","state":{`+state+`}`, want)
}
func childStopOf(reason, want string) sample {
	return childOf(`"state":"idle","stopReason":"`+reason+`"`, want)
}

func compactionOf(status, want string) sample {
	return updateOf("compaction_update", `"compactionId":"1","status":"`+status+`"`, want)
}

func fieldOf(field, want string) sample {
	return sample{`{"id":0,"method":"elicitation/create","params":{"mode":"form","requestedSchema":{"properties":{"f":{` + field + `}}}}}`, want}
}

const requestLs = `{"id":0,"method":"session/request_permission","params":{"toolCall":{` + acptest.RunLs + `},"options":[{"kind":"allow_once"}]}}`

// translated has a sample of each value that becomes an event, under the name of
// its type in the schema.
var translated = map[string]sample{
	"method/session/update":             chunkOf(`"text":"Hi."`, "Hi."),
	"method/session/request_permission": {requestLs, `"type":"approve"`},
	"method/elicitation/create":         fieldOf(`"type":"string"`, `"type":"ask"`),
	"method/$/cancel_request":           {requestLs + "\n" + `{"method":"$/cancel_request","params":{"requestId":0}}`, "withdrawn"},

	"SessionUpdate/agent_message_chunk":       chunkOf(`"text":"Hi."`, `message {"id":"m1","delta":true`),
	"SessionUpdate/agent_thought_chunk":       updateOf("agent_thought_chunk", `"content":{"text":"Hm."}`, `"thinking":true`),
	"SessionUpdate/tool_call":                 callOf(`"name":"Write","kind":"edit"`, `tool-call {"id":"c","name":"Write"`),
	"SessionUpdate/tool_call_update":          updateOf("tool_call_update", `"_meta":{"terminal_output_delta":{"data":"ok"}}`, `tool-output {"id":"","text":"ok"}`),
	"SessionUpdate/plan":                      todoOf("pending", `plan {"steps":[{"text":"A"}]}`),
	"SessionUpdate/plan_update":               updateOf("plan_update", `"plan":{"type":"items"}`, "plan"),
	"SessionUpdate/plan_removed":              updateOf("plan_removed", `"planId":"p"`, `plan {"steps":[]}`),
	"SessionUpdate/available_commands_update": updateOf("available_commands_update", `"availableCommands":[{"name":"init"}]`, `"commands":[{"name":"init"}]`),
	"SessionUpdate/current_mode_update":       updateOf("current_mode_update", `"currentModeId":"wild"`, `identity {"mode":"wild"}`),
	"SessionUpdate/config_option_update":      optionOf("model", `identity {"model":"x"`),
	"SessionUpdate/usage_update":              updateOf("usage_update", `"used":1,"size":2`, `context {"used":1,"size":2}`),
	"SessionUpdate/notice":                    updateOf("notice", `"severity":"new","title":"A","description":"B"`, `"warning":true,"text":"A\nB"`),
	"SessionUpdate/compaction_update":         compactionOf("new", "could not compact"),
	"SessionUpdate/subagent_update":           updateOf("subagent_update", `"sessionId":"k","title":"kid"`, `"k" spawn {"name":"kid"}`),
	"SessionUpdate/session_message":           updateOf("session_message", `"content":[{"type":"text","text":"Hi."}]`, "from another agent: Hi."),
	"SessionUpdate/session_message_chunk":     {updateOf("session_message_chunk", `"content":{"text":"Hi."}`, "").line + "\n" + stopOf("end_turn", "").line, "between agents: Hi."},

	"StopReason/end_turn":          stopOf("end_turn", "done"),
	"StopReason/max_tokens":        stopOf("max_tokens", "ran out of tokens"),
	"StopReason/max_turn_requests": stopOf("max_turn_requests", "limit of model calls"),
	"StopReason/refusal":           stopOf("refusal", "refused to go on"),
	"StopReason/cancelled":         stopOf("cancelled", "cancelled its own turn"),

	"StateUpdate/running":               childOf(`"state":"running"`, "spawn"),
	"StateUpdate/requires_action":       childOf(`"state":"requires_action"`, "spawn"),
	"StateUpdate/idle":                  childOf(`"state":"idle"`, `"status":"completed"`),
	"StateUpdate/unknown":               childOf(`"state":"unknown"`, "cannot tell"),
	"IdleStateUpdate/end_turn":          childStopOf("end_turn", `"status":"completed"`),
	"IdleStateUpdate/cancelled":         childStopOf("cancelled", `"status":"cancelled"`),
	"IdleStateUpdate/max_tokens":        childStopOf("max_tokens", `"status":"failed","result":"the model ran out`),
	"IdleStateUpdate/max_turn_requests": childStopOf("max_turn_requests", `"status":"failed","result":"the agent reached`),
	"IdleStateUpdate/refusal":           childStopOf("refusal", `"status":"failed","result":"the model refused`),
	"IdleStateUpdate/error":             childOf(`"state":"idle","stopReason":"error","error":{"message":"429"}`, `"status":"failed","result":"429"`),

	"ContentBlock/text":          chunkOf(`"type":"text","text":"Hi."`, "Hi."),
	"ContentBlock/image":         chunkOf(`"type":"image"`, "[image]"),
	"ContentBlock/audio":         chunkOf(`"type":"audio"`, "[audio]"),
	"ContentBlock/resource_link": chunkOf(`"type":"resource_link","uri":"file:///a"`, "[resource_link file:///a]"),
	"ContentBlock/resource":      chunkOf(`"type":"resource","resource":{"text":"Inside."}`, "Inside."),

	"ToolKind/read":              callOf(`"kind":"read","locations":[{"path":"a"}]`, `{"kind":"read"`),
	"ToolKind/edit":              callOf(`"kind":"edit","rawInput":{"path":"a","content":"x"}`, `{"kind":"edit"`),
	"ToolKind/delete":            callOf(`"kind":"delete","locations":[{"path":"a"}]`, `"delete":true`),
	"ToolKind/move":              callOf(`"kind":"move","locations":[{"path":"a"}]`, `"name":"move","action":{"paths":["a"]}`),
	"ToolKind/search":            callOf(`"kind":"search","rawInput":{"pattern":"x"}`, `{"kind":"search"`),
	"ToolKind/execute":           callOf(`"kind":"execute","rawInput":{"command":"ls"}`, `{"kind":"run"`),
	"ToolKind/fetch":             callOf(`"kind":"fetch","rawInput":{"url":"x"}`, `{"kind":"fetch"`),
	"ToolKind/think":             callOf(`"kind":"think"`, `"name":"think"`),
	"ToolKind/switch_mode":       callOf(`"kind":"switch_mode"`, `"name":"switch_mode"`),
	"ToolKind/other":             callOf(`"kind":"other","title":"Odd"`, `"name":"Odd"`),
	"ToolCallStatus/pending":     callOf(`"status":"pending"`, "tool-call"),
	"ToolCallStatus/in_progress": callOf(`"status":"in_progress"`, "tool-call"),
	"ToolCallStatus/completed":   callOf(`"status":"completed"`, `tool-result {"id":"c","name":"tool"}`),
	"ToolCallStatus/failed":      callOf(`"status":"failed"`, `"failed":true`),
	"ToolCallContent/content":    callOf(`"status":"completed","content":[{"type":"content","content":{"type":"image"}}]`, `"text":"[image]"`),
	"ToolCallContent/diff":       callOf(`"kind":"edit","content":[{"type":"diff","path":"a","newText":"x"}]`, `"new":"x"`),

	"PlanEntryStatus/pending":     todoOf("pending", `{"text":"A"}`),
	"PlanEntryStatus/in_progress": todoOf("in_progress", `"active":true`),
	"PlanEntryStatus/completed":   todoOf("completed", `"done":true`),
	"PlanUpdateContent/items":     updateOf("plan_update", `"plan":{"type":"items","entries":[{"content":"A"}]}`, `{"text":"A"}`),
	"PlanUpdateContent/markdown":  updateOf("plan_update", `"plan":{"type":"markdown","content":"# A"}`, "# A"),

	"NoticeSeverity/info":          updateOf("notice", `"severity":"info","title":"A"`, `notice {"text":"A"}`),
	"NoticeSeverity/warning":       updateOf("notice", `"severity":"warning","title":"A"`, `"warning":true`),
	"NoticeSeverity/error":         {updateOf("notice", `"severity":"error","title":"A"`, "").line + "\n" + `{"id":3,"result":{"stopReason":"end_turn"}}`, "reported an error: A"},
	"CompactionStatus/in_progress": compactionOf("in_progress", `activity {"text":"compacting`),
	"CompactionStatus/completed":   compactionOf("completed", "compacted"),
	"CompactionStatus/failed":      compactionOf("failed", `"warning":true`),
	"CompactionStatus/cancelled":   compactionOf("cancelled", "was cancelled"),

	"SessionConfigOptionCategory/mode":          optionOf("mode", `"mode":"x"`),
	"SessionConfigOptionCategory/model":         optionOf("model", `"models":["x"]`),
	"SessionConfigOptionCategory/thought_level": optionOf("thought_level", `"effort":"x"`),
	"SessionConfigOption/select":                optionOf("model", "menu"),

	"CreateElicitationRequest/form":     fieldOf(`"type":"string"`, "prompt"),
	"CreateElicitationRequest/url":      {`{"id":0,"method":"elicitation/create","params":{"mode":"url"}}`, "only forms can be shown"},
	"ElicitationPropertySchema/string":  fieldOf(`"type":"string","enum":["a"]`, `{"label":"a"}`),
	"ElicitationPropertySchema/number":  fieldOf(`"type":"number"`, `"text":"f"`),
	"ElicitationPropertySchema/integer": fieldOf(`"type":"integer"`, `"text":"f"`),
	"ElicitationPropertySchema/boolean": fieldOf(`"type":"boolean"`, `{"label":"yes"}`),
	"ElicitationPropertySchema/array":   fieldOf(`"type":"array"`, `"multiple":true`),
	"MultiSelectItems/string":           fieldOf(`"type":"array","items":{"type":"string","enum":["a"]}`, `{"label":"a"}`),
}

func optionOf(category, want string) sample {
	return updateOf("config_option_update", `"configOptions":[{"category":"`+category+`","currentValue":"x","options":[{"value":"x"}]}]`, want)
}

// ignored says why a value, or every value of a type, becomes no event.
var ignored = map[string]string{
	"method/fs/read_text_file":      "files are not offered",
	"method/fs/write_text_file":     "files are not offered",
	"method/terminal/create":        "terminals are not offered",
	"method/terminal/output":        "terminals are not offered",
	"method/terminal/release":       "terminals are not offered",
	"method/terminal/wait_for_exit": "terminals are not offered",
	"method/terminal/kill":          "terminals are not offered",
	"method/elicitation/complete":   "it ends an elicitation by URL, which is not offered",

	"SessionUpdate/user_message_chunk":       "it repeats the prompt",
	"SessionUpdate/session_info_update":      "a case has its own title and times",
	"SessionUpdate/compaction_summary_chunk": "the summary is for the model; the compaction itself shows",

	"ToolCallContent/terminal":                 "its output comes in _meta",
	"ToolCallContent/session":                  "the subagent is announced by itself",
	"SessionConfigOptionCategory/model_config": "only the mode, the model and the effort can be chosen",
	"SessionConfigOption/boolean":              "they are not offered",
	"PermissionOptionKind":                     "answers choose among them; see TestOnlyAnApprovalGrantsAndOnlyOnce",
	"PlanEntryPriority":                        "a plan is shown in its own order",
	"Role":                                     "all content is shown, whomever it is for",
	"StringFormat":                             "the agent checks the answers",
	"ElicitationSchemaType":                    "a form is always an object",
	"AuthMethod":                               "the case file names the method",
	"ErrorCode":                                "every error is reported, in the agent's words",

	"McpServer":                     "only a client sends it",
	"SystemPromptMode":              "only a client sends it",
	"RequestPermissionOutcome":      "only a client sends it",
	"CreateElicitationResponse":     "only a client sends it",
	"SetSessionConfigOptionRequest": "only a client sends it",
}

func TestEachKindIsTranslated(t *testing.T) {
	for name, test := range translated {
		b := acptest.Start(t, "acp", drivers.Spec{}, "")
		b.Reply(`{"sessionId":"s","modes":{"currentModeId":"calm"}}`)
		for line := range strings.Lines(test.line) {
			b.AgentWrites("%s", line)
		}
		if !strings.Contains(b.Events.String(), test.want) || acptest.Last[*drivers.Unknown](b) != nil {
			t.Errorf("%s: want %s, got:\n%s", name, test.want, b.Events)
		}
	}
}

// A definition is as much of JSON Schema as names the protocol's values.
type definition struct {
	Method     string                `json:"x-method"`
	Side       string                `json:"x-side"`
	Const      any                   `json:"const"`
	Properties map[string]definition `json:"properties"`
	OneOf      []definition          `json:"oneOf"`
	AnyOf      []definition          `json:"anyOf"`
}

func (d definition) values() (values []any) {
	if d.Const != nil {
		values = append(values, d.Const)
	}
	for _, part := range slices.Concat(d.OneOf, d.AnyOf, slices.Collect(maps.Values(d.Properties))) {
		values = append(values, part.values()...)
	}
	return values
}

func TestTheStableSchemaHasNothingElse(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(drivertest.NodePackage(t, "@agentclientprotocol/sdk"), "schema/v1/schema.json"))
	acptest.Must(t, err)
	var schema struct {
		Definitions map[string]definition `json:"$defs"`
	}
	acptest.Must(t, jsonx.Decode(data, &schema))

	inSchema := map[string]bool{}
	for name, d := range schema.Definitions {
		if d.Method != "" && d.Side != "agent" {
			inSchema["method/"+d.Method] = true
		}
		for _, value := range d.values() {
			if ignored[name] != "" {
				inSchema[name] = true
			} else {
				inSchema[fmt.Sprint(name, "/", value)] = true
			}
		}
	}
	for name := range inSchema {
		if _, isTranslated := translated[name]; isTranslated == (ignored[name] != "") {
			t.Errorf("%s must be either translated or ignored with a reason", name)
		}
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(translated)), slices.Collect(maps.Keys(ignored))) {
		if !inSchema[name] {
			t.Errorf("%s is not in the schema", name)
		}
	}
}

func TestWhatIsUnknownIsVisibleAndNoSuccess(t *testing.T) {
	for _, test := range []sample{
		updateOf("novel", `"a":1`, `unknown {"name":"novel"`),
		updateOf("plan", `"entries":7`, `unknown {"name":"plan"`),
		{`{"method":"_novel/news"}`, `unknown {"name":"_novel/news"}`},
		{`{"id":0,"method":"novel/request"}`, `unknown {"name":"novel/request"}`},
		stopOf("novel", `failure {"reason":"the agent stopped for the unknown reason \"novel\"`),
		childStopOf("novel", `"status":"failed"`),
		callOf(`"status":"completed","content":[{"type":"novel"}]`, "[novel]"),
	} {
		b := acptest.Prompting(t, "acp")
		for line := range strings.Lines(test.line) {
			b.AgentWrites("%s", line)
		}
		if !strings.Contains(b.Events.String(), test.want) || acptest.Last[*drivers.Done](b) != nil {
			t.Errorf("want %s, got:\n%s", test.want, b.Events)
		}
	}
}
