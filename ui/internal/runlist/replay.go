package runlist

import (
	"math"

	"github.com/fanloft/fanloft/runner/replay"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Act takes the keys that move a replay through time.
func (r *List) Act(vc *view.Context, action keys.Action) view.Request {
	const seekParts = 20
	p, at := r.player(vc.Run), vc.Run.Position
	if !vc.Replay || p == nil {
		return nil
	}
	switch action {
	case keys.Play:
		p.TogglePlay()
	case keys.Faster:
		p.SetSpeed(at.Speed * 2)
	case keys.Slower:
		p.SetSpeed(at.Speed / 2)
	case keys.StepForward:
		step(p, 1)
	case keys.StepBack:
		step(p, -1)
	case keys.SeekForward:
		p.Seek(at.At + at.Length/seekParts + 1)
	case keys.SeekBack:
		p.Seek(at.At - at.Length/seekParts - 1)
	case keys.NextPrompt, keys.PreviousPrompt:
		return jump(p, p.JumpToPrompt, action == keys.NextPrompt, "No agent asked anything in this run.")
	case keys.NextFailure, keys.PreviousFailure:
		return jump(p, p.JumpToError, action == keys.NextFailure, "Nothing failed in this run.")
	default:
		return nil
	}
	return view.Handled
}

// step passes over an alert, which has nothing to show.
func step(p *replay.Player, by int) {
	alerts := p.State().AlertCount
	if p.Step(by); p.State().AlertCount != alerts {
		p.Step(by)
	}
}

// jump goes to the next or the previous marker, round the ends, and selects it.
func jump(p *replay.Player, to func(forward bool) (caseIndex int, ok bool), forward bool, none view.Tell) view.Request {
	index, ok := to(forward)
	if before := p.Position(); !ok {
		if forward {
			p.Step(math.MinInt)
		} else {
			p.Step(math.MaxInt)
		}
		if index, ok = to(forward); !ok {
			p.Step(before.Event - p.Position().Event)
			return none
		}
	}
	// The context has the state of the new moment only once a request has been carried out.
	return view.All{view.Handled, view.Step(func(vc *view.Context) view.Request { return showLatest(vc, p.State().Case(index)) })}
}

// showLatest goes to the row that a case opened or closed last, and puts its prompt on the card.
func showLatest(vc *view.Context, c *state.Case) view.Request {
	row, ok := latestChange(c)
	if !ok {
		return nil
	}
	id := vc.Run.ID(c, nil)
	show := view.ShowRow{Case: id, Row: row, Follow: row == c.Rows.Len()-1}
	for _, prompt := range vc.Inbox {
		if prompt.Run == id.Run && prompt.Case == id.Case && prompt.Row == row {
			return view.All{show, view.ShowPrompt{Prompt: prompt}}
		}
	}
	return show
}

// latestChange returns the row that a case opened or closed last.
func latestChange(c *state.Case) (latest int, ok bool) {
	var offset int64
	for i := range c.Rows.Len() {
		if row := c.Rows.At(i); max(row.Offset, row.End) > offset {
			latest, offset = i, max(row.Offset, row.End)
		}
	}
	return latest, offset > 0
}

// Hints lists the keys of a replay.
func Hints(vc *view.Context) []view.Hint {
	if !vc.Replay {
		return nil
	}
	play := vc.Hint(keys.Play)
	if vc.Run.Position.Playing {
		play.Does = "pause"
	}
	return []view.Hint{
		play, vc.Pair(keys.SeekBack, keys.SeekForward, "seek"), vc.Pair(keys.StepBack, keys.StepForward, "step"),
		vc.Pair(keys.Slower, keys.Faster, "speed"), vc.Pair(keys.PreviousPrompt, keys.NextPrompt, "prompt"), vc.Hint(keys.NextFailure, "failure"),
	}
}
