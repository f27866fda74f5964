// Package review shows what a case did to its workspace, file by file and hunk
// by hunk, and keeps that up to date. From there the operator comments on the
// changes, edits or reverts them, and brings them into their own checkout.
package review

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/workspace"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// Files change with no word from the agent, so while a case is open they are
// compared again after a pause, which is longer between turns; see [view.Throttle].
const (
	workingPause = time.Second
	idlePause    = 3 * time.Second
	pauseFactor  = 10
)

// Reviews keeps what the operator has written in each review, which outlasts its view.
type Reviews struct {
	// SessionsDir holds the comments on sessions started elsewhere, which have no folder of ours.
	SessionsDir string

	notes map[view.NodeID]*notes
	// discarding is set while a quit goes ahead in spite of comments.
	discarding bool
}

// Open shows the changes of the selected case.
func (all *Reviews) Open(vc *view.Context) view.View {
	if vc.Selected.ID.Case == "" {
		return nil
	}
	id := vc.Selected.ID.WholeCase()
	if all.notes == nil {
		all.notes = map[view.NodeID]*notes{}
	}
	if all.notes[id] == nil {
		all.notes[id] = &notes{file: all.fileFor(vc.Run, id)}
	}
	all.notes[id].load()
	const longestName = 40
	name := text.Cut(text.Short(vc.Run.CaseName(id.Case)), longestName, vc.Theme.Glyphs.Ellipsis)
	return &review{notes: all.notes[id], id: id, name: name, notice: "Comparing" + vc.Theme.Glyphs.Ellipsis}
}

// Unsent counts the comments of all reviews.
func (all *Reviews) Unsent() (comments int) {
	for _, n := range all.notes {
		comments += len(n.comments)
	}
	return comments
}

// unsaved counts those that would go with the screen.
func (all *Reviews) unsaved() (comments int) {
	for _, n := range all.notes {
		if n.unsaved {
			comments += len(n.comments)
		}
	}
	return comments
}

// Act takes the key that quits, if that would lose comments, and asks first.
func (all *Reviews) Act(_ *view.Context, action keys.Action) view.Request {
	if action != keys.Quit || all.discarding || all.unsaved() == 0 {
		return nil
	}
	discard := func(discarding bool) view.Step {
		return func(*view.Context) view.Request {
			all.discarding = discarding
			return nil
		}
	}
	return view.Confirm{
		Action: keys.Quit, Verb: "quit", Lines: []string{"Quit, and lose " + text.Count(all.unsaved(), "unsent comment") + " on the changes?"},
		Then: view.All{discard(true), view.Perform(keys.Quit), discard(false)},
	}
}

type review struct {
	*notes
	id    view.NodeID
	name  string
	scope workspace.Scope
	// edits counts the operator's own changes to the workspace.
	edits int

	// shown is what diff was made from. Where that has no files, notice says why.
	shown     source
	diff      workspace.Diff
	notice    string
	comparing view.Throttle

	reader reader
	list   fileList
}

// A source is all that a diff depends on, apart from the files themselves.
type source struct {
	workspace journal.Workspace
	ended     bool
	scope     workspace.Scope
	edits     int
	// uncommitted is set for a session started elsewhere. With no snapshot of its
	// folder, the last commit is all that there is to compare with.
	uncommitted bool
}

// source returns what the diff should be made from now.
func (r *review) source(vc *view.Context) source {
	run, c, _ := vc.Find(r.id)
	if c == nil {
		return r.shown
	}
	return source{c.Workspace, c.Status.Ended(), r.scope, r.edits, run.Summary.Source != "" && c.Workspace.Base == ""}
}

func (s source) compare(ctx context.Context) (workspace.Diff, error) {
	if !s.uncommitted {
		return workspace.Info(s.workspace).Diff(ctx, s.scope)
	}
	diff, err := workspace.Uncommitted(ctx, s.workspace.Dir)
	if err != nil {
		err = fmt.Errorf("%w: %s, and %w", workspace.ErrNoDiff, s.workspace.NoDiff, err)
	}
	return diff, err
}

// Update implements [view.Updater].
func (r *review) Update(vc *view.Context) view.Request {
	run, c, _ := vc.Find(r.id)
	from := r.source(vc)
	switch {
	case c == nil:
		return nil
	case from.workspace.Dir == "":
		r.show(from, workspace.Diff{}, errors.New("this case has no workspace yet"))
		return nil
	case from != r.shown:
		r.comparing.SkipPause()
	case !run.Position.Following || !run.Live || from.workspace.End != "":
		return nil
	}
	if retry, ready := r.comparing.Ready(); !ready {
		return retry
	}
	pause := workingPause
	if from.ended && c.Background == 0 {
		pause = idlePause
	}
	return r.comparing.Start(pause, pauseFactor, func(ctx context.Context) func() {
		diff, err := from.compare(ctx)
		return func() { r.show(from, diff, err) }
	})
}

func (r *review) show(from source, diff workspace.Diff, err error) {
	switch r.shown = from; {
	case err != nil:
		r.notice = text.Sentence(err.Error())
	case from.uncommitted:
		r.notice = "Nothing is uncommitted in " + from.workspace.Dir + "."
	case from.scope == workspace.LastTurn:
		r.notice = "The last turn has changed nothing."
	default:
		r.notice = "Nothing has changed in " + from.workspace.Dir + "."
	}
	if r.load() || diff.From != r.diff.From || diff.To != r.diff.To || r.reader.rows == nil {
		r.diff = diff
		r.arrange()
	}
}

// arrange lays the diff and the comments out anew, and keeps the reader's place.
func (r *review) arrange() { r.reader.replace(withComments(rowsOf(r.diff), r.comments)) }

// Act implements [view.View].
func (r *review) Act(vc *view.Context, action keys.Action) view.Request {
	switch action {
	case keys.FilterStream:
		return r.switchScope()
	case keys.Pane:
		r.list.focused = !r.list.focused && len(r.diff.Files) > 0
	case keys.Open:
		if !r.list.focused {
			return r.comment(vc)
		}
		r.list.focused = false
	case keys.SendComments:
		return r.sendComments(vc)
	case keys.EditFile:
		return r.editFile(vc)
	case keys.Copy:
		return view.Copy{Text: r.patch()}
	case keys.Pager:
		return view.Page(r.patch())
	case keys.Revert, keys.Apply, keys.Commit, keys.Merge, keys.Remove:
		return r.changeFiles(vc, action)
	default:
		return view.HandledIf(r.move(vc, action))
	}
	return view.Handled
}

func (r *review) move(vc *view.Context, action keys.Action) bool {
	switch action {
	case keys.NextFile:
		r.reader.moveFiles(1)
	case keys.PreviousFile:
		r.reader.moveFiles(-1)
	case keys.Left:
		r.list.focused = false
		r.reader.moveHunk(-1)
	case keys.Right:
		r.list.focused = false
		r.reader.moveHunk(1)
	case keys.FirstHit:
		return r.reader.seek(vc.Query, -1, 1)
	case keys.NextHit:
		return r.reader.seek(vc.Query, r.reader.cursor, 1)
	case keys.PreviousHit:
		return r.reader.seek(vc.Query, r.reader.cursor, -1)
	default:
		if files, ok := view.Stride(action, r.list.window.Height); ok && r.list.focused {
			r.reader.moveFiles(files)
			return true
		}
		return r.reader.moveBy(action)
	}
	return true
}

func (r *review) switchScope() view.Request {
	switch {
	case r.shown.uncommitted:
		return view.Tell("This session was started elsewhere, so its turns cannot be told apart.")
	case r.scope == workspace.WholeCase:
		r.scope = workspace.LastTurn
	default:
		r.scope = workspace.WholeCase
	}
	return view.Handled
}

// Hints implements [view.View].
func (r *review) Hints(vc *view.Context) []view.Hint {
	var hints []view.Hint
	add := func(applies bool, more ...view.Hint) {
		if applies {
			hints = append(hints, more...)
		}
	}
	files, scope := len(r.diff.Files), "last turn"
	if r.scope == workspace.LastTurn {
		scope = "all turns"
	}
	atRest := r.checkAtRest(vc) == nil && !r.shown.uncommitted
	add(len(r.comments) > 0, vc.Hint(keys.SendComments, "send ", text.Count(len(r.comments), "comment")))
	add(r.list.focused, vc.Pair(keys.Up, keys.Down, "file"), vc.Hint(keys.Pane, "diff"))
	add(!r.list.focused && len(r.reader.rows) > 0, vc.Hint(keys.Open, "comment"))
	add(!r.list.focused && files > 0, vc.Pair(keys.Left, keys.Right, "hunk"))
	add(!r.list.focused && files > 1, vc.Pair(keys.PreviousFile, keys.NextFile, "file"))
	add(atRest && files > 0 && r.separate(), vc.Hint(keys.Apply))
	add(atRest && files > 0, vc.Hint(keys.Revert))
	add(!r.shown.uncommitted, vc.Hint(keys.FilterStream, scope))
	add(files > 0, vc.Hint(keys.EditFile))
	add(atRest && r.shown.workspace.Kind == workspace.Worktree, vc.Hint(keys.Commit), vc.Hint(keys.Merge))
	add(atRest && r.separate(), vc.Hint(keys.Remove))
	add(!r.list.focused && files > 0, vc.Hint(keys.Pane, "files"), vc.Hint(keys.Search), vc.Hint(keys.Copy), vc.Hint(keys.Pager))
	return hints
}
