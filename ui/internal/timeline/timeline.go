// Package timeline draws a lane for each line of the tree, on one clock that
// shortens long waits.
package timeline

import (
	"math/bits"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/describe"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// atTheEnd is where a cursor is that keeps up with the run.
const atTheEnd time.Duration = -1

// Open shows the whole of the selected run.
func Open(*view.Context) view.View { return &timeline{at: atTheEnd} }

type timeline struct {
	// nodes are the lines of the tree that belong to the run.
	nodes  []view.Node
	window view.Window
	// zoom is the time in a cell, or 0 to fit the whole run.
	zoom time.Duration
	// at is the cursor, in the time of the run.
	at time.Duration

	// The scale of the last frame. from and cell are in the time that timeScale
	// shows, and end is in that of the run.
	timeScale       timeScale
	from, cell, end time.Duration
	left, cells     int
	// cuts has, for each column, the length of the waits that are marked in it.
	cuts  []time.Duration
	lanes lanes
}

func (t *timeline) cursor() time.Duration {
	if t.at == atTheEnd {
		return t.end
	}
	return min(t.at, t.end)
}

// wholeCell fits the whole run. It grows in steps of a few percent, so that the
// lanes hold still between them.
func (t *timeline) wholeCell() time.Duration {
	exact := t.timeScale.shown(t.end) / time.Duration(t.cells)
	step := time.Millisecond << bits.Len64(uint64(exact.Milliseconds()/64))
	return exact.Truncate(step) + step
}

// scale fits the run, or the part around the cursor, into the cells.
func (t *timeline) scale() {
	if t.zoom == 0 {
		t.from, t.cell = 0, t.wholeCell()
	} else {
		t.cell = t.zoom
		at := t.timeScale.shown(t.cursor()).Truncate(t.cell)
		t.from = max(min(max(t.from, at-t.cell*time.Duration(t.cells-1)), at), 0).Truncate(t.cell)
	}
	t.cuts = make([]time.Duration, t.cells)
	for _, c := range t.timeScale.cuts {
		if from, to := max(c.start, t.from), min(c.start+t.timeScale.span, t.from+t.cell*time.Duration(t.cells)); from < to {
			t.cuts[t.column((from+to)/2)] += c.To - c.From
		}
	}
}

// span returns the time of the run that a column covers.
func (t *timeline) span(column int) (from, to time.Duration) {
	start := t.from + t.cell*time.Duration(column)
	return t.timeScale.real(start), t.timeScale.real(start + t.cell)
}

// elapsedSpans returns those of the columns that the run has reached.
func (t *timeline) elapsedSpans() []span {
	spans := make([]span, 0, t.cells)
	for column := range t.cells {
		if from, to := t.span(column); from <= t.end {
			spans = append(spans, span{from, min(to, t.end+1)})
		}
	}
	return spans
}

// Draw implements [view.View].
func (t *timeline) Draw(vc *view.Context, w, h int) []string {
	const clockWidth = 9
	inner := w - view.BoxMargin
	t.left = view.Clamp(inner/3, 10, 34)
	t.end, t.cells = vc.Run.State.Elapsed(vc.Run.Now), max(inner-t.left-clockWidth, 1)
	t.timeScale = newTimeScale(vc.Run.State.Waits(t.end), t.end, t.cells)
	t.scale()
	t.lanes.nextFrame(t.elapsedSpans(), vc.Run.State.Now)
	slowest := map[int]map[int32]bool{}

	body := []string{text.Spaces(t.left) + t.axis(vc)}
	from, to := t.window.FitCursor(len(t.nodes), h-3)
	for i, n := range t.nodes[from:to] {
		c, a := n.Case, n.Agent
		if slowest[c.Index] == nil {
			slowest[c.Index] = slowestBranch(c, vc.Run.Now)
		}
		took := vc.Theme.Dim.Paint(text.Span(c.Clock.At(vc.Run.Now))) + "  "
		if a != nil && slowest[c.Index][a.Index] {
			took = vc.Theme.Warning.Paint(text.Span(a.Clock.At(vc.Run.Now)) + " " + vc.Theme.Glyphs.Left)
		} else if a != nil {
			took = vc.Theme.Dim.Paint(text.Span(a.Clock.At(vc.Run.Now))) + "  "
		}
		selected := from+i == t.window.Cursor
		label := vc.ListLine(vc.Label(n, t.left/2), t.left-1, selected)
		body = append(body, text.Fit(label, t.left)+t.lane(vc, n, selected)+text.AlignRight(took, clockWidth))
	}
	frame, g := vc.PaneBox("Timeline", true), &vc.Theme.Glyphs
	at := text.Span(t.cursor())
	if describe.IsLong(vc.Run) {
		at = describe.Moment(vc.Run, t.cursor()).Format("Mon 15:04:05")
	}
	frame.Status = vc.Dots(t.window.Hidden(vc), "at "+at, vc.Theme.Dim.Paint(text.Span(t.cell)+" a cell"))
	waiting := " waiting for an answer"
	if len(t.timeScale.cuts) > 0 {
		waiting = " waiting  " + vc.Theme.Warning.Paint(g.Gap) + " wait shortened"
	}
	frame.Note = strings.Join([]string{
		vc.Theme.Running.Paint(g.FillModel) + " model", vc.Theme.Done.Paint(g.FillTool) + " tool",
		vc.Theme.Waiting.Paint(g.FillWaiting) + waiting, vc.Theme.Warning.Paint(g.Left) + " slowest branch",
	}, "  ")
	return frame.Draw(vc, body, w, h)
}

// slowestBranch marks the way down through the subagents that took longest.
func slowestBranch(c *state.Case, now time.Duration) map[int32]bool {
	marked := map[int32]bool{}
	for a := c.Main(); len(a.Children) > 0; {
		a = slices.MaxFunc(a.Children, func(x, y *state.Agent) int { return int(x.Clock.At(now) - y.Clock.At(now)) })
		marked[a.Index] = true
	}
	return marked
}

// column returns the column of a time on the shortened clock.
func (t *timeline) column(at time.Duration) int {
	return view.Clamp(int((at-t.from)/t.cell), 0, t.cells-1)
}

func (t *timeline) cursorColumn() int { return t.column(t.timeScale.shown(t.cursor())) }

// A fill is how one cell of a lane looks.
type fill struct {
	glyph string
	style theme.Style
}

func (t *timeline) lane(vc *view.Context, n view.Node, selected bool) string {
	c, a := n.Case, n.Agent
	g := &vc.Theme.Glyphs
	fills := [...]fill{
		state.Absent: {" ", vc.Theme.Text}, state.Modelling: {g.FillModel, vc.Theme.Running},
		state.Tooling: {g.FillTool, vc.Theme.Done}, state.Blocked: {g.FillWaiting, vc.Theme.Waiting},
	}
	if a == nil {
		a = c.Main()
		// An open case has its main agent on the next line, and is only a rule over it.
		if rule := (fill{g.Horizontal, vc.Theme.Border}); n.Branches && !n.Collapsed {
			fills[state.Modelling], fills[state.Tooling], fills[state.Blocked] = rule, rule, rule
		}
	}
	var lane strings.Builder
	run, length, phases := fills[state.Absent], 0, t.lanes.of(a)
	for i := range t.cells {
		next := fills[state.Absent]
		if t.cuts[i] > 0 {
			next = fill{g.Gap, vc.Theme.Warning}
		} else if i < len(phases) {
			next = fills[phases[i]]
		}
		if selected && t.at != atTheEnd && i == t.cursorColumn() {
			next = fill{g.Cross, vc.Theme.Strong}
		}
		if next != run {
			lane.WriteString(run.style.Paint(strings.Repeat(run.glyph, length)))
			run, length = next, 0
		}
		length++
	}
	return lane.String() + run.style.Paint(strings.Repeat(run.glyph, length))
}

// Act implements [view.View].
func (t *timeline) Act(vc *view.Context, action keys.Action) view.Request {
	if t.cells == 0 {
		return nil
	}
	switch action {
	case keys.Left:
		t.at = t.timeScale.real(max(t.timeScale.shown(t.cursor())-t.cell, 0))
	case keys.Right:
		if t.at = t.timeScale.real(t.timeScale.shown(t.cursor()) + t.cell); t.at >= t.end {
			t.at = atTheEnd
		}
	case keys.ZoomIn:
		t.rezoom(max(t.cell/2, time.Millisecond))
	case keys.ZoomOut:
		t.rezoom(t.cell * 2)
	case keys.Open:
		return t.jump(vc)
	default:
		if !t.window.MoveBy(action) {
			return nil
		}
		return t.selectLane()
	}
	return view.Handled
}

// rezoom keeps the cursor in its column.
func (t *timeline) rezoom(cell time.Duration) {
	t.from = t.timeScale.shown(t.cursor()) - cell*time.Duration(t.cursorColumn())
	if t.zoom = cell; cell >= t.wholeCell() {
		t.zoom = 0
	}
	t.scale()
}

// Update implements [view.Updater].
func (t *timeline) Update(vc *view.Context) view.Request {
	t.nodes = t.nodes[:0]
	for _, n := range vc.Nodes {
		if n.ID == vc.Selected.ID {
			t.window.Cursor = len(t.nodes)
		}
		if n.Run == vc.Run {
			t.nodes = append(t.nodes, n)
		}
	}
	t.window.Length = len(t.nodes)
	return nil
}

func (t *timeline) selectLane() view.Request {
	if t.window.Cursor >= len(t.nodes) {
		return view.Handled
	}
	return view.Select(t.nodes[t.window.Cursor].ID)
}

// jump goes to what the selected agent was doing at the cursor.
func (t *timeline) jump(vc *view.Context) view.Request {
	rows := view.Rows{Case: vc.Selected.Case, Agent: vc.Selected.Agent}
	if rows.Len() == 0 {
		return view.Handled
	}
	return view.ShowRow{Case: vc.Selected.ID, Row: rows.Index(max(rows.Before(t.cursor()+1)-1, 0))}
}

// Point implements [view.Pointer].
func (t *timeline) Point(_ *view.Context, x, y, wheel int) view.Request {
	t.window.PointAt(y-2, wheel)
	if column := x - view.BoxMargin/2 - t.left; wheel == 0 && column >= 0 && column < t.cells {
		t.at, _ = t.span(column)
	}
	return t.selectLane()
}

// Hints implements [view.View].
func (t *timeline) Hints(vc *view.Context) []view.Hint {
	return []view.Hint{
		vc.Pair(keys.Up, keys.Down, "agent"), vc.Pair(keys.Left, keys.Right, "time"), vc.Pair(keys.ZoomIn, keys.ZoomOut, "zoom"),
		{Key: "enter", Does: "go there"},
	}
}
