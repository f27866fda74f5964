package cli

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/ui"
)

type signalNumber = syscall.Signal

var signalNames = map[signalNumber]string{syscall.SIGINT: "SIGINT", syscall.SIGTERM: "SIGTERM", syscall.SIGHUP: "SIGHUP"}

// repeatWindow is how soon a signal can come again and still be the same request: a
// closing terminal and timeout(1) both send theirs twice.
const repeatWindow = 250 * time.Millisecond

// signals turns the requests to end into two contexts: first asks for an
// orderly stop, and second for a hurried one.
type signals struct {
	first, second context.Context

	number      atomic.Int32
	ends, pipes chan os.Signal
	listener    sync.WaitGroup
}

func catchSignals() *signals {
	s := &signals{ends: make(chan os.Signal, 2), pipes: make(chan os.Signal, 1)}
	var stop, hurry context.CancelFunc
	s.first, stop = context.WithCancel(context.Background())
	s.second, hurry = context.WithCancel(context.Background())
	// Caught, SIGPIPE makes a write fail. Ignored, agents would inherit that.
	signal.Notify(s.pipes, syscall.SIGPIPE)
	signal.Notify(s.ends, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(s.ends, syscall.SIGHUP)
	}
	s.listener.Go(func() {
		defer stop()
		defer hurry()
		var since time.Time
		for received := range s.ends {
			if received == syscall.SIGINT && ui.ExternalProgramRunning() {
				continue
			}
			if s.number.CompareAndSwap(0, int32(received.(signalNumber))) {
				since = time.Now()
				stop()
			} else if received != s.caught() || time.Since(since) > repeatWindow {
				hurry()
			}
		}
	})
	return s
}

// caught returns the first signal, or 0.
func (s *signals) caught() signalNumber { return signalNumber(s.number.Load()) }

// reason is what the cases of a run that is shut down are told.
func (s *signals) reason() string {
	if caught := s.caught(); caught != 0 {
		return "fanloft received " + signalNames[caught]
	}
	return "fanloft was closed"
}

// shutDownOn has signals end a run, until stop is called.
func (s *signals) shutDownOn(run api.Run) (stop func()) {
	on := func(signal context.Context, hurry bool) func() bool {
		return context.AfterFunc(signal, func() {
			_, _ = run.Do(context.Background(), api.Shutdown{Reason: s.reason(), Hurry: hurry}) // a run that has gone needs none
		})
	}
	stopFirst, stopSecond := on(s.first, false), on(s.second, true)
	return func() {
		stopFirst()
		stopSecond()
	}
}

// letEnd has the next request to end do so at once, as it would have at first.
func (s *signals) letEnd() {
	time.AfterFunc(repeatWindow, func() { signal.Stop(s.ends) })
}

func (s *signals) release() {
	signal.Stop(s.ends)
	signal.Stop(s.pipes)
	close(s.ends)
	s.listener.Wait()
}

func statusAfter(caught signalNumber) exitStatus { return exitStatus(128 + caught) }
