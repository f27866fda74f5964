package ui

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/ui/internal/inspect"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/tty"
	"github.com/fanloft/fanloft/ui/internal/tty/guard"
	"github.com/fanloft/fanloft/ui/internal/view"
)

// An origin is what led to a request.
type origin struct {
	// press is the key, until the guard has passed it, and action what it stands for.
	press  *guard.Press
	action keys.Action
	// refused is called if a run refuses a command.
	refused func()
}

// carryOut does what a view has asked for.
func (m *model) carryOut(request view.Request, from origin) {
	if from.press != nil && m.needsGuard(request, from.action) {
		m.deferRequest(request, from)
		return
	}
	switch r := request.(type) {
	case nil:
		return
	case view.All:
		for _, each := range r {
			m.carryOut(each, from)
		}
	case view.Deliberate:
		m.carryOut(r.Request, from)
	case view.Perform:
		from.action = keys.Action(r)
		next := m.act(from.action)
		if next == nil {
			next = view.Tell("There is nothing here for " + m.vc.Keys.Hint(from.action) + " to act on.")
		}
		m.carryOut(next, from)
	case view.Do:
		m.do(r, from)
	case view.Background:
		m.background(r)
	case view.Wake:
		m.wake(time.Duration(r))
	case view.Tell:
		m.footer.Tell(string(r))
	case view.Warn:
		m.footer.Warn(string(r))
	case view.Push:
		m.push(r.View, "")
	case view.Select:
		m.panes.tree.Select(&m.vc, view.NodeID(r))
	case view.Reveal:
		m.views = nil
		m.runs.Include(r.Run)
		m.panes.tree.Select(&m.vc, view.NodeID(r))
	case view.ShowRow:
		m.showRow(r)
	case view.ShowPrompt:
		m.card.Show(r.Prompt)
	case view.Highlight:
		m.vc.Query = string(r)
	case *view.Form:
		m.openForm(r, from)
	case view.Confirm:
		m.confirm(r, from)
	case view.Copy:
		m.copy(r)
	case view.Page:
		m.openOutside(tty.Pager(), text.Clean(string(r)), func(string) {})
	case view.Edit:
		m.openOutside(tty.Editor(), r.Text, r.Then)
	case view.EditFile:
		m.command(m.terminal.EditFile(m.ctx, r.Path, r.Line, func(err error) tea.Msg {
			return task(func() {
				m.resume(err, func() {})()
				m.carryOut(r.Then, origin{})
			})
		}))
	case view.Foreground:
		m.command(m.terminal.Foreground(m.ctx, r.Run, func(outcome string, err error) tea.Msg {
			return task(func() {
				m.resume(err, func() {})()
				m.carryOut(r.Then(outcome, err == nil), origin{})
			})
		}))
	case view.Step:
		m.carryOut(r(&m.vc), from)
	case view.Close:
		m.views = m.views[:max(len(m.views)-1, 0)]
	case view.Quit:
		if m.quit = r; r == (view.Quit{}) {
			m.command(tea.Quit)
		}
	default:
		panic(fmt.Sprintf("nothing carries out a %T", r))
	}
	m.refresh()
}

func (m *model) do(request view.Do, from origin) {
	if answer, ok := request.Command.(api.Answer); ok {
		answer.From = m.vc.Terminal
		request.Command = answer
	}
	m.markAnswering(request, true)
	result := m.runs.Send(request.Run, request.Command)
	m.background(func(context.Context) view.Step {
		done := <-result
		return func(vc *view.Context) view.Request {
			switch {
			case done.Err != nil:
				if answer, ok := request.Command.(api.Answer); ok && errors.Is(done.Err, api.ErrSettled) {
					m.attention.settled = api.PromptKey(request.Run, answer.Prompt)
				}
				// A prompt that was settled elsewhere is about to leave the inbox.
				if m.markAnswering(request, errors.Is(done.Err, api.ErrSettled)); from.refused != nil {
					from.refused()
				}
				return view.Warn(done.Err.Error())
			case request.Then != nil:
				return request.Then(vc, done.Result)
			case done.Text != "":
				return view.Tell(done.Text)
			}
			return nil
		}
	})
}

// markAnswering takes the prompts that a request answers out of the inbox, or puts them back.
func (m *model) markAnswering(request view.Request, answering bool) {
	switch r := request.(type) {
	case view.All:
		for _, each := range r {
			m.markAnswering(each, answering)
		}
	case view.Deliberate:
		m.markAnswering(r.Request, answering)
	case view.Do:
		if answer, ok := r.Command.(api.Answer); ok {
			m.runs.SetAnswering(api.PromptKey(r.Run, answer.Prompt), answering)
		}
	}
}

// background work is waited for when the screen closes, so that it leaves no
// program or temporary file behind.
func (m *model) background(work view.Background) {
	done := make(chan task, 1)
	m.workers.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				stack := debug.Stack()
				done <- func() { m.reportPanic(cause, stack) }
			}
		}()
		step := work(m.ctx)
		done <- func() { m.carryOut(step(&m.vc), origin{}) }
	})
	m.command(func() tea.Msg { return <-done })
}

// showRow waits for the row if it has not been loaded yet.
func (m *model) showRow(wanted view.ShowRow) {
	m.views, m.card.Full, m.wantedRow = nil, false, nil
	run, c, _ := m.vc.Find(wanted.Case)
	switch {
	case run == nil:
	case c == nil || !wanted.InLog && wanted.Row >= c.Rows.Len():
		m.wantedRow = &wanted
		m.runs.Load(run)
	case wanted.InLog:
		m.carryOut(view.Select(run.ID(c, nil)), origin{})
		log := inspect.LogUpTo(&m.vc, wanted.Row+1)
		log.KeepPlace(m.vc.Query)
		m.push(log, "")
	default:
		m.carryOut(view.Select(run.ID(c, c.Agents[c.Rows.At(wanted.Row).Agent])), origin{})
		m.panes.stream.GoTo(&m.vc, wanted.Row)
		if m.panes.inStream = true; wanted.Follow {
			m.panes.stream.Follow()
		}
	}
}

// copy never claims success, since a terminal may ignore the request.
func (m *model) copy(request view.Copy) {
	switch err := m.terminal.Copy(request.Text); {
	case err != nil:
		m.footer.Warn(err.Error())
	case request.Show:
		m.footer.Tell("Sent to the terminal's clipboard: " + request.Text)
	default:
		m.footer.Tell("Sent " + text.Count(len(request.Text), "byte") + " to the terminal's clipboard.")
	}
}

func (m *model) openOutside(program, content string, then func(after string)) {
	m.command(m.terminal.Open(m.ctx, program, content+"\n", func(after string, err error) tea.Msg {
		return m.resume(err, func() { then(strings.TrimSuffix(after, "\n")) })
	}))
}

// resume follows anything that took the terminal away for a while.
func (m *model) resume(err error, then func()) task {
	return func() {
		m.reading.Restart()
		if size := m.terminal.Size(); size.Width > 0 {
			m.route(size)
		}
		if err != nil {
			m.footer.Warn(err.Error())
		} else {
			then()
		}
	}
}
