package subprocess

import (
	"errors"
	"strconv"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

// progress is a progress line with the fields of all the known payloads, so
// that nearly every line is decoded in a single pass.
type progress struct {
	Type    string       `json:"type"`
	ID      drivers.JSON `json:"id"`
	Kind    string       `json:"kind"`
	TS      drivers.JSON `json:"ts"`
	Agent   drivers.JSON `json:"agent"`
	Payload payload      `json:"payload"`
}

type payload struct {
	Text            field `json:"text"`
	ParentToolUseID field `json:"parentToolUseId"`

	Name       field        `json:"name"`
	ToolUseID  field        `json:"toolUseId"`
	Input      drivers.JSON `json:"input"` // an object in a call, a count in usage
	Content    drivers.JSON `json:"content"`
	IsError    field        `json:"isError"`
	DurationMs drivers.JSON `json:"durationMs"`

	Output        drivers.JSON `json:"output"`
	CacheRead     drivers.JSON `json:"cacheRead"`
	CacheCreation drivers.JSON `json:"cacheCreation"`

	Agent   drivers.JSON `json:"agent"`
	Prompt  field        `json:"prompt"`
	AgentID field        `json:"agentId"`
	Status  field        `json:"status"`
}

// reset keeps the buffers of the values that no event holds on to.
func (p *progress) reset() {
	*p = progress{ID: p.ID[:0], TS: p.TS[:0], Agent: p.Agent[:0], Payload: payload{
		Content: p.Payload.Content[:0], DurationMs: p.Payload.DurationMs[:0], Output: p.Payload.Output[:0],
		CacheRead: p.Payload.CacheRead[:0], CacheCreation: p.Payload.CacheCreation[:0],
	}}
}

// commonProgress translates the line if it is well-formed progress of a known kind.
func (t *Translator) commonProgress(line []byte) bool {
	p := &t.scratch
	p.reset()
	if jsonx.Decode(line, p) != nil || p.Type != "progress" || checkProgress(p.ID, p.TS) != nil {
		return false
	}
	agent, err := t.tree.agentOf(p.Agent, p.Payload.ParentToolUseID.text)
	return err == nil && t.emitPayload(agent, p.Kind, &p.Payload)
}

// otherProgress keeps an unknown kind, or a known one whose payload is amiss.
func (t *Translator) otherProgress(e *envelope) error {
	if err := checkProgress(e.ID, e.TS); err != nil {
		return err
	}
	if e.Kind.text == "" || len(e.Payload) == 0 {
		return errors.New("progress needs a kind and a payload")
	}
	var scope struct {
		ParentToolUseID string `json:"parentToolUseId"`
	}
	_ = jsonx.Decode(e.Payload, &scope) // the payload may have any shape
	agent, err := t.tree.agentOf(e.Agent, scope.ParentToolUseID)
	if err == nil {
		t.sink.Emit(agent, &drivers.Unknown{Name: e.Kind.text, Payload: e.Payload})
	}
	return err
}

var errID = errors.New("id must be a string")

func checkProgress(id, ts drivers.JSON) error {
	switch {
	case id.Kind() != '"':
		return errID
	case len(ts) > 0 && ts.Kind() != '0':
		return errors.New("ts must be a number")
	}
	return nil
}

func (t *Translator) emitPayload(agent, kind string, p *payload) bool {
	switch {
	case (kind == "agent-message" || kind == "reasoning") && p.Text.isString():
		t.sink.Emit(agent, &drivers.Message{Text: p.Text.text, Thinking: kind == "reasoning"})
	case kind == "tool-call" && p.Name.text != "" && p.ToolUseID.text != "":
		call := toolCall(p.ToolUseID.text, p.Name.text, p.Input)
		t.sink.Emit(agent, call)
		t.tree.called(agent, call)
	case kind == "tool-result" && p.ToolUseID.text != "":
		result := p.result()
		t.sink.Emit(agent, result)
		t.tree.returned(agent, result)
	case kind == "usage":
		usage, ok := p.usage()
		if ok {
			t.sink.Emit(agent, &drivers.Spend{Usage: usage})
		}
		return ok
	case kind == "agent-spawn":
		child, err := attributionOf(p.Agent)
		if err == nil {
			t.tree.spawned(agent, child, p.Prompt.text)
		}
		return err == nil
	case kind == "agent-completed" && p.AgentID.text != "":
		return t.tree.completed(p.AgentID.text, drivers.AgentStatus(p.Status.text))
	default:
		return false
	}
	return true
}

func (p *payload) result() *drivers.ToolResult {
	result := &drivers.ToolResult{ID: p.ToolUseID.text, Name: p.Name.text, Failed: p.IsError.kind == 't', Text: p.Text.text}
	if p.DurationMs.Kind() == '0' {
		ms, _ := strconv.ParseFloat(string(p.DurationMs), 64)
		result.DurationMs = int64(min(max(ms, 0), 1e12))
	}
	if result.Text == "" && string(p.Content) != "[]" {
		result.Text = jsonx.Text(p.Content)
	}
	return result
}

// usage holds only if all four counts do.
func (p *payload) usage() (drivers.Usage, bool) {
	input, ok1 := count(p.Input)
	output, ok2 := count(p.Output)
	read, ok3 := count(p.CacheRead)
	creation, ok4 := count(p.CacheCreation)
	return drivers.Usage{Input: input, Output: output, CacheRead: read, CacheCreation: creation}, ok1 && ok2 && ok3 && ok4
}

// count reads a whole number that is not negative, however it is spelt.
func count(value drivers.JSON) (int64, bool) {
	n, err := strconv.ParseFloat(string(value), 64)
	if err != nil || n < 0 || n >= 1<<53 || n != float64(int64(n)) {
		return 0, false
	}
	return int64(n), true
}

// totalsOf reads a summary, which may be any value at all.
func totalsOf(summary drivers.JSON) *drivers.Totals {
	var s struct {
		Usage      drivers.JSON `json:"usage"`
		Cost       drivers.JSON `json:"cost"`
		ModelCalls drivers.JSON `json:"modelCalls"`
		Unpriced   drivers.JSON `json:"unpricedModelCalls"`
		Metrics    drivers.JSON `json:"metrics"`
	}
	if summary.Kind() != '{' || jsonx.Decode(summary, &s) != nil {
		return nil
	}
	totals := &drivers.Totals{}
	if s.Metrics.Kind() != 'n' {
		totals.Metrics = s.Metrics
	}
	var counts payload
	if s.Usage.Kind() == '{' && jsonx.Decode(s.Usage, &counts) == nil {
		usage, _ := counts.usage()
		totals.Usage, totals.Final = &usage, true
	}
	if usd, err := strconv.ParseFloat(string(s.Cost), 64); err == nil && usd >= 0 {
		totals.Cost = &drivers.Cost{USD: usd}
	}
	if calls, ok := count(s.ModelCalls); ok {
		unpriced, _ := count(s.Unpriced)
		totals.Calls, totals.Unpriced = int(calls), int(min(unpriced, calls))
	}
	return totals
}
