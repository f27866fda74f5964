// Package acptest speaks for an ACP agent in the tests of the core and the vendors.
package acptest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
	"github.com/fanloft/fanloft/drivers/acp/internal/vendors"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A Harness is a session without a process. The test speaks for the agent, and
// all that follows from a line has happened when the method returns.
type Harness struct {
	*core.Session
	T      testing.TB
	Events *drivertest.Sink
	Wire   recorder
}

type recorder struct{ Sent []string }

func (w *recorder) Send(message any) { w.Sent = append(w.Sent, string(jsonx.Encode(message))) }
func (*recorder) Stray([]byte)       {}

// Start begins a handshake, up to the request for a session.
func Start(t testing.TB, driver string, spec drivers.Spec, capabilities string) *Harness {
	b := &Harness{T: t, Events: &drivertest.Sink{}}
	spec.Prompt, spec.Dir = "Go.", "/w"
	b.Session = core.NewSession(PresetNamed(driver), spec, b.Events)
	b.Peer.Conn = &b.Wire
	t.Cleanup(func() {
		b.CancelCtx()
		b.Workers.Wait()
	})
	b.Initialize()
	b.Reply(`{"protocolVersion":1,"agentCapabilities":{` + capabilities + `}}`)
	return b
}

// Prompting returns a bench whose agent has been given its prompt.
func Prompting(t testing.TB, driver string) *Harness {
	b := Start(t, driver, drivers.Spec{}, "")
	b.Reply(`{"sessionId":"s","modes":{"currentModeId":"read-only"}}`)
	if b.LastCall("session/set_title") != nil {
		b.Reply(`{}`)
	}
	return b
}

func (b *Harness) AgentWrites(format string, args ...any) {
	b.Handle(fmt.Appendf(nil, format, args...))
}

// LastCall is the id of the latest call of that method, or of any.
func (b *Harness) LastCall(method string) drivers.JSON {
	for _, line := range slices.Backward(b.Wire.Sent) {
		if message := core.DecodeOrZero[core.Arguments](drivers.JSON(line)); message["id"] != nil && message["method"] != nil && strings.HasPrefix(message.Text("method"), method) {
			return message["id"]
		}
	}
	return nil
}

func (b *Harness) Reply(result string) {
	b.AgentWrites(`{"id":%s,"result":%s}`, b.LastCall(""), result)
}

func (b *Harness) EndTurn(reason string) {
	b.AgentWrites(`{"id":%s,"result":{"stopReason":%q}}`, b.LastCall("session/prompt"), reason)
}

func (b *Harness) Update(fields string) {
	b.AgentWrites(`{"method":"session/update","params":{"sessionId":"s","update":{%s}}}`, fields)
}

func (b *Harness) Say(text string) {
	b.Update(fmt.Sprintf(`"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%q}`, text))
}

// Request asks for permission, and returns the prompt that comes of it.
func (b *Harness) Request(call string, kinds ...string) *drivers.Prompt {
	var options []string
	for _, kind := range kinds {
		options = append(options, fmt.Sprintf(`{"optionId":"%s!","kind":%q}`, kind, kind))
	}
	b.AgentWrites(`{"id":0,"method":"session/request_permission","params":{"toolCall":{%s},"options":[%s]}}`, call, strings.Join(options, ","))
	return Last[*drivers.Prompt](b)
}

func Last[B drivers.Body](b *Harness) (body B) {
	if all := drivertest.All[B](b.Events); len(all) > 0 {
		return all[len(all)-1]
	}
	return body
}

func (b *Harness) WantSent(part string) {
	b.T.Helper()
	if line := b.Wire.Sent[len(b.Wire.Sent)-1]; !strings.Contains(line, part) {
		b.T.Errorf("sent %s, want it to hold %s", line, part)
	}
}

func (b *Harness) WantFailure(part string) {
	b.T.Helper()
	if failure := Last[*drivers.Failure](b); failure == nil || !strings.Contains(failure.Reason, part) || Last[*drivers.Done](b) != nil {
		b.T.Errorf("want a failure that says %q, and no Done; got:\n%s", part, b.Events)
	}
}

const RunLs = `"toolCallId":"c","kind":"execute","rawInput":{"command":"ls"}`

var EveryKind = []string{"allow_always", "reject_always", "allow_once", "reject_once"}

func PresetNamed(name string) core.Preset {
	all := vendors.All()
	return all[slices.IndexFunc(all, func(p core.Preset) bool { return p.Describe().Name == name })]
}

func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
