// Package inbox lists everything that waits for the operator.
package inbox

import (
	"github.com/fanloft/fanloft/ui/internal/describe"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Open shows the inbox. Its cursor is on the prompt of the card.
func Open(*view.Context) view.View { return &inbox{} }

type inbox struct{ window view.Window }

// Update implements [view.Updater].
func (v *inbox) Update(vc *view.Context) view.Request {
	v.window.Cursor, v.window.Length = max(vc.InboxIndex(vc.Card), 0), len(vc.Inbox)
	return nil
}

// Draw implements [view.View].
func (v *inbox) Draw(vc *view.Context, w, h int) []string {
	inner := w - view.BoxMargin
	from, to := v.window.FitCursor(len(vc.Inbox), h-2)
	var body []string
	for i, prompt := range vc.Inbox[from:to] {
		who := text.Fit(vc.Asker(prompt, inner*2/5), min(inner*2/5, 48))
		gist := describe.Gist(render.Renderer{Theme: vc.Theme, Workspace: prompt.Workspace}, prompt.Prompt)
		line := vc.Theme.Dim.Paint(text.AlignRight(text.Clock(vc.Waited(prompt)), 5)) + " " + vc.Theme.Strong.Paint(who) + " " + gist
		body = append(body, vc.ListLine(line, inner, from+i == v.window.Cursor))
	}
	if len(body) == 0 {
		body = []string{vc.Theme.Dim.Paint("Nothing waits for you.")}
	}
	frame := vc.PaneBox("Inbox, oldest first", true)
	frame.Note = vc.Theme.Dim.Over(v.window.Hidden(vc))
	return frame.Draw(vc, body, w, h)
}

// Act implements [view.View].
func (v *inbox) Act(vc *view.Context, action keys.Action) view.Request {
	switch prompt := vc.Card; {
	case prompt == nil:
	case action == keys.Open:
		return view.ShowRow{Case: view.NodeID{Run: prompt.Run, Case: prompt.Case}, Row: prompt.Row}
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
	if v.window.Cursor >= len(vc.Inbox) {
		return view.Handled
	}
	return view.ShowPrompt{Prompt: vc.Inbox[v.window.Cursor]}
}

// Hints implements [view.View].
func (v *inbox) Hints(vc *view.Context) []view.Hint {
	return []view.Hint{vc.Pair(keys.Up, keys.Down, "choose"), vc.Hint(keys.Open, "see what led to it")}
}
