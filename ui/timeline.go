package ui

import (
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// atTheEnd is where a cursor is that keeps up with the run.
const atTheEnd time.Duration = -1

// A timeline draws a lane for each line of the tree, on one clock.
type timeline struct {
	tree *tree
	// zoom is the time in a cell, or 0 to fit the whole run.
	zoom time.Duration
	at   time.Duration

	// The scale of the last frame.
	from, cell, end time.Duration
	left, cells     int
}

func (t *timeline) cursor() time.Duration {
	if t.at == atTheEnd {
		return t.end
	}
	return min(t.at, t.end)
}

func (t *timeline) wholeCell() time.Duration { return t.end/time.Duration(t.cells) + time.Millisecond }

// scale fits the run, or the part around the cursor, into so many cells.
func (t *timeline) scale(end time.Duration, cells int) {
	t.end, t.cells = end, cells
	if t.zoom == 0 {
		t.from, t.cell = 0, t.wholeCell()
		return
	}
	t.cell = t.zoom
	at := t.cursor().Truncate(t.cell)
	t.from = max(min(max(t.from, at-t.cell*time.Duration(cells-1)), at), 0).Truncate(t.cell)
}

func (t *timeline) draw(s *scene, w, h int) []string {
	const clockWidth = 9
	inner := w - boxMargin
	t.left = clamp(inner/3, 10, 34)
	t.scale(s.run.Elapsed(s.now), max(inner-t.left-clockWidth, 1))
	p, slowest := t.tree.painter(s), map[int]map[int32]bool{}

	body := []string{text.Spaces(t.left) + t.axis(s)}
	from, to := t.tree.window.fitCursor(len(t.tree.nodes), h-3)
	for i, n := range t.tree.nodes[from:to] {
		c, a := n.in(s.run)
		if slowest[c.Index] == nil {
			slowest[c.Index] = slowestBranch(c, s.now)
		}
		took := s.th.Dim.Paint(text.Span(c.Clock.At(s.now))) + "  "
		if a != nil && slowest[c.Index][a.Index] {
			took = s.th.Warning.Paint(text.Span(a.Clock.At(s.now)) + " " + s.th.Glyphs.Left)
		} else if a != nil {
			took = s.th.Dim.Paint(text.Span(a.Clock.At(s.now))) + "  "
		}
		selected := from+i == t.tree.window.cursor
		label := s.listLine(p.label(n, t.left/2), t.left-1, selected)
		body = append(body, text.Fit(label, t.left)+t.lane(s, n, selected)+alignRight(took, clockWidth))
	}
	frame, g := s.paneBox("Timeline", true), &s.th.Glyphs
	frame.status = s.dots(t.tree.window.hidden(s), "at "+text.Span(t.cursor()), s.th.Dim.Paint(text.Span(t.cell)+" a cell"))
	frame.note = strings.Join([]string{
		s.th.Running.Paint(g.FillModel) + " model", s.th.Done.Paint(g.FillTool) + " tool",
		s.th.Waiting.Paint(g.FillWaiting) + " waiting for an answer", s.th.Warning.Paint(g.Left) + " slowest branch",
	}, "  ")
	return frame.draw(s, body, w, h)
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

// axis marks round times, and the cursor.
func (t *timeline) axis(s *scene) string {
	const leastGap = 9
	step := time.Hour * (t.cell*leastGap/time.Hour + 1)
	for _, ms := range []time.Duration{10, 20, 50, 100, 200, 500, 1e3, 2e3, 5e3, 10e3, 15e3, 30e3, 60e3, 120e3, 300e3, 600e3, 900e3, 1800e3} {
		if ms*time.Millisecond >= t.cell*leastGap {
			step = ms * time.Millisecond
			break
		}
	}
	cells, cursor := slices.Repeat([]string{" "}, t.cells), t.column(t.cursor())
	for at := (t.from + step - 1).Truncate(step); at < t.from+t.cell*time.Duration(t.cells); at += step {
		label := text.Clock(at)
		if step < time.Second {
			label = at.String()
		}
		if i, marks := t.column(at), strings.Split(s.th.Glyphs.Trunk+label, ""); i+len(marks) <= len(cells) && (cursor <= i || cursor >= i+len(marks)) {
			copy(cells[i:], marks)
		}
	}
	return s.th.Dim.Paint(strings.Join(cells[:cursor], "")) + s.th.Accent.Paint(s.th.Glyphs.Open) + s.th.Dim.Paint(strings.Join(cells[cursor+1:], ""))
}

func (t *timeline) column(at time.Duration) int { return clamp(int((at-t.from)/t.cell), 0, t.cells-1) }

// A fill is how one cell of a lane looks.
type fill struct {
	glyph string
	style theme.Style
}

func (t *timeline) lane(s *scene, n node, selected bool) string {
	c, a := n.in(s.run)
	g := &s.th.Glyphs
	fills := [...]fill{
		state.Absent: {" ", s.th.Text}, state.Modelling: {g.FillModel, s.th.Running},
		state.Tooling: {g.FillTool, s.th.Done}, state.Blocked: {g.FillWaiting, s.th.Waiting},
	}
	if a == nil {
		a = c.Main()
		// An open case has its main agent on the next line, and is only a rule over it.
		if rule := (fill{g.Horizontal, s.th.Border}); n.branches && !t.tree.folded[n.place] {
			fills[state.Modelling], fills[state.Tooling], fills[state.Blocked] = rule, rule, rule
		}
	}
	var lane strings.Builder
	run, length := fills[state.Absent], 0
	for i := range t.cells {
		from, next := t.from+t.cell*time.Duration(i), fills[state.Absent]
		if from <= t.end {
			next = fills[a.PhaseDuring(from, min(from+t.cell, t.end+1))]
		}
		if selected && t.at != atTheEnd && i == t.column(t.cursor()) {
			next = fill{g.Cross, s.th.Strong}
		}
		if next != run {
			lane.WriteString(run.style.Paint(strings.Repeat(run.glyph, length)))
			run, length = next, 0
		}
		length++
	}
	return lane.String() + run.style.Paint(strings.Repeat(run.glyph, length))
}

func (t *timeline) act(m *model, action keys.Action) bool {
	if t.cells == 0 {
		return false
	}
	switch action {
	case keys.Left:
		t.at = max(t.cursor()-t.cell, 0)
	case keys.Right:
		if t.at = t.cursor() + t.cell; t.at >= t.end {
			t.at = atTheEnd
		}
	case keys.ZoomIn:
		t.rezoom(max(t.cell/2, time.Millisecond))
	case keys.ZoomOut:
		t.rezoom(t.cell * 2)
	case keys.FoldAll:
		t.tree.foldAll(m.run)
	case keys.Open:
		t.jump(m)
	default:
		if !t.tree.window.moveBy(action) {
			return false
		}
		t.tree.moved()
	}
	return true
}

// rezoom keeps the cursor in its column.
func (t *timeline) rezoom(cell time.Duration) {
	t.from = t.cursor() - cell*time.Duration(t.column(t.cursor()))
	if t.zoom = cell; cell >= t.wholeCell() {
		t.zoom = 0
	}
	t.scale(t.end, t.cells)
}

// jump goes to what the selected agent was doing at the cursor.
func (t *timeline) jump(m *model) {
	rows := m.panes.rows(m.run)
	if rows.len() == 0 {
		return
	}
	after := sort.Search(rows.len(), func(i int) bool { return rows.c.Rows.At(rows.index(i)).At > t.cursor() })
	m.showRow(rows.c, rows.index(max(after-1, 0)))
}

func (t *timeline) point(_ *model, x, y, wheel int) {
	t.tree.window.pointAt(y-2, wheel)
	t.tree.moved()
	if column := x - boxMargin/2 - t.left; wheel == 0 && column >= 0 && column < t.cells {
		t.at = t.from + t.cell*time.Duration(column)
	}
}

func (t *timeline) hints(m *model) []hint {
	return []hint{
		m.pair(keys.Up, keys.Down, "agent"), m.pair(keys.Left, keys.Right, "time"), m.pair(keys.ZoomIn, keys.ZoomOut, "zoom"),
		{"enter", "go there"},
	}
}
