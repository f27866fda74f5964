// Package host provides the places where agents run. On each of them a
// process ends together with everything that it started.
package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host/environ"
	"github.com/fanloft/fanloft/drivers/internal/proctree"
)

// NewLocal returns this machine as a host whose processes start with env, less
// whatever leads to our terminal. See [Watchdog] for one that survives our own death.
func NewLocal(env []string) drivers.Host {
	return &local{env: env, table: proctree.NewTable()}
}

type local struct {
	env      []string
	table    *proctree.Table
	watchdog *Watchdog // may be nil
	// operator is set if it runs the user's own commands, and no agent's.
	operator bool
}

func (l *local) Start(ctx context.Context, command drivers.Command) (drivers.Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, context.Cause(ctx)
	}
	newTag := l.table.NewTag
	if l.operator {
		newTag = l.table.NewOperatorTag
	}
	tag, mark := newTag()
	env := append(l.environFor(command), mark)
	if command.Dir != "" {
		if _, err := os.Stat(command.Dir); err != nil {
			return nil, fmt.Errorf("its folder is missing: %w", err)
		}
		env = append(env, "PWD="+command.Dir)
	}
	path, err := lookPath(command.Program, command.Dir, env)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: path, Args: append([]string{command.Program}, command.Args...), Dir: command.Dir,
		Env: withFolderOnPath(env, command.Program, path),
		// With no controlling terminal, it cannot read keys meant for us.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	p := &process{cmd: cmd, exited: make(chan struct{}), gone: make(chan struct{})}
	if err := p.start(); err != nil {
		return nil, explain(err)
	}
	pid := cmd.Process.Pid
	proctree.Brand(pid, tag)
	l.watchdog.report('+', pid)
	go p.reap(func() {
		l.table.Kill(func(p proctree.Process) bool { return p.Session == pid || p.Tag == tag })
		l.watchdog.report('-', pid)
	})
	return p, nil
}

func (l *local) environFor(command drivers.Command) []string {
	if l.operator { // their notify command may well talk to their tmux
		return slices.Concat(l.env, command.Env)
	}
	env := slices.Concat(environ.WithoutTerminal(l.env), environ.WithoutTerminalDevices(command.Env))
	if usesPorts(command) {
		env = append(env, environ.LoopbackUnproxied(env)...)
	}
	return env
}

func usesPorts(command drivers.Command) bool { return len(command.Listens)+len(command.Dials) > 0 }

func explain(err error) error {
	switch {
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
		return fmt.Errorf("%w; lower -j or raise `ulimit -n`", err)
	case errors.Is(err, syscall.E2BIG):
		return fmt.Errorf("%w: the prompt or a variable is larger than the system passes to a program", err)
	case errors.Is(err, syscall.ENOENT), errors.Is(err, syscall.ENOEXEC):
		return fmt.Errorf("%w; check the #! line of the script", err)
	}
	return err
}

type process struct {
	cmd            *exec.Cmd
	stdin          *os.File
	stdout, stderr *output

	exited chan struct{} // the command itself has ended
	gone   chan struct{} // and so have its descendants
	exit   drivers.Exit
}

// starting has processes start one at a time. Go cannot use a core that is in
// the middle of a fork, so a thousand at once would leave none for the screen.
var starting sync.Mutex

func (p *process) start() error {
	starting.Lock()
	defer starting.Unlock()
	var ours, theirs [3]*os.File
	var err error
	for i := 0; i < len(ours) && err == nil; i++ {
		ours[i], theirs[i], err = os.Pipe()
	}
	ours[0], theirs[0] = theirs[0], ours[0]
	if err == nil {
		p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = theirs[0], theirs[1], theirs[2]
		err = p.cmd.Start()
	}
	for i := range ours {
		theirs[i].Close()
		if err != nil {
			ours[i].Close()
		}
	}
	p.stdin, p.stdout, p.stderr = ours[0], &output{pipe: ours[1]}, &output{pipe: ours[2]}
	return err
}

func (p *process) reap(killDescendants func()) {
	_ = p.cmd.Wait()
	close(p.exited)
	p.exit = drivers.Exit{Code: p.cmd.ProcessState.ExitCode()}
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		p.exit.Signal = unix.SignalName(status.Signal())
	}
	killDescendants()
	p.stdin.Close()
	p.stdout.drain()
	p.stderr.drain()
	close(p.gone)
}

func (p *process) Stdin() io.WriteCloser { return p.stdin }
func (p *process) Stdout() io.Reader     { return p.stdout }
func (p *process) Stderr() io.Reader     { return p.stderr }

func (p *process) Wait() drivers.Exit {
	<-p.gone
	return p.exit
}

func (p *process) Stop(grace time.Duration) {
	// SIGCONT lets a stopped process act on the SIGTERM.
	p.signalGroup(syscall.SIGTERM)
	p.signalGroup(syscall.SIGCONT)
	select {
	case <-p.exited:
	case <-time.After(grace):
		_ = p.cmd.Process.Kill()
	}
	<-p.gone
}

func (p *process) signalGroup(signal syscall.Signal) {
	select {
	case <-p.exited: // its pid may be someone else's by now
	default:
		_ = syscall.Kill(-p.cmd.Process.Pid, signal)
	}
}

// Once a tree is gone, its pipes hold all that it wrote. These bound the wait
// for an end of file that a process outside the tree is holding back.
const (
	drainWait  = 200 * time.Millisecond
	drainBytes = 2 << 20
)

// output is a pipe from a process. It closes itself at its end.
type output struct {
	pipe     *os.File
	draining atomic.Bool
	drained  int
}

func (o *output) drain() {
	o.draining.Store(true)
	_ = o.pipe.SetReadDeadline(time.Now().Add(drainWait))
}

func (o *output) Read(buffer []byte) (int, error) {
	draining := o.draining.Load()
	if draining {
		o.drain()
	}
	n, err := o.pipe.Read(buffer)
	if draining {
		o.drained += n
	}
	if err != nil || o.drained > drainBytes {
		o.pipe.Close()
		return n, io.EOF
	}
	return n, nil
}
