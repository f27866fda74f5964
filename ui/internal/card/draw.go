package card

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/ui/internal/describe"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A Foot replaces the keys at the bottom of the card.
type Foot struct {
	// Form lays out a field that is open on the card, in at most so many lines.
	Form func(w, most int) []string
	// Busy is set while something else has the keys.
	Busy bool
}

// Draw takes what the request needs of the room, up to three fifths, or returns
// nothing. The choices always show, and the request scrolls above them.
func (c *Card) Draw(vc *view.Context, w, room int, foot Foot) []string {
	const edges, leastBody = 2, 3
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
	height := min(edges+len(c.lines)+len(bottom), max(room*3/5, edges+leastBody+len(bottom)))
	if c.Full || room-height < 3 {
		height = room
	}
	from, to := c.window.Fit(len(c.lines), height-edges-len(bottom))
	body := make([]string, c.window.Height, height)
	copy(body, c.lines[from:to])

	frame := view.Box{Title: c.title(vc, w-20), Edge: vc.Theme.Waiting, Status: vc.Theme.Dim.Paint("waiting " + text.Clock(vc.Waited(c.prompt)))}
	if hidden := c.window.Hidden(vc); hidden != "" {
		frame.Note = vc.Dots(vc.Theme.Warning.Over(hidden), vc.HintLine([]view.Hint{vc.Pair(keys.CardDown, keys.CardUp, "scroll"), vc.Hint(keys.FullCard)}, w))
	}
	return frame.Draw(vc, append(body, bottom...), w, height)
}

// layOut renders the request, unless it has done so already.
func (c *Card) layOut(vc *view.Context, w int) {
	d := c.draft()
	wanted := layout{vc.Theme, c.prompt.Key(), d.at, w, d.edited}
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
	c.layout, c.lines = wanted, lines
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

// foot is the part of the card that takes the answer, in at most so many lines.
func (c *Card) foot(vc *view.Context, foot Foot, w, most int) []string {
	if foot.Form != nil {
		return foot.Form(w, view.Clamp(most/2, min(most, 3), most))
	}
	// The hints tell of the choices that do not fit, and so take room from them.
	var choices, hints []string
	for range 2 {
		choices = c.draft().choiceLines(vc, c.prompt.Prompt, w, most-max(len(hints), 1))
		if why := c.ReadOnly(vc); why != "" {
			hints = text.Wrap(vc.Theme.Accent.Paint("Read-only:")+" "+vc.Theme.Dim.Paint(text.Short(why)), w)
		} else {
			hints = vc.HintLines(c.hints(vc, foot.Busy), w)
		}
		hints = hints[:view.Clamp(most-1, 1, len(hints))]
	}
	return append(choices, hints[:min(len(hints), most-len(choices))]...)
}

func (c *Card) title(vc *view.Context, w int) string {
	count := ""
	if n := len(vc.Inbox); n > 1 {
		count = fmt.Sprintf("%d of %d", vc.InboxIndex(c.prompt)+1, n)
	}
	verb := wants(c.prompt.Prompt)
	who := vc.Asker(c.prompt, max(w-len(count)-text.Width(verb)-6, w/2))
	return vc.Theme.Waiting.Paint(vc.Theme.Glyphs.Waiting+" ") + vc.Dots(count, vc.Theme.Strong.Paint(who)+" "+verb)
}

func (c *Card) hints(vc *view.Context, busy bool) []view.Hint {
	var hints []view.Hint
	switch {
	case busy:
		return []view.Hint{{Key: "This waits", Does: "until you have finished below"}}
	case c.prompt.Type != drivers.Approve:
		hints = append(c.draft().hints(vc, c.prompt.Prompt), vc.Hint(keys.Deny, "decline"))
	default:
		hints = []view.Hint{vc.Hint(keys.Approve), vc.Hint(keys.Deny), vc.Hint(keys.Reason)}
		if editable(c.prompt.Prompt) {
			hints = append(hints, vc.Hint(keys.Edit))
		}
		if c.prompt.Call != nil {
			hints = append(hints, vc.Hint(keys.Always, "always", vc.Theme.Glyphs.Ellipsis))
		}
		if n := len(c.alike); n > 0 && c.draft().edited == "" {
			hints = append(hints, vc.Pair(keys.ApproveAlike, keys.DenyAlike, fmt.Sprintf("all %d", n+1)))
		}
	}
	if len(vc.Inbox) > 1 {
		hints = append(hints, vc.Hint(keys.NextPrompt))
	}
	return hints
}

func withCommand(prompt *drivers.Prompt, command string) *drivers.Prompt {
	edited := *prompt
	edited.Call = &drivers.ToolCall{Name: prompt.Call.Name, Action: prompt.Call.Action}
	edited.Call.Action.Command = command
	return &edited
}

// wants says what an agent wants, after its name.
func wants(prompt *drivers.Prompt) string {
	switch {
	case prompt.EndOfTurn:
		return "wants a reply"
	case prompt.Type != drivers.Approve:
		return "asks"
	case prompt.Call == nil:
		return "wants approval"
	}
	return cmp.Or(map[drivers.ActionKind]string{
		drivers.Run: "wants to run", drivers.Read: "wants to read", drivers.Edit: "wants to edit", drivers.Search: "wants to search",
		drivers.Fetch: "wants to fetch", drivers.Delegate: "wants a subagent", drivers.Propose: "proposes a plan",
	}[prompt.Call.Action.Kind], "wants to use "+text.Cut(text.Short(prompt.Call.Name), 40, ""))
}

func editable(prompt *drivers.Prompt) bool { return prompt.Editable && prompt.Call != nil }
