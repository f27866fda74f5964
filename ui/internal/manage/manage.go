// Package manage takes the keys that are about a run as a whole: naming it,
// putting it away, going to its own terminal, and leaving it.
package manage

import (
	"slices"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// onlyForOwnRuns says what fanloft does not do to a session that was started elsewhere.
var onlyForOwnRuns = map[keys.Action]string{
	keys.Stop: "stop it", keys.StopAll: "stop it", keys.Rerun: "run it again", keys.RerunFailed: "run it again",
	keys.Apply: "apply its changes", keys.Remove: "remove its folder", keys.Rename: "rename it", keys.PutAway: "put it away",
}

// Act takes those keys, in any view.
func Act(vc *view.Context, action keys.Action) view.Request {
	summary := vc.Run.Summary
	handle := map[keys.Action]func(*api.Summary) view.Request{keys.Rename: rename, keys.PutAway: putAway, keys.GoToSession: goTo}[action]
	switch {
	case action == keys.Quit:
		return quit(vc)
	case summary.Source != "" && onlyForOwnRuns[action] != "":
		return view.Tell("This session was started elsewhere, so fanloft does not " + onlyForOwnRuns[action] + "." + whereToGo(vc))
	case handle == nil:
		return nil
	case vc.Run.ReadOnly != "":
		return view.Tell(vc.Run.ReadOnly)
	}
	return handle(summary)
}

func whereToGo(vc *view.Context) string {
	if key := vc.Keys.Key(keys.GoToSession); key != "" && vc.Run.Live {
		return " " + key + " goes to its terminal."
	}
	return ""
}

// Hints offers what the selected run can take now.
func Hints(vc *view.Context) []view.Hint {
	switch summary := vc.Run.Summary; {
	case vc.Run.ReadOnly != "":
	case summary.Source != "" && summary.Live:
		return []view.Hint{vc.Hint(keys.GoToSession)}
	case summary.Source == "" && summary.Archived:
		return []view.Hint{vc.Hint(keys.PutAway, "take out")}
	case summary.Source == "" && summary.Conversation:
		return []view.Hint{vc.Hint(keys.PutAway), vc.Hint(keys.Rename)}
	}
	return nil
}

// WithoutRefused drops the hints of the keys that the selected run does not take.
func WithoutRefused(vc *view.Context, hints []view.Hint) []view.Hint {
	return slices.DeleteFunc(hints, func(hint view.Hint) bool {
		return vc.Run.Summary.Source != "" && onlyForOwnRuns[vc.Keys.Action(hint.Key)] != ""
	})
}

func rename(summary *api.Summary) view.Request {
	return &view.Form{
		Title: "Rename", Label: "Title", Verb: "rename", Start: text.Line(summary.Title), OneLine: true,
		Note: "An empty title brings the first one back.",
		Submit: func(_ *view.Context, title string) (view.Request, error) {
			return view.Do{Run: summary.ID, Command: api.Rename{Title: title}}, nil
		},
	}
}

// putAway asks first if that would end anything, since an idle agent may have a server running.
func putAway(summary *api.Summary) view.Request {
	request := view.Do{Run: summary.ID, Command: api.Archive{Archived: !summary.Archived}}
	switch {
	case !summary.Conversation:
		return view.Tell("Only a conversation can be put away.")
	case summary.Archived:
		return view.Deliberate{Verb: "take it out", Request: request}
	case !summary.Live:
		return request
	}
	return view.Confirm{Action: keys.PutAway, Verb: "put it away", Then: request, Lines: []string{
		"Put " + summary.Title + " away? That stops its agent, with whatever runs in the background. A message continues it.",
	}}
}

func goTo(summary *api.Summary) view.Request {
	if summary.Source == "" {
		return view.Tell("Fanloft started this one, so it has no terminal of its own.")
	}
	return view.Do{Run: summary.ID, Command: api.GoTo{}, Then: func(_ *view.Context, result api.Result) view.Request {
		return view.Tell(text.Sentence(result.Text))
	}}
}

// quit asks first if the run that this screen started has work left.
func quit(vc *view.Context) view.Request {
	summary := vc.MainRun().Summary
	if !vc.Started || summary.Unfinished() == 0 || summary.Closing {
		return view.Quit{}
	}
	detach := view.Do{Run: summary.ID, Command: api.Detach{}, Then: func(*view.Context, api.Result) view.Request { return view.Quit{AfterDetach: true} }}
	detachKey := "d"
	if vc.Keys.Action(detachKey) == keys.Quit { // a second tap of that confirms
		detachKey = "l"
	}
	return view.Confirm{
		Action: keys.Quit, Verb: "stop and quit", Lines: []string{"Quit, and stop " + text.Count(summary.Unfinished(), "unfinished case") + "?"},
		Then: view.All{view.Do{Run: summary.ID, Command: api.Shutdown{Reason: "the operator quit"}}, view.Quit{AfterRuns: true}},
		Or:   &view.Alternative{Key: detachKey, Verb: "leave it running", Then: detach},
	}
}
