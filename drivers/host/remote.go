package host

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host/internal/spool"
)

const (
	// defaultLease is how long the far side goes on without hearing from us.
	defaultLease = 2 * time.Minute
	// pingsPerLease is how many pings can go missing before it runs out.
	pingsPerLease = 8
	// launchLimit leaves a wrapper the time to fetch an image.
	launchLimit = 5 * time.Minute
	// killLimit is how long the far side has to confirm a kill.
	killLimit = 10 * time.Second
	// hangUpLimit is how long a connection has to close once its work is done.
	hangUpLimit = 2 * time.Second
	// writeChunk is the most that one order carries to stdin, in bytes.
	writeChunk = 32 << 10
)

// remote is a command under supervisor.sh, seen through link, the connection
// to the shell that runs the supervisor.
type remote struct {
	launch
	link           drivers.Process
	stdout, stderr *spool.Pipe
	stderrTail     tail // where ssh and wrappers say what went wrong

	ordering sync.Mutex  // one order at a time
	writing  sync.Mutex  // one write in flight
	closed   atomic.Bool // stdin
	written  chan bool   // whether the command took that write

	pid     string
	ready   chan struct{}
	refusal error
	ended   chan struct{} // no more reports will come
	gone    chan struct{} // and the link is closed
	exit    drivers.Exit
}

// supervise has the shell behind link run a command, and waits until it does.
func supervise(ctx context.Context, link drivers.Process, l launch, script string, suspensions *suspensions) (*remote, error) {
	r := &remote{
		launch: l, link: link, stdout: spool.New(), stderr: spool.New(), written: make(chan bool, 1),
		ready: make(chan struct{}), ended: make(chan struct{}), gone: make(chan struct{}),
	}
	go r.run(script, suspensions)
	ctx, cancel := context.WithTimeoutCause(ctx, launchLimit, fmt.Errorf("no shell answered within %s", launchLimit))
	defer cancel()
	select {
	case <-r.ready:
	case <-r.gone:
	case <-ctx.Done():
		r.disconnect()
		return nil, context.Cause(ctx)
	}
	switch {
	case r.started():
		if r.forward != nil {
			if err := r.forward(ctx); err != nil {
				r.disconnect()
				return nil, err
			}
		}
		if !r.bulk {
			_ = r.order("go", r.pid)
		}
		return r, nil
	case r.refusal != nil:
		return nil, r.refusal
	case r.exit.Lost != nil:
		return nil, r.exit.Lost
	}
	return nil, fmt.Errorf("the shell there could not set up the command's variables (%s)", r.exit)
}

func (r *remote) started() bool { return isClosed(r.ready) }

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// run owns the link and every goroutine that uses it.
func (r *remote) run(script string, suspensions *suspensions) {
	defer close(r.gone)
	var workers sync.WaitGroup
	workers.Go(func() { _, _ = io.Copy(io.MultiWriter(&r.stderrTail, r.stderr), r.link.Stderr()) })
	workers.Go(func() {
		_, _ = io.WriteString(r.link.Stdin(), script)
		r.renewLease()
	})
	reported := r.readReports()
	r.closed.Store(true)
	close(r.ended)
	r.stdout.Close()
	r.stderr.Release()

	workers.Go(func() { _, _ = io.Copy(io.Discard, r.link.Stdout()) })
	workers.Go(func() {
		if reported && !r.bulk {
			_ = r.order("end")
		}
		r.link.Stdin().Close()
	})
	hangUp := time.AfterFunc(hangUpLimit, func() { r.link.Stop(0) })
	linkExit := r.link.Wait()
	hangUp.Stop()
	workers.Wait()
	r.stderr.Close()
	if !reported {
		r.exit = drivers.Exit{Code: -1, Lost: r.stderrTail.explain(linkExit)}
	}
	if r.exit.Lost != nil {
		suspensions.lost(r.exit.Lost, r.lease)
	}
}

// readReports passes output on, and says whether it saw the command's exit.
func (r *remote) readReports() (reported bool) {
	output := func(data []byte) {
		// What comes earlier is the output of a login script.
		if len(data) > 0 && r.started() {
			_, _ = r.stdout.Write(data)
		}
	}
	splitReports(r.link.Stdout(), r.token, output, func(report string) bool {
		switch kind, detail, _ := strings.Cut(report, " "); kind {
		case "ready":
			if !r.started() {
				r.pid = detail
				close(r.ready)
			}
		case "written", "refused":
			select {
			case r.written <- kind == "written":
			default:
			}
		case "no-folder":
			r.refusal = fmt.Errorf("its folder is missing there: %s", r.Dir)
		case "no-program":
			r.refusal = &exec.Error{Name: r.Program, Err: exec.ErrNotFound}
		case "not-executable":
			r.refusal = fmt.Errorf("%s is not executable there; try chmod +x", r.Program)
		case "expired":
			r.exit = drivers.Exit{Code: -1, Lost: fmt.Errorf("the host heard nothing from fanloft for %s, and ended the command", r.lease)}
		case "exit":
			if reported = true; r.exit.Lost == nil {
				r.exit = parseExit(detail)
			}
		}
		return !reported
	})
	return reported
}

// parseExit reads a shell's status, and the name of the signal that it stands for.
func parseExit(detail string) drivers.Exit {
	status, signal, _ := strings.Cut(detail, " ")
	if code, err := strconv.Atoi(status); err == nil && signal == "" {
		return drivers.Exit{Code: code}
	}
	return drivers.Exit{Code: -1, Signal: "SIG" + signal}
}

func (r *remote) renewLease() {
	if r.bulk {
		return
	}
	pings := time.NewTicker(r.lease / pingsPerLease)
	defer pings.Stop()
	for {
		select {
		case <-pings.C:
			// Before that, the shell could take a ping for more of its script.
			if r.started() {
				_ = r.order("ping")
			}
		case <-r.ended:
			return
		}
	}
}

func (r *remote) order(lines ...string) error {
	r.ordering.Lock()
	defer r.ordering.Unlock()
	_, err := io.WriteString(r.link.Stdin(), strings.Join(lines, "\n")+"\n")
	return err
}

func (r *remote) Stdout() io.Reader { return r.stdout }
func (r *remote) Stderr() io.Reader { return r.stderr }

func (r *remote) Stdin() io.WriteCloser {
	if r.bulk {
		return r.link.Stdin()
	}
	return remoteStdin{r}
}

func (r *remote) Wait() drivers.Exit {
	<-r.gone
	return r.exit
}

func (r *remote) Stop(grace time.Duration) {
	if r.bulk {
		r.link.Stdin().Close()
	} else if r.endsAfter("term", grace) {
		return
	}
	r.stdout.Release()
	r.stderr.Release()
	if r.bulk || !r.endsAfter("kill", killLimit) {
		r.disconnect()
	}
}

// endsAfter gives an order and waits for the end. The order goes from a
// goroutine because a dead connection blocks it, until the link is closed.
func (r *remote) endsAfter(order string, limit time.Duration) bool {
	go func() { _ = r.order(order) }()
	select {
	case <-r.gone:
		return true
	case <-time.After(limit):
		return false
	}
}

// disconnect drops the connection, which leaves the cleaning up to the far side.
func (r *remote) disconnect() {
	r.stdout.Release()
	r.stderr.Release()
	r.link.Stop(0)
	<-r.gone
}

// remoteStdin sends input as orders, so that its end is an order too and the
// end of the connection can only mean that we are gone.
type remoteStdin struct{ *remote }

func (s remoteStdin) Write(data []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	for done := 0; done < len(data); done += writeChunk {
		if s.closed.Load() {
			return done, io.ErrClosedPipe
		}
		if err := s.order("write", escape(data[done:min(done+writeChunk, len(data))])); err != nil {
			return done, err
		}
		if !s.taken() {
			return done, syscall.EPIPE
		}
	}
	return len(data), nil
}

func (s remoteStdin) taken() bool {
	select {
	case ok := <-s.written:
		return ok
	case <-s.ended:
		// A command can read its input and exit before the receipt is sent.
		return true
	}
}

// Close does not wait for a write in flight, which the command still gets.
func (s remoteStdin) Close() error {
	s.closed.Store(true)
	return s.order("close")
}

var errSilentEnd = errors.New("it ended without a word")

// tail keeps the end of what is written to it.
type tail struct{ end []byte }

func (t *tail) Write(data []byte) (int, error) {
	const keep = 600
	t.end = append(t.end, data[max(len(data)-keep, 0):]...)
	t.end = t.end[max(len(t.end)-keep, 0):]
	return len(data), nil
}

// explain describes a failure by its exit and its last few lines.
func (t *tail) explain(exit drivers.Exit) error {
	if exit.Lost != nil {
		return exit.Lost
	}
	lines := strings.FieldsFunc(strings.ToValidUTF8(string(t.end), ""), func(r rune) bool { return r == '\n' || r == '\r' })
	if len(lines) == 0 {
		return fmt.Errorf("%w (%s)", errSilentEnd, exit)
	}
	return fmt.Errorf("%s (%s)", strings.Join(lines[max(len(lines)-3, 0):], "; "), exit)
}
