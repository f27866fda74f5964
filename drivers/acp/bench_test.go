package acp

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers/acp/internal/acptest"
	"github.com/fanloft/fanloft/drivers/internal/floodtest"
	"github.com/fanloft/fanloft/drivers/subprocess"
)

var prose = strings.Repeat(`the retry loop returns \"early\" ✓\n`, 5)

// luxRound and acpRound are the same work of a busy agent: a message, a command,
// a read and its usage.
func luxRound() (round string) {
	add := func(kind, payload string, args ...any) {
		round += fmt.Sprintf(`{"type":"progress","id":"e1234","kind":%q,"payload":{%s}}`+"\n", kind, fmt.Sprintf(payload, args...))
	}
	add("agent-message", `"text":"%s"`, prose)
	for name, input := range map[string]string{"Bash": `{"command":"go test ./internal/fetch"}`, "Read": `{"file_path":"internal/fetch/retry.go"}`} {
		add("tool-call", `"name":%q,"toolUseId":"t2","input":%s`, name, input)
		add("tool-result", `"name":%q,"toolUseId":"t2","isError":false,"content":[],"text":"%s"`, name, prose)
	}
	add("usage", `"input":120,"output":340,"cacheRead":15000,"cacheCreation":0`)
	return round
}

func acpRound() (round string) {
	add := func(kind, members string, args ...any) {
		round += fmt.Sprintf(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":%q,"update":{"sessionUpdate":%q,%s}}}`+"\n",
			floodSession, kind, fmt.Sprintf(members, args...))
	}
	add("agent_message_chunk", `"messageId":"msg_1234","content":{"type":"text","text":"%s"}`, prose)
	for _, call := range []string{
		`"name":"Bash","kind":"execute","title":"go test ./internal/fetch","rawInput":{"command":"go test ./internal/fetch"}`,
		`"name":"Read","kind":"read","title":"Read retry.go","rawInput":{"file_path":"internal/fetch/retry.go"}`,
	} {
		add("tool_call", `"toolCallId":"t2","status":"pending",%s`, call)
		add("tool_call_update", `"toolCallId":"t2","status":"completed","content":[{"type":"content","content":{"type":"text","text":"%s"}}]`, prose)
	}
	add("usage_update", `"used":15460,"size":200000`)
	return round
}

const floodSession = "26ebb2f0-7c26-4202-b9dc-8ffd248e08a6"

// BenchmarkFlood measures the CPU that a MB of output costs, from a process's
// stdout to the sink, in ACP and in lux-jsonl.
func BenchmarkFlood(b *testing.B) {
	const rounds = 20_000
	b.Run("acp", func(b *testing.B) {
		floodtest.Run(b, acptest.PresetNamed("acp"), `{"id":1,"result":{"protocolVersion":1}}`+"\n"+`{"id":2,"result":{"sessionId":"`+floodSession+`"}}`+"\n"+
			strings.Repeat(acpRound(), rounds)+`{"id":3,"result":{"stopReason":"end_turn"}}`)
	})
	b.Run("lux-jsonl", func(b *testing.B) {
		floodtest.Run(b, subprocess.Driver{}, `{"type":"ready","agentId":"a"}`+"\n"+strings.Repeat(luxRound(), rounds)+`{"type":"done"}`)
	})
}
