package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/workspace"
)

// A row is a place for the cursor: a line of the diff, or a heading in it.
type row struct {
	kind rowKind
	file *workspace.FileDiff
	hunk *workspace.Hunk
	// text is a line of a hunk with its sign, or whatever else the row says.
	text string
	// old and new are the numbers of the line or, on the side that lacks it, of the next.
	old, new int
	comment  *comment
}

type rowKind byte

const (
	fileRow rowKind = iota
	// A remarkRow says what hunks cannot, as of a mode or a binary file.
	remarkRow
	hunkRow
	lineRow
	// An outdatedRow holds a comment on something that the diff no longer has.
	outdatedRow
)

func (r row) changed() bool { return r.kind == lineRow && (r.text[0] == '+' || r.text[0] == '-') }

// path names the row's file as the agent would.
func (r row) path() string {
	if r.file == nil {
		return ""
	}
	return pathOf(r.file)
}

func pathOf(file *workspace.FileDiff) string { return cmp.Or(file.MoveTo, file.Path) }

func rowsOf(diff workspace.Diff) []row {
	rows := []row{}
	for i := range diff.Files {
		file := &diff.Files[i]
		rows = append(rows, row{kind: fileRow, file: file, text: pathOf(file)})
		header, _, _ := strings.Cut(file.Diff, "\n@@ ")
		for line := range strings.SplitSeq(header, "\n") {
			if !isInHeading(line) {
				rows = append(rows, row{kind: remarkRow, file: file, text: line})
			}
		}
		for j := range file.Hunks {
			rows = appendHunk(rows, file, &file.Hunks[j])
		}
	}
	return rows
}

// isInHeading reports whether a file's heading already tells what a line of git's header does.
func isInHeading(line string) bool {
	return line == "" || slices.ContainsFunc(
		[]string{"--- ", "+++ ", "similarity ", "rename ", "deleted file ", "new file mode 100644"},
		func(start string) bool { return strings.HasPrefix(line, start) },
	)
}

func appendHunk(rows []row, file *workspace.FileDiff, hunk *workspace.Hunk) []row {
	next := row{kind: hunkRow, file: file, hunk: hunk, text: hunk.Heading, old: hunk.Old.Start, new: hunk.New.Start}
	rows, next.kind = append(rows, next), lineRow
	for line := range strings.Lines(hunk.Text) {
		next.text = strings.TrimSuffix(line, "\n")
		rows = append(rows, next)
		if line[0] == ' ' || line[0] == '-' {
			next.old++
		}
		if line[0] == ' ' || line[0] == '+' {
			next.new++
		}
	}
	return rows
}

// neighbours is how many rows on each side tell a line from others like it.
const neighbours = 4

// An anchor names a row by what it holds, so that it can be found in a later diff.
type anchor struct {
	kind rowKind
	path string
	line int
	// texts has the text of the row in the middle, and its neighbours' on each side.
	texts [2*neighbours + 1]string
}

func anchorAt(rows []row, at int) anchor {
	p := anchor{kind: rows[at].kind, path: rows[at].path(), line: rows[at].new}
	for i := range p.texts {
		if j := at + i - neighbours; j >= 0 && j < len(rows) && rows[j].file == rows[at].file {
			p.texts[i] = rows[j].text
		}
	}
	return p
}

func (p anchor) text() string { return p.texts[neighbours] }

// find returns the row of the anchor's file that is most like it, or -1 if the
// file is not there. It is the same one if it has the same text and, since many
// lines are alike, also the same number or a neighbour in common.
func (p anchor) find(rows []row) (at int, same bool) {
	at, best := -1, 0
	distance := func(i int) int { return max(rows[i].new-p.line, p.line-rows[i].new) }
	for i, row := range rows {
		if row.path() != p.path {
			continue
		}
		likeness := 0
		if row.kind == p.kind && row.text == p.text() {
			likeness = p.likeness(anchorAt(rows, i))
		}
		if at < 0 || likeness > best || likeness == best && distance(i) < distance(at) {
			at, best = i, likeness
		}
	}
	return at, best > 0
}

func (p anchor) likeness(other anchor) (score int) {
	if p.line == other.line && p.kind != hunkRow {
		score++
	}
	for i, text := range p.texts {
		if i != neighbours && len(text) > 1 && text == other.texts[i] {
			score += 2
		}
	}
	return score
}

// patch returns the diff as plain text.
func (r *review) patch() string {
	var patch strings.Builder
	for _, file := range r.diff.Files {
		patch.WriteString("diff " + pathOf(&file) + "\n" + file.Diff)
	}
	return patch.String()
}
