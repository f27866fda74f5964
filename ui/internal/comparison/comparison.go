// Package comparison sets the agents of a run side by side.
package comparison

import (
	"github.com/fanloft/fanloft/ui/internal/document"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
	"github.com/fanloft/fanloft/ui/report"
)

// Open shows the comparison, and keeps it up to date.
func Open(vc *view.Context) view.View {
	return document.Live(vc, func(vc *view.Context) any { return vc.Run.State.Shape }, func(vc *view.Context) (document.Page, bool) {
		header, rows := report.Comparison(vc.Run.State, vc.Theme.Glyphs.Unknown)
		table := append([][]string{header}, rows...)
		return document.Page{Title: "Comparison by agent", Layout: func(vc *view.Context, w int) []string {
			lines := report.Table(table)
			if text.Width(lines[0]) > w {
				lines = report.Table(transposed(table))
			}
			lines[0] = vc.Theme.Strong.Paint(lines[0])
			lines = append(lines, "", vc.Theme.Dim.Paint("Means over all attempts that have ended. Time leaves out waiting for answers."))
			var wrapped []string
			for _, line := range lines {
				wrapped = append(wrapped, text.WrapExact(line, w)...)
			}
			return wrapped
		}}, true
	})
}

func transposed(table [][]string) [][]string {
	turned := make([][]string, len(table[0]))
	for _, row := range table {
		for i, cell := range row {
			turned[i] = append(turned[i], cell)
		}
	}
	return turned
}
