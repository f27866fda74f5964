package claude

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/subprocess"
)

// claudeFlood is a round of a busy session: the main agent streams a reply, a
// subagent makes two calls, and the transcript repeats all of it.
func claudeFlood() (lines []string) {
	const ids = `"session_id":"7969b692-5d39-4754-9677-cf8c42324993","uuid":"1709fe6a-f788-455f-813f-8dbbbe06da10"`
	const usage = `"usage":{"input_tokens":120,"output_tokens":340,"cache_read_input_tokens":15000,"cache_creation_input_tokens":0}`
	add := func(format string, args ...any) { lines = append(lines, "{"+fmt.Sprintf(format, args...)+","+ids+"}") }
	var entries []string
	message := func(role, agent, content string) {
		body := fmt.Sprintf(`{"role":%q,"content":[%s]}`, role, content)
		if role == "assistant" {
			body = fmt.Sprintf(`{"id":"msg_ROUND_%d","model":"claude-opus","role":%q,"content":[%s],"stop_reason":null,%s}`, len(entries), role, content, usage)
		}
		add(`"type":%q,"message":%s,"agent_id":%q,"parent_tool_use_id":null`, role, body, agent)
		entries = append(entries, fmt.Sprintf(`{"type":%q,"agentId":%q,"message":%s,%s}`, role, agent, body, ids))
	}
	add(`"type":"stream_event","event":{"type":"message_start","message":{"id":"msg_ROUND_0","model":"claude-opus","content":[],%s}}`, usage)
	for range 5 {
		add(`"type":"stream_event","event":{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"%s"}},"parent_tool_use_id":null`, sentence)
	}
	message("assistant", "", `{"type":"text","text":"`+prose+`"}`)
	add(`"type":"stream_event","event":{"type":"message_delta",%s}`, usage)
	add(`"type":"stream_event","event":{"type":"message_stop"}`)
	for _, call := range floodCalls {
		message("assistant", "a1", `{"type":"tool_use","id":"t2",`+call+`}`)
		add(`"type":"system","subtype":"task_progress","task_id":"a1","tool_use_id":"t1","description":"Working","usage":{"total_tokens":15460,"tool_uses":1,"duration_ms":90}`)
		message("user", "a1", `{"type":"tool_result","tool_use_id":"t2","is_error":false,"content":"`+prose+`"}`)
	}
	add(`"type":"transcript_mirror","filePath":"/home/me/.claude/projects/-work/s.jsonl","entries":[%s]`, strings.Join(entries, ","))
	return lines
}

// subprocessFlood is the same work in lux-jsonl.
func subprocessFlood() (lines []string) {
	add := func(kind, payload string) {
		lines = append(lines, `{"type":"progress","id":"e1234","kind":"`+kind+`","payload":{`+payload+
			`,"parentToolUseId":"t1"},"agent":{"id":"a1","role":"subagent","parentId":"main","spawnToolUseId":"t1"}}`)
	}
	add("agent-message", `"text":"`+prose+`"`)
	for _, call := range floodCalls {
		add("tool-call", `"toolUseId":"t2",`+call)
		add("tool-result", `"toolUseId":"t2","isError":false,"content":[],"text":"`+prose+`"`)
	}
	add("usage", `"input":120,"output":340,"cacheRead":15000,"cacheCreation":0`)
	return lines
}

const (
	sentence = `the retry loop returns \"early\" ✓\n`
	prose    = sentence + sentence + sentence + sentence + sentence
)

var floodCalls = []string{
	`"name":"Bash","input":{"command":"go test ./internal/fetch"}`,
	`"name":"Read","input":{"file_path":"internal/fetch/retry.go"}`,
}

// A strictSink forgets events, but fails on one that says a line was not understood.
type strictSink struct{ testing.TB }

func (strictSink) Wire(drivers.Direction, []byte) {}

func (s strictSink) Emit(_ string, body drivers.Body) {
	switch body.(type) {
	case *drivers.Log, *drivers.Unknown, *drivers.Notice, *drivers.Failure:
		s.Fatal(dt.Event{Body: body})
	}
}

// BenchmarkFlood times a flood from its lines to the sink. Claude Code's format
// should reach two thirds of the MB/s of lux-jsonl.
func BenchmarkFlood(b *testing.B) {
	const rounds = 1000
	run := func(name string, round []string, newReader func(drivers.Sink) func([]byte)) {
		var lines [][]byte
		size := 0
		for i := range rounds {
			for _, line := range round {
				lines = append(lines, []byte(strings.ReplaceAll(line, "ROUND", strconv.Itoa(i))))
				size += len(lines[len(lines)-1])
			}
		}
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(size))
			b.ReportAllocs()
			for b.Loop() {
				read := newReader(strictSink{b})
				for _, line := range lines {
					read(line)
				}
			}
		})
	}
	run("claude-code", claudeFlood(), func(sink drivers.Sink) func([]byte) {
		s := newSession(drivers.Spec{}, sink)
		s.attach(benchInput{&bench{}})
		return func(line []byte) { _ = s.enter(func() { s.onLine(line) }) }
	})
	run("lux-jsonl", subprocessFlood(), func(sink drivers.Sink) func([]byte) { return subprocess.NewTranslator(sink).Line })
}
