package client

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/drivers/host/proc"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/socket"
	"github.com/fanloft/fanloft/runner/store"
)

// An engine that has the run's lock gets a socket, or goes, within handoverTime.
const (
	handoverTime = 5 * time.Second
	retryGap     = 20 * time.Millisecond
)

// Do implements [api.Run]. If the run has no engine and the command needs one,
// one is started, which takes the run's lock first.
func (l *Link) Do(ctx context.Context, command api.Command) (api.Result, error) {
	for deadline := time.Now().Add(handoverTime); ; time.Sleep(retryGap) {
		result, err := l.try(ctx, command)
		switch expired := time.Now().After(deadline) || ctx.Err() != nil; {
		case errors.Is(err, journal.ErrLive) && expired:
			return result, errUnreachable
		case expired, !errors.Is(err, journal.ErrLive) && !errors.Is(err, api.ErrClosing):
			return result, err
		}
	}
}

func (l *Link) try(ctx context.Context, command api.Command) (api.Result, error) {
	if l.connected() == nil {
		if err := l.refresh(ctx); err != nil {
			return api.Result{}, err
		}
	}
	if c := l.connected(); c != nil {
		return c.do(ctx, command)
	}
	if summary := l.Summary(); summary.Live && summary.Problem != "" && summary.Problem != errHungUp.Error() {
		return api.Result{}, errors.New(summary.Problem)
	} else if summary.Live {
		return api.Result{}, journal.ErrLive
	}
	switch command.(type) {
	case api.Answer:
		return api.Result{}, fmt.Errorf("%w: its run has ended", api.ErrSettled)
	case api.Stop, api.Interrupt:
		return api.Result{}, errors.New("the case is not running")
	case api.StopAll, api.Shutdown, api.Detach:
		return api.Result{}, nil
	}
	return l.wake(ctx, command)
}

// wake starts an engine on the stored run. That stays for as long as it has work.
func (l *Link) wake(ctx context.Context, command api.Command) (api.Result, error) {
	if l.folder.Wake == nil || !journal.Exists(l.dir) {
		return api.Result{}, errors.New("this run can only be read")
	}
	if host.Guarded(l.dir) {
		return api.Result{}, journal.ErrLive // an agent of the last engine may still have its session
	}
	s, err := l.folder.Wake(l.dir)
	if err != nil {
		return api.Result{}, err
	}
	c, err := greet(ctx, s)
	if err != nil {
		return api.Result{}, err
	}
	l.folder.workers.Go(func() { c.receive(func(*api.Summary) {}) })
	defer s.Close()
	result, err := c.do(ctx, command)
	_ = l.refresh(ctx) // the command's own outcome matters more
	return result, err
}

// Stop ends the run's engine, and returns once its processes are gone. An engine
// that does not respond is killed, and its watchdog ends its agents.
func (l *Link) Stop(ctx context.Context, reason string) error {
	for deadline := time.Now().Add(handoverTime + socket.CheckGap); time.Now().Before(deadline); time.Sleep(retryGap) {
		for _, path := range socket.Find(l.name) {
			if l.stopEngine(ctx, path, reason) {
				deadline = time.Now().Add(handoverTime)
			}
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if _, live := store.Peek(l.dir); !live && !host.Guarded(l.dir) {
			return nil
		}
	}
	return errUnreachable
}

// stopEngine reports whether there was an engine at the socket.
func (l *Link) stopEngine(ctx context.Context, path, reason string) bool {
	c, err := dial(ctx, path)
	if silent, ok := errors.AsType[silentEngine](err); ok {
		return syscall.Kill(silent.pid, syscall.SIGKILL) == nil
	} else if err != nil {
		return false
	}
	defer c.socket.Close()
	l.folder.workers.Go(func() { c.receive(func(*api.Summary) {}) })
	_, _ = c.do(ctx, api.StopAll{}) // another version refuses this, but not the next
	_, _ = c.do(ctx, api.Shutdown{Reason: reason})
	c.awaitEnding(ctx)
	awaitExit(c.pid)
	return true
}

// awaitExit waits for an engine that has hung up. That of a headless run may
// stay to print to a slow reader, which is no reason to fail.
func awaitExit(pid int) {
	const patience = 2 * time.Second
	for deadline := time.Now().Add(patience); pid != os.Getpid() && proc.Alive(pid) && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}
