// Package ui is the screen: it shows the runs of a client, and turns keys into
// commands for them.
//
// This package only routes and lays out. Each thing on screen is a package in
// internal, and keeps to the contract in internal/view. A frame costs what the
// screen holds, whatever the runs do, and a burst of events costs one frame.
package ui

import (
	"context"
	"errors"
	"os"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/tty"
)

// Options say what a screen shows, and how.
type Options struct {
	Settings Settings
	// Run is the id of the one run to show. Without it, all of the client's show.
	Run string
	// Beside has the ids of older runs to show below that one.
	Beside []string
	// Replay has the keys move through time. It takes no answers and no steering.
	Replay bool
	// ExitWhenDone closes the screen once its runs have ended.
	ExitWhenDone bool
	// Started is set if this screen started Run. Quitting with work left then asks
	// whether to leave it running or to stop it. Any other screen just closes.
	Started bool
	// Starter, if set, starts conversations. NewConversation opens its form at
	// once, with those choices. Select is the run on which the cursor starts.
	Starter         api.Starter
	NewConversation *api.Conversation
	Select          string
	// CommentsDir keeps the review comments on sessions that were started elsewhere.
	CommentsDir string
	// SpentSince, if set, says what each run has spent since a time, by its id. It
	// splits the runs that have gone on past midnight, and is called in the background.
	SpentSince func(ctx context.Context, since time.Time) map[string]state.Tally
}

// Show runs the screen until the operator quits or ctx is done. Nothing else
// may use the client meanwhile.
func Show(ctx context.Context, c *client.Client, o Options) error {
	terminal := tty.New(os.Stdin, os.Stdout)
	if err := terminal.Enter(); err != nil {
		return err
	}
	m := newModel(ctx, c, o, terminal)
	defer m.close()
	defer terminal.Leave()

	// The caller owns the signals, since it has processes to end. Bubble Tea's
	// renderer would wake for every frame, changed or not.
	program := tea.NewProgram(m, tea.WithoutRenderer(), tea.WithInput(&terminal.Keyboard), tea.WithoutSignalHandler())
	terminal.Keyboard.Send = program.Send
	m.workers.Go(func() { terminal.WatchSize(m.ctx, program.Send) })
	// Given the context itself, Bubble Tea would close its input while it reads it.
	defer context.AfterFunc(ctx, program.Quit)()
	_, err := program.Run()
	if ctx.Err() != nil && !errors.Is(err, tea.ErrProgramPanic) {
		return nil
	}
	return err
}

// ExternalProgramRunning reports whether a pager or an editor has the terminal.
// A SIGINT is then meant for that program, though it reaches us too.
func ExternalProgramRunning() bool { return tty.ProgramRunning() }
