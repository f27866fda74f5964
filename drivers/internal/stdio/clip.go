package stdio

import (
	"bytes"
	"unicode/utf8"
)

// How much of an oversized line is kept, in bytes.
const (
	// A string keeps longString, or shortString once arrays are being cut.
	longString  = 64 << 10
	shortString = 1 << 10
	// Arrays lose their other elements once this much is kept, and nested
	// objects their other members. The outermost members say what the line is,
	// so they stay.
	arrayBudget  = 1 << 20
	objectBudget = 2 << 20
	// mostKept stops a line that cannot be clipped as JSON.
	mostKept = 4 << 20
)

const clipMark = "… [clipped]"

// A clipper shortens a line of JSON as it streams by, and keeps it valid: the
// type and the ids of a message may come after its bulk.
type clipper struct {
	size int
	kept []byte
	// open holds the brackets that have not been closed.
	open []byte
	// dropTo is the depth whose remaining elements are being dropped, or 0.
	dropTo int

	inString, stringCut bool
	stringStart         int
	// escape is 0 outside an escape, -1 after its backslash, and otherwise
	// counts the hex digits to come.
	escape int
}

func (c *clipper) add(data []byte) {
	c.size += len(data)
	for len(data) > 0 && len(c.kept) < mostKept && len(c.open) < mostKept {
		if c.inString {
			data = c.addToString(data)
		} else {
			c.addSyntax(data[0])
			data = data[1:]
		}
	}
}

func (c *clipper) addSyntax(b byte) {
	switch depth := len(c.open); {
	case b == '"':
		c.inString, c.stringStart, c.stringCut = true, len(c.kept), c.dropTo > 0
	case b == '{' || b == '[':
		c.open = append(c.open, b)
	case (b == '}' || b == ']') && depth > 0:
		if c.open = c.open[:depth-1]; c.dropTo == depth {
			c.dropTo = 0
		}
	case b == ',' && depth > 1 && c.dropTo == 0:
		if len(c.kept) > objectBudget || len(c.kept) > arrayBudget && c.open[depth-1] == '[' {
			c.dropTo = depth
		}
	}
	if c.dropTo == 0 {
		c.kept = append(c.kept, b)
	}
}

// addToString takes at least one byte, and returns the rest.
func (c *clipper) addToString(data []byte) []byte {
	b := data[0]
	switch {
	case c.escape < 0 && b == 'u':
		c.escape = 4
	case c.escape != 0:
		c.escape = max(c.escape-1, 0)
	case b == '"':
		c.inString = false
		if c.dropTo == 0 {
			c.kept = append(c.kept, b)
		}
		return data[1:]
	case c.stringCut && b != '\\':
		if next := bytes.IndexAny(data, `"\`); next >= 0 {
			return data[next:]
		}
		return nil
	default:
		if !c.stringCut && c.stringIsFull() && utf8.RuneStart(b) {
			c.kept, c.stringCut = append(c.kept, clipMark...), true
		}
		if b == '\\' {
			c.escape = -1
		}
	}
	if !c.stringCut {
		c.kept = append(c.kept, b)
	}
	return data[1:]
}

func (c *clipper) stringIsFull() bool {
	length := len(c.kept) - c.stringStart
	return length > longString || length > shortString && c.stringStart > arrayBudget
}

// line returns what was kept. Of anything but JSON that is only the start.
func (c *clipper) line() []byte {
	if len(c.kept) < mostKept && len(c.open) == 0 && !c.inString {
		return c.kept
	}
	return append(c.kept[:min(len(c.kept), longString)], clipMark...)
}
