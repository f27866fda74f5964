package help

import (
	"strings"

	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A page is groups of keys in columns.
type page struct {
	theme                      *theme.Theme
	width, height, columnWidth int
	columns                    [][]string
	entries                    []entry
}

// line joins the columns, and marks the chosen entry.
func (p *page) line(vc *view.Context, n, chosen int) (line string) {
	for i, column := range p.columns {
		if n < len(column) {
			marked := chosen != none && p.entries[chosen].covers(i, n)
			line = text.Fit(line, i*p.columnWidth) + vc.ListLine(column[n], p.columnWidth-columnGap, marked)
		}
	}
	return line
}

// An entry is a binding's place on the page.
type entry struct {
	action               keys.Action
	answers              bool
	column, line, height int
}

func (e entry) covers(column, line int) bool {
	return e.column == column && line >= e.line && line < e.line+e.height
}

// A block is one group, whose entries count their lines from its heading.
type block struct {
	lines   []string
	entries []entry
}

const columnGap = 2

// columnsFor prefers two narrow columns to one that is mostly empty.
func columnsFor(w int) int {
	const narrowest, comfortable = 38, 48
	return max(min(w/narrowest, 2), w/comfortable, 1)
}

func layOut(vc *view.Context, groups []keys.Group, query string, w int) page {
	columns := view.Clamp(len(groups), 1, columnsFor(w))
	p := page{theme: vc.Theme, width: w, columnWidth: (w + columnGap) / columns}
	var blocks []block
	for _, group := range groups {
		blocks = append(blocks, blockOf(vc, group, p.columnWidth-columnGap))
	}
	if query == "" {
		blocks = append(blocks, legend(vc, p.columnWidth-columnGap))
	}
	for column, inColumn := range balance(blocks, columns) {
		var lines []string
		for _, b := range inColumn {
			lines = view.Sections(lines, b.lines)
			for _, e := range b.entries {
				e.column, e.line = column, e.line+len(lines)-len(b.lines)
				p.entries = append(p.entries, e)
			}
		}
		p.columns, p.height = append(p.columns, lines), max(p.height, len(lines))
	}
	return p
}

func blockOf(vc *view.Context, group keys.Group, w int) block {
	// An action's keys share a line, as far as that leaves room for the words.
	mostForKeys := view.Clamp(w-32, 9, 15)
	names, keyWidth := make([]string, len(group.Bindings)), 1
	for i, binding := range group.Bindings {
		names[i] = text.Line(strings.Join(binding.Keys, " "))
		for _, key := range binding.Keys {
			keyWidth = max(keyWidth, text.Width(key))
		}
		keyWidth = max(keyWidth, min(text.Width(names[i]), mostForKeys))
	}
	b := block{lines: []string{vc.Theme.Heading.Paint(group.Title)}}
	for i, binding := range group.Bindings {
		left, right := text.Wrap(names[i], keyWidth), text.Wrap(binding.Help, max(w-keyWidth-2, 1))
		height := max(len(left), len(right))
		left, right = append(left, make([]string, height)...), append(right, make([]string, height)...)
		b.entries = append(b.entries, entry{action: binding.Action, answers: group.Answers, line: len(b.lines), height: height})
		for n := range height {
			b.lines = append(b.lines, text.Fit(vc.Theme.Accent.Paint(left[n]), keyWidth+2)+right[n])
		}
	}
	return b
}

func legend(vc *view.Context, w int) block {
	lines := []string{vc.Theme.Heading.Paint("States"), ""}
	for _, status := range view.Statuses {
		state := vc.Glyph(status) + " " + string(status) + "  "
		if text.Width(lines[len(lines)-1]+state) > w+2 {
			lines = append(lines, "")
		}
		lines[len(lines)-1] += state
	}
	return block{lines: lines}
}

// balance keeps the blocks in order, and makes the longest column as short as it can.
func balance(blocks []block, columns int) [][]block {
	for height := 1; ; height++ {
		var filled [][]block
		used := height
		for _, b := range blocks {
			if used += 1 + len(b.lines); used > height {
				filled, used = append(filled, nil), len(b.lines)
			}
			filled[len(filled)-1] = append(filled[len(filled)-1], b)
		}
		if len(filled) <= columns {
			return filled
		}
	}
}
