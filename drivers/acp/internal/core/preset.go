// Package core translates the standard Agent Client Protocol. A [Dialect] adds
// what one agent does its own way, through the exported parts of a [Session].
//
// No answer grants more than the one call, every request gets a reply, and Done
// is emitted only when the whole tree has finished its work.
package core

import (
	"context"
	"errors"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
)

// A Preset is the driver of one agent.
type Preset struct {
	About drivers.Description
	// Dialect builds the agent's dialect on top of the standard.
	Dialect func(Standard) Dialect
	// Reopen, followed by a session's id, are the arguments that open it in
	// the agent's own interface. That is the agent's program, or ReopenWith.
	Reopen     []string
	ReopenWith string
	// Recognize, if set, returns the preset of an agent that has given its name.
	Recognize func(agentName string) (Preset, bool)
}

// Describe implements [drivers.Driver]. Any agent may offer settings to change.
func (p Preset) Describe() drivers.Description {
	can := &p.About.Capabilities
	can.SetMode, can.SetModel, can.SetEffort = true, true, len(p.About.Efforts) > 0
	return p.About
}

// Start implements [drivers.Driver].
func (p Preset) Start(ctx context.Context, spec drivers.Spec, sink drivers.Sink) (drivers.Session, error) {
	s := NewSession(p, spec, sink)
	command, err := s.Dialect.Command()
	if err != nil {
		return nil, err
	}
	if command.Program == "" {
		return nil, errors.New("the acp driver needs `command`: the program that speaks ACP")
	}
	conn, err := stdio.Start(ctx, p.About, spec.Host, command, s.Sink)
	if err != nil {
		return nil, err
	}
	s.conn, s.Peer.Conn = conn, conn
	s.Initialize()
	conn.OnClipped = s.HandleClipped
	conn.Serve(s.Handle, s.exited)
	return s, nil
}
