package native

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	byteOrderMark = "\ufeff"
	space         = " \t\r\n"
)

// A document is valid JSON that is edited as text, so that its order, its spacing
// and the spelling of its values are kept.
type document []byte

// A span is a value in a document. The zero span is one that is not there.
type span struct {
	name string
	// after is where the item before it ends, or its container has opened.
	after      int
	start, end int
}

func (d document) root() span {
	end := len(bytes.TrimRight(d, space))
	return span{start: end - len(bytes.TrimLeft(bytes.TrimPrefix(d[:end], []byte(byteOrderMark)), space)), end: end}
}

func (d document) text(s span) []byte { return d[s.start:s.end] }

// holds reports whether a value opens with that bracket.
func (d document) holds(s span, bracket byte) bool { return s.end > 0 && d[s.start] == bracket }

// items returns the members of an object or the elements of an array.
func (d document) items(container span) (items []span) {
	decoder := jsontext.NewDecoder(bytes.NewReader(d.text(container)), jsontext.AllowInvalidUTF8(true))
	offset := func() int { return container.start + int(decoder.InputOffset()) }
	if _, err := decoder.ReadToken(); err != nil {
		return nil
	}
	for {
		item := span{after: offset()}
		if d.holds(container, '{') {
			name, err := decoder.ReadValue()
			if item.name = field(name).String(); err != nil {
				return items
			}
		}
		value, err := decoder.ReadValue()
		if err != nil { // it is the closing bracket
			return items
		}
		item.start, item.end = offset()-len(value), offset()
		items = append(items, item)
	}
}

func (d document) member(object span, name string) (span, bool) {
	for _, item := range d.items(object) {
		if item.name == name {
			return item, true
		}
	}
	return span{}, false
}

// add appends an item, laid out like the rest of the document. A member of that
// name, which can only be null, gives way.
func (d document) add(container span, depth int, name, value string) document {
	newline, unit := "\n", "  "
	if bytes.Contains(d, []byte("\r\n")) {
		newline = "\r\n"
	}
	if _, line, ok := bytes.Cut(d.text(d.root()), []byte("\n")); ok && (line[0] == ' ' || line[0] == '\t') {
		unit = string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
	}
	indent, formatted := strings.Repeat(unit, depth), jsontext.Value(value)
	_ = formatted.Indent(jsontext.WithIndentPrefix(indent), jsontext.WithIndent(unit)) // it is our own
	text := strings.ReplaceAll(string(formatted), "\n", newline)
	if null, ok := d.member(container, name); ok && name != "" {
		return d.replace(null.start, null.end, text)
	}
	if name != "" {
		text = strconv.Quote(name) + ": " + text
	}
	items := d.items(container)
	if len(items) == 0 {
		return d.replace(container.start+1, container.end-1, newline+indent+text+newline+indent[len(unit):])
	}
	end := items[len(items)-1].end
	return d.replace(end, end, ","+newline+indent+text)
}

// remove takes an item out, with its comma.
func (d document) remove(container, item span) document {
	switch items := d.items(container); {
	case len(items) == 1:
		return d.replace(container.start+1, container.end-1, "")
	case item == items[0]:
		return d.replace(item.after, item.end+bytes.IndexByte(d[item.end:], ',')+1, "")
	}
	return d.replace(item.after, item.end, "")
}

func (d document) replace(start, end int, text string) document {
	return slices.Concat(d[:start], document(text), d[end:])
}

// lineOf returns the line of an error from decoding the root.
func (d document) lineOf(err error) int {
	offset := int64(0)
	if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset = broken.ByteOffset
	} else if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		offset = wrong.ByteOffset
	}
	return 1 + bytes.Count(d[:min(d.root().start+int(offset), len(d))], []byte("\n"))
}
