package journal

import (
	"bytes"
	"reflect"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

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
	return jsonx.Decode(body, r.Body) == nil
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
