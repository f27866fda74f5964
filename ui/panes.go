package ui

import (
	"slices"

	"github.com/fanloft/fanloft/ui/internal/inspect"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/steer"
	"github.com/fanloft/fanloft/ui/internal/stream"
	"github.com/fanloft/fanloft/ui/internal/tree"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// sideBySide is the width from which the panes no longer stack. Below
// stackedHeight, only the one that has the keys shows.
const sideBySide, stackedHeight = 100, 10

// panes is the main view: the tree, and the stream of what is selected in it.
type panes struct {
	tree     *tree.Tree
	stream   stream.Stream
	inStream bool
	// The stream starts at this column or line; the other is 0.
	streamX, streamY int
}

func newPanes() *panes { return &panes{tree: tree.New()} }

func (p *panes) reset() {
	p.inStream = false
	p.stream.ClearFilter()
	p.tree.SetFilter("")
}

func (p *panes) Draw(vc *view.Context, w, h int) []string {
	p.streamX, p.streamY = 0, 0
	switch {
	case w >= sideBySide:
		p.streamX = view.Clamp(w*45/100, 50, 72)
		lines := p.tree.Draw(vc, p.streamX, h, !p.inStream)
		for i, line := range p.stream.Draw(vc, w-p.streamX, h, p.inStream) {
			lines[i] += line
		}
		return lines
	case h < stackedHeight && p.inStream:
		return p.stream.Draw(vc, w, h, true)
	case h < stackedHeight:
		p.streamY = h
		return p.tree.Draw(vc, w, h, true)
	}
	share := h / 2
	if p.inStream {
		share = h / 4
	}
	p.streamY = view.Clamp(len(vc.Nodes)+2, 3, share)
	return slices.Concat(p.tree.Draw(vc, w, p.streamY, !p.inStream), p.stream.Draw(vc, w, h-p.streamY, p.inStream))
}

func (p *panes) Act(vc *view.Context, action keys.Action) view.Request {
	switch action {
	case keys.Pane:
		p.inStream = !p.inStream
	case keys.FilterStream:
		p.stream.NextFilter()
	case keys.FilterTree:
		return p.tree.AskFilter()
	case keys.Open, keys.Copy, keys.Pager, keys.Raw:
		return p.actOnSelection(vc, action)
	case keys.Left:
		if !p.inStream {
			p.tree.Collapse()
		}
		p.inStream = false
	case keys.Right:
		p.inStream = p.inStream || !p.tree.Expand()
	default:
		// The key that resumes following works from the tree too.
		if p.inStream || action == keys.Bottom && p.stream.Paused() {
			return view.HandledIf(p.stream.Move(vc, action))
		}
		return view.HandledIf(p.tree.Move(action))
	}
	return view.Handled
}

// actAnywhere takes the actions that reach the panes through other views.
func (p *panes) actAnywhere(vc *view.Context, action keys.Action) view.Request {
	switch action {
	case keys.CollapseAll:
		p.tree.CollapseAll(vc)
		return view.Handled
	case keys.NextFailure:
		return p.stream.NextFailure(vc, 1)
	case keys.PreviousFailure:
		return p.stream.NextFailure(vc, -1)
	}
	return nil
}

// actOnSelection opens what is under the cursor, or acts as though it were open.
func (p *panes) actOnSelection(vc *view.Context, action keys.Action) view.Request {
	if vc.Selected.Case == nil {
		return nil
	}
	var opened view.View
	if row, ok := p.stream.Current(vc); ok && p.inStream {
		opened = inspect.Row(vc, row)
	} else {
		opened = inspect.Agent(vc)
	}
	if action == keys.Open {
		return view.Push{View: opened}
	}
	return opened.Act(vc, action)
}

func (p *panes) Point(vc *view.Context, x, y, wheel int) view.Request {
	if p.inStream = x >= p.streamX && y >= p.streamY; p.inStream {
		p.stream.Point(vc, y-p.streamY, wheel)
	} else {
		p.tree.Point(y, wheel)
	}
	return nil
}

func (p *panes) Hints(vc *view.Context) []view.Hint {
	hints := []view.Hint{vc.Pair(keys.Up, keys.Down, "move"), vc.Hint(keys.Open), vc.Hint(keys.Pane)}
	if p.inStream {
		hints = append(hints, vc.Hint(keys.FilterStream))
	}
	hints = append(hints, steer.Hints(vc)...)
	return append(hints, vc.Hint(keys.Timeline), vc.Hint(keys.Search), vc.Hint(keys.Usage), vc.Hint(keys.Inbox), vc.Hint(keys.Changes), vc.Hint(keys.Log))
}
