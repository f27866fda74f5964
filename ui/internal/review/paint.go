package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/workspace"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A long hunk is highlighted in chunks of so many rows, as they come into sight.
const chunkRows = 500

// A painter turns rows into lines, and keeps the highlighted code of recent ones.
type painter struct {
	theme *theme.Theme
	width int
	code  map[int][]string
}

// lines returns the lines of a row and of its comment.
func (p *painter) lines(vc *view.Context, rows []row, at, w int) []string {
	th, r := vc.Theme, rows[at]
	var lines []string
	switch r.kind {
	case fileRow:
		lines = text.Wrap(fileHeading(vc, r.file), w)
		if last, rule := len(lines)-1, w-text.Width(lines[len(lines)-1])-1; rule > 0 {
			lines[last] += " " + th.Border.Paint(strings.Repeat(th.Glyphs.Horizontal, rule))
		}
	case remarkRow:
		lines = text.Wrap(th.Dim.Paint(text.Line(r.text)), w)
	case hunkRow:
		lines = []string{text.Cut(th.Dim.Paint(th.Glyphs.Gap+" "+describeHunk(r.hunk)+"  "+text.Line(r.text)), w, th.Glyphs.Ellipsis)}
	case lineRow:
		lines = p.codeLines(th, rows, at, w)
	case outdatedRow:
		lines = text.Wrap(th.Strong.Paint(text.Line(r.comment.where))+th.Dim.Paint(" is not in this diff as you saw it"), w)
	}
	if r.comment != nil {
		lines = slices.Concat(lines, commentLines(th, r.comment, w))
	}
	if at+1 < len(rows) && rows[at+1].file != r.file {
		lines = slices.Concat(lines, []string{""})
	}
	return lines
}

func commentLines(th *theme.Theme, c *comment, w int) (lines []string) {
	margin := "  " + th.Waiting.Paint(th.Glyphs.Message) + " "
	for paragraph := range strings.SplitSeq(text.Clean(c.text), "\n") {
		for _, line := range text.Wrap(th.Waiting.Paint(paragraph), max(w-text.Width(margin), 1)) {
			lines = append(lines, margin+line)
		}
	}
	return lines
}

func (p *painter) codeLines(th *theme.Theme, rows []row, at, w int) []string {
	if lines, ok := p.code[at]; ok && p.theme == th && p.width == w {
		return lines
	} else if p.theme != th || p.width != w || len(p.code) > 10*chunkRows {
		*p = painter{th, w, map[int][]string{}}
	}
	from := at
	for from%chunkRows != 0 && rows[from-1].kind == lineRow {
		from--
	}
	var hunk strings.Builder
	fmt.Fprintf(&hunk, "@@ -%d +%d @@\n", rows[from].old, rows[from].new)
	for i := from; i < len(rows) && rows[i].kind == lineRow && i/chunkRows == at/chunkRows; i++ {
		hunk.WriteString(rows[i].text + "\n")
	}
	hunks := rows[at].file.Hunks
	last := hunks[len(hunks)-1]
	for i, lines := range (render.Renderer{Theme: th}).Hunk(rows[at].path(), hunk.String(), lastLine(last.Old), lastLine(last.New), w) {
		p.code[from+i] = lines
	}
	return p.code[at]
}

func lastLine(lines workspace.Range) int { return lines.Start + max(lines.Count-1, 0) }

// describeHunk names the lines that a hunk covers now or, if there are none, used to.
func describeHunk(hunk *workspace.Hunk) string {
	if hunk.New.Count == 1 || hunk.New.Count == 0 && hunk.Old.Count == 1 {
		return "line " + lineRange(hunk)
	}
	return "lines " + lineRange(hunk)
}

func lineRange(hunk *workspace.Hunk) string {
	lines := hunk.New
	if lines.Count == 0 {
		lines = hunk.Old
	}
	if lines.Count == 1 {
		return fmt.Sprint(lines.Start)
	}
	return fmt.Sprintf("%d-%d", lines.Start, lastLine(lines))
}

func fileHeading(vc *view.Context, file *workspace.FileDiff) string {
	th := vc.Theme
	name, note := th.Strong.Paint(safePath(file.Path)), ""
	switch {
	case file.MoveTo != "":
		name += " " + th.Accent.Paint(th.Glyphs.Right) + " " + th.Strong.Paint(safePath(file.MoveTo))
	case file.Created:
		note = th.Dim.Paint("new")
	case file.Delete:
		note = th.Removed.Paint("deleted")
	}
	return vc.Dots(strings.TrimSpace(name+" "+lineCounts(th, *file)), note)
}

// safePath makes a path safe to show on one line, and hides none of its characters.
func safePath(path string) string { return strings.ReplaceAll(text.Exact(path), "\n", "^J") }

// lineCounts counts the lines that were added and removed.
func lineCounts(th *theme.Theme, files ...workspace.FileDiff) string {
	var added, removed int
	for _, file := range files {
		for _, hunk := range file.Hunks {
			added, removed = added+hunk.Added, removed+hunk.Removed
		}
	}
	var parts []string
	if added > 0 {
		parts = append(parts, th.Added.Paint(fmt.Sprint("+", added)))
	}
	if removed > 0 {
		parts = append(parts, th.Removed.Paint(fmt.Sprint("-", removed)))
	}
	return strings.Join(parts, " ")
}
