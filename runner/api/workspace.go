package api

import (
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/workspace"
)

// A Target is the workspace that a command is for, as the operator saw it. The
// command is refused if the case is at work, or has gone on since.
type Target struct {
	Case      string
	Workspace journal.Workspace
}

// OnWorkspace marks the commands that have a target.
func (Target) OnWorkspace() {}

// Apply merges a case's changes into the user's own folder. It sets Text, which
// names whatever was left out.
type Apply struct{ Target }

// RevertHunk takes back one hunk of a [workspace.Diff], or one file's changes,
// unless that file has changed since. It sets Text.
type RevertHunk struct {
	Target
	Hunk workspace.HunkRef
}

// Remove deletes a workspace, unless it holds more than the Agreed losses. It sets Text.
type Remove struct {
	Target
	Agreed workspace.Losses
}

func (Apply) command()      {}
func (RevertHunk) command() {}
func (Remove) command()     {}
