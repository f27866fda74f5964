package view

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/ui/internal/keys"
)

// A Request is something that a view wants the root to do. Nil asks for nothing.
//
// When a key leads to a [Do], [Copy], [Page], [Edit], [EditFile] or [Quit], the request
// goes through the stray-key guard: it is refused in the middle of typing, and else
// shows as pending for a moment in which another key cancels it. So does the
// [Background] of a deliberate action. A [Form] and a [Confirm] open at once,
// and guard their own Enter. A view has nothing to call for any of this.
type Request interface{ request() }

// A Step goes on with something on the screen's goroutine, later. As a request it
// runs when it is carried out, as after a [Confirm].
type Step func(vc *Context) Request

// All is several requests, in order.
type All []Request

// Handled says that an action has been taken, and that nothing more is needed.
var Handled Request = All{}

// HandledIf returns [Handled] or nil.
func HandledIf(handled bool) Request {
	if handled {
		return Handled
	}
	return nil
}

// Do sends a command to a run. Commands arrive in the order given, and a refusal
// is shown as a warning.
type Do struct {
	Run     string
	Command api.Command
	// Then takes the result of a command that has succeeded. Without it, the
	// result's text is shown.
	Then func(vc *Context, result api.Result) Request
	// Unguarded is for a command that changes nothing, such as a request for a list.
	Unguarded bool
}

// Deliberate puts any request through the guard, as one, under a name of its own.
type Deliberate struct {
	// Verb says what is about to happen, as in "approve".
	Verb string
	Request
}

// Background does slow work on a goroutine of its own, so it must share nothing
// that changes. The context ends with the screen.
type Background func(ctx context.Context) Step

// Wake asks for a frame after so long at the latest, if nothing else causes one.
type Wake time.Duration

// Tell and Warn put raw text in the footer. A warning stays longer.
type (
	Tell string
	Warn string
)

// SelectCaseFirst answers an action that needs a case when none is selected.
const SelectCaseFirst = Tell("Select a case first.")

// ErrRunGone refuses what was meant for a run that has left the screen since.
var ErrRunGone = errors.New("that run is no longer there")

// Push opens a view on top of the one that shows.
type Push struct{ View View }

// Perform acts as the key of an action does, except that it answers no prompt.
type Perform keys.Action

// Select moves the tree's cursor. Reveal also closes the views that hide the tree.
type (
	Select NodeID
	Reveal NodeID
)

// ShowRow closes all views, and puts the stream's cursor on a row of a case, as
// soon as that is loaded. With InLog, Row is a record of the case's log. With
// Follow, the stream keeps to its end instead of pausing.
type ShowRow struct {
	Case          NodeID
	Row           int
	InLog, Follow bool
}

// ShowPrompt puts a prompt of the inbox on the card.
type ShowPrompt struct{ Prompt *api.Prompt }

// Highlight sets [Context.Query].
type Highlight string

// Copy sends text to the clipboard. With Show, the footer quotes it.
type Copy struct {
	Text string
	Show bool
}

// Page opens raw text in the user's pager.
type Page string

// Edit opens text in the user's editor. Then is not called if that fails.
type Edit struct {
	Text string
	Then func(edited string)
}

// EditFile opens a file in the user's editor, at a line that counts from 1.
type EditFile struct {
	Path string
	Line int
	// Then follows once the editor has closed, however that went.
	Then Request
}

// Foreground gives the terminal to work that may ask the user something, and
// passes the text that it returns to Then. An error is shown, and what the work
// has printed then stays in sight until Enter.
type Foreground struct {
	Run  func(ctx context.Context, stdin io.Reader, stdout, stderr io.Writer) (string, error)
	Then func(outcome string, succeeded bool) Request
}

// Close closes the view on top.
type Close struct{}

// Quit closes the screen. With AfterRuns it first waits for its runs to end, and
// with AfterDetach for them to say that they will go on without it.
type Quit struct{ AfterRuns, AfterDetach bool }

// Confirm asks before something that cannot be undone. It takes Enter or the
// key of Action, never the card's y.
type Confirm struct {
	Action keys.Action
	Verb   string
	// Lines are raw text. Quoted is what the question is about, and is shown exactly.
	Lines, Quoted []string
	Then          Request
	// One that Grants something takes Enter alone, so a double tap cannot confirm it.
	Grants bool
	// Or is another way to go on, if there is one.
	Or *Alternative
}

// An Alternative is a second answer to a [Confirm], with a key of its own.
type Alternative struct {
	Key, Verb string
	Then      Request
}

func (All) request()        {}
func (Do) request()         {}
func (Background) request() {}
func (Wake) request()       {}
func (Tell) request()       {}
func (Warn) request()       {}
func (Push) request()       {}
func (Perform) request()    {}
func (Select) request()     {}
func (Reveal) request()     {}
func (ShowRow) request()    {}
func (ShowPrompt) request() {}
func (Highlight) request()  {}
func (Copy) request()       {}
func (Page) request()       {}
func (Edit) request()       {}
func (EditFile) request()   {}
func (Foreground) request() {}
func (Close) request()      {}
func (Step) request()       {}
func (Quit) request()       {}
func (Confirm) request()    {}
func (*Form) request()      {}
