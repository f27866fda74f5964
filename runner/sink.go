package runner

import (
	"fmt"
	"strings"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/redact"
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

// A sink is an attempt as its driver sees it. It keeps a secret answer out of the wire log.
type sink struct {
	redact.Sink
	attempt *attempt
}

// EmitQuoted implements [drivers.QuotedSink].
func (s *sink) EmitQuoted(agentID string, body drivers.Body, text drivers.JSON) {
	s.attempt.emit(agentID, body, text)
}

// Wire implements [drivers.Sink].
func (a *attempt) Wire(direction drivers.Direction, line []byte) {
	offset := a.r.journal.AppendWire(a.r.now(), a.index, direction, line)
	if direction == drivers.FromAgent {
		a.lastWire.Store(offset)
	}
}

// Emit implements [drivers.Sink].
func (a *attempt) Emit(agentID string, body drivers.Body) { a.emit(agentID, body, nil) }

// emit is where the order of the protocol is enforced.
func (a *attempt) emit(agentID string, body drivers.Body, text drivers.JSON) {
	body = a.exec.withEditContext(body) // it reads files, so not under the lock
	record := journal.Record{Case: a.index, Agent: agentID, Body: body, Quoted: text}
	record.Prepare()
	a.r.journal.Throttle()
	a.r.mu.Lock()
	defer a.r.mu.Unlock()
	if a.attempt != a {
		return // the case is over, or another attempt's by now
	}
	uptime := a.r.uptime()
	record.At, record.Wire = a.r.timeAt(uptime), a.lastWire.Load()

	// These still count while the agent is being closed.
	switch b := body.(type) {
	case *drivers.Log:
		a.log(record, b)
		return
	case *drivers.Spend, *drivers.Totals:
		a.lastActive = uptime
		a.spend(record)
		return
	}
	if a.ending != nil {
		return
	}
	a.lastActive = uptime

	if a.idle && agentID == drivers.Main && isWork(body) {
		a.startTurn() // the agent has begun one by itself
	}
	switch b := body.(type) {
	case *drivers.Alive:
	case *drivers.Ready:
		a.ready = true
		a.r.commit(record)
		a.steer()
	case *drivers.Prompt:
		switch {
		case !a.mustBeReady("asked for an answer"):
		case b.EndOfTurn && len(b.Questions) > 0 && a.r.state.Conversation && len(a.c.QueuedMessages) == 0:
			a.awaitReply(b)
		default:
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
		if b.Text == "" && record.Quoted == nil {
			b.Text = a.c.OutputOf(agentID, b.ID)
		}
		a.r.commit(record)
	case *drivers.ToolCall:
		if a.r.commit(record); b.Unasked {
			a.flagIfDenied(record, b)
		}
	default:
		a.r.commit(record)
	}
}

func isWork(body drivers.Body) bool {
	switch body.(type) {
	case *drivers.Message, *drivers.ToolCall:
		return true
	}
	return false
}

// flagIfDenied warns of a call that was not asked about, and that a rule would have denied.
func (a *attempt) flagIfDenied(record journal.Record, call *drivers.ToolCall) {
	request := a.request(record.Agent, &drivers.Prompt{Type: drivers.Approve, Call: call})
	request.RunByGit = nil // it runs git, and bears only on what is allowed
	settled := a.r.applyRules(a.index, request).settled
	if settled != nil && settled.Answer.Outcome == drivers.Denied && a.attempt == a {
		text := fmt.Sprintf("the agent did this without asking, though it matches the rule %s", settled.Rules[0])
		a.r.commit(journal.Record{At: a.r.now(), Case: a.index, Agent: record.Agent, Body: &drivers.Notice{Warning: true, Text: text}})
		a.r.alert(a.index, &journal.Alert{Event: journal.RuleBypassed, Text: a.r.label(a.job) + ": " + text})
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
