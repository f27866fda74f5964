package state

import (
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/check"
	"github.com/fanloft/fanloft/runner/journal"
)

// runnerEvent applies a body that the runner wrote.
func (f *fold) runnerEvent(id string, body drivers.Body) {
	c, main := f.c, f.c.Main()
	switch b := body.(type) {
	case *journal.RunStarted:
		f.run.RunStarted = *b
	case *journal.RunEnded:
		f.run.Ended = true
	case *journal.CaseAdded:
		c.CaseAdded, main.Model, f.run.Ended = *b, b.Model, false
	case *journal.CaseQueued:
		f.queue(b)
	case *journal.CaseStarted:
		c.Status = journal.Running
		c.Attempts++
		c.Clock.run(true, f.now)
		f.setStatus(main, journal.Running)
	case *journal.Placed:
		c.Workspace = b.Workspace
	case *journal.Chore:
		f.open(main, b.ID, call{chore: true})
		main.notePhase(f.now)
	case *journal.Held:
		c.Held = append(slices.Clip(c.Held), b.Text)
	case *journal.Said:
		if b.WasHeld && len(c.Held) > 0 {
			c.Held = c.Held[1:]
		}
		main.Heard = f.now
		f.addRow(main, MessageRow, Closed)
	case *journal.Asked:
		f.ask(f.agent(id), b)
	case *journal.Settled:
		if prompt := f.run.open[b.N]; prompt != nil && prompt.Case == c.Index {
			f.settle(prompt, b, f.offset)
		}
	case *journal.PersonaSpend:
		if b.Spend != nil {
			c.Persona = c.Persona.Plus(tallyOf(b.Spend))
		}
	case *journal.Halted:
		f.halt(b.Status)
	case *journal.Checked:
		c.Checks = b.Results
		f.addRow(main, NoteRow, badIf(slices.ContainsFunc(b.Results, func(r check.Result) bool { return !r.Passed })))
	case *journal.Collected:
		c.Artifacts = b.Artifacts
	case *journal.CaseEnded:
		f.end(b)
		f.addRow(main, NoteRow, badIf(b.Status == journal.Failed))
	case *journal.Damaged:
		f.run.Damaged++
		f.addRow(main, NoteRow, Bad)
	}
}

func badIf(bad bool) RowState {
	if bad {
		return Bad
	}
	return Closed
}

func (f *fold) queue(queued *journal.CaseQueued) {
	f.halt(journal.Stopped) // in case the record that ended it was lost
	c := f.c
	f.run.Ended = false
	if queued.Continued {
		c.CaseEnded, c.Checks = journal.CaseEnded{Status: journal.Queued}, nil
		c.ledger, c.finalMessage = ledger{earlier: c.Tally()}, -1
		for _, a := range c.Agents {
			a.calls = nil // the next session may use their ids again
		}
		return
	}
	f.run.replaced = f.run.replaced.Plus(c.Tally())
	attempts := c.Attempts
	*c = *newCase(c.Index, c.CaseAdded)
	c.Attempts = attempts
}

// halt ends all that the case's agents had going.
func (f *fold) halt(status journal.Status) {
	if f.c.prompts > 0 {
		for _, prompt := range f.run.open {
			if prompt.Case == f.c.Index {
				f.settle(prompt, &journal.Settled{Answer: drivers.Answer{Outcome: journal.Withdrawn}}, 0)
			}
		}
	}
	if main := f.c.Main(); !main.status.Ended() || main.openCalls > 0 {
		f.setStatus(main, status)
	}
	if status != journal.Interrupted {
		status = journal.Stopped
	}
	for _, a := range f.c.Agents {
		if !a.status.Ended() {
			f.setStatus(a, status)
		} else if len(a.streams) > 0 {
			f.cutOff(a) // it spoke after its end
		}
		a.streams = nil
	}
}

func (f *fold) end(ended *journal.CaseEnded) {
	f.halt(ended.Status)
	f.c.CaseEnded, f.c.Held = *ended, nil
	f.c.Clock.run(false, f.now)
}

func (f *fold) ask(a *Agent, asked *journal.Asked) {
	if asked.Prompt == nil || f.run.open[asked.N] != nil {
		return
	}
	prompt := &Prompt{
		Prompt: asked.Prompt, N: asked.N, Case: f.c.Index, Agent: a.Index, Since: f.now, Row: f.addRow(a, PromptRow, Open),
		forOperator: asked.For == journal.ByOperator,
		decision:    f.c.Decisions.add(Decision{ID: asked.Prompt.ID, Type: asked.Prompt.Type, Agent: a.Index}),
	}
	f.run.open[prompt.N] = prompt
	if prompt.forOperator {
		f.run.Inbox = append(f.run.Inbox, prompt)
	}
	f.countPrompt(prompt, 1)
}

func (f *fold) settle(prompt *Prompt, settled *journal.Settled, offset int64) {
	delete(f.run.open, prompt.N)
	if i := slices.Index(f.run.Inbox, prompt); i >= 0 {
		f.run.Inbox = slices.Delete(f.run.Inbox, i, i+1)
	}
	decision := f.c.Decisions.edit(prompt.decision)
	decision.Outcome, decision.By, decision.Reason = settled.Answer.Outcome, settled.By, settled.Answer.Reason
	state := Closed
	if decision.Outcome == journal.Withdrawn {
		state = Cut
	}
	f.c.Rows.edit(int(prompt.Row)).close(state, offset, f.now)
	f.countPrompt(prompt, -1)
}

func (f *fold) countPrompt(prompt *Prompt, n int) {
	c, a := f.c, f.c.Agents[prompt.Agent]
	c.prompts, a.prompts = c.prompts+n, a.prompts+n
	if prompt.forOperator {
		c.inInbox, a.inInbox = c.inInbox+n, a.inInbox+n
	}
	c.Waited.run(c.prompts > 0, f.now)
	if c.Status.Active() {
		if c.Status = journal.Running; c.inInbox > 0 {
			c.Status = journal.Waiting
		}
	}
	a.Heard = f.now
	a.notePhase(f.now)
}
