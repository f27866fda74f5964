// Package api is what screens and commands know of a run: a summary that is
// pushed to them, a journal that they read for themselves, and the commands that
// they can send. An engine in this process, one behind a socket, a stored run and
// a session that was started elsewhere all look the same through it.
//
// It is not a public API. The socket's protocol has a version of its own.
package api

import (
	"context"
	"errors"

	"github.com/fanloft/fanloft/drivers/native"
	"github.com/fanloft/fanloft/runner/journal"
)

// A Run is safe for concurrent use.
type Run interface {
	// Summary returns the latest one without waiting. It is never changed afterwards.
	Summary() *Summary
	// Journal opens the run's records until ctx is done. They reach at least as
	// far as any summary that was returned before.
	Journal(ctx context.Context) (journal.Reader, error)
	// Do carries out a command. The error is in words for the operator.
	Do(ctx context.Context, command Command) (Result, error)
}

// A Source finds runs.
type Source interface {
	// Watch reports each run when it is found and whenever its summary changes,
	// until ctx is done. report does not wait, and is safe for concurrent use.
	Watch(ctx context.Context, report func(Run))
}

// ErrSettled reports an answer to a prompt that already has its outcome.
var ErrSettled = native.ErrSettled

// ErrClosing reports a command that was not carried out, since its engine is ending.
var ErrClosing = errors.New("the run is closing")

// An Ending is what an engine leaves to the command that started it.
type Ending struct {
	Passed bool `json:"passed"`
	// Report is the run's summary in words.
	Report string `json:"report,omitempty"`
	// Document is the same as JSON, for a run whose journal lacks its end.
	Document string `json:"document,omitempty"`
	// Unsaved is that end, for a screen that has not read it yet.
	Unsaved journal.Tail `json:"unsaved,omitzero"`
	// Failure says what went wrong besides the cases, such as a report that could not be written.
	Failure string `json:"failure,omitempty"`
}
