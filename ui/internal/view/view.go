// Package view is the contract between the root of the screen and the things on
// it. A view is given a [Context], which it only reads, and returns a [Request]
// for whatever it wants done. It holds no state but its own, and cannot reach
// an engine, the terminal or another view.
//
// Everything runs on the screen's one goroutine, except the work of a [Background].
package view

import (
	"slices"
	"time"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/replay"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/keys"
)

// A View fills the screen between the header and the card.
type View interface {
	// Draw returns h lines of w cells.
	Draw(vc *Context, w, h int) []string
	// Act returns nil if the action means nothing here. What a deliberate action
	// sets off can still be cancelled, so it belongs in the request, not in Act.
	Act(vc *Context, action keys.Action) Request
	// Hints lists the keys for the footer, the most useful first.
	Hints(vc *Context) []Hint
}

// An Updater is a view that is called before each frame while it is on top.
type Updater interface {
	Update(vc *Context) Request
}

// A Menu is a view that has Enter to itself, so that it never reaches a question's card.
type Menu interface{ TakesEnter() }

// A Loader is a view that reads the state of runs other than the selected one.
// They stay loaded while it is open.
type Loader interface {
	Runs(vc *Context) []*Run
}

// A Pointer is a view that takes the mouse, at a place inside it. A wheel of 0 is a click.
type Pointer interface {
	Point(vc *Context, x, y, wheel int) Request
}

// A Context is all that a view knows. What it points to changes between
// messages, so a view remembers a [NodeID] or a prompt's key, not a pointer.
type Context struct {
	Theme *theme.Theme
	Keys  *keys.Map
	// Query is the search whose hits are highlighted.
	Query string
	// Replay is set where the keys move through time.
	Replay bool
	// Overview is set on the screen over all runs, and Started on one that has
	// started the one run that it shows.
	Overview, Started bool
	// Terminal names this screen in the answers that it gives.
	Terminal string

	// Runs are those on the screen, the Earlier ones last. Run is the selected
	// one, or an empty one. It is never nil.
	Runs []*Run
	Run  *Run
	// Nodes are the lines of the tree. Selected has no Case if there are none.
	Nodes    []Node
	Selected Node

	// Inbox has the prompts of all runs, oldest first, without those whose
	// answer is on its way. Card is the one on the card, or nil.
	Inbox []*api.Prompt
	Card  *api.Prompt
	// Turns are the cases that wait for a message, oldest first.
	Turns []api.Turn
	// Elsewhere counts the prompts of the runs that are not on this screen.
	Elsewhere int
}

// A Run is one run as it shows now.
type Run struct {
	// Summary describes the run as it is now or, in a replay, at the moment on show.
	Summary *api.Summary
	// State is empty unless the run is selected or expanded, and then catches up
	// while Loading is set. It can be a few records behind Summary.
	State   *state.Run
	Reader  journal.Reader
	Loading bool
	// Err says why the journal cannot be read.
	Err error
	// Now is the time in the run that is on show.
	Now      time.Duration
	Position replay.Position
	// Live is set while the run goes on, whatever moment is on show.
	Live bool
	// Earlier is set, in an overview, once the run neither works nor waits for anyone.
	Earlier bool
	// ReadOnly says why the run takes no answers and no steering, if it takes none.
	ReadOnly string
}

// Current returns the runs that are not Earlier.
func (vc *Context) Current() []*Run {
	if i := slices.IndexFunc(vc.Runs, func(run *Run) bool { return run.Earlier }); i >= 0 {
		return vc.Runs[:i]
	}
	return vc.Runs
}

// StartsConversations reports whether something new is a conversation, and not a case of the run on show.
func (vc *Context) StartsConversations() bool {
	return vc.Overview || vc.MainRun().Summary.Conversation
}

// RunByID returns a run that is on the screen, or nil.
func (vc *Context) RunByID(id string) *Run {
	if vc.Run.Summary.ID == id {
		return vc.Run
	}
	if i := slices.IndexFunc(vc.Runs, func(run *Run) bool { return run.Summary.ID == id }); i >= 0 {
		return vc.Runs[i]
	}
	return nil
}

// InboxIndex returns the place of a prompt in the inbox, or -1.
func (vc *Context) InboxIndex(prompt *api.Prompt) int {
	return slices.IndexFunc(vc.Inbox, func(p *api.Prompt) bool { return prompt != nil && p.N == prompt.N && p.Run == prompt.Run })
}

// Waited returns how long a prompt of the inbox has waited.
func (vc *Context) Waited(prompt *api.Prompt) time.Duration {
	run := vc.RunByID(prompt.Run)
	return max(run.Now-prompt.Since.Sub(run.Summary.Started), 0)
}

// MainRun returns the run that the screen was opened on or, in an overview, the selected one.
func (vc *Context) MainRun() *Run {
	if vc.Overview || len(vc.Runs) == 0 {
		return vc.Run
	}
	return vc.Runs[0]
}
