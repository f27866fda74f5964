package subprocess

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// A payload has the members of the kinds of progress that come by the thousand.
type payload struct {
	whole                                   field
	text, parentToolUseID, name, toolUseID  field
	content, isError, durationMs            field
	input, output, cacheRead, cacheCreation field
}

func payloadOf(whole field) (p payload) {
	p.whole = whole
	jsonx.Members(whole, p.take)
	return p
}

func (p *payload) take(name []byte, value drivers.JSON) {
	switch f := field(value); string(name) {
	case "text":
		p.text = f
	case "parentToolUseId":
		p.parentToolUseID = f
	case "name":
		p.name = f
	case "toolUseId":
		p.toolUseID = f
	case "content":
		p.content = f
	case "isError":
		p.isError = f
	case "durationMs":
		p.durationMs = f
	case "input":
		p.input = f
	case "output":
		p.output = f
	case "cacheRead":
		p.cacheRead = f
	case "cacheCreation":
		p.cacheCreation = f
	}
}

// progress keeps an unknown kind, or a known one whose payload is amiss, as it is.
func (t *Translator) progress(e *envelope) error {
	switch err := cmp.Or(e.id.required("id"), e.kind.required("kind")); {
	case err != nil:
		return err
	case len(e.ts) > 0 && e.ts.kind() != '0':
		return errors.New("ts must be a number")
	case len(e.payload.whole) == 0:
		return errors.New("progress needs a payload")
	}
	p := &e.payload
	agent, err := t.tree.agentOf(e.agent, p.parentToolUseID)
	if err == nil && !t.emitKnown(agent, string(e.kind.word()), p) {
		t.sink.Emit(agent, &drivers.Unknown{Name: e.kind.text(), Payload: bytes.Clone(p.whole)})
	}
	return err
}

func (t *Translator) emitKnown(agent, kind string, p *payload) bool {
	switch id := p.toolUseID.text(); {
	case (kind == "agent-message" || kind == "reasoning") && p.text.isString():
		message := &drivers.Message{Thinking: kind == "reasoning"}
		t.emitWithText(agent, message, &message.Text, p.text)
	case kind == "tool-call" && id != "":
		call := toolCall(id, p.name.text(), p.input)
		if call.Name == "" {
			return false
		}
		t.sink.Emit(agent, call)
		t.tree.called(agent, call)
	case kind == "tool-result" && id != "":
		result := p.result(id)
		t.emitWithText(agent, result, &result.Text, p.resultText())
		t.tree.returned(agent, result, p.resultText())
	case kind == "usage":
		usage, ok := p.usage()
		if ok {
			t.sink.Emit(agent, &drivers.Spend{Usage: usage})
		}
		return ok
	case kind == "agent-spawn":
		child, err := attributionOf(p.whole.member("agent"))
		if err == nil {
			t.tree.spawned(agent, child, p.whole.member("prompt").text())
		}
		return err == nil
	case kind == "agent-completed":
		child := p.whole.member("agentId").text()
		return child != "" && t.tree.completed(child, drivers.AgentStatus(p.whole.member("status").text()))
	default:
		return false
	}
	return true
}

func (p *payload) result(id string) *drivers.ToolResult {
	took, _ := p.durationMs.amount()
	return &drivers.ToolResult{ID: id, Name: p.name.text(), Failed: p.isError.isTrue(), DurationMs: int64(min(took, 1e12))}
}

// resultText returns the member that has a result's text, if any has.
func (p *payload) resultText() field {
	switch {
	case p.text.isString() && string(p.text) != `""`:
		return p.text
	case string(p.content) != "[]":
		return p.content
	}
	return nil
}

// emitWithText emits a body whose Text is to be that of a member.
func (t *Translator) emitWithText(agent string, body drivers.Body, text *string, member field) {
	if sink, ok := t.sink.(drivers.QuotedSink); ok && member.isString() {
		sink.EmitQuoted(agent, body, drivers.JSON(member))
		return
	}
	*text = member.shown()
	t.sink.Emit(agent, body)
}

// usage holds only if all four counts do.
func (p *payload) usage() (drivers.Usage, bool) {
	input, ok1 := p.input.count()
	output, ok2 := p.output.count()
	read, ok3 := p.cacheRead.count()
	creation, ok4 := p.cacheCreation.count()
	return drivers.Usage{Input: input, Output: output, CacheRead: read, CacheCreation: creation}, ok1 && ok2 && ok3 && ok4
}

func totalsOf(summary field) *drivers.Totals {
	totals := &drivers.Totals{Metrics: summary.member("metrics").kept()}
	if counts := payloadOf(summary.member("usage")); counts.whole.kind() == '{' {
		usage, _ := counts.usage()
		totals.Usage, totals.Final = &usage, true
	}
	if usd, ok := summary.member("cost").amount(); ok {
		totals.Cost = &drivers.Cost{USD: usd}
	}
	if calls, ok := summary.member("modelCalls").count(); ok {
		unpriced, _ := summary.member("unpricedModelCalls").count()
		totals.Calls, totals.Unpriced = int(calls), int(min(unpriced, calls))
	}
	return totals
}
