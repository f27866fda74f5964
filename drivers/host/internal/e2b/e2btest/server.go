// Package e2btest is a stand-in for E2B on loopback. Its sandboxes are folders,
// and their processes really run, on this machine and with no isolation.
//
// Like the service, it cleans up nothing until a sandbox ends: a signal reaches
// one process, and a process outlives its stream.
package e2btest

import (
	"crypto/rand"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/drivers/internal/proctree"
)

// Key is the API key that a Server accepts.
const Key = "e2b_0123456789abcdef0123456789abcdef01234567"

// Options make a Server difficult.
type Options struct {
	// Throttle is how many creations get a 429 first.
	Throttle int
	// Unready is how many calls to a daemon find its port closed first.
	Unready int
	// Legacy leaves out the v2 paths.
	Legacy bool
	// Envd is the version that daemons claim, if not a current one.
	Envd string
}

// A Server is both the control plane and every sandbox's daemon.
type Server struct {
	URL string

	t     testing.TB
	http  *httptest.Server
	table *proctree.Table
	homes string

	mu        sync.Mutex
	options   Options
	sandboxes map[string]*sandbox
}

type sandbox struct {
	id, template, token, home string

	tag       proctree.Tag
	mark      string
	expires   time.Time
	expiry    *time.Timer
	ended     chan struct{}
	processes map[int]*process
}

// New starts a Server for the length of a test, and points the E2B variables
// of the environment at it.
func New(t testing.TB, options Options) *Server {
	homes, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{t: t, table: proctree.NewTable(), homes: homes, options: options, sandboxes: map[string]*sandbox{}}
	mux := http.NewServeMux()
	for _, version := range []string{"", "/v2"} {
		mux.Handle("POST "+version+"/sandboxes", s.control(s.create))
		mux.Handle("POST "+version+"/sandboxes/{id}/connect", s.control(s.connect))
		if options.Legacy {
			break
		}
	}
	mux.Handle("DELETE /sandboxes/{id}", s.control(s.delete))
	mux.Handle("POST /process.Process/Start", s.envd(s.start))
	mux.Handle("POST /process.Process/{method}", s.envd(s.unary))
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL
	t.Cleanup(func() {
		for _, id := range s.Sandboxes() {
			s.Kill(id)
		}
		s.http.Close()
	})
	for name, value := range map[string]string{"API_URL": s.URL, "SANDBOX_URL": s.URL, "API_KEY": Key, "DOMAIN": "", "TEMPLATE": ""} {
		t.Setenv("E2B_"+name, value)
	}
	return s
}

// Sandboxes returns the ids of those that live.
func (s *Server) Sandboxes() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.sandboxes))
}

// Home returns a sandbox's working folder.
func (s *Server) Home(id string) string { return filepath.Join(s.homes, id) }

// Expiry returns when a sandbox will be killed, or zero if it has been.
func (s *Server) Expiry(id string) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if box := s.sandboxes[id]; box != nil {
		return box.expires
	}
	return time.Time{}
}

// Drop breaks every connection, and leaves the sandboxes running. The next call
// to a daemon fails too, as one does that is sent before the break is noticed.
func (s *Server) Drop() {
	s.mu.Lock()
	s.options.Unready = 1
	s.mu.Unlock()
	s.http.CloseClientConnections()
}

// Kill ends a sandbox and all that runs in it, and reports whether it lived.
func (s *Server) Kill(id string) bool {
	s.mu.Lock()
	box := s.sandboxes[id]
	delete(s.sandboxes, id)
	s.mu.Unlock()
	if box != nil {
		box.expiry.Stop()
		close(box.ended)
		s.table.Kill(func(p proctree.Process) bool { return p.Tag == box.tag })
		_ = os.RemoveAll(box.home)
	}
	return box != nil
}

// spend counts down one of the options, and reports whether any was left.
func (s *Server) spend(counter *int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	*counter--
	return *counter >= 0
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, body)
}

// A fault has a number for its code from the control plane and the proxy, and
// a name from the daemon.
type fault[Code int | string] struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, fault[int]{status, message})
}

func newID() string { return strings.ToLower(rand.Text()[:20]) }
