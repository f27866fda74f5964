package ui

import (
	"slices"

	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
)

// sideBySide is the width from which the panes no longer stack. Below
// stackedHeight, only the one that has the keys shows.
const sideBySide, stackedHeight = 100, 10

// panes is the main view: the tree, and the stream of what is selected in it.
type panes struct {
	tree     tree
	stream   stream
	inStream bool
	// The stream starts at this column or line; the other is 0.
	streamX, streamY int
}

func newPanes() *panes {
	return &panes{tree: tree{folded: map[place]bool{}, selected: place{1, wholeCase}, shape: -1}}
}

func (p *panes) reset() {
	p.inStream, p.stream.filter, p.tree.filter = false, everything, ""
	p.tree.stale()
}

// selection returns the case under the cursor, or nil, and its agent if one is.
func (p *panes) selection(run *state.Run) (*state.Case, *state.Agent) {
	n, ok := p.tree.current()
	if !ok {
		return nil, nil
	}
	return n.in(run)
}

// rows points the stream at the selection.
func (p *panes) rows(run *state.Run) rowList {
	c, a := p.selection(run)
	return p.stream.show(c, a)
}

// showRow selects a row in the stream of its agent.
func (p *panes) showRow(run *state.Run, c *state.Case, row int) {
	p.tree.reveal(run, place{c.Index, c.Rows.At(row).Agent})
	p.stream.goTo(p.rows(run), row)
	p.inStream = true
}

func (p *panes) draw(s *scene, w, h int) []string {
	p.tree.arrange(s.run)
	rows := p.rows(s.run)
	p.streamX, p.streamY = 0, 0
	switch {
	case w >= sideBySide:
		p.streamX = clamp(w*45/100, 50, 72)
		lines := p.tree.draw(s, p.streamX, h, !p.inStream)
		for i, line := range p.stream.draw(s, rows, w-p.streamX, h, p.inStream) {
			lines[i] += line
		}
		return lines
	case h < stackedHeight && p.inStream:
		return p.stream.draw(s, rows, w, h, true)
	case h < stackedHeight:
		p.streamY = h
		return p.tree.draw(s, w, h, true)
	}
	share := h / 2
	if p.inStream {
		share = h / 4
	}
	p.streamY = clamp(len(p.tree.nodes)+2, 3, share)
	return slices.Concat(p.tree.draw(s, w, p.streamY, !p.inStream), p.stream.draw(s, rows, w, h-p.streamY, p.inStream))
}

func (p *panes) act(m *model, action keys.Action) bool {
	switch action {
	case keys.Pane:
		p.inStream = !p.inStream
	case keys.FoldAll:
		p.tree.foldAll(m.run)
	case keys.FilterStream:
		p.stream.nextFilter()
	case keys.FilterTree:
		m.filterTree()
	case keys.Open:
		if doc := p.document(m); doc != nil {
			m.push(doc)
		}
	case keys.Copy, keys.Pager, keys.Raw:
		doc := p.document(m)
		return doc != nil && doc.act(m, action)
	case keys.Left:
		if !p.inStream {
			p.tree.fold()
		}
		p.inStream = false
	case keys.Right:
		p.inStream = p.inStream || !p.tree.unfold()
	default:
		return p.move(m, action)
	}
	return true
}

func (p *panes) move(m *model, action keys.Action) bool {
	// The key that resumes following works from the tree too.
	if p.inStream || action == keys.Bottom && p.stream.held {
		return p.stream.move(&m.scene, p.rows(m.run), action)
	}
	if !p.tree.window.moveBy(action) {
		return false
	}
	p.tree.moved()
	return true
}

// document opens whatever is under the cursor, if anything is.
func (p *panes) document(m *model) *document {
	rows := p.rows(m.run)
	if rows.c == nil {
		return nil
	}
	if row, ok := p.stream.current(rows); ok && p.inStream {
		return inspectRow(m, rows.c, row)
	}
	return inspectAgent(m, rows.c, rows.a)
}

func (p *panes) point(m *model, x, y, wheel int) {
	if x < p.streamX || y < p.streamY {
		p.inStream = false
		p.tree.window.pointAt(y-1, wheel)
		p.tree.moved()
		return
	}
	p.inStream = true
	p.stream.point(&m.scene, p.rows(m.run), y-p.streamY-1, wheel)
}

func (p *panes) hints(m *model) []hint {
	hints := []hint{m.pair(keys.Up, keys.Down, "move"), m.hint(keys.Open), m.hint(keys.Pane)}
	if m.player != nil {
		hints = append(m.transportHints(), hints...)
	}
	if p.inStream {
		hints = append(hints, m.hint(keys.FilterStream))
	}
	hints = append(hints, m.steerHints()...)
	return append(hints, m.hint(keys.Timeline), m.hint(keys.Search), m.hint(keys.Usage), m.hint(keys.Inbox), m.hint(keys.Changes), m.hint(keys.Log))
}
