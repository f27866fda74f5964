package vendors

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/acp/internal/core"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

const portUser = "opencode"

// loopback never goes through a proxy, and leaves no connection behind.
var loopback = &http.Transport{DisableKeepAlives: true}

// A port is OpenCode's HTTP server. Whoever reaches it can approve calls, so it
// gets a random password, which is sent only in a header and never recorded.
type port struct {
	session  *core.Session
	number   int
	password string
	// lastPost closes when the latest post is over: they go out in order.
	lastPost chan struct{}
}

func newPort(s *core.Session) (*port, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot find a loopback port for OpenCode: %w", err)
	}
	p := &port{session: s, number: listener.Addr().(*net.TCPAddr).Port, password: rand.Text()}
	s.Sink.Secret = []byte(p.password)
	return p, listener.Close()
}

func (p *port) credentials() []string {
	return []string{"OPENCODE_SERVER_USERNAME=" + portUser, "OPENCODE_SERVER_PASSWORD=" + p.password}
}

func (p *port) send(method, path string, body []byte) (*http.Response, error) {
	address := "http://127.0.0.1:" + strconv.Itoa(p.number) + path + "?directory=" + url.QueryEscape(p.session.Spec.Dir)
	request, err := http.NewRequestWithContext(p.session.Ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(portUser, p.password)
	request.Header.Set("Content-Type", "application/json")
	return loopback.RoundTrip(request)
}

// post acts on one of a kind of things, without waiting. An answer that does
// not arrive would leave the agent hanging, so that fails the session.
func (p *port) post(body any, kind, id, verb string) {
	s, path, data := p.session, "/"+kind+"/"+url.PathEscape(id)+"/"+verb, jsonx.Encode(body)
	if s.Ended {
		return
	}
	s.Sink.Wire(drivers.ToAgent, jsonx.Encode(map[string]drivers.JSON{"post": jsonx.Encode(path), "body": data}))
	previous, over := p.lastPost, make(chan struct{})
	p.lastPost = over
	s.Workers.Go(func() {
		defer close(over)
		if previous != nil {
			<-previous
		}
		response, err := p.send(http.MethodPost, path, data)
		if err == nil {
			response.Body.Close()
			// Not found means that it was settled meanwhile.
			if response.StatusCode/100 == 2 || response.StatusCode == http.StatusNotFound {
				return
			}
			err = fmt.Errorf("%s answered %s", path, response.Status)
		}
		p.failUnlessExited(err)
	})
}

// watch hands each event to handle, under the session's lock.
func (p *port) watch(handle func(event []byte)) {
	p.session.Workers.Go(func() { p.failUnlessExited(p.readEvents(handle)) })
}

func (p *port) readEvents(handle func(event []byte)) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a bug in fanloft's driver: %v", cause)
		}
	}()
	response, err := p.send(http.MethodGet, "/event", nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("/event answered %s", response.Status)
	}
	err = stdio.ReadLines(response.Body, func(line []byte, clipped bool) {
		if clipped {
			p.session.OnAgentEvent(func() { p.session.Emit(drivers.Main, stdio.ClippedNotice()) })
		}
		if event, found := bytes.CutPrefix(line, []byte("data:")); found {
			p.session.Receive(bytes.TrimSpace(event), clipped, handle)
		}
	})
	return cmp.Or(err, io.EOF)
}

// failUnlessExited fails the session, unless the process has died too: its exit says more.
func (p *port) failUnlessExited(cause error) {
	s := p.session
	select {
	case <-s.Ctx.Done():
	case <-time.After(core.StartTimeout):
		s.OnAgentEvent(func() {
			if s.Ended = s.BetweenTurns; !s.Ended {
				s.Fail("lost OpenCode's port %d (%v); run the case again, on a host that can forward ports", p.number, cause)
			}
		})
	}
}
