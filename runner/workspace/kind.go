// Package workspace gives a case a folder to work in, and tells what it changed.
//
// It never writes to the user's index or moves one of their branches, other than
// by the command of [Info.Merge]. Their files change only through that, through
// [Info.Apply], wholly or not at all, and where a case works [Here]. Nothing is
// removed that [Info.Losses] did not name first.
package workspace

import "github.com/fanloft/fanloft/runner/journal"

// Kind says how a workspace relates to the folder that it is made from.
type Kind = journal.WorkspaceKind

// The kinds of workspaces.
const (
	Here     Kind = "here"
	Worktree Kind = "worktree"
	Copy     Kind = "copy"
	Empty    Kind = "empty"
)

// A File is put into a workspace before the agent starts.
type File struct {
	// To is relative to the workspace, and stays inside it.
	To string
	// From is the absolute path of a file or folder to copy. Without it, the
	// file holds Content.
	From    string
	Content string
}
