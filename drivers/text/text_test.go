package text

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
)

func TestConformance(t *testing.T) {
	agent := drivertest.Agent{Program: "sh", Play: func(script drivertest.Script) drivers.Config {
		turn := script[drivertest.MainMarker][0]
		if turn.Hold != nil {
			return drivers.Config{Command: "sleep", Args: []string{"86400"}}
		}
		return drivers.Config{Command: "echo", Args: []string{turn.Text}}
	}}
	drivertest.Conform(t, drivertest.Subject{Driver: Driver{}, Agent: agent, Host: host.NewLocal(drivertest.Environ())})
}

// sh starts a script, for which args are $1 and on.
func sh(t *testing.T, prompt, model, script string, args ...string) (*drivertest.Sink, error) {
	sink := &drivertest.Sink{}
	session, err := Driver{}.Start(t.Context(), drivers.Spec{
		Config: drivers.Config{Command: "sh", Args: append([]string{"-c", script, "sh"}, args...), Model: model},
		Prompt: prompt, Host: host.NewLocal(drivertest.Environ()), Dir: t.TempDir(),
	}, sink)
	if err == nil {
		t.Cleanup(session.Close)
	}
	return sink, err
}

func TestPromptArrivesIntact(t *testing.T) {
	const awkward = "it's \"$(echo x)\" {model}\n日本語"
	long := strings.Repeat("x", 1<<20)
	for _, c := range []struct {
		name, prompt, script string
		args                 []string
		want                 string
	}{
		{"on stdin", awkward, "cat", nil, awkward},
		{"as an argument, with stdin empty", awkward, `cat; printf '%s|' "$@"`, []string{"{model}", "{prompt}"}, "big|" + awkward + "|"},
		{"joined to a flag", "- a list", `printf %s "$1"`, []string{"--ask={prompt}"}, "--ask=- a list"},
		{"after the flags", "- a list", `printf %s "$2"`, []string{"--", "{prompt}"}, "- a list"},
		{"longer than a pipe", long, "wc -c | tr -d ' '", nil, "1048576"},
		{"unread", long, "echo no", nil, "no"},
	} {
		t.Run(c.name, func(t *testing.T) {
			sink, err := sh(t, c.prompt, "big", c.script, c.args...)
			if err != nil {
				t.Fatal(err)
			}
			drivertest.Await[*drivers.Done](t, sink)
			if got := sink.Said(drivers.Main); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestArgumentsThatAreRefused(t *testing.T) {
	for _, c := range []struct{ prompt, arg, want string }{
		{"hi", "echo {prompt}", "must stand alone"},
		{"--yolo", "{prompt}", "begins with a dash"},
		{strings.Repeat("x", 128<<10), "{prompt}", "128 KiB"},
		{"a\x00b", "{prompt}", "NUL"},
		{"hi", "--model={model}", "no `model` is set"},
	} {
		if _, err := sh(t, c.prompt, "", "true", c.arg); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.arg, err, c.want)
		}
	}
}

func TestExitStatusIsTheOutcome(t *testing.T) {
	sink, err := sh(t, "", "", "echo half; echo log in first >&2; exit 3")
	if err != nil {
		t.Fatal(err)
	}
	_, failure := drivertest.Await[*drivers.Failure](t, sink)
	if !strings.Contains(failure.Reason, "exit code 3") || failure.Stderr != "log in first" || sink.Said(drivers.Main) != "half" {
		t.Errorf("got:\n%s", sink)
	}
}

func TestOutputShowsBeforeItsLineEnds(t *testing.T) {
	sink, err := sh(t, "", "", "printf Thinking; sleep 86400")
	if err != nil {
		t.Fatal(err)
	}
	if _, message := drivertest.Await[*drivers.Message](t, sink); !message.Delta || message.Text != "Thinking" {
		t.Errorf("got %+v", message)
	}
}

// checkStream holds for any output, however it is cut into reads.
func checkStream(t rapid.TB, output []byte, reader io.Reader) {
	sink := &drivertest.Sink{}
	stream(reader, sink)
	var all, open strings.Builder
	for _, message := range drivertest.All[*drivers.Message](sink) {
		if !utf8.ValidString(message.Text) || len(message.Text) > maxMessage {
			t.Fatalf("a message of %d bytes is too long or not UTF-8", len(message.Text))
		}
		if message.Delta {
			all.WriteString(message.Text)
			open.WriteString(message.Text)
			continue
		}
		if strings.TrimRight(message.Text, "\r\n") != strings.TrimRight(open.String(), "\r\n") {
			t.Fatalf("message %s is not the sum of its deltas", message.ID)
		}
		open.Reset()
	}
	valid := func(text string) string { return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\uFFFD", "") }
	if open.Len() > 0 || valid(all.String()) != valid(string(output)) {
		t.Fatalf("text was lost, or a message left open")
	}
}

func TestStreamLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		output := []byte(strings.Repeat(rapid.StringN(0, 8, -1).Draw(t, "text"), rapid.IntRange(1, 9000).Draw(t, "times")))
		checkStream(t, output, iotest.HalfReader(bytes.NewReader(output)))
	})
}

func FuzzStream(f *testing.F) {
	for _, seed := range []string{"", "plain\r\n", "日本語🙂", "cut \xf0\x9f\x99", "\xff\xe6a\x97"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, output []byte) {
		checkStream(t, output, iotest.OneByteReader(bytes.NewReader(output)))
	})
}

func TestSilentSuccessGetsAWarning(t *testing.T) {
	for script, want := range map[string]int{"echo no key >&2": 1, "echo done": 0} {
		sink, err := sh(t, "hi", "", "cat >/dev/null; "+script)
		if err != nil {
			t.Fatal(err)
		}
		drivertest.Await[*drivers.Done](t, sink)
		if len(drivertest.All[*drivers.Notice](sink)) != want {
			t.Errorf("%s: want %d warnings, got:\n%s", script, want, sink)
		}
	}
}
