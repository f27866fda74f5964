// Package subprocess drives any program that speaks lux-jsonl, the line
// protocol that docs/protocol.md describes.
package subprocess

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
)

// Driver is the driver for lux-jsonl programs.
type Driver struct{}

var capabilities = drivers.Capabilities{
	DenyReason: true, EditCommand: true,
	Approvals: true, Questions: true, Subagents: true, Usage: true, Cost: true,
}

// Describe implements [drivers.Driver].
func (Driver) Describe() drivers.Description {
	return drivers.Description{Name: "subprocess", Title: "any lux-jsonl program", Capabilities: capabilities}
}

// Start implements [drivers.Driver].
func (d Driver) Start(ctx context.Context, spec drivers.Spec, sink drivers.Sink) (drivers.Session, error) {
	command := stdio.Command(d.Describe(), spec)
	command.Env = append(command.Env,
		"LUX_PROMPT="+spec.Prompt,
		"LUX_CASE_ID="+spec.CaseID,
		"LUX_RUN_DIR="+spec.RunDir,
		"LUX_ARTIFACTS_DIR="+spec.ArtifactsDir,
		"LUX_FIXTURE_VALUES="+cmp.Or(string(spec.Fixtures), "[]"),
	)
	if spec.Model != "" {
		command.Env = append(command.Env, "FANLOFT_MODEL="+spec.Model)
	}
	conn, err := stdio.Start(ctx, d.Describe(), spec.Host, command, sink)
	if err != nil {
		return nil, err
	}
	s := &session{conn: conn, translator: NewTranslator(sink)}
	conn.Serve(s.handle, s.exited)
	return s, nil
}

type session struct {
	conn *stdio.Conn

	mu         sync.Mutex
	translator *Translator
}

func (s *session) handle(line []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.translator.Line(line)
}

func (s *session) exited(_ drivers.Exit, failure *drivers.Failure) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.translator.ended {
		s.translator.sink.Emit(drivers.Main, failure)
	}
}

func (s *session) Answer(id string, answer drivers.Answer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if prompt := s.translator.take(id); prompt != nil {
		s.conn.Send(replyTo(prompt, answer))
	}
	return nil
}

func (s *session) Send(string) error      { return drivers.ErrUnsupported }
func (s *session) Interrupt() error       { return drivers.ErrUnsupported }
func (s *session) StopAgent(string) error { return drivers.ErrUnsupported }
func (s *session) Close()                 { s.conn.Close(0) }

// A Translator turns an agent's lines into events. It stands apart from the
// process so that it can also read the logs that lux keeps.
type Translator struct {
	sink  drivers.Sink
	tree  tree
	ready bool
	ended bool
	// open is a list for each id, since nothing stops an agent from reusing one.
	open    map[string][]*drivers.Prompt
	scratch progress
}

// NewTranslator returns a translator that emits to sink.
func NewTranslator(sink drivers.Sink) *Translator {
	return &Translator{sink: sink, tree: newTree(sink), open: map[string][]*drivers.Prompt{}}
}

// envelope holds the top-level fields of every type of line.
type envelope struct {
	Type    string       `json:"type"`
	ID      drivers.JSON `json:"id"`
	Kind    string       `json:"kind"`
	TS      drivers.JSON `json:"ts"`
	Agent   drivers.JSON `json:"agent"`
	Payload drivers.JSON `json:"payload"`

	AgentID      *string `json:"agentId"`
	AgentVersion string  `json:"agentVersion"`
	Model        string  `json:"model"`

	Question *string      `json:"question"`
	Request  *string      `json:"request"`
	Context  drivers.JSON `json:"context"`

	Reason  *string      `json:"reason"`
	Summary drivers.JSON `json:"summary"`
}

var errNotProtocol = errors.New("not protocol")

// Line translates one line. What is not protocol goes to the log, and what is
// off-schema does too, with the reason.
func (t *Translator) Line(line []byte) {
	if t.ended || t.commonProgress(line) {
		return
	}
	switch err := t.translate(line); {
	case errors.Is(err, errNotProtocol):
		t.sink.Emit(drivers.Main, &drivers.Log{Text: string(line)})
	case err != nil:
		t.sink.Emit(drivers.Main, &drivers.Log{Text: fmt.Sprintf("ignored (%v): %s", err, line)})
	}
}

func (t *Translator) translate(line []byte) error {
	var e envelope
	if err := jsonx.Decode(line, &e); err != nil {
		if e.Type == "" {
			return errNotProtocol
		}
		return errors.New(jsonx.Explain(err))
	}
	switch e.Type {
	case "":
		return errNotProtocol
	case "ready":
		return t.becomeReady(&e)
	case "progress":
		return t.otherProgress(&e)
	case "interrupt":
		return t.interrupt(&e, line)
	case "withdraw":
		return t.withdraw(&e)
	case "done":
		t.end(&e, &drivers.Done{})
	case "error":
		if e.Reason == nil {
			return errors.New("an error needs a reason")
		}
		t.end(&e, &drivers.Failure{Reason: *e.Reason})
	default:
		return fmt.Errorf("unknown type %q", e.Type)
	}
	return nil
}

func (t *Translator) becomeReady(e *envelope) error {
	if e.AgentID == nil {
		return errors.New("ready needs an agentId")
	}
	if !t.ready {
		t.ready = true
		t.sink.Emit(drivers.Main, &drivers.Identity{Name: *e.AgentID, Version: e.AgentVersion, Model: e.Model})
		t.sink.Emit(drivers.Main, &drivers.Ready{Capabilities: capabilities})
	}
	return nil
}

func (t *Translator) end(e *envelope, body drivers.Body) {
	t.ended = true
	if totals := totalsOf(e.Summary); totals != nil {
		t.sink.Emit(drivers.Main, totals)
	}
	t.sink.Emit(drivers.Main, body)
}
