package stream

import (
	"cmp"
	"slices"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/fanloft/fanloft/ui/internal/describe"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// The widths of the columns before a row's text.
const stampWidth, glyphWidth = 6, 2

// A scrollPos is a line of the stream: so many lines into a part of the row at a position.
type scrollPos struct{ position, part, line int }

func (a scrollPos) before(b scrollPos) bool {
	return cmp.Or(a.position-b.position, a.part-b.part, a.line-b.line) < 0
}

// A page is a list of rows as lines, in a window of some size. It lays out only
// what it is asked about.
type page struct {
	*view.Context
	rows          *rowList
	cache         *rowCache
	width, height int
	// A compact page has no times and no blank lines between rows.
	compact bool
}

func (p page) textWidth() int {
	if p.compact {
		return max(p.width-glyphWidth, 1)
	}
	return max(p.width-stampWidth-glyphWidth, 1)
}

func (p page) row(position int) *paintedRow {
	return p.cache.row(p.Context, p.rows, position, p.textWidth())
}

// lead returns the lines above a row: a blank one, and the date if that has changed.
func (p page) lead(position int, row *paintedRow) []string {
	if p.compact {
		return nil
	}
	var lines []string
	previous := p.rows.next(position, -1)
	if previous >= 0 && row.spaced {
		lines = []string{""}
	}
	if describe.IsLong(p.Run) {
		if day := p.day(position); previous < 0 || day != p.day(previous) {
			lines = append(lines, p.Theme.Dim.Paint(day.Format("Monday 2 January")))
		}
	}
	return lines
}

func (p page) day(position int) time.Time {
	year, month, day := describe.Moment(p.Run, p.rows.At(position).At).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// lines returns the lines of a part, and how many of them are the gap and the date above its row.
func (p page) lines(at scrollPos) (lines []string, lead int) {
	row := p.row(at.position)
	if lines = row.lines(min(at.part, len(row.parts)-1), p.textWidth()); at.part > 0 {
		return lines, 0
	}
	above := p.lead(at.position, row)
	if len(above) == 0 {
		return lines, 0
	}
	return slices.Concat(above, lines), len(above)
}

func (p page) size(at scrollPos) int {
	lines, _ := p.lines(at)
	return len(lines)
}

// nextPart returns the start of the part before or after one.
func (p page) nextPart(at scrollPos, step int) (scrollPos, bool) {
	if part := at.part + step; part >= 0 && part < len(p.row(at.position).parts) {
		return scrollPos{position: at.position, part: part}, true
	}
	next := scrollPos{position: p.rows.next(at.position, step)}
	if next.position >= 0 && step < 0 {
		next.part = len(p.row(next.position).parts) - 1
	}
	return next, next.position >= 0
}

// walk returns the line that is so many from another, or the list's first or last.
func (p page) walk(at scrollPos, lines int) scrollPos {
	for at.line += lines; at.line < 0; {
		previous, ok := p.nextPart(at, -1)
		if !ok {
			return scrollPos{position: at.position}
		}
		previous.line = at.line + p.size(previous)
		at = previous
	}
	for size := p.size(at); at.line >= size; size = p.size(at) {
		next, ok := p.nextPart(at, 1)
		if !ok {
			return scrollPos{at.position, at.part, size - 1}
		}
		next.line = at.line - size
		at = next
	}
	return at
}

// ending returns the top of a window that ends with a row.
func (p page) ending(position int) scrollPos {
	last := scrollPos{position: position, part: len(p.row(position).parts) - 1}
	return p.walk(last, p.size(last)-max(p.height, 1))
}

// tail returns the top of the window that ends with the list, which must not be empty.
func (p page) tail() scrollPos { return p.ending(p.rows.last()) }

// hit returns the first line of a row that holds the query, if it has one.
func (p page) hit(position int) (scrollPos, bool) {
	for i, part := range p.row(position).parts {
		if part.markdown != "" && text.IndexFold(part.markdown, p.Query) < 0 {
			continue
		}
		at := scrollPos{position: position, part: i}
		lines, _ := p.lines(at)
		if at.line = slices.IndexFunc(lines, func(line string) bool { return text.IndexFold(ansi.Strip(line), p.Query) >= 0 }); at.line >= 0 {
			return at, true
		}
	}
	return scrollPos{}, false
}

// draw returns the window's lines from top, and the position of the row on each.
// It marks the first line in sight of the row at the cursor.
func (p page) draw(top scrollPos, cursor int) (body []string, positions []int) {
	var lastStamp string
	for at, more := top, true; more && len(body) < p.height; at, more = p.nextPart(at, 1) {
		row := p.row(at.position)
		lines, lead := p.lines(at)
		for i := at.line; i < len(lines) && len(body) < p.height; i++ {
			line, stamp, glyph := lines[i], "", row.edge
			if i == lead && at.part == 0 {
				if stamp, glyph = describe.When(p.Run, row.version.row.At), row.glyph; stamp == lastStamp {
					stamp = ""
				} else {
					lastStamp = stamp
				}
			}
			if i >= lead {
				line = p.margin(stamp) + cmp.Or(glyph, "  ") + line
				if at.position == cursor {
					line, cursor = p.Theme.Select(text.Fit(line, p.width)), -1
				}
			}
			body, positions = append(body, p.Highlight(line)), append(positions, at.position)
		}
	}
	return body, positions
}

func (p page) margin(stamp string) string {
	if p.compact {
		return ""
	}
	return p.Theme.Dim.Paint(text.AlignRight(stamp, stampWidth-1)) + " "
}
