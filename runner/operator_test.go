package runner_test

import (
	"context"
	"errors"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/runner/state"
)

// The operator's commands as the stories give them, with cases by their indexes.

func (w *world) result(command api.Command) (api.Result, error) {
	return w.Do(context.Background(), command)
}

func (w *world) try(command api.Command) error {
	_, err := w.result(command)
	return err
}

func (w *world) id(index int) string {
	if c := w.state().Case(index); c != nil && index > 0 {
		return c.ID
	}
	return "none"
}

func (w *world) Answer(n int, a drivers.Answer) error { return w.try(api.Answer{Prompt: n, Answer: a}) }
func (w *world) Send(i int, text string) error        { return w.try(api.Send{Case: w.id(i), Text: text}) }
func (w *world) Stop(i int) error                     { return w.try(api.Stop{Case: w.id(i)}) }
func (w *world) StopAgent(i int, id string) error     { return w.try(api.Stop{Case: w.id(i), Agent: id}) }
func (w *world) Interrupt(i int) error                { return w.try(api.Interrupt{Case: w.id(i)}) }
func (w *world) Rerun(i int) error                    { return w.try(api.Rerun{Case: w.id(i)}) }
func (w *world) Revoke(id int) error                  { return w.try(api.RevokeRule{ID: id}) }
func (w *world) StopAll()                             { must(w.t, w.try(api.StopAll{})) }
func (w *world) RerunFailed() (int, error) {
	result, err := w.result(api.RerunFailed{})
	return result.Count, err
}

func (w *world) Add(agent, prompt string) (index int, err error) {
	result, err := w.result(api.AddCase{Agent: agent, Prompt: prompt})
	if err != nil {
		return 0, err
	}
	return w.state().CaseByID(result.Case).Index, nil
}

func (w *world) AddRules(added []rules.Rule, scope journal.RuleScope, i int) (int, error) {
	result, err := w.result(api.AddRules{Rules: added, Scope: scope, Case: w.id(i)})
	return result.Count, err
}

func (w *world) Rules() []state.Rule { return w.state().Rules }
func (w *world) Dir() string         { return w.Summary().Dir }

func (w *world) Reader() journal.Reader {
	reader, err := w.Journal(context.Background())
	must(w.t, err)
	return reader
}

func (w *world) RecordingErr() error {
	if problem := w.Summary().RecordingErr; problem != "" {
		return errors.New(problem)
	}
	return nil
}
