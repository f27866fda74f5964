package report

import (
	"strings"

	"github.com/fanloft/fanloft/ui/internal/text"
)

const (
	columnGap = "  "
	// One very long cell should not push its neighbours' columns off the screen.
	widestColumn = 60
)

// Table lines rows of safe cells up in columns, and returns a line for each.
func Table(rows [][]string) []string {
	widths := columnWidths(rows)
	lines := make([]string, len(rows))
	for n, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + text.Spaces(widths[i]-text.Width(cell)) + columnGap)
		}
		lines[n] = strings.TrimRight(line.String(), " ")
	}
	return lines
}

func columnWidths(rows [][]string) (widths []int) {
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], min(text.Width(cell), widestColumn))
		}
	}
	return widths
}
