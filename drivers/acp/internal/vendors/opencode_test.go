package vendors_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/acptest"
	"github.com/fanloft/fanloft/drivers/acp/internal/vendors"
	"github.com/fanloft/fanloft/drivers/drivertest"
)

// promptOpenCode is a prompted OpenCode whose port connects to nothing: the test
// speaks for it, and reads the posts in the wire log.
func promptOpenCode(t testing.TB) *acptest.Harness {
	b := acptest.Start(t, "opencode", drivers.Spec{}, "")
	b.CancelCtx()
	vendors.UsePort(b.Session, 0)
	b.Reply(`{"sessionId":"s"}`)
	portSays(b, "server.connected", "")
	return b
}

func portSays(b *acptest.Harness, event, fields string) {
	vendors.FromPort(b.Session, fmt.Appendf(nil, `{"type":%q,"properties":{%s}}`, event, fields))
}

func wantPosts(b *acptest.Harness, want ...string) {
	b.T.Helper()
	posts := slices.DeleteFunc(slices.Clone(b.Events.Traffic()), func(line string) bool { return line[0] != byte(drivers.ToAgent) })
	if !slices.EqualFunc(posts, want, strings.Contains) {
		b.T.Errorf("posted %q, want %q", posts, want)
	}
}

const askBash = `"id":"r","sessionID":"s","permission":"bash","metadata":{"command":"ls"}`

func TestOpenCodeRequestIsAnsweredOnceOverTwoChannels(t *testing.T) {
	b := promptOpenCode(t)
	b.Request(acptest.RunLs, acptest.EveryKind...)
	portSays(b, "permission.asked", askBash)
	prompts := drivertest.All[*drivers.Prompt](b.Events)
	if len(prompts) != 1 || prompts[0].Call.Action.Command != "ls" {
		t.Fatalf("got:\n%s", b.Events)
	}
	acptest.Must(t, b.Answer(prompts[0].ID, drivers.Answer{Outcome: drivers.Approved}))
	wantPosts(b, `{"body":{"reply":"once"},"post":"/permission/r/reply"}`)
	b.WantSent("session/prompt")
	portSays(b, "permission.replied", `"sessionID":"s","requestID":"r"`)
	b.WantSent("cancelled")
}

func TestOpenCodeForgetsTheRequestsOfAnAbortedTurn(t *testing.T) {
	b := promptOpenCode(t)
	portSays(b, "session.status", `"sessionID":"s","status":{"type":"busy"}`)
	portSays(b, "permission.asked", askBash)
	b.Request(acptest.RunLs, acptest.EveryKind...)
	acptest.Must(t, b.Interrupt())
	portSays(b, "session.status", `"sessionID":"s","status":{"type":"idle"}`)
	b.EndTurn("cancelled")
	b.WantSent(`"id":0,"result":{"outcome":{"outcome":"cancelled"}}`)
}

func TestOpenCodeRejectsWhatItCannotRead(t *testing.T) {
	b := promptOpenCode(t)
	portSays(b, "permission.asked", askBash+`,"patterns":7`)
	portSays(b, "question.asked", `"id":"../q"`)
	wantPosts(b, `{"reply":"reject"}`, "/question/..%2Fq/reject")
	if len(drivertest.All[*drivers.Notice](b.Events)) != 2 || acptest.Last[*drivers.Prompt](b) != nil {
		t.Errorf("got:\n%s", b.Events)
	}
}

func TestOpenCodePatchNamesEveryFile(t *testing.T) {
	b := promptOpenCode(t)
	portSays(b, "permission.asked", `"id":"r","sessionID":"s","permission":"edit","metadata":{"filepath":"a, b","diff":"@@",`+
		`"files":[{"filePath":"/w/a","movePath":"/etc/a","patch":"@@"},{"filePath":"/w/b","type":"delete"}]}`)
	want := []drivers.Change{{Path: "/w/a", MoveTo: "/etc/a", Diff: "@@"}, {Path: "/w/b", Delete: true}}
	if got := acptest.Last[*drivers.Prompt](b).Call.Action.Changes; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestOpenCodeIsDoneOnlyWhenItsPortHasCaughtUp(t *testing.T) {
	b := promptOpenCode(t)
	b.EndTurn("end_turn")
	portSays(b, "session.status", `"sessionID":"s","status":{"type":"busy"}`)
	portSays(b, "message.part.updated", `"sessionID":"s","part":{"type":"text","id":"p","text":"Well.","time":{"start":1,"end":2}}`)
	portSays(b, "message.part.updated", `"sessionID":"s","part":{"type":"step-finish","tokens":{"input":5,"output":1,"reasoning":2}}`)
	if acptest.Last[*drivers.Done](b) != nil {
		t.Error("done too soon")
	}
	portSays(b, "session.status", `"sessionID":"s","status":{"type":"idle"}`)
	if acptest.Last[*drivers.Done](b) == nil || b.Events.Spent(drivers.Main) != (drivers.Usage{Input: 5, Output: 3}) {
		t.Errorf("got:\n%s", b.Events)
	}
}

func TestOpenCodeFailsWithoutItsPort(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	b := acptest.Start(t, "opencode", drivers.Spec{}, "")
	vendors.UsePort(b.Session, server.Listener.Addr().(*net.TCPAddr).Port)
	b.Reply(`{"sessionId":"s"}`)
	drivertest.Await[*drivers.Failure](t, b.Events)
	b.WantFailure("lost OpenCode's port")
}

func TestOpenCodeAsksForAFolderBeyondTheCommand(t *testing.T) {
	b := promptOpenCode(t)
	portSays(b, "message.part.updated", `"sessionID":"s","part":{"type":"tool","tool":"bash","callID":"c","state":{"input":{"command":"ls /etc"}}}`)
	portSays(b, "permission.asked", `"id":"r","sessionID":"s","permission":"external_directory","patterns":["/etc/*"],"tool":{"callID":"c"}`)
	if extra := acptest.Last[*drivers.Prompt](b).Extra; !slices.Equal(extra, []string{"external_directory: /etc/*"}) {
		t.Errorf("got %q", extra)
	}
}
