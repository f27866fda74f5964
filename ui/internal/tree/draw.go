package tree

import (
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

const (
	// From wideEnough on, a row has everything on one line.
	wideEnough = 70
	// The box is at least leastWidth wide, and allows activityWidth for what an agent is doing.
	leastWidth, activityWidth = 28, 14
	// leastName is how much of a name is kept when a warning needs its room.
	leastName = 16
)

// A table is the rows in sight, with the columns that any of them fills.
type table struct {
	*view.Context
	rows    map[int]row
	columns []column
}

type column struct {
	of    func(row) string
	width int
}

// table lays out the lines that fit in a box.
func (t *Tree) table(vc *view.Context, h int, wide bool) (tab table, from, to int) {
	if t.window.Cursor > 0 && t.window.Cursor <= t.window.Top && h > 3 && t.lines[t.window.Cursor-1].heading != (heading{}) {
		t.window.Top = t.window.Cursor - 1
	}
	from, to = t.window.FitCursor(len(t.lines), h-2-t.details(h, wide))
	p, tab := painter{vc, map[*state.Case][]state.Tally{}}, table{Context: vc, rows: map[int]row{}}
	for _, l := range t.lines[from:to] {
		if l.heading == (heading{}) {
			tab.rows[l.node] = p.row(t.nodes[l.node])
		}
	}
	tab.addColumn(4, func(r row) string { return r.tokens })
	if wide {
		tab.addColumn(6, func(r row) string { return r.cost })
		tab.addColumn(4, func(r row) string { return r.clock })
	}
	tab.addColumn(3, func(r row) string { return r.context })
	tab.addColumn(graphCells, func(r row) string { return r.graph })
	return tab, from, to
}

func (tab *table) addColumn(least int, of func(row) string) {
	width := 0
	for _, r := range tab.rows {
		width = max(width, text.Width(of(r)))
	}
	if width > 0 {
		tab.columns = append(tab.columns, column{of, max(width, least)})
	}
}

func (tab *table) figures(r row) (figures string) {
	for _, c := range tab.columns {
		figures += text.AlignRight(c.of(r), c.width+1)
	}
	return figures
}

// hasDetail reports whether a node may have a second line.
func hasDetail(n view.Node) bool {
	return n.Agent == nil && n.ID.Attempt == 0 && !n.Run.Earlier && (n.WholeRun && n.Run.Summary.Cases == 1 || !n.WholeRun && n.Case.Index != 0)
}

// details counts the second lines. There are none unless all that is current fits with them.
func (t *Tree) details(h int, wide bool) (count int) {
	for i, l := range t.lines {
		switch {
		case l.heading.earlier:
			return count
		case l.heading == (heading{}) && hasDetail(t.nodes[l.node]):
			count++
		}
		if wide || i+1+count > h-2 {
			return 0
		}
	}
	return count
}

// Width returns what the lines need, up to most. It does not shrink as they come
// and go, so that the pane beside it is not laid out again and again.
func (t *Tree) Width(vc *view.Context, most, h int) int {
	if t.width >= most {
		return most
	}
	tab, _, _ := t.table(vc, h, false)
	for i, r := range tab.rows {
		n := t.nodes[i]
		activity := min(text.Width(r.activity), activityWidth)
		if r.matters {
			activity = text.Width(r.activity)
		} else if !n.WholeRun {
			activity += text.Width(r.agent)
		}
		need := text.Width(vc.Label(n, most/3)+r.marks+tab.figures(r)) + activity + 3
		if hasDetail(n) {
			need = max(need, text.Width(tab.detail(n, r)))
		}
		t.width = max(t.width, (need+view.BoxMargin+3)&^3)
	}
	return view.Clamp(t.width, leastWidth, most)
}

// Draw returns the tree in its box.
func (t *Tree) Draw(vc *view.Context, w, h int, focused bool) []string {
	inner := w - view.BoxMargin
	tab, from, to := t.table(vc, h, inner >= wideEnough)
	detailed := t.details(h, inner >= wideEnough) > 0
	var body []string
	t.drawn = t.drawn[:0]
	for i := from; i < to; i++ {
		l := t.lines[i]
		var lines []string
		if l.heading != (heading{}) {
			lines = []string{tab.heading(l.heading)}
		} else {
			lines = tab.lines(t.nodes[l.node], tab.rows[l.node], inner, detailed)
		}
		for _, line := range lines {
			body, t.drawn = append(body, vc.ListLine(line, inner, i == t.window.Cursor)), append(t.drawn, i)
		}
	}
	frame := vc.PaneBox("Agents", focused)
	frame.Note = vc.Theme.Dim.Over(t.window.Hidden(vc))
	if t.filter != "" {
		frame.Status = vc.Theme.Warning.Paint("only " + text.Line(t.filter))
	}
	if len(t.nodes) == 0 {
		body = text.Wrap(vc.Theme.Dim.Paint(t.whyEmpty(vc)), inner)
	}
	return frame.Draw(vc, body, w, h)
}

func (t *Tree) whyEmpty(vc *view.Context) string {
	switch {
	case t.filter != "":
		return "Nothing matches. " + vc.Keys.Key(keys.Back) + " clears the filter."
	case vc.Overview:
		return "Nothing has run yet. " + vc.Keys.Key(keys.NewCase) + " starts a conversation. Sessions of Claude Code and Codex show here as they start."
	case vc.Run.Loading:
		return "Reading the run" + vc.Theme.Glyphs.Ellipsis
	}
	return "No cases yet."
}

func (tab *table) heading(h heading) string {
	if h.earlier {
		return tab.Theme.Heading.Paint("Earlier")
	}
	return tab.Theme.Heading.Paint(text.Short(h.name)) + "  " + tab.Theme.Dim.Paint(text.Short(h.branch))
}

// lines gives the name its room first, and what is left to the activity and the agent.
func (tab *table) lines(n view.Node, r row, w int, detailed bool) []string {
	const leastTail = 6
	ellipsis, figures, label := tab.Theme.Glyphs.Ellipsis, tab.figures(r), tab.Label(n, w/3)
	room := w - text.Width(figures+r.marks)
	detailed = detailed && hasDetail(n)
	tail, second := r.activity, tab.detail(n, r)
	// A conversation's title is a line of its prompt, and would leave no room for its work.
	working := n.WholeRun && n.Run.Summary.Cases == 1 && n.Status.Active()
	if working && !detailed && w >= wideEnough {
		label = text.Cut(label, room*3/5, ellipsis)
	}
	switch short := text.Width(label+r.activity)+2 > room; {
	case short && detailed && (r.matters || working && r.activity != ""):
		tail, second = "", indent(n)+r.activity
	case short && r.matters:
		label = text.Cut(label, max(room-text.Width(tail)-2, room/2, leastName), ellipsis)
	case r.matters, detailed && n.WholeRun:
	case detailed:
		if both := tab.Dots(r.agent, tail); tail == "" || text.Width(label+both)+2 <= room {
			tail = both
		}
	default:
		for _, fact := range []string{r.agent, r.model} {
			if more := tab.Dots(tail, fact); text.Width(label+more)+2 <= room {
				tail = more
			}
		}
	}
	left := text.Cut(label, room, ellipsis) + r.marks
	if spare := room - text.Width(label) - 2; tail != "" && spare >= min(leastTail, text.Width(tail)) {
		left += "  " + text.Cut(tail, spare, ellipsis)
	}
	lines := []string{text.Fit(left, w-text.Width(figures)) + figures, second}
	if !detailed {
		return lines[:1]
	}
	return lines
}

// detail is a row's second line, which has what a narrow one has no column for.
func (tab *table) detail(n view.Node, r row) string {
	if text.Width(r.cost) == 1 {
		r.cost = "" // a lone dash means nothing outside a column
	}
	if !n.WholeRun {
		r.agent = "" // it is beside the name
	}
	return indent(n) + tab.Dots(r.agent, r.model, r.cost, r.clock)
}

// indent reaches to the name of a case or a run.
func indent(n view.Node) string { return text.Spaces(4 + 2*n.Depth) }
