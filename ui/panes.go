package ui

import (
	"slices"

	"github.com/fanloft/fanloft/ui/internal/footer"
	"github.com/fanloft/fanloft/ui/internal/inspect"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/manage"
	"github.com/fanloft/fanloft/ui/internal/steer"
	"github.com/fanloft/fanloft/ui/internal/stream"
	"github.com/fanloft/fanloft/ui/internal/tree"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// sideBySide is the width from which the panes no longer stack. Below
// stackedHeight, only the one that has the keys shows, unless the whole tree
// leaves the stream leastStream lines.
const sideBySide, stackedHeight, leastStream = 100, 10, 5

// fewRows is the height that a stacked tree keeps beside a card, if that leaves the stream as much.
const fewRows = 6

// panes is the main view: the tree, and the stream of what is selected in it.
type panes struct {
	tree     *tree.Tree
	stream   stream.Stream
	inStream bool
	// maximized gives the pane that has the keys all of the room.
	maximized bool
	// replying is set while the message field stays open, below the stream that it answers.
	replying bool
	// The stream starts at this column or line; the other is 0. streamShows is
	// set if it had any room in the last frame.
	streamX, streamY int
	streamShows      bool
}

func newPanes() *panes { return &panes{tree: tree.New()} }

func (p *panes) reset() {
	p.inStream, p.maximized = false, false
	p.stream.ClearFilter()
	p.tree.SetFilter("")
}

func (p *panes) Draw(vc *view.Context, w, h int) []string {
	p.streamX, p.streamY, p.streamShows = 0, 0, true
	switch alone := p.maximized || w < sideBySide && h < min(stackedHeight, p.tree.Height()+leastStream); {
	case alone && (p.inStream || p.replying):
		return p.drawStream(vc, w, h)
	case alone, vc.Overview && len(vc.Runs) == 0:
		p.streamY, p.streamShows = h, false
		return p.tree.Draw(vc, w, h, true)
	case w >= sideBySide:
		p.streamX = p.tree.Width(vc, view.Clamp(w*35/100, 42, 64), h)
		return view.Beside(p.tree.Draw(vc, p.streamX, h, !p.inStream), p.drawStream(vc, w-p.streamX, h))
	}
	share := max(h/3, min(h/2, fewRows))
	if p.replying {
		share = 3
	} else if p.inStream {
		share = h / 4
	}
	p.streamY = view.Clamp(p.tree.Height(), 3, share)
	return slices.Concat(p.tree.Draw(vc, w, p.streamY, !p.inStream), p.drawStream(vc, w, h-p.streamY))
}

// drawStream shows what is known of a whole run, where that has no stream of its own.
func (p *panes) drawStream(vc *view.Context, w, h int) []string {
	if n := vc.Selected; n.WholeRun && n.ID.Case == "" && (n.Case.Rows.Len() == 0 || !p.inStream) {
		return tree.DrawRun(vc, w, h, p.inStream)
	}
	return p.stream.Draw(vc, w, h, p.inStream)
}

func (p *panes) Act(vc *view.Context, action keys.Action) view.Request {
	if p.inStream && p.stream.ToggleSeries(vc, action) {
		return view.Handled
	}
	switch action {
	case keys.Pane:
		p.inStream = !p.inStream
	case keys.Maximize:
		p.maximized = !p.maximized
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
	if n := vc.Selected; action == keys.Open && n.WholeRun && n.Case.Index == 0 && p.tree.Expand() {
		return view.Handled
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
	var inPane []view.Hint
	if p.inStream {
		inPane = append(inPane, vc.Hint(keys.FilterStream))
	}
	return manage.WithoutRefused(vc, footer.Main(vc, steer.Hints(vc), append(manage.Hints(vc), inPane...)))
}
