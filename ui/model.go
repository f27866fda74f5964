package ui

import (
	"context"
	"fmt"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/replay"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/render"
)

const (
	// frameGap is the least time between two frames that events cause.
	frameGap = 2 * time.Second / frameRate
	// toastTime is how long a passing message stays in the footer, and
	// warningTime how long a warning does. Any key clears either.
	toastTime, warningTime = 4 * time.Second, 20 * time.Second
)

// A scene is what drawing needs. Its run is only there while the source lends it.
type scene struct {
	run    *state.Run
	now    time.Duration
	reader journal.Reader
	th     *theme.Theme
	keys   *keys.Map
	// query is the search whose hits are highlighted.
	query string
}

func (s *scene) renderer(c *state.Case) render.Renderer {
	return render.Renderer{Theme: s.th, Workspace: c.Workspace.Dir}
}

// A view fills the screen between the header and the card.
type view interface {
	draw(s *scene, w, h int) []string
	// act reports whether the action means something here.
	act(m *model, action keys.Action) bool
	hints(m *model) []hint
}

// A preparer is a view with work to do before each frame, while the run is not lent.
type preparer interface {
	prepare(m *model)
}

// An openView lies on top of the panes. The key that opened it also closes it.
type openView struct {
	view
	key keys.Action
}

// The root model. Handlers run while the run is locked, so whatever calls the
// runner, the player or the terminal is put off with later.
type model struct {
	scene
	ctx      context.Context
	source   source
	runner   *runner.Runner // nil in a replay
	player   *replay.Legacy // nil otherwise
	terminal *terminal
	keyboard keyboard
	settings Settings

	width, height int
	panes         *panes
	// views are open on top of the panes, the last one showing.
	views    []openView
	card     card
	form     *form
	question *confirmation
	guard    guard
	search   search
	toast    toast
	drafts   map[string]string
	reasons  []string
	position replay.Position
	// lastAgent is the one that the last new case was given.
	lastAgent int
	// cardTop is the first line of the card, for the mouse.
	cardTop int

	// unfinished is work that the screen does not close on.
	unfinished sync.WaitGroup

	deferred []func()
	commands []tea.Cmd
	ticking  bool
	greeted  bool

	exitWhenDone, quitting bool
}

func newModel(from source, settings Settings) *model {
	return &model{
		scene:  scene{reader: from.Reader(), th: settings.Theme, keys: settings.keys},
		source: from, settings: settings, panes: newPanes(), drafts: map[string]string{},
	}
}

// A task is a message that finishes on the model what a command began.
type task func(m *model)

func (m *model) Init() tea.Cmd {
	m.awaitChange()
	if m.settings.mouse {
		m.command(tea.EnableMouseCellMotion)
	}
	return m.takeCommands()
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	m.withRun(func() {
		m.card.follow(m)
		m.route(msg)
	})
	for len(m.deferred) > 0 {
		next := m.deferred[0]
		m.deferred = m.deferred[1:]
		m.survive(next)
	}
	var title string
	m.withRun(func() { title = m.catchUp() })
	m.terminal.setTitle(title)
	m.survive(m.layOutText)
	return m, m.takeCommands()
}

func (m *model) route(msg tea.Msg) {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		m.keyMessage(msg)
	case tea.MouseMsg:
		m.mouse(msg)
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.ResumeMsg:
		m.resumed()
	case task:
		msg(m)
	}
}

// catchUp brings the model in line with the run, and returns the window's title.
func (m *model) catchUp() string {
	if !m.greeted {
		m.greeted = true
		if len(m.run.Cases) == 0 && m.runner != nil {
			m.newCase()
		}
	}
	m.card.follow(m)
	m.panes.tree.arrange(m.run)
	if doc, ok := m.top().(*document); ok {
		doc.refresh(m)
	}
	if m.run.Ended && (m.quitting || m.exitWhenDone) {
		m.command(tea.Quit)
	}
	if !m.ticking && !m.run.Ended && (m.runner != nil || m.position.Following || m.position.Playing) {
		m.ticking = true
		m.after(time.Second-m.now%time.Second, func(m *model) { m.ticking = false })
	}
	if n := len(m.run.Inbox); n > 0 {
		return fmt.Sprintf("(%d) fanloft", n)
	}
	return "fanloft"
}

// layOutText does the rendering whose cost an agent decides, away from the lock.
func (m *model) layOutText() {
	m.card.layOut(m)
	if v, ok := m.top().(preparer); ok {
		v.prepare(m)
	}
}

// withRun lends the run to look.
func (m *model) withRun(look func()) {
	if m.player != nil {
		m.position = m.player.Position()
	}
	m.source.View(func(run *state.Run) {
		m.run, m.now = run, max(m.source.Now(), run.Now)
		defer func() { m.run = nil }()
		m.survive(look)
	})
}

// survive keeps a bug in the screen from ending the agents behind it.
func (m *model) survive(step func()) {
	defer func() {
		if cause := recover(); cause != nil {
			m.views = nil
			m.warn(fmt.Sprintf("a bug in fanloft's screen: %v; the run goes on", cause))
		}
	}()
	step()
}

func (m *model) awaitChange() {
	changed, done, notBefore := m.source.Changed(), m.ctx.Done(), time.Now().Add(frameGap)
	m.command(func() tea.Msg {
		select {
		case <-changed:
			time.Sleep(time.Until(notBefore))
			return task((*model).changed)
		case <-done:
			return nil
		}
	})
}

func (m *model) changed() {
	m.awaitChange()
	if m.runner == nil {
		return
	}
	m.later(func() {
		// Alerts that come together ring once.
		if alerts := m.runner.TakeAlerts(); len(alerts) > 0 && !m.settings.quiet {
			message := alerts[0].Text
			for _, more := range alerts[1:min(len(alerts), 3)] {
				message += "; " + more.Text
			}
			m.terminal.notify(message)
		}
	})
}

// resumed follows anything that took the terminal away for a while.
func (m *model) resumed() {
	m.card.hide()
	m.terminal.title = ""
	if m.settings.mouse {
		m.command(tea.EnableMouseCellMotion)
	}
}

func (m *model) later(step func()) { m.deferred = append(m.deferred, step) }

// try is later for an intent that can be refused.
func (m *model) try(intent func() error) {
	m.later(func() {
		if err := intent(); err != nil {
			m.warn(err.Error())
		}
	})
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

// background does slow work off the screen's goroutine, which it must not share anything with.
func (m *model) background(work func(context.Context) task) {
	ctx := m.ctx
	m.command(func() tea.Msg { return work(ctx) })
}

func (m *model) top() view {
	if len(m.views) == 0 {
		return m.panes
	}
	return m.views[len(m.views)-1].view
}

func (m *model) push(v view) { m.views, m.card.full = append(m.views, openView{view: v}), false }

// A toast is a passing message in the footer.
type toast struct {
	text    string
	warning bool
	serial  int
}

func (m *model) tell(text string) { m.showToast(text, false) }
func (m *model) warn(text string) { m.showToast(text, true) }

func (m *model) showToast(text string, warning bool) {
	serial := m.toast.serial + 1
	m.toast = toast{text, warning, serial}
	stay := toastTime
	if warning {
		stay = warningTime
	}
	m.after(stay, func(m *model) {
		if m.toast.serial == serial {
			m.toast.text = ""
		}
	})
}
