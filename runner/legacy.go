package runner

import (
	"context"
	"sync"
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/runner/state"
)

// What the old screen calls, until it is gone.

type (
	Scope       = journal.RuleScope
	RuleInForce struct {
		ID    int
		Rule  rules.Rule
		Scope Scope
		Cases []int
		Hits  int
	}
)

const (
	FromFile = journal.FromFile
	ThisCase = journal.ThisCase
	ThisRun  = journal.ThisRun
	Always   = journal.Always
)

var takenAlerts sync.Map

func (r *Runner) try(c api.Command) error { _, err := r.Do(context.Background(), c); return err }
func (r *Runner) id(index int) (id string) {
	r.View(func(run *state.Run) {
		if c := run.Case(index); c != nil {
			id = c.ID
		}
	})
	return id
}
func (r *Runner) Dir() string                { return r.dir }
func (r *Runner) Now() time.Duration         { return r.now() }
func (r *Runner) Reader() journal.Reader     { return r.journal.Reader }
func (r *Runner) RecordingErr() error        { return r.journal.Err() }
func (r *Runner) View(look func(*state.Run)) { r.mu.Lock(); defer r.mu.Unlock(); look(r.state) }
func (r *Runner) Changed() <-chan struct{} {
	r.mu.Lock()
	events := r.state.Events
	r.mu.Unlock()
	next := r.nextChange()
	if last, _ := takenAlerts.Swap(&r.changed, events); last != events {
		done := make(chan struct{})
		close(done)
		return done
	}
	return next
}
func (r *Runner) Shutdown(reason string) { _ = r.try(api.Shutdown{Reason: reason}) }
func (r *Runner) Answer(n int, a drivers.Answer) error {
	return r.try(api.Answer{Prompt: n, Answer: a})
}
func (r *Runner) Stop(i int) error                { return r.try(api.Stop{Case: r.id(i)}) }
func (r *Runner) StopAgent(i int, a string) error { return r.try(api.Stop{Case: r.id(i), Agent: a}) }
func (r *Runner) StopAll()                        { _ = r.try(api.StopAll{}) }
func (r *Runner) Rerun(i int) error               { return r.try(api.Rerun{Case: r.id(i)}) }
func (r *Runner) Interrupt(i int) error           { return r.try(api.Interrupt{Case: r.id(i)}) }
func (r *Runner) Send(i int, text string) error   { return r.try(api.Send{Case: r.id(i), Text: text}) }
func (r *Runner) Revoke(id int) error             { return r.try(api.RevokeRule{ID: id}) }
func (r *Runner) AgentNames() []string            { return r.listAgents().Names }
func (r *Runner) RerunFailed() (int, error) {
	result, err := r.Do(context.Background(), api.RerunFailed{})
	return result.Count, err
}
func (r *Runner) Add(agent, prompt string) (index int, err error) {
	result, err := r.Do(context.Background(), api.AddCase{Agent: agent, Prompt: prompt})
	if err == nil {
		r.View(func(run *state.Run) { index = run.CaseByID(result.Case).Index })
	}
	return index, err
}
func (r *Runner) AddRules(added []rules.Rule, scope Scope, i int) (int, error) {
	result, err := r.Do(context.Background(), api.AddRules{Rules: added, Scope: scope, Case: r.id(i)})
	return result.Count, err
}
func (r *Runner) Rules() (list []RuleInForce) {
	r.View(func(run *state.Run) {
		for _, rule := range run.Rules {
			list = append(list, RuleInForce{rule.ID, r.rules[rule.ID], rule.Scope, rule.Cases, rule.Hits})
		}
	})
	return list
}
func (r *Runner) Request(n int) (request rules.Request, ok bool) {
	r.View(func(*state.Run) {
		if p := r.prompts[n]; p != nil {
			request, ok = p.request, true
		}
	})
	return request, ok
}
func (r *Runner) TakeAlerts() []journal.Alert {
	s := r.Summary()
	last, _ := takenAlerts.Swap(r, s.AlertCount)
	taken, _ := last.(int)
	return s.Alerts[len(s.Alerts)-min(s.AlertCount-taken, len(s.Alerts)):]
}
