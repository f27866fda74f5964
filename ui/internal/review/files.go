package review

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/workspace"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// separate reports whether the workspace is a folder apart from the user's own.
func (r *review) separate() bool {
	return r.shown.workspace.Dir != "" && r.shown.workspace.Kind != workspace.Here
}

func (r *review) target() api.Target {
	return api.Target{Case: r.id.Case, Workspace: r.shown.workspace}
}

// checkAtRest returns a warning unless the case's files are at rest, and as they show.
func (r *review) checkAtRest(vc *view.Context) view.Request {
	switch run, c, _ := vc.Find(r.id); {
	case c == nil || !c.Status.Ended() || run.Loading || run.Live && run.ReadOnly != "":
		return view.Warn("The case has not ended, or its run goes on elsewhere.")
	case c.Replaced > 0:
		return view.Warn("This is an earlier attempt. Its files are in " + c.Workspace.Dir + ".")
	case r.source(vc) != r.shown:
		return view.Warn("The case has gone on since. Its changes are being compared again.")
	}
	return nil
}

// changeFiles takes the actions that write to the workspace or to the user's checkout.
func (r *review) changeFiles(vc *view.Context, action keys.Action) view.Request {
	switch warning := r.checkAtRest(vc); {
	case r.shown.uncommitted:
		return view.Tell("This session was started elsewhere, so its changes cannot be told from yours. Use git for that.")
	case action != keys.Revert && r.shown.workspace.Kind == workspace.Here:
		return view.Tell("This case works in your own folder, so there is no workspace to " + vc.Keys.Hint(action) + ".")
	case warning != nil:
		return warning
	case action == keys.Revert:
		return r.revert()
	case !r.separate():
		return nil
	case action == keys.Apply:
		return r.apply()
	case action == keys.Remove:
		return r.remove()
	case r.shown.workspace.Kind != workspace.Worktree:
		return view.Tell("Only a worktree has a branch of its own. " + vc.Keys.Key(keys.Apply) + " applies these changes.")
	case action == keys.Commit:
		return r.commit()
	}
	return r.merge()
}

// do sends a command after which the files have to be compared again.
func (r *review) do(command api.Command) view.Do {
	return view.Do{Run: r.id.Run, Command: command, Then: func(_ *view.Context, result api.Result) view.Request {
		r.edits++
		return view.Tell(result.Text)
	}}
}

func (r *review) revert() view.Request {
	at := r.reader.current()
	if at.file == nil {
		return nil
	}
	ref, question := at.file.Ref, "Revert all changes to "+at.path()
	switch {
	case at.file.Created:
		question = "Delete the new file " + at.path()
	case at.hunk != nil && !r.list.focused && !at.file.Delete:
		ref, question = at.hunk.Ref, fmt.Sprintf("Revert the hunk at %s:%d", at.path(), at.hunk.Line)
	}
	if r.separate() {
		question += " in the workspace?"
	} else {
		question += " in your own folder?"
	}
	if r.shown.scope == workspace.LastTurn {
		question += " What earlier turns did stays."
	}
	return view.Confirm{
		Action: keys.Revert, Verb: "revert", Lines: []string{question + " This cannot be undone."},
		Then: r.do(api.RevertHunk{Target: r.target(), Hunk: ref}),
	}
}

func (r *review) apply() view.Request {
	changes := "these changes"
	if r.shown.scope == workspace.LastTurn {
		changes = "the changes of all turns, not only of the last,"
	}
	return view.Confirm{
		Action: keys.Apply, Verb: "apply", Then: view.Do{Run: r.id.Run, Command: api.Apply{Target: r.target()}},
		Lines: []string{"Write " + changes + " to " + r.shown.workspace.Source + "? If any of them conflicts, none is made."},
	}
}

func (r *review) remove() view.Request {
	target := r.target()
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
			return view.Confirm{Action: keys.Remove, Verb: "remove", Lines: lines, Then: r.do(api.Remove{Target: target, Agreed: losses})}
		}
	})
}

func (r *review) commit() view.Request {
	seen, note := r.shown, "With no message, git opens your editor."
	if seen.scope == workspace.LastTurn {
		note = "This commits the work of all turns. " + note
	}
	return &view.Form{
		Title: "Commit on " + text.Line(seen.workspace.Branch), Label: "Message", Verb: "commit", Note: note,
		Start: r.commitMessage, Draft: fmt.Sprint("commit ", r.id),
		Submit: func(vc *view.Context, message string) (view.Request, error) {
			message = strings.TrimSpace(message)
			r.commitMessage = message
			prepare := func(ctx context.Context) (*workspace.Command, error) {
				return workspace.Info(seen.workspace).Commit(ctx, message)
			}
			next := " " + vc.Keys.Mention(keys.Merge) + " merges it into your branch."
			return r.runGit(seen, prepare, func(outcome string) string {
				r.commitMessage = ""
				return outcome + next
			}), nil
		},
	}
}

// merge asks only if nothing stands in the way, and looks again after the answer.
func (r *review) merge() view.Request {
	seen, info := r.shown, workspace.Info(r.shown.workspace)
	return view.Background(func(ctx context.Context) view.Step {
		_, err := info.Merge(ctx)
		_, branch := workspace.Repository(ctx, info.Root)
		_, into := workspace.Repository(ctx, info.Source)
		return func(*view.Context) view.Request {
			if err != nil {
				return view.Warn(text.Sentence(err.Error()))
			}
			return view.Confirm{
				Action: keys.Merge, Verb: "merge", Then: r.runGit(seen, info.Merge, func(outcome string) string { return outcome }),
				Lines: []string{"Merge the commits of " + branch + " into " + into + ", in " + info.Source + "?"},
			}
		}
	})
}

// runGit prepares a command and runs it on the terminal. No engine takes part
// that would refuse it, so before each step the case must still be as it was seen.
// succeeded turns the outcome of a command that worked into what is told.
func (r *review) runGit(seen source, prepare func(context.Context) (*workspace.Command, error), succeeded func(outcome string) string) view.Request {
	ifAtRest := func(request view.Request) view.Step {
		return func(vc *view.Context) view.Request {
			if warning := r.checkAtRest(vc); warning != nil {
				return warning
			} else if r.shown != seen {
				return view.Warn("The case has gone on since. Look at its changes again.")
			}
			return request
		}
	}
	return ifAtRest(view.Background(func(ctx context.Context) view.Step {
		command, err := prepare(ctx)
		if err != nil {
			return func(*view.Context) view.Request { return view.Warn(text.Sentence(err.Error())) }
		}
		return ifAtRest(view.Foreground{Run: command.Run, Then: func(outcome string, ok bool) view.Request {
			// A hook may have changed files, whatever came of it.
			if r.edits++; !ok {
				return nil
			}
			return view.Tell(succeeded(outcome))
		}})
	}))
}

// editFile opens the file at the cursor, and makes an edit part of the case's work.
func (r *review) editFile(vc *view.Context) view.Request {
	at, info := r.reader.current(), workspace.Info(r.shown.workspace)
	if at.file == nil {
		return nil
	}
	if _, c, _ := vc.Find(r.id); c != nil && c.Remote && c.Open {
		return view.Warn("The agent is still open on its host, whose copy would replace your edit. Stop it first.")
	}
	before, err := os.Stat(at.file.File)
	if errors.Is(err, os.ErrNotExist) {
		return view.Tell(at.path() + " is no longer there.")
	} else if err != nil {
		return view.Warn(err.Error())
	}
	line := max(at.new, 1)
	if at.kind == hunkRow {
		line = at.hunk.Line
	} else if at.hunk == nil && len(at.file.Hunks) > 0 {
		line = at.file.Hunks[0].Line
	}
	amend := view.Background(func(ctx context.Context) view.Step {
		var err error
		if after, _ := os.Stat(at.file.File); info.End != "" && (after == nil || !after.ModTime().Equal(before.ModTime())) {
			err = info.Amend(ctx, at.file.Ref)
		}
		return func(*view.Context) view.Request {
			if r.edits++; err != nil {
				return view.Warn("Your edit is in the file, but not in the diff: " + err.Error())
			}
			return nil
		}
	})
	return view.EditFile{Path: at.file.File, Line: line, Then: amend}
}
