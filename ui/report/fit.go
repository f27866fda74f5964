package report

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/ui/internal/text"
)

// AnyWidth is the width of a pipe or a file, for which nothing is shortened or wrapped.
const AnyWidth = 1 << 30

// leastColumn is how narrow a column of words may get.
const leastColumn = 20

func fits(lines []string, width int) bool {
	return !slices.ContainsFunc(lines, func(line string) bool { return text.Width(line) > width })
}

// roomFor returns what the other columns of a table leave of the width for that one.
func roomFor(rows [][]string, column, width int) int {
	for i, taken := range columnWidths(rows) {
		if i != column {
			width -= taken + len(columnGap)
		}
	}
	return width
}

// cutTable is [Table] with its last column cut to the width. Before that gets too
// narrow, the columns with the spare headings are left out, a group at a time.
func cutTable(rows [][]string, width int, spare ...[]string) []string {
	room := func() int { return roomFor(rows, len(rows[0])-1, width) }
	for _, headings := range spare {
		if room() >= leastColumn || fits(Table(rows), width) {
			break
		}
		for _, heading := range headings {
			column := slices.Index(rows[0], heading)
			for i := range rows {
				rows[i] = slices.Delete(rows[i], column, column+1)
			}
		}
	}
	last, most := len(rows[0])-1, max(room(), 0)
	for _, row := range rows {
		row[last] = text.Cut(row[last], most, "…")
	}
	return Table(rows)
}

// WrapTable is [Table] with one column wrapped to the width. It returns the lines of each row.
func WrapTable(rows [][]string, column, width int) [][]string {
	room := max(roomFor(rows, column, width), leastColumn)
	if len(rows) > 0 && column < len(rows[0])-1 {
		room = min(room, widestColumn)
	}
	var wrapped [][]string
	heights := make([]int, len(rows))
	for i, row := range rows {
		cell := strings.TrimLeft(row[column], " ")
		for n, part := range text.Hang(strings.TrimSuffix(row[column], cell), cell, room) {
			cells := make([]string, len(row))
			if n == 0 {
				copy(cells, row)
			}
			cells[column] = part
			wrapped, heights[i] = append(wrapped, cells), n+1
		}
	}
	lines, byRow := Table(wrapped), make([][]string, len(rows))
	for i, height := range heights {
		byRow[i], lines = lines[:height:height], lines[height:]
	}
	return byRow
}

// label is what the rest of a wrapped line stands beside: an indent, with a word such as "actual:".
var label = regexp.MustCompile(`^ +(\w+: +)?`)

// Wrap breaks the long lines of a report between words. It leaves the command
// at the end of a [Summary] whole, so that it can be copied.
func Wrap(report string, width int) string {
	var lines []string
	for line := range strings.SplitSeq(report, "\n") {
		if start := label.FindString(line); strings.HasPrefix(line, moreLabel) {
			lines = append(lines, line)
		} else {
			lines = append(lines, text.Hang(start, line[len(start):], width)...)
		}
	}
	return strings.Join(lines, "\n")
}
