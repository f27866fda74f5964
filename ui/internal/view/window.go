package view

import (
	"fmt"

	"github.com/fanloft/fanloft/ui/internal/keys"
)

// A Window is the part of a list of lines that shows, with a cursor for the
// lists that have one. It learns its sizes when it is drawn.
type Window struct {
	Top, Cursor    int
	Length, Height int
}

// Stride returns how many lines a movement goes, if the action is one.
func Stride(action keys.Action, page int) (lines int, ok bool) {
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

// Clamp keeps n within bounds, of which low wins.
func Clamp(n, low, high int) int { return max(min(n, high), low) }

// Scroll moves what shows.
func (w *Window) Scroll(lines int) { w.Top = Clamp(w.Top+lines, 0, w.Length-w.Height) }

// Move moves the cursor.
func (w *Window) Move(lines int) { w.Cursor = Clamp(w.Cursor+lines, 0, w.Length-1) }

// ScrollBy applies a movement to a list without a cursor.
func (w *Window) ScrollBy(action keys.Action) bool {
	lines, ok := Stride(action, w.Height)
	w.Scroll(lines)
	return ok
}

// MoveBy applies a movement to the cursor.
func (w *Window) MoveBy(action keys.Action) bool {
	lines, ok := Stride(action, w.Height)
	w.Move(lines)
	return ok
}

// PointAt moves the cursor by the wheel, or to the clicked line of the window.
func (w *Window) PointAt(line, wheel int) {
	if wheel != 0 {
		w.Move(wheel)
	} else if line >= 0 && line < w.Height && w.Top+line < w.Length {
		w.Cursor = w.Top + line
	}
}

// Fit returns the range that shows.
func (w *Window) Fit(length, height int) (from, to int) {
	w.Length, w.Height = length, max(height, 0)
	w.Scroll(0)
	return w.Top, min(w.Top+w.Height, length)
}

// FitCursor is Fit that keeps the cursor in sight.
func (w *Window) FitCursor(length, height int) (from, to int) {
	w.Length = length
	w.Move(0)
	w.Top = min(max(w.Top, w.Cursor-height+1), w.Cursor)
	return w.Fit(length, height)
}

// Hidden counts the lines above and below.
func (w *Window) Hidden(vc *Context) string {
	var above, below string
	if w.Top > 0 {
		above = fmt.Sprintf("%s %d above", vc.Theme.Glyphs.Up, w.Top)
	}
	if rest := w.Length - w.Top - w.Height; rest > 0 {
		below = fmt.Sprintf("%s %d more", vc.Theme.Glyphs.Down, rest)
	}
	return vc.Dots(above, below)
}
