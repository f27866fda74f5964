package subprocess

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/internal/jsonx"
)

// A Translator turns an agent's lines into events. It stands apart from the
// process so that it can also read the logs that lux keeps.
type Translator struct {
	sink  drivers.Sink
	tree  tree
	ready bool
	ended bool
	// warned is set once the operator has been told of an ignored line.
	warned bool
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
	Type    field        `json:"type"`
	ID      drivers.JSON `json:"id"`
	Kind    field        `json:"kind"`
	TS      drivers.JSON `json:"ts"`
	Agent   drivers.JSON `json:"agent"`
	Payload drivers.JSON `json:"payload"`

	AgentID      field `json:"agentId"`
	AgentVersion field `json:"agentVersion"`
	Model        field `json:"model"`

	Question field        `json:"question"`
	Request  field        `json:"request"`
	Context  drivers.JSON `json:"context"`

	Reason  field        `json:"reason"`
	Summary drivers.JSON `json:"summary"`
}

// Line translates one line. What is not protocol goes to the log, and what is
// off-schema does too, with the reason.
func (t *Translator) Line(line []byte) {
	if t.ended || t.commonProgress(line) {
		return
	}
	var e envelope
	if err := jsonx.Decode(line, &e); !e.Type.isString() {
		t.sink.Emit(drivers.Main, &drivers.Log{Text: string(line)})
	} else if err != nil {
		t.ignore(&e, line, jsonx.Explain(err))
	} else if err := t.translate(&e, line); err != nil {
		t.ignore(&e, line, err.Error())
	}
}

// ignore also warns if the agent may now wait in vain, but only once: a notice
// is a sign of life, which such a line is not.
func (t *Translator) ignore(e *envelope, line []byte, why string) {
	t.sink.Emit(drivers.Main, &drivers.Log{Text: fmt.Sprintf("ignored (%s): %s", why, line)})
	if !t.warned && slices.Contains([]string{"ready", "interrupt", "done", "error"}, e.Type.text) {
		t.warned = true
		text := fmt.Sprintf("ignored the agent's %s (%s); the case's log has every such line", e.Type.text, why)
		t.sink.Emit(drivers.Main, &drivers.Notice{Warning: true, Text: text})
	}
}

func (t *Translator) translate(e *envelope, line []byte) error {
	switch e.Type.text {
	case "ready":
		return t.becomeReady(e)
	case "progress":
		return t.otherProgress(e)
	case "interrupt":
		return t.interrupt(e, line)
	case "withdraw":
		return t.withdraw(e)
	case "done":
		t.end(e, &drivers.Done{})
	case "error":
		if err := e.Reason.required("reason"); err != nil {
			return err
		}
		t.end(e, &drivers.Failure{Reason: cmp.Or(e.Reason.text, "the agent reported an error, and gave no reason")})
	default:
		return fmt.Errorf("unknown type %.40q", e.Type.text)
	}
	return nil
}

func (t *Translator) becomeReady(e *envelope) error {
	err := cmp.Or(e.AgentID.required("agentId"), e.AgentVersion.optional("agentVersion"), e.Model.optional("model"))
	if err == nil && !t.ready {
		t.ready = true
		t.sink.Emit(drivers.Main, &drivers.Identity{Name: e.AgentID.text, Version: e.AgentVersion.text, Model: e.Model.text})
		t.sink.Emit(drivers.Main, &drivers.Ready{Capabilities: capabilities})
	}
	return err
}

func (t *Translator) end(e *envelope, body drivers.Body) {
	t.ended = true
	if totals := totalsOf(e.Summary); totals != nil {
		t.sink.Emit(drivers.Main, totals)
	}
	t.sink.Emit(drivers.Main, body)
}
