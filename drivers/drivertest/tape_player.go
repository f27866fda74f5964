package drivertest

import (
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fanloft/fanloft/drivers"
)

func (tape Tape) play(t testing.TB, subject Subject, script Script) *Run {
	t.Helper()
	text, err := os.ReadFile(tape.Path)
	must(t, err)
	host := &player{t: t, fresh: map[string]string{}}
	seen := map[string]bool{}
	for line := range strings.Lines(string(text)) {
		line = strings.TrimRight(line, "\r\n")
		if line == tapeStart {
			host.takes = append(host.takes, nil)
			continue
		} else if len(host.takes) == 0 {
			t.Fatalf("%s does not begin with %q", tape.Path, tapeStart)
		}
		host.takes[len(host.takes)-1] = append(host.takes[len(host.takes)-1], line)
		for _, id := range uuidPattern.FindAllString(line, -1) {
			if !seen[id] && strings.HasPrefix(line, tapeToAgent) {
				host.fresh[id] = id
			}
			seen[id] = true
		}
	}

	r := newRun(t, host, script)
	r.Spec.Dir, r.Spec.RunDir, r.Spec.ArtifactsDir = tapeDir, tapeRunDir, tapeArtifacts
	if subject.Agent.Play != nil {
		r.Spec.Config = subject.Agent.Play(script)
	} else {
		r.Spec.Config, _ = subject.Agent.Configure(tapeURL, tapeHome)
	}
	return r.launch(subject)
}

var uuidPattern = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// A player is a host whose processes are the takes of a tape, in order.
type player struct {
	t testing.TB

	mu    sync.Mutex
	takes [][]string
	// fresh maps each UUID that the driver made up then to the one it has now.
	fresh map[string]string
}

func (h *player) Start(context.Context, drivers.Command) (drivers.Process, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.takes) == 0 {
		return nil, errors.New("the tape has no more processes")
	}
	p := &playback{player: h, lines: h.takes[0], exited: make(chan struct{})}
	h.takes = h.takes[1:]
	p.happened, p.changed = make([]bool, len(p.lines)), sync.NewCond(&h.mu)
	stdout, w := io.Pipe()
	p.stdout = stdout
	go func() {
		defer close(p.exited)
		defer w.Close()
		p.exit = p.run(w)
	}()
	return p, nil
}

// same reports whether the driver's line is the recorded one but for UUIDs of
// its own making, and if so learns them.
func (h *player) same(recorded, line string) bool {
	if uuidPattern.ReplaceAllString(recorded, "UUID") != uuidPattern.ReplaceAllString(line, "UUID") {
		return false
	}
	then, now := uuidPattern.FindAllString(recorded, -1), uuidPattern.FindAllString(line, -1)
	if !slices.EqualFunc(then, now, func(a, b string) bool { return a == b || h.fresh[a] != "" }) {
		return false
	}
	for i, id := range then {
		if id != now[i] {
			h.fresh[id] = now[i]
		}
	}
	return true
}

// A playback says each of the agent's lines once the driver has done all that
// came before it. The driver may be ahead of the tape, as it may have been ahead
// of the agent.
type playback struct {
	*player
	lines  []string
	stdout io.Reader
	input  lineBuffer
	exited chan struct{}
	exit   drivers.Exit

	changed         *sync.Cond
	happened        []bool
	closed, stopped bool
}

func (p *playback) run(stdout io.Writer) drivers.Exit {
	for i, line := range p.lines {
		if message, ok := strings.CutPrefix(line, tapeFromAgent); ok {
			_, _ = io.WriteString(stdout, p.refresh(message)+"\n") // The pipe's reader never closes.
		} else if code, ok := strings.CutPrefix(line, tapeExit); ok {
			n, _ := strconv.Atoi(code)
			return drivers.Exit{Code: n}
		} else if !p.await(i) {
			break
		}
	}
	return drivers.Exit{Code: -1, Signal: "SIGTERM"}
}

func (p *playback) refresh(message string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return uuidPattern.ReplaceAllStringFunc(message, func(id string) string {
		if now, ok := p.fresh[id]; ok {
			return now
		}
		return id
	})
}

// await reports whether the driver did its part of line i.
func (p *playback) await(i int) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for !p.happened[i] && !p.closed && !p.stopped {
		p.changed.Wait()
	}
	if !p.happened[i] && strings.HasPrefix(p.lines[i], tapeToAgent) {
		p.t.Errorf("the driver never wrote this line of the tape:\n%s", p.lines[i])
	}
	return p.happened[i] || p.closed && p.lines[i] == tapeClose
}

func (p *playback) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.changed.Broadcast()
	for _, line := range p.input.add(data) {
		if !p.markWritten(tapeToAgent + line) {
			p.t.Errorf("the driver wrote a line that is not on the tape; if it should, record again:\n%s", tapeToAgent+line)
			p.stopped = true
		}
	}
	return len(data), nil
}

func (p *playback) markWritten(line string) bool {
	for i, recorded := range p.lines {
		if !p.happened[i] && strings.HasPrefix(recorded, tapeToAgent) && p.same(recorded, line) {
			p.happened[i] = true
			return true
		}
	}
	return false
}

func (p *playback) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.changed.Broadcast()
	return nil
}

func (p *playback) Stdin() io.WriteCloser { return p }
func (p *playback) Stdout() io.Reader     { return p.stdout }
func (p *playback) Stderr() io.Reader     { return strings.NewReader("") }

func (p *playback) Wait() drivers.Exit {
	<-p.exited
	return p.exit
}

// Stop spends the grace on waiting for the end of input, so that lines which
// the driver has already queued are not taken for missing.
func (p *playback) Stop(grace time.Duration) {
	select {
	case <-p.exited:
	case <-time.After(grace):
	}
	p.mu.Lock()
	p.stopped = true
	p.changed.Broadcast()
	p.mu.Unlock()
	<-p.exited
}
