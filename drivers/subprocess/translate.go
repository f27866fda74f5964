package subprocess

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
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
	// unreadError says why an error of the agent's was ignored, if one was.
	unreadError string
	// open is a list for each id, since nothing stops an agent from reusing one.
	open map[string][]*drivers.Prompt
}

// NewTranslator returns a translator that emits to sink.
func NewTranslator(sink drivers.Sink) *Translator {
	return &Translator{sink: sink, tree: newTree(sink), open: map[string][]*drivers.Prompt{}}
}

// An envelope is a line, with the members that most lines have.
type envelope struct {
	line                     field
	typ, id, kind, ts, agent field
	payload                  payload
}

// read reports whether the line is valid. If it is not, the members before the
// error are still read.
func (e *envelope) read(line []byte) (valid bool) {
	e.line = line
	return jsonx.Members(line, func(name []byte, value drivers.JSON) {
		switch f := field(value); string(name) {
		case "type":
			e.typ = f
		case "id":
			e.id = f
		case "kind":
			e.kind = f
		case "ts":
			e.ts = f
		case "agent":
			e.agent = f
		case "payload":
			if e.payload.whole != nil {
				e.payload = payloadOf(f) // the last one counts, and only that
			}
			e.payload.whole = f
		}
	}, jsonx.Nested{Member: "payload", Visit: e.payload.take})
}

// Line translates one line. What is not protocol goes to the log, and what is
// off-schema does too, with the reason.
func (t *Translator) Line(line []byte) {
	if t.ended {
		return
	}
	var e envelope
	if valid := e.read(line); !e.typ.isString() {
		t.sink.Emit(drivers.Main, &drivers.Log{Text: string(line)})
	} else if !valid {
		t.ignore(&e, jsonx.Explain(jsonx.Decode(line, new(struct{}))))
	} else if err := t.translate(&e); err != nil {
		t.ignore(&e, err.Error())
	}
}

// ignore also warns if the agent may now wait in vain, but only once: a notice
// is a sign of life, which such a line is not.
func (t *Translator) ignore(e *envelope, why string) {
	t.sink.Emit(drivers.Main, &drivers.Log{Text: fmt.Sprintf("ignored (%s): %s", why, e.line)})
	if e.typ.text() == "error" {
		t.unreadError = why
	}
	if typ := e.typ.text(); !t.warned && slices.Contains([]string{"ready", "interrupt", "done", "error"}, typ) {
		t.warned = true
		text := fmt.Sprintf("ignored the agent's %s (%s); the case's log has every such line", typ, why)
		t.sink.Emit(drivers.Main, &drivers.Notice{Warning: true, Text: text})
	}
}

func (t *Translator) translate(e *envelope) error {
	switch string(e.typ.word()) {
	case "ready":
		return t.becomeReady(e.line)
	case "progress":
		return t.progress(e)
	case "interrupt":
		return t.interrupt(e)
	case "withdraw":
		return t.withdraw(e)
	case "done":
		t.done(e.line)
	case "error":
		reason := e.line.member("reason")
		if err := reason.required("reason"); err != nil {
			return err
		}
		t.end(e.line, &drivers.Failure{Reason: cmp.Or(reason.text(), "the agent reported an error, and gave no reason")})
	default:
		return fmt.Errorf("unknown type %.40q", e.typ.text())
	}
	return nil
}

func (t *Translator) becomeReady(line field) error {
	name, version, model := line.member("agentId"), line.member("agentVersion"), line.member("model")
	err := cmp.Or(name.required("agentId"), version.optional("agentVersion"), model.optional("model"))
	if err == nil && !t.ready {
		t.ready = true
		t.sink.Emit(drivers.Main, &drivers.Identity{Name: name.text(), Version: version.text(), Model: model.text()})
		t.sink.Emit(drivers.Main, &drivers.Ready{Capabilities: capabilities})
	}
	return err
}

// done is no success after an error, even one that could not be read.
func (t *Translator) done(line field) {
	if t.unreadError != "" {
		t.end(line, &drivers.Failure{Reason: fmt.Sprintf("the agent reported an error that could not be read (%s); the case's log has it", t.unreadError)})
		return
	}
	t.end(line, &drivers.Done{})
}

func (t *Translator) end(line field, body drivers.Body) {
	t.ended = true
	if summary := line.member("summary"); summary.kind() == '{' {
		t.sink.Emit(drivers.Main, totalsOf(summary))
	}
	t.sink.Emit(drivers.Main, body)
}
