package ui

import (
	"slices"
	"time"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/ui/internal/describe"
	"github.com/fanloft/fanloft/ui/internal/view"
)

const (
	// presenceTime is how long after a key the operator is taken to be looking.
	presenceTime = time.Minute
	// glanceTime is how long a reply is in sight before it counts as read. It is
	// longer than the cursor stays on its way to another line.
	glanceTime = 700 * time.Millisecond
)

// attention is what the operator has had in sight, and has been told.
type attention struct {
	// usedAt is the time of the last key or click. It is zero while the window has no focus.
	usedAt time.Time
	// turn is the unread reply that is in sight, and since when. marked is set once it has been reported read.
	turn   api.Turn
	since  time.Time
	marked bool
	// card is the prompt of the last frame. settled is the key of a prompt that was
	// answered elsewhere, and is kept until the journal says by whom.
	card    *api.Prompt
	settled string
	// healthy has the runs that were current, with no problem, in the last frame.
	healthy []*view.Run
}

func (m *model) noteUse(inUse bool) {
	if m.attention.usedAt = (time.Time{}); inUse {
		m.attention.usedAt = time.Now()
		m.panes.tree.Settle()
	}
	m.runs.SetInUse(inUse)
}

func (m *model) updateAttention() {
	if !m.vc.Replay {
		m.markRead()
		m.tellWhoAnswered()
		m.tellOfProblems()
	}
}

// markRead reports the end of a turn as read once someone has had it in sight.
func (m *model) markRead() {
	vc, a := &m.vc, &m.attention
	selected := vc.Selected.ID
	selected.IsAgent = false // the main agent's stream has the reply too
	i := slices.IndexFunc(vc.Turns, func(turn api.Turn) bool {
		return turn.Unread && selected == view.NodeID{Run: turn.Run, Case: turn.Case}
	})
	inSight := len(m.views) == 0 && !m.card.Full && m.panes.streamShows && !m.panes.stream.Paused() && !vc.Run.Loading
	if i < 0 || !inSight || time.Since(a.usedAt) > presenceTime {
		a.turn = api.Turn{}
		return
	}
	if turn := vc.Turns[i]; turn.Run != a.turn.Run || turn.Case != a.turn.Case || !turn.Since.Equal(a.turn.Since) {
		a.turn, a.since, a.marked = turn, time.Now(), false
	}
	if left := glanceTime - time.Since(a.since); left > 0 {
		m.wake(left)
	} else if !a.marked {
		a.marked = true
		m.runs.Send(a.turn.Run, api.MarkRead{Case: a.turn.Case}) // at worst, the mark stays
	}
}

// tellWhoAnswered explains a card that has gone without an answer from this screen.
func (m *model) tellWhoAnswered() {
	vc, a := &m.vc, &m.attention
	if last := a.card; last != nil && vc.InboxIndex(last) < 0 && !m.runs.Answering(last.Key()) {
		a.settled = last.Key()
	}
	if a.card = vc.Card; a.settled == "" {
		return
	}
	id, n, _ := api.ParsePromptKey(a.settled)
	if run := vc.RunByID(id); run != nil {
		m.runs.Load(run)
		decision, _ := run.State.Decision(n)
		behind := run.Loading || run.State.Offset < run.Summary.Size || run.Live && run.State.Prompt(n) != nil
		if decision.Outcome == "" && run.Err == nil && behind {
			return
		} else if decision.From != "" && decision.From != vc.Terminal {
			m.footer.Tell("That prompt was " + string(decision.Outcome) + " by " + describe.Author(&journal.Settled{By: decision.By, From: decision.From}) + ".")
		}
	}
	a.settled = ""
}

// tellOfProblems says when a run that is not selected gets a problem. The header shows that of the selected one.
func (m *model) tellOfProblems() {
	a := &m.attention
	for _, run := range a.healthy {
		if run.Summary.Problem != "" && run != m.vc.Run {
			m.footer.Warn(run.Summary.Title + ": " + run.Summary.Problem)
		}
	}
	a.healthy = slices.DeleteFunc(append(a.healthy[:0], m.vc.Current()...), func(run *view.Run) bool { return run.Summary.Problem != "" })
}
