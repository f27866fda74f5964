// Package review shows what a case did to its workspace, keeps that up to date,
// and offers to apply the changes or remove the workspace.
package review

import (
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/runner/workspace"
	"github.com/fanloft/fanloft/ui/internal/document"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/render"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Files change with no word from the agent, so while a case is at work they are
// compared again after a rest. That is longer where comparing is slow.
const (
	leastRest = time.Second
	restRatio = 10
)

type review struct {
	*document.Document
	id    view.NodeID
	title string

	// shown is what the page was made from, and changes what it lists.
	shown     source
	changes   []drivers.Change
	comparing bool
	restUntil time.Time
}

// A source is the state of a case that its changes depend on.
type source struct {
	workspace journal.Workspace
	ended     bool
}

func sourceOf(c *state.Case) source { return source{c.Workspace, c.Status.Ended()} }

// Open shows the changes of the selected case.
func Open(vc *view.Context) view.View {
	c := vc.Selected.Case
	if c == nil {
		return nil
	}
	r := &review{id: vc.Selected.ID.WholeCase(), title: "Changes of " + text.Short(c.ID)}
	if r.Document = document.New(r.saying("Comparing" + vc.Theme.Glyphs.Ellipsis)); c.Workspace.Dir == "" {
		r.SetPage(r.saying("This case has no workspace yet."))
	}
	return r
}

func (r *review) saying(words string) document.Page {
	return document.Page{Title: r.title, Layout: func(vc *view.Context, w int) []string { return text.Wrap(vc.Theme.Dim.Paint(text.Clean(words)), w) }}
}

// Update implements [view.Updater].
func (r *review) Update(vc *view.Context) view.Request {
	run, c, _ := vc.Find(r.id)
	if c == nil || c.Workspace.Dir == "" || r.comparing {
		return nil
	}
	from := sourceOf(c)
	if from == r.shown {
		if !run.Position.Following || from.ended && c.Background == 0 {
			return nil
		} else if rest := time.Until(r.restUntil); rest > 0 {
			return view.Wake(rest)
		}
	}
	r.comparing = true
	return view.Background(func(ctx context.Context) view.Step {
		started := time.Now()
		changes, err := workspace.Info(from.workspace).Changes(ctx)
		restUntil := time.Now().Add(max(leastRest, restRatio*time.Since(started)))
		return func(*view.Context) view.Request {
			r.comparing, r.restUntil = false, restUntil
			r.show(from, changes, err)
			return nil
		}
	})
}

func (r *review) show(from source, changes []drivers.Change, err error) {
	switch info := from.workspace; {
	case err != nil:
		r.SetPage(r.saying(err.Error()))
	case len(changes) == 0:
		r.SetPage(r.saying("Nothing has changed in " + info.Dir + "."))
	case from != r.shown || !reflect.DeepEqual(changes, r.changes):
		r.SetPage(document.Page{Title: r.title + ": " + text.Count(len(changes), "file"), Layout: func(vc *view.Context, w int) []string {
			where := vc.Dots(string(info.Kind), text.Line(info.Branch), text.Line(info.Dir))
			return view.Sections(text.Wrap(vc.Theme.Dim.Over(where), w), render.Renderer{Theme: vc.Theme, Workspace: info.Dir}.Changes(changes, w))
		}})
	}
	r.shown, r.changes = from, changes
}

// separate reports whether the workspace is a folder apart from the user's own.
func (r *review) separate() bool {
	return r.shown.workspace.Dir != "" && r.shown.workspace.Kind != workspace.Here
}

// Act implements [view.View]. What is applied or removed must be what is on
// show, and at rest.
func (r *review) Act(vc *view.Context, action keys.Action) view.Request {
	if action != keys.Apply && action != keys.Remove || !r.separate() {
		return r.Document.Act(vc, action)
	}
	target := api.Target{Case: r.id.Case, Workspace: r.shown.workspace}
	switch run, c, _ := vc.Find(r.id); {
	case c == nil || !c.Status.Ended() || run.Live && run.ReadOnly != "":
		return view.Warn("The case has not ended, or its run goes on elsewhere.")
	case sourceOf(c) != r.shown:
		return view.Warn("The case has gone on since. Its changes are being compared again.")
	case action == keys.Remove:
		return r.remove(target)
	}
	return view.Confirm{
		Action: keys.Apply, Verb: "apply", Then: view.Do{Run: r.id.Run, Command: api.Apply{Target: target}},
		Lines: []string{"Write these changes to " + target.Workspace.Source + "? If any of them conflicts, none is made."},
	}
}

func (r *review) remove(target api.Target) view.Request {
	return view.Background(func(ctx context.Context) view.Step {
		losses, err := workspace.Info(target.Workspace).Losses(ctx)
		return func(*view.Context) view.Request {
			if err != nil {
				return view.Warn(err.Error())
			}
			lines := []string{"Remove " + target.Workspace.Root + "? It holds nothing that exists only there."}
			if !losses.None() {
				lines = slices.Concat([]string{"Remove " + target.Workspace.Root + "? These exist only there:"}, losses.Commits, losses.Files)
			}
			remove := view.Do{Run: r.id.Run, Command: api.Remove{Target: target, Agreed: losses}}
			return view.Confirm{Action: keys.Remove, Verb: "remove", Lines: lines, Then: remove}
		}
	})
}

// Hints implements [view.View].
func (r *review) Hints(vc *view.Context) []view.Hint {
	hints := r.Document.Hints(vc)
	if r.separate() {
		hints = slices.Insert(hints, 1, vc.Hint(keys.Apply), vc.Hint(keys.Remove))
	}
	return hints
}
