package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"sync"
	"time"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/internal/chans"
	"github.com/fanloft/fanloft/runner/internal/wire"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/socket"
)

// greetingTime is how long an engine that is already running may take to greet.
const greetingTime = 5 * time.Second

var errEngineLost = errors.New("the run's engine ended before it replied, so this may not have been done")

// A conn is a connection to an engine.
type conn struct {
	wire.Greeting
	socket *net.UnixConn
	// pid is the engine's, if it was dialled.
	pid     int
	updates wire.Reader
	writing sync.Mutex
	// ended is closed once the connection has. ending is nil unless that was in good order.
	ended  chan struct{}
	ending *api.Ending

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan wire.Update
}

// A silentEngine is one that takes connections but does not greet, as when it is stopped.
type silentEngine struct{ pid int }

func (e silentEngine) Error() string {
	return fmt.Sprintf("the run's engine (process %d) does not respond", e.pid)
}

func dial(ctx context.Context, path string) (*conn, error) {
	s, err := socket.Dial(path)
	if err != nil {
		return nil, err
	}
	pid, err := socket.Peer(s)
	if err != nil {
		s.Close()
		return nil, err
	}
	_ = s.SetReadDeadline(time.Now().Add(greetingTime))
	c, err := greet(ctx, s)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, silentEngine{pid}
	}
	if err != nil {
		return nil, err
	}
	_ = s.SetReadDeadline(time.Time{})
	c.pid = pid
	return c, nil
}

// greet reads the engine's first line, and closes the socket if that fails.
func greet(ctx context.Context, s *net.UnixConn) (*conn, error) {
	defer context.AfterFunc(ctx, func() { s.Close() })()
	c := &conn{socket: s, updates: wire.NewReader(s, math.MaxInt), ended: make(chan struct{}), waiting: map[int]chan wire.Update{}}
	err := c.updates.Read(&c.Greeting)
	switch {
	case err != nil:
		err = fmt.Errorf("the run's engine ended as it was reached: %w", err)
	case c.Live:
		err = journal.ErrLive
	case c.Error != "":
		err = errors.New(c.Error)
	default:
		return c, nil
	}
	s.Close()
	return nil, err
}

// receive hands on updates until the connection ends.
func (c *conn) receive(onSummary func(*api.Summary)) {
	defer close(c.ended)
	defer c.socket.Close()
	for open := map[int]*api.Prompt{}; ; {
		var update wire.Update
		if c.updates.Read(&update) != nil {
			return
		}
		if s := update.Summary; s != nil && c.Version == wire.Version {
			for _, prompt := range s.Prompts {
				open[prompt.N] = prompt
			}
			stillOpen := map[int]*api.Prompt{}
			s.Prompts = nil
			for _, n := range update.Open {
				stillOpen[n], s.Prompts = open[n], append(s.Prompts, open[n])
			}
			open = stillOpen
			onSummary(s)
		}
		c.ending = cmp.Or(update.End, c.ending)
		c.mu.Lock()
		if reply := c.waiting[update.ID]; reply != nil {
			reply <- update
			delete(c.waiting, update.ID)
		}
		c.mu.Unlock()
	}
}

func (c *conn) write(request wire.Request) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	request.Version = wire.Version
	return wire.Write(c.socket, request)
}

// ask sends a request and waits for its reply. [api.ErrClosing] means that it
// was not carried out.
func (c *conn) ask(ctx context.Context, request wire.Request) (wire.Update, error) {
	replies := make(chan wire.Update, 1)
	c.mu.Lock()
	c.lastID++
	request.ID, c.waiting[c.lastID] = c.lastID, replies
	c.mu.Unlock()
	if c.write(request) != nil {
		return wire.Update{}, api.ErrClosing
	}
	select {
	case reply := <-replies:
		return reply, errorOf(reply)
	case <-ctx.Done():
		return wire.Update{}, context.Cause(ctx)
	case <-c.ended:
	}
	switch {
	case len(replies) > 0:
		reply := <-replies
		return reply, errorOf(reply)
	case c.ending != nil:
		return wire.Update{}, api.ErrClosing
	}
	return wire.Update{}, errEngineLost
}

func (c *conn) do(ctx context.Context, command api.Command) (api.Result, error) {
	if _, stop := command.(api.Shutdown); c.Version != wire.Version && !stop {
		return api.Result{}, wire.Mismatch(c.Fanloft)
	}
	request, err := wire.RequestFor(command)
	if err != nil {
		return api.Result{}, err
	}
	reply, err := c.ask(ctx, request)
	return reply.Result, err
}

// An engineError keeps both the engine's words and what sort of error it is.
type engineError struct{ reply wire.Update }

func (e engineError) Error() string { return e.reply.Error }

func (e engineError) Is(target error) bool {
	return e.reply.Settled && target == api.ErrSettled || e.reply.Closing && target == api.ErrClosing
}

func errorOf(reply wire.Update) error {
	if reply.Error == "" {
		return nil
	}
	return engineError{reply}
}

func (c *conn) awaitEnding(ctx context.Context) *api.Ending {
	select {
	case <-c.ended:
		return c.ending
	case <-ctx.Done():
		return nil
	}
}

func (c *conn) hasEnded() bool { return chans.Closed(c.ended) }
