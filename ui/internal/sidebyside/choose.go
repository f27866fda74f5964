// Package sidebyside shows two attempts next to each other: where they parted
// ways, and what came of that.
package sidebyside

import (
	"github.com/fanloft/fanloft/runner/api"

	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A Chooser takes the keys that say which two attempts to show.
type Chooser struct{ marked view.NodeID }

// Act works in any view, on the selection in the tree.
func (ch *Chooser) Act(vc *view.Context, action keys.Action) view.Request {
	if action != keys.ComparePrevious && action != keys.MarkAttempt {
		return nil
	}
	selected := vc.Selected.ID.WholeCase()
	if selected.Case == "" && len(vc.Run.State.Cases) == 1 {
		selected = vc.Run.ID(vc.Run.State.Cases[0], nil)
	}
	if _, c, _ := vc.Find(selected); c == nil || selected.Case == "" {
		return view.SelectCaseFirst
	}
	if action == keys.MarkAttempt {
		return ch.mark(vc, numbered(vc, selected))
	}
	if _, ok := previous(vc, selected); !ok {
		return view.Tell("There is no attempt before this one. " + vc.Keys.Mention(keys.MarkAttempt) + " marks it, to compare it with any other.")
	}
	// After a rerun, the view moves on to the latest two.
	return view.Push{View: newView(action, func(vc *view.Context) [2]view.NodeID {
		before, _ := previous(vc, selected)
		return [2]view.NodeID{before, selected}
	})}
}

func (ch *Chooser) mark(vc *view.Context, id view.NodeID) view.Request {
	pair := [2]view.NodeID{ch.marked, id}
	if ch.marked = (view.NodeID{}); pair[0] == id {
		return view.Tell("The mark is gone.")
	} else if pair[0].Run == "" || vc.RunByID(pair[0].Run) == nil {
		ch.marked = id
		return view.Handled
	}
	return view.Push{View: newView(keys.MarkAttempt, func(*view.Context) [2]view.NodeID { return pair })}
}

// Hints keeps a mark in sight, and offers the previous attempt where there is one.
func (ch *Chooser) Hints(vc *view.Context) []view.Hint {
	if id := ch.marked; id.Run != "" {
		return []view.Hint{vc.Hint(keys.MarkAttempt, "compare with the marked ", text.Short(id.Case))}
	}
	var hints []view.Hint
	if c := vc.Selected.Case; c != nil && c.Number() > 1 {
		hints = append(hints, vc.Hint(keys.ComparePrevious))
	}
	if vc.Selected.ID.Attempt > 0 {
		hints = append(hints, vc.Hint(keys.MarkAttempt, "mark to compare"))
	}
	return hints
}

// numbered has an id stay with its attempt after a rerun.
func numbered(vc *view.Context, id view.NodeID) view.NodeID {
	if _, c, _ := vc.Find(id); c != nil {
		id.Attempt = c.Number()
	}
	return id
}

// previous returns the attempt before one: in its own run, or else in the last
// run of the same case file.
func previous(vc *view.Context, id view.NodeID) (view.NodeID, bool) {
	if id = numbered(vc, id); id.Attempt > 1 {
		id.Attempt--
		return id, true
	}
	var last *api.Summary
	if own := vc.RunByID(id.Run); own != nil && own.Summary.File != "" && !own.Summary.Conversation {
		for _, run := range vc.Runs {
			s := run.Summary
			if s.File == own.Summary.File && !s.Conversation && s.Started.Before(own.Summary.Started) && (last == nil || s.Started.After(last.Started)) {
				last = s
			}
		}
	}
	if last != nil {
		return view.NodeID{Run: last.ID, Case: id.Case}, true
	}
	return view.NodeID{}, false
}
