package codex_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers/codex"
	"github.com/fanloft/fanloft/drivers/internal/floodtest"
	"github.com/fanloft/fanloft/drivers/subprocess"
)

const (
	sentence = `the retry loop returns \"early\" ✓\n`
	prose    = sentence + sentence + sentence + sentence + sentence
)

var commands = []string{"go test ./internal/fetch", "cat internal/fetch/retry.go"}

// work is the lines of one model call, shaped as Codex writes them.
func work() string {
	var lines strings.Builder
	add := func(method, members string, args ...any) {
		fmt.Fprintf(&lines, `{"method":%q,"params":{%s,"threadId":"01a2b4b8-d5fa-7f03-960f-87ed94924f17","turnId":"01a2b4b8-d719-7e73-9300-71f46fd168dc"},"emittedAtMs":1798328344423}`+"\n",
			method, fmt.Sprintf(members, args...))
	}
	const message = `"item":{"type":"agentMessage","id":"msg_0009","text":"%s","phase":null,"memoryCitation":null,"delivery":null,"questions":null}`
	add("item/started", message, "")
	for range 5 {
		add("item/agentMessage/delta", `"itemId":"msg_0009","delta":"%s"`, sentence)
	}
	add("item/completed", message, prose)
	const command = `"item":{"type":"commandExecution","id":"call_0007","pluginId":null,"scriptPath":null,"command":"/bin/bash -c '%[1]s'","cwd":"/home/user/shop",` +
		`"processId":"79759","source":"unifiedExecStartup","status":%[2]q,"commandActions":[{"type":"unknown","command":%[1]q}],"aggregatedOutput":%[3]s,"exitCode":%[4]s,"durationMs":%[4]s}`
	for _, text := range commands {
		add("item/started", command, text, "inProgress", "null", "null")
		add("item/completed", command, text, "completed", `"`+prose+`"`, "0")
	}
	const counts = `{"totalTokens":15460,"inputTokens":15120,"cachedInputTokens":15000,"cacheWriteInputTokens":0,"outputTokens":340,"reasoningOutputTokens":0}`
	add("thread/tokenUsage/updated", `"tokenUsage":{"total":%[1]s,"last":%[1]s,"modelContextWindow":258400}`, counts)
	return lines.String()
}

// luxWork is [work] in lux-jsonl.
func luxWork() (lines string) {
	add := func(kind, payload string, args ...any) {
		lines += fmt.Sprintf(`{"type":"progress","id":"e1234","kind":%q,"payload":{%s}}`+"\n", kind, fmt.Sprintf(payload, args...))
	}
	add("agent-message", `"text":"%s"`, prose)
	for _, command := range commands {
		add("tool-call", `"name":"Bash","toolUseId":"t2","input":{"command":%q}`, command)
		add("tool-result", `"name":"Bash","toolUseId":"t2","isError":false,"content":[],"text":"%s"`, prose)
	}
	add("usage", `"input":120,"output":340,"cacheRead":15000,"cacheCreation":0`)
	return lines
}

// BenchmarkFlood measures the CPU that a MB of output costs, from a process's
// stdout to the sink. Codex's should cost at most 1.5 times that of lux-jsonl.
func BenchmarkFlood(b *testing.B) {
	const rounds = 10_000
	b.Run("codex", func(b *testing.B) {
		floodtest.Run(b, codex.Driver{}, `{"id":1,"result":{}}
{"id":2,"result":{}}
{"id":3,"result":{}}
{"id":4,"result":{"thread":{"id":"01a2b4b8-d5fa-7f03-960f-87ed94924f17"}}}
{"id":5,"result":{"turn":{"id":"u"}}}
{"method":"turn/started","params":{"turn":{"id":"u"}}}
`+strings.Repeat(work(), rounds)+`{"method":"turn/completed","params":{"turn":{"id":"u","status":"completed"}}}`)
	})
	b.Run("lux-jsonl", func(b *testing.B) {
		floodtest.Run(b, subprocess.Driver{}, `{"type":"ready","agentId":"a"}`+"\n"+strings.Repeat(luxWork(), rounds)+`{"type":"done"}`)
	})
}
