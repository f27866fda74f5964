package server

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/internal/wire"
)

const (
	// requestsAtOnce bounds what one connection can have under way.
	requestsAtOnce = 16
	// hangUpTimeout is how long a closing engine waits for a client to read.
	hangUpTimeout = 2 * time.Second
)

type connection struct {
	*Server
	conn *net.UnixConn
	// refusal is why this client may not act for the operator, if it may not.
	refusal error

	mu sync.Mutex
	// sent holds the numbers of the open prompts that the client has.
	sent map[int]bool
}

// serve returns when the client hangs up, sends what cannot be read, or the server closes.
func (s *Server) serve(conn *net.UnixConn, refusal error) {
	defer conn.Close()
	defer context.AfterFunc(s.closed, func() {
		_ = conn.SetWriteDeadline(time.Now().Add(hangUpTimeout))
		_ = conn.SetReadDeadline(time.Now())
	})()
	c, summary := &connection{Server: s, conn: conn, refusal: refusal}, s.engine.Summary()
	if wire.Write(conn, wire.Greeting{Version: wire.Version, Fanloft: s.options.Version, Run: summary.ID, Dir: summary.Dir}) != nil {
		return
	}
	c.takeRequests()
	if s.closed.Err() != nil {
		c.push(s.engine)
		c.send(wire.Update{End: &s.ending})
	}
}

func (c *connection) takeRequests() {
	var workers sync.WaitGroup
	ctx, cancel := context.WithCancel(context.Background())
	defer workers.Wait()
	defer cancel()
	slots, watching := make(chan struct{}, requestsAtOnce), false
	for requests := wire.NewReader(c.conn, wire.RequestLimit); ; {
		var request wire.Request
		if err := requests.Read(&request); err != nil {
			_ = c.conn.SetWriteDeadline(time.Now().Add(hangUpTimeout))
			return
		}
		if request.Watch && request.Version == wire.Version {
			if !watching {
				workers.Go(func() { c.engine.Watch(ctx, c.push) })
			}
			watching = true
			continue
		}
		slots <- struct{}{}
		workers.Go(func() {
			defer func() { <-slots }()
			reply, err := c.handle(ctx, request)
			if reply.ID = request.ID; err != nil {
				reply.Error, reply.Settled, reply.Closing = err.Error(), errors.Is(err, api.ErrSettled), errors.Is(err, api.ErrClosing)
			}
			c.send(reply)
		})
	}
}

func (c *connection) handle(ctx context.Context, request wire.Request) (reply wire.Update, err error) {
	if request.Version != wire.Version && request.Command != "Shutdown" {
		return reply, wire.Mismatch(c.options.Version)
	}
	if read := request.Read; read != nil {
		reader, err := c.engine.Journal(ctx)
		if err == nil && read.Offset >= 0 {
			reply.Data = make([]byte, min(max(read.Size, 0), wire.ReadLimit))
			n, _ := reader.ReadAt(reply.Data, read.Offset)
			reply.Data = reply.Data[:n]
		}
		return reply, err
	}
	command, err := wire.CommandOf(request)
	if err != nil {
		return reply, err
	}
	if c.refusal != nil && !api.Harmless(command) {
		return reply, c.refusal
	}
	reply.Result, err = c.engine.Do(ctx, command)
	// The client must not see the result beside a summary from before it.
	c.push(c.engine)
	return reply, err
}

// push takes the summary under the connection's lock, so that none overtakes a later one.
func (c *connection) push(run api.Run) {
	c.mu.Lock()
	defer c.mu.Unlock()
	summary, sent := *run.Summary(), map[int]bool{}
	update, open := wire.Update{Summary: &summary}, summary.Prompts
	summary.Prompts = nil
	for _, prompt := range open {
		if update.Open, sent[prompt.N] = append(update.Open, prompt.N), true; !c.sent[prompt.N] {
			summary.Prompts = append(summary.Prompts, prompt)
		}
	}
	c.sent = sent
	c.write(update)
}

func (c *connection) send(update wire.Update) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.write(update)
}

func (c *connection) write(update wire.Update) {
	if wire.Write(c.conn, update) != nil {
		c.conn.Close() // which ends takeRequests
	}
}
