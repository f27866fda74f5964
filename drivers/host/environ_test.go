package host_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/internal/expect"
)

// hereAndThere tests this machine, and each shell as the far side of a wrapper.
func hereAndThere(t *testing.T, test func(*testing.T, drivers.Host)) {
	t.Run("local", func(t *testing.T) { test(t, localHost()) })
	for name, place := range map[string]func(*testing.T) host.Config{"sh": plainWrapper, "bash": places["bash"], "busybox": places["busybox"]} {
		t.Run(name, func(t *testing.T) {
			config := place(t)
			config.SharedLoopback = true
			test(t, open(t, config))
		})
	}
}

func TestNothingLeadsToOurTerminal(t *testing.T) {
	ours := []string{"GPG_TTY=not a tty", "SSH_TTY=/dev/pts/99", "_P9K_TTY=/dev/ttys099", "TMUX=/nowhere,1,0", "KITTY_LISTEN_ON=unix:/nowhere", "PORT=/dev/ttyUSB0"}
	command := shell(`echo "$GPG_TTY$SSH_TTY$_P9K_TTY$TMUX$KITTY_LISTEN_ON$PASSED$PORT"`)
	command.Env = []string{"PASSED=/dev/pts/99"}
	if got := output(t, host.NewLocal(append(drivertest.Environ(), ours...)), command, ""); got != "/dev/ttyUSB0\n" {
		t.Errorf("the command got %q", got)
	}
	if got := output(t, open(t, plainWrapper(t)), command, ""); got != "\n" {
		t.Errorf("the command there got %q", got)
	}
}

func TestOurPortsAreNotProxied(t *testing.T) {
	hereAndThere(t, func(t *testing.T, h drivers.Host) {
		const ours = "127.0.0.1,localhost"
		for own, want := range map[string]string{
			"no_proxy=":               ours + " " + ours,
			"NO_PROXY=.corp":          ".corp," + ours + " .corp," + ours,
			"no_proxy=a NO_PROXY=b,c": "a," + ours + " b,c," + ours,
			"no_proxy=*":              "* *",
		} {
			command := shell(`printf '%s %s' "$no_proxy" "$NO_PROXY"`)
			command.Env, command.Dials = strings.Fields("no_proxy= NO_PROXY= "+own), []int{4096}
			if got := output(t, h, command, ""); got != want {
				t.Errorf("with %s: got %q, want %q", own, got, want)
			}
		}
	})
}

func TestAnAgentInItsInstallFolderIsFound(t *testing.T) {
	home := filepath.Join(t.TempDir(), "a [home]")
	for name, script := range map[string]string{
		".local/bin/native-agent":                   "echo native",
		".local/bin/echo":                           "exit 1",
		".nvm/versions/node/v20.0.0/bin/node-agent": "echo old",
		".nvm/versions/node/v22.0.0/bin/node-agent": "exec its-node",
		".nvm/versions/node/v22.0.0/bin/its-node":   "echo new",
	} {
		path := filepath.Join(home, name)
		expect.NoError(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o755)))
	}
	hereAndThere(t, func(t *testing.T, h drivers.Host) {
		for program, want := range map[string]string{"native-agent": "native\n", "node-agent": "new\n", "echo": "\n"} {
			if got := output(t, h, drivers.Command{Program: program, Env: []string{"HOME=" + home}}, ""); got != want {
				t.Errorf("%s printed %q", program, got)
			}
		}
	})
	t.Setenv("HOME", home)
	for env, found := range map[[2]string]bool{{"PATH=/nowhere", "HOME=" + home}: true, {"PATH=", "HOME=" + home}: false, {"PATH=/nowhere"}: false} {
		if path, err := host.LookPath("native-agent", env[:]); (err == nil) != found {
			t.Errorf("with %q: %q, %v", env, path, err)
		}
	}
}
