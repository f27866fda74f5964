package host_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/internal/expect"
	"github.com/fanloft/fanloft/drivers/subprocess"
)

func subjectOn(m *host.Machine, driver drivers.Driver, agent drivertest.Agent) drivertest.Subject {
	return drivertest.Subject{Driver: driver, Agent: agent, Host: m, Dir: func(t testing.TB) string {
		dir, err := os.MkdirTemp(m.Dir(), "")
		expect.NoError(t, err)
		return dir
	}}
}

func TestConformance(t *testing.T) {
	everywhere(t, func(t *testing.T, m *host.Machine) {
		drivertest.Conform(t, subjectOn(m, subprocess.Driver{}, drivertest.StandIn))
	})
}

// awkward would do harm, or change, if any shell read it.
const awkward = "it's \"a\" $(echo b) `echo c` $HOME \\ \\n %s * ~ ! é\x01\x7f\x81\xff\r\n# no comment\n}\n"

func checkTextArrives(t *testing.T, m *host.Machine) {
	dir := filepath.Join(m.Dir(), awkward)
	expect.NoError(t, os.Mkdir(dir, 0o700))
	expect.NoError(t, os.WriteFile(filepath.Join(dir, awkward), []byte("#!/bin/sh\nprintf '%s|' \"$PWD\" \"$TEXT\" \"$@\"; cat"), 0o700))
	command := drivers.Command{Program: "./" + awkward, Args: []string{awkward, "", "-n"}, Dir: dir, Env: []string{"TEXT=overruled", "TEXT=" + awkward}}
	if got, want := output(t, m, command, awkward), strings.Join([]string{dir, awkward, awkward, "", "-n", awkward}, "|"); got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestTextArrivesIntact(t *testing.T) { everywhere(t, checkTextArrives) }

func TestAnyBytesPassBothWays(t *testing.T) {
	data := make([]byte, 200<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	everywhere(t, func(t *testing.T, m *host.Machine) {
		if got := output(t, m, drivers.Command{Program: "cat"}, string(data)); got != string(data) {
			t.Errorf("%d bytes came back, which are not the %d that went", len(got), len(data))
		}
	})
}

func TestOnlyNamedVariablesGoThereAndNoneAsAnArgument(t *testing.T) {
	secret := "token-" + t.TempDir()
	everywhere(t, func(t *testing.T, m *host.Machine) {
		p := start(t, m, drivers.Command{Program: "sh", Args: []string{"-c", "env; echo end; read stop"}, Env: []string{"TOKEN=" + secret}})
		env := readUntil(t, p, "end")
		if !strings.Contains(env, "TOKEN="+secret) || strings.Contains(env, "LOCAL_SECRET") || strings.Contains(env, "fl_") {
			t.Errorf("the environment there is\n%s", env)
		}
		files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
		for _, file := range files {
			if args, _ := os.ReadFile(file); strings.Contains(string(args), secret) {
				t.Errorf("%s shows the value: %q", file, args)
			}
		}
	})
}

func start(t *testing.T, h drivers.Host, command drivers.Command) drivers.Process {
	t.Helper()
	p, err := h.Start(t.Context(), command)
	expect.NoError(t, err)
	return p
}

func readUntil(t *testing.T, p drivers.Process, last string) string {
	t.Helper()
	var text strings.Builder
	for lines := bufio.NewScanner(p.Stdout()); lines.Scan(); text.WriteString(lines.Text() + "\n") {
		if lines.Text() == last {
			return text.String()
		}
	}
	t.Fatalf("the output ended before %q: %q", last, &text)
	return ""
}

// residents counts the processes that work in dir.
func residents(dir string) int {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	return len(slices.DeleteFunc(links, func(link string) bool {
		cwd, _ := os.Readlink(link)
		return strings.TrimSuffix(cwd, " (deleted)") != dir
	}))
}

// stubborn starts five children that try to stay, and then does as it is told.
func stubborn(dir, then string) drivers.Command {
	return shellIn(dir, `trap '' TERM HUP
		sleep 600 & setsid sleep 600 & (setsid sleep 600 &); (env -i sleep 600 &); (setsid env -i sleep 600 &)
		echo up; `+then)
}

func startStubborn(t *testing.T, m *host.Machine, then string) drivers.Process {
	t.Helper()
	p := start(t, m, stubborn(m.Dir(), then))
	readUntil(t, p, "up")
	eventually(t, "the whole tree runs", func() bool { return residents(m.Dir()) >= 6 })
	return p
}

func TestNothingOutlivesARemoteCommand(t *testing.T) {
	everywhere(t, func(t *testing.T, m *host.Machine) {
		for _, tc := range []struct {
			name, then string
			end        func(drivers.Process)
			want       string
		}{
			{"exit", "read end; exit 3", func(p drivers.Process) { p.Stdin().Close() }, "exit code 3"},
			{"stop", "exec sleep 600", func(p drivers.Process) { p.Stop(10 * time.Millisecond) }, "killed by SIGKILL"},
			{"stop with output unread", "exec yes", func(p drivers.Process) { p.Stop(200 * time.Millisecond) }, "killed by SIGKILL"},
			{"stop with input unread", "head -c 1; exec sleep 600", stopDuringWrite, "killed by SIGKILL"},
			{"close", "exec sleep 600", func(drivers.Process) { expect.NoError(t, m.Close()) }, "killed by SIGKILL"},
		} {
			p := startStubborn(t, m, tc.then)
			tc.end(p)
			if exit := p.Wait(); exit.String() != tc.want {
				t.Errorf("%s: got %s, want %s", tc.name, exit, tc.want)
			}
			if n := residents(m.Dir()); n > 0 {
				t.Errorf("%s: %d processes are left", tc.name, n)
			}
		}
	})
}

func stopDuringWrite(p drivers.Process) {
	written := make(chan struct{})
	go func() {
		defer close(written)
		_, _ = io.WriteString(p.Stdin(), strings.Repeat("x", 4<<20))
	}()
	_, _ = p.Stdout().Read(make([]byte, 1))
	p.Stop(300 * time.Millisecond)
	<-written
}

func TestEndOfInputAndStopAreOnlyRequests(t *testing.T) {
	everywhere(t, func(t *testing.T, m *host.Machine) {
		p := start(t, m, shell(`trap 'echo saved; exit 7' TERM; cat; echo drained; while :; do sleep 1; done`))
		p.Stdin().Close()
		readUntil(t, p, "drained")
		output(t, m, shell("sleep 600 &"), "") // whose end spares the other tree
		p.Stop(time.Minute)
		if readUntil(t, p, "saved"); p.Wait().Code != 7 {
			t.Errorf("got %s, want the exit code of its own handler", p.Wait())
		}
	})
}

func TestTheFarSideGivesUpWithoutPings(t *testing.T) {
	config := plainWrapper(t)
	config.Command = []string{"sh", "-c", `while IFS= read -r line; do [ "$line" = ping ] || printf '%s\n' "$line"; done | sh`}
	m := open(t, config)
	m.SetLease(time.Second)
	expect.Error(t, start(t, m, stubborn(m.Dir(), "exec sleep 600")).Wait().Lost, "heard nothing from fanloft for 1s")
	m.SetLease(time.Minute)
}

func TestWritingFailsOnceTheCommandHasClosedItsInput(t *testing.T) {
	p := start(t, open(t, plainWrapper(t)), shell("exec <&-; echo closed; sleep 600"))
	readUntil(t, p, "closed")
	if _, err := io.WriteString(p.Stdin(), "anyone?"); err == nil {
		t.Error("the write succeeded")
	}
}

func TestRemoteExits(t *testing.T) {
	everywhere(t, func(t *testing.T, m *host.Machine) {
		for script, want := range map[string]string{
			"exit 255": "exit code 255", "kill -9 $$": "killed by SIGKILL", "kill -INT $$; sleep 600": "killed by SIGINT", "kill 0": "killed by SIGTERM",
		} {
			var stdout, stderr strings.Builder
			exit, err := host.Run(t.Context(), m, shell("printf out; printf err >&2; "+script), nil, &stdout, &stderr)
			if err != nil || exit.String() != want || stdout.String() != "out" || !strings.HasSuffix(stderr.String(), "err") {
				t.Errorf("%s: got %v, %v, %q and %q; want %s", script, exit, err, &stdout, &stderr, want)
			}
		}
	})
}

func TestRemoteLaunchFailures(t *testing.T) {
	m := open(t, plainWrapper(t))
	expect.NoError(t, os.WriteFile(filepath.Join(m.Dir(), "plain"), []byte("#!/bin/sh\n"), 0o600))
	expect.NoError(t, os.WriteFile(filepath.Join(m.Dir(), "planted"), []byte("#!/bin/sh\n"), 0o700))
	for want, command := range map[string]drivers.Command{
		"chmod +x":            {Program: "./plain", Dir: m.Dir()},
		"folder is missing":   {Program: "sh", Dir: filepath.Join(m.Dir(), "gone")},
		`"planted": executab`: {Program: "planted", Dir: m.Dir(), Env: []string{"PATH=.:"}},
		`variable "a;b"`:      {Program: "sh", Env: []string{"a;b=c"}},
		"NUL byte":            {Program: "sh", Args: []string{"a\x00b"}},
		"loopback port 4096":  {Program: "sh", Dials: []int{4096}},
	} {
		_, err := m.Start(t.Context(), command)
		expect.Error(t, err, want)
	}
	if _, err := m.Start(t.Context(), drivers.Command{Program: "no-such-program"}); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("got %v for a missing program", err)
	}
}

func TestDirIsFreshPrivateAndRemoved(t *testing.T) {
	everywhere(t, func(t *testing.T, m *host.Machine) {
		if got := output(t, m, shellIn(m.Dir(), "ls -A; ls -ld . | cut -c-10"), ""); got != "drwx------\n" {
			t.Errorf("the folder looks like %q", got)
		}
		expect.NoError(t, m.Close())
		if _, err := m.Start(t.Context(), shell("true")); err == nil {
			t.Error("a closed host started a command")
		}
		if _, err := os.Stat(m.Dir()); !os.IsNotExist(err) {
			t.Errorf("the folder is still there: %v", err)
		}
	})
}

func TestReadOnlyFoldersAreRemovedToo(t *testing.T) {
	m := open(t, plainWrapper(t))
	output(t, m, shellIn(m.Dir(), "mkdir -p a/b; chmod 500 a"), "")
	expect.NoError(t, m.Close())
	if _, err := os.Stat(m.Dir()); !os.IsNotExist(err) {
		t.Errorf("the folder is still there: %v", err)
	}
}

func TestWrapperFailuresNameTheCause(t *testing.T) {
	for want, command := range map[string][]string{
		"on this machine, exec: \"no-such-wrapper\"": {"no-such-wrapper"},
		"no such image (exit code 125)":              {"sh", "-c", "echo no such image >&2; exit 125"},
		"pass stdin on":                              {"sh", "-c", "exec sh </dev/null"},
	} {
		_, err := host.Open(t.Context(), host.Config{Kind: host.Wrapper, Command: command}, localHost(), nil)
		expect.Error(t, err, want)
	}

	forgetful := bubblewrap(t)
	forgetful.Dir = "/tmp/forgotten"
	_, err := host.Open(t.Context(), forgetful, localHost(), nil)
	expect.Error(t, err, "a folder that lasts")

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := host.Open(ctx, host.Config{Kind: host.Wrapper, Command: []string{"sh", "-c", "sleep 600"}}, localHost(), nil); !errors.Is(err, ctx.Err()) {
		t.Errorf("got %v from a wrapper that hangs", err)
	}
}
