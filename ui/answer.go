package ui

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
)

// key takes the keys that belong to the card, and reports whether this was one.
func (c *card) key(m *model, p press, action keys.Action) bool {
	if c.prompt == nil {
		return false
	}
	answer := c.answerTo(m, p, action)
	switch {
	case answer == nil:
		return c.read(m, action)
	case m.runner == nil:
		m.tell("A replay takes no answers.")
	case !p.deliberate():
		if p.typing && !p.burst {
			m.tell("That looked like typing, so it answered nothing.")
		}
	case c.shownAt.IsZero() || p.at.Sub(c.shownAt) < readingTime:
		m.tell("This card has only just appeared. Read it, and press again.")
	default:
		answer()
	}
	return true
}

// answerTo returns what a key would do about the prompt, or nil.
func (c *card) answerTo(m *model, p press, action keys.Action) func() {
	approve, deny := drivers.Answer{Outcome: drivers.Approved, Command: c.edited}, drivers.Answer{Outcome: drivers.Denied}
	approval := c.prompt.Type == drivers.Approve
	switch {
	case action == keys.Deny:
		return func() { c.answer(m, p, deny) }
	case action == keys.Reason:
		return func() { c.askReason(m) }
	case !approval:
		return c.sheet().answerTo(m, p)
	case action == keys.Approve:
		return func() { c.answer(m, p, approve) }
	case action == keys.ApproveAlike && c.edited == "":
		return func() { c.answer(m, p, approve, c.alike...) }
	case action == keys.DenyAlike:
		return func() { c.answer(m, p, deny, c.alike...) }
	case action == keys.Edit:
		return func() { c.edit(m) }
	case action == keys.Always:
		return func() { c.askRule(m) }
	}
	return nil
}

// read takes the keys that move about the inbox and the card.
func (c *card) read(m *model, action keys.Action) bool {
	switch {
	case action == keys.NextPrompt && m.player == nil:
		c.step(m.run, 1)
	case action == keys.PreviousPrompt && m.player == nil:
		c.step(m.run, -1)
	case action == keys.FullCard, action == keys.Back && c.full:
		c.full = !c.full
	case action == keys.CardDown:
		c.window.scroll(max(c.window.height/2, 1))
	case action == keys.CardUp:
		c.window.scroll(-max(c.window.height/2, 1))
	default:
		return c.full && c.window.scrollBy(action)
	}
	return true
}

// answer settles the card's prompt, and others with it, if the key stands.
func (c *card) answer(m *model, p press, answer drivers.Answer, others ...int) {
	numbers, before := append([]int{c.prompt.N}, others...), *c
	m.decide(p, func() {
		c.leaving = nil
		delete(c.sheets, numbers[0])
		m.send(answer, numbers...)
	}, func() { *c = before })
	// While a tap is told from a hold, the next card is already being read.
	if p.mayRepeat {
		c.leaving = numbers
	}
}

func (m *model) send(answer drivers.Answer, numbers ...int) {
	for _, n := range numbers {
		m.try(func() error { return m.runner.Answer(n, answer) })
	}
}

// ask opens a field on the card.
func (c *card) ask(m *model, f *form, start string) {
	f.prompt, f.draft = c.prompt, fmt.Sprint(f.label, c.prompt.N, c.sheet().at)
	m.open(f, start)
}

func (c *card) askReason(m *model) {
	const remembered = 100
	n := c.prompt.N
	f := &form{label: "Reason", verb: "deny", history: m.reasons, submit: func(reason string) error {
		if reason = strings.TrimSpace(reason); reason != "" {
			m.reasons = slices.DeleteFunc(m.reasons, func(earlier string) bool { return earlier == reason })
			m.reasons = append(m.reasons[max(len(m.reasons)-remembered, 0):], reason)
		}
		m.send(drivers.Answer{Outcome: drivers.Denied, Reason: reason}, n)
		return nil
	}}
	if !m.run.Case(c.prompt.Case).Capabilities.DenyReason && !c.prompt.EndOfTurn {
		f.note = "This agent takes no reason with a denial, so it goes as a follow-up."
	}
	c.ask(m, f, "")
}

func (c *card) edit(m *model) {
	if !editable(c.prompt.Prompt) {
		m.warn("This request cannot be edited. Deny it with a reason instead.")
		return
	}
	n, asked := c.prompt.N, c.prompt.Call.Action.Command
	changed := func(command string) string {
		if command == asked {
			return ""
		}
		return command
	}
	f := &form{
		label: "Command", verb: "approve this", grants: true,
		submit: func(command string) error {
			if strings.TrimSpace(command) == "" {
				return errors.New("the command is empty")
			}
			m.send(drivers.Answer{Outcome: drivers.Approved, Command: changed(command)}, n)
			return nil
		},
		// Leaving an editor is no approval: the card shows the result first.
		fromEditor: func(command string) {
			if c.prompt != nil && c.prompt.N == n && strings.TrimSpace(command) != "" {
				c.edited, c.window = changed(command), window{}
			}
		},
	}
	command := asked
	if c.edited != "" {
		command = c.edited
	}
	if !fitsField(command) {
		m.editOutside(command, f.fromEditor)
		return
	}
	c.ask(m, f, command)
}

func (c *card) askRule(m *model) {
	prompt := c.prompt
	m.later(func() {
		request, waits := m.runner.Request(prompt.N)
		if !waits {
			return
		}
		narrowest, err := rules.Narrowest(request)
		if err != nil {
			m.warn(err.Error())
			return
		}
		var lines []string
		for _, rule := range narrowest {
			lines = append(lines, rule.String())
		}
		f := &form{label: "Rule", verb: "add", grants: true, choosing: "For", choices: []string{string(runner.ThisCase), string(runner.ThisRun), string(runner.Always)}}
		f.submit = func(written string) error { return m.addRules(written, runner.Scope(f.choice()), prompt.Case) }
		c.ask(m, f, strings.Join(lines, "\n"))
	})
}

func (m *model) addRules(written string, scope runner.Scope, caseIndex int) error {
	var added []rules.Rule
	for line := range strings.Lines(written) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		rule, err := rules.Parse(line)
		if err != nil {
			return err
		}
		added = append(added, rule)
	}
	if len(added) == 0 {
		return errors.New("there is no rule")
	}
	m.try(func() error {
		settled, err := m.runner.AddRules(added, scope, caseIndex)
		if err == nil {
			m.tell(fmt.Sprintf("Added %s (%s), which settled %s.", text.Count(len(added), "rule"), scope, text.Count(settled, "prompt")))
		}
		return err
	})
	return nil
}

// hide makes the card wait to be read afresh.
func (c *card) hide() { c.shownAt = time.Time{} }
