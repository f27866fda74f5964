package stream

import (
	"strings"

	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// previewBytes bounds the text that is laid out for one row of the stream.
const previewBytes = 16 << 10

// A layout turns raw text into safe lines of a width.
type layout func(raw string, w int) []string

func (p *rowPainter) plainIn(style theme.Style) layout {
	return func(raw string, w int) []string {
		lines := p.r.Plain(raw, w)
		for i, line := range lines {
			lines[i] = style.Over(line)
		}
		return lines
	}
}

func (p *rowPainter) aside(raw string) []string {
	return p.excerpt(raw, asideLines, p.plainIn(p.Theme.Dim), false)
}

// excerpt lays out the start of a text, or its tail, or the part that a search
// has found, and counts the rest. Only that part is looked at closely.
func (p *rowPainter) excerpt(raw string, most int, lay layout, tail bool) []string {
	if raw = strings.Trim(raw, "\r\n"); raw == "" {
		return nil
	}
	budget := min(previewBytes, 8*p.w*(most+1))
	from := 0
	if hit := text.IndexFold(raw, p.Query); hit >= 0 {
		tail = false
		if strings.Count(raw[:hit], "\n")+hit/p.w >= most {
			from = max(strings.LastIndexByte(raw[:hit], '\n')+1, hit-p.w/2)
		}
	} else if tail {
		from = max(len(raw)-budget, 0)
	}
	to := min(from+budget, len(raw))
	part := raw[from:to]
	if len(part) < len(raw) {
		part = strings.ToValidUTF8(part, "")
	}
	lines := lay(part, p.w)
	if tail {
		return p.ends(lines, most, max(strings.Count(raw[:from], "\n"), from/p.w))
	}
	unseen := 0
	if rest := len(raw) - (to - from); rest > 0 {
		unseen = max(strings.Count(raw[:from], "\n")+strings.Count(raw[to:], "\n"), rest/p.w, 1)
	}
	return p.clipped(lines, most, unseen)
}

// ends keeps the last lines, beneath a count of the others.
func (p *rowPainter) ends(lines []string, most, unseen int) []string {
	if unseen == 0 && len(lines) <= most+1 {
		return lines
	}
	from := max(len(lines)-most, 0)
	return append([]string{p.Theme.Dim.Paint(p.Theme.Glyphs.Ellipsis + " " + text.Count(unseen+from, "earlier line"))}, lines[from:]...)
}

func (p *rowPainter) clip(lines []string, most int) []string { return p.clipped(lines, most, 0) }

// clipped keeps the first lines. The count of the others shares the last line
// where there is room.
func (p *rowPainter) clipped(lines []string, most, unseen int) []string {
	kept := min(len(lines), most)
	if unseen += len(lines) - kept; unseen == 0 {
		return lines
	}
	more := p.MoreLines(unseen)
	if kept > 0 && text.Width(lines[kept-1])+text.Width(more)+2 <= p.w {
		return append(lines[:kept-1], p.Spread(lines[kept-1], more, p.w))
	}
	return append(lines[:kept], more)
}
