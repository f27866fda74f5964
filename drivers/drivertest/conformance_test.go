package drivertest_test

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/subprocess"
)

func standIn() drivertest.Subject {
	return drivertest.Subject{Driver: subprocess.Driver{}, Agent: drivertest.StandIn, Host: host.NewLocal(drivertest.Environ())}
}

// faulty is the subprocess driver with one bug.
type faulty struct {
	subprocess.Driver
	drivers.Session
	drivers.Sink
	bug string
}

func (f faulty) Start(ctx context.Context, spec drivers.Spec, sink drivers.Sink) (_ drivers.Session, err error) {
	f.Sink = sink
	f.Session, err = f.Driver.Start(ctx, spec, f)
	return f, err
}

func (f faulty) Emit(agentID string, body drivers.Body) {
	switch kind := body.Kind(); {
	case f.bug == "counts twice" && kind == "spend":
		f.Sink.Emit(agentID, body)
	case f.bug == "bills main" && kind == "spend", f.bug == "asks as main" && kind == "prompt":
		agentID = drivers.Main
	case f.bug == "hides a crash" && kind == "failure":
		f.Sink.Emit(agentID, &drivers.Done{})
	}
	f.Sink.Emit(agentID, body)
}

func (f faulty) Answer(id string, answer drivers.Answer) error {
	switch f.bug {
	case "always approves":
		answer.Outcome = drivers.Approved
	case "always denies":
		answer.Outcome = drivers.Denied
	case "drops the reason":
		answer.Reason = ""
	}
	return f.Session.Answer(id, answer)
}

func (f faulty) Close() {
	if f.bug != "never closes" {
		f.Session.Close()
	}
}

// expectFailure runs the current test in a child, where fail is called, and
// checks that it fails there with that message.
func expectFailure(t *testing.T, subtest, message string, fail func()) {
	const inChild = "DRIVERTEST_EXPECT_FAILURE"
	if os.Getenv(inChild) != "" {
		fail()
		return
	}
	child := exec.Command(os.Args[0], "-test.run", t.Name()+"/"+subtest)
	child.Env = append(os.Environ(), inChild+"=1")
	if output, err := child.CombinedOutput(); err == nil || !strings.Contains(string(output), message) {
		t.Errorf("got %v, want a failure that says %q:\n%s", err, message, output)
	}
}

func TestStoriesCatchBugs(t *testing.T) {
	for _, c := range []struct{ bug, story, message string }{
		{"counts twice", "reply", "was billed"},
		{"always denies", "approve", "the approved command did not run"},
		{"always approves", "deny", "the denied command ran"},
		{"drops the reason", "deny", "the reason did not reach the model"},
		{"always denies", "question", "the answer did not reach the model"},
		{"bills main", "fan-out", "@@gamma was billed"},
		{"asks as main", "fan-out", "no subagent asked"},
		{"never closes", "stop", "processes are left"},
		{"hides a crash", "crash", "reported as done"},
	} {
		t.Run(c.bug+" in "+c.story, func(t *testing.T) {
			if c.story == "stop" && runtime.GOOS != "linux" {
				t.Skip("leftover processes are only found on Linux")
			}
			expectFailure(t, c.story, c.message, func() {
				subject := standIn()
				subject.Driver = faulty{bug: c.bug}
				drivertest.Conform(t, subject)
			})
		})
	}
}

func TestRequireFailsWhereItMust(t *testing.T) {
	t.Setenv("FANLOFT_TEST_REQUIRE", "1")
	expectFailure(t, "", "no-such-agent is not installed", func() { drivertest.Require(t, "no-such-agent") })
}
