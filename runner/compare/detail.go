package compare

import (
	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/state"
)

// A Detail is all that was compared of one side. It has <varies> for ids and
// times, and relative paths, so that two differ only where the attempts do.
type Detail struct{ Input, Result string }

// Details reads both sides of a line back from the journals. It is not safe for concurrent use.
func (al *Alignment) Details(line Line) (a, b Detail) {
	return al.a.detail(line.A, line.IsAgent), al.b.detail(line.B, line.IsAgent)
}

func (t *tree) detail(side Side, isAgent bool) Detail {
	switch {
	case side.Agent == nil:
		return Detail{}
	case isAgent && side.Failed && side.Agent.Parent == nil:
		return Detail{t.scrubbed(t.taskOf(side.Agent), false), "did not pass"}
	case isAgent:
		return Detail{t.scrubbed(t.taskOf(side.Agent), false), string(side.Agent.Status())}
	}
	read := t.Case.CallAt(side.Row, t.Journal)
	_, _, input := t.inputOf(read)
	ending := map[state.RowState]string{state.Open: "(no result yet)", state.Bad: "(failed)", state.Cut: "(cut off)"}[read.State]
	return Detail{t.scrubbed(input, false), join("\n", t.scrubbed(read.Result, true), ending)}
}

// Changes returns what each side did to a file, scrubbed as a [Detail] is.
func (al *Alignment) Changes(file File) (a, b string) {
	text := func(t *tree, change *drivers.Change) string {
		if change == nil {
			return ""
		}
		return t.scrubbed(changeText(*change), false)
	}
	return text(al.a, file.A), text(al.b, file.B)
}
