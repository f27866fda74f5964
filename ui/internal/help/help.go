// Package help shows the key table, with the user's changes.
package help

import (
	"slices"
	"strings"

	"github.com/fanloft/fanloft/ui/internal/document"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Open shows the keys.
func Open(*view.Context) view.View { return document.New(document.Page{Title: "Keys", Layout: layOut}) }

// layOut lays the key table out, in as many columns as there is room for.
func layOut(vc *view.Context, w int) []string {
	const keyWidth, leastColumn = 15, 74
	columns := make([][]string, view.Clamp(w/leastColumn, 1, 3))
	width := w / len(columns)

	var blocks [][]string
	for _, group := range slices.Insert(slices.Clone(vc.Keys.Groups), 1, keys.Fixed()...) {
		var lines []string
		for _, binding := range group.Bindings {
			names := strings.Join(binding.Keys, " ")
			for _, line := range text.Wrap(binding.Help, max(width-keyWidth-1, 1)) {
				lines, names = append(lines, vc.Theme.Accent.Paint(text.Fit(text.Line(names), keyWidth))+line), ""
			}
		}
		blocks = append(blocks, vc.Section(group.Title, lines))
	}
	var legend []string
	for _, status := range view.Statuses {
		legend = append(legend, vc.Glyph(status)+" "+string(status))
	}
	blocks = append(blocks, vc.Section("States", text.Wrap(strings.Join(legend, "  "), width-1)))

	share, at := len(view.Sections(blocks...))/len(columns), 0
	for _, block := range blocks {
		if len(columns[at])+len(block)/2 > share && at < len(columns)-1 {
			at++
		}
		columns[at] = view.Sections(columns[at], block)
	}
	var lines []string
	for at, column := range columns {
		for i, line := range column {
			if i == len(lines) {
				lines = append(lines, "")
			}
			lines[i] = text.Fit(lines[i], at*width) + line
		}
	}
	return lines
}
