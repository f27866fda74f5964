package footer

import (
	"slices"

	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Main orders the hints of the tree and the stream. What acts on the selection
// comes first, since it changes with that and cannot be guessed; the arrows come late.
func Main(vc *view.Context, steering, others []view.Hint) []view.Hint {
	hints := slices.Clone(steering)
	add := func(applies bool, more ...view.Hint) {
		for _, hint := range more {
			if applies && !slices.ContainsFunc(hints, func(h view.Hint) bool { return h.Key == hint.Key }) {
				hints = append(hints, hint)
			}
		}
	}
	c := vc.Selected.Case
	add(len(vc.Inbox) > 1 || vc.Overview && len(vc.Turns) > 1, vc.Hint(keys.Inbox))
	add(c != nil && c.Workspace.Dir != "", vc.Hint(keys.Changes, "review"))
	add(vc.Overview || vc.Run.ReadOnly == "", vc.NewHint())
	add(c != nil, vc.Hint(keys.Open), vc.Hint(keys.Pane))
	add(c != nil && len(c.Agents) > 2, vc.Hint(keys.Tiles))
	add(true, others...)
	add(c != nil, vc.Hint(keys.Search), vc.Hint(keys.Timeline))
	add(true, vc.Hint(keys.Usage), vc.Hint(keys.Inbox))
	add(c != nil, vc.Pair(keys.Up, keys.Down, "move"), vc.Hint(keys.Maximize), vc.Hint(keys.Log))
	return hints
}
