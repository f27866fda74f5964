package state

import (
	"cmp"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

// runnerEvent applies a body that the runner wrote.
func (f *reducer) runnerEvent(id string, body drivers.Body) {
	c, main := f.c, f.c.Main()
	switch b := body.(type) {
	case *journal.RunStarted:
		f.run.RunStarted, f.run.Restarted = *b, f.offset
	case *journal.RunEnded:
		f.run.Ended = true
	case *journal.CaseAdded:
		c.CaseAdded, c.TurnsLeft, main.Model, f.run.Ended = *b, b.Turns, b.Model, false
	case *journal.CaseQueued:
		f.queue(b)
	case *journal.CaseStarted:
		c.Attempts, c.launching = c.Attempts+1, true
		f.startTurn()
	case *journal.TurnStarted:
		f.startTurn()
	case *journal.TurnEnded:
		c.Status, c.Unread = journal.Idle, !b.Interrupted
		c.Clock.run(false, f.now)
		f.setStatus(main, journal.Idle)
		if b.Interrupted {
			f.addRow(main, NoteRow, Cut)
		}
	case *journal.Configured:
		c.Configured = drivers.Settings{Model: cmp.Or(b.Settings.Model, c.Configured.Model), Effort: cmp.Or(b.Settings.Effort, c.Configured.Effort)}
	case *journal.MarkedRead:
		c.Unread = false
	case *journal.Renamed:
		f.run.Title = b.Title
	case *journal.Archived:
		f.run.Archived = b.Archived
	case *journal.RulesAdded:
		f.addRules(b)
	case *journal.RuleRevoked:
		f.run.Rules = slices.DeleteFunc(f.run.Rules, func(rule Rule) bool { return rule.ID == b.ID })
	case *journal.Alert:
		f.run.Alerts = append(slices.Clip(f.run.Alerts[max(len(f.run.Alerts)+1-keptAlerts, 0):]), *b)
		f.run.AlertCount++
	case *journal.WorkspaceReady:
		c.Workspace = b.Workspace
	case *journal.SetupCommand:
		f.open(main, b.ID, call{setup: true})
		main.notePhase(f.now)
	case *journal.MessageQueued:
		c.QueuedMessages = append(slices.Clip(c.QueuedMessages), b.Text)
	case *journal.UserMessage:
		if c.launching {
			c.Launched, c.launching = f.now, false
		}
		if b.WasQueued && len(c.QueuedMessages) > 0 {
			c.QueuedMessages = c.QueuedMessages[1:]
		}
		if b.WasTurn && len(c.TurnsLeft) > 0 {
			c.TurnsLeft = c.TurnsLeft[1:]
		}
		main.LastActive, main.hasSaid, c.Unread = f.now, false, false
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
	case *journal.JudgeSpend:
		if b.Spend != nil {
			c.AddJudgeSpend(b.Spend)
		}
	case *journal.AgentExited:
		c.Exited = f.now
		f.halt(b.Status)
	case *journal.Checked:
		c.Checks = b.Results
		f.addRow(main, NoteRow, badIf(slices.ContainsFunc(b.Results, func(r journal.CheckResult) bool { return !r.Passed })))
	case *journal.Collected:
		c.Artifacts = b.Artifacts
	case *journal.CaseEnded:
		f.end(b)
		if b.Status != journal.Idle { // nobody needs to know when an idle agent is let go
			f.addRow(main, NoteRow, badIf(b.Status == journal.Failed))
			c.Unread = c.YourTurn()
		}
	case *journal.Damaged:
		f.run.Damaged++
		f.addRow(main, NoteRow, Bad)
	}
}

// keptAlerts is more than a screen names at once.
const keptAlerts = 8

func (f *reducer) startTurn() {
	f.c.Status, f.c.Open, f.c.finalMessage = journal.Running, true, -1
	f.c.Clock.run(true, f.now)
	f.setStatus(f.c.Main(), journal.Running)
}

func badIf(bad bool) RowState {
	if bad {
		return Bad
	}
	return Closed
}

func (f *reducer) queue(queued *journal.CaseQueued) {
	f.halt(journal.Stopped) // in case the record that ended it was lost
	c := f.c
	f.run.Ended = false
	if queued.Continued {
		c.CaseEnded, c.Checks, c.TurnsLeft = journal.CaseEnded{Status: journal.Queued}, nil, nil
		c.accounts, c.finalMessage = accounts{earlier: c.Tally()}, -1
		for _, a := range c.Agents {
			a.calls = nil // the next session may use their ids again
		}
		return
	}
	f.run.replaced = f.run.replaced.Plus(c.Tally())
	replaced := c.Snapshot()
	*c = *newCase(c.Index, c.CaseAdded)
	c.Attempts, c.Earlier = replaced.Attempts, replaced.Earlier
	if replaced.Clock.Started {
		if !replaced.Status.Ended() {
			replaced.Status, replaced.Open = journal.Stopped, false
			replaced.Clock.run(false, f.now)
		}
		replaced.Earlier, replaced.Replaced = nil, len(c.Earlier)+1
		c.Earlier = append(slices.Clip(c.Earlier), replaced)
	}
}

// halt ends all that the case's agents had going.
func (f *reducer) halt(status journal.Status) {
	if f.c.prompts > 0 {
		for _, prompt := range f.run.open {
			if prompt.Case == f.c.Index {
				f.settle(prompt, &journal.Settled{Answer: drivers.Answer{Outcome: journal.Withdrawn}}, 0)
			}
		}
	}
	if main := f.c.Main(); !main.status.Ended() || main.openCalls > 0 || main.status == journal.Idle && status != journal.Interrupted {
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

func (f *reducer) end(ended *journal.CaseEnded) {
	f.halt(ended.Status)
	f.c.CaseEnded, f.c.QueuedMessages = *ended, nil
	f.c.Open, f.c.Background = false, 0
	f.c.Clock.run(false, f.now)
}

func (f *reducer) ask(a *Agent, asked *journal.Asked) {
	if asked.Prompt == nil || f.run.open[asked.N] != nil {
		return
	}
	prompt := &Prompt{
		Prompt: asked.Prompt, N: asked.N, Case: f.c.Index, Agent: a.Index, Since: f.now, Row: f.addRow(a, PromptRow, Open),
		Why: asked.Why, Said: asked.Said, ReadOnly: asked.ReadOnly, forOperator: asked.For == journal.ByOperator,
		decision: f.c.Decisions.add(Decision{N: asked.N, ID: asked.Prompt.ID, Type: asked.Prompt.Type, Agent: a.Index}),
	}
	f.run.open[prompt.N], f.run.LastPrompt = prompt, max(f.run.LastPrompt, prompt.N)
	f.run.countHits(asked.RuleIDs)
	f.pairPrompt(a, prompt)
	if prompt.forOperator {
		f.run.Inbox = append(f.run.Inbox, prompt)
	}
	f.countPrompt(prompt, 1)
}

func (f *reducer) settle(prompt *Prompt, settled *journal.Settled, offset int64) {
	delete(f.run.open, prompt.N)
	if i := slices.Index(f.run.Inbox, prompt); i >= 0 {
		f.run.Inbox = slices.Delete(f.run.Inbox, i, i+1)
	}
	decision := f.c.Decisions.edit(prompt.decision)
	decision.Outcome, decision.By, decision.Reason = settled.Answer.Outcome, settled.By, settled.Answer.Reason
	decision.From = settled.From
	f.run.countHits(settled.RuleIDs)
	state := Closed
	if decision.Outcome == journal.Withdrawn {
		state = Cut
	}
	f.c.Rows.edit(int(prompt.Row)).close(state, offset, f.now)
	f.noteWait(prompt)
	f.countPrompt(prompt, -1)
}

// noteWait keeps the wait for an approval out of the duration of its call.
func (f *reducer) noteWait(prompt *Prompt) {
	a := f.c.Agents[prompt.Agent]
	if prompt.Call == nil {
		return
	}
	waiting, known := a.calls[prompt.Call.ID]
	if row, paired := f.c.Partner(int(prompt.Row)); paired {
		waiting.row, known = int32(row), true
	} else if !known {
		row, ok := f.c.CurrentCall(a)
		waiting.row, known = row, ok && a.openCalls == 1
	}
	if known && f.c.Rows.At(int(waiting.row)).State == Open {
		row := f.c.Rows.edit(int(waiting.row))
		row.waitedMs = milliseconds(row.Waited() + f.now - max(prompt.Since, row.At))
	}
}

func (f *reducer) countPrompt(prompt *Prompt, n int) {
	c, a := f.c, f.c.Agents[prompt.Agent]
	c.prompts, a.prompts = c.prompts+n, a.prompts+n
	if prompt.forOperator {
		c.inInbox, a.inInbox = c.inInbox+n, a.inInbox+n
	}
	c.Waited.run(c.prompts > 0, f.now)
	switch {
	case !c.Status.Active() && !c.Open:
	case c.inInbox > 0:
		c.Status = journal.Waiting
	case c.Main().status == journal.Idle: // a subagent in the background had asked
		c.Status = journal.Idle
	default:
		c.Status = journal.Running
	}
	a.LastActive = f.now
	a.notePhase(f.now)
}
