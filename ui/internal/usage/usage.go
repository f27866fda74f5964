// Package usage is the table of who spent what.
package usage

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
	"github.com/fanloft/fanloft/ui/report"
)

// Open shows the table by case.
func Open(*view.Context) view.View { return &usage{} }

type usage struct {
	table int
	// sorted is the column that orders the rows. The first keeps the run's order.
	sorted   int
	reversed bool
	window   view.Window
	// chosen is the node of the row under the cursor in the last frame.
	chosen view.NodeID
}

var usageTables = []struct {
	name string
	rows func(vc *view.Context) []usageRow
}{{"case", caseUsage}, {"agent", agentUsage}, {"model", modelUsage}}

// The column of names is between these widths.
const leastName, mostName = 16, 48

func (v *usage) rows(vc *view.Context) []usageRow {
	rows := usageTables[v.table].rows(vc)
	if value := usageColumns[v.sorted].value; value != nil {
		slices.SortStableFunc(rows, func(a, b usageRow) int { return cmp.Compare(value(b), value(a)) })
	}
	if v.reversed {
		slices.Reverse(rows)
	}
	return rows
}

// columns returns the range of columns that fit, from the left unless the sorted one needs the room.
func (v *usage) columns(room int) (from, to, width int) {
	for from, to = 1, 1; to < len(usageColumns) && (to <= v.sorted || width+usageColumns[to].width <= room); to++ {
		for width += usageColumns[to].width; width > room && from < to; from++ {
			width -= usageColumns[from].width
		}
	}
	return from, to, width
}

// Draw implements [view.View].
func (v *usage) Draw(vc *view.Context, w, h int) []string {
	const detailHeight = 3
	inner, rows, g := w-view.BoxMargin, v.rows(vc), &vc.Theme.Glyphs
	first, last, width := v.columns(inner - leastName)
	gap := view.Clamp((inner-width-2*leastName)/(last-first+4), 0, 2)
	width += gap * (last - first)
	nameWidth := min(inner-width, mostName)
	sparkWidth := inner - width - nameWidth - 2

	heading := func(column int, title string) string {
		if column == v.sorted {
			return vc.Theme.Select(title)
		}
		return vc.Theme.Dim.Paint(title)
	}
	line := text.Fit(heading(0, usageTables[v.table].name), nameWidth)
	for i := first; i < last; i++ {
		line += text.AlignRight(heading(i, usageColumns[i].title), usageColumns[i].width+gap)
	}
	body, room := []string{line}, h-3
	if room > 2*detailHeight {
		room -= detailHeight
	}
	from, to := v.window.FitCursor(len(rows), room)
	for i, row := range rows[from:to] {
		line := text.Fit(row.label(vc, nameWidth-1), nameWidth)
		for _, column := range usageColumns[first:last] {
			cell := vc.Theme.Dim.Paint(g.Unknown)
			if value := column.value(row); value != unknown {
				cell = column.write(row, value)
			}
			line += text.AlignRight(cell, column.width+gap)
		}
		body = append(body, vc.ListLine(line, nameWidth+width, from+i == v.window.Cursor)+"  "+sparkline(vc, row.history, sparkWidth))
	}
	if v.chosen = (view.NodeID{}); len(rows) > 0 {
		row := rows[v.window.Cursor]
		v.chosen, body = row.node, slices.Concat(body, make([]string, room-(to-from)+1), row.detail(vc, inner))
	}
	frame := vc.PaneBox("Usage by "+usageTables[v.table].name, true)
	frame.Status = vc.Theme.Dim.Paint("read, write, hit: cache " + g.Dot + " tree: with subagents")
	frame.Note = vc.Theme.Dim.Over(v.window.Hidden(vc))
	return frame.Draw(vc, body, w, h)
}

func (r usageRow) label(vc *view.Context, w int) string {
	if r.name != "" {
		return text.Cut(r.name, w, vc.Theme.Glyphs.Ellipsis)
	}
	_, c, a := vc.Find(r.node)
	return vc.PathOf(c, a, w)
}

func (r usageRow) detail(vc *view.Context, w int) []string {
	const gaugeWidth = 10
	g := &vc.Theme.Glyphs
	facts := []string{vc.Theme.Strong.Paint(r.label(vc, w/2))}
	if size := r.context.Size; size > 0 && r.context.Used > 0 {
		full := int(min(r.context.Used, size) * gaugeWidth / size)
		gauge := vc.Theme.Accent.Paint(strings.Repeat(g.GaugeFull, full)) + vc.Theme.Dim.Paint(strings.Repeat(g.GaugeEmpty, gaugeWidth-full))
		facts = append(facts, fmt.Sprintf("context %s %s of %s", gauge, text.Tokens(r.context.Used), text.Tokens(size)))
	} else if r.context.Used > 0 {
		facts = append(facts, "context "+text.Tokens(r.context.Used))
	}
	if r.subtree.Priced && r.subtree != r.own {
		facts = append(facts, "tree "+report.Cost(r.subtree, ""))
	}
	if unpriced := r.own.Shown().Unpriced; unpriced > 0 {
		facts = append(facts, text.Count(unpriced, "unpriced call"))
	}
	lines := []string{text.Cut(vc.Dots(facts...), w, g.Ellipsis)}
	if label := "tokens over time "; len(r.history) > 0 {
		lines = append(lines, vc.Theme.Dim.Paint(label)+sparkline(vc, r.history, w-len(label)))
	}
	return lines
}

// sparkline draws the tokens spent in each of w equal parts of the run.
func sparkline(vc *view.Context, history []state.Sample, w int) string {
	if w < 4 || len(history) == 0 {
		return ""
	}
	spent, before, end := make([]int64, w), int64(0), vc.Run.State.Elapsed(vc.Run.Now)
	for i := range spent {
		until := end * time.Duration(i+1) / time.Duration(w)
		if n := sort.Search(len(history), func(j int) bool { return history[j].At > until }); n > 0 {
			spent[i], before = max(history[n-1].Tokens-before, 0), history[n-1].Tokens
		}
	}
	// The tallest glyph would run into the line above.
	levels, most := vc.Theme.Glyphs.Spark[:len(vc.Theme.Glyphs.Spark)-1], max(slices.Max(spent), 1)
	var line strings.Builder
	for _, tokens := range spent {
		line.WriteString(levels[(tokens*int64(len(levels)-1)+most-1)/most])
	}
	return vc.Theme.Accent.Paint(line.String())
}

// Act implements [view.View].
func (v *usage) Act(_ *view.Context, action keys.Action) view.Request {
	switch action {
	case keys.Pane:
		v.table, v.window = (v.table+1)%len(usageTables), view.Window{}
	case keys.Left:
		v.sorted = (v.sorted + len(usageColumns) - 1) % len(usageColumns)
	case keys.Right:
		v.sorted = (v.sorted + 1) % len(usageColumns)
	case keys.Reverse:
		v.reversed = !v.reversed
	case keys.Open:
		if v.chosen.Run != "" {
			return view.Reveal(v.chosen)
		}
	default:
		return view.HandledIf(v.window.MoveBy(action))
	}
	return view.Handled
}

// Point implements [view.Pointer].
func (v *usage) Point(_ *view.Context, _, y, wheel int) view.Request {
	v.window.PointAt(y-2, wheel)
	return nil
}

// Hints implements [view.View].
func (v *usage) Hints(vc *view.Context) []view.Hint {
	return []view.Hint{
		vc.Hint(keys.Pane, "by ", usageTables[(v.table+1)%len(usageTables)].name),
		vc.Pair(keys.Left, keys.Right, "sort"), vc.Hint(keys.Reverse), vc.Hint(keys.Open, "go there"),
	}
}
