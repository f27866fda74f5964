package runner

import (
	"cmp"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

// logLimit is how much stderr and stray output an attempt keeps, in bytes.
var logLimit = 64 << 20

const (
	// logPiece is the least that a piece counts for, which bounds their number too.
	logPiece = 64
	// tailSize is how much of stderr goes with a failure, in bytes.
	tailSize = 2000
)

// Wire implements [drivers.Sink].
func (a *attempt) Wire(direction drivers.Direction, line []byte) {
	if direction == drivers.ToAgent && a.hushed.Load() {
		line = []byte(redacted)
	}
	offset := a.r.journal.AppendWire(a.r.Now(), a.index, direction, line)
	if direction == drivers.FromAgent {
		a.lastWire.Store(offset)
	}
}

// Emit implements [drivers.Sink]. It is where the order of the protocol is enforced.
func (a *attempt) Emit(agentID string, body drivers.Body) {
	body = a.place.situated(body) // it reads files, so not under the lock
	a.r.mu.Lock()
	defer a.r.mu.Unlock()
	if a.attempt != a {
		return // the case is over, or another attempt's by now
	}
	record := journal.Record{At: a.r.Now(), Case: a.index, Agent: agentID, Wire: a.lastWire.Load(), Body: body}

	// These still count while the agent is being closed.
	switch b := body.(type) {
	case *drivers.Log:
		a.log(record, b)
		return
	case *drivers.Spend, *drivers.Totals:
		a.lastSign = record.At
		a.spend(record)
		return
	}
	if a.ending != nil {
		return
	}
	a.lastSign = record.At

	switch b := body.(type) {
	case *drivers.Alive:
	case *drivers.Ready:
		a.ready = true
		a.r.commit(record)
		a.steer()
	case *drivers.Prompt:
		if a.mustBeReady("asked for an answer") {
			a.ask(record, b)
		}
	case *drivers.Withdrawn:
		if p := a.open[b.ID]; p != nil {
			a.r.withdraw(p)
		}
	case *drivers.Done:
		if a.mustBeReady("said that it was done") {
			a.turnOver(b)
		}
	case *drivers.Failure:
		a.end(&journal.CaseEnded{Status: journal.Failed, Reason: b.Reason, Stderr: b.Stderr})
	case *drivers.ToolResult:
		// With the output in its result, memory need not go on holding it.
		b.Text = cmp.Or(b.Text, a.c.OutputOf(agentID, b.ID))
		a.r.commit(record)
	default:
		a.r.commit(record)
	}
}

func (a *attempt) mustBeReady(did string) bool {
	if !a.ready {
		a.end(failed("the agent %s before it was ready", did))
	}
	return a.ready
}

func (a *attempt) log(record journal.Record, log *drivers.Log) {
	if log.Stderr {
		record.Wire = 0
		a.stderr = append(append(a.stderr, '\n'), log.Text[max(len(log.Text)-tailSize, 0):]...)
		a.stderr = a.stderr[max(len(a.stderr)-tailSize, 0):]
	}
	if a.logged >= logLimit {
		return
	}
	a.r.commit(record)
	if a.logged += max(len(log.Text), logPiece); a.logged >= logLimit {
		a.r.warn(a.index, "the log has reached its limit of %d MiB, and the rest is dropped", logLimit>>20)
	}
}

// stderrTail returns the last of the agent's stderr, to explain a failure.
func (a *attempt) stderrTail() string {
	return strings.ToValidUTF8(strings.TrimSpace(string(a.stderr)), "")
}
