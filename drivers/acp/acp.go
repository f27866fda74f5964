// Package acp drives agents that speak the Agent Client Protocol.
//
// One core translates the standard, and a dialect per agent adds what that
// agent reports its own way: subagents, usage and questions. No answer grants
// more than the one call, every request gets a reply, and Done is emitted only
// when the whole tree has finished its work. The driver offers agents neither
// files nor terminals, so it runs on any host.
package acp

import (
	"context"
	"errors"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/stdio"
)

// Drivers returns a preset for each known agent, and last the generic driver.
func Drivers() []drivers.Driver {
	return []drivers.Driver{
		grokPreset, openCodePreset, copilotPreset, geminiPreset, qwenPreset,
		cursorPreset, fxPreset, dshPreset, claudePreset, codexPreset, genericPreset,
	}
}

// A preset is the driver of one agent.
type preset struct {
	about drivers.Description
	// dialect builds the agent's dialect on top of the standard.
	dialect func(standard) dialect
	// reopen, followed by a session's id, are the arguments that open it in
	// the agent's own interface. That is the agent's program, or reopenWith.
	reopen     []string
	reopenWith string
	// recognize, if set, returns the preset of an agent that has given its name.
	recognize func(agentName string) (preset, bool)
}

// Describe implements [drivers.Driver]. Any agent may offer settings to change.
func (p preset) Describe() drivers.Description {
	can := &p.about.Capabilities
	can.SetMode, can.SetModel, can.SetEffort = true, true, len(p.about.Efforts) > 0
	return p.about
}

// Start implements [drivers.Driver].
func (p preset) Start(ctx context.Context, spec drivers.Spec, sink drivers.Sink) (drivers.Session, error) {
	s := newSession(p, spec, sink)
	command, err := s.dialect.command()
	if err != nil {
		return nil, err
	}
	if command.Program == "" {
		return nil, errors.New("the acp driver needs `command`: the program that speaks ACP")
	}
	conn, err := stdio.Start(ctx, p.about, spec.Host, command, s.sink)
	if err != nil {
		return nil, err
	}
	s.conn, s.peer.Conn = conn, conn
	s.initialize()
	conn.OnClipped = s.handleClipped
	conn.Serve(s.handle, s.exited)
	return s, nil
}

// anyEffort suits agents whose efforts depend on the model. The handshake
// holds the value against the agent's own list.
var anyEffort = []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"}
