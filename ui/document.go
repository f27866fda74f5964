package ui

import (
	"slices"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/keys"
)

// A page is text to read. Its functions run while the run is not lent, so they
// may take their time, and must hold nothing of the run that changes.
type page struct {
	title string
	lay   func(s *scene, w int) []string
	// content is what is copied or paged. Without it, that is what shows.
	content func() string
	// wire has the offsets of the raw messages behind the page.
	wire []int64
}

// reloadGap is the least time between two loads of a page that keeps changing.
const reloadGap = 300 * time.Millisecond

// A document is a view that scrolls through a page.
type document struct {
	page
	// A page is loaded again when the comparable value of version changes.
	load    func(s *scene) page
	version func(s *scene) any
	// actions are the document's own, and tail keeps its end in sight.
	actions []documentAction
	tail    bool

	loaded   any
	loadedAt time.Time
	waking   bool
	th       *theme.Theme
	width    int
	lines    []string
	window   window
	// sought is the query whose first hit has been brought into sight.
	sought string
}

type documentAction struct {
	action keys.Action
	do     func()
}

func liveDocument(s *scene, version func(s *scene) any, load func(s *scene) page) *document {
	return &document{page: load(s), load: load, version: version, loaded: version(s), loadedAt: time.Now()}
}

func (d *document) refresh(m *model) {
	if d.version == nil || d.waking || d.version(&m.scene) == d.loaded {
		return
	}
	if wait := reloadGap - time.Since(d.loadedAt); wait > 0 {
		d.waking = true
		m.after(wait, func(*model) { d.waking = false })
		return
	}
	d.page, d.loaded, d.loadedAt, d.th = d.load(&m.scene), d.version(&m.scene), time.Now(), nil
}

func (d *document) prepare(m *model) {
	if w := max(m.width-boxMargin, 1); d.th != m.th || d.width != w {
		atEnd := d.window.top+d.window.height >= len(d.lines)
		d.th, d.width, d.lines = m.th, w, d.lay(&m.scene, w)
		if d.window.length = len(d.lines); d.tail && atEnd {
			d.window.top = len(d.lines)
		}
	}
	if d.sought != m.query {
		d.sought = m.query
		d.seek(m.query, -1, 1)
	}
}

// seek scrolls to the nearest line past from that holds query, if one does.
func (d *document) seek(query string, from, step int) bool {
	const context = 2
	for i := from + step; query != "" && i >= 0 && i < len(d.lines); i += step {
		if indexFold(ansi.Strip(d.lines[i]), query) >= 0 {
			d.window.cursor, d.window.top = i, max(i-context, 0)
			return true
		}
	}
	return false
}

func (d *document) draw(s *scene, w, h int) []string {
	from, to := d.window.fit(len(d.lines), h-2)
	body := slices.Clone(d.lines[from:to])
	for i, line := range body {
		body[i] = s.highlight(line)
	}
	frame := s.paneBox(d.title, true)
	frame.note = s.th.Dim.Over(d.window.hidden(s))
	return frame.draw(s, body, w, h)
}

func (d *document) act(m *model, action keys.Action) bool {
	if i := slices.IndexFunc(d.actions, func(a documentAction) bool { return a.action == action }); i >= 0 {
		d.actions[i].do()
		return true
	}
	switch {
	case action == keys.Copy:
		m.later(func() { m.copy(d.text(&m.scene)) })
	case action == keys.Pager:
		m.later(func() { m.page(d.text(&m.scene)) })
	case action == keys.Raw && len(d.wire) > 0:
		m.push(rawMessages(d.title, d.wire))
	case action == keys.Raw:
		m.tell("No message from the agent lies behind this.")
	case action == keys.NextHit:
		return d.seek(m.query, d.window.cursor, 1)
	case action == keys.PreviousHit:
		return d.seek(m.query, d.window.cursor, -1)
	default:
		return d.window.scrollBy(action)
	}
	return true
}

func (d *document) text(s *scene) string {
	if d.content != nil {
		return d.content()
	}
	const unwrapped = 1 << 12
	var plain []byte
	for _, line := range d.lay(s, unwrapped) {
		plain = append(append(plain, ansi.Strip(line)...), '\n')
	}
	return string(plain)
}

func (d *document) point(_ *model, _, _, wheel int) { d.window.scroll(wheel) }

func (d *document) hints(m *model) []hint {
	hints := []hint{m.pair(keys.Up, keys.Down, "scroll")}
	for _, own := range d.actions {
		hints = append(hints, m.hint(own.action))
	}
	if len(d.wire) > 0 {
		hints = append(hints, m.hint(keys.Raw))
	}
	return append(hints, m.hint(keys.Copy), m.hint(keys.Pager))
}

// sections joins those blocks of lines that are there, a blank line apart.
func sections(blocks ...[]string) []string {
	var lines []string
	for _, block := range blocks {
		if len(lines) > 0 && len(block) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, block...)
	}
	return lines
}

// section puts a heading over lines, if there are any.
func (s *scene) section(heading string, lines []string) []string {
	if len(lines) == 0 || len(lines) == 1 && lines[0] == "" {
		return nil
	}
	return append([]string{s.th.Heading.Paint(heading)}, lines...)
}
