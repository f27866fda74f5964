package review

import (
	"slices"

	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A reader is the cursor in the rows of a diff, and the part of them that shows.
// A row takes several lines if it wraps or has a comment, and only those in
// sight are ever laid out.
type reader struct {
	rows        []row
	cursor, top int
	// skipped counts the lines above the window, and cutOff those below it, of a
	// row at the cursor that is taller than the window.
	skipped, cutOff int
	// onLines has the row on each line of the window, which starts at firstLine of its box.
	onLines           []int
	firstLine, height int
	painter           painter
}

// current returns the row at the cursor. It has no file if there is none.
func (rd *reader) current() row {
	if len(rd.rows) == 0 {
		return row{}
	}
	return rd.rows[rd.cursor]
}

// replace shows other rows. The cursor stays on its line of the diff, at the same
// height on the screen. If its file has gone, it goes to the next.
func (rd *reader) replace(rows []row) {
	at := 0
	if current := rd.current(); current.file != nil {
		if at, _ = anchorAt(rd.rows, rd.cursor).find(rows); at < 0 {
			at = slices.IndexFunc(rows, func(r row) bool { return r.file != nil && r.file.File > current.file.File })
		}
	} else if len(rd.rows) == 0 {
		rd.rows = rows
		rd.moveHunk(1)
		rd.top, rd.painter = 0, painter{}
		return
	}
	if at < 0 || rd.current().kind == outdatedRow {
		at = len(rows) - 1
	}
	rd.rows, rd.top, rd.painter = rows, max(at-(rd.cursor-rd.top), 0), painter{}
	rd.cursor = max(at, 0)
}

func (rd *reader) moveTo(at int) {
	if at = view.Clamp(at, 0, len(rd.rows)-1); at != rd.cursor {
		rd.cursor, rd.skipped, rd.cutOff = at, 0, 0
	}
}

func (rd *reader) moveBy(action keys.Action) bool {
	lines, ok := view.Stride(action, rd.height)
	switch far := action == keys.Top || action == keys.Bottom; {
	case !far && (lines > 0 && rd.cutOff > 0 || lines < 0 && rd.skipped > 0):
		rd.skipped = view.Clamp(rd.skipped+lines, 0, rd.skipped+rd.cutOff)
	case action == keys.PageDown && len(rd.onLines) > 0:
		rd.scroll(max(rd.onLines[len(rd.onLines)-1]-rd.top, 1))
	case action == keys.PageUp:
		rd.scroll(lines)
	default:
		rd.moveTo(rd.cursor + lines)
	}
	return ok
}

// scroll moves the window and the cursor together.
func (rd *reader) scroll(rows int) {
	rd.top = view.Clamp(rd.top+rows, 0, len(rd.rows)-1)
	rd.moveTo(rd.cursor + rows)
}

// moveHunk goes to the first change of the next or the previous hunk. A file
// that has none counts as one.
func (rd *reader) moveHunk(step int) {
	from := rd.current()
	for i := rd.cursor + max(step, 0); i >= 0 && i < len(rd.rows); i += step {
		switch r := rd.rows[i]; {
		case r.kind == hunkRow && r.hunk != from.hunk:
			rd.top = i
			if r.hunk == &r.file.Hunks[0] {
				rd.top = rd.startOfFile(i)
			}
			rd.moveTo(i + max(slices.IndexFunc(rd.rows[i:], row.changed), 0))
			return
		case i != rd.cursor && (r.kind == fileRow && len(r.file.Hunks) == 0 || r.kind == outdatedRow):
			rd.top = i
			rd.moveTo(i)
			return
		}
	}
}

// hunkAtCursor returns its first and last rows, or just the cursor's outside a hunk.
func (rd *reader) hunkAtCursor() (first, last int) {
	first, last = rd.cursor, rd.cursor
	for first > 0 && rd.rows[first].kind == lineRow {
		first--
	}
	for rd.rows[last].hunk != nil && last+1 < len(rd.rows) && rd.rows[last+1].kind == lineRow {
		last++
	}
	return first, last
}

func (rd *reader) startOfFile(at int) int {
	for at > 0 && rd.rows[at].kind != fileRow {
		at--
	}
	return at
}

// moveFiles goes to the heading of the file that is so many further on.
func (rd *reader) moveFiles(files int) {
	if len(rd.rows) == 0 {
		return
	}
	at, step := rd.startOfFile(rd.cursor), view.Clamp(files, -1, 1)
	from := at
	for i := at + step; files != 0 && i >= 0 && i < len(rd.rows); i += step {
		if rd.rows[i].kind == fileRow {
			at, files = i, files-step
		}
	}
	if at != from || step <= 0 {
		rd.top = at
		rd.moveTo(at)
	}
}

// seek goes to the nearest row past from that holds query, if one does.
func (rd *reader) seek(query string, from, step int) bool {
	const context = 2
	for i := from + step; query != "" && i >= 0 && i < len(rd.rows); i += step {
		if text.IndexFold(rd.rows[i].text, query) >= 0 {
			rd.top = max(i-context, 0)
			rd.moveTo(i)
			return true
		}
	}
	return false
}

// draw returns at most h lines of w cells, with the cursor in sight.
func (rd *reader) draw(vc *view.Context, w, h int, focused bool) []string {
	shrunk := h < rd.height
	rd.height, rd.onLines = h, rd.onLines[:0]
	if len(rd.rows) == 0 || h < 1 {
		return nil
	}
	paint := func(i int) []string { return rd.painter.lines(vc, rd.rows, i, w-marginWidth) }
	// highest returns the highest top that still shows all of a row.
	highest := func(last int) int {
		top := last
		for used := len(paint(last)); top > 0 && used+len(paint(top-1)) <= h; top-- {
			used += len(paint(top - 1))
		}
		return top
	}
	// What takes the room may be a question about the hunk, which has to stay in sight.
	if shrunk {
		first, last := rd.hunkAtCursor()
		rd.top = max(rd.top, min(highest(last), first))
	}
	rd.top = view.Clamp(rd.top, highest(rd.cursor), rd.cursor)
	if last := len(rd.rows) - 1; last-rd.top < h {
		rd.top = min(rd.top, highest(last))
	}
	over := max(len(paint(rd.cursor))-h, 0)
	rd.skipped = min(rd.skipped, over)
	rd.cutOff = over - rd.skipped

	var lines []string
	for i, skip := rd.top, rd.skipped; i < len(rd.rows) && len(lines) < h; i, skip = i+1, 0 {
		painted := paint(i)[skip:]
		for n, line := range painted[:min(len(painted), h-len(lines))] {
			lines, rd.onLines = append(lines, rd.mark(vc, vc.Highlight(line), i, n == 0, w, focused)), append(rd.onLines, i)
		}
	}
	return lines
}

// marginWidth is the room for the marks of the cursor and its hunk.
const marginWidth = 1

func (rd *reader) mark(vc *view.Context, line string, at int, first bool, w int, focused bool) string {
	switch hunk := rd.rows[at].hunk; {
	case at == rd.cursor && first && focused && rd.rows[at].kind == lineRow:
		// A bar over the whole line would hide its colours.
		return vc.Theme.Select(vc.Theme.Glyphs.Closed) + line
	case at == rd.cursor && first:
		return vc.ListLine(vc.Theme.Accent.Paint(vc.Theme.Glyphs.Closed)+line, w, focused)
	case line != "" && hunk != nil && hunk == rd.current().hunk:
		return vc.Theme.Accent.Paint(vc.Theme.Glyphs.Quote) + line
	}
	return " " + line
}
