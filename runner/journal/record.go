// Package journal stores a run: one line for each thing that happened, in
// order, beside the raw traffic that it came from. A record's offset never
// changes, so state can hold offsets and leave the text on disk.
package journal

import (
	"reflect"
	"strconv"
	"time"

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

// appendEnvelope writes all that comes before the body. It does so by hand, and
// always in the same order, so that a line can be taken apart without a JSON decoder.
func appendEnvelope(line []byte, r *Record, kind string) []byte {
	line = strconv.AppendInt(append(line, `{"t":`...), r.At.Milliseconds(), 10)
	line = strconv.AppendInt(append(line, `,"c":`...), int64(r.Case), 10)
	line = strconv.AppendInt(append(line, `,"w":`...), r.Wire, 10)
	line, _ = jsontext.AppendQuote(append(line, `,"a":`...), r.Agent) // bad UTF-8 is replaced
	return append(append(append(line, `,"k":"`...), kind...), `","d":`...)
}
