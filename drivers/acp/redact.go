package acp

import (
	"bytes"

	"github.com/fanloft/fanloft/drivers"
)

// A redactor keeps a secret of the driver's own out of the wire log and the
// case's log. The agent's commands inherit it, so any of them may print it.
type redactor struct {
	drivers.Sink
	// secret is set, if at all, before the agent starts.
	secret []byte
}

func (r *redactor) redact(line []byte) []byte {
	if len(r.secret) == 0 || !bytes.Contains(line, r.secret) {
		return line
	}
	return bytes.ReplaceAll(line, r.secret, []byte("REDACTED"))
}

func (r *redactor) Wire(direction drivers.Direction, line []byte) {
	r.Sink.Wire(direction, r.redact(line))
}

// Emit sees to what comes from stderr. Other events come of redacted lines.
func (r *redactor) Emit(agentID string, body drivers.Body) {
	switch body := body.(type) {
	case *drivers.Log:
		body.Text = string(r.redact([]byte(body.Text)))
	case *drivers.Failure:
		body.Stderr = string(r.redact([]byte(body.Stderr)))
	}
	r.Sink.Emit(agentID, body)
}
