package stdio_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"go.uber.org/goleak"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var about = drivers.Description{Title: "Parrot", Install: "get parrot"}

// An agent is a shell script whose lines of output become messages.
type agent struct {
	*stdio.Conn
	*drivertest.Sink
}

func launch(t *testing.T, script string, args ...string) agent {
	t.Helper()
	sink, command := &drivertest.Sink{}, drivers.Command{Program: "sh", Args: append([]string{"-c", script, "agent"}, args...)}
	conn, err := stdio.Start(t.Context(), about, host.NewLocal(drivertest.Environ()), command, sink)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(0) })
	return agent{conn, sink}
}

func serve(t *testing.T, script string, args ...string) agent {
	t.Helper()
	a := launch(t, script, args...)
	a.Serve(func(line []byte) { a.Emit(drivers.Main, &drivers.Message{Text: string(line)}) }, nil)
	return a
}

// failure waits for the session's failure, and sees that no other follows.
func (a agent) failure(t *testing.T, reason string) *drivers.Failure {
	t.Helper()
	_, failure := drivertest.Await[*drivers.Failure](t, a.Sink)
	a.Close(0)
	if !strings.Contains(failure.Reason, reason) || len(drivertest.All[*drivers.Failure](a.Sink)) != 1 {
		t.Fatalf("want one failure with %q, got:\n%s", reason, a.Sink)
	}
	return failure
}

func (a agent) stderr() (pieces []string) {
	for _, log := range drivertest.All[*drivers.Log](a.Sink) {
		pieces = append(pieces, log.Text)
	}
	return pieces
}

func TestAnEarlyExitIsExplained(t *testing.T) {
	for script, reason := range map[string]string{
		"exit 0":     "ended before it was done (exit code 0)",
		"kill -9 $$": "killed by SIGKILL",
		"exit 127":   "install Parrot with: get parrot",
	} {
		a := serve(t, `printf last; printf 'wh\377y\n' >&2; `+script)
		if failure := a.failure(t, reason); failure.Stderr != "why" || a.Said(drivers.Main) != "last" {
			t.Errorf("%s gave:\n%s", script, a.Sink)
		}
	}
}

func TestAMissingProgramSaysWhatToInstall(t *testing.T) {
	_, err := stdio.Start(t.Context(), about, host.NewLocal(nil), drivers.Command{Program: "parrot"}, &drivertest.Sink{})
	if want := "parrot was not found; install Parrot with: get parrot"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestTrafficIsRecordedAndClosingIsNoFailure(t *testing.T) {
	a := serve(t, "exec cat")
	a.Send("two\nlines")
	drivertest.Await[*drivers.Message](t, a.Sink)
	a.Close(0)
	if want := []string{`> "two\nlines"`, `< "two\nlines"`}; !slices.Equal(a.Traffic(), want) || len(a.Events()) != 1 {
		t.Errorf("got %q and:\n%s", a.Traffic(), a.Sink)
	}
}

func TestALineOverTheLimitIsClipped(t *testing.T) {
	a := launch(t, `echo before; printf '["'; head -c 34000000 /dev/zero; echo '"]'; echo after`)
	a.OnClipped = func(line []byte) { a.Emit(drivers.Main, &drivers.Message{Text: string(line[len(line)-11:])}) }
	a.Serve(func(line []byte) { a.Emit(drivers.Main, &drivers.Message{Text: string(line)}) }, nil)
	a.failure(t, "exit code 0")
	if said := a.Said(drivers.Main); said != "before\n[clipped]\"]\nafter" || len(drivertest.All[*drivers.Notice](a.Sink)) != 1 {
		t.Errorf("got:\n%s", a.Sink)
	}
}

func TestAnEndlessLineEndsTheAgent(t *testing.T) {
	serve(t, "cat /dev/zero").failure(t, "a line longer than the limit of 512 MiB")
}

func TestBinaryNoiseLosesNothingAfterIt(t *testing.T) {
	noise, path := make([]byte, 256<<10), filepath.Join(t.TempDir(), "noise")
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	if err := os.WriteFile(path, noise, 0o600); err != nil {
		t.Fatal(err)
	}
	a := serve(t, `cat "$1"; cat "$1" >&2; echo; echo after`, path)
	if failure := a.failure(t, "exit code 0"); !utf8.ValidString(failure.Stderr) || !strings.HasSuffix(a.Said(drivers.Main), "\nafter") {
		t.Errorf("stderr ends in %q", failure.Stderr)
	}
}

func TestAFloodOfStderrIsKeptInFewPieces(t *testing.T) {
	const lines = 1_000_000
	a := serve(t, `yes flood | head -n "$1" >&2; echo cause >&2; echo after`, strconv.Itoa(lines))
	failure := a.failure(t, "exit code 0")
	if got := strings.Join(a.stderr(), "\n"); got != strings.Repeat("flood\n", lines)+"cause" || len(a.stderr()) > lines/100 {
		t.Errorf("kept %d bytes in %d pieces", len(got), len(a.stderr()))
	}
	if len(failure.Stderr) > 2000 || !strings.HasSuffix(failure.Stderr, "flood\ncause") || a.Said(drivers.Main) != "after" {
		t.Errorf("said %q, and stderr ends in %q", a.Said(drivers.Main), failure.Stderr)
	}
}

func TestALongLineOfStderrIsCutBetweenCharacters(t *testing.T) {
	line := strings.Repeat("設定😀", 5000)
	a := serve(t, `printf %s "$1" >&2`, line)
	a.failure(t, "exit code 0")
	broken := slices.ContainsFunc(a.stderr(), func(piece string) bool { return !utf8.ValidString(piece) })
	if broken || strings.Join(a.stderr(), "") != line {
		t.Errorf("got:\n%s", a.Sink)
	}
}

func TestAnAgentThatNeverReadsIsStillHeard(t *testing.T) {
	flag := filepath.Join(t.TempDir(), "sent")
	a := serve(t, `until [ -e "$1" ]; do sleep 0.01; done; echo heard; sleep 600`, flag)
	for range 16 {
		a.Send(strings.Repeat("x", 256<<10)) // more than any pipe holds
	}
	if err := os.WriteFile(flag, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	drivertest.Await[*drivers.Message](t, a.Sink)
	if a.Close(0); len(a.Events()) != 1 {
		t.Errorf("got:\n%s", a.Sink)
	}
}

func TestAnAgentThatClosesItsInputIsReportedOnce(t *testing.T) {
	a := serve(t, "exec <&-; echo closed; sleep 600")
	drivertest.Await[*drivers.Message](t, a.Sink)
	a.Send("one")
	_, notice := drivertest.Await[*drivers.Notice](t, a.Sink)
	a.Send("two")
	if a.Close(0); !notice.Warning || !strings.Contains(notice.Text, "closed its input") || len(a.Events()) != 2 {
		t.Errorf("got:\n%s", a.Sink)
	}
}

func TestAStoppedAgentCanBeClosed(t *testing.T) {
	a := serve(t, `(kill -STOP $$; echo stopped) & sleep 600`)
	drivertest.Await[*drivers.Message](t, a.Sink)
	if a.Close(0); len(drivertest.All[*drivers.Failure](a.Sink)) > 0 {
		t.Errorf("got:\n%s", a.Sink)
	}
}

func TestAGrandchildThatHoldsStdoutHangsNothing(t *testing.T) {
	a := serve(t, `(trap '' TERM HUP; sleep 600 &); echo last; exit 3`)
	if a.failure(t, "exit code 3"); a.Said(drivers.Main) != "last" {
		t.Errorf("got:\n%s", a.Sink)
	}
}

func TestAPanicInADriverFailsOnlyItsSession(t *testing.T) {
	onLine, onExit := launch(t, "echo line; sleep 600"), launch(t, "exit")
	onLine.Serve(func([]byte) { panic("oops") }, nil)
	onExit.Serve(nil, func(drivers.Exit, *drivers.Failure) { panic("oops") })
	for _, a := range []agent{onLine, onExit} {
		if a.failure(t, "a bug in fanloft's driver: oops"); !strings.Contains(strings.Join(a.stderr(), ""), "stdio_test.go") {
			t.Errorf("the log has no stack:\n%s", a.Sink)
		}
	}
}
