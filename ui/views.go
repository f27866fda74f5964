package ui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/theme"
	"github.com/fanloft/fanloft/ui/internal/comparison"
	"github.com/fanloft/fanloft/ui/internal/help"
	"github.com/fanloft/fanloft/ui/internal/inbox"
	"github.com/fanloft/fanloft/ui/internal/inspect"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/manage"
	"github.com/fanloft/fanloft/ui/internal/rulelist"
	"github.com/fanloft/fanloft/ui/internal/tiles"
	"github.com/fanloft/fanloft/ui/internal/timeline"
	"github.com/fanloft/fanloft/ui/internal/tty"
	"github.com/fanloft/fanloft/ui/internal/usage"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// openers has the view that each action opens, but for the review, which keeps
// comments. One returns nil if it needs a case and none is selected.
var openers = map[keys.Action]func(*view.Context) view.View{
	keys.Comparison: comparison.Open,
	keys.Help:       help.Open,
	keys.Inbox:      inbox.Open,
	keys.Log:        inspect.Log,
	keys.Rules:      rulelist.Open,
	keys.Tiles:      tiles.Open,
	keys.Timeline:   timeline.Open,
	keys.Usage:      usage.Open,
}

// A handler returns nil for an action that is not its own.
type handler func(*view.Context, keys.Action) view.Request

// act offers an action to the card, to the view on top, and then to what works in any view.
func (m *model) act(action keys.Action) view.Request {
	for _, handle := range []handler{
		m.card.Act, m.top().Act, m.runs.Act, m.search.Act, m.panes.actAnywhere, m.open, m.attempts.Act,
		m.reviews.Act, m.composer.Act, manage.Act, m.steering.Act, m.program,
	} {
		if request := handle(&m.vc, action); request != nil {
			return request
		}
	}
	return nil
}

// An openView lies on top of the panes. The action that opened it also closes it.
type openView struct {
	view.View
	action keys.Action
}

func (m *model) top() view.View {
	if len(m.views) == 0 {
		return m.panes
	}
	return m.views[len(m.views)-1].View
}

func (m *model) runsOfViews() (runs []*view.Run) {
	for _, open := range m.views {
		if loader, ok := open.View.(view.Loader); ok {
			runs = append(runs, loader.Runs(&m.vc)...)
		}
	}
	return runs
}

func (m *model) push(v view.View, by keys.Action) {
	m.views, m.card.Full = append(m.views, openView{v, by}), false
}

func (m *model) open(vc *view.Context, action keys.Action) view.Request {
	opener := openers[action]
	if action == keys.Changes {
		opener = m.reviews.Open
	} else if opener == nil {
		return nil
	}
	if n := len(m.views); n > 0 && m.views[n-1].action == action && !m.card.Full {
		return m.back()
	}
	if action == keys.Timeline { // its lanes are the lines of the tree
		m.panes.tree.ExpandRun()
	}
	opened := opener(vc)
	if opened == nil {
		return view.SelectCaseFirst
	}
	if action != keys.Help {
		m.views = nil
	}
	m.push(opened, action)
	return view.Handled
}

func (m *model) back() view.Request {
	switch {
	case len(m.views) > 0:
		m.views = m.views[:len(m.views)-1]
	case m.vc.Query != "":
		return m.search.End()
	default:
		m.panes.reset()
	}
	return view.Handled
}

// program takes the actions that are about the screen itself.
func (m *model) program(vc *view.Context, action keys.Action) view.Request {
	switch action {
	case keys.Back:
		return m.back()
	case keys.Mouse:
		if m.mouse = !m.mouse; m.mouse {
			return view.Tell("Mouse on: the wheel scrolls and a click selects.")
		}
		return view.Tell("Mouse off: the terminal selects text.")
	case keys.Theme:
		names := theme.Names()
		next := names[(slices.Index(names, vc.Theme.Name)+1)%len(names)]
		vc.Theme, _ = theme.Named(next, m.options.Settings.colours) // the colours were checked at the start
		return view.Tell("Theme: " + next)
	case keys.Suspend:
		if !tty.CanSuspend() {
			return view.Tell("There is no shell here to suspend to.")
		}
		m.command(m.terminal.Suspend(func(err error) tea.Msg { return m.resume(err, func() {}) }))
		return view.Handled
	}
	return nil
}
