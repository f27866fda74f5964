package journal

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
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
	c := fastCodec{line: line, skimming: quoted != nil, quotedText: quoted}
	c.body(body)
	return c.line, !c.gaveUp
}

// parseFast may leave body half filled if it fails.
func parseFast(data []byte, body drivers.Body, skim bool) (quoted drivers.JSON, ok bool) {
	c := fastCodec{line: data, reading: true, skimming: skim}
	c.body(body)
	return c.quotedText, !c.gaveUp && len(c.line) == 0
}

// Whether a member is written when it is empty.
const (
	always   = true
	optional = false
)

func (c *fastCodec) body(body drivers.Body) {
	c.open()
	switch b := body.(type) {
	case *drivers.Message:
		c.text(`"id":`, &b.ID, optional)
		c.flag(`"thinking":`, &b.Thinking)
		c.flag(`"delta":`, &b.Delta)
		c.longText(&b.Text, always)
	case *drivers.ToolCall:
		c.text(`"id":`, &b.ID, optional)
		c.text(`"name":`, &b.Name, always)
		c.action(&b.Action)
		c.need(!b.Unasked && !b.Todo && !b.Asks && b.Lookup == nil)
		c.last(`"input":`, &b.Input)
	case *drivers.ToolResult:
		c.text(`"id":`, &b.ID, always)
		c.text(`"name":`, &b.Name, optional)
		c.flag(`"failed":`, &b.Failed)
		c.number(`"durationMs":`, &b.DurationMs, optional)
		c.need(b.Diff == "")
		c.longText(&b.Text, optional)
	case *drivers.Spend:
		c.usage(&b.Usage)
		c.text(`"model":`, &b.Model, optional)
		c.flag(`"amends":`, &b.Amends)
		c.flag(`"relayed":`, &b.Relayed)
		c.need(b.Cost == nil && !b.Partial)
	default:
		c.gaveUp = true
	}
	c.close()
}

func (c *fastCodec) action(a *drivers.Action) {
	c.need(a.Changes == nil)
	if c.member(`"action":`, a.Kind != "" || a.Command != "" || a.Dir != "" || a.Paths != nil || a.Text != "") {
		c.open()
		c.text(`"kind":`, (*string)(&a.Kind), optional)
		c.text(`"command":`, &a.Command, optional)
		c.text(`"dir":`, &a.Dir, optional)
		c.single(`"paths":`, &a.Paths)
		c.text(`"text":`, &a.Text, optional)
		c.close()
	}
}

func (c *fastCodec) usage(u *drivers.Usage) {
	if c.member(`"usage":`, always) {
		c.open()
		c.number(`"input":`, &u.Input, always)
		c.number(`"output":`, &u.Output, always)
		c.number(`"cacheRead":`, &u.CacheRead, always)
		c.number(`"cacheCreation":`, &u.CacheCreation, always)
		c.close()
	}
}

func (c *fastCodec) need(condition bool) { c.gaveUp = c.gaveUp || !condition }

func (c *fastCodec) comes(literal string) bool {
	return len(c.line) >= len(literal) && string(c.line[:len(literal)]) == literal
}

func (c *fastCodec) literal(literal string) {
	if !c.reading {
		c.line = append(c.line, literal...)
	} else if c.need(c.comes(literal)); !c.gaveUp {
		c.line = c.line[len(literal):]
	}
}

func (c *fastCodec) open()  { c.literal("{"); c.opening = true }
func (c *fastCodec) close() { c.literal("}"); c.opening = false }

// member passes a name, and reports whether its value is to follow.
func (c *fastCodec) member(name string, wanted bool) bool {
	return (wanted || c.reading) && !c.gaveUp && c.name(name)
}

func (c *fastCodec) name(name string) bool {
	before := c.line
	if !c.opening {
		c.literal(",")
	}
	if c.literal(name); c.gaveUp {
		c.line, c.gaveUp = before, false
		return false
	}
	c.opening = false
	return true
}

func (c *fastCodec) flag(name string, flag *bool) {
	if c.member(name, *flag) {
		if c.literal("true"); c.reading {
			*flag = true
		}
	}
}

func (c *fastCodec) number(name string, n *int64, evenZero bool) {
	switch {
	case !c.member(name, evenZero || *n != 0):
	case c.reading:
		digits, ok := c.line, false
		*n, c.line, ok = cutNumber(digits, "")
		c.need(ok && (digits[0] != '0' || len(digits)-len(c.line) == 1))
	default:
		c.line = strconv.AppendInt(c.line, *n, 10)
	}
}

func (c *fastCodec) text(name string, text *string, evenEmpty bool) {
	if c.member(name, evenEmpty || *text != "") {
		c.quoted(text)
	}
}

// longText is the text that can be skimmed.
func (c *fastCodec) longText(text *string, evenEmpty bool) {
	switch {
	case !c.skimming:
		c.text(`"text":`, text, evenEmpty)
	case !c.member(`"text":`, always):
	case c.reading:
		end := endOfString(c.line)
		c.need(end > 0 && c.line[0] == '"')
		c.quotedText, c.line = c.line[:end], c.line[end:]
		// The text is not checked, for speed. But the zeros that a power cut leaves
		// may reach from one text into another, and hide every record between.
		c.need(bytes.IndexByte(c.quotedText, 0) < 0)
	default:
		c.line = append(c.line, c.quotedText...)
	}
}

// single is a list of one string.
func (c *fastCodec) single(name string, list *[]string) {
	if c.need(len(*list) <= 1); c.member(name, len(*list) == 1) {
		if c.literal("["); c.reading {
			*list = make([]string, 1)
		}
		c.quoted(&(*list)[0])
		c.literal("]")
	}
}

func (c *fastCodec) quoted(text *string) {
	if !c.reading {
		c.line, _ = jsontext.AppendQuote(c.line, *text) // bad UTF-8 is replaced
		return
	}
	var ok bool
	*text, c.line, ok = jsonx.CutString(c.line)
	c.need(ok)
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
func (c *fastCodec) last(name string, value *drivers.JSON) {
	switch {
	case !c.member(name, *value != nil):
	case c.reading:
		end := max(len(c.line)-1, 0)
		*value, c.line = bytes.Trim(c.line[:end], " \t\r\n"), c.line[end:]
		if c.need(jsonx.Valid(*value)); !c.skimming {
			*value = bytes.Clone(*value)
		}
	case jsonx.IsCompact(*value):
		c.line = append(c.line, *value...)
	default:
		var err error
		c.line, err = jsontext.AppendFormat(c.line, *value, jsonx.Lenient)
		c.need(err == nil)
	}
}
