package ui

import (
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// helpLines lays the key table out, in as many columns as there is room for.
func helpLines(s *scene, w int) []string {
	const keyWidth, leastColumn = 15, 74
	columns := make([][]string, clamp(w/leastColumn, 1, 3))
	width := w / len(columns)

	var blocks [][]string
	for _, group := range slices.Insert(slices.Clone(s.keys.Groups), 1, keys.Fixed()...) {
		var lines []string
		for _, binding := range group.Bindings {
			names := strings.Join(binding.Keys, " ")
			for _, line := range text.Wrap(binding.Help, max(width-keyWidth-1, 1)) {
				lines, names = append(lines, s.th.Accent.Paint(text.Fit(text.Line(names), keyWidth))+line), ""
			}
		}
		blocks = append(blocks, s.section(group.Title, lines))
	}
	var legend []string
	for _, status := range statuses {
		legend = append(legend, s.glyph(status)+" "+string(status))
	}
	blocks = append(blocks, s.section("States", text.Wrap(strings.Join(legend, "  "), width-1)))

	share, at := len(sections(blocks...))/len(columns), 0
	for _, block := range blocks {
		if len(columns[at])+len(block)/2 > share && at < len(columns)-1 {
			at++
		}
		columns[at] = sections(columns[at], block)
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

// statuses lists the states in the order in which they matter.
var statuses = []journal.Status{
	journal.Running, journal.Waiting, journal.Done, journal.Failed, journal.Stopped, journal.Interrupted, journal.Queued,
}
