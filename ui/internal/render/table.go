package render

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/ui/internal/text"
)

const (
	// A table that would squeeze a column below this is listed row by row.
	minColumn = 8
	// The cells between two columns: a rule, with a space on each side.
	columnGap = 3
)

var tableRule = regexp.MustCompile(`^ *\|? *:?-+:? *(\| *:?-+:? *)*\|? *$`)

func startsTable(src []string) bool {
	return len(src) > 1 && strings.Contains(src[0], "|") && strings.Contains(src[1], "|") && tableRule.MatchString(src[1])
}

func (r Renderer) table(src []string, w int) (lines []string, used int) {
	th := r.Theme
	rows := [][]string{splitCells(src[0])}
	for used = 2; used < len(src) && strings.Contains(src[used], "|"); used++ {
		rows = append(rows, splitCells(src[used]))
	}
	var widths []int
	style := th.Strong
	for _, cells := range rows {
		for i, cell := range cells {
			if i == len(widths) {
				widths = append(widths, 1)
			}
			cells[i] = r.inline(cell, style)
			widths[i] = max(widths[i], min(text.Width(cells[i]), w+1))
		}
		style = th.Text
	}
	if !squeeze(widths, w-columnGap*(len(widths)-1)) {
		return r.records(rows, w), used
	}

	rules := make([]string, len(widths))
	for i, width := range widths {
		rules[i] = strings.Repeat(th.Glyphs.Horizontal, width)
	}
	alignments := splitCells(src[1])
	for i, cells := range rows {
		lines = append(lines, r.tableRow(cells, widths, alignments)...)
		if i == 0 {
			lines = append(lines, th.Border.Paint(strings.Join(rules, th.Glyphs.Horizontal+th.Glyphs.Cross+th.Glyphs.Horizontal)))
		}
	}
	return lines, used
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

func (r Renderer) tableRow(cells []string, widths []int, alignments []string) []string {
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
			if i < len(alignments) && strings.HasSuffix(alignments[i], ":") {
				slack := width - text.Width(part)
				if strings.HasPrefix(alignments[i], ":") {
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

// splitCells splits a row at each bar that is not escaped.
func splitCells(line string) []string {
	const escapedBar = "\x00" // which clean text cannot hold
	line = strings.ReplaceAll(strings.TrimSpace(line), `\|`, escapedBar)
	cells := strings.Split(strings.TrimSuffix(strings.TrimPrefix(line, "|"), "|"), "|")
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.TrimSpace(cell), escapedBar, "|")
	}
	return cells
}
