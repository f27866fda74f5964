package render

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"

	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/text"
)

const (
	// A table that would squeeze a column below this is listed row by row.
	minColumn = 8
	// The cells between two columns: a rule, with a space on each side.
	columnGap = 3
)

func (d document) table(table *extast.Table, w int) []string {
	r, th := d.Renderer, d.Theme
	var (
		rows   [][]string
		widths []int
		lines  []string
	)
	style := th.Strong
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		cells := d.cells(row, style)
		for i, cell := range cells {
			if i == len(widths) {
				widths = append(widths, 1)
			}
			widths[i] = max(widths[i], min(text.Width(cell), w+1))
		}
		rows, style = append(rows, cells), th.Text
	}
	if !squeeze(widths, w-columnGap*(len(widths)-1)) {
		return r.records(rows, w)
	}

	rules := make([]string, len(widths))
	for i, width := range widths {
		rules[i] = strings.Repeat(th.Glyphs.Horizontal, width)
	}
	for i, cells := range rows {
		lines = append(lines, r.tableRow(cells, widths, table.Alignments)...)
		if i == 0 {
			lines = append(lines, th.Border.Paint(strings.Join(rules, th.Glyphs.Horizontal+th.Glyphs.Cross+th.Glyphs.Horizontal)))
		}
	}
	return lines
}

// cells keeps, as one more cell, what a row holds past the header's columns.
func (d document) cells(row ast.Node, style theme.Style) []string {
	var cells []string
	for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
		cells = append(cells, d.inline(cell, style))
	}
	if last := row.LastChild().Lines(); last.Len() > 0 {
		rest, _, _ := bytes.Cut(d.src[last.At(0).Stop:], []byte("\n"))
		if rest = bytes.Trim(rest, "| "); len(rest) > 0 {
			cells = append(cells, style.Paint(string(rest)))
		}
	}
	return cells
}

// squeeze narrows the widest columns until all fit in room, if they can.
func squeeze(widths []int, room int) bool {
	if room < len(widths) {
		return false
	}
	for _, width := range widths {
		room -= width
	}
	for ; room < 0; room++ {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest] <= minColumn {
			return false
		}
		widths[widest]--
	}
	return true
}

func (r Renderer) tableRow(cells []string, widths []int, alignments []extast.Alignment) []string {
	columns, height := make([][]string, len(widths)), 1
	for i, cell := range cells {
		columns[i] = text.Wrap(cell, widths[i])
		height = max(height, len(columns[i]))
	}
	lines, parts := make([]string, height), make([]string, len(widths))
	for y := range lines {
		for i, width := range widths {
			var part string
			if y < len(columns[i]) {
				part = columns[i][y]
			}
			if i < len(alignments) && (alignments[i] == extast.AlignRight || alignments[i] == extast.AlignCenter) {
				slack := width - text.Width(part)
				if alignments[i] == extast.AlignCenter {
					slack /= 2
				}
				part = text.Spaces(slack) + part
			}
			parts[i] = text.Fit(part, width)
		}
		lines[y] = strings.TrimRight(strings.Join(parts, " "+r.Theme.Border.Paint(r.Theme.Glyphs.Vertical)+" "), " ")
	}
	return lines
}

// records lists a table that is too wide, a row to a paragraph and its header
// first. Each cell starts with the name of its column.
func (r Renderer) records(rows [][]string, w int) []string {
	th, header := r.Theme, rows[0]
	lines := text.Wrap(strings.Join(header, th.Dim.Paint(" "+th.Glyphs.Dot+" ")), w)
	for _, cells := range rows[1:] {
		lines = append(lines, "")
		for i, cell := range cells {
			if i < len(header) && header[i] != "" {
				cell = text.Cut(header[i], w/2, th.Glyphs.Ellipsis) + th.Dim.Paint(":") + " " + cell
			}
			lines = append(lines, text.Wrap(cell, w)...)
		}
	}
	return lines
}
