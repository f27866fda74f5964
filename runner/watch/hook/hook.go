// Package hook carries Claude Code's permission requests to the operator.
//
// The hook is a process of Claude Code's, one for each request. It listens on a
// socket of its own for as long as the request waits, and any fanloft may read
// the request there and answer it. So the hook alone decides: the first answer
// wins, an agent's is refused, and no screen can make it wait past its deadline.
// Whenever it passes, it prints nothing, and Claude Code asks by itself.
package hook

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	claude "github.com/fanloft/fanloft/drivers/claude/native"
	"github.com/fanloft/fanloft/drivers/native"
	"github.com/fanloft/fanloft/runner/socket"
)

const (
	// HoldTime is how long after the last use of a screen a request is still kept
	// from its own terminal.
	HoldTime = 45 * time.Second
	// checkEvery is how soon the hook notices that it is no longer needed.
	checkEvery = 200 * time.Millisecond
)

// A Holder is the hook's side.
type Holder struct {
	Home claude.Home
	// Vet says why a process may not answer, if it may not.
	Vet func(pid int) error

	request *claude.Hook
	replies chan received

	mu    sync.Mutex
	offer Offer
	// changed is closed, and replaced, when the offer changes.
	changed chan struct{}
}

type received struct {
	reply
	verdict chan<- verdict
}

// Hold waits for the operator's answer to a request, and writes it to out. It
// returns without one as soon as the request should be left to Claude Code.
func (h *Holder) Hold(ctx context.Context, request *claude.Hook, out io.Writer) error {
	h.request, h.replies, h.changed = request, make(chan received), make(chan struct{})
	h.offer = Offer{
		Version: version, Session: request.Session, Folder: request.Folder, PID: request.PID,
		Request: native.Request{Prompt: request.Prompt(rand.Text()), Agent: request.Agent, Path: request.Path, Since: time.Now(), DenyReason: true},
	}
	if !h.wanted() {
		return nil
	}
	listener, err := socket.Listen(nameOf(h.Home))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer cancel()
	defer listener.Close()
	workers.Go(func() {
		for conn, err := listener.AcceptUnix(); err == nil; conn, err = listener.AcceptUnix() {
			workers.Go(func() { h.serve(ctx, conn) })
		}
		cancel()
	})
	return h.wait(ctx, out)
}

func (h *Holder) wait(ctx context.Context, out io.Writer) error {
	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if !h.wanted() {
				return nil
			}
		case r := <-h.replies:
			var err error
			waits := h.request.Waits()
			if waits && r.Answer != nil {
				_, err = out.Write(h.request.Output(*r.Answer))
			}
			r.verdict <- verdict{Taken: waits && err == nil}
			return err
		case <-ctx.Done():
			return nil
		}
	}
}

// wanted reports whether the request should still be held, and brings its offer up to date.
func (h *Holder) wanted() bool {
	used, open := Screens(h.Home, h.request.Session)
	if !open || !h.request.Waits() {
		return false
	}
	var deadline time.Time
	if h.request.HidesDialog {
		deadline = used.Add(HoldTime)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if prompt := h.offer.Request.Prompt; !deadline.Equal(h.offer.Deadline) || prompt.Call.ID != h.request.CallID() {
		close(h.changed)
		h.offer.Request.Prompt, h.offer.Deadline, h.changed = h.request.Prompt(prompt.ID), deadline, make(chan struct{})
	}
	// A use that lies ahead means that the clock was put back.
	return deadline.IsZero() || time.Now().Before(deadline) && time.Until(used) < HoldTime
}

// serve sends the offer as it changes, until the other side replies.
func (h *Holder) serve(ctx context.Context, conn *net.UnixConn) {
	defer conn.Close()
	pid, err := socket.Peer(conn)
	if err != nil {
		return
	}
	// A screen that has stopped reading must not keep the hook from ending.
	defer context.AfterFunc(ctx, func() { _ = conn.SetWriteDeadline(time.Now().Add(checkEvery)) })()
	replies := make(chan reply, 1)
	go func() {
		defer close(replies)
		if r := new(reply); newDecoder(conn).decode(r) == nil {
			replies <- *r
		}
	}()
	for {
		h.mu.Lock()
		offer, changed := h.offer, h.changed
		h.mu.Unlock()
		if encode(conn, update{Offer: &offer}) != nil {
			return
		}
		select {
		case <-changed:
		case r, ok := <-replies:
			if ok {
				_ = encode(conn, update{Verdict: new(h.judge(ctx, pid, r))}) // it is done, whoever hears of it
			}
			return
		case <-ctx.Done():
			return
		}
	}
}

func (h *Holder) judge(ctx context.Context, pid int, r reply) verdict {
	err := h.Vet(pid)
	if r.Version != version {
		err = errors.New(otherVersion)
	}
	if err != nil {
		return verdict{Refusal: err.Error()}
	}
	verdicts := make(chan verdict, 1)
	select {
	case h.replies <- received{r, verdicts}:
		return <-verdicts
	case <-ctx.Done():
		return verdict{}
	}
}
