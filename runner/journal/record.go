// Package journal stores a run: one line for each thing that happened, in
// order, beside the raw traffic that it came from. A record's offset never
// changes, so state can hold offsets and leave the text on disk.
package journal

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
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
		text, _ := jsontext.AppendUnquote(nil, r.Quoted) // bad UTF-8 is replaced
		*textOf(r.Body), r.Quoted = string(text), nil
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

// appendRecord writes the envelope by hand, and always in the same order, so
// that parseRecord can take it apart without a JSON decoder.
func appendRecord(line []byte, r *Record, body []byte) []byte {
	line = strconv.AppendInt(append(line, `{"t":`...), r.At.Milliseconds(), 10)
	line = strconv.AppendInt(append(line, `,"c":`...), int64(r.Case), 10)
	line = strconv.AppendInt(append(line, `,"w":`...), r.Wire, 10)
	line, _ = jsontext.AppendQuote(append(line, `,"a":`...), r.Agent) // bad UTF-8 is replaced
	line = append(append(append(line, `,"k":"`...), r.Body.Kind()...), `","d":`...)
	return append(append(line, body...), "}\n"...)
}

var errDamaged = errors.New("the journal line is damaged")

// parseRecord reads a line without its line break. If it is to skim, the record
// may be left with a Quoted text, which is part of the line.
func parseRecord(line []byte, skim bool) (Record, error) {
	at, line, ok1 := cutNumber(line, `{"t":`)
	index, line, ok2 := cutNumber(line, `,"c":`)
	wire, line, ok3 := cutNumber(line, `,"w":`)
	line, ok4 := bytes.CutPrefix(line, []byte(`,"a":`))
	// A quote inside the agent's id is escaped, so this cannot match there.
	quotedAgent, line, ok5 := bytes.Cut(line, []byte(`,"k":"`))
	kind, line, ok6 := bytes.Cut(line, []byte(`","d":`))
	body, ok7 := bytes.CutSuffix(bytes.TrimSuffix(line, []byte("\r")), []byte("}"))
	var buffer [64]byte
	agent, err := jsontext.AppendUnquote(buffer[:0], quotedAgent)
	if ok := ok1 && ok2 && ok3 && ok4 && ok5 && ok6 && ok7; !ok || err != nil {
		return Record{}, errDamaged
	}
	r := Record{At: time.Duration(at) * time.Millisecond, Case: int(index), Agent: string(agent), Wire: wire}
	bodyType, known := bodyTypes[string(kind)]
	if !known {
		r.Body = &drivers.Unknown{Name: string(kind), Payload: bytes.Clone(body)}
		return r, nil
	}
	fresh := reflect.New(bodyType)
	r.Body = fresh.Interface().(drivers.Body)
	if quoted, ok := parseFast(body, r.Body, skim); ok {
		r.Quoted = quoted
		return r, nil
	}
	fresh.Elem().SetZero()
	if err := json.Unmarshal(body, r.Body, options); err != nil {
		return Record{}, fmt.Errorf("%w: %w", errDamaged, err)
	}
	return r, nil
}

func cutNumber(line []byte, name string) (n int64, rest []byte, ok bool) {
	rest, ok = bytes.CutPrefix(line, []byte(name))
	digits := 0
	for ; digits < len(rest) && rest[digits]-'0' <= 9; digits++ {
		n = n*10 + int64(rest[digits]-'0')
	}
	return n, rest[digits:], ok && digits > 0 && digits <= 12
}
