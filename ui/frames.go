package ui

import (
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/ui/internal/view"
)

const (
	// frameGap is the least time between two frames that events cause.
	frameGap = 40 * time.Millisecond
	// newsGap is the least time between two looks at the news. It is shorter, since a
	// new card does not wait for the next frame.
	newsGap = 10 * time.Millisecond
)

// nextTick says when a clock on the screen next moves. Only one that is running needs frames.
func (m *model) nextTick() (next time.Duration, running bool) {
	vc := &m.vc
	ticks := func(run *view.Run) bool {
		if vc.Overview || run.Summary.Conversation {
			return run.Position.Following && run.Summary.Unfinished() > 0
		}
		return run.Position.Following && (!run.Summary.Ended || vc.Replay)
	}
	if i := slices.IndexFunc(vc.Current(), ticks); i >= 0 {
		return time.Second - vc.Runs[i].Now%time.Second, true
	} else if vc.Card != nil && !vc.Replay {
		return time.Second - vc.Waited(vc.Card)%time.Second, true
	}
	return 0, false
}

func (m *model) awaitChange(gap time.Duration) {
	changed, done, notBefore := m.runs.Changed(), m.ctx.Done(), time.Now().Add(gap)
	m.command(func() tea.Msg {
		select {
		case <-changed:
			time.Sleep(time.Until(notBefore))
			return task(m.advance)
		case <-done:
			return nil
		}
	})
}

// advance takes in the news, without a pause while it is behind a journal. It
// leaves out the frames that would come too close together.
func (m *model) advance() {
	alerts, behind := m.runs.Advance()
	m.skipFrame = time.Since(m.drawn) < frameGap
	if behind {
		m.awaitChange(0)
	} else {
		m.awaitChange(newsGap)
	}
	// Alerts that come together ring once.
	if len(alerts) > 0 && !m.options.Settings.quiet {
		m.workers.Go(func() { m.terminal.Notify(m.ctx, strings.Join(alerts[:min(len(alerts), 3)], "; ")) })
	}
}

func (m *model) command(cmd tea.Cmd) { m.commands = append(m.commands, cmd) }

func (m *model) takeCommands() tea.Cmd {
	cmd := tea.Batch(m.commands...)
	m.commands = nil
	return cmd
}

func (m *model) after(wait time.Duration, then task) {
	m.command(tea.Tick(wait, func(time.Time) tea.Msg { return then }))
}

// wake makes sure of a frame within so long. Whoever needs one asks again at each frame.
func (m *model) wake(wait time.Duration) {
	const slack = 5 * time.Millisecond
	if at := time.Now().Add(wait); m.wakeAt.IsZero() || at.Before(m.wakeAt.Add(-slack)) {
		m.wakeAt = at
		m.after(wait, func() {
			if m.wakeAt.Equal(at) {
				m.wakeAt = time.Time{}
			}
		})
	}
}
