package ui

import (
	"errors"
	"fmt"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/report"
)

// steer carries out what the operator asks of the run or of the selected case.
func (m *model) steer(action keys.Action) bool {
	onRun := map[keys.Action]func(){keys.NewCase: m.newCase, keys.StopAll: m.stopAll, keys.RerunFailed: m.rerunFailed}[action]
	onCase := map[keys.Action]func(*state.Case, *state.Agent){
		keys.Message: m.message, keys.Interrupt: m.interrupt, keys.Stop: m.stop, keys.Rerun: m.rerun,
	}[action]
	switch c, a := m.panes.selection(m.run); {
	case onRun == nil && onCase == nil:
		return false
	case m.runner == nil:
		m.tell("A replay is read-only.")
	case onRun != nil:
		onRun()
	case c == nil || c == m.run.Own:
		m.tell("Select a case first.")
	default:
		onCase(c, a)
	}
	return true
}

// steerHints offers what the selected case can take now.
func (m *model) steerHints() []hint {
	switch c, _ := m.panes.selection(m.run); {
	case m.runner == nil:
		return nil
	case c == nil || c == m.run.Own:
		return []hint{m.hint(keys.NewCase)}
	case c.Status.Ended() && canContinue(c):
		return []hint{m.hint(keys.Message, "continue"), m.hint(keys.Rerun)}
	case c.Status.Ended():
		return []hint{m.hint(keys.Rerun)}
	}
	return []hint{m.hint(keys.Message), m.hint(keys.Stop)}
}

func (m *model) message(c *state.Case, _ *state.Agent) {
	index, draft, note := c.Index, fmt.Sprint("message ", c.Index), "It is queued until the agent is ready for another turn."
	switch {
	case c.Status.Ended() && !canContinue(c):
		m.warn("This agent cannot continue a finished session. " + m.keys.Key(keys.Rerun) + " runs the case again.")
		return
	case c.Status.Ended():
		note = "The case continues in its own session."
	case c.Capabilities.Steer:
		note = "It goes into the running turn."
	}
	m.open(&form{
		title: "Message to " + short(c.ID), label: "Say", verb: "send", note: note, draft: draft,
		submit: func(message string) error {
			return m.withText(draft, message, func() error { return m.runner.Send(index, message) })
		},
	}, "")
}

// withText carries out an intent that needs some text. If it is refused, the
// text is kept as a draft.
func (m *model) withText(draft, written string, intent func() error) error {
	if strings.TrimSpace(written) == "" {
		return errors.New("there is nothing to send")
	}
	m.try(func() error {
		err := intent()
		if err != nil {
			m.drafts[draft] = written
		}
		return err
	})
	return nil
}

func (m *model) newCase() {
	m.later(func() {
		f := &form{title: "New case", label: "Prompt", verb: "start", draft: "new case", choosing: "Agent ", choices: m.runner.AgentNames(), chosen: m.lastAgent}
		f.submit = func(prompt string) error {
			m.lastAgent = f.chosen
			return m.withText(f.draft, prompt, func() error {
				index, err := m.runner.Add(f.choice(), prompt)
				m.views = nil
				m.withRun(func() { m.panes.tree.reveal(m.run, place{index, wholeCase}) })
				return err
			})
		}
		m.open(f, "")
	})
}

func (m *model) interrupt(c *state.Case, _ *state.Agent) {
	index := c.Index
	m.try(func() error { return m.runner.Interrupt(index) })
}

func (m *model) rerun(c *state.Case, _ *state.Agent) {
	index := c.Index
	m.try(func() error { return m.runner.Rerun(index) })
}

func (m *model) rerunFailed() {
	m.try(func() error {
		n, err := m.runner.RerunFailed()
		m.tell("Running " + text.Count(n, "case") + " again.")
		return err
	})
}

func (m *model) stop(c *state.Case, a *state.Agent) {
	index, subagent := c.Index, a != nil && a.Parent != nil
	question, intent := "Stop "+c.ID+", with all of its agents?", func() error { return m.runner.Stop(index) }
	switch {
	case c.Status.Ended(), subagent && a.Status().Ended():
		m.tell("That has ended already.")
		return
	case subagent && c.Capabilities.StopAgent:
		id := a.ID
		question, intent = "Stop the subagent "+a.Name+"? The rest of "+c.ID+" carries on.", func() error { return m.runner.StopAgent(index, id) }
	case subagent:
		question = "This agent cannot stop a single subagent. " + question
	}
	m.confirm(keys.Stop, "stop", func() { m.try(intent) }, question)
}

func (m *model) unfinishedCases() (n int) {
	for _, c := range m.run.Cases {
		if !c.Status.Ended() {
			n++
		}
	}
	return n
}

func (m *model) stopAll() {
	if n := m.unfinishedCases(); n > 0 {
		m.confirm(keys.StopAll, "stop", func() { m.later(m.runner.StopAll) }, "Stop "+text.Count(n, "case")+"?")
	} else {
		m.tell("Nothing is running.")
	}
}

func (m *model) quit() {
	n := m.unfinishedCases()
	if m.runner == nil || n == 0 || m.quitting {
		m.command(tea.Quit)
		return
	}
	m.confirm(keys.Quit, "quit", func() {
		m.quitting = true
		m.later(func() { m.runner.Shutdown("the operator quit") })
	}, "Quit, and stop "+text.Count(n, "unfinished case")+"?")
}

func (m *model) copyResumeCommand() {
	c, _ := m.panes.selection(m.run)
	if c == nil || report.ResumeCommand(c) == "" {
		m.tell("This agent has named no session to resume.")
		return
	}
	command := report.ResumeCommand(c)
	m.later(func() {
		m.copy(command)
		m.tell("Sent to the terminal's clipboard: " + command)
	})
}

func canContinue(c *state.Case) bool { return c.Capabilities.Resume && c.Session != "" }
