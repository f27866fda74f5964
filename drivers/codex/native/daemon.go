package native

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers/codex/internal/protocol"
	"github.com/fanloft/fanloft/drivers/internal/rpc"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

const (
	// replyTimeout bounds each wait for the daemon.
	replyTimeout = 5 * time.Second
	// maxMessage is in bytes. The reply to a subscription holds a whole turn.
	maxMessage = 64 << 20
)

// The files give the stream, so the daemon need not send it.
var initializeParams = jsontext.Value(`{"clientInfo":{"name":"fanloft","version":"1"},"capabilities":{"experimentalApi":true,"optOutNotificationMethods":[` +
	`"item/agentMessage/delta","item/plan/delta","item/reasoning/summaryTextDelta","item/reasoning/textDelta","item/reasoning/summaryPartAdded",` +
	`"item/commandExecution/outputDelta","turn/diff/updated","thread/tokenUsage/updated","account/rateLimits/updated"]}}`)

var errDisconnected = errors.New("the connection to Codex's daemon was lost")

// A daemon is a connection to Codex's. The first reply to a request settles it for
// all clients, even an error, so nothing but the operator's answer is ever sent as one.
type daemon struct {
	pid     int
	socket  *websocket.Conn
	changed func()
	done    chan struct{} // closed when the connection has ended

	mu      sync.Mutex
	peer    rpc.Peer
	threads map[string]*liveThread
	// pending counts the calls by which we learn about threads.
	pending int
	// updated is closed, and replaced, after each message.
	updated chan struct{}
}

// dial connects and shakes hands. It calls changed after each message from then on.
func dial(ctx context.Context, path string, pid int, changed func()) (*daemon, error) {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	// The link may be too long a path for a socket; its target is not.
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", path)
	}}
	socket, _, err := websocket.Dial(ctx, "ws://localhost/", &websocket.DialOptions{HTTPClient: &http.Client{Transport: transport}}) //nolint:bodyclose // The library owns the body.
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(maxMessage)
	d := &daemon{pid: pid, socket: socket, changed: changed, done: make(chan struct{}), updated: make(chan struct{}), threads: map[string]*liveThread{}}
	d.peer = rpc.Peer{Conn: socketConn{socket}, OnNotification: d.notified, OnRequest: d.requested}
	go d.read()
	if err := d.call(ctx, "initialize", initializeParams); err != nil {
		d.close()
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.peer.Notify("initialized", nil)
	return d, nil
}

type socketConn struct{ socket *websocket.Conn }

// Send ends the connection if it fails, which is how callers learn of that.
func (c socketConn) Send(message any) {
	ctx, cancel := context.WithTimeout(context.Background(), replyTimeout)
	defer cancel()
	if c.socket.Write(ctx, websocket.MessageText, jsonx.Encode(message)) != nil {
		_ = c.socket.CloseNow()
	}
}

func (socketConn) Stray([]byte) {}

func (d *daemon) read() {
	defer close(d.done)
	for {
		_, message, err := d.socket.Read(context.Background())
		if err != nil {
			return
		}
		d.mu.Lock()
		d.peer.Handle(message)
		close(d.updated)
		d.updated = make(chan struct{})
		d.mu.Unlock()
		d.changed()
	}
}

func (d *daemon) lost() bool {
	select {
	case <-d.done:
		return true
	default:
		return false
	}
}

// close ends all our subscriptions with the connection.
func (d *daemon) close() {
	_ = d.socket.CloseNow() // it may have ended already
	<-d.done
}

// until waits for a condition, which it tests with the lock held.
func (d *daemon) until(ctx context.Context, holds func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	for {
		lost := d.lost()
		d.mu.Lock()
		met, updated := holds(), d.updated
		d.mu.Unlock()
		if met {
			return nil
		} else if lost {
			return errDisconnected
		}
		select {
		case <-updated:
		case <-d.done:
		case <-ctx.Done():
			return fmt.Errorf("no reply from Codex's daemon: %w", ctx.Err())
		}
	}
}

// call waits for a call to succeed or fail.
func (d *daemon) call(ctx context.Context, method string, params any) error {
	var replied bool
	var refusal error
	d.mu.Lock()
	protocol.Call(&d.peer, method, params, func(_ struct{}, err error) { replied, refusal = true, err })
	d.mu.Unlock()
	if err := d.until(ctx, func() bool { return replied }); err != nil {
		return err
	}
	return refusal
}
