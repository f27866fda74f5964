package host_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/claude"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/internal/expect"
)

// TestMain lets the test binary play the other programs that these tests need.
func TestMain(m *testing.M) {
	roles := map[string]func(args []string) error{
		"watchdog": func([]string) error { host.Watch(os.Stdin); return nil },
		"fanloft":  playFanloft,
		"ports":    playPorts,
	}
	if len(os.Args) < 2 || roles[os.Args[1]] == nil {
		m.Run()
	} else if err := roles[os.Args[1]](os.Args[2:]); err != nil {
		panic(err)
	}
}

// playFanloft starts a stubborn tree in the folder args[0], through ssh.
func playFanloft(args []string) error {
	watchdog, err := host.StartWatchdog("watchdog")
	if err != nil {
		return err
	}
	config := host.Config{Kind: host.SSH, Target: "box", Dir: args[0], Args: args[1:]}
	m, err := host.Open(context.Background(), config, watchdog.Local(drivertest.Environ()), nil)
	if err != nil {
		return err
	}
	_, err = host.Run(context.Background(), m, stubborn(args[0], "exec sleep 600"), nil, nil, nil)
	return err
}

// playPorts takes a call at the address args[0], and puts it through to args[1].
func playPorts(args []string) error {
	listener, err := net.Listen("tcp", args[0])
	if err != nil {
		return err
	}
	fmt.Println("listening")
	in, err := listener.Accept()
	if err != nil {
		return err
	}
	out, err := net.Dial("tcp", args[1])
	if err == nil {
		_, err = io.Copy(out, in)
	}
	return err
}

func TestClaudeCodeThroughSSH(t *testing.T) {
	drivertest.RequireAgent(t, drivertest.ClaudeCode.Program)
	drivertest.Conform(t, subjectOn(open(t, startSSH(t).config), claude.Driver{}, drivertest.ClaudeCode))
}

func TestAnyLoginShellWillDo(t *testing.T) {
	for _, shell := range []string{"sh", "zsh", "fish", "tcsh"} {
		t.Run(shell, func(t *testing.T) {
			drivertest.Require(t, shell)
			server := startSSH(t, `ForceCommand printf 'Welcome!'; exec `+shell+` -c "$SSH_ORIGINAL_COMMAND"`)
			checkTextArrives(t, open(t, server.config))
		})
	}
}

func TestACutConnectionEndsTheTree(t *testing.T) {
	server := startSSH(t)
	m := open(t, server.config)
	p := startStubborn(t, m, "exec sleep 600")
	server.cut()
	expect.Error(t, p.Wait().Lost, "closed by remote host")
	eventually(t, "the tree is gone", func() bool { return residents(m.Dir()) == 0 })
}

func TestASilentConnectionEndsTheTree(t *testing.T) {
	server := startSSH(t)
	server.config.Args = append(server.config.Args, "-o", "ServerAliveInterval=1")
	m := open(t, server.config)
	m.SetLease(3 * time.Second)
	p := startStubborn(t, m, "sleep 4; echo renewed; exec sleep 600")
	readUntil(t, p, "renewed")
	server.silent.Store(true)
	expect.Error(t, p.Wait().Lost, "not responding")
	eventually(t, "the tree is gone", func() bool { return residents(m.Dir()) == 0 })
	server.silent.Store(false)
}

func TestOurDeathEndsTheTree(t *testing.T) {
	config, dir := startSSH(t).config, drivertest.TempDir(t)
	fanloft := exec.CommandContext(t.Context(), os.Args[0], slices.Concat([]string{"fanloft", dir}, config.Args)...)
	expect.NoError(t, fanloft.Start())
	eventually(t, "the whole tree runs", func() bool { return residents(dir) >= 6 })
	expect.NoError(t, fanloft.Process.Kill())
	_ = fanloft.Wait()
	eventually(t, "the tree is gone", func() bool { return residents(dir) == 0 })
}

func TestSSHForwardsPortsBothWays(t *testing.T) {
	bubblewrap(t)
	// This sshd has a loopback of its own, as another machine would.
	server := newSSH(t)
	server.config.Args = append(server.config.Args, "-o", "ProxyCommand=bwrap --dev-bind / / --unshare-net "+strings.Join(server.sshd, " ")+" -i")
	// The user's own forwarding is taken, as it would be by another case.
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	expect.NoError(t, err)
	defer taken.Close()
	server.config.Args = append(server.config.Args, "-o", "ExitOnForwardFailure=yes")
	server.config.Args = append(server.config.Args, "-o", "LocalForward="+taken.Addr().String()+" "+taken.Addr().String())
	m := open(t, server.config)
	self, err := os.Executable()
	expect.NoError(t, err)
	ours, err := net.Listen("tcp", "127.0.0.1:0")
	expect.NoError(t, err)
	defer ours.Close()
	ourPort, theirPort := ours.Addr().(*net.TCPAddr).Port, freePort(t)
	theirs := fmt.Sprint("127.0.0.1:", theirPort)

	p := start(t, m, drivers.Command{Program: self, Args: []string{"ports", theirs, ours.Addr().String()}, Listens: []int{theirPort}, Dials: []int{ourPort}})
	readUntil(t, p, "listening")
	out, err := net.Dial("tcp", theirs)
	expect.NoError(t, err)
	defer out.Close()
	fmt.Fprintln(out, "there and back")
	in, err := ours.Accept()
	expect.NoError(t, err)
	defer in.Close()
	if got, _ := bufio.NewReader(in).ReadString('\n'); got != "there and back\n" {
		t.Errorf("got %q", got)
	}

	_, err = m.Start(t.Context(), drivers.Command{Program: "true", Listens: []int{ourPort}})
	expect.Error(t, err, fmt.Sprint(ourPort))
}

func TestManyLoginsAtOnce(t *testing.T) {
	m := open(t, startSSH(t, "MaxStartups 10").config)
	var commands sync.WaitGroup
	for range 24 {
		commands.Go(func() {
			if exit, err := host.Run(t.Context(), m, shell("true"), nil, nil, nil); err != nil || !exit.Success() {
				t.Error(exit, err)
			}
		})
	}
	commands.Wait()
}

func TestSSHNeverAsks(t *testing.T) {
	config := startSSH(t).config
	for option, want := range map[string]string{"HostKeyAlias=stranger": "Host key verification failed", "PubkeyAuthentication=no": "Permission denied"} {
		refused := config
		refused.Args = append(slices.Clone(config.Args), "-o", option)
		_, err := host.Open(t.Context(), refused, localHost(), nil)
		expect.Error(t, err, want)
	}
}
