package e2b

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host/internal/spool"
)

const (
	service = "/process.Process/"
	// A stream is given up after it has missed three keep-alives.
	keepAliveSeconds = "15"
	silenceLimit     = 50 * time.Second
	// inputChunk is the most that one request carries, in bytes.
	inputChunk = 1 << 20
)

// Spawn starts a program in the sandbox's working folder. The daemon knows
// nothing of process trees, so Stop reaches that one process, and closes its stdin.
func (s *Sandbox) Spawn(ctx context.Context, program string) (drivers.Process, error) {
	p := &process{sandbox: s, stdout: spool.New(), stderr: spool.New(), gone: make(chan struct{})}
	p.alive, p.hangUp = context.WithCancelCause(context.Background())
	defer context.AfterFunc(ctx, func() { p.hangUp(context.Cause(ctx)) })()
	if err := p.start(program); err != nil {
		if p.alive.Err() != nil {
			err = context.Cause(p.alive)
		}
		p.hangUp(err)
		return nil, err
	}
	go p.follow()
	return p, nil
}

type process struct {
	sandbox *Sandbox
	pid     int
	stream  io.ReadCloser
	alive   context.Context // ends with the stream
	hangUp  context.CancelCauseFunc

	stdout, stderr *spool.Pipe
	gone           chan struct{}
	exit           drivers.Exit
}

func (p *process) start(program string) error {
	var start struct {
		Process struct {
			Cmd string `json:"cmd"`
		} `json:"process"`
		Stdin bool `json:"stdin"`
	}
	start.Process.Cmd, start.Stdin = program, true
	message, err := json.Marshal(start)
	if err != nil {
		return err
	}
	envd := p.sandbox.envd
	r := request{method: http.MethodPost, path: service + "Start", header: http.Header{"Keepalive-Ping-Interval": {keepAliveSeconds}}}
	err = envd.retry(p.alive, false, func() (err error) {
		defer p.watchSilence()()
		p.stream, err = envd.send(p.alive, r, "application/connect+json", frame(message))
		return err
	})
	for err == nil {
		var e event
		if e, err = p.next(); e.Start != nil {
			p.pid = e.Start.PID
			return nil
		}
	}
	if p.stream != nil {
		p.stream.Close()
	}
	return err
}

// watchSilence hangs up unless the function that it returns is called in time.
func (p *process) watchSilence() func() bool {
	return time.AfterFunc(silenceLimit, func() { p.hangUp(fmt.Errorf("nothing came for %s", silenceLimit)) }).Stop
}

func (p *process) next() (event, error) {
	defer p.watchSilence()()
	return readEvent(p.stream)
}

// follow does not attach again to a stream that broke: the daemon discards
// output in the meantime, and a prompt could be among it.
func (p *process) follow() {
	defer close(p.gone)
	e, err := p.next()
	for ; err == nil && e.End == nil; e, err = p.next() {
		if len(e.Data.Stdout) > 0 {
			_, _ = p.stdout.Write(e.Data.Stdout)
		}
		if len(e.Data.Stderr) > 0 {
			_, _ = p.stderr.Write(e.Data.Stderr)
		}
	}
	p.hangUp(err)
	p.stream.Close()
	if err != nil {
		p.exit = drivers.Exit{Code: -1, Lost: p.abandon(context.Cause(p.alive))}
	} else if p.exit.Code = e.End.ExitCode; p.exit.Code < 0 {
		p.exit.Signal = strings.TrimPrefix(e.End.Status, "signal: ")
	}
	p.stdout.Close()
	p.stderr.Close()
}

// abandon tells the program that we are gone, as the end of its stream does
// not, and finds out from the answer whether the sandbox is.
func (p *process) abandon(cause error) error {
	ctx, cancel := context.WithTimeout(context.Background(), probeLimit)
	defer cancel()
	if err := p.call(ctx, "CloseStdin", order{}); statusOf(err) == http.StatusBadGateway && strings.Contains(err.Error(), "was not found") {
		return fmt.Errorf("the sandbox %s is gone: it was killed, or reached the longest life that the plan allows", p.sandbox.id)
	}
	return fmt.Errorf("the stream from the sandbox %s broke: %w", p.sandbox.id, cause)
}

// An order is the request of any unary call about a process.
type order struct {
	Process struct {
		PID int `json:"pid"`
	} `json:"process"`
	Input struct {
		Stdin []byte `json:"stdin"`
	} `json:"input,omitzero"`
	Signal string `json:"signal,omitzero"`
}

func (p *process) call(ctx context.Context, method string, o order) error {
	o.Process.PID = p.pid
	// What ends a process must get through a brief failure. Only input may not arrive twice.
	r := request{method: http.MethodPost, path: service + method, body: o, repeatable: o.Input.Stdin == nil}
	return p.sandbox.envd.call(ctx, r, nil)
}

func (p *process) Stdin() io.WriteCloser { return stdin{p} }
func (p *process) Stdout() io.Reader     { return p.stdout }
func (p *process) Stderr() io.Reader     { return p.stderr }

func (p *process) Wait() drivers.Exit {
	<-p.gone
	return p.exit
}

func (p *process) Stop(grace time.Duration) {
	if grace > 0 {
		p.signal("SIGNAL_SIGTERM", grace)
	}
	p.stdout.Release()
	p.stderr.Release()
	p.signal("SIGNAL_SIGKILL", probeLimit)
	p.hangUp(errors.New("a kill went unconfirmed"))
	<-p.gone
}

func (p *process) signal(name string, patience time.Duration) {
	ctx, cancel := context.WithTimeout(p.alive, patience)
	defer cancel()
	_ = p.call(ctx, "SendSignal", order{Signal: name})
	<-ctx.Done()
}

type stdin struct{ *process }

func (s stdin) Write(data []byte) (int, error) {
	for done := 0; done < len(data); done += inputChunk {
		var o order
		o.Input.Stdin = data[done:min(done+inputChunk, len(data))]
		if err := s.deliver("SendInput", o); err != nil {
			return done, err
		}
	}
	return len(data), nil
}

// ReadFrom spares a long copy most of its round trips.
func (s stdin) ReadFrom(r io.Reader) (int64, error) {
	return io.CopyBuffer(struct{ io.Writer }{s}, r, make([]byte, inputChunk))
}

func (s stdin) Close() error { return s.deliver("CloseStdin", order{}) }

// deliver gives the process up unless the daemon itself answers, since input
// that may or may not have arrived can be neither repeated nor left out.
func (s stdin) deliver(method string, o order) error {
	err := s.call(s.alive, method, o)
	if status := statusOf(err); err != nil && (status == 0 || status >= http.StatusBadGateway) {
		s.hangUp(err)
	}
	return err
}
