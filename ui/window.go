package ui

import (
	"fmt"

	"github.com/fanloft/fanloft/ui/internal/keys"
)

// A window is the part of a list of lines that shows, with a cursor for the
// lists that have one. It learns its sizes when it is drawn.
type window struct {
	top, cursor    int
	length, height int
}

// stride returns how many lines a movement goes, if the action is one.
func stride(action keys.Action, page int) (lines int, ok bool) {
	const far = 1 << 30
	switch action {
	case keys.Up:
		return -1, true
	case keys.Down:
		return 1, true
	case keys.PageUp:
		return -max(page-1, 1), true
	case keys.PageDown:
		return max(page-1, 1), true
	case keys.Top:
		return -far, true
	case keys.Bottom:
		return far, true
	}
	return 0, false
}

func clamp(n, low, high int) int { return max(min(n, high), low) }

func (w *window) scroll(lines int) { w.top = clamp(w.top+lines, 0, w.length-w.height) }
func (w *window) move(lines int)   { w.cursor = clamp(w.cursor+lines, 0, w.length-1) }

// scrollBy applies a movement to a list without a cursor.
func (w *window) scrollBy(action keys.Action) bool {
	lines, ok := stride(action, w.height)
	w.scroll(lines)
	return ok
}

// moveBy applies a movement to the cursor.
func (w *window) moveBy(action keys.Action) bool {
	lines, ok := stride(action, w.height)
	w.move(lines)
	return ok
}

// pointAt moves the cursor by the wheel, or to the clicked line of the window.
func (w *window) pointAt(line, wheel int) {
	if wheel != 0 {
		w.move(wheel)
	} else if line >= 0 && line < w.height && w.top+line < w.length {
		w.cursor = w.top + line
	}
}

// fit returns the range that shows.
func (w *window) fit(length, height int) (from, to int) {
	w.length, w.height = length, max(height, 0)
	w.scroll(0)
	return w.top, min(w.top+w.height, length)
}

// fitCursor is fit that keeps the cursor in sight.
func (w *window) fitCursor(length, height int) (from, to int) {
	w.length = length
	w.move(0)
	w.top = min(max(w.top, w.cursor-height+1), w.cursor)
	return w.fit(length, height)
}

// hidden counts the lines above and below.
func (w *window) hidden(s *scene) string {
	var above, below string
	if w.top > 0 {
		above = fmt.Sprintf("%s %d above", s.th.Glyphs.Up, w.top)
	}
	if rest := w.length - w.top - w.height; rest > 0 {
		below = fmt.Sprintf("%s %d more", s.th.Glyphs.Down, rest)
	}
	return s.dots(above, below)
}
