// Package ui is the screen: it shows the state of a run and turns keys into
// intents.
//
// One root model speaks to Bubble Tea, and everything that the user sees is a
// plain struct that draws itself at a size. A frame costs what the screen
// holds, whatever the run does, and a burst of events costs one frame.
package ui

import (
	"context"
	"errors"
	"os"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/replay"
	"github.com/fanloft/fanloft/runner/state"
)

// frameRate trades how soon a key shows against the cost of sitting idle, most
// of which is Bubble Tea waking for each frame, changed or not.
const frameRate = 50

// A source is a run to look at, live or stored.
type source interface {
	View(func(*state.Run))
	Changed() <-chan struct{}
	Now() time.Duration
	Reader() journal.Reader
	Dir() string
}

// Monitor shows a live run until the operator quits or ctx is done.
func Monitor(ctx context.Context, r *runner.Runner, settings Settings, exitWhenDone bool) error {
	m := newModel(r, settings)
	m.runner, m.exitWhenDone = r, exitWhenDone
	return show(ctx, m)
}

// Replay shows a stored run until the operator quits or ctx is done.
func Replay(ctx context.Context, p *replay.Legacy, settings Settings) error {
	m := newModel(p, settings)
	m.player = p
	return show(ctx, m)
}

func show(ctx context.Context, m *model) error {
	var cancel context.CancelFunc
	m.ctx, cancel = context.WithCancel(ctx)
	defer m.unfinished.Wait()
	defer cancel()
	m.terminal = &terminal{File: os.Stdout, tmux: os.Getenv("TMUX") != ""}
	m.keyboard.File = os.Stdin
	m.terminal.saveTitle()
	defer m.terminal.restoreTitle()

	// The caller owns the signals, since it has processes to end.
	program := tea.NewProgram(m, tea.WithAltScreen(), tea.WithFPS(frameRate),
		tea.WithInput(&m.keyboard), tea.WithOutput(m.terminal), tea.WithoutSignalHandler())
	// Given the context itself, Bubble Tea would close its input while it reads it.
	defer context.AfterFunc(ctx, program.Quit)()
	_, err := program.Run()
	if ctx.Err() != nil && !errors.Is(err, tea.ErrProgramPanic) {
		return nil
	}
	return err
}
