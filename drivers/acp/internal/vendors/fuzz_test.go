package vendors_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/acptest"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
	"github.com/fanloft/fanloft/drivers/acp/internal/vendors"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// FuzzIncomingLines gives lines to every dialect, denies all that they ask, and
// then interrupts. Each request must get one reply, and none may be a grant.
func FuzzIncomingLines(f *testing.F) {
	tapes, err := filepath.Glob("../../testdata/*.tape")
	acptest.Must(f, err)
	for _, path := range tapes {
		tape, err := os.ReadFile(path)
		acptest.Must(f, err)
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
		for _, driver := range vendors.All() {
			if name := driver.Describe().Name; name == "opencode" {
				checkLines(t, promptOpenCode(t), input)
			} else {
				checkLines(t, acptest.Prompting(t, name), input)
			}
		}
	})
}

func checkLines(t *testing.T, b *acptest.Harness, input []byte) {
	requests, route := 0, b.Peer.OnRequest
	b.Peer.OnRequest = func(request rpc.Request) {
		requests++
		route(request)
	}
	rejections := map[string]bool{}
	for line := range bytes.Lines(input) {
		vendors.FromPort(b.Session, line)
		b.Handle(line)
		noteRejections(rejections, line)
		if prompt := acptest.Last[*drivers.Prompt](b); prompt != nil && len(line)%2 == 0 {
			_ = b.Answer(prompt.ID, drivers.Answer{Outcome: drivers.Denied}) // The session may have failed.
		}
	}
	alive := b.Interrupt() == nil

	replies := 0
	for _, line := range b.Wire.Sent {
		message := core.DecodeOrZero[core.Arguments](drivers.JSON(line))
		if message["method"] == nil {
			replies++
		}
		if outcome := core.ParseArguments(jsonx.Member(message["result"], "outcome")); outcome.Text("outcome") == "selected" && !rejections[outcome.Text("optionId")] {
			t.Errorf("%s granted: %s", b.About.Name, line)
		}
	}
	replies += vendors.Unanswered(b.Session)
	if replies > requests || alive && replies < requests {
		t.Errorf("%s gave %d replies to %d requests", b.About.Name, replies, requests)
	}
	for _, event := range b.Events.Events() {
		jsonx.Encode(event.Body) // It panics if the journal could not hold it.
	}
	if failures := drivertest.All[*drivers.Failure](b.Events); len(failures) > 1 {
		t.Errorf("%s failed %d times", b.About.Name, len(failures))
	}
}

// noteRejections records the options of a line that a denial may select.
func noteRejections(rejections map[string]bool, line []byte) {
	for _, option := range core.DecodeOrZero[core.Permission](core.DecodeOrZero[core.Arguments](line)["params"]).Options {
		rejections[option.ID] = rejections[option.ID] || option.Kind == "reject_once"
	}
}
