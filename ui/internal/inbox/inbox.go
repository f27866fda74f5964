// Package inbox lists everything that waits for the operator: the prompts, and
// below them the agents whose turn has ended.
package inbox

import (
	"slices"
	"time"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/ui/internal/describe"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// ageWidth leaves a space before the longest age, "just now".
const ageWidth = 9

// Open shows the inbox. Its cursor is on the prompt of the card, until it is moved to a turn.
func Open(*view.Context) view.View { return &inbox{} }

type inbox struct {
	window view.Window
	// turn is the case under the cursor, if that is not on a prompt.
	turn view.NodeID
}

func idOf(turn api.Turn) view.NodeID { return view.NodeID{Run: turn.Run, Case: turn.Case} }

// Update implements [view.Updater]. The turn under the cursor is also selected
// in the tree, so that a message goes to it.
func (v *inbox) Update(vc *view.Context) (request view.Request) {
	v.window.Cursor, v.window.Length = max(vc.InboxIndex(vc.Card), 0), len(vc.Inbox)+len(vc.Turns)
	if i := slices.IndexFunc(vc.Turns, func(turn api.Turn) bool { return idOf(turn) == v.turn }); i >= 0 {
		v.window.Cursor = len(vc.Inbox) + i
	} else if v.turn = (view.NodeID{}); len(vc.Inbox) == 0 {
		request = v.choose(vc)
	}
	if len(vc.Turns) > 0 {
		return view.All{request, view.Wake(time.Minute)} // for their ages
	}
	return request
}

// Draw implements [view.View].
func (v *inbox) Draw(vc *view.Context, w, h int) []string {
	inner := w - view.BoxMargin
	from, to := v.window.FitCursor(len(vc.Inbox)+len(vc.Turns), h-2)
	var body []string
	for i := from; i < to; i++ {
		body = append(body, vc.ListLine(line(vc, i, inner), inner, i == v.window.Cursor))
	}
	if len(body) == 0 {
		body = []string{vc.Theme.Dim.Paint("Nothing waits for you.")}
	}
	frame := vc.PaneBox("Inbox, oldest first", true)
	frame.Note = vc.Theme.Dim.Over(v.window.Hidden(vc))
	return frame.Draw(vc, body, w, h)
}

// line leaves out the age and the state where they would crowd out what the agent says.
func line(vc *view.Context, i, w int) string {
	const withAge, withState = 60, 100
	th, nameWidth := vc.Theme, min(w*2/5, 56)
	age := func(words string) string {
		if w < withAge {
			return " "
		}
		return th.Dim.Paint(text.AlignRight(words, ageWidth)) + " "
	}
	if i < len(vc.Inbox) {
		prompt := vc.Inbox[i]
		gist := describe.Gist(render.Renderer{Theme: th, Workspace: prompt.Workspace}, prompt.Prompt)
		return vc.Glyph(journal.Waiting) + age(text.Clock(vc.Waited(prompt))) + th.Strong.Paint(text.Fit(vc.Asker(prompt, nameWidth), nameWidth)) + " " + gist
	}
	turn := vc.Turns[i-len(vc.Inbox)]
	name, mark, state := text.Fit(vc.Speaker(turn, nameWidth), nameWidth), "", th.Dim.Paint("your turn")
	if turn.Unread {
		name, mark, state = th.Strong.Paint(name), th.Accent.Paint(th.Glyphs.Bullet)+" ", th.Accent.Paint("your turn, unread")
	}
	if w < withState && turn.Text != "" {
		state = ""
	}
	return vc.Glyph(journal.Idle) + age(text.Age(time.Since(turn.Since))) + name + " " + mark + vc.Dots(state, text.Short(turn.Text))
}

// Act implements [view.View].
func (v *inbox) Act(vc *view.Context, action keys.Action) view.Request {
	switch {
	case action == keys.Open && v.turn.Run != "":
		return view.Reveal(v.turn)
	case action == keys.Open && vc.Card != nil:
		return view.Perform(keys.GoToPrompt)
	case v.window.MoveBy(action):
		return v.choose(vc)
	}
	return nil
}

// Point implements [view.Pointer].
func (v *inbox) Point(vc *view.Context, _, y, wheel int) view.Request {
	v.window.PointAt(y-1, wheel)
	return v.choose(vc)
}

func (v *inbox) choose(vc *view.Context) view.Request {
	v.turn = view.NodeID{}
	switch turn := v.window.Cursor - len(vc.Inbox); {
	case turn < 0:
		return view.ShowPrompt{Prompt: vc.Inbox[v.window.Cursor]}
	case turn < len(vc.Turns):
		v.turn = idOf(vc.Turns[turn])
		return view.Select(v.turn)
	}
	return view.Handled
}

// Hints implements [view.View].
func (v *inbox) Hints(vc *view.Context) []view.Hint {
	move := vc.Pair(keys.Up, keys.Down, "choose")
	if v.turn.Run != "" {
		return []view.Hint{move, vc.Hint(keys.Open, "read it"), vc.Hint(keys.Message, "reply")}
	}
	return []view.Hint{move, vc.Hint(keys.Open, "see what led to it")}
}
