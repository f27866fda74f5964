package card

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// title says who wants what, on a card of w cells. Who asks matters most, since
// the body tells the rest.
func (c *Card) title(vc *view.Context, w int) string {
	const edge, clock, enoughForWho = 7, 15, 28
	count := ""
	if n := len(vc.Inbox); n > 1 {
		count = fmt.Sprintf("%d of %d", vc.InboxIndex(c.prompt)+1, n)
		w -= len(count) + 3
	}
	w -= edge
	verb, needed := " "+wants(c.prompt.Prompt), text.Width(vc.Asker(c.prompt, w))
	if file := editedFile(c.prompt.Prompt); file != "" && needed+text.Width(verb+" "+file) <= w-clock {
		verb += " " + file
	}
	if w-text.Width(verb) < min(needed, enoughForWho) {
		verb = ""
	}
	who := vc.Asker(c.prompt, w-text.Width(verb))
	return vc.Theme.Waiting.Paint(vc.Theme.Glyphs.Waiting+" ") + vc.Dots(count, vc.Theme.Strong.Paint(who)+verb)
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

// editedFile names the file of an edit that touches only one.
func editedFile(prompt *drivers.Prompt) string {
	if prompt.Type != drivers.Approve || prompt.Call == nil || prompt.Call.Action.Kind != drivers.Edit {
		return ""
	}
	file := ""
	for i, path := range prompt.Call.Action.Touched() {
		if i > 0 && path != file {
			return ""
		}
		file = path
	}
	_, name := filepath.Split(file)
	return text.Short(name)
}
