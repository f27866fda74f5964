// Package card shows one prompt of the inbox, and turns keys into its answer.
// It works from the prompt alone, and needs nothing of the run's journal.
package card

import (
	"bytes"
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// A Card keeps its prompt for as long as that waits, so nothing new can slip
// under a key that was meant for it. The exception is a prompt that takes no key
// from here: it gives way to one that does, unless the operator has turned to it.
type Card struct {
	// Full gives it the whole screen.
	Full bool

	prompt *api.Prompt
	// chosen is set if the operator has turned to it.
	chosen bool
	// elsewhere is set if its session was not started by fanloft.
	elsewhere bool
	// alike are the identical requests that were last counted on screen.
	alike []*api.Prompt
	// drafts are by the key of their prompt. They outlast a look at other
	// prompts, and an answer that is cancelled.
	drafts map[string]*draft

	window view.Window
	layout layout
	// lines are the request, and quote the words that the asker last said.
	lines, quote []string
}

// A draft is what the operator has done about a prompt without answering it yet.
type draft struct {
	// edited is the command that came back from an editor, and is approved in
	// place of the agent's.
	edited string
	questions
}

// A layout is what the lines of a card depend on.
type layout struct {
	theme           *theme.Theme
	prompt          string
	question, width int
	edited, said    string
}

// New returns a card with no prompt.
func New() *Card { return &Card{drafts: map[string]*draft{}} }

// Follow returns the card's prompt, or nil. It moves on to the oldest that can be
// answered, once its own has left the inbox.
func (c *Card) Follow(vc *view.Context) *api.Prompt {
	if i := vc.InboxIndex(c.prompt); i >= 0 {
		c.prompt = vc.Inbox[i]
	} else {
		c.moveOn(vc)
	}
	if c.prompt != nil && c.prompt.ReadOnly != "" && !c.chosen && !c.Full && !vc.Replay {
		if i := slices.IndexFunc(vc.Inbox, func(p *api.Prompt) bool { return p.ReadOnly == "" }); i >= 0 {
			*c = Card{prompt: vc.Inbox[i], drafts: c.drafts}
		}
	}
	c.elsewhere = c.prompt != nil && vc.RunByID(c.prompt.Run).Summary.Source != ""
	return c.prompt
}

func (c *Card) moveOn(vc *view.Context) {
	if c.prompt != nil {
		maps.DeleteFunc(c.drafts, func(key string, _ *draft) bool { return !waits(vc, key) })
	}
	if *c = (Card{drafts: c.drafts, Full: c.Full && len(vc.Inbox) > 0}); len(vc.Inbox) > 0 {
		c.prompt = vc.Inbox[0]
	}
}

func waits(vc *view.Context, key string) bool {
	id, n, _ := api.ParsePromptKey(key)
	run := vc.RunByID(id)
	return run != nil && slices.ContainsFunc(run.Summary.Prompts, func(p *api.Prompt) bool { return p.N == n })
}

// Show turns to a prompt.
func (c *Card) Show(prompt *api.Prompt) {
	if c.prompt == nil || c.prompt.Key() != prompt.Key() {
		*c = Card{prompt: prompt, drafts: c.drafts, Full: c.Full}
	}
	c.chosen = true
}

func (c *Card) draft() *draft {
	key := c.prompt.Key()
	if c.drafts[key] == nil {
		c.drafts[key] = &draft{}
	}
	return c.drafts[key]
}

// Act takes the keys that move about the inbox and the card.
func (c *Card) Act(vc *view.Context, action keys.Action) view.Request {
	n := len(vc.Inbox)
	switch {
	case c.prompt == nil:
		return nil
	case action == keys.NextPrompt && !vc.Replay:
		c.Show(vc.Inbox[(vc.InboxIndex(c.prompt)+1)%n])
	case action == keys.PreviousPrompt && !vc.Replay:
		c.Show(vc.Inbox[(vc.InboxIndex(c.prompt)+n-1)%n])
	case action == keys.GoToPrompt:
		return c.goToPrompt(vc)
	case action == keys.GoToSession && c.offersTerminal():
		return view.Do{Run: c.prompt.Run, Command: api.GoTo{}}
	case action == keys.FullCard, action == keys.Back && c.Full:
		c.Full = !c.Full
	case action == keys.CardDown:
		c.Scroll(max(c.window.Height/2, 1))
	case action == keys.CardUp:
		c.Scroll(-max(c.window.Height/2, 1))
	default:
		return view.HandledIf(c.Full && c.window.ScrollBy(action))
	}
	return view.Handled
}

// offersTerminal reports whether the prompt can only be answered in its session's own terminal.
func (c *Card) offersTerminal() bool { return c.elsewhere && c.prompt.ReadOnly != "" }

// goToPrompt asks the journal for the row, which a session started elsewhere does not push.
func (c *Card) goToPrompt(vc *view.Context) view.Request {
	to := view.ShowRow{Case: view.NodeID{Run: c.prompt.Run, Case: c.prompt.Case}, Row: c.prompt.Row}
	if !c.elsewhere {
		return to
	}
	for _, open := range vc.RunByID(c.prompt.Run).State.Inbox {
		if open.N == c.prompt.N {
			to.Row = int(open.Row)
			return to
		}
	}
	return view.Reveal{Run: c.prompt.Run, Case: c.prompt.Case, Agent: c.prompt.AgentID, IsAgent: true}
}

// Scroll moves the request by so many lines.
func (c *Card) Scroll(lines int) { c.window.Scroll(lines) }

// ReadOnly says why the prompt cannot be answered from here, if it cannot.
func (c *Card) ReadOnly(vc *view.Context) string {
	if vc.Replay {
		return "a replay takes no answers"
	}
	return cmp.Or(c.prompt.ReadOnly, vc.RunByID(c.prompt.Run).ReadOnly)
}

// identical reports whether approving one allows just what approving the other does.
func identical(a, b *api.Prompt) bool {
	switch {
	case a.Run != b.Run || a.Case != b.Case || b.ReadOnly != "", !slices.Equal(a.Extra, b.Extra),
		a.Type != drivers.Approve || b.Type != drivers.Approve, a.Text != b.Text || !bytes.Equal(a.Payload, b.Payload):
		return false
	case a.Call == nil || b.Call == nil:
		return a.Call == b.Call
	}
	return a.Call.Name == b.Call.Name && bytes.Equal(a.Call.Input, b.Call.Input) && reflect.DeepEqual(a.Call.Action, b.Call.Action)
}
