// Package subprocess drives any program that speaks lux-jsonl, the line
// protocol that docs/protocol.md describes.
package subprocess

import (
	"cmp"
	"context"
	"sync"

	"github.com/fanloft/fanloft/drivers"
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
	conn.OnClipped = s.handleClipped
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

// handleClipped denies an interrupt, and translates any other line as usual.
func (s *session) handleClipped(line []byte) {
	var e envelope
	if e.read(line) && e.typ.text() == "interrupt" && e.id.isString() {
		if prompt, err := promptOf(&e); err == nil {
			prompt.ID = e.id.text()
			s.conn.Send(replyTo(prompt, drivers.Answer{Outcome: drivers.Denied, Reason: stdio.TooLarge}))
			return
		}
	}
	s.handle(line)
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
