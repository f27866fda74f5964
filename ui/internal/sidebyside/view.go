package sidebyside

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/fanloft/fanloft/runner/compare"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/document"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// An attempt that is at work is read again after a pause; see [view.Throttle].
const leastPause, pauseFactor = 500 * time.Millisecond, 10

type sideBySide struct {
	// openedBy also closes the view.
	openedBy keys.Action
	pair     func(*view.Context) [2]view.NodeID

	// Until there is a table, missing may say why there is none.
	table   *Table
	missing string
	shown   [2]version
	reading view.Throttle

	rows     []row
	expanded bool
	window   view.Window
	// moved is set once the operator has taken the cursor off the first divergence.
	moved bool
	// explanation is kept, since making one reads the journals.
	explanation explanation
	width       int
}

// A version changes whenever what is shown of an attempt does.
type version struct {
	id         view.NodeID
	status     journal.Status
	rows       int
	lastActive time.Duration
	tally      state.Tally
}

func newView(openedBy keys.Action, pair func(*view.Context) [2]view.NodeID) *sideBySide {
	return &sideBySide{openedBy: openedBy, pair: pair}
}

// Runs implements [view.Loader].
func (v *sideBySide) Runs(vc *view.Context) []*view.Run {
	pair := v.pair(vc)
	return slices.DeleteFunc([]*view.Run{vc.RunByID(pair[0].Run), vc.RunByID(pair[1].Run)}, func(run *view.Run) bool { return run == nil })
}

// Update implements [view.Updater].
func (v *sideBySide) Update(vc *view.Context) view.Request {
	var sides [2]compare.Attempt
	var versions [2]version
	for i, id := range v.pair(vc) {
		run, c, _ := vc.Find(id)
		switch {
		case run != nil && run.Err == nil && (run.Loading || run.State.Events == 0):
			return nil
		case c == nil:
			v.missing = fmt.Sprintf("There is no such attempt of %s in the run %s.", id.Case, id.Run)
			return nil
		}
		id = numbered(vc, id)
		sides[i] = compare.Attempt{Run: &state.Run{RunStarted: run.State.RunStarted, Now: run.Now}, Case: c, Journal: run.Reader}
		versions[i] = version{id: id, status: c.Status, rows: c.Rows.Len(), tally: c.Tally()}
		for _, a := range c.Agents {
			versions[i].lastActive = max(versions[i].lastActive, a.LastActive)
		}
	}
	if versions == v.shown {
		return nil
	} else if retry, ready := v.reading.Ready(); !ready {
		return retry
	}
	sides[0].Case, sides[1].Case = sides[0].Case.Snapshot(), sides[1].Case.Snapshot()
	return v.reading.Start(leastPause, pauseFactor, func(ctx context.Context) func() {
		table := NewTable(ctx, sides[0], sides[1])
		return func() {
			v.moved = v.moved && versions[1].id == v.shown[1].id
			v.table, v.shown = table, versions
			v.arrange()
		}
	})
}

// arrange makes the rows, and keeps the cursor on the one that it was on.
func (v *sideBySide) arrange() {
	was := v.current()
	if v.rows = v.table.rows; !v.expanded {
		v.rows = v.table.collapsed()
	}
	v.window.Length, v.explanation = len(v.rows), explanation{}
	if !v.moved {
		v.window.Cursor = 1
		v.step(1)
	} else if i := slices.IndexFunc(v.rows, func(r row) bool { return r.kind == was.kind && r.index >= was.index }); i >= 0 && was.kind > resultRow {
		v.window.Cursor = i
	}
	v.window.Move(0)
}

func (v *sideBySide) current() row {
	if v.window.Cursor >= len(v.rows) {
		return row{}
	}
	return v.rows[v.window.Cursor]
}

// step goes to the next or the previous divergence, round the end, and reports whether there is one.
func (v *sideBySide) step(direction int) bool {
	for n := 1; n <= len(v.rows); n++ {
		if i := (v.window.Cursor + direction*n + len(v.rows)) % len(v.rows); v.rows[i].divergence > 0 {
			v.window.Cursor = i
			return true
		}
	}
	return false
}

// Act implements [view.View].
func (v *sideBySide) Act(vc *view.Context, action keys.Action) view.Request {
	switch {
	case action == v.openedBy:
		return view.Perform(keys.Back)
	case v.table == nil:
		return nil
	}
	switch r := v.current(); {
	case action == keys.NextHit || action == keys.PreviousHit:
		if v.moved = true; !v.step(map[keys.Action]int{keys.NextHit: 1, keys.PreviousHit: -1}[action]) {
			return view.Tell("The two made the same calls, with the same results.")
		}
	case action == keys.CollapseAll || action == keys.Open && r.kind == collapsedRow:
		v.expanded, v.moved = !v.expanded, true
		v.arrange()
	case action == keys.Open && r.kind >= resultRow:
		return view.Push{View: document.New(v.table.page(r))}
	case action == keys.Copy:
		return view.Copy{Text: v.plain(vc)}
	case action == keys.Pager:
		return view.Page(v.plain(vc))
	case v.window.MoveBy(action):
		v.moved = true
	default:
		return nil
	}
	return view.Handled
}

func (v *sideBySide) plain(vc *view.Context) string {
	return ansi.Strip(strings.Join(v.table.Lines(vc.Theme, v.width), "\n"))
}

// Point implements [view.Pointer].
func (v *sideBySide) Point(_ *view.Context, _, y, wheel int) view.Request {
	v.window.PointAt(y-1-headerHeight, wheel)
	v.moved = true
	return nil
}

// Hints implements [view.View].
func (v *sideBySide) Hints(vc *view.Context) []view.Hint {
	verb := "expand"
	if v.expanded {
		verb = "collapse"
	}
	return []view.Hint{
		vc.Hint(keys.NextHit, "next divergence"), vc.Hint(keys.PreviousHit, "previous"), vc.Hint(keys.Open),
		vc.Hint(keys.CollapseAll, verb), vc.Hint(keys.Copy), vc.Hint(keys.Pager),
	}
}
