package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host/internal/e2b"
	"github.com/fanloft/fanloft/drivers/host/internal/tree"
)

// closeLimit bounds the tidying up of a host that may be out of reach.
const closeLimit = time.Minute

// A Machine is a remote host, opened for one case.
type Machine struct {
	config Config
	local  drivers.Host
	note   func(text string)
	lease  time.Duration

	dir     string
	unset   []string
	sandbox *e2b.Sandbox

	suspensions suspensions
	// closing is closed by Close.
	closing chan struct{}

	mu      sync.Mutex
	running map[*remote]bool
	closed  bool

	transfer sync.Mutex
	sent     map[route]tree.Manifest

	closeOnce func() error
}

// Open reaches a remote host and makes a folder there. It runs ssh, a wrapper
// and git through local, and tells note what the operator may want to know.
func Open(ctx context.Context, config Config, local drivers.Host, note func(text string)) (*Machine, error) {
	m := &Machine{
		config: config, local: local, note: note, lease: defaultLease,
		running: map[*remote]bool{}, sent: map[route]tree.Manifest{}, closing: make(chan struct{}),
	}
	m.closeOnce = sync.OnceValue(m.close)
	go m.suspensions.watch(m.closing)
	if err := m.open(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", m.name(), err), m.Close())
	}
	return m, nil
}

func (m *Machine) name() string {
	switch {
	case m.config.Kind == SSH:
		return "ssh " + m.config.Target
	case m.config.Kind == Wrapper && len(m.config.Command) > 0:
		return "the wrapper " + m.config.Command[0]
	}
	return "the " + cmp.Or(string(m.config.Kind), "local") + " host"
}

func (m *Machine) open(ctx context.Context) error {
	switch m.config.Kind {
	case SSH:
		if m.config.Target == "" {
			return errors.New("it needs a destination")
		}
		return m.makeDir(ctx, m.config.Dir)
	case Wrapper:
		return m.openWrapper(ctx)
	case E2B:
		return m.openSandbox(ctx)
	}
	return errors.New("only ssh, wrapper and e2b hosts are opened")
}

func (m *Machine) openWrapper(ctx context.Context) (err error) {
	if len(m.config.Command) == 0 {
		return errors.New("it needs a command")
	}
	if m.unset, err = m.inherited(ctx); err != nil {
		return err
	}
	if err := m.makeDir(ctx, m.config.Dir); err != nil {
		return err
	}
	if _, err := capture(ctx, m, drivers.Command{Program: "sh", Args: []string{"-c", ":"}, Dir: m.dir}); err != nil {
		return fmt.Errorf("%w; each command gets a run of the wrapper to itself, so set `dir` to a folder that lasts, such as a volume", err)
	}
	return nil
}

// makeDirScript also checks for what the supervisor and transfers rely on.
const makeDirScript = `
for tool in awk cat grep sleep tar; do
	command -v $tool >/dev/null || { echo "$tool is needed there, but is not on the PATH" >&2; exit 1; }
done
[ -r /proc/self/stat ] || ps -p $$ >/dev/null || { echo "/proc or ps is needed there, to end processes" >&2; exit 1; }
case $1 in
"") base=${TMPDIR:-/tmp} ;;
"~" | "~/"*) base=$HOME${1#?} ;;
/*) base=$1 ;;
*) base=./$1 ;;
esac
mkdir -p "$base" && cd "$base" && mkdir -m 700 "$2" && cd "./$2" && pwd -P`

func (m *Machine) makeDir(ctx context.Context, base string) error {
	name := "fanloft-" + strings.ToLower(rand.Text()[:12])
	output, err := capture(ctx, m, shellCommand(makeDirScript, base, name))
	if err != nil {
		return err
	}
	// Close removes this path, so it must be the one that we asked for.
	dir := strings.TrimSuffix(output, "\n")
	if !path.IsAbs(dir) || path.Base(dir) != name {
		return fmt.Errorf("the shell there gave %.200q as the path of the new folder %s", dir, name)
	}
	m.dir = dir
	return nil
}

// Dir is the absolute path of a private folder there, which starts empty.
func (m *Machine) Dir() string { return m.dir }

// Start launches a command there. One that names no folder starts where the
// host's shell does.
func (m *Machine) Start(ctx context.Context, command drivers.Command) (drivers.Process, error) {
	return m.start(ctx, launch{Command: command})
}

func (m *Machine) start(ctx context.Context, l launch) (drivers.Process, error) {
	r, err := m.connect(ctx, l)
	if err != nil {
		return nil, err
	}
	if !m.track(r) {
		r.Stop(0)
		return nil, errors.New("the host is closed")
	}
	return r, nil
}

// track records r, so that Close stops it. It is false once Close has begun.
func (m *Machine) track(r *remote) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	for other := range m.running {
		if isClosed(other.gone) {
			delete(m.running, other)
		}
	}
	if !m.closed {
		m.running[r] = true
	}
	return !m.closed
}

func (m *Machine) connect(ctx context.Context, l launch) (*remote, error) {
	if ports := slices.Concat(l.Listens, l.Dials); len(ports) > 0 && !m.config.ForwardsPorts() {
		return nil, fmt.Errorf("it needs the loopback port %d, which %s does not forward", ports[0], m.name())
	}
	l.token, l.lease, l.unset = rand.Text(), m.lease, m.unset
	script, err := l.script()
	if err != nil {
		return nil, err
	}
	if m.config.Kind == SSH {
		done, err := awaitLogin(ctx, m.config.Target)
		if err != nil {
			return nil, err
		}
		defer done()
	}
	var control string
	if m.config.Kind == SSH && usesPorts(l.Command) {
		// TMPDIR may be too long for the path of a socket.
		private, err := os.MkdirTemp("/tmp", "fanloft-ssh-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(private)
		control = filepath.Join(private, "control")
		l.forward = func(ctx context.Context) error { return forwardPorts(ctx, m.local, control, l.Command) }
	}
	link, err := m.shell(ctx, control)
	if errors.Is(err, exec.ErrNotFound) {
		// Not wrapped, or it would pass for the command being missing there.
		return nil, errors.New("on this machine, " + err.Error())
	} else if err != nil {
		return nil, err
	}
	return supervise(ctx, link, l, script, &m.suspensions)
}

// shell starts a POSIX shell there that reads its stdin. This is all that the
// kinds of hosts differ in.
func (m *Machine) shell(ctx context.Context, sshControl string) (drivers.Process, error) {
	switch m.config.Kind {
	case SSH:
		return m.local.Start(ctx, sshCommand(m.config, sshControl))
	case E2B:
		return m.sandbox.Spawn(ctx, "/bin/sh")
	default:
		return m.local.Start(ctx, wrapperCommand(m.config))
	}
}

// Close ends what still runs there and removes the folder. It kills a sandbox
// that Open created, and never one that it attached to.
func (m *Machine) Close() error { return m.closeOnce() }

func (m *Machine) close() error {
	close(m.closing)
	m.mu.Lock()
	running := m.running
	m.running, m.closed = nil, true
	m.mu.Unlock()
	var stops sync.WaitGroup
	for r := range running {
		stops.Go(func() { r.Stop(0) })
	}
	stops.Wait()

	switch {
	case m.sandbox == nil:
		return m.removeDir()
	case m.config.Sandbox != "":
		return errors.Join(m.removeDir(), m.sandbox.Close())
	}
	return m.sandbox.Close()
}

// removeScript copes with read-only folders, such as Go's module cache.
const removeScript = `rm -rf "$1" 2>/dev/null || { chmod -R u+rwx "$1"; rm -rf "$1"; }`

func (m *Machine) removeDir() error {
	if m.dir == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeLimit)
	defer cancel()
	untracked := hostFunc(func(ctx context.Context, command drivers.Command) (drivers.Process, error) {
		return m.connect(ctx, launch{Command: command})
	})
	if _, err := capture(ctx, untracked, shellCommand(removeScript, m.dir)); err != nil {
		return fmt.Errorf("%s: %s is left there: %w", m.name(), m.dir, err)
	}
	return nil
}

type hostFunc func(context.Context, drivers.Command) (drivers.Process, error)

func (f hostFunc) Start(ctx context.Context, command drivers.Command) (drivers.Process, error) {
	return f(ctx, command)
}

func shellCommand(script string, args ...string) drivers.Command {
	return drivers.Command{Program: "sh", Args: append([]string{"-c", script, "sh"}, args...)}
}

// capture returns the output of a command that has to succeed.
func capture(ctx context.Context, h drivers.Host, command drivers.Command) (string, error) {
	var stdout strings.Builder
	if err := succeed(ctx, h, command, nil, &stdout); err != nil {
		return "", err
	}
	return stdout.String(), nil
}

// succeed is [Run] for which any other exit than 0 is an error.
func succeed(ctx context.Context, h drivers.Host, command drivers.Command, stdin io.Reader, stdout io.Writer) error {
	var stderr tail
	exit, err := Run(ctx, h, command, stdin, stdout, &stderr)
	if err != nil || exit.Success() {
		return err
	}
	if exit.Lost != nil {
		return errors.New(exit.String())
	}
	return stderr.explain(exit)
}
