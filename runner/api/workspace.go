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

// Apply writes a case's changes to the user's own folder. It sets Text.
type Apply struct{ Target }

// Remove deletes a workspace, unless it holds more than the Agreed losses. It sets Text.
type Remove struct {
	Target
	Agreed workspace.Losses
}

func (Apply) command()  {}
func (Remove) command() {}
