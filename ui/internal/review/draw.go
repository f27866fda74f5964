package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/workspace"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// From sideBySide columns on, the list of files is beside the diff. Else it is
// above it and, below stackedHeight, shows only while it has the keys.
const sideBySide, stackedHeight = 100, 14

// A fileList follows the reader's cursor, and moves it while it is focused.
type fileList struct {
	focused bool
	window  view.Window
	// The diff starts at this column or line; the other is 0.
	diffX, diffY int
}

// Draw implements [view.View].
func (r *review) Draw(vc *view.Context, w, h int) []string {
	l, files := &r.list, len(r.diff.Files)
	l.diffX, l.diffY, l.focused = 0, 0, l.focused && files > 0
	switch {
	case files == 0:
	case w >= sideBySide:
		const leastWidth, aroundPath = 26, 20
		widest := slices.MaxFunc(r.diff.Files, func(a, b workspace.FileDiff) int { return len(pathOf(&a)) - len(pathOf(&b)) })
		l.diffX = view.Clamp(len(pathOf(&widest))+aroundPath, leastWidth, w/4)
		return view.Beside(r.drawList(vc, l.diffX, h), r.drawDiff(vc, w-l.diffX, h))
	case h < stackedHeight && l.focused:
		l.diffY = h
		return r.drawList(vc, w, h)
	case l.focused:
		l.diffY = min(files+2, h/2)
	case h >= stackedHeight && files > 1:
		l.diffY = min(files+2, h/3)
	}
	if l.diffY == 0 {
		return r.drawDiff(vc, w, h)
	}
	return slices.Concat(r.drawList(vc, w, l.diffY), r.drawDiff(vc, w, h-l.diffY))
}

// fileAtCursor returns its index in the diff, or -1.
func (r *review) fileAtCursor() int {
	file := r.reader.current().file
	return slices.IndexFunc(r.diff.Files, func(f workspace.FileDiff) bool { return file != nil && f.File == file.File })
}

func (r *review) drawList(vc *view.Context, w, h int) []string {
	l, current := &r.list, r.fileAtCursor()
	if current >= 0 {
		l.window.Cursor = current
	}
	var body []string
	for i, to := l.window.FitCursor(len(r.diff.Files), h-2); i < to; i++ {
		body = append(body, vc.ListLine(r.listLine(vc, &r.diff.Files[i], w-view.BoxMargin), w-view.BoxMargin, i == current))
	}
	box := vc.PaneBox("Files", l.focused)
	box.Status, box.Note = lineCounts(vc.Theme, r.diff.Files...), vc.Theme.Dim.Over(l.window.Hidden(vc))
	return box.Draw(vc, body, w, h)
}

func (r *review) listLine(vc *view.Context, file *workspace.FileDiff, w int) string {
	th := vc.Theme
	letter, figures := th.Accent.Paint("M"), lineCounts(th, *file)
	switch {
	case file.Created:
		letter = th.Added.Paint("A")
	case file.Delete:
		letter = th.Removed.Paint("D")
	case file.MoveTo != "":
		letter = th.Accent.Paint("R")
	}
	if slices.ContainsFunc(r.comments, func(c *comment) bool { return c.anchor.path == pathOf(file) }) {
		figures = strings.TrimSpace(th.Waiting.Paint(th.Glyphs.Message) + " " + figures)
	}
	path := text.CutStart(safePath(pathOf(file)), w-text.Width(figures)-3, th.Glyphs.Ellipsis)
	return vc.Spread(letter+" "+path, figures, w)
}

func (r *review) drawDiff(vc *view.Context, w, h int) []string {
	th, inner := vc.Theme, w-view.BoxMargin
	var body []string
	if len(r.diff.Files) == 0 {
		body = text.Wrap(th.Dim.Paint(text.Clean(r.notice)), inner)
	} else if r.shown.uncommitted {
		body = text.Wrap(th.Warning.Paint("Started elsewhere: this is all that is uncommitted, whoever changed it."), inner)
	}
	body = body[:min(len(body), max(h-3, 1))]
	r.reader.firstLine = len(body) + 1
	body = append(body, r.reader.draw(vc, inner, h-2-len(body), !r.list.focused)...)

	box := vc.PaneBox(r.title(), !r.list.focused)
	where := []string{string(r.shown.workspace.Kind), text.Line(r.shown.workspace.Branch), text.Line(r.shown.workspace.Dir)}
	for len(where) > 1 && text.Width(box.Title+vc.Dots(where...))+view.BoxMargin > inner {
		where = where[:len(where)-1]
	}
	box.Status = th.Dim.Over(vc.Dots(where...))
	box.Note = th.Dim.Over(r.position(vc, inner))
	return box.Draw(vc, body, w, h)
}

func (r *review) title() string {
	title := "Changes of " + r.name
	switch {
	case r.shown.uncommitted:
		title = "Uncommitted changes"
	case r.shown.scope == workspace.LastTurn:
		title = "Last turn of " + r.name
	}
	if n := len(r.diff.Files); n > 0 {
		title += ": " + text.Count(n, "file")
	}
	return title
}

// position says where the cursor is, in as many parts as fit.
func (r *review) position(vc *view.Context, w int) string {
	current := r.reader.current()
	if current.file == nil {
		return ""
	}
	parts := []string{safePath(current.path()), fmt.Sprintf("file %d of %d", r.fileAtCursor()+1, len(r.diff.Files))}
	if current.hunk != nil {
		parts = append(parts, fmt.Sprintf("hunk %d of %d", current.hunk.Ref.N, len(current.file.Hunks)))
	}
	for len(parts) > 1 && text.Width(vc.Dots(parts...)) >= w {
		parts = parts[1:]
	}
	return vc.Dots(parts...)
}

// Point implements [view.Pointer].
func (r *review) Point(_ *view.Context, x, y, wheel int) view.Request {
	l, rd := &r.list, &r.reader
	l.focused = x < l.diffX || y < l.diffY
	switch line := y - l.diffY - rd.firstLine; {
	case l.focused:
		from := l.window.Cursor
		l.window.PointAt(y-1, wheel)
		rd.moveFiles(l.window.Cursor - from)
	case wheel != 0:
		rd.scroll(wheel)
	case line >= 0 && line < len(rd.onLines):
		rd.moveTo(rd.onLines[line])
	}
	return nil
}
