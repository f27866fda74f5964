// Package tiles shows the live tails of an agent's children side by side.
package tiles

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/stream"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// No tile is smaller than this, unless the screen is. The others go to further pages.
const leastWidth, leastHeight = 38, 7

// Open tiles the children of the selected agent or, if it has none, it and its siblings.
func Open(vc *view.Context) view.View {
	c := vc.Selected.Case
	if c == nil {
		return nil
	}
	parent, cursor := cmp.Or(vc.Selected.Agent, c.Main()), 0
	if len(parent.Children) == 0 && parent.Parent != nil {
		parent, cursor = parent.Parent, slices.Index(parent.Parent.Children, parent)
	}
	return &tiles{parent: vc.Run.ID(c, parent), cursor: cursor, grid: grid{1, 1}}
}

type tiles struct {
	parent view.NodeID
	cursor int
	chosen bool
	// tails are kept from the last frame, by agent index.
	tails map[int32]*stream.Tail

	grid          grid
	width, height int
}

type grid struct{ columns, rows int }

// gridFor prefers columns, and fills the rows evenly.
func gridFor(n, w, h int) grid {
	columns := view.Clamp(n, 1, w/leastWidth)
	rows := view.Clamp(ceiling(n, columns), 1, h/leastHeight)
	return grid{view.Clamp(ceiling(n, rows), 1, columns), rows}
}

func ceiling(n, d int) int { return (n + d - 1) / d }

func (g grid) size() int { return g.columns * g.rows }

// share returns the size of one of n parts that add up to a whole.
func share(whole, n, i int) int { return whole*(i+1)/n - whole*i/n }

// find returns no agent if a rerun or a replay has taken it away.
func (t *tiles) find(vc *view.Context) (*state.Case, *state.Agent) {
	if run, c, a := vc.Find(t.parent); run == vc.Run {
		return c, a
	}
	return nil, nil
}

// Draw implements [view.View].
func (t *tiles) Draw(vc *view.Context, w, h int) []string {
	c, parent := t.find(vc)
	if parent == nil || len(parent.Children) == 0 {
		return vc.PaneBox("Subagents", true).Draw(vc, []string{vc.Theme.Dim.Paint("None has been started yet.")}, w, h)
	}
	children, tails := parent.Children, map[int32]*stream.Tail{}
	t.cursor = min(t.cursor, len(children)-1)
	t.grid, t.width, t.height = gridFor(len(children), w, h), w, h
	var lines []string
	for row := range t.grid.rows {
		band := make([]string, share(h, t.grid.rows, row))
		for column := range t.grid.columns {
			i, width := t.firstShown()+row*t.grid.columns+column, share(w, t.grid.columns, column)
			tile := slices.Repeat([]string{text.Spaces(width)}, len(band))
			if i < len(children) {
				a := children[i]
				tails[a.Index] = cmp.Or(t.tails[a.Index], &stream.Tail{})
				body := tails[a.Index].Lines(vc, c, a, width-view.BoxMargin, len(band)-2)
				tile = t.frame(vc, children, i).Draw(vc, body, width, len(band))
			}
			band = view.Beside(band, tile)
		}
		lines = append(lines, band...)
	}
	t.tails = tails
	return lines
}

func (t *tiles) firstShown() int { return t.cursor - t.cursor%t.grid.size() }

func (t *tiles) frame(vc *view.Context, children []*state.Agent, i int) view.Box {
	a := children[i]
	frame := vc.PaneBox(vc.Glyph(a.Status())+" "+text.Short(a.Name), i == t.cursor)
	var tokens, below, place string
	if a.Tally.Known {
		tokens = text.Tokens(a.Tally.Usage.Total()) + " tok"
	}
	if len(a.Children) > 0 {
		below = text.Count(len(a.Children), "subagent")
	}
	if len(children) > t.grid.size() {
		place = fmt.Sprintf("%d of %d", i+1, len(children))
	}
	frame.Status = vc.Theme.Dim.Over(vc.Dots(tokens, text.Clock(a.Clock.At(vc.Run.Now))))
	frame.Note = vc.Theme.Dim.Over(vc.Dots(below, place))
	return frame
}

// Act implements [view.View].
func (t *tiles) Act(vc *view.Context, action keys.Action) view.Request {
	c, parent := t.find(vc)
	if parent == nil || len(parent.Children) == 0 {
		return nil
	}
	last := len(parent.Children) - 1
	switch rows, moves := view.Stride(action, t.grid.rows+1); {
	case action == keys.Open:
		return view.Reveal(vc.Run.ID(c, parent.Children[min(t.cursor, last)]))
	case action == keys.Left:
		t.cursor--
	case action == keys.Right:
		t.cursor++
	case action == keys.Pane:
		t.cursor = (t.cursor + 1) % (last + 1)
	case moves:
		t.cursor += rows * t.grid.columns
	default:
		return nil
	}
	return t.choose(vc, t.cursor)
}

// choose also selects the tile's agent, so that the keys that steer are about it.
func (t *tiles) choose(vc *view.Context, i int) view.Request {
	c, parent := t.find(vc)
	if parent == nil || len(parent.Children) == 0 {
		return nil
	}
	t.cursor, t.chosen = view.Clamp(i, 0, len(parent.Children)-1), true
	return view.Select(vc.Run.ID(c, parent.Children[t.cursor]))
}

// Update implements [view.Updater]. It selects the first tile's agent, once there is one.
func (t *tiles) Update(vc *view.Context) view.Request {
	if t.chosen {
		return nil
	}
	return t.choose(vc, t.cursor)
}

// Point implements [view.Pointer].
func (t *tiles) Point(vc *view.Context, x, y, wheel int) view.Request {
	if wheel != 0 || t.height == 0 {
		return t.choose(vc, t.cursor+cmp.Compare(wheel, 0))
	}
	return t.choose(vc, t.firstShown()+y*t.grid.rows/t.height*t.grid.columns+x*t.grid.columns/t.width)
}

// Hints implements [view.View].
func (t *tiles) Hints(vc *view.Context) []view.Hint {
	return []view.Hint{vc.Pair(keys.Left, keys.Right, "agent"), {Key: "enter", Does: "its stream"}}
}
