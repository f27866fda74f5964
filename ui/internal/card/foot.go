package card

import (
	"fmt"
	"slices"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A Foot replaces the keys at the bottom of the card.
type Foot struct {
	// Form lays out a field that is open on the card, in at most so many lines.
	Form func(w, most int) []string
	// Busy is set while something else has the keys, and FieldStays if that is
	// a field which only Esc closes.
	Busy, FieldStays bool
}

// foot is the part of the card that takes the answer, in at most so many lines.
func (c *Card) foot(vc *view.Context, foot Foot, w, most int) []string {
	deadline := c.deadline(vc, w)
	if most < len(deadline)+3 {
		deadline = nil
	}
	if most -= len(deadline); foot.Form != nil {
		return append(deadline, foot.Form(w, view.Clamp(most/2, min(most, 3), most))...)
	}
	// The hints tell of the choices that do not fit, and so take room from them.
	var choices, hints []string
	for range 2 {
		choices = c.draft().choiceLines(vc, c.prompt.Prompt, w, most-max(len(hints), 1))
		hints = c.hintLines(vc, foot, w)
		hints = hints[:view.Clamp(most-1, 1, len(hints))]
	}
	return slices.Concat(choices, deadline, hints[:min(len(hints), most-len(choices))])
}

func (c *Card) deadline(vc *view.Context, w int) []string {
	if c.prompt.Deadline.IsZero() || vc.Replay {
		return nil
	}
	left := text.Clock(max(time.Until(c.prompt.Deadline).Round(time.Second), 0))
	words := "Its own terminal does not show this, and gets it back in " + left + "."
	if text.Width(words) > w {
		words = "Back to its terminal in " + left + "."
	}
	return text.Wrap(vc.Theme.Warning.Paint(words), w)
}

func (c *Card) hintLines(vc *view.Context, foot Foot, w int) []string {
	var next []view.Hint
	if len(vc.Inbox) > 1 {
		next = []view.Hint{vc.Hint(keys.NextPrompt)}
	}
	switch why := c.ReadOnly(vc); {
	case why != "":
		lines := text.Wrap(vc.Theme.Accent.Paint("Read-only:")+" "+vc.Theme.Dim.Paint(text.Short(why)), w)
		if c.offersTerminal() && !foot.Busy && !vc.Replay {
			lines = append(lines, vc.HintLine(append([]view.Hint{vc.Hint(keys.GoToSession, "go to its terminal")}, next...), w))
		}
		return lines
	case foot.FieldStays:
		return text.Wrap(vc.Theme.Waiting.Paint("Press esc to answer this.")+" "+vc.Theme.Dim.Paint("Your draft is kept."), w)
	case foot.Busy:
		return vc.HintLines([]view.Hint{{Key: "This waits", Does: "until you have finished below"}}, w)
	}
	return vc.HintLines(append(c.hints(vc, w), next...), w)
}

func (c *Card) hints(vc *view.Context, w int) (hints []view.Hint) {
	offer := func(applies bool, hint view.Hint) {
		if applies {
			hints = append(hints, hint)
		}
	}
	prompt, more := c.prompt, vc.Theme.Glyphs.Ellipsis
	if prompt.Type != drivers.Approve {
		hints = append(c.draft().hints(vc, prompt.Prompt), vc.Hint(keys.Deny, "decline"))
	} else {
		const roomy = 90
		accept := "and accept edits"
		if w >= roomy {
			accept += " in this workspace"
		}
		hints = []view.Hint{vc.Hint(keys.Approve)}
		offer(prompt.AcceptEdits, vc.Hint(keys.AcceptEdits, accept, more))
		hints = append(hints, vc.Hint(keys.Deny), vc.Hint(keys.Reason))
		offer(editable(prompt.Prompt), vc.Hint(keys.Edit))
		offer(prompt.Call != nil && len(prompt.Extra) == 0 && !c.elsewhere, vc.Hint(keys.Always, "always", more))
		offer(len(c.alike) > 0 && c.draft().edited == "", vc.Pair(keys.ApproveAlike, keys.DenyAlike, fmt.Sprintf("all %d", len(c.alike)+1)))
	}
	offer(!prompt.Deadline.IsZero(), vc.Hint(keys.HandBack))
	return hints
}
