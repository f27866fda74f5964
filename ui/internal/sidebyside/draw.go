package sidebyside

import (
	"fmt"
	"strings"
	"time"

	"github.com/fanloft/fanloft/runner/compare"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
	"github.com/fanloft/fanloft/ui/report"
)

// gutter is the width before the left side, and sign that between the two.
const gutter, sign = 2, 3

// Lines returns the whole table, collapsed, for printing.
func (t *Table) Lines(look *theme.Theme, w int) []string {
	vc := &view.Context{Theme: look}
	lines := append(t.header(vc, w), "")
	for _, r := range t.collapsed() {
		lines = append(lines, t.line(vc, r, w))
		if r.divergence > 0 && r.cells[0].text == r.cells[1].text {
			for _, line := range t.explain(vc, r, w-2*gutter) {
				lines = append(lines, text.Spaces(2*gutter)+line)
			}
		}
	}
	return append(lines, "", text.Sentence(t.divergences(0)))
}

// divergences says how many there are, or which one is selected.
func (t *Table) divergences(selected int) string {
	switch n := len(t.aligned.Divergences); {
	case n == 0:
		return "no divergence"
	case selected == 1 && n == 1:
		return "first and only divergence"
	case selected == 1:
		return fmt.Sprintf("first divergence, of %d", n)
	case selected > 0:
		return fmt.Sprintf("divergence %d of %d", selected, n)
	default:
		return text.Count(n, "divergence")
	}
}

func halfOf(w int) int { return max((w-gutter-sign)/2, 1) }

func halves(vc *view.Context, mark, left, between, right string, w int) string {
	half, ellipsis := halfOf(w), vc.Theme.Glyphs.Ellipsis
	return text.Fit(mark, gutter) + text.Fit(text.Cut(left, half, ellipsis), half) + " " + text.Fit(between, 1) + " " + text.Cut(right, half, ellipsis)
}

// name calls a side by what tells it from the other, which is cut last to fit in w cells.
func (t *Table) name(vc *view.Context, side, w int) string {
	const leastCase = 8
	own, other := t.sides[side], t.sides[1-side]
	var which string
	if own.Case.Number() > 1 || other.Case.Number() > 1 {
		which = fmt.Sprintf(", attempt %d", own.Case.Number())
	}
	name := text.Short(own.Case.ID)
	if run := text.Short(own.Run.ID); own.Run.ID != other.Run.ID {
		if text.Width(name+which+" of "+run) > w { // an id ends in what is unique
			run = vc.Theme.Glyphs.Ellipsis + run[strings.LastIndexByte(run, '-')+1:]
		}
		which += " of " + run
	}
	return text.Cut(name, max(w-text.Width(which), leastCase), vc.Theme.Glyphs.Ellipsis) + which
}

// header names the sides, with their figures and how the right one's differ.
func (t *Table) header(vc *view.Context, w int) []string {
	unknown, a, b := vc.Theme.Glyphs.Unknown, t.aligned.A, t.aligned.B
	a.Tally, b.Tally = a.Tally.Shown(), b.Tally.Shown()
	figures := func(of compare.Totals) string {
		var cost string
		if a.Tally.Priced || b.Tally.Priced {
			cost = report.Cost(of.Tally, unknown)
		}
		return vc.Dots(report.Tokens(of.Tally, unknown)+" tok", cost, text.Span(of.Time), text.Count(of.Calls, "call"))
	}
	var tokens, cost string
	if a.Tally.Known && b.Tally.Known {
		tokens = signed(b.Tally.Usage.Total()-a.Tally.Usage.Total(), func(n int64) string { return text.Tokens(n) + " tok" })
	}
	if a.Tally.Priced && b.Tally.Priced {
		cost = signed(b.Tally.USD-a.Tally.USD, text.Dollars)
	}
	change := vc.Dots(tokens, cost, signed(b.Time-a.Time, text.Span), signed(b.Calls-a.Calls, func(n int) string { return text.Count(n, "call") }))
	title := func(side int) string {
		return vc.Glyph(view.Verdict(t.sides[side].Case)) + " " + vc.Theme.Strong.Paint(t.name(vc, side, halfOf(w)-2))
	}
	return []string{
		halves(vc, "", title(0), "", title(1), w),
		halves(vc, "", figures(a), "", figures(b), w),
		halves(vc, "", "", "", vc.Theme.Accent.Over(change), w),
	}
}

func signed[N int | int64 | float64 | time.Duration](change N, write func(N) string) string {
	switch {
	case change > 0:
		return "+" + write(change)
	case change < 0:
		return "-" + write(-change)
	}
	return ""
}

func (t *Table) line(vc *view.Context, r row, w int) string {
	th, g := vc.Theme, &vc.Theme.Glyphs
	indent := text.Spaces(min(2*r.depth, w/8))
	switch r.kind {
	case headingRow:
		return th.Heading.Paint(r.words) + " " + th.Border.Paint(strings.Repeat(g.Horizontal, max(w-len(r.words)-1, 0)))
	case noteRow:
		return text.Spaces(gutter) + th.Dim.Paint(text.Line(r.words))
	case collapsedRow:
		collapsed := indent + th.Dim.Paint(g.Gap+" "+r.words)
		return halves(vc, "", collapsed, th.Border.Paint(g.Vertical), collapsed, w)
	}
	mark, between, styles := "", th.Border.Paint(g.Vertical), [2]theme.Style{th.Dim, th.Dim}
	if r.difference != compare.Same {
		between, styles = th.Warning.Paint(signs[r.difference]), [2]theme.Style{th.Removed, th.Added}
	}
	if r.difference == compare.OtherResult {
		styles = [2]theme.Style{th.Text, th.Text}
	}
	if r.divergence == 1 {
		mark = th.Warning.Paint(g.Play)
	} else if r.divergence > 1 {
		mark = th.Dim.Paint(g.Separator)
	}
	var sides [2]string
	for i, c := range r.cells {
		if sides[i] = indent; c.status != "" {
			sides[i] += vc.Glyph(c.status) + " "
		}
		sides[i] += styles[i].Paint(strings.TrimSpace(text.Short(c.name) + "  " + firstPart(c.text)))
	}
	return halves(vc, mark, sides[0], between, sides[1], w)
}

var signs = map[compare.Difference]string{compare.OtherInput: "~", compare.OtherResult: "!", compare.OnlyA: "<", compare.OnlyB: ">"}

// firstPart is more of a text than fits in a row, on one safe line.
func firstPart(raw string) string {
	const most = 600
	return text.Line(strings.ToValidUTF8(raw[:min(len(raw), most)], ""))
}
