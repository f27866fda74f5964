// Package document is the scrolling text that several views are made of.
package document

import (
	"slices"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A Page is text to read.
type Page struct {
	Title string
	// Layout is called again when the width or the theme changes.
	Layout func(vc *view.Context, w int) []string
	// Content is what is copied or paged. Without it, that is what shows.
	Content func() string
	// Wire has the offsets in Reader of the raw messages behind the page.
	Wire   []int64
	Reader journal.Reader
}

// reloadGap is the least time between two loads of a page that keeps changing.
const reloadGap = 300 * time.Millisecond

// A Document is a view that scrolls through a page.
type Document struct {
	// Tail keeps the end in sight, unless the operator has scrolled away from it.
	Tail bool

	page Page
	// The page is loaded again when the comparable value of version changes.
	load     func(*view.Context) (Page, bool)
	version  func(*view.Context) any
	loaded   any
	loadedAt time.Time

	// lines are laid out for this theme and width.
	theme  *theme.Theme
	width  int
	lines  []string
	window view.Window
	// sought is the query whose first hit has been brought into sight.
	sought string
}

// New returns a document of one page.
func New(page Page) *Document { return &Document{page: page} }

// Live returns a document that loads its page whenever version returns another
// value. If load finds nothing, as after a rerun, the last page stays.
func Live(vc *view.Context, version func(*view.Context) any, load func(*view.Context) (Page, bool)) *Document {
	d := &Document{load: load, version: version}
	d.reload(vc)
	return d
}

func (d *Document) reload(vc *view.Context) {
	if page, ok := d.load(vc); ok {
		d.setPage(page)
	}
	d.loaded, d.loadedAt = d.version(vc), time.Now()
}

// setPage replaces the page, and keeps the place in it.
func (d *Document) setPage(page Page) { d.page, d.theme = page, nil }

// KeepPlace stops the document from scrolling to the first hit of a query.
func (d *Document) KeepPlace(query string) { d.sought = query }

// Update implements [view.Updater].
func (d *Document) Update(vc *view.Context) view.Request {
	if d.version == nil || d.version(vc) == d.loaded {
		return nil
	}
	if wait := reloadGap - time.Since(d.loadedAt); wait > 0 {
		return view.Wake(wait)
	}
	d.reload(vc)
	return nil
}

// Act implements [view.View].
func (d *Document) Act(vc *view.Context, action keys.Action) view.Request {
	switch action {
	case keys.Copy:
		return view.Copy{Text: d.text(vc)}
	case keys.Pager:
		return view.Page(d.text(vc))
	case keys.Raw:
		if len(d.page.Wire) == 0 {
			return view.Tell("No message from the agent lies behind this.")
		}
		return view.Push{View: New(rawMessages(d.page))}
	case keys.FirstHit:
		return view.HandledIf(d.seek(vc.Query, -1, 1))
	case keys.NextHit:
		return view.HandledIf(d.seek(vc.Query, d.window.Cursor, 1))
	case keys.PreviousHit:
		return view.HandledIf(d.seek(vc.Query, d.window.Cursor, -1))
	}
	return view.HandledIf(d.window.ScrollBy(action))
}

// Point implements [view.Pointer].
func (d *Document) Point(_ *view.Context, _, _, wheel int) view.Request {
	d.window.Scroll(wheel)
	return nil
}

// Hints implements [view.View].
func (d *Document) Hints(vc *view.Context) []view.Hint {
	hints := []view.Hint{vc.Pair(keys.Up, keys.Down, "scroll")}
	if len(d.page.Wire) > 0 {
		hints = append(hints, vc.Hint(keys.Raw))
	}
	return append(hints, vc.Hint(keys.Copy), vc.Hint(keys.Pager))
}

func (d *Document) layOut(vc *view.Context, w int) {
	if d.theme != vc.Theme || d.width != w {
		atEnd := d.window.Top+d.window.Height >= len(d.lines)
		d.theme, d.width, d.lines = vc.Theme, w, d.page.Layout(vc, w)
		if d.window.Length = len(d.lines); d.Tail && atEnd {
			d.window.Top = len(d.lines)
		}
	}
	if d.sought != vc.Query {
		d.sought = vc.Query
		d.seek(vc.Query, -1, 1)
	}
}

// seek scrolls to the nearest line past from that holds query, if one does.
func (d *Document) seek(query string, from, step int) bool {
	const context = 2
	for i := from + step; query != "" && i >= 0 && i < len(d.lines); i += step {
		if text.IndexFold(ansi.Strip(d.lines[i]), query) >= 0 {
			d.window.Cursor, d.window.Top = i, max(i-context, 0)
			return true
		}
	}
	return false
}

// Draw implements [view.View].
func (d *Document) Draw(vc *view.Context, w, h int) []string {
	d.layOut(vc, max(w-view.BoxMargin, 1))
	from, to := d.window.Fit(len(d.lines), h-2)
	body := slices.Clone(d.lines[from:to])
	for i, line := range body {
		body[i] = vc.Highlight(line)
	}
	frame := vc.PaneBox(d.page.Title, true)
	frame.Note = vc.Theme.Dim.Over(d.window.Hidden(vc))
	return frame.Draw(vc, body, w, h)
}

func (d *Document) text(vc *view.Context) string {
	if d.page.Content != nil {
		return d.page.Content()
	}
	const unwrapped = 1 << 12
	var plain []byte
	for _, line := range d.page.Layout(vc, unwrapped) {
		plain = append(append(plain, ansi.Strip(line)...), '\n')
	}
	return string(plain)
}

func rawMessages(behind Page) Page {
	return Page{Title: "Wire messages behind " + behind.Title, Layout: func(vc *view.Context, w int) []string {
		var blocks [][]string
		for _, offset := range behind.Wire {
			if raw, ok := behind.Reader.Raw(offset); ok {
				heading := map[drivers.Direction]string{drivers.FromAgent: "From the agent", drivers.ToAgent: "To the agent"}[raw.Direction]
				blocks = append(blocks, vc.Section(heading, render.Renderer{Theme: vc.Theme}.JSON(raw.Text, w)))
			}
		}
		if len(blocks) == 0 {
			return []string{vc.Theme.Dim.Paint("The wire log does not have them.")}
		}
		return view.Sections(blocks...)
	}}
}
