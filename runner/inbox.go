package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/redact"
	"github.com/fanloft/fanloft/runner/answerer"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/runner/workspace"
)

// unattendedCap ends an agent that goes on asking when nobody is watching.
const unattendedCap = 200

// An openPrompt is one that has no outcome yet.
type openPrompt struct {
	*drivers.Prompt
	n       int
	attempt *attempt
	agentID string
	since   time.Duration
	request rules.Request
	// ours is set when the runner asks, and the driver knows nothing of it.
	ours bool
	// cancelAnswerer stops an answerer that is still thinking.
	cancelAnswerer context.CancelFunc
}

// ask opens a prompt and hands it to whoever is to settle it.
func (a *attempt) ask(record journal.Record, prompt *drivers.Prompt) {
	r, config := a.r, a.Answerer
	forOperator := cmp.Or(config.Kind, answerer.Operator) == answerer.Operator
	attended := forOperator && r.options.Operator
	var said string
	if attended {
		quote := a.c.LastSaid(a.c.AgentByID(record.Agent))
		r.unlocked(func() { said = quote.Read(r.journal.Reader) })
	}
	ruling := r.applyRules(a.index, a.request(record.Agent, prompt))
	if a.ending != nil {
		return
	}
	duplicate := a.open[prompt.ID]
	p := a.newPrompt(record.Agent, prompt)
	announce := func(answerer string) {
		asked := &journal.Asked{N: p.n, For: answerer, Prompt: prompt, Why: ruling.why, RuleIDs: ruling.asking}
		if answerer == journal.ByOperator {
			asked.Said = said
		}
		record.Body = asked
		r.commit(record)
	}
	exceeds := func(count, limit int) bool {
		if limit == 0 || count <= limit {
			return false
		}
		announce(journal.ByFanloft)
		a.end(failed("the agent asked more than %d times (max_interrupts)", limit))
		return true
	}
	if duplicate != nil {
		// The agent could take the approval of one for the other.
		announce(journal.ByFanloft)
		reason := fmt.Sprintf("Two open prompts have the id %q, so neither can be answered safely.", prompt.ID)
		r.settle(duplicate, denial(journal.ByFanloft, reason))
		r.settle(p, denial(journal.ByFanloft, reason))
		return
	}
	if a.asked++; a.MaxInterrupts != nil && exceeds(a.asked, *a.MaxInterrupts) {
		return
	}
	if ruling.settled != nil {
		announce(journal.ByRule)
		r.settle(p, ruling.settled)
		return
	}
	if prompt.EndOfTurn && len(a.c.QueuedMessages)+len(a.c.TurnsLeft) > 0 {
		announce(journal.ByFanloft)
		a.replyWithNextMessage(p)
		return
	}

	a.unsettled++
	switch {
	case attended:
		announce(journal.ByOperator)
		a.alertOperator(p)
	case a.MaxInterrupts == nil && exceeds(a.unsettled, unattendedCap):
	case forOperator:
		announce(string(answerer.Deny))
		r.settle(p, denial(string(answerer.Deny), "No operator is present to answer, so go on without this."))
	case config.Kind == answerer.Persona:
		announce(string(config.Kind))
		a.askPersona(p)
	default:
		announce(string(config.Kind))
		settled := &journal.Settled{By: string(config.Kind)}
		r.unlocked(func() { settled.Answer = config.Answer(a.ctx, answerer.Query{Request: p.request}) })
		r.settle(p, settled)
	}
}

func (a *attempt) newPrompt(agentID string, prompt *drivers.Prompt) *openPrompt {
	a.r.lastPrompt++
	p := &openPrompt{Prompt: prompt, n: a.r.lastPrompt, attempt: a, agentID: agentID, since: a.r.uptime(), request: a.request(agentID, prompt)}
	a.r.prompts[p.n], a.open[prompt.ID] = p, p
	return p
}

// request returns what rules see of a prompt.
func (a *attempt) request(agentID string, prompt *drivers.Prompt) rules.Request {
	request := rules.Request{Case: a.ID, Agent: a.Agent.Name, Subagent: agentID, Prompt: prompt, Workspace: a.exec.dir, Remote: a.exec.remote != nil}
	if agent := a.c.AgentByID(agentID); agent != nil && agent.Parent != nil {
		request.Subagent = agent.Name
	}
	// Git is asked anew each time, since a project's installer may set hooks up at any point.
	info := workspace.Info(a.c.Workspace)
	request.Protected, request.RunByGit = a.permissionFiles(), func() []string { return info.RunByGit(a.ctx) }
	return request
}

// permissionFiles returns where the run's rules and scripted answers come from,
// and the workspace's copies of those, which applying would bring back.
func (a *attempt) permissionFiles() []string {
	files := []string{a.r.suite.File, a.r.options.ConfigDir}
	if script := a.Answerer.Script; script != nil {
		files = append(files, script.Path)
	}
	files = slices.DeleteFunc(files, func(file string) bool { return file == "" })
	for _, file := range files {
		if relative, err := filepath.Rel(a.Cwd, file); err == nil && filepath.IsLocal(relative) {
			files = append(files, filepath.Join(a.exec.dir, relative))
		}
	}
	return files
}

func (a *attempt) alertOperator(p *openPrompt) {
	need := "an answer"
	if p.Type == drivers.Approve {
		need = "an approval"
	}
	a.r.alert(a.index, &journal.Alert{Event: journal.PromptWaits, Text: a.r.label(a.job) + " needs " + need, Prompt: p.n})
	a.wake() // to set the prompt's timeout
}

// askWhatNext keeps an interrupted session open until the operator goes on or gives up.
func (a *attempt) askWhatNext() {
	if !a.r.options.Operator {
		a.end(&journal.CaseEnded{Status: journal.Stopped, Reason: "the turn was interrupted"})
		return
	}
	p := a.newPrompt(drivers.Main, &drivers.Prompt{
		ID: "fanloft-interrupted", Type: drivers.Ask, EndOfTurn: true,
		Questions: []drivers.Question{{Text: "The turn was interrupted. What should the agent do next?"}},
	})
	p.ours = true
	a.r.record(a.index, &journal.Asked{N: p.n, For: journal.ByOperator, Prompt: p.Prompt})
	a.wake()
}

func (a *attempt) replyWithNextMessage(p *openPrompt) {
	text, _ := a.nextMessage()
	a.r.settle(p, &journal.Settled{By: journal.ByFanloft, Answer: drivers.Answer{Outcome: drivers.Answered, Replies: [][]string{{text}}}})
}

// askPersona has the persona think, away from the lock.
func (a *attempt) askPersona(p *openPrompt) {
	r := a.r
	var ctx context.Context
	ctx, p.cancelAnswerer = context.WithCancel(a.ctx)
	query := answerer.Query{
		Request: p.request, CasePrompt: a.Prompt, Host: r.local, Scratch: a.exec.scratch,
		OnSpend: func(spend *drivers.Spend) {
			spend.Cost = r.priced(spend.Cost, cmp.Or(spend.Model, a.Answerer.Agent.Model), spend.Usage)
			r.note(a.index, &journal.PersonaSpend{Spend: spend})
		},
	}
	a.exec.users.Go(func() {
		a.guard(func() error {
			const by = string(answerer.Persona)
			if err := r.answer(p.n, &journal.Settled{By: by, Answer: a.Answerer.Answer(ctx, query)}); err != nil {
				_ = r.answer(p.n, denial(by, "The persona gave no valid verdict: "+err.Error())) // it may be gone
			}
			return nil
		})
	})
	a.wake()
}

func denial(by, reason string) *journal.Settled {
	return &journal.Settled{By: by, Answer: drivers.Answer{Outcome: drivers.Denied, Reason: reason}}
}

func (r *Runner) answer(n int, settled *journal.Settled) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.prompts[n]
	if p == nil {
		return r.whoSettled(n)
	}
	if settled.Answer.AcceptEdits && settled.By != journal.ByOperator {
		return errors.New("only the operator can accept further edits")
	}
	if err := api.CheckAnswer(p.Prompt, settled.Answer); err != nil {
		return err
	}
	r.settle(p, settled)
	return nil
}

// whoSettled tells whoever answers second what the first answer was.
func (r *Runner) whoSettled(n int) error {
	if n > r.lastPrompt || n < 1 {
		return errors.New("the run has no such prompt")
	}
	if decision, ok := r.state.Decision(n); ok {
		return fmt.Errorf("%w: it was %s", api.ErrSettled, decision)
	}
	return api.ErrSettled
}

// settle journals a prompt's outcome, and only then sends it.
func (r *Runner) settle(p *openPrompt, settled *journal.Settled) {
	if r.prompts[p.n] == nil {
		return // another answer came first, or the case has ended
	}
	a, answer := p.attempt, settled.Answer
	settled.Answer = redact.Answer(p.Prompt, answer)
	settled.FollowUp = answer.Outcome == drivers.Denied && answer.Reason != "" && !a.c.Capabilities.DenyReason && !p.EndOfTurn
	r.closePrompt(p, settled)

	switch {
	case !p.ours:
		if p.EndOfTurn && answer.Outcome == drivers.Answered {
			a.queueTurnSnapshot()
		}
		a.call(func(s drivers.Session) error {
			a.sink.Withhold(drivers.ToAgent, redact.AsksForSecret(p.Prompt))
			defer a.sink.Withhold(drivers.ToAgent, false)
			return s.Answer(p.ID, answer)
		})
	case answer.Outcome == drivers.Answered:
		a.followUp(strings.Join(answer.Replies[0], "\n"))
	default:
		a.end(&journal.CaseEnded{Status: journal.Stopped, Reason: "the turn was interrupted"})
	}
}

func (r *Runner) withdraw(p *openPrompt) {
	r.closePrompt(p, &journal.Settled{Answer: drivers.Answer{Outcome: journal.Withdrawn}})
	p.attempt.wake() // to start the idle clock
}

func (r *Runner) closePrompt(p *openPrompt, settled *journal.Settled) {
	a := p.attempt
	delete(r.prompts, p.n)
	delete(a.open, p.ID)
	if p.cancelAnswerer != nil {
		p.cancelAnswerer()
	}
	settled.N, a.lastActive = p.n, r.uptime()
	r.commit(journal.Record{At: r.now(), Case: a.index, Agent: p.agentID, Body: settled})
}

func (a *attempt) withdrawAll() {
	for _, p := range a.openInOrder() {
		a.r.withdraw(p)
	}
}

func (a *attempt) openInOrder() []*openPrompt {
	return slices.SortedFunc(maps.Values(a.open), func(p, q *openPrompt) int { return p.n - q.n })
}
