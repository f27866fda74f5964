// Package stdio runs an agent that speaks lines on its standard streams. It
// records the traffic, keeps stderr as the log, and explains an early exit, so
// that a driver is left with translation.
package stdio

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

const (
	// termGrace is how long an agent has between SIGTERM and SIGKILL.
	termGrace = 2 * time.Second
	// stderrTail is how much of stderr explains a failure, in bytes.
	stderrTail = 2000
	// exitNotFound is a shell's exit code for a missing program.
	exitNotFound = 127
)

// Command returns the command that spec asks for: its program or else the
// driver's, args followed by the user's own, its folder and its environment.
func Command(about drivers.Description, spec drivers.Spec, args ...string) drivers.Command {
	command := drivers.Command{
		Program: cmp.Or(spec.Command, about.Program),
		Args:    slices.Concat(args, spec.Args),
		Dir:     spec.Dir,
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Env)) {
		command.Env = append(command.Env, name+"="+spec.Env[name])
	}
	return command
}

// A Conn is a running agent.
type Conn struct {
	// OnClipped, if it is set before Serve, takes each line longer than [MaxLine]
	// in the handler's place, clipped. It must deny a request, since nobody
	// could review it. Without it, such a line is only recorded.
	OnClipped func(line []byte)

	process drivers.Process
	sink    drivers.Sink
	missing error // what to say if the program turns out not to exist
	outbox  *outbox

	closing    atomic.Bool
	stderrDone chan struct{}
	stderrEnd  []byte // owned by the stderr reader until stderrDone
	exited     chan struct{}
	workers    sync.WaitGroup
}

// Start launches command on host. One of Serve and ServeStream must follow.
func Start(ctx context.Context, about drivers.Description, host drivers.Host, command drivers.Command, sink drivers.Sink) (*Conn, error) {
	missing := fmt.Errorf("%s was not found; check `command` and PATH", command.Program)
	if strings.Contains(command.Program, " ") {
		missing = fmt.Errorf("%s was not found; `command` is the program alone, and its arguments go in `args`", command.Program)
	} else if about.Install != "" {
		missing = fmt.Errorf("%s was not found; install %s with: %s", command.Program, about.Title, about.Install)
	}
	process, err := host.Start(ctx, command)
	if errors.Is(err, exec.ErrNotFound) {
		return nil, missing
	} else if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", command.Program, err)
	}
	c := &Conn{
		process: process, sink: sink, missing: missing, outbox: newOutbox(process.Stdin()),
		stderrDone: make(chan struct{}), exited: make(chan struct{}),
	}
	c.workers.Go(c.logStderr)
	c.workers.Go(c.writeStdin)
	return c, nil
}

// An ExitFunc learns that the agent has ended other than by Close, after the
// last of its output. The failure says how, ready to emit if that was too early.
type ExitFunc func(exit drivers.Exit, failure *drivers.Failure)

// Serve hands each line of stdout to handle, from one goroutine. A line is
// only valid during the call. If exited is nil, any exit emits the failure.
func (c *Conn) Serve(handle func(line []byte), exited ExitFunc) {
	c.ServeStream(func(stdout io.Reader) error {
		return ReadLines(stdout, func(line []byte, clipped bool) {
			c.sink.Wire(drivers.FromAgent, line)
			if !clipped {
				handle(line)
				return
			}
			c.sink.Emit(drivers.Main, ClippedNotice())
			if c.OnClipped != nil {
				c.OnClipped(line)
			}
		})
	}, exited)
}

// ServeStream is Serve for output that is not made of lines. If read fails or
// panics, the agent is stopped and the session fails.
func (c *Conn) ServeStream(read func(stdout io.Reader) error, exited ExitFunc) {
	c.workers.Go(func() {
		err := guard(c.sink, func() error { return read(newThrottledReader(c.process.Stdout(), floodSemaphore)) })
		if err != nil {
			c.sink.Emit(drivers.Main, &drivers.Failure{Reason: err.Error()})
			c.workers.Go(func() { c.process.Stop(termGrace) })
			_, _ = io.Copy(io.Discard, c.process.Stdout())
		}
		exit := c.process.Wait()
		<-c.stderrDone
		c.outbox.put(nil, true)
		close(c.exited)
		switch {
		case err != nil || c.closing.Load():
		case exited != nil:
			if err := guard(c.sink, func() error { exited(exit, c.explain(exit)); return nil }); err != nil {
				c.sink.Emit(drivers.Main, &drivers.Failure{Reason: err.Error()})
			}
		default:
			c.sink.Emit(drivers.Main, c.explain(exit))
		}
	})
}

// guard confines a panic in a driver to its own case.
func guard(sink drivers.Sink, run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			sink.Emit(drivers.Main, &drivers.Log{Stderr: true, Text: string(debug.Stack())})
			err = fmt.Errorf("a bug in fanloft's driver: %v; the case's log has the stack", cause)
		}
	}()
	return run()
}

func (c *Conn) explain(exit drivers.Exit) *drivers.Failure {
	failure := &drivers.Failure{
		Reason: fmt.Sprintf("the agent ended before it was done (%s)", exit),
		Stderr: strings.ToValidUTF8(strings.TrimSpace(string(c.stderrEnd)), ""),
	}
	if exit.Lost != nil {
		failure.Reason = exit.String()
	} else if exit.Code == exitNotFound {
		failure.Reason += "; it seems that " + c.missing.Error()
	}
	return failure
}

// Send queues message as one line of JSON.
func (c *Conn) Send(message any) {
	line := jsonx.Encode(message)
	c.sink.Wire(drivers.ToAgent, line)
	c.outbox.put(append(line, '\n'), false)
}

// CloseStdin queues last, which may be empty, and then the end of input.
func (c *Conn) CloseStdin(last string) { c.outbox.put([]byte(last), true) }

// Stray keeps a line that is not protocol as the case's log.
func (c *Conn) Stray(line []byte) {
	c.sink.Emit(drivers.Main, &drivers.Log{Text: string(line)})
}

// Close ends stdin, waits up to grace for the agent to exit, and then ends
// its process tree. It waits for the callbacks, so it must not be called from
// them or with a lock that they take.
func (c *Conn) Close(grace time.Duration) {
	c.closing.Store(true)
	c.outbox.put(nil, true)
	select {
	case <-c.exited:
	case <-time.After(grace):
	}
	c.process.Stop(termGrace)
	c.workers.Wait()
}

func (c *Conn) writeStdin() {
	if c.outbox.run() != nil && !c.closing.Load() {
		c.sink.Emit(drivers.Main, &drivers.Notice{Warning: true, Text: "the agent has closed its input, so nothing more can reach it"})
	}
}

// logStderr emits whole lines where it can, as many as each read brings.
func (c *Conn) logStderr() {
	defer close(c.stderrDone)
	buffer, filled := make([]byte, 4<<10), 0
	for {
		n, err := c.process.Stderr().Read(buffer[filled:])
		filled += n
		end := bytes.LastIndexByte(buffer[:filled], '\n') + 1
		if err != nil {
			end = filled
		} else if end == 0 && filled == len(buffer) {
			end = lastRuneStart(buffer)
		}
		if end > 0 {
			c.stderrEnd = append(c.stderrEnd, buffer[:end]...)
			c.stderrEnd = c.stderrEnd[max(len(c.stderrEnd)-stderrTail, 0):]
			c.sink.Emit(drivers.Main, &drivers.Log{Stderr: true, Text: strings.TrimRight(string(buffer[:end]), "\r\n")})
			filled = copy(buffer, buffer[end:filled])
		}
		if err != nil {
			return
		}
	}
}

// lastRuneStart is where text can be cut without halving its last character.
func lastRuneStart(text []byte) int {
	end := len(text) - 1
	for end > len(text)-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return end
}
