package cli

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fanloft/fanloft/runner/client"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"fanloft": func() { os.Exit(Main(os.Args[1:])) }})
}

// TestScripts runs the scenarios in testdata. They find testdata/agent on their
// PATH, keep their runs in $WORK/runs, and have the repository in $REPO.
func TestScripts(t *testing.T) {
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Values[testingKey{}] = env.T()
			env.Setenv("REPO", repo)
			env.Setenv("PATH", env.Getenv("PATH")+":"+filepath.Join(repo, "ui", "cli", "testdata"))
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("FANLOFT_RUNS_DIR", filepath.Join(env.WorkDir, "runs"))
			env.Defer(func() { stopAll(env) })
			env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return os.Mkdir(env.Getenv("HOME"), 0o700)
		},
		Condition: func(name string) (bool, error) {
			if name != "nohup" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return signal.Ignored(syscall.SIGHUP), nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": positive(status), "field": positive(field), "capture": positive(capture), "xml": positive(wellFormed),
			"await": positive(await), "gone": positive(gone), "require": positive(require),
		},
	})
}

// stopAll ends what a script that has failed may have left detached.
func stopAll(env *testscript.Env) {
	folder := client.NewFolder(env.Getenv("FANLOFT_RUNS_DIR"))
	defer folder.Close()
	for _, link := range folder.Live() {
		_ = link.Stop(context.Background(), "the script has ended")
	}
}

func positive(command func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		command(ts, args)
	}
}

// status N PROGRAM [ARG...] is exec that wants exactly that exit status.
func status(ts *testscript.TestScript, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// field PATH JSON compares a part of the one document on stdout, such as cases.0.id.
func field(ts *testscript.TestScript, args []string) {
	var value jsontext.Value
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for step := range strings.SplitSeq(args[0], ".") {
		var object map[string]jsontext.Value
		var array []jsontext.Value
		index, err := strconv.Atoi(step)
		switch {
		case err != nil && json.Unmarshal(value, &object) == nil && object[step] != nil:
			value = object[step]
		case err == nil && json.Unmarshal(value, &array) == nil && index < len(array):
			value = array[index]
		default:
			ts.Fatalf("no %s in %s", step, value)
		}
	}
	if ts.Check(value.Compact()); string(value) != args[1] {
		ts.Fatalf("%s is %s, want %s", args[0], value, args[1])
	}
}

// capture NAME FILE REGEXP sets a variable to what the first group matches.
func capture(ts *testscript.TestScript, args []string) {
	match := regexp.MustCompile("(?m)" + args[2]).FindStringSubmatch(ts.ReadFile(args[1]))
	if match == nil {
		ts.Fatalf("no match for %s in %s", args[2], args[1])
	}
	ts.Setenv(args[0], match[1])
}

// xml FILE wants well-formed XML.
func wellFormed(ts *testscript.TestScript, args []string) {
	for decoder := xml.NewDecoder(strings.NewReader(ts.ReadFile(args[0]))); ; {
		_, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return
		}
		ts.Check(err)
	}
}

func eventually(ts *testscript.TestScript, what string, holds func() bool) {
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting for %s", what)
		}
	}
}

// await GLOB TEXT waits until some such file holds the text.
func await(ts *testscript.TestScript, args []string) {
	eventually(ts, args[1], func() bool {
		files, _ := filepath.Glob(ts.MkAbs(args[0]))
		for _, file := range files {
			if data, _ := os.ReadFile(file); bytes.Contains(data, []byte(args[1])) {
				return true
			}
		}
		return false
	})
}

// gone FILE waits until the process whose id is in the file has ended.
func gone(ts *testscript.TestScript, args []string) {
	pid, err := strconv.Atoi(strings.TrimSpace(ts.ReadFile(args[0])))
	ts.Check(err)
	eventually(ts, "the process to end", func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // in a container, nobody may reap it
		return syscall.Kill(pid, 0) != nil || bytes.Contains(stat, []byte(") Z "))
	})
}

// require PROGRAM [ARG...] skips the script without that program, or if it fails
// with those arguments. Where nothing may be skipped, the script fails instead.
func require(ts *testscript.TestScript, args []string) {
	_, err := exec.LookPath(args[0])
	if err == nil && len(args) > 1 {
		err = ts.Exec(args[0], args[1:]...)
	}
	if err == nil {
		return
	}
	if os.Getenv("FANLOFT_TEST_REQUIRE") != "" {
		ts.Fatalf("%s cannot be used: %v", args[0], err)
	}
	ts.Value(testingKey{}).(testscript.T).Skip(args[0], " cannot be used: ", err)
}

type testingKey struct{}
