package render

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// Line numbers give way when they would leave the code fewer cells than this.
const minNumberedBody = 20

// Changes shows edits as unified diffs, each under the name of its file. Only
// unchanged lines far from any change are left out, and those are counted.
func (r Renderer) Changes(changes []drivers.Change, w int) []string {
	var lines []string
	h := newHighlighter()
	for i, change := range changes {
		if i > 0 {
			lines = append(lines, "")
		}
		rows := diffRows(change)
		lines = append(lines, text.Wrap(r.fileHeader(change, rows), w)...)
		lines = append(lines, r.diff(rows, h.classifyRows(change.Path, rows), w)...)
	}
	return r.within(lines, w)
}

// Preview is Changes for beneath a summary, which has already named a lone file.
func (r Renderer) Preview(changes []drivers.Change, w int) []string {
	if len(changes) != 1 {
		return r.Changes(changes, w)
	}
	rows := diffRows(changes[0])
	if isExcerpt(changes[0]) { // with no header to say that they count from 1, numbers would mislead
		for i := range rows {
			rows[i].old, rows[i].new = 0, 0
		}
	}
	return r.within(r.diff(rows, newHighlighter().classifyRows(changes[0].Path, rows), w), w)
}

// Hunk shows one hunk of a unified diff, from its @@ line on, which must have no
// heading. It returns the lines for each line of the hunk apart. It leaves room
// for numbers up to lastOld and lastNew, so that the hunks of a file line up.
func (r Renderer) Hunk(path, hunk string, lastOld, lastNew, w int) [][]string {
	rows := parseUnified(hunk, path)
	return r.diffByRow(rows, newHighlighter().classifyRows(path, rows), newGutter([]row{{old: lastOld, new: lastNew}}, w), w)
}

func (r Renderer) fileHeader(change drivers.Change, rows []row) string {
	th := r.Theme
	header := r.exactLine(th.Strong, r.relative(change.Path))
	if change.MoveTo != "" {
		header += " " + th.Accent.Paint(th.Glyphs.Right) + " " + r.exactLine(th.Strong, r.relative(change.MoveTo))
	}
	plus, minus := countChanges(rows)
	if plus > 0 {
		header += " " + th.Added.Paint("+"+strconv.Itoa(plus))
	}
	if minus > 0 {
		header += " " + th.Removed.Paint("-"+strconv.Itoa(minus))
	}
	note := func(applies bool, style theme.Style, words string) {
		if applies {
			header += th.Dim.Paint(" "+th.Glyphs.Dot+" ") + style.Paint(words)
		}
	}
	// No old text does not prove that there is no old file.
	whole := !change.Fragment && !change.Delete && change.Old == "" && change.Diff == ""
	note(change.Delete, th.Failed, "delete")
	note(change.MoveTo != "", th.Dim, "move")
	note(whole && change.New != "", th.Dim, "whole file")
	note(whole && change.New == "" && change.MoveTo == "", th.Dim, "no content given")
	note(change.Everywhere, th.Warning, everyOccurrence)
	note(isExcerpt(change), th.Dim, "excerpt, numbered from 1")
	return header
}

// isExcerpt reports whether a change is to a part of a file whose place is not known.
func isExcerpt(change drivers.Change) bool {
	return change.Fragment && change.Diff == "" && change.InFile == "" && change.Line < 1
}

// A gutter is the widths of the two columns of line numbers; 0 leaves one out.
type gutter struct{ old, new int }

func newGutter(rows []row, w int) gutter {
	var old, new int
	for _, row := range rows {
		old, new = max(old, row.old), max(new, row.new)
	}
	width := func(highest int) int {
		if highest == 0 {
			return 0
		}
		return len(strconv.Itoa(highest)) + 1
	}
	if g := (gutter{width(old), width(new)}); w-g.old-g.new >= minNumberedBody {
		return g
	}
	return gutter{}
}

func (g gutter) numbers(r row) string {
	column := func(number, width int) string {
		if number == 0 || width == 0 {
			return text.Spaces(width)
		}
		digits := strconv.Itoa(number)
		return text.Spaces(width-1-len(digits)) + digits + " "
	}
	return column(r.old, g.old) + column(r.new, g.new)
}

func (r Renderer) diff(rows []row, classes [][]class, w int) []string {
	return slices.Concat(r.diffByRow(rows, classes, newGutter(rows, w), w)...)
}

func (r Renderer) diffByRow(rows []row, classes [][]class, gutter gutter, w int) [][]string {
	th, partners := r.Theme, pairUp(rows)
	lines := make([][]string, len(rows))
	for i, row := range rows {
		sign, style, span, tint := string(rune(row.kind)), th.Text, th.Text, theme.Style{}
		switch row.kind {
		case added:
			style, span, tint = th.Added, th.AddedSpan, th.AddedLine
		case removed:
			style, span, tint = th.Removed, th.RemovedSpan, th.RemovedLine
		case gap:
			sign, style = th.Glyphs.Gap, th.Dim
		case remark:
			style = th.Dim
		}
		base, tokens := style, classes[i]
		if tint.Open != "" && tokens != nil {
			base = th.Text
		} else if row.kind == removed {
			tokens = nil // With no tint, red alone says that the line goes.
		}
		paint := func(from, to int) string {
			return r.paintTokens(row.text[from:to], tokens[min(from, len(tokens)):], base, r.exact)
		}
		var body string
		if from, to := changedSpan(row.text, partners[i]); from < to {
			body = paint(0, from) + r.exact(span, row.text[from:to]) + paint(to, len(row.text))
		} else {
			body = paint(0, len(row.text))
		}
		for _, line := range r.code(th.Dim.Paint(gutter.numbers(row))+style.Paint(sign)+" ", body, w) {
			if tint.Open != "" {
				line = tint.Over(line + text.Spaces(w-text.Width(line)))
			}
			lines[i] = append(lines[i], line)
		}
	}
	return lines
}

// pairUp gives, where some lines replace as many others, each one's opposite.
func pairUp(rows []row) []string {
	partners := make([]string, len(rows))
	run := func(from int, kind rowKind) int {
		n := 0
		for from+n < len(rows) && rows[from+n].kind == kind {
			n++
		}
		return n
	}
	for i := 0; i < len(rows); {
		n := run(i, removed)
		if n > 0 && n == run(i+n, added) {
			for j := i; j < i+n; j++ {
				partners[j], partners[j+n] = rows[j+n].text, rows[j].text
			}
		}
		i += max(n, 1)
	}
	return partners
}

// changedSpan finds the whole words in which a line differs from its partner.
// It finds none if the two have too little in common for that to help.
func changedSpan(line, partner string) (from, to int) {
	shorter := min(len(line), len(partner))
	for from < shorter && line[from] == partner[from] {
		from++
	}
	for from > 0 && (withinWord(line, from) || withinWord(partner, from)) {
		from--
	}
	tail := 0
	for tail < shorter-from && line[len(line)-1-tail] == partner[len(partner)-1-tail] {
		tail++
	}
	for tail > 0 && (withinWord(line, len(line)-tail) || withinWord(partner, len(partner)-tail)) {
		tail--
	}
	to = len(line) - tail
	common := len(strings.TrimSpace(line[:from])) + len(strings.TrimSpace(line[to:]))
	onlyBlanks := partner != "" && strings.TrimSpace(line) == strings.TrimSpace(partner)
	if !onlyBlanks && (common == 0 || 3*common < max(len(line), len(partner))-from-tail) {
		return 0, 0
	}
	return from, to
}

func withinWord(s string, i int) bool {
	return 0 < i && i < len(s) && isWordByte(s[i-1]) && isWordByte(s[i])
}

// isWordByte counts all of UTF-8 as letters, so no character is ever split.
func isWordByte(c byte) bool { return c >= utf8.RuneSelf || c == '_' || isAlphanumeric(c) }

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }
