package subprocess_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/internal/floodtest"
	"github.com/fanloft/fanloft/drivers/subprocess"
)

// work is the events of a busy subagent, in their usual proportions and sizes.
func work() (lines [][]byte) {
	prose := strings.Repeat(`the retry loop returns \"early\" ✓\n`, 5)
	add := func(kind, payload string, args ...any) {
		lines = append(lines, fmt.Appendf(nil,
			`{"type":"progress","id":"e1234","kind":%q,"payload":{%s,"parentToolUseId":"t1"},"agent":{"id":"a1","role":"subagent","parentId":"main","spawnToolUseId":"t1"}}`,
			kind, fmt.Sprintf(payload, args...)))
	}
	add("agent-message", `"text":"%s"`, prose)
	for name, input := range map[string]string{"Bash": `{"command":"go test ./internal/fetch"}`, "Read": `{"file_path":"internal/fetch/retry.go"}`} {
		add("tool-call", `"name":%q,"toolUseId":"t2","input":%s`, name, input)
		add("tool-result", `"name":%q,"toolUseId":"t2","isError":false,"content":[],"text":"%s"`, name, prose)
	}
	add("usage", `"input":120,"output":340,"cacheRead":15000,"cacheCreation":0`)
	return lines
}

// BenchmarkTranslate times one event, from its line to the sink.
func BenchmarkTranslate(b *testing.B) {
	lines, sink := work(), make(floodtest.Drain, 1)
	translator := subprocess.NewTranslator(sink)
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		translator.Line(lines[i%len(lines)])
	}
	translator.Line([]byte(done))
	sink.WantDone(b)
}

// BenchmarkSession times one event, from a process's stdout to the sink.
func BenchmarkSession(b *testing.B) {
	const rounds = 20_000
	lines, path := work(), filepath.Join(b.TempDir(), "stdout")
	round := string(bytes.Join(lines, []byte("\n"))) + "\n"
	if err := os.WriteFile(path, []byte(ready+"\n"+strings.Repeat(round, rounds)+done), 0o600); err != nil {
		b.Fatal(err)
	}
	spec := drivers.Spec{Config: drivers.Config{Command: "cat", Args: []string{path}}, Host: host.NewLocal(drivertest.Environ())}
	for b.Loop() {
		sink := make(floodtest.Drain, 1)
		session, err := subprocess.Driver{}.Start(b.Context(), spec, sink)
		if err != nil {
			b.Fatal(err)
		}
		sink.WantDone(b)
		session.Close()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rounds*len(lines)), "ns/event")
}
