package host_test

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
)

func shell(script string) drivers.Command {
	return drivers.Command{Program: "sh", Args: []string{"-c", script}}
}

func running(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestNoDescendantOutlivesItsTree(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs setsid and /proc")
	}
	const child = `/bin/sh -c 'trap "" TERM HUP; echo $$; exec /bin/sleep 600'`
	escapes := map[string]string{
		"plain":                  child + " &",
		"own session":            "setsid " + child + " &",
		"orphan":                 "(setsid " + child + " &)",
		"cleared environment":    "(env -i " + child + " &)",
		"cleared, own, orphaned": "(setsid env -i " + child + " &)",
	}
	endings := map[string]func(drivers.Process){
		"stopped": func(p drivers.Process) { p.Stop(10 * time.Millisecond) },
		"exited":  func(p drivers.Process) { p.Stdin().Close(); p.Wait() },
	}
	for escape, script := range escapes {
		for ending, end := range endings {
			t.Run(escape+"/"+ending, func(t *testing.T) {
				p, err := host.NewLocal(os.Environ()).Start(t.Context(), shell("trap '' TERM; read go\n"+script+"\nread end"))
				if err != nil {
					t.Fatal(err)
				}
				_, _ = io.WriteString(p.Stdin(), "\n")
				stdout := bufio.NewReader(p.Stdout())
				pid, _ := stdout.ReadString('\n')
				if pid = strings.TrimSpace(pid); !running(pid) {
					t.Fatalf("the descendant %q never ran", pid)
				}
				end(p)
				if running(pid) {
					t.Errorf("process %s is still running", pid)
				}
				if _, err := io.ReadAll(io.MultiReader(stdout, p.Stderr())); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

func TestEndingOneTreeSparesAnother(t *testing.T) {
	local := host.NewLocal(os.Environ())
	bystander, err := local.Start(t.Context(), shell("read line; echo $line"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := host.Run(t.Context(), local, shell("sleep 600 &"), nil, nil, nil); err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(bystander.Stdin(), "alive\n")
	if out, _ := io.ReadAll(io.MultiReader(bystander.Stdout(), bystander.Stderr())); string(out) != "alive\n" {
		t.Errorf("the other tree said %q", out)
	}
}

// Setup commands run this way, and the docs promise that nothing outlasts one.
func TestRunLeavesNothingInTheBackground(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs setsid and /proc")
	}
	const script = `echo $(nohup setsid sh -c 'echo $$; exec sleep 600 >/dev/null' &)`
	var out strings.Builder
	_, err := host.Run(t.Context(), host.NewLocal(os.Environ()), shell(script), nil, &out, nil)
	if pid := strings.TrimSpace(out.String()); err != nil || pid == "" || running(pid) {
		t.Errorf("want process %q to have run and ended; the error is %v", pid, err)
	}
}

func TestLocalExits(t *testing.T) {
	for script, want := range map[string]string{"exit 3": "exit code 3", "kill -9 $$": "killed by SIGKILL"} {
		exit, err := host.Run(t.Context(), host.NewLocal(os.Environ()), shell(script), nil, nil, nil)
		if err != nil || exit.String() != want {
			t.Errorf("%s: got %v, %v; want %s", script, exit, err, want)
		}
	}
}

func TestRunEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	output, input := io.Pipe()
	go func() {
		_, _ = output.Read(make([]byte, 8))
		cancel()
	}()
	_, err := host.Run(ctx, host.NewLocal(os.Environ()), shell("echo up; kill -STOP $$; sleep 600"), nil, input, nil)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func TestLocalLaunchFailures(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "plain"), []byte("#!/bin/sh\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct {
		command drivers.Command
		want    string
	}{
		{drivers.Command{Program: "no-such-program"}, exec.ErrNotFound.Error()},
		{drivers.Command{Program: "./missing", Dir: dir}, exec.ErrNotFound.Error()},
		{drivers.Command{Program: "sh", Env: []string{"PATH=" + dir}}, exec.ErrNotFound.Error()},
		{drivers.Command{Program: "./plain", Dir: dir}, "chmod +x"},
		{drivers.Command{Program: "sh", Dir: filepath.Join(dir, "gone")}, "folder is missing"},
	} {
		_, err := host.NewLocal(os.Environ()).Start(t.Context(), tc.command)
		if err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%+v: got %v, want %q", tc.command, err, tc.want)
		}
	}
}
