package native

import (
	"os"
	"slices"

	"github.com/fanloft/fanloft/drivers/claude/internal/translate"
	"github.com/fanloft/fanloft/drivers/native"
)

// recentBytes is how much of a transcript's end is searched for open calls.
const recentBytes = 2 << 20

// openCalls follows the calls in one transcript that may be waiting for a
// permission: those that have neither started nor ended.
type openCalls struct {
	lines native.Lines
	open  []translate.Block // oldest first
}

func followCalls(path string) *openCalls {
	c := &openCalls{lines: native.Lines{Path: path}}
	if info, err := os.Stat(path); err == nil {
		c.lines.Offset = max(info.Size()-recentBytes, 0) // the piece of a line there is no JSON
	}
	c.update(func(translate.Block) {})
	return c
}

// update reads on, and tells of each new call, even if it is over already.
func (c *openCalls) update(called func(translate.Block)) {
	var r row
	for line := c.lines.Next(); line != nil; line = c.lines.Next() {
		switch {
		case isBookkeeping(line) || !r.parse(line):
		case r.kind.is("call-started"):
			c.close(r.callID.String())
		case r.subtype.is("turn_duration"), r.kind.is("cost-state"):
			c.open = nil
		case r.kind.is("assistant"), r.kind.is("user"):
			for _, block := range contentOf(r.content) {
				switch block.Type {
				case "tool_use":
					c.open = append(c.open, block)
					called(block)
				case "tool_result":
					c.close(block.CallID)
				}
			}
		}
	}
}

func (c *openCalls) close(id string) {
	c.open = slices.DeleteFunc(c.open, func(call translate.Block) bool { return call.ID == id })
}

func (c *openCalls) has(id string) bool {
	return slices.ContainsFunc(c.open, func(call translate.Block) bool { return call.ID == id })
}
