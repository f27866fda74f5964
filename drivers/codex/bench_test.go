package codex_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/codex"
	dt "github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
)

// work is the lines of one model call, shaped as Codex writes them. The texts
// are those of the benchmark in package subprocess.
func work() string {
	const sentence = `the retry loop returns \"early\" ✓\n`
	var lines strings.Builder
	add := func(method, members string, args ...any) {
		fmt.Fprintf(&lines, `{"method":%q,"params":{%s,"threadId":"01a2b4b8-d5fa-7f03-960f-87ed94924f17","turnId":"01a2b4b8-d719-7e73-9300-71f46fd168dc"},"emittedAtMs":1798328344423}`+"\n",
			method, fmt.Sprintf(members, args...))
	}
	prose := strings.Repeat(sentence, 5)
	const message = `"item":{"type":"agentMessage","id":"msg_0009","text":"%s","phase":null,"memoryCitation":null,"delivery":null,"questions":null}`
	add("item/started", message, "")
	for range 5 {
		add("item/agentMessage/delta", `"itemId":"msg_0009","delta":"%s"`, sentence)
	}
	add("item/completed", message, prose)
	const command = `"item":{"type":"commandExecution","id":"call_0007","pluginId":null,"scriptPath":null,"command":"/bin/bash -c '%[1]s'","cwd":"/home/user/shop",` +
		`"processId":"79759","source":"unifiedExecStartup","status":%[2]q,"commandActions":[{"type":"unknown","command":%[1]q}],"aggregatedOutput":%[3]s,"exitCode":%[4]s,"durationMs":%[4]s}`
	for _, text := range []string{"go test ./internal/fetch", "cat internal/fetch/retry.go"} {
		add("item/started", command, text, "inProgress", "null", "null")
		add("item/completed", command, text, "completed", `"`+prose+`"`, "0")
	}
	const counts = `{"totalTokens":15460,"inputTokens":15120,"cachedInputTokens":15000,"cacheWriteInputTokens":0,"outputTokens":340,"reasoningOutputTokens":0}`
	add("thread/tokenUsage/updated", `"tokenUsage":{"total":%[1]s,"last":%[1]s,"modelContextWindow":258400}`, counts)
	return lines.String()
}

// A drain forgets all events but the one that ends or spoils the session.
type drain chan drivers.Body

func (drain) Wire(drivers.Direction, []byte) {}

func (d drain) Emit(_ string, body drivers.Body) {
	switch body.(type) {
	case *drivers.Done, *drivers.Failure, *drivers.Log, *drivers.Unknown:
		select {
		case d <- body:
		default:
		}
	}
}

// BenchmarkFlood times a flood from a process's stdout to the sink.
func BenchmarkFlood(b *testing.B) {
	flood := `{"id":1,"result":{}}
{"id":2,"result":{}}
{"id":3,"result":{}}
{"id":4,"result":{"thread":{"id":"01a2b4b8-d5fa-7f03-960f-87ed94924f17"}}}
{"id":5,"result":{"turn":{"id":"u"}}}
{"method":"turn/started","params":{"turn":{"id":"u"}}}
` + strings.Repeat(work(), 10_000) + `{"method":"turn/completed","params":{"turn":{"id":"u","status":"completed"}}}` + "\n"
	dir := b.TempDir()
	must(b, os.WriteFile(filepath.Join(dir, "stdout"), []byte(flood), 0o600))
	must(b, os.WriteFile(filepath.Join(dir, "app-server"), []byte("exec cat stdout"), 0o600))
	spec := drivers.Spec{Config: drivers.Config{Command: "sh"}, Dir: dir, Host: host.NewLocal(dt.Environ())}
	b.SetBytes(int64(len(flood)))
	before := cpuTime(b)
	for b.Loop() {
		sink := make(drain, 1)
		session, err := codex.Driver{}.Start(b.Context(), spec, sink)
		must(b, err)
		if body := <-sink; body.Kind() != "done" {
			b.Fatal(dt.Event{Body: body})
		}
		session.Close()
	}
	b.ReportMetric((cpuTime(b)-before).Seconds()*1e3/(float64(b.N*len(flood))/1e6), "cpu-ms/MB")
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
