package view

import (
	"github.com/fanloft/fanloft/runner/api"
)

// A Form is a text field with a purpose. While one is open it has the keys. Its
// owner may go on changing the note and the choices.
type Form struct {
	// A form shows on the card of its Prompt or, without one, in a box with a Title.
	Prompt *api.Prompt
	Title  string
	// Label goes before the field, Verb says what Enter does, and Note what else to know.
	Label, Verb, Note string
	// Status is raw text for the edge of the box, and Hints are for further keys.
	Status string
	Hints  []Hint
	// Start is the text at first, unless there is a draft.
	Start string
	// Draft is the name under which the text is kept if the form is left, or if
	// its command is refused. History names the list that Up goes through.
	Draft, History string
	// Earlier, oldest first, comes before that list.
	Earlier    []string
	Completion Completion
	// Tab goes through the Choices, which Choosing labels.
	Choosing string
	Choices  []string
	Chosen   int
	// A form that Grants something is never sent by a burst of keys. A Harmless
	// one sends nothing to a run, so its Enter never asks again.
	Grants, Harmless bool
	Secret, OneLine  bool
	// A form that Stays is emptied by Submit, not closed. One with NoField is a
	// list of its Choices.
	Stays, NoField bool

	// Submit closes the form unless it returns an error.
	Submit func(vc *Context, value string) (Request, error)
	// FromEditor, if set, closes the form and takes what an editor returns.
	FromEditor func(value string)
	// OnChange is given the text after each key, and "" if the form is left.
	OnChange func(value string)
	// Update is called before each frame, with the text before the cursor.
	Update func(vc *Context, typed string) Request
	// Fieldset, if set, makes the field one of several.
	Fieldset Fieldset
}

// A Fieldset is a form with several rows, which take turns at the one text field.
type Fieldset interface {
	// Key is offered each key before the field is. It returns the text that the
	// field is to hold, and nil if the field may have the key.
	Key(vc *Context, key, value string) (string, Request)
	// Lines lays the rows out around the field, in at most so many lines. problem
	// says why the form was last refused, if it was.
	Lines(vc *Context, field func(w, most int) []string, problem string, w, most int) []string
}

// A Completion offers replacements for the Word that ends at a form's cursor.
type Completion struct {
	Word        string
	Suggestions []Suggestion
	// If one is Required, Enter takes a suggestion as Tab does, unless Word is one.
	Required bool
}

// A Suggestion is raw text. A space goes behind Text, unless that names a folder.
type Suggestion struct{ Text, Note string }
