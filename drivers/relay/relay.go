// Package relay reads an agent's usage from its HTTP traffic, for agents that
// report none or leave out the cache.
//
// A relay listens on loopback and talks to one upstream, whatever a request
// names. Bodies pass unchanged and as they come. Of all that passes, only token
// counts, the model's name and the fact of a refusal are kept: never a key.
package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/fanloft/fanloft/drivers"
)

// A relay is a reverse proxy for one session.
type relay struct {
	sink      drivers.Sink
	address   *net.TCPAddr
	server    *http.Server
	proxy     *httputil.ReverseProxy
	transport *http.Transport
	cancel    context.CancelFunc
	warned    sync.Map

	mu      sync.Mutex
	closed  bool
	workers sync.WaitGroup
}

// listen relays to upstream, a base URL, and reports to sink as [drivers.Main].
func listen(upstream string, sink drivers.Sink) (*relay, error) {
	target, err := url.Parse(upstream)
	// The message does not quote the URL, which might hold a key.
	if err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" || target.User != nil {
		return nil, errors.New("the relay's upstream must be a URL such as https://api.example.com/v1, with no user name or password")
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, fmt.Errorf("cannot open a port for the relay: %w", err)
	}

	ctx, cancel := context.WithCancel(context.Background())
	quiet := log.New(io.Discard, "", 0) // The default would write over the screen.
	r := &relay{sink: sink, address: listener.Addr().(*net.TCPAddr), cancel: cancel}
	r.transport = http.DefaultTransport.(*http.Transport).Clone()
	r.transport.DisableCompression = true
	r.proxy = &httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			request.Out.URL.RawQuery = request.In.URL.RawQuery
			request.SetURL(target)
			narrowEncodings(request.Out.Header)
		},
		Transport:      r.transport,
		FlushInterval:  -1,
		ModifyResponse: r.watch,
		ErrorHandler:   r.unreachable,
		ErrorLog:       quiet,
	}
	r.server = &http.Server{
		Handler:           http.HandlerFunc(r.serve),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          quiet,
	}
	r.workers.Go(func() { _ = r.server.Serve(listener) })
	return r, nil
}

// URL takes the upstream's place in the agent's settings.
func (r *relay) URL() string { return "http://" + r.address.String() }

// Port is the loopback port that the agent dials.
func (r *relay) Port() int { return r.address.Port }

// Close cuts off the calls in progress, and returns once nothing more will be
// emitted. It may be called more than once.
func (r *relay) Close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.cancel()
	_ = r.server.Close()
	r.workers.Wait()
	r.transport.CloseIdleConnections()
}

func (r *relay) serve(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	if r.closed {
		r.mu.Unlock()
		panic(http.ErrAbortHandler)
	}
	r.workers.Add(1)
	r.mu.Unlock()
	defer r.workers.Done()

	// Otherwise the reply's first byte would close a request still being sent.
	_ = http.NewResponseController(w).EnableFullDuplex()
	w.Header()["Content-Type"] = nil // A reply that has none gets none guessed.
	r.proxy.ServeHTTP(w, request)
}

// narrowEncodings keeps the upstream from choosing a compression that the agent
// could read but the relay could not.
func narrowEncodings(header http.Header) {
	offers := header.Values("Accept-Encoding")
	if len(offers) == 0 {
		return
	}
	header.Set("Accept-Encoding", "identity")
	for offer := range strings.SplitSeq(strings.Join(offers, ","), ",") {
		if name, _, _ := strings.Cut(offer, ";"); strings.EqualFold(strings.TrimSpace(name), "gzip") {
			header.Set("Accept-Encoding", strings.TrimSpace(offer))
		}
	}
}

func (r *relay) watch(reply *http.Response) error {
	switch status := reply.StatusCode; {
	case status == http.StatusSwitchingProtocols:
		r.warnOnce("the agent has switched to a WebSocket")
	case status == http.StatusPaymentRequired:
		r.warn(outOfQuota)
	case status == http.StatusTooManyRequests:
		reply.Body = tap(reply.Body, func(body io.Reader) { r.warn(explainLimit(reply.Header, body, time.Now())) })
	// Fetching a stored response repeats its usage, but costs nothing.
	case status/100 == 2 && reply.Request.Method == http.MethodPost:
		reply.Body = tap(reply.Body, func(body io.Reader) { r.meter(reply, body) })
	}
	return nil
}

func (r *relay) meter(reply *http.Response, body io.Reader) {
	spend, err := readSpend(reply.Header, body)
	if spend != nil {
		r.sink.Emit(drivers.Main, spend)
	}
	switch {
	case !isModelCall(reply.Request.URL.Path) || reply.Request.Context().Err() != nil:
	case err != nil:
		r.warnOnce(err.Error())
	case spend == nil:
		r.warnOnce("a reply did not state its usage")
	}
}

func isModelCall(path string) bool {
	return strings.HasSuffix(path, "/chat/completions") || strings.HasSuffix(path, "/responses") || strings.HasSuffix(path, "/messages")
}

func (r *relay) unreachable(w http.ResponseWriter, request *http.Request, err error) {
	text := "the relay cannot reach its upstream: " + err.Error()
	if request.Context().Err() == nil {
		r.warn(text)
	}
	http.Error(w, text, http.StatusBadGateway)
}

func (r *relay) warn(text string) {
	r.sink.Emit(drivers.Main, &drivers.Notice{Warning: true, Text: text})
}

// warnOnce says why the figures may be too low. The same cause tends to hold for
// every call.
func (r *relay) warnOnce(cause string) {
	if _, repeated := r.warned.LoadOrStore(cause, true); !repeated {
		r.warn("the relay's token counts may be too low: " + cause)
	}
}
