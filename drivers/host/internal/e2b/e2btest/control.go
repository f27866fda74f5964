package e2btest

import (
	"cmp"
	"net/http"
	"os"
	"time"

	"github.com/go-json-experiment/json"
)

// templates are those that a Server has.
var templates = map[string]bool{"base": true, "agents": true}

type lifeRequest struct {
	Template string `json:"templateID"`
	Timeout  int    `json:"timeout"`
}

func (l lifeRequest) life() time.Duration { return time.Duration(cmp.Or(l.Timeout, 300)) * time.Second }

func (s *Server) control(handle func(http.ResponseWriter, *http.Request, lifeRequest)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body lifeRequest
		switch {
		case r.Header.Get("X-Api-Key") != Key:
			refuse(w, http.StatusUnauthorized, "Invalid API key")
		case r.Method == http.MethodPost && json.UnmarshalRead(r.Body, &body) != nil:
			refuse(w, http.StatusBadRequest, "malformed body")
		default:
			handle(w, r, body)
		}
	}
}

func (s *Server) create(w http.ResponseWriter, _ *http.Request, body lifeRequest) {
	if s.spend(&s.options.Throttle) {
		refuse(w, http.StatusTooManyRequests, "too many sandboxes at once")
		return
	}
	if !templates[body.Template] {
		refuse(w, http.StatusNotFound, "template '"+body.Template+"' not found")
		return
	}
	box := &sandbox{id: newID(), template: body.Template, token: newID(), ended: make(chan struct{}), processes: map[int]*process{}}
	box.home = s.Home(box.id)
	box.tag, box.mark = s.table.NewTag()
	if err := os.Mkdir(box.home, 0o700); err != nil {
		refuse(w, http.StatusInternalServerError, err.Error())
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	box.expires, box.expiry = time.Now().Add(body.life()), time.AfterFunc(body.life(), func() { s.Kill(box.id) })
	s.sandboxes[box.id] = box
	s.describe(w, http.StatusCreated, box)
}

func (s *Server) connect(w http.ResponseWriter, r *http.Request, body lifeRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	box := s.sandboxes[r.PathValue("id")]
	if box == nil {
		refuse(w, http.StatusNotFound, "no such sandbox")
		return
	}
	if expires := time.Now().Add(body.life()); expires.After(box.expires) {
		box.expires = expires
		box.expiry.Reset(body.life())
	}
	s.describe(w, http.StatusOK, box)
}

func (s *Server) delete(w http.ResponseWriter, r *http.Request, _ lifeRequest) {
	if s.Kill(r.PathValue("id")) {
		w.WriteHeader(http.StatusNoContent)
	} else {
		refuse(w, http.StatusNotFound, "no such sandbox")
	}
}

func (s *Server) describe(w http.ResponseWriter, status int, box *sandbox) {
	reply(w, status, struct {
		ID       string  `json:"sandboxID"`
		Template string  `json:"templateID"`
		Version  string  `json:"envdVersion"`
		Token    string  `json:"envdAccessToken"`
		Domain   *string `json:"domain"`
	}{box.id, box.template, cmp.Or(s.options.Envd, "0.6.13"), box.token, nil})
}
