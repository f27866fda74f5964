package render

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// How many unchanged lines are shown on each side of a change.
const contextLines = 3

// A row is one line of a diff. Line numbers are 0 where they are not known.
type row struct {
	kind     rowKind
	old, new int
	text     string
}

type rowKind byte

const (
	unchanged rowKind = ' '
	added     rowKind = '+'
	removed   rowKind = '-'
	gap       rowKind = '@' // lines of the file that the change leaves alone
	remark    rowKind = '\\'
)

func diffRows(change drivers.Change) []row {
	if change.InFile != "" {
		return parseUnified(change.InFile, change.Path)
	}
	rows := compare(change.Old, change.New, change.Fragment)
	inFile := func(number int) int {
		if number == 0 || change.Line < 1 {
			return number
		}
		return number + change.Line - 1
	}
	for i, row := range rows {
		rows[i].old, rows[i].new = inFile(row.old), inFile(row.new)
	}
	return append(rows, parseUnified(change.Diff, change.Path)...)
}

func countChanges(rows []row) (plus, minus int) {
	for _, row := range rows {
		switch row.kind {
		case added:
			plus++
		case removed:
			minus++
		}
	}
	return plus, minus
}

// compare diffs two texts by line. The search gives up after a fixed number of
// differences and calls the rest replaced, which bounds its time.
func compare(before, after string, fragment bool) []row {
	if fragment && !strings.HasSuffix(before, "\n") && !strings.HasSuffix(after, "\n") {
		// Both stop at the same place in a line, which is no change.
		before, after = endLine(before), endLine(after)
	}
	d := differ{old: slices.Collect(strings.Lines(before)), new: slices.Collect(strings.Lines(after))}
	for _, edit := range lcs.DiffLines(d.old, d.new) {
		d.keep(edit.Start, fragment)
		for d.i < edit.End {
			d.i++
			d.add(row{removed, d.i, 0, d.old[d.i-1]})
		}
		for d.j < edit.ReplEnd {
			d.j++
			d.add(row{added, 0, d.j, d.new[d.j-1]})
		}
	}
	d.keep(len(d.old), fragment)
	return d.rows
}

func endLine(s string) string {
	if s == "" {
		return ""
	}
	return s + "\n"
}

type differ struct {
	old, new []string
	i, j     int // how many lines of each are dealt with
	rows     []row
}

func (d *differ) add(r row) {
	var ended bool
	r.text, ended = strings.CutSuffix(r.text, "\n")
	d.rows = append(d.rows, r)
	if !ended && r.kind != unchanged {
		d.rows = append(d.rows, row{kind: remark, text: "no newline at the end"})
	}
}

// keep passes over unchanged lines up to end, showing all or those near a change.
func (d *differ) keep(end int, all bool) {
	from, to := d.i+contextLines, end-contextLines
	if len(d.rows) == 0 {
		from = d.i
	}
	if end == len(d.old) && d.j+end-d.i == len(d.new) {
		to = end
	}
	for d.i < end {
		if skipped := to - from; !all && d.i == from && skipped > 1 {
			d.rows = append(d.rows, row{kind: gap, text: text.Count(skipped, "unchanged line")})
			d.i, d.j = to, d.j+skipped
			continue
		}
		d.i, d.j = d.i+1, d.j+1
		d.add(row{unchanged, d.i, d.j, d.old[d.i-1]})
	}
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@ ?`)

// parseUnified reads a ready-made diff. It believes no hunk's length, and keeps
// each line that it does not understand as a remark.
func parseUnified(diff, path string) []row {
	var (
		rows     []row
		old, new int // the next line's numbers
		inHunk   bool
	)
	take := func(number *int) int {
		if *number == 0 {
			return 0
		}
		*number++
		return *number - 1
	}
	hasHunks := strings.HasPrefix(diff, "@@") || strings.Contains(diff, "\n@@")
	for line := range strings.Lines(diff) {
		line = strings.TrimSuffix(line, "\n")
		switch {
		case strings.HasPrefix(line, "@@"):
			old, new, line = parseHunkHeader(line)
			if inHunk || line != "" {
				rows = append(rows, row{kind: gap, text: line})
			}
			inHunk = true
		case hasHunks && !inHunk && (strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ ")):
			if name := line[4:]; !slices.Contains([]string{path, "a/" + path, "b/" + path, "/dev/null"}, name) {
				rows = append(rows, row{kind: remark, text: line})
			}
		case hasHunks && !inHunk && (line == "Index: "+path || line != "" && strings.Trim(line, "=") == ""):
		case line == "" || line[0] == ' ':
			rows = append(rows, row{unchanged, take(&old), take(&new), strings.TrimPrefix(line, " ")})
		case line[0] == '-':
			rows = append(rows, row{removed, take(&old), 0, line[1:]})
		case line[0] == '+':
			rows = append(rows, row{added, 0, take(&new), line[1:]})
		default:
			inHunk = inHunk && !strings.HasPrefix(line, "diff ")
			rows = append(rows, row{kind: remark, text: strings.TrimPrefix(line, `\ `)})
		}
	}
	return rows
}

func parseHunkHeader(line string) (old, new int, heading string) {
	match := hunkHeader.FindStringSubmatch(line)
	if match == nil {
		return 0, 0, strings.TrimLeft(line, "@ ")
	}
	old, _ = strconv.Atoi(match[1]) // nine digits at most
	new, _ = strconv.Atoi(match[2])
	return old, new, line[len(match[0]):]
}
