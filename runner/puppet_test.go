package runner_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fanloft/fanloft/drivers"
)

// A puppeteer is a driver whose agents do only what the test makes them do.
type puppeteer struct {
	// onStart, if set, is part of each launch.
	onStart func(context.Context, *puppet) error

	mu      sync.Mutex
	started []*puppet
}

func onStart(launch func(context.Context, *puppet) error) setting {
	return func(w *world) { w.puppets.onStart = launch }
}

func (*puppeteer) Describe() drivers.Description {
	return drivers.Description{Name: "puppet", Program: "sh", Env: []string{"PUPPET_*"}}
}

func (d *puppeteer) Start(ctx context.Context, spec drivers.Spec, sink drivers.Sink) (drivers.Session, error) {
	p := &puppet{spec: spec, sink: sink}
	if d.onStart != nil {
		if err := d.onStart(ctx, p); err != nil {
			return nil, err
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.started = append(d.started, p)
	return p, nil
}

func (d *puppeteer) all() []*puppet {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.started)
}

type puppet struct {
	spec drivers.Spec
	sink drivers.Sink
	// onCall, if set, sees each call of the runner's and decides its result.
	onCall func(call string) error
	closed atomic.Bool

	mu    sync.Mutex
	calls []string
}

func (p *puppet) called(words ...string) error {
	call := strings.Join(strings.Fields(strings.Join(words, " ")), " ")
	p.sink.Wire(drivers.ToAgent, []byte(call))
	p.mu.Lock()
	p.calls = append(p.calls, call)
	p.mu.Unlock()
	if p.onCall != nil {
		return p.onCall(call)
	}
	return nil
}

func (p *puppet) Answer(id string, a drivers.Answer) error {
	return p.called(id, string(a.Outcome), a.Reason, a.Command, strings.Join(slices.Concat(a.Replies...), "+"), string(a.Payload))
}

func (p *puppet) Send(text string) error    { return p.called("send", text) }
func (p *puppet) Interrupt() error          { return p.called("interrupt") }
func (p *puppet) StopAgent(id string) error { return p.called("stop", id) }

func (p *puppet) Close() {
	p.closed.Store(true)
	if p.onCall != nil {
		_ = p.onCall("close")
	}
}

// An actor is a puppet in a story.
type actor struct {
	*puppet
	w *world
}

// agent returns the newest session of a case, which is its persona's while one thinks.
func (w *world) agent(id string) actor {
	w.t.Helper()
	for _, p := range slices.Backward(w.puppets.all()) {
		if p.spec.CaseID == id {
			return actor{p, w}
		}
	}
	w.t.Fatalf("%s has not started", id)
	return actor{}
}

// ready has the agent of a case end its handshake.
func (w *world) ready(id string, can ...drivers.Capabilities) actor {
	w.t.Helper()
	return w.agent(id).emit(&drivers.Identity{Session: "session-" + id}, &drivers.Ready{Capabilities: append(can, drivers.Capabilities{})[0]})
}

func (a actor) emit(bodies ...drivers.Body) actor { return a.as(drivers.Main, bodies...) }

func (a actor) as(agentID string, bodies ...drivers.Body) actor {
	for _, body := range bodies {
		a.sink.Emit(agentID, body)
		a.w.settle()
	}
	return a
}

// heard checks the runner's calls since the last time.
func (a actor) heard(want ...string) actor {
	a.w.t.Helper()
	a.mu.Lock()
	calls := a.calls
	a.calls = nil
	a.mu.Unlock()
	equal(a.w.t, fmt.Sprintf("%q", calls), fmt.Sprintf("%q", want))
	return a
}

var (
	done  = &drivers.Done{}
	crash = &drivers.Failure{Reason: "it crashed"}
	yes   = drivers.Answer{Outcome: drivers.Approved}
	no    = drivers.Answer{Outcome: drivers.Denied}
)

func say(text string) *drivers.Message { return &drivers.Message{Text: text} }

func spend(tokens int64) *drivers.Spend { return &drivers.Spend{Usage: drivers.Usage{Input: tokens}} }

func wantsToRun(id, command string) *drivers.Prompt {
	call := &drivers.ToolCall{Name: "Bash", Action: drivers.Action{Kind: drivers.Run, Command: command}}
	return &drivers.Prompt{ID: id, Type: drivers.Approve, Call: call, Editable: true}
}

func question(id string) *drivers.Prompt {
	return &drivers.Prompt{ID: id, Type: drivers.Ask, Questions: []drivers.Question{{Text: "Which colour?"}}}
}

func reply(text string) drivers.Answer {
	return drivers.Answer{Outcome: drivers.Answered, Replies: [][]string{{text}}}
}
