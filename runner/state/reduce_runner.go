package state

import (
	"cmp"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
)

// runnerEvent applies a body that the runner wrote.
func (r *reducer) runnerEvent(a *Agent, body drivers.Body) {
	c, main := r.c, r.c.Main()
	switch b := body.(type) {
	case *journal.RunStarted:
		r.run.RunStarted, r.run.Restarted = *b, r.offset
	case *journal.RunEnded:
		r.run.Ended = true
	case *journal.CaseAdded:
		c.CaseAdded, c.TurnsLeft, main.Model, r.run.Ended = *b, b.Turns, b.Model, false
	case *journal.CaseQueued:
		r.queue(b)
	case *journal.CaseStarted:
		c.Attempts, c.launching = c.Attempts+1, true
		r.startTurn()
	case *journal.TurnStarted:
		r.startTurn()
	case *journal.TurnEnded:
		c.Status, c.Unread = journal.Idle, !b.Interrupted
		c.Clock.run(false, r.now)
		r.setStatus(main, journal.Idle)
		if b.Interrupted {
			r.addRow(main, NoteRow, Cut)
		}
	case *journal.Configured:
		c.Configured = drivers.Settings{Model: cmp.Or(b.Settings.Model, c.Configured.Model), Effort: cmp.Or(b.Settings.Effort, c.Configured.Effort)}
	case *journal.MarkedRead:
		c.Unread = false
	case *journal.Renamed:
		r.run.Title = b.Title
	case *journal.Archived:
		r.run.Archived = b.Archived
	case *journal.RulesAdded:
		r.addRules(b)
	case *journal.RuleRevoked:
		r.run.Rules = slices.DeleteFunc(r.run.Rules, func(rule Rule) bool { return rule.ID == b.ID })
	case *journal.Alert:
		r.run.Alerts = AppendAlert(r.run.Alerts, *b)
		r.run.AlertCount++
	case *journal.WorkspaceReady:
		c.Workspace = b.Workspace
	case *journal.SetupCommand:
		r.open(main, b.ID, call{setup: true})
		main.notePhase(r.now)
	case *journal.MessageQueued:
		c.QueuedMessages = append(slices.Clip(c.QueuedMessages), b.Text)
	case *journal.UserMessage:
		if c.launching {
			c.Launched, c.launching = r.now, false
		}
		if b.WasQueued && len(c.QueuedMessages) > 0 {
			c.QueuedMessages = c.QueuedMessages[1:]
		}
		if b.WasTurn && len(c.TurnsLeft) > 0 {
			c.TurnsLeft = c.TurnsLeft[1:]
		}
		main.LastActive, main.hasSaid, c.Unread = r.now, false, false
		r.addRow(main, MessageRow, Closed)
	case *journal.Asked:
		r.ask(a, b)
	case *journal.Settled:
		if prompt := r.run.open[b.N]; prompt != nil && prompt.Case == c.Index {
			r.settle(prompt, b, r.offset)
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
		c.Exited = r.now
		r.endAgents(b.Status)
	case *journal.Checked:
		c.Checks = b.Results
		r.addRow(main, NoteRow, badIf(!journal.AllPassed(b.Results)))
	case *journal.Collected:
		c.Artifacts = b.Artifacts
	case *journal.CaseEnded:
		r.end(b)
		if b.Status != journal.Idle { // nobody needs to know when an idle agent is let go
			r.addRow(main, NoteRow, badIf(b.Status == journal.Failed))
			c.Unread = c.YourTurn()
		}
	case *journal.Damaged:
		r.run.Damaged++
		r.addRow(main, NoteRow, Bad)
	}
}

// AppendAlert returns the latest few alerts, and leaves the old list as it is.
func AppendAlert(alerts []journal.Alert, next journal.Alert) []journal.Alert {
	const kept = 8 // more than a screen names at once
	return append(slices.Clip(alerts[max(len(alerts)+1-kept, 0):]), next)
}

func (r *reducer) startTurn() {
	r.c.Status, r.c.Open, r.c.finalMessage = journal.Running, true, -1
	r.c.Clock.run(true, r.now)
	r.setStatus(r.c.Main(), journal.Running)
}

func badIf(bad bool) RowState {
	if bad {
		return Bad
	}
	return Closed
}

func (r *reducer) queue(queued *journal.CaseQueued) {
	r.endAgents(journal.Stopped) // in case the record that ended it was lost
	c := r.c
	r.run.Ended = false
	if queued.Continued {
		c.CaseEnded, c.Checks, c.TurnsLeft = journal.CaseEnded{Status: journal.Queued}, nil, nil
		c.accounts, c.finalMessage = accounts{earlier: c.Tally()}, -1
		for _, a := range c.Agents {
			a.calls = nil // the next session may use their ids again
		}
		return
	}
	r.run.replaced = r.run.replaced.Plus(c.Tally())
	replaced := c.Snapshot()
	*c = *newCase(c.Index, c.CaseAdded)
	c.Attempts, c.Earlier, c.ownConversation = replaced.Attempts, replaced.Earlier, replaced.ownConversation
	if replaced.Clock.Started {
		if !replaced.Status.Ended() {
			replaced.Status, replaced.Open = journal.Stopped, false
			replaced.Clock.run(false, r.now)
		}
		replaced.Earlier, replaced.Replaced = nil, len(c.Earlier)+1
		c.Earlier = append(slices.Clip(c.Earlier), replaced)
	}
}

// endAgents ends all that the case's agents had going.
func (r *reducer) endAgents(status journal.Status) {
	if r.c.prompts > 0 {
		for _, prompt := range r.run.open {
			if prompt.Case == r.c.Index {
				r.settle(prompt, &journal.Settled{Answer: drivers.Answer{Outcome: journal.Withdrawn}}, 0)
			}
		}
	}
	if main := r.c.Main(); !main.status.Ended() || main.openCalls > 0 || main.status == journal.Idle && status != journal.Interrupted {
		r.setStatus(main, status)
	}
	if status != journal.Interrupted {
		status = journal.Stopped
	}
	for _, a := range r.c.Agents {
		if !a.status.Ended() {
			r.setStatus(a, status)
		} else if len(a.streams) > 0 {
			r.cutOff(a) // it spoke after its end
		}
		a.streams = nil
	}
}

func (r *reducer) end(ended *journal.CaseEnded) {
	r.endAgents(ended.Status)
	r.c.CaseEnded, r.c.QueuedMessages = *ended, nil
	r.c.Open, r.c.Background = false, 0
	r.c.Clock.run(false, r.now)
}

func (r *reducer) ask(a *Agent, asked *journal.Asked) {
	if asked.Prompt == nil || r.run.open[asked.N] != nil {
		return
	}
	prompt := &Prompt{
		Prompt: asked.Prompt, N: asked.N, Case: r.c.Index, Agent: a.Index, Since: r.now, Row: r.addRow(a, PromptRow, Open),
		Why: asked.Why, Said: asked.Said, ReadOnly: asked.ReadOnly, forOperator: asked.For == journal.ByOperator,
		decision: r.c.Decisions.add(Decision{N: asked.N, ID: asked.Prompt.ID, Type: asked.Prompt.Type, Agent: a.Index}),
	}
	r.run.open[prompt.N], r.run.LastPrompt = prompt, max(r.run.LastPrompt, prompt.N)
	r.run.countHits(asked.RuleIDs)
	r.pairPrompt(a, prompt)
	if prompt.forOperator {
		r.run.Inbox = append(r.run.Inbox, prompt)
	}
	r.countPrompt(prompt, 1)
}

func (r *reducer) settle(prompt *Prompt, settled *journal.Settled, offset int64) {
	delete(r.run.open, prompt.N)
	if i := slices.Index(r.run.Inbox, prompt); i >= 0 {
		r.run.Inbox = slices.Delete(r.run.Inbox, i, i+1)
	}
	decision := r.c.Decisions.edit(prompt.decision)
	decision.Outcome, decision.By, decision.Reason = settled.Answer.Outcome, settled.By, settled.Answer.Reason
	decision.From = settled.From
	r.run.countHits(settled.RuleIDs)
	state := Closed
	if decision.Outcome == journal.Withdrawn {
		state = Cut
	}
	r.c.Rows.edit(int(prompt.Row)).close(state, offset, r.now)
	r.noteWait(prompt)
	r.countPrompt(prompt, -1)
}

// noteWait keeps the wait for an approval out of the duration of its call.
func (r *reducer) noteWait(prompt *Prompt) {
	a := r.c.Agents[prompt.Agent]
	if prompt.Call == nil {
		return
	}
	waiting, known := a.calls[prompt.Call.ID]
	if row, paired := r.c.Partner(int(prompt.Row)); paired {
		waiting.row, known = int32(row), true
	} else if !known {
		row, ok := r.c.CurrentCall(a)
		waiting.row, known = row, ok && a.openCalls == 1
	}
	if known && r.c.Rows.At(int(waiting.row)).State == Open {
		row := r.c.Rows.edit(int(waiting.row))
		row.waitedMs = milliseconds(row.Waited() + r.now - max(prompt.Since, row.At))
	}
}

func (r *reducer) countPrompt(prompt *Prompt, n int) {
	c, a := r.c, r.c.Agents[prompt.Agent]
	c.prompts, a.prompts = c.prompts+n, a.prompts+n
	if prompt.forOperator {
		c.inInbox, a.inInbox = c.inInbox+n, a.inInbox+n
	}
	c.Waited.run(c.prompts > 0, r.now)
	switch {
	case !c.Status.Active() && !c.Open:
	case c.inInbox > 0:
		c.Status = journal.Waiting
	case c.Main().status == journal.Idle: // a subagent in the background had asked
		c.Status = journal.Idle
	default:
		c.Status = journal.Running
	}
	a.LastActive = r.now
	a.notePhase(r.now)
}
