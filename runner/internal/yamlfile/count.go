package yamlfile

import (
	"bytes"
	"fmt"
	"slices"
)

// A counter finds out whether a file is past the limits before it is parsed,
// since the parser needs 200 bytes for a value that can be written in two. It
// knows just enough YAML to skip text, and counts too little when in doubt.
type counter struct {
	data []byte
	// at is the next byte, and lineStart the first of its line.
	at, lineStart int
	values        int
	// blocks are the open lists and mappings that go by indentation, and flows
	// those in brackets.
	blocks []block
	flows  []flow
	// column is where the latest value started, in case it turns out to be a key.
	column int
}

type block struct {
	// depth is twice the column, plus one for a list, which may stand at the
	// column of its key.
	depth, items int
}

type flow struct {
	closer byte
	commas int32
}

// excessIn returns the limit that data is past, if any, and the line where.
func excessIn(data []byte) (line int, limit string) {
	c := counter{data: data}
	for c.at < len(data) && limit == "" {
		if c.token() > maxItems {
			limit = fmt.Sprintf("%d items in one list or mapping", maxItems)
		} else if c.values > maxValues {
			limit = fmt.Sprintf("%d values", maxValues)
		}
	}
	return 1 + bytes.Count(data[:min(c.at, len(data))], []byte("\n")), limit
}

// opening returns the first values of data as a document of their own. It ends
// between two items of a list or mapping, and is nil if data ends first.
func opening(data []byte, values int) []byte {
	c := counter{data: data}
	for c.at < len(data) {
		switch items := c.token(); {
		case c.values < values:
		case len(c.flows) == 0 && items > 1:
			return data[:c.lineStart]
		case len(c.flows) > 0 && items > 0:
			document := slices.Clone(data[:c.at-len(",")])
			for _, open := range slices.Backward(c.flows) {
				document = append(document, open.closer)
			}
			return document
		}
	}
	return nil
}

// token moves past one token. If that adds an item to a list or a mapping, it
// returns how many there are now.
func (c *counter) token() (items int) {
	b, column, inFlow := c.data[c.at], c.at-c.lineStart, len(c.flows) > 0
	c.at++
	switch {
	case b == '\n':
		c.lineStart = c.at
	case b == ' ' || b == '\t' || b == '\r':
	case b == '#':
		c.skipLine()
	case b == '&' || b == '!':
		for !c.blank(c.at) && (!inFlow || !isBracketOrComma(c.data[c.at])) {
			c.at++
		}
	case b == '[':
		c.flows, c.values = append(c.flows, flow{closer: ']'}), c.values+1
	case b == '{':
		c.flows, c.values = append(c.flows, flow{closer: '}'}), c.values+1
	case inFlow && (b == ']' || b == '}'):
		c.flows = c.flows[:len(c.flows)-1]
	case inFlow && b == ',':
		c.flows[len(c.flows)-1].commas++
		return int(c.flows[len(c.flows)-1].commas)
	case inFlow && b == ':':
	case b == ':' && c.blank(c.at):
		return c.addItem(2 * c.column)
	case b == '-' && c.blank(c.at) && !inFlow:
		return c.addItem(2*column + 1)
	default:
		c.column, c.values = column, c.values+1
		c.skipScalar(b)
	}
	return 0
}

func (c *counter) addItem(depth int) int {
	for len(c.blocks) > 0 && c.blocks[len(c.blocks)-1].depth > depth {
		c.blocks = c.blocks[:len(c.blocks)-1]
	}
	if len(c.blocks) == 0 || c.blocks[len(c.blocks)-1].depth < depth {
		c.blocks, c.values = append(c.blocks, block{depth: depth}), c.values+1
	}
	c.blocks[len(c.blocks)-1].items++
	return c.blocks[len(c.blocks)-1].items
}

func (c *counter) skipScalar(first byte) {
	switch first {
	case '"', '\'':
		for ; c.at < len(c.data) && c.data[c.at] != first; c.at++ {
			if first == '"' && c.data[c.at] == '\\' {
				c.at++
			}
		}
		if c.at++; first == '\'' && c.at < len(c.data) && c.data[c.at] == first {
			c.values-- // a doubled quote, after which the same text goes on
		}
	case '|', '>':
		c.skipLine()
		c.skipIndented()
	default:
		c.skipPlain()
	}
}

func (c *counter) skipPlain() {
	for inFlow := len(c.flows) > 0; c.at < len(c.data); c.at++ {
		switch b := c.data[c.at]; {
		case b == ':' && c.blank(c.at+1), b == '#' && c.blank(c.at-1), inFlow && isBracketOrComma(b):
			return
		case b == '\n' && !inFlow:
			c.skipIndented()
			return
		}
	}
}

// skipIndented moves from the end of a line past those that continue its text.
func (c *counter) skipIndented() {
	for len(c.blocks) > 0 && c.at < len(c.data) {
		next := c.at + 1
		for next < len(c.data) && c.data[next] == ' ' {
			next++
		}
		if indent := next - c.at - 1; indent <= c.blocks[len(c.blocks)-1].depth/2 && !c.blank(next) {
			return
		}
		c.at = next
		c.skipLine()
	}
}

func (c *counter) skipLine() {
	for c.at < len(c.data) && c.data[c.at] != '\n' {
		c.at++
	}
}

func (c *counter) blank(at int) bool { return at >= len(c.data) || c.data[at] <= ' ' }

func isBracketOrComma(b byte) bool { return b == ',' || b == '[' || b == ']' || b == '{' || b == '}' }
