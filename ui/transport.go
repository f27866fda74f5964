package ui

import (
	"fmt"
	"math"
	"strings"

	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// transport moves a replay through time.
func (m *model) transport(action keys.Action) bool {
	const seekParts = 20
	p, at := m.player, m.position
	if p == nil {
		return false
	}
	var move func()
	switch action {
	case keys.Play:
		move = p.TogglePlay
	case keys.Faster:
		move = func() { p.SetSpeed(p.Position().Speed * 2) }
	case keys.Slower:
		move = func() { p.SetSpeed(p.Position().Speed / 2) }
	case keys.StepForward:
		move = func() { p.Step(1) }
	case keys.StepBack:
		move = func() { p.Step(-1) }
	case keys.SeekForward:
		move = func() { p.Seek(p.Now() + at.Length/seekParts + 1) }
	case keys.SeekBack:
		move = func() { p.Seek(p.Now() - at.Length/seekParts - 1) }
	case keys.NextPrompt, keys.PreviousPrompt:
		move = func() { m.jump(p.JumpToPrompt, action == keys.NextPrompt, "No agent asked anything in this run.") }
	case keys.NextFailure, keys.PreviousFailure:
		move = func() { m.jump(p.JumpToError, action == keys.NextFailure, "Nothing failed in this run.") }
	default:
		return false
	}
	m.later(move)
	return true
}

// jump goes to the next or the previous landmark, round the ends, and selects it.
func (m *model) jump(to func(forward bool) (caseIndex int, ok bool), forward bool, none string) {
	index, ok := to(forward)
	if before := m.player.Position(); !ok {
		if forward {
			m.player.Step(math.MinInt)
		} else {
			m.player.Step(math.MaxInt)
		}
		if index, ok = to(forward); !ok {
			m.player.Step(before.Event - m.player.Position().Event)
			m.tell(none)
			return
		}
	}
	m.withRun(func() {
		c := m.run.Case(index)
		row, ok := latestChange(c)
		if !ok {
			return
		}
		m.showRow(c, row)
		m.panes.stream.held = row < c.Rows.Len()-1
		for _, prompt := range m.run.Inbox {
			if prompt.Case == index && int(prompt.Row) == row {
				m.card.show(m.run, prompt)
			}
		}
	})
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

func (m *model) transportLine() string {
	at, g := m.position, &m.th.Glyphs
	mode := g.Pause + " paused "
	switch {
	case at.Following:
		mode = g.Running + " live, read-only"
	case at.Playing:
		mode = g.Play + " playing"
	}
	left := " " + m.th.Accent.Paint(mode) + fmt.Sprintf(" %gx ", at.Speed)
	right := fmt.Sprintf(" %s / %s  %s ", text.Clock(at.At), text.Clock(at.Length), m.th.Dim.Paint(fmt.Sprintf("event %d of %d", at.Event, at.Events)))
	room := max(m.width-text.Width(left)-text.Width(right)-1, 0)
	played := room
	if at.Length > 0 {
		played = clamp(int(float64(room)*float64(at.At)/float64(at.Length)), 0, room)
	}
	bar := m.th.Accent.Paint(strings.Repeat(g.GaugeFull, played)) + m.th.Dim.Paint(strings.Repeat(g.GaugeEmpty, room-played))
	return m.spread(left+bar, right, m.width)
}

func (m *model) transportHints() []hint {
	play := m.hint(keys.Play)
	if m.position.Playing {
		play.does = "pause"
	}
	return []hint{
		play, m.pair(keys.SeekBack, keys.SeekForward, "seek"), m.pair(keys.StepBack, keys.StepForward, "step"),
		m.pair(keys.Slower, keys.Faster, "speed"), m.pair(keys.PreviousPrompt, keys.NextPrompt, "prompt"), m.hint(keys.NextFailure, "failure"),
	}
}
