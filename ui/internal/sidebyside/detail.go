package sidebyside

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/compare"
	"github.com/fanloft/fanloft/ui/internal/document"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A part is one thing that is compared of a row, as raw text for each side.
type part struct{ title, left, right string }

func (t *Table) parts(r row) []part {
	switch r.kind {
	case resultRow:
		whole := func(c cell) string { return strings.TrimSpace(c.name + "\n" + c.text) }
		return []part{{"Result", whole(r.cells[0]), whole(r.cells[1])}}
	case fileRow:
		a, b := t.aligned.Changes(t.aligned.Files[r.index])
		return []part{{"Change", a, b}}
	case callRow, agentRow:
		a, b := t.aligned.Details(t.aligned.Lines[r.index])
		if r.kind == agentRow {
			return []part{{"Task", a.Input, b.Input}, {"Ending", a.Result, b.Result}}
		}
		return []part{{"Input", a.Input, b.Input}, {"Result", a.Result, b.Result}}
	}
	return nil
}

// explain says how a row's sides differ, with the first place where they do.
func (t *Table) explain(vc *view.Context, r row, w int) []string {
	th := vc.Theme
	switch {
	case r.kind < resultRow:
		return nil
	case r.difference == compare.Same:
		return []string{th.Dim.Paint("No difference that counts.")}
	case r.difference == compare.OnlyA:
		return append([]string{"Only on the left:"}, text.Wrap(th.Removed.Paint(firstPart(r.cells[0].name+"  "+r.cells[0].text)), w)...)
	case r.difference == compare.OnlyB:
		return append([]string{"Only on the right:"}, text.Wrap(th.Added.Paint(firstPart(r.cells[1].name+"  "+r.cells[1].text)), w)...)
	}
	for _, p := range t.parts(r) {
		if p.left != p.right {
			left, right := firstDifference(p.left, p.right, w/3, th.Glyphs.Ellipsis)
			return []string{
				"The " + strings.ToLower(p.title) + " differs:",
				th.Dim.Paint("left   ") + th.Removed.Paint(cmp.Or(firstPart(left), "(nothing more)")),
				th.Dim.Paint("right  ") + th.Added.Paint(cmp.Or(firstPart(right), "(nothing more)")),
			}
		}
	}
	return []string{"Another tool was given the same."}
}

// firstDifference returns the line of each text in which they first differ,
// with at most lead bytes of what comes before that.
func firstDifference(a, b string, lead int, ellipsis string) (left, right string) {
	a, b = a+"\n", b+"\n"
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	from, cut := strings.LastIndexByte(a[:same], '\n')+1, ""
	if same-from > lead {
		for from, cut = same-lead, ellipsis; from < same && !utf8.RuneStart(a[from]); {
			from++
		}
	}
	left, _, _ = strings.Cut(a[from:], "\n")
	right, _, _ = strings.Cut(b[from:], "\n")
	return cut + left, cut + right
}

// page shows a row whole: as a diff where both sides have it and they differ.
func (t *Table) page(r row) document.Page {
	parts, oneSided := t.parts(r), r.difference == compare.OnlyA || r.difference == compare.OnlyB
	title := text.Short(cmp.Or(r.cells[0].name, r.cells[1].name))
	return document.Page{Title: title, Layout: func(vc *view.Context, w int) []string {
		th, draw := vc.Theme, render.Renderer{Theme: vc.Theme}
		left, right := t.name(vc, 0, w-2), t.name(vc, 1, w-2)
		legend := []string{th.Removed.Paint("- " + left), th.Added.Paint("+ " + right)}
		if oneSided {
			legend = []string{"Only in " + map[compare.Difference]string{compare.OnlyA: left, compare.OnlyB: right}[r.difference]}
		}
		blocks := [][]string{legend}
		for _, p := range parts {
			switch {
			case oneSided:
				blocks = append(blocks, vc.Section(p.title, draw.Plain(p.left+p.right, w)))
			case p.left == p.right:
				blocks = append(blocks, vc.Section(p.title+", the same in both", draw.Plain(p.left, w)))
			case r.kind == fileRow: // a diff of two diffs is hard to read
				file := t.aligned.Files[r.index]
				blocks = [][]string{
					vc.Section(left, draw.Preview([]drivers.Change{*file.A}, w)), vc.Section(right, draw.Preview([]drivers.Change{*file.B}, w)),
				}
			default:
				blocks = append(blocks, vc.Section(p.title, draw.Preview([]drivers.Change{{Old: p.left + "\n", New: p.right + "\n"}}, w)))
			}
		}
		return view.Sections(blocks...)
	}}
}
