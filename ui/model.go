package ui

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/runner/client"
	"github.com/fanloft/fanloft/ui/internal/card"
	"github.com/fanloft/fanloft/ui/internal/compose"
	"github.com/fanloft/fanloft/ui/internal/footer"
	"github.com/fanloft/fanloft/ui/internal/form"
	"github.com/fanloft/fanloft/ui/internal/header"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/review"
	"github.com/fanloft/fanloft/ui/internal/search"
	"github.com/fanloft/fanloft/ui/internal/sidebyside"
	"github.com/fanloft/fanloft/ui/internal/steer"
	"github.com/fanloft/fanloft/ui/internal/tty"
	"github.com/fanloft/fanloft/ui/internal/tty/guard"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// frameGap is the least time between two frames that events cause.
const frameGap = 40 * time.Millisecond

// The root model. All of it belongs to Bubble Tea's goroutine.
type model struct {
	ctx      context.Context
	cancel   context.CancelFunc
	options  Options
	terminal *tty.Terminal
	runs     *runs
	// vc is what the views are given. refresh keeps it current.
	vc view.Context

	width, height int
	mouse         bool
	panes         *panes
	// views are open on top of the panes, the last one showing.
	views        []openView
	card         *card.Card
	form         *form.Form
	forms        *form.Memory
	confirmation *confirmation
	footer       footer.Footer
	search       search.Search
	reviews      review.Reviews
	steering     steer.Steering
	composer     *compose.Composer
	header       *header.Header
	attention    attention
	attempts     sidebyside.Chooser
	// bodyTop and cardTop are the first lines of the view and the card, for the mouse.
	bodyTop, cardTop int
	// wantedRow waits for its run to be loaded.
	wantedRow *view.ShowRow

	guard   guard.Guard
	reading guard.Reading

	commands []tea.Cmd
	// wakeAt is when the earliest timer for a frame fires.
	wakeAt time.Time
	// workers are waited for when the screen closes.
	workers sync.WaitGroup
	// panics has the file with the stack of each one that was recovered.
	panics map[string]string

	greeted bool
	// quit is what the screen waits for before it closes.
	quit view.Quit
}

func newModel(ctx context.Context, c *client.Client, o Options, terminal *tty.Terminal) *model {
	m := &model{
		options: o, terminal: terminal, runs: newRuns(c, o), mouse: o.Settings.mouse,
		vc:       view.Context{Theme: o.Settings.Theme, Keys: o.Settings.keys, Replay: o.Replay, Started: o.Started, Terminal: terminal.Name()},
		composer: compose.New(o.Starter), header: header.New(o.SpentSince), reviews: review.Reviews{SessionsDir: o.CommentsDir},
		panes: newPanes(), card: card.New(), forms: form.NewMemory(), panics: map[string]string{},
	}
	m.ctx, m.cancel = context.WithCancel(ctx)
	m.panes.tree.Await(o.Select)
	return m
}

func (m *model) close() {
	m.cancel()
	m.runs.close()
	m.workers.Wait()
}

// A task is a message that finishes on the model what a command began.
type task func()

func (m *model) Init() tea.Cmd {
	m.awaitChange(0)
	return m.takeCommands()
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.recovering(func() {
		m.refresh()
		m.route(msg)
	})
	m.recovering(m.catchUp)
	m.draw()
	if left, shows := m.footer.Update(); shows {
		m.wake(left)
	}
	return m, m.takeCommands()
}

// View is not used, since Update draws.
func (m *model) View() string { return "" }

func (m *model) route(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		m.noteUse(true)
		m.keyMessage(msg)
	case tea.MouseMsg:
		m.noteUse(true)
		m.point(msg)
	case tty.Focus:
		m.noteUse(bool(msg))
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
		m.terminal.Invalidate()
	case tty.Receipt:
		m.reading.Receipt(time.Time(msg))
	case task:
		msg()
	}
}

// refresh brings what the views are given in line with the runs, the tree and the card.
func (m *model) refresh() {
	vc := &m.vc
	m.runs.describe(vc)
	nodes, cursor := m.panes.tree.Arrange(vc, m.runs.revision)
	vc.Nodes, vc.Selected, vc.Run = nodes, view.Node{}, m.runs.none
	if len(nodes) > 0 {
		vc.Selected, vc.Run = nodes[cursor], nodes[cursor].Run
	} else if len(vc.Runs) > 0 && !vc.Overview {
		vc.Run = vc.Runs[0]
	}
	if m.runs.keepLoaded(slices.Concat(m.panes.tree.Expanded(), m.runsOfViews(), []*view.Run{vc.Run})) {
		m.refresh() // no node may point into a state that has gone
	}
	if vc.Card = m.card.Follow(vc); m.form != nil && m.form.Prompt != nil && vc.InboxIndex(m.form.Prompt) < 0 {
		m.form.Orphan()
	}
}

// catchUp does what is due before a frame, and sets the timer for the next.
func (m *model) catchUp() {
	if next, playing := m.runs.play(); playing {
		m.wake(next)
	}
	m.refresh()
	m.greet()
	if m.wantedRow != nil {
		m.showRow(*m.wantedRow)
	}
	if v, ok := m.top().(view.Updater); ok {
		m.carryOut(v.Update(&m.vc), origin{})
	}
	if m.form != nil {
		m.carryOut(m.form.Refresh(&m.vc), origin{})
	}
	m.attend()
	m.carryOut(m.header.Update(&m.vc), origin{})
	if m.mayClose() {
		m.command(tea.Quit)
	}
	if next, running := m.nextTick(); running {
		m.wake(next)
	}
	m.footer.Update()
}

// greet opens the form that the screen is to start on, if there is one.
func (m *model) greet() {
	switch run := m.vc.Run; {
	case m.greeted:
	case m.options.NewConversation != nil:
		m.greeted = true
		m.carryOut(m.composer.Open(&m.vc, *m.options.NewConversation), origin{})
	case len(m.vc.Runs) > 0:
		if m.greeted = true; !m.vc.Overview && run.Summary.Cases == 0 && run.ReadOnly == "" {
			m.carryOut(view.Perform(keys.NewCase), origin{})
		}
	}
}

func (m *model) mayClose() bool {
	summary := m.vc.MainRun().Summary
	return m.quit.AfterDetach && !summary.Owned || (m.quit.AfterRuns || m.options.ExitWhenDone) && summary.Ended
}

// nextTick says when a clock on the screen next moves. Only one that is running needs frames.
func (m *model) nextTick() (next time.Duration, running bool) {
	vc := &m.vc
	ticks := func(run *view.Run) bool {
		if vc.Overview || run.Summary.Conversation {
			return run.Position.Following && run.Summary.Unfinished() > 0
		}
		return run.Position.Following && (!run.Summary.Ended || vc.Replay)
	}
	if i := slices.IndexFunc(vc.Current(), ticks); i >= 0 {
		return time.Second - vc.Runs[i].Now%time.Second, true
	} else if vc.Card != nil && !vc.Replay {
		return time.Second - vc.Waited(vc.Card)%time.Second, true
	}
	return 0, false
}

// recovering keeps a bug in the screen from ending the agents behind it.
func (m *model) recovering(step func()) {
	defer func() {
		if cause := recover(); cause != nil {
			m.reportPanic(cause, debug.Stack())
		}
	}()
	step()
}

func (m *model) reportPanic(cause any, stack []byte) {
	what := fmt.Sprint(cause)
	if m.panics[what] == "" {
		if file, err := os.CreateTemp("", "fanloft-panic-*.txt"); err != nil {
			m.panics[what] = "its stack could not be saved"
		} else {
			fmt.Fprintf(file, "panic: %s\n\n%s", what, stack)
			file.Close()
			m.panics[what] = "its stack is in " + file.Name()
		}
	}
	m.views = nil
	m.footer.Warn("a bug in fanloft's screen: " + what + "; the run goes on, and " + m.panics[what])
}

func (m *model) awaitChange(gap time.Duration) {
	changed, done, notBefore := m.runs.client.Changed(), m.ctx.Done(), time.Now().Add(gap)
	m.command(func() tea.Msg {
		select {
		case <-changed:
			time.Sleep(time.Until(notBefore))
			return task(m.advance)
		case <-done:
			return nil
		}
	})
}

// advance takes in the news. While it is far behind a journal, it does not rest.
func (m *model) advance() {
	const farBehind = 4 << 20
	if run := m.vc.Run; run.Loading || run.State.Events > 0 && run.Summary.Size-run.State.Offset > farBehind {
		m.awaitChange(0)
	} else {
		m.awaitChange(frameGap)
	}
	m.runs.client.Advance()
	// Alerts that come together ring once.
	if alerts := m.runs.takeAlerts(); len(alerts) > 0 && !m.options.Settings.quiet {
		m.workers.Go(func() { m.terminal.Notify(m.ctx, strings.Join(alerts[:min(len(alerts), 3)], "; ")) })
	}
}

func (m *model) command(cmd tea.Cmd) { m.commands = append(m.commands, cmd) }

func (m *model) takeCommands() tea.Cmd {
	cmd := tea.Batch(m.commands...)
	m.commands = nil
	return cmd
}

func (m *model) after(wait time.Duration, then task) {
	m.command(tea.Tick(wait, func(time.Time) tea.Msg { return then }))
}

// wake makes sure of a frame within so long. Whoever needs one asks again at each frame.
func (m *model) wake(wait time.Duration) {
	const slack = 5 * time.Millisecond
	if at := time.Now().Add(wait); m.wakeAt.IsZero() || at.Before(m.wakeAt.Add(-slack)) {
		m.wakeAt = at
		m.after(wait, func() {
			if m.wakeAt.Equal(at) {
				m.wakeAt = time.Time{}
			}
		})
	}
}
