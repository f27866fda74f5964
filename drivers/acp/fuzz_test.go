package acp

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
)

// FuzzIncomingLines gives lines to every dialect, denies all that they ask, and
// then interrupts. Each request must get one reply, and none may be a grant.
func FuzzIncomingLines(f *testing.F) {
	tapes, err := filepath.Glob("testdata/*.tape")
	must(f, err)
	for _, path := range tapes {
		tape, err := os.ReadFile(path)
		must(f, err)
		var heard []string
		for line := range strings.Lines(string(tape)) {
			if message, ok := strings.CutPrefix(line, "< "); ok && strings.Contains(message, `"method"`) {
				heard = append(heard, message)
			}
		}
		for lines := range slices.Chunk(heard, 8) {
			f.Add([]byte(strings.Join(lines, "")))
		}
	}
	f.Add([]byte(`{"id":1,"method":"_x.ai/ask_user_question","params":{"questions":[{"question":"?"}]}}
{"id":2,"method":"cursor/create_plan","params":{"plan":"#"}}
{"method":"_x.ai/session_notification","params":{"update":{"sessionUpdate":"subagent_spawned","child_session_id":"k"}}}
{"type":"message.part.updated","properties":{"part":{"type":"tool","tool":"task","state":{"metadata":{"sessionId":"k"}}}}}
{"type":"permission.asked","properties":{` + askBash + `}}
{"id":3,"result":{"stopReason":"end_turn","usage":{"inputTokens":-1,"totalTokens":9e15}}}`))

	f.Fuzz(func(t *testing.T, input []byte) {
		for _, driver := range Drivers() {
			if name := driver.Describe().Name; name == "opencode" {
				checkLines(t, openCodeBench(t), input)
			} else {
				checkLines(t, prompting(t, name), input)
			}
		}
	})
}

func checkLines(t *testing.T, b *bench, input []byte) {
	requests, route := 0, b.peer.OnRequest
	b.peer.OnRequest = func(request rpc.Request) {
		requests++
		route(request)
	}
	rejections := map[string]bool{}
	for line := range bytes.Lines(input) {
		if _, hasPort := b.dialect.(*openCode); hasPort {
			b.portLine(line)
		}
		b.handle(line)
		noteRejections(rejections, line)
		if prompt := last[*drivers.Prompt](b); prompt != nil && len(line)%2 == 0 {
			_ = b.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Denied}) // The session may have failed.
		}
	}
	alive := b.Interrupt() == nil

	replies := 0
	for _, line := range b.wire.sent {
		message := peek[arguments](drivers.JSON(line))
		if message["method"] == nil {
			replies++
		}
		if outcome := peek[permissionReply](message["result"]).Outcome; outcome.Outcome == "selected" && !rejections[outcome.OptionID] {
			t.Errorf("%s granted: %s", b.about.Name, line)
		}
	}
	if o, hasPort := b.dialect.(*openCode); hasPort {
		replies += len(o.twins)
	}
	if replies > requests || alive && replies < requests {
		t.Errorf("%s gave %d replies to %d requests", b.about.Name, replies, requests)
	}
	for _, event := range b.events.Events() {
		jsonx.Encode(event.Body) // It panics if the journal could not hold it.
	}
	if failures := drivertest.All[*drivers.Failure](b.events); len(failures) > 1 {
		t.Errorf("%s failed %d times", b.about.Name, len(failures))
	}
}

// noteRejections records the options of a line that a denial may select.
func noteRejections(rejections map[string]bool, line []byte) {
	for _, option := range peek[permission](peek[arguments](line)["params"]).Options {
		rejections[option.ID] = rejections[option.ID] || option.Kind == "reject_once"
	}
}
