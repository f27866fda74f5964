package stream

import (
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Draw returns the stream in its box.
func (st *Stream) Draw(vc *view.Context, w, h int, focused bool) []string {
	c, a := vc.Selected.Case, vc.Selected.Agent
	if c == nil {
		return vc.PaneBox("", focused).Draw(vc, nil, w, h)
	}
	st.width = w - view.BoxMargin
	now := statusLines(vc, c, a, h/4)
	for i, line := range now {
		now[i] = text.Cut(text.Spaces(stampWidth)+line, st.width, vc.Theme.Glyphs.Ellipsis)
	}
	gap := len(now) > 0 && h > roomyHeight
	if gap {
		now = slices.Insert(now, 0, "")
	}
	pinned := st.plan.lines(vc, c, a, st.width, (h-2)/5)
	if len(pinned) > 0 && h > roomyHeight {
		pinned = slices.Insert(pinned, 0, vc.Theme.Border.Paint(strings.Repeat(vc.Theme.Glyphs.Horizontal, max(st.width, 0))))
	}
	st.height = max(h-2-len(now)-len(pinned), 1)
	p := st.page(vc)
	body := st.visible(p, focused)
	if len(body) == 0 {
		body = []string{vc.Theme.Dim.Paint(st.whyEmpty(c))}
	} else if gap && st.paused && st.top.before(p.tail()) {
		now[0] = text.Spaces(stampWidth) + vc.Theme.Dim.Paint(vc.Theme.Glyphs.Gap) // the rows go on
	}
	return st.frame(vc, w, focused).Draw(vc, stack(append(body, now...), pinned, h-2), w, h)
}

// Above roomyHeight, a line can be spent on a rule or a gap.
const roomyHeight = 12

func (st *Stream) frame(vc *view.Context, w int, focused bool) view.Box {
	c, status := vc.Selected.Case, ""
	if st.paused {
		status = vc.Theme.Warning.Paint("paused") + vc.Theme.Dim.Paint(", "+vc.Keys.Key(keys.Bottom)+" follows")
	} else if c.Status.Active() {
		status = vc.Theme.Dim.Paint("following")
	}
	if st.filter != everything {
		status = vc.Dots(vc.Theme.Warning.Paint("only "+string(st.filter)), status)
	}
	frame := vc.PaneBox(vc.SelectionTitle(w-text.Width(status)-8), focused)
	frame.Status = status
	if len(c.Log) > 0 {
		frame.Note = vc.HintLine([]view.Hint{vc.Hint(keys.Log)}, w)
	}
	return frame
}

func (st *Stream) visible(p page, focused bool) (body []string) {
	st.cache.nextFrame()
	cursor := st.current(p.rows)
	switch {
	case cursor < 0:
		st.shown = nil
		return nil
	case !st.paused:
		st.top = p.tail()
	case st.seek != nothing:
		st.bringIntoSight(p)
	default:
		st.top = p.walk(st.top, 0) // its row may have shrunk
	}
	if !focused {
		cursor = -1
	}
	body, st.shown = p.draw(st.top, cursor)
	return body
}

func (st *Stream) whyEmpty(c *state.Case) string {
	switch {
	case st.filter != everything:
		return "No " + string(st.filter) + " here."
	case c.Status == journal.Queued:
		return "Queued."
	}
	return "Nothing yet."
}
