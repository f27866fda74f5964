package card

import (
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/ui/internal/describe"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Draw takes what the request needs of the room, up to its share, or returns
// nothing. The choices always show, and the request scrolls above them. What the
// asker last said comes on top of that.
func (c *Card) Draw(vc *view.Context, w, room int, foot Foot) []string {
	const edges, leastBody, mostQuoted = 2, 3, 3
	const roomy = 32 // from here on, blank lines set the request apart
	if c.prompt == nil || room < edges+2 {
		return nil
	}
	c.layOut(vc, w-view.BoxMargin)
	c.alike = nil
	for _, other := range vc.Inbox {
		if other != c.prompt && identical(c.prompt, other) {
			c.alike = append(c.alike, other)
		}
	}
	bottom := c.foot(vc, foot, w-view.BoxMargin, room-edges-min(len(c.lines), 1))
	height := min(edges+len(c.lines)+len(bottom), max(share(w, room), edges+leastBody+len(bottom)))
	said := c.said(vc, w-view.BoxMargin, min(room/9, room-height, mostQuoted))
	if height += len(said); room >= roomy && height+2 <= share(w, room) {
		if bottom, height = append([]string{""}, bottom...), height+1; len(said) > 0 {
			said, height = append(said, ""), height+1
		}
	}
	if c.Full || room-height < 3 {
		height = room
	}
	from, to := c.window.Fit(len(c.lines), height-edges-len(said)-len(bottom))
	body := make([]string, c.window.Height)
	copy(body, c.lines[from:to])

	frame := view.Box{
		Title: c.title(vc, w), Edge: vc.Theme.Waiting, Status: vc.Theme.Dim.Paint("waiting " + text.Clock(vc.Waited(c.prompt))), Note: c.edgeNote(vc, foot, w),
	}
	return frame.Draw(vc, slices.Concat(said, body, bottom), w, height)
}

// share is the most lines for a card. A narrow one gets more, as its lines wrap.
func share(w, room int) int {
	const narrow = 60
	if w < narrow {
		return room * 4 / 5
	}
	return room * 3 / 5
}

// edgeNote counts the lines that do not show, and adds the keys that fit.
func (c *Card) edgeNote(vc *view.Context, foot Foot, w int) string {
	const corners, leastForKeys = 8, 12
	hidden, hints := c.window.Hidden(vc), []view.Hint{vc.Hint(keys.GoToPrompt)}
	if hidden != "" {
		hidden = vc.Theme.Warning.Over(hidden)
		hints = append([]view.Hint{vc.Pair(keys.CardDown, keys.CardUp, "scroll"), vc.Hint(keys.FullCard)}, hints...)
	}
	if w -= corners + text.Width(hidden); foot.Busy || w < leastForKeys {
		return hidden
	}
	return vc.Dots(hidden, vc.HintLine(hints, w))
}

// layOut renders the request, unless it has done so already.
func (c *Card) layOut(vc *view.Context, w int) {
	d := c.draft()
	wanted := layout{vc.Theme, c.prompt.Key(), d.at, w, d.edited, c.prompt.Said}
	if wanted == c.layout {
		return
	}
	r, prompt := render.Renderer{Theme: vc.Theme, Workspace: c.prompt.Workspace}, c.prompt.Prompt
	var lines []string
	if d.edited != "" {
		prompt = withCommand(prompt, d.edited)
		lines = []string{vc.Theme.Accent.Paint("As you edited it:")}
	}
	if prompt.Type == drivers.Ask {
		lines = d.lines(r, prompt, w)
	} else {
		lines = slices.Concat(c.concerns(vc, prompt, w), lines, describe.Prompt(r, prompt, w))
	}
	if c.prompt.Why != "" && d.edited == "" {
		lines = append(lines, text.Wrap(vc.Theme.Dim.Paint("Asked because: "+text.Short(c.prompt.Why)), w)...)
	}
	c.layout, c.lines, c.quote = wanted, lines, quoteOf(r, c.prompt, w)
}

func (c *Card) concerns(vc *view.Context, prompt *drivers.Prompt, w int) []string {
	request := c.prompt.Request()
	// A stored run's folders may be gone or changed, so it is judged as a remote one is.
	request.Prompt, request.Remote = prompt, request.Remote || vc.Replay
	var lines []string
	for _, concern := range rules.Concerns(request) {
		lines = append(lines, text.Wrap(vc.Theme.Failed.Paint(vc.Theme.Glyphs.Warning+" "+text.Short(concern)), w)...)
	}
	return lines
}

func withCommand(prompt *drivers.Prompt, command string) *drivers.Prompt {
	edited := *prompt
	edited.Call = &drivers.ToolCall{Name: prompt.Call.Name, Action: prompt.Call.Action}
	edited.Call.Action.Command = command
	return &edited
}

func editable(prompt *drivers.Prompt) bool { return prompt.Editable && prompt.Call != nil }
