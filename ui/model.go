package ui

import (
	"context"
	"slices"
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
	"github.com/fanloft/fanloft/ui/internal/runlist"
	"github.com/fanloft/fanloft/ui/internal/search"
	"github.com/fanloft/fanloft/ui/internal/sidebyside"
	"github.com/fanloft/fanloft/ui/internal/steer"
	"github.com/fanloft/fanloft/ui/internal/tty"
	"github.com/fanloft/fanloft/ui/internal/tty/guard"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// The root model. All of it belongs to Bubble Tea's goroutine.
type model struct {
	ctx      context.Context
	cancel   context.CancelFunc
	options  Options
	terminal *tty.Terminal
	runs     *runlist.List
	// vc is what the views are given. refresh keeps it current.
	vc view.Context

	// drawn is the time of the last frame. skipFrame leaves out the next, unless it has a new card.
	drawn     time.Time
	skipFrame bool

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

	firstFormDone bool
	// quit is what the screen waits for before it closes.
	quit view.Quit
}

func newModel(ctx context.Context, c *client.Client, o Options, terminal *tty.Terminal) *model {
	m := &model{
		options: o, terminal: terminal, mouse: o.Settings.mouse,
		runs:     runlist.New(c, runlist.Options{Run: o.Run, Beside: o.Beside, Replay: o.Replay, CanWiden: o.Starter != nil}),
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
	m.runs.Close()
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
	if m.skipFrame && (m.vc.Card == nil || m.reading.Shows(m.vc.Card.Key())) {
		m.wake(frameGap - time.Since(m.drawn))
	} else {
		m.draw()
		m.drawn = time.Now()
	}
	m.skipFrame = false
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
	m.runs.Describe(vc)
	nodes, cursor := m.panes.tree.Arrange(vc, m.runs.Revision())
	vc.Nodes, vc.Selected, vc.Run = nodes, view.Node{}, m.runs.None
	if len(nodes) > 0 {
		vc.Selected, vc.Run = nodes[cursor], nodes[cursor].Run
	} else if len(vc.Runs) > 0 && !vc.Overview {
		vc.Run = vc.Runs[0]
	}
	if m.runs.KeepLoaded(slices.Concat(m.panes.tree.Expanded(), m.runsOfViews(), []*view.Run{vc.Run})) {
		m.refresh() // no node may point into a state that has gone
	}
	if vc.Card = m.card.Follow(vc); m.form != nil && m.form.Prompt != nil && vc.InboxIndex(m.form.Prompt) < 0 {
		m.form.Orphan()
	}
}

// catchUp does what is due before a frame, and sets the timer for the next.
func (m *model) catchUp() {
	if next, playing := m.runs.Play(); playing {
		m.wake(next)
	}
	m.refresh()
	m.openFirstForm()
	if m.wantedRow != nil {
		m.showRow(*m.wantedRow)
	}
	if v, ok := m.top().(view.Updater); ok {
		m.carryOut(v.Update(&m.vc), origin{})
	}
	if m.form != nil {
		m.carryOut(m.form.Refresh(&m.vc), origin{})
	}
	m.updateAttention()
	m.carryOut(m.header.Update(&m.vc), origin{})
	if m.mayClose() {
		m.command(tea.Quit)
	}
	if next, running := m.nextTick(); running {
		m.wake(next)
	}
	m.footer.Update()
}

// openFirstForm opens the form that the screen is to start on, if there is one.
func (m *model) openFirstForm() {
	switch run := m.vc.Run; {
	case m.firstFormDone:
	case m.options.NewConversation != nil:
		m.firstFormDone = true
		m.carryOut(m.composer.Open(&m.vc, *m.options.NewConversation), origin{})
	case len(m.vc.Runs) > 0:
		if m.firstFormDone = true; !m.vc.Overview && run.Summary.Cases == 0 && run.ReadOnly == "" {
			m.carryOut(view.Perform(keys.NewCase), origin{})
		}
	}
}

func (m *model) mayClose() bool {
	summary := m.vc.MainRun().Summary
	return m.quit.AfterDetach && !summary.Owned || (m.quit.AfterRuns || m.options.ExitWhenDone) && summary.Ended
}
