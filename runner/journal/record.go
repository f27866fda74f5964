// Package journal stores a run: one line for each thing that happened, in
// order, beside the raw traffic that it came from. A record's offset never
// changes, so state can hold offsets and leave the text on disk.
package journal

import (
	"bytes"
	"reflect"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// Version is the format that is written, and the newest that is read.
const Version = 1

// A Record is one line of the journal.
type Record struct {
	// Offset is where the line starts, and Next where the following one does.
	Offset, Next int64
	// At is the time since the run started, in whole milliseconds.
	At time.Duration
	// Case counts from 1 in the order of [CaseAdded]; 0 is the run itself.
	Case  int
	Agent string
	// Wire is the offset in the wire log of the case's latest raw message, or 0.
	Wire int64
	Body drivers.Body
	// Quoted, if set, stands for the Text of a message or a result, as a JSON
	// string. Most text goes from an agent to the disk, and is never looked at.
	Quoted drivers.JSON
	// encoded, if set, is what Prepare made of Body.
	encoded []byte
}

// Unquote moves the record's Quoted text, if it has one, into its body.
func (r *Record) Unquote() {
	if r.Quoted != nil {
		*textOf(r.Body), r.Quoted = jsonx.String(r.Quoted), nil
	}
}

// textOf returns the text of a body that can be Quoted.
func textOf(body drivers.Body) *string {
	if result, ok := body.(*drivers.ToolResult); ok {
		return &result.Text
	}
	return &body.(*drivers.Message).Text
}

// Damaged stands in for a line that cannot be read.
type Damaged struct{}

func (*Damaged) Kind() string { return "damaged" }

var bodyTypes = typesByKind(
	&drivers.Ready{}, &drivers.Identity{}, &drivers.Message{}, &drivers.ToolCall{}, &drivers.ToolOutput{},
	&drivers.ToolResult{}, &drivers.Plan{}, &drivers.Spawn{}, &drivers.Completed{}, &drivers.Spend{},
	&drivers.Totals{}, &drivers.Context{}, &drivers.Notice{}, &drivers.Log{}, &drivers.Unknown{},
	&drivers.Activity{}, &drivers.Background{}, &drivers.Menu{},
	&RunStarted{}, &RunEnded{}, &CaseAdded{}, &CaseQueued{}, &CaseStarted{}, &WorkspaceReady{}, &SetupCommand{}, &MessageQueued{}, &UserMessage{},
	&Asked{}, &Settled{}, &PersonaSpend{}, &JudgeSpend{}, &AgentExited{}, &Checked{}, &Collected{}, &CaseEnded{}, &Damaged{},
	&TurnEnded{}, &TurnStarted{}, &RulesAdded{}, &RuleRevoked{}, &Alert{}, &Configured{}, &MarkedRead{}, &Renamed{}, &Archived{},
)

func typesByKind(bodies ...drivers.Body) map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for _, body := range bodies {
		types[body.Kind()] = reflect.TypeOf(body).Elem()
	}
	return types
}

var options = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// appendEnvelope writes all that comes before the body. It does so by hand, and
// always in the same order, so that a line can be taken apart without a JSON decoder.
func appendEnvelope(line []byte, r *Record, kind string) []byte {
	line = strconv.AppendInt(append(line, `{"t":`...), r.At.Milliseconds(), 10)
	line = strconv.AppendInt(append(line, `,"c":`...), int64(r.Case), 10)
	line = strconv.AppendInt(append(line, `,"w":`...), r.Wire, 10)
	line, _ = jsontext.AppendQuote(append(line, `,"a":`...), r.Agent) // bad UTF-8 is replaced
	return append(append(append(line, `,"k":"`...), kind...), `","d":`...)
}

// A parser reads lines into its one record.
type parser struct {
	record Record
	// While skimming, a record shares memory with its line, and the bodies that
	// come by the million are these four, used over and over.
	skimming bool
	message  drivers.Message
	call     drivers.ToolCall
	result   drivers.ToolResult
	spend    drivers.Spend
}

// parse takes a line without its line break. The body is [Damaged] if it cannot be read.
func (p *parser) parse(line []byte, offset int64) *Record {
	if !p.read(line) {
		p.record = Record{Body: &Damaged{}}
	}
	p.record.Offset, p.record.Next = offset, offset+int64(len(line))+1
	return &p.record
}

func (p *parser) read(line []byte) bool {
	at, line, ok1 := cutNumber(line, `{"t":`)
	index, line, ok2 := cutNumber(line, `,"c":`)
	wire, line, ok3 := cutNumber(line, `,"w":`)
	line, ok4 := bytes.CutPrefix(line, []byte(`,"a":`))
	agent, line, ok5 := jsonx.CutString(line)
	line, ok6 := bytes.CutPrefix(line, []byte(`,"k":"`))
	kind, line, ok7 := bytes.Cut(line, []byte(`"`))
	line, ok8 := bytes.CutPrefix(line, []byte(`,"d":`))
	body, ok9 := bytes.CutSuffix(bytes.TrimSuffix(line, []byte("\r")), []byte("}"))
	if ok := ok1 && ok2 && ok3 && ok4 && ok5 && ok6 && ok7 && ok8 && ok9; !ok {
		return false
	}
	r := &p.record
	*r = Record{At: time.Duration(at) * time.Millisecond, Case: int(index), Agent: agent, Wire: wire, Body: p.emptyBody(kind)}
	if r.Body == nil {
		r.Body = &drivers.Unknown{Name: string(kind), Payload: bytes.Clone(body)}
		return true
	}
	if quoted, ok := parseFast(body, r.Body, p.skimming); ok {
		r.Quoted = quoted
		return true
	}
	reflect.ValueOf(r.Body).Elem().SetZero()
	return json.Unmarshal(body, r.Body, options) == nil
}

// emptyBody returns nil for a kind that is not known.
func (p *parser) emptyBody(kind []byte) drivers.Body {
	if p.skimming {
		switch string(kind) {
		case p.message.Kind():
			return emptied(&p.message)
		case p.call.Kind():
			return emptied(&p.call)
		case p.result.Kind():
			return emptied(&p.result)
		case p.spend.Kind():
			return emptied(&p.spend)
		}
	}
	if bodyType, known := bodyTypes[string(kind)]; known {
		return reflect.New(bodyType).Interface().(drivers.Body)
	}
	return nil
}

func emptied[T any](body *T) *T {
	*body = *new(T)
	return body
}

func cutNumber(line []byte, name string) (n int64, rest []byte, ok bool) {
	rest, ok = bytes.CutPrefix(line, []byte(name))
	digits := 0
	for ; digits < len(rest) && rest[digits]-'0' <= 9; digits++ {
		n = n*10 + int64(rest[digits]-'0')
	}
	return n, rest[digits:], ok && digits > 0 && digits <= 12
}
