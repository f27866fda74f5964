package stream

import (
	"time"

	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A rowCache keeps the rows of the last frame until what they show has changed.
type rowCache struct {
	layout       rowLayout
	used, before map[int64]*paintedRow
}

type rowLayout struct {
	run string
	th  *theme.Theme
	// width leaves out the times and the glyphs.
	width int
	query string
	mixed bool
}

type rowVersion struct {
	row, partner state.Row
	series       series
	streamed     int
	// clock is the reading that an open row shows.
	clock   time.Duration
	name    string
	blocked bool
}

// A paintedRow has at least one part, and each part at least one line.
type paintedRow struct {
	version rowVersion
	// glyph goes before the first line and edge before the others. Speech has neither.
	glyph, edge string
	parts       []part
	// markdown lays out the parts that have no lines yet.
	markdown layout
	// spaced rows have a blank line above them.
	spaced bool
}

// nextFrame forgets the rows that have not been asked for since the last call.
func (rc *rowCache) nextFrame() {
	clear(rc.before)
	rc.used, rc.before = rc.before, rc.used
}

func (rc *rowCache) row(vc *view.Context, rows *rowList, position, w int) *paintedRow {
	if layout := (rowLayout{vc.Run.Summary.ID, vc.Theme, w, vc.Query, rows.mixed()}); layout != rc.layout {
		*rc = rowCache{layout, map[int64]*paintedRow{}, map[int64]*paintedRow{}}
	}
	version := versionOf(vc, rows, position)
	old := rc.used[version.row.Offset]
	if old == nil {
		old = rc.before[version.row.Offset]
	}
	painted := old
	if old == nil || old.version != version {
		painted = paint(vc, rows, position, version, w)
		painted.reuse(old)
	}
	rc.used[version.row.Offset] = painted
	return painted
}

func versionOf(vc *view.Context, rows *rowList, position int) rowVersion {
	c, index := rows.Case, rows.Index(position)
	row := c.Rows.At(index)
	agent := c.Agents[row.Agent]
	version := rowVersion{row: row, streamed: len(c.Streamed(index)), name: agent.Name}
	if partner, ok := c.Partner(index); ok {
		version.partner = c.Rows.At(partner)
	}
	if s, ok := rows.collapsed(position); ok {
		version.series = s
	} else if row.Kind != state.MessageRow && (row.State == state.Open || version.partner.State == state.Open) {
		version.clock, version.blocked = (vc.Run.Now - row.At).Truncate(time.Second), agent.Phase() == state.Blocked
	}
	return version
}

// reuse takes over the lines of the parts that a growing message has left as they were.
func (r *paintedRow) reuse(old *paintedRow) {
	for i := 0; old != nil && i < min(len(r.parts), len(old.parts)) && r.version.name == old.version.name; i++ {
		if r.parts[i].lines == nil && r.parts[i].markdown == old.parts[i].markdown {
			r.parts[i].lines = old.parts[i].lines
		}
	}
}

func (r *paintedRow) lines(part, w int) []string {
	if r.parts[part].lines == nil {
		r.parts[part].lines = r.parts[part].layOut(r.markdown, w)
	}
	return r.parts[part].lines
}
