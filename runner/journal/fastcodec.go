package journal

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
)

// A fastCodec writes or reads, without reflection, the four bodies that come by
// the million. It knows only the bytes that the JSON library would write, and
// gives up on anything else, which is then left to the library.
//
// Each body is spelt out once for both directions: a method writes the member
// that it is pointed at, or else fills it in.
type fastCodec struct {
	// line is what has been written, or what is left to read.
	line    []byte
	reading bool
	// opening is set before an object's first member.
	opening bool
	gaveUp  bool
	// While skimming, a message's or a result's text is that in quotedText.
	skimming   bool
	quotedText drivers.JSON
}

func appendFast(line []byte, body drivers.Body, quoted drivers.JSON) ([]byte, bool) {
	s := fastCodec{line: line, skimming: quoted != nil, quotedText: quoted}
	s.body(body)
	return s.line, !s.gaveUp
}

// parseFast may leave body half filled if it fails.
func parseFast(data []byte, body drivers.Body, skim bool) (quoted drivers.JSON, ok bool) {
	s := fastCodec{line: data, reading: true, skimming: skim}
	s.body(body)
	return s.quotedText, !s.gaveUp && len(s.line) == 0
}

// Whether a member is written when it is empty.
const (
	always   = true
	optional = false
)

func (s *fastCodec) body(body drivers.Body) {
	s.open()
	switch b := body.(type) {
	case *drivers.Message:
		s.text(`"id":`, &b.ID, optional)
		s.flag(`"thinking":`, &b.Thinking)
		s.flag(`"delta":`, &b.Delta)
		s.longText(&b.Text, always)
	case *drivers.ToolCall:
		s.text(`"id":`, &b.ID, optional)
		s.text(`"name":`, &b.Name, always)
		s.action(&b.Action)
		s.need(!b.Unasked && !b.Todo && !b.Asks)
		s.last(`"input":`, &b.Input)
	case *drivers.ToolResult:
		s.text(`"id":`, &b.ID, always)
		s.text(`"name":`, &b.Name, optional)
		s.flag(`"failed":`, &b.Failed)
		s.number(`"durationMs":`, &b.DurationMs, optional)
		s.longText(&b.Text, optional)
	case *drivers.Spend:
		s.usage(&b.Usage)
		s.text(`"model":`, &b.Model, optional)
		s.flag(`"amends":`, &b.Amends)
		s.flag(`"relayed":`, &b.Relayed)
		s.need(b.Cost == nil && !b.Partial)
	default:
		s.gaveUp = true
	}
	s.close()
}

func (s *fastCodec) action(a *drivers.Action) {
	s.need(a.Changes == nil)
	if s.member(`"action":`, a.Kind != "" || a.Command != "" || a.Dir != "" || a.Paths != nil || a.Text != "") {
		s.open()
		s.text(`"kind":`, (*string)(&a.Kind), optional)
		s.text(`"command":`, &a.Command, optional)
		s.text(`"dir":`, &a.Dir, optional)
		s.single(`"paths":`, &a.Paths)
		s.text(`"text":`, &a.Text, optional)
		s.close()
	}
}

func (s *fastCodec) usage(u *drivers.Usage) {
	if s.member(`"usage":`, always) {
		s.open()
		s.number(`"input":`, &u.Input, always)
		s.number(`"output":`, &u.Output, always)
		s.number(`"cacheRead":`, &u.CacheRead, always)
		s.number(`"cacheCreation":`, &u.CacheCreation, always)
		s.close()
	}
}

func (s *fastCodec) need(condition bool) { s.gaveUp = s.gaveUp || !condition }

func (s *fastCodec) comes(literal string) bool {
	return len(s.line) >= len(literal) && string(s.line[:len(literal)]) == literal
}

func (s *fastCodec) literal(literal string) {
	if !s.reading {
		s.line = append(s.line, literal...)
	} else if s.need(s.comes(literal)); !s.gaveUp {
		s.line = s.line[len(literal):]
	}
}

func (s *fastCodec) open()  { s.literal("{"); s.opening = true }
func (s *fastCodec) close() { s.literal("}"); s.opening = false }

// member passes a name, and reports whether its value is to follow.
func (s *fastCodec) member(name string, wanted bool) bool {
	return (wanted || s.reading) && !s.gaveUp && s.name(name)
}

func (s *fastCodec) name(name string) bool {
	before := s.line
	if !s.opening {
		s.literal(",")
	}
	if s.literal(name); s.gaveUp {
		s.line, s.gaveUp = before, false
		return false
	}
	s.opening = false
	return true
}

func (s *fastCodec) flag(name string, flag *bool) {
	if s.member(name, *flag) {
		if s.literal("true"); s.reading {
			*flag = true
		}
	}
}

func (s *fastCodec) number(name string, n *int64, evenZero bool) {
	switch {
	case !s.member(name, evenZero || *n != 0):
	case s.reading:
		digits, ok := s.line, false
		*n, s.line, ok = cutNumber(digits, "")
		s.need(ok && (digits[0] != '0' || len(digits)-len(s.line) == 1))
	default:
		s.line = strconv.AppendInt(s.line, *n, 10)
	}
}

func (s *fastCodec) text(name string, text *string, evenEmpty bool) {
	if s.member(name, evenEmpty || *text != "") {
		s.quoted(text)
	}
}

// longText is the text that can be skimmed.
func (s *fastCodec) longText(text *string, evenEmpty bool) {
	switch {
	case !s.skimming:
		s.text(`"text":`, text, evenEmpty)
	case !s.member(`"text":`, always):
	case s.reading:
		end := endOfString(s.line)
		s.need(end > 0 && s.line[0] == '"')
		s.quotedText, s.line = s.line[:end], s.line[end:]
	default:
		s.line = append(s.line, s.quotedText...)
	}
}

// single is a list of one string.
func (s *fastCodec) single(name string, list *[]string) {
	if s.need(len(*list) <= 1); s.member(name, len(*list) == 1) {
		if s.literal("["); s.reading {
			*list = make([]string, 1)
		}
		s.quoted(&(*list)[0])
		s.literal("]")
	}
}

func (s *fastCodec) quoted(text *string) {
	if !s.reading {
		s.line, _ = jsontext.AppendQuote(s.line, *text) // bad UTF-8 is replaced
		return
	}
	end := endOfString(s.line)
	var buffer [512]byte
	content, err := jsontext.AppendUnquote(buffer[:0], s.line[:end])
	s.need(err == nil)
	*text, s.line = string(content), s.line[end:]
}

// endOfString finds the first quote past the opening one that is not escaped.
func endOfString(data []byte) int {
	for end := 1; end < len(data); {
		next := bytes.IndexByte(data[end:], '"')
		if next < 0 {
			break
		}
		end += next + 1
		backslashes := 0
		for backslashes < end-1 && data[end-2-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return end
		}
	}
	return 0
}

// last is any JSON, as the body's last member.
func (s *fastCodec) last(name string, value *drivers.JSON) {
	switch {
	case !s.member(name, *value != nil):
	case s.reading:
		end := max(len(s.line)-1, 0)
		*value, s.line = bytes.Clone(bytes.Trim(s.line[:end], " \t\r\n")), s.line[end:]
		s.need(value.IsValid(options))
	default:
		var err error
		s.line, err = jsontext.AppendFormat(s.line, *value, options)
		s.need(err == nil)
	}
}
