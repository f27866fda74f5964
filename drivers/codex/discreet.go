package codex

import (
	"sync/atomic"

	"github.com/fanloft/fanloft/drivers"
)

// A discreetSink keeps secrets out of the record of the wire: the answer to a
// secret question, and Codex's settings, which can hold keys for MCP servers.
type discreetSink struct {
	drivers.Sink
	hideIncoming, hideOutgoing atomic.Bool
}

func (d *discreetSink) Wire(direction drivers.Direction, line []byte) {
	hide := &d.hideIncoming
	if direction == drivers.ToAgent {
		hide = &d.hideOutgoing
	}
	if hide.Load() {
		line = []byte(`{"withheld":"it may hold a secret"}`)
	}
	d.Sink.Wire(direction, line)
}
