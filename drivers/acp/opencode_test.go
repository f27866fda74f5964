package acp

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
)

// openCodeBench is a prompted OpenCode whose port connects to nothing: the test
// speaks for it, and reads the posts in the wire log.
func openCodeBench(t testing.TB) *bench {
	b := greet(t, "opencode", drivers.Spec{}, "")
	b.endLife()
	b.dialect.(*openCode).port = &port{session: b.session}
	b.reply(`{"sessionId":"s"}`)
	b.portSays("server.connected", "")
	return b
}

func (b *bench) portLine(line []byte) { b.react(func() { b.dialect.(*openCode).onEvent(line) }) }

func (b *bench) portSays(event, fields string) {
	b.portLine(fmt.Appendf(nil, `{"type":%q,"properties":{%s}}`, event, fields))
}

func (b *bench) wantPosts(want ...string) {
	b.t.Helper()
	posts := slices.DeleteFunc(slices.Clone(b.events.Traffic()), func(line string) bool { return line[0] != byte(drivers.ToAgent) })
	if !slices.EqualFunc(posts, want, strings.Contains) {
		b.t.Errorf("posted %q, want %q", posts, want)
	}
}

const askBash = `"id":"r","sessionID":"s","permission":"bash","metadata":{"command":"ls"}`

func TestOpenCodeRequestIsAnsweredOnceOverTwoChannels(t *testing.T) {
	b := openCodeBench(t)
	b.request(runLs, everyKind...)
	b.portSays("permission.asked", askBash)
	prompts := drivertest.All[*drivers.Prompt](b.events)
	if len(prompts) != 1 || prompts[0].Call.Action.Command != "ls" {
		t.Fatalf("got:\n%s", b.events)
	}
	must(t, b.Answer(prompts[0].ID, drivers.Answer{Outcome: drivers.Approved}))
	b.wantPosts(`{"body":{"reply":"once"},"post":"/permission/r/reply"}`)
	b.wantSent("session/prompt")
	b.portSays("permission.replied", `"sessionID":"s","requestID":"r"`)
	b.wantSent("cancelled")
}

func TestOpenCodeForgetsTheRequestsOfAnAbortedTurn(t *testing.T) {
	b := openCodeBench(t)
	b.portSays("session.status", `"sessionID":"s","status":{"type":"busy"}`)
	b.portSays("permission.asked", askBash)
	b.request(runLs, everyKind...)
	must(t, b.Interrupt())
	b.portSays("session.status", `"sessionID":"s","status":{"type":"idle"}`)
	b.endTurn("cancelled")
	b.wantSent(`"id":0,"result":{"outcome":{"outcome":"cancelled"}}`)
}

func TestOpenCodeRejectsWhatItCannotRead(t *testing.T) {
	b := openCodeBench(t)
	b.portSays("permission.asked", askBash+`,"patterns":7`)
	b.portSays("question.asked", `"id":"../q"`)
	b.wantPosts(`{"reply":"reject"}`, "/question/..%2Fq/reject")
	if len(drivertest.All[*drivers.Notice](b.events)) != 2 || last[*drivers.Prompt](b) != nil {
		t.Errorf("got:\n%s", b.events)
	}
}

func TestOpenCodePatchNamesEveryFile(t *testing.T) {
	b := openCodeBench(t)
	b.portSays("permission.asked", `"id":"r","sessionID":"s","permission":"edit","metadata":{"filepath":"a, b","diff":"@@",`+
		`"files":[{"filePath":"/w/a","movePath":"/etc/a","patch":"@@"},{"filePath":"/w/b","type":"delete"}]}`)
	want := []drivers.Change{{Path: "/w/a", MoveTo: "/etc/a", Diff: "@@"}, {Path: "/w/b", Delete: true}}
	if got := last[*drivers.Prompt](b).Call.Action.Changes; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestOpenCodeIsDoneOnlyWhenItsPortHasCaughtUp(t *testing.T) {
	b := openCodeBench(t)
	b.endTurn("end_turn")
	b.portSays("session.status", `"sessionID":"s","status":{"type":"busy"}`)
	b.portSays("message.part.updated", `"sessionID":"s","part":{"type":"step-finish","tokens":{"input":5,"output":1,"reasoning":2}}`)
	if last[*drivers.Done](b) != nil {
		t.Error("done too soon")
	}
	b.portSays("session.status", `"sessionID":"s","status":{"type":"idle"}`)
	if last[*drivers.Done](b) == nil || b.events.Spent(drivers.Main) != (drivers.Usage{Input: 5, Output: 3}) {
		t.Errorf("got:\n%s", b.events)
	}
}

func TestOpenCodeFailsWithoutItsPort(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	b := greet(t, "opencode", drivers.Spec{}, "")
	b.dialect.(*openCode).port = &port{session: b.session, number: server.Listener.Addr().(*net.TCPAddr).Port}
	b.reply(`{"sessionId":"s"}`)
	drivertest.Await[*drivers.Failure](t, b.events)
	b.wantFailure("lost OpenCode's port")
}

func TestOpenCodeAsksForAFolderBeyondTheCommand(t *testing.T) {
	b := openCodeBench(t)
	b.portSays("message.part.updated", `"sessionID":"s","part":{"type":"tool","tool":"bash","callID":"c","state":{"input":{"command":"ls /etc"}}}`)
	b.portSays("permission.asked", `"id":"r","sessionID":"s","permission":"external_directory","patterns":["/etc/*"],"tool":{"callID":"c"}`)
	if extra := last[*drivers.Prompt](b).Extra; !slices.Equal(extra, []string{"external_directory: /etc/*"}) {
		t.Errorf("got %q", extra)
	}
}
