package e2btest

import (
	"cmp"
	"encoding/binary"
	"io"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/go-json-experiment/json"

	"github.com/fanloft/fanloft/drivers/internal/proctree"
)

// envd plays the proxy in front of a sandbox's daemon.
func (s *Server) envd(handle func(http.ResponseWriter, *http.Request, *sandbox)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Api-Key") != "" {
			s.t.Error("the API key was sent to a sandbox")
		}
		s.mu.Lock()
		box := s.sandboxes[r.Header.Get("E2b-Sandbox-Id")]
		s.mu.Unlock()
		switch {
		case box == nil:
			refuse(w, http.StatusBadGateway, "The sandbox was not found")
		case r.Header.Get("E2b-Sandbox-Port") != "49983" || s.spend(&s.options.Unready):
			refuse(w, http.StatusBadGateway, "The sandbox is running but port is not open")
		case r.Header.Get("X-Access-Token") != box.token:
			http.Error(w, "wrong access token", http.StatusUnauthorized)
		case r.Header.Get("Connect-Protocol-Version") != "1":
			reply(w, http.StatusBadRequest, fault[string]{"invalid_argument", "no protocol version"})
		default:
			handle(w, r, box)
		}
	}
}

type process struct {
	cmd   *exec.Cmd
	stdin io.WriteCloser
}

type startRequest struct {
	Process struct {
		Cmd  string            `json:"cmd"`
		Args []string          `json:"args"`
		Envs map[string]string `json:"envs"`
		Cwd  string            `json:"cwd"`
	} `json:"process"`
	Stdin *bool `json:"stdin"`
}

// The members of a stream's events.
type (
	started struct {
		PID int `json:"pid"`
	}
	ended struct {
		ExitCode int    `json:"exitCode,omitzero"`
		Exited   bool   `json:"exited,omitzero"`
		Status   string `json:"status"`
	}
)

func (s *Server) start(w http.ResponseWriter, r *http.Request, box *sandbox) {
	var request startRequest
	body, _ := io.ReadAll(r.Body)
	if r.Header.Get("Content-Type") != "application/connect+json" || len(body) < 5 ||
		int(binary.BigEndian.Uint32(body[1:])) != len(body)-5 || json.Unmarshal(body[5:], &request) != nil {
		http.Error(w, "not one frame of JSON", http.StatusUnsupportedMediaType)
		return
	}
	w.Header().Set("Content-Type", "application/connect+json")
	out := &stream{w: w}
	defer out.detach()
	done, err := s.launch(request, box, out)
	if err != nil {
		out.frame(2, map[string]fault[string]{"error": {"invalid_argument", err.Error()}})
		return
	}
	select {
	case end := <-done:
		select {
		case <-box.ended:
		default:
			out.event("end", end)
			out.frame(2, struct{}{})
		}
	case <-box.ended:
	case <-r.Context().Done():
	}
}

func (s *Server) launch(request startRequest, box *sandbox, out *stream) (<-chan ended, error) {
	cmd := exec.Command(request.Process.Cmd, request.Process.Args...)
	cmd.Dir = cmp.Or(request.Process.Cwd, box.home)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + box.home, "TEMPLATE=" + box.template, box.mark}
	for name, value := range request.Process.Envs {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	announced := make(chan struct{})
	defer close(announced)
	cmd.Stdout, cmd.Stderr = output{out, "stdout", announced}, output{out, "stderr", announced}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	if request.Stdin != nil && !*request.Stdin {
		stdin.Close()
	}
	pid := cmd.Process.Pid
	proctree.Brand(pid, box.tag)
	s.mu.Lock()
	box.processes[pid] = &process{cmd, stdin}
	s.mu.Unlock()
	out.event("start", started{pid})

	done := make(chan ended, 1)
	go func() {
		_ = cmd.Wait()
		s.mu.Lock()
		delete(box.processes, pid)
		s.mu.Unlock()
		done <- ended{cmd.ProcessState.ExitCode(), cmd.ProcessState.Exited(), cmd.ProcessState.String()}
	}()
	return done, nil
}

func (s *Server) unary(w http.ResponseWriter, r *http.Request, box *sandbox) {
	var request struct {
		Process started `json:"process"`
		Input   struct {
			Stdin []byte `json:"stdin"`
		} `json:"input"`
		Signal string `json:"signal"`
	}
	if r.Header.Get("Content-Type") != "application/json" || json.UnmarshalRead(r.Body, &request, json.RejectUnknownMembers(true)) != nil {
		reply(w, http.StatusBadRequest, fault[string]{"invalid_argument", "malformed body"})
		return
	}
	s.mu.Lock()
	p := box.processes[request.Process.PID]
	s.mu.Unlock()
	signal, known := map[string]os.Signal{"SIGNAL_SIGTERM": syscall.SIGTERM, "SIGNAL_SIGKILL": syscall.SIGKILL}[request.Signal]
	var err error
	switch method := r.PathValue("method"); {
	case p == nil:
		reply(w, http.StatusNotFound, fault[string]{"not_found", "no such process"})
		return
	case method == "SendInput":
		_, err = p.stdin.Write(request.Input.Stdin)
	case method == "CloseStdin":
		p.stdin.Close()
	case method == "SendSignal" && known:
		err = p.cmd.Process.Signal(signal)
	default:
		reply(w, http.StatusNotImplemented, fault[string]{"unimplemented", method})
		return
	}
	if err != nil {
		reply(w, http.StatusInternalServerError, fault[string]{"internal", err.Error()})
		return
	}
	reply(w, http.StatusOK, struct{}{})
}

// A stream writes frames while a client is attached, and then discards them.
type stream struct {
	mu sync.Mutex
	w  http.ResponseWriter
}

func (s *stream) detach() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.w = nil
}

func (s *stream) event(kind string, member any) {
	s.frame(0, map[string]map[string]any{"event": {kind: member}})
}

func (s *stream) frame(flag byte, message any) {
	data, _ := json.Marshal(message)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.w != nil {
		_, _ = s.w.Write(append(binary.BigEndian.AppendUint32([]byte{flag}, uint32(len(data))), data...))
		_ = http.NewResponseController(s.w).Flush()
	}
}

type output struct {
	stream    *stream
	name      string
	announced <-chan struct{}
}

func (o output) Write(data []byte) (int, error) {
	<-o.announced
	o.stream.event("data", map[string][]byte{o.name: data})
	return len(data), nil
}
