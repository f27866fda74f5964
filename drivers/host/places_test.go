package host_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/drivertest"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/host/internal/e2b/e2btest"
	"github.com/fanloft/fanloft/drivers/internal/expect"
)

// Every place is really this machine, so a test can look behind a host's back.
var places = map[string]func(*testing.T) host.Config{
	"ssh":        func(t *testing.T) host.Config { return startSSH(t).config },
	"bubblewrap": bubblewrap,
	"e2b": func(t *testing.T) host.Config {
		e2btest.New(t, e2btest.Options{})
		return host.Config{Kind: host.E2B}
	},
	"bash":    wrapperWith("bash", "--posix"),
	"busybox": wrapperWith("busybox", "sh"),
}

func everywhere(t *testing.T, test func(*testing.T, *host.Machine)) {
	for name, place := range places {
		t.Run(name, func(t *testing.T) { test(t, open(t, place(t))) })
	}
}

// localSecret is in the environment of ssh and wrappers.
const localSecret = "LOCAL_SECRET=stays\nhere"

func localHost() drivers.Host { return host.NewLocal(append(drivertest.Environ(), localSecret)) }

func open(t *testing.T, config host.Config) *host.Machine {
	t.Helper()
	m, _ := openNoting(t, config)
	return m
}

func openNoting(t *testing.T, config host.Config) (*host.Machine, *notes) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("needs setsid and /proc")
	}
	said := &notes{}
	m, err := host.Open(t.Context(), config, localHost(), said.add)
	expect.NoError(t, err)
	t.Cleanup(func() { m.Close() })
	return m, said
}

type notes struct {
	mu    sync.Mutex
	lines []string
}

func (n *notes) add(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lines = append(n.lines, text)
}

func (n *notes) String() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Join(n.lines, "\n")
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting until " + what)
		}
	}
}

// output runs a command that has to succeed.
func output(t *testing.T, h drivers.Host, command drivers.Command, stdin string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	exit, err := host.Run(t.Context(), h, command, strings.NewReader(stdin), &stdout, &stderr)
	if err != nil || !exit.Success() {
		t.Fatalf("%.200q: %v, %v: %s", command.Args, exit, err, &stderr)
	}
	return stdout.String()
}

func shellIn(dir, script string) drivers.Command {
	command := shell(script)
	command.Dir = dir
	return command
}

// plainWrapper runs commands right here, for tests of what all kinds share.
func plainWrapper(t *testing.T) host.Config {
	return host.Config{Kind: host.Wrapper, Command: []string{"env"}, Dir: t.TempDir()}
}

// wrapperWith has another shell run the supervisor, where there is one.
func wrapperWith(program, option string) func(*testing.T) host.Config {
	return func(t *testing.T) host.Config {
		drivertest.Require(t, program)
		config := plainWrapper(t)
		config.Command = []string{"sh", "-c", "exec " + program + " " + option}
		return config
	}
}

// bubblewrap is the recipe of docs/hosts.md.
func bubblewrap(t *testing.T) host.Config {
	drivertest.Require(t, "bwrap")
	dir := drivertest.TempDir(t)
	command := []string{
		"env", "-i", "PATH=" + os.Getenv("PATH"), "HOME=/tmp",
		"bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--bind", dir, dir, "--unshare-pid",
	}
	if out, err := exec.Command(command[0], append(command[1:], "true")...).CombinedOutput(); err != nil {
		drivertest.Unavailable(t, "bwrap does not work here: "+string(out))
	}
	return host.Config{Kind: host.Wrapper, Command: command, Dir: dir}
}

// sshServer is an sshd with scratch keys, behind a link that can be broken.
type sshServer struct {
	config host.Config
	sshd   []string
	silent atomic.Bool

	mu    sync.Mutex
	conns []net.Conn
}

func newSSH(t *testing.T, settings ...string) *sshServer {
	drivertest.Require(t, "ssh")
	sshd, err := exec.LookPath("sshd")
	if err != nil {
		sshd = drivertest.Require(t, "/usr/sbin/sshd")
	}
	if os.Getuid() == 0 {
		expect.NoError(t, os.MkdirAll("/run/sshd", 0o755))
	}
	dir := t.TempDir()
	output(t, localHost(), shellIn(dir, `for key in host user; do ssh-keygen -q -t ed25519 -N "" -f $key; done
		echo "box $(cat host.pub)" >known_hosts`), "")
	write := func(name string, lines ...string) string {
		path := filepath.Join(dir, name)
		expect.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll(strings.Join(lines, "\n"), "DIR", dir)+"\n"), 0o600))
		return path
	}
	server := write("sshd_config", append(settings, "HostKey DIR/host", "AuthorizedKeysFile DIR/user.pub", "PidFile none",
		"StrictModes no", "PasswordAuthentication no", "KbdInteractiveAuthentication no", "PermitUserRC no",
		"KexAlgorithms curve25519-sha256", "SetEnv HOME=DIR PATH="+os.Getenv("PATH"))...)
	client := write("ssh_config", "Host box", "HostName 127.0.0.1", "HostKeyAlias box", "IdentityFile DIR/user", "IdentitiesOnly yes",
		"IdentityAgent none", "UserKnownHostsFile DIR/known_hosts", "GlobalKnownHostsFile /dev/null",
		// What a user might have for logging in by hand.
		"RequestTTY force", "RemoteCommand tmux", "ControlMaster auto", "ControlPath /dev/null/none")
	return &sshServer{
		config: host.Config{Kind: host.SSH, Target: "box", Args: []string{"-F", client}, Dir: t.TempDir()},
		sshd:   []string{sshd, "-e", "-f", server},
	}
}

func freePort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect.NoError(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func startSSH(t *testing.T, settings ...string) *sshServer {
	address := fmt.Sprint("127.0.0.1:", freePort(t))
	s := newSSH(t, append(settings, "ListenAddress "+address)...)
	daemon, err := localHost().Start(t.Context(), drivers.Command{Program: s.sshd[0], Args: append(s.sshd[1:], "-D")})
	expect.NoError(t, err)
	var workers sync.WaitGroup
	log := &notes{}
	workers.Go(func() { _, _ = io.Copy(log, daemon.Stderr()) })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect.NoError(t, err)
	workers.Go(func() { s.relay(listener, address, &workers) })
	t.Cleanup(func() {
		listener.Close()
		s.cut()
		daemon.Stop(0)
		workers.Wait()
		if t.Failed() {
			t.Logf("sshd: %.1000s", log)
		}
	})
	eventually(t, "sshd listens", func() bool { return strings.Contains(log.String(), "Server listening") })
	s.config.Args = append(s.config.Args, "-p", fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	return s
}

func (n *notes) Write(data []byte) (int, error) {
	n.add(string(data))
	return len(data), nil
}

func (s *sshServer) relay(listener net.Listener, address string, workers *sync.WaitGroup) {
	for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
		server, err := net.Dial("tcp", address)
		if err != nil {
			client.Close()
			continue
		}
		s.mu.Lock()
		s.conns = append(s.conns, client, server)
		s.mu.Unlock()
		workers.Go(func() { s.forward(client, server) })
		workers.Go(func() { s.forward(server, client) })
	}
}

// forward passes nothing on while the link is silent, not even its end.
func (s *sshServer) forward(to, from net.Conn) {
	buffer := make([]byte, 32<<10)
	for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
		if !s.silent.Load() {
			_, _ = to.Write(buffer[:n])
		}
	}
	if !s.silent.Load() {
		to.Close()
	}
}

func (s *sshServer) cut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		conn.Close()
	}
}
