package ui

import (
	"fmt"
	"slices"

	"github.com/fanloft/fanloft/ui/internal/card"
	"github.com/fanloft/fanloft/ui/internal/confirm"
	"github.com/fanloft/fanloft/ui/internal/footer"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/runlist"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/tty"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Below this size a card cannot be read, and so cannot be answered.
const (
	minWidth  = 30
	minHeight = 9
)

// draw sends the terminal a frame, and starts the reading time of a new card.
func (m *model) draw() {
	if m.width < 1 || m.height < 1 {
		return
	}
	frame, cardKey := tty.Frame{Width: m.width, Height: m.height, Title: "fanloft", Mouse: m.mouse}, ""
	if n := m.waiting(); n > 0 {
		frame.Title = fmt.Sprintf("(%d) fanloft", n)
	}
	if m.recovering(func() { frame.Lines, cardKey = m.layOut() }); frame.Lines == nil {
		frame.Lines = m.footer.Draw(&m.vc, footer.Content{}, m.width, m.height)
	}
	if m.terminal.Draw(frame); m.reading.Drawn(cardKey) {
		m.terminal.AskForReceipt()
	}
}

func (m *model) waiting() (prompts int) {
	for _, run := range m.vc.Current() {
		prompts += len(run.Summary.Prompts)
	}
	return prompts
}

// layOut shares the height out: the header and footer first, then whatever wants
// an answer, and the view gets the rest. It also names the prompt that is in sight.
func (m *model) layOut() (lines []string, cardKey string) {
	vc, w := &m.vc, m.width
	if w < minWidth || m.height < minHeight {
		return text.Wrap(fmt.Sprintf("%s%d waiting. Enlarge the window.", vc.Theme.Glyphs.Waiting, m.waiting()), w), ""
	}
	top := m.header.Draw(vc, w)
	bottom := m.footer.Draw(vc, footer.Content{Pending: m.guard.Pending(), Quitting: m.quit.AfterRuns, Hints: m.hints(), CanGoBack: len(m.views) > 0 || m.card.Full}, w, m.height/6)
	room := m.height - len(top) - len(bottom)

	foot := card.Foot{Busy: m.form != nil || m.confirmation != nil, FieldStays: m.confirmation == nil && m.form != nil && m.form.Stays}
	if m.form != nil && m.form.Prompt != nil {
		foot.Form = func(w, most int) []string { return m.form.Lines(vc, w, most) }
	}
	var dialog []string
	switch {
	case m.confirmation != nil:
		dialog = confirm.Draw(vc, &m.confirmation.Confirm, &m.confirmation.window, w, room*2/3)
	case m.form != nil && m.form.Fieldset != nil:
		dialog = m.form.Draw(vc, w, max(room*2/3, min(room, 10)))
	case m.form != nil && foot.Form == nil:
		dialog = m.form.Draw(vc, w, room/2)
	}
	room, m.panes.replying = room-len(dialog), foot.FieldStays
	prompt := m.card.Draw(vc, w, room, foot)
	if len(prompt) > 0 {
		cardKey = vc.Card.Key()
	}
	room -= len(prompt)
	m.bodyTop, m.cardTop = len(top), len(top)+room

	// If the view breaks, the card beneath it still works.
	body := make([]string, max(room, 0))
	if room >= 3 {
		m.recovering(func() { copy(body, m.top().Draw(vc, w, room)) })
	}
	return slices.Concat(top, body, prompt, dialog, bottom), cardKey
}

func (m *model) hints() []view.Hint {
	switch vc := &m.vc; {
	case m.form != nil || m.confirmation != nil:
		return nil
	case m.card.Full:
		return []view.Hint{vc.Pair(keys.Up, keys.Down, "scroll"), vc.Hint(keys.Bottom, "end")}
	case len(m.views) > 0:
		return append([]view.Hint{}, m.top().Hints(vc)...)
	default:
		return slices.Concat(m.search.Hints(vc), m.attempts.Hints(vc), runlist.Hints(vc), m.panes.Hints(vc))
	}
}
