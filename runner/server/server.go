// Package server is the engine's end of its socket. Each connection has its own
// goroutines and gets only the latest summary, so a client that is slow, stopped
// or wrong holds up nothing but itself.
package server

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"time"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/internal/wire"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/socket"
)

// An Engine is a run that can be watched.
type Engine interface {
	api.Run
	api.Source
}

// Options say how a server differs from others.
type Options struct {
	// Version is fanloft's own.
	Version string
	// Vet says why a process may not act for the operator, if it may not.
	Vet func(pid int) error
}

// A Server serves one run.
type Server struct {
	engine  Engine
	options Options
	workers sync.WaitGroup
	// closed is done once ending is set.
	closed context.Context
	close  context.CancelFunc
	ending api.Ending

	mu         sync.Mutex
	listener   *socket.Listener
	unlistened bool
}

// New returns a server with no connections yet.
func New(engine Engine, options Options) *Server {
	s := &Server{engine: engine, options: options}
	s.closed, s.close = context.WithCancel(context.Background())
	return s
}

// Listen takes the connections of this user's processes.
func (s *Server) Listen(name socket.Name) (err error) {
	if s.listener, err = socket.Listen(name); err != nil {
		return err
	}
	s.workers.Go(func() {
		for listener := s.listener; ; {
			_ = listener.SetDeadline(time.Now().Add(socket.CheckGap))
			conn, err := listener.AcceptUnix()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if errors.Is(err, os.ErrDeadlineExceeded) {
				listener = s.replaceIfRemoved(name)
			} else if err != nil {
				time.Sleep(100 * time.Millisecond) // descriptors have run out, for now
			} else if pid, err := socket.Peer(conn); err != nil {
				conn.Close()
			} else {
				s.workers.Go(func() { s.serve(conn, s.options.Vet(pid)) })
			}
		}
	})
	return nil
}

func (s *Server) replaceIfRemoved(name socket.Name) *socket.Listener {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.unlistened && s.listener.Removed() {
		if next, err := socket.Listen(name); err == nil {
			s.listener.Close()
			s.listener = next
		}
	}
	return s.listener
}

// Adopt serves a connection that came with the engine. The channel is closed
// when that connection has ended.
func (s *Server) Adopt(conn *net.UnixConn, refusal error) <-chan struct{} {
	gone := make(chan struct{})
	s.workers.Go(func() {
		defer close(gone)
		s.serve(conn, refusal)
	})
	return gone
}

// Unlisten removes the socket.
func (s *Server) Unlisten() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unlistened = true; s.listener != nil {
		s.listener.Close()
	}
}

// Close gives each client the last summary and the ending, and hangs up.
func (s *Server) Close(ending api.Ending) {
	s.Unlisten()
	s.ending = ending
	s.close()
	s.workers.Wait()
}

// Refuse tells whoever started an engine why it cannot go on.
func Refuse(conn net.Conn, cause error) {
	_ = wire.Write(conn, wire.Greeting{Version: wire.Version, Error: cause.Error(), Live: errors.Is(cause, journal.ErrLive)})
}
