// Package steer turns keys into commands for the selected run or case.
package steer

import (
	"errors"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/state"
	"github.com/fanloft/fanloft/ui/internal/keys"
	"github.com/fanloft/fanloft/ui/internal/text"
	"github.com/fanloft/fanloft/ui/internal/view"
	"github.com/fanloft/fanloft/ui/report"
)

// Steering remembers the agent that the last new case was given.
type Steering struct{ lastAgent string }

// Act takes the steering keys, in any view.
func (s *Steering) Act(vc *view.Context, action keys.Action) view.Request {
	onRun := map[keys.Action]func(*view.Context) view.Request{keys.NewCase: s.newCase, keys.StopAll: stopAll, keys.RerunFailed: rerunFailed}[action]
	onCase := map[keys.Action]func(*view.Context, *state.Case) view.Request{
		keys.Mode: chooseMode, keys.Interrupt: interrupt, keys.Stop: stop, keys.Rerun: rerun,
	}[action]
	switch {
	case action == keys.CopyResume:
		return copyResumeCommand(vc.Selected.Case)
	case onRun == nil && onCase == nil && action != keys.Message:
		return nil
	case vc.Run.ReadOnly != "":
		return view.Tell(vc.Run.ReadOnly)
	case onRun != nil:
		return onRun(vc)
	case vc.Selected.ID.Attempt > 0 && action != keys.Rerun:
		return view.Tell("That is an earlier attempt. Select the case itself.")
	case action == keys.Message:
		return openMessage(vc)
	case selectedCase(vc) == nil:
		return view.SelectCaseFirst
	}
	return onCase(vc, selectedCase(vc))
}

// selectedCase returns the case under the cursor, or nil. A conversation stands
// for its one case.
func selectedCase(vc *view.Context) *state.Case {
	if vc.Selected.ID.Case != "" {
		return vc.Selected.Case
	}
	return onlyCase(vc.Run)
}

// onlyCase returns the one case of a conversation, once it has been loaded.
func onlyCase(run *view.Run) *state.Case {
	if run.Summary.Conversation && len(run.State.Cases) == 1 {
		return run.State.Cases[0]
	}
	return nil
}

// Hints offers what the selected case can take now.
func Hints(vc *view.Context) []view.Hint {
	c := selectedCase(vc)
	switch {
	case vc.Run.ReadOnly != "", vc.Selected.ID.Attempt > 0:
		return nil
	case c == nil:
		return []view.Hint{vc.NewHint()}
	case c.Status == journal.Idle:
		return append([]view.Hint{vc.Hint(keys.Message, "reply")}, modeHints(vc, c)...)
	case c.Status.Ended() && c.CanContinue():
		return []view.Hint{vc.Hint(keys.Message, "continue"), vc.Hint(keys.Rerun)}
	case c.Status.Ended():
		return []view.Hint{vc.Hint(keys.Rerun)}
	case c.Capabilities.Interrupt:
		return append([]view.Hint{vc.Hint(keys.Message), vc.Hint(keys.Interrupt), vc.Hint(keys.Stop)}, modeHints(vc, c)...)
	}
	return append([]view.Hint{vc.Hint(keys.Message), vc.Hint(keys.Stop)}, modeHints(vc, c)...)
}

// do sends a command to the selected run.
func do(vc *view.Context, command api.Command) view.Do {
	return view.Do{Run: vc.Run.Summary.ID, Command: command}
}

var errEmpty = errors.New("there is nothing to send")

// newCase opens its form before the agents are known, so that what is typed
// meanwhile goes into the field.
func (s *Steering) newCase(vc *view.Context) view.Request {
	run := vc.MainRun().Summary.ID
	f := &view.Form{Title: "New case", Label: "Prompt", Verb: "start", Draft: "new case", Choosing: "Agent "}
	f.Submit = func(_ *view.Context, prompt string) (view.Request, error) {
		if strings.TrimSpace(prompt) == "" {
			return nil, errEmpty
		} else if len(f.Choices) == 0 {
			return nil, errors.New("the run has named no agent to start")
		}
		s.lastAgent = f.Choices[f.Chosen]
		return view.Do{Run: run, Command: api.AddCase{Agent: s.lastAgent, Prompt: prompt}, Then: func(_ *view.Context, added api.Result) view.Request {
			return view.Reveal{Run: run, Case: added.Case}
		}}, nil
	}
	return view.All{f, view.Do{Run: run, Command: api.ListAgents{}, Unguarded: true, Then: func(_ *view.Context, agents api.Result) view.Request {
		f.Choices, f.Chosen = agents.Names, max(slices.Index(agents.Names, s.lastAgent), 0)
		return nil
	}}}
}

func interrupt(vc *view.Context, c *state.Case) view.Request {
	return do(vc, api.Interrupt{Case: c.ID})
}

func rerun(vc *view.Context, c *state.Case) view.Request { return do(vc, api.Rerun{Case: c.ID}) }

func rerunFailed(vc *view.Context) view.Request {
	request := do(vc, api.RerunFailed{})
	request.Then = func(_ *view.Context, result api.Result) view.Request {
		return view.Tell("Running " + text.Count(result.Count, "case") + " again.")
	}
	return request
}

func stop(vc *view.Context, c *state.Case) view.Request {
	a := vc.Selected.Agent
	subagent := a != nil && a.Parent != nil
	question, command := "Stop "+vc.Run.CaseName(c.ID)+", with all of its agents?", api.Stop{Case: c.ID}
	switch {
	case c.Status.Ended() && !c.Open, subagent && a.Status().Ended():
		return view.Tell("That has ended already.")
	case subagent && c.Capabilities.StopAgent:
		question, command.Agent = "Stop the subagent "+a.Name+"? The rest of "+vc.Run.CaseName(c.ID)+" carries on.", a.ID
	case subagent:
		question = "This agent cannot stop a single subagent. " + question
	}
	return view.Confirm{Action: keys.Stop, Verb: "stop", Lines: []string{question}, Then: do(vc, command)}
}

func stopAll(vc *view.Context) view.Request {
	n := vc.Run.Summary.Unfinished()
	if n == 0 {
		return view.Tell("Nothing is running.")
	}
	return view.Confirm{Action: keys.StopAll, Verb: "stop", Lines: []string{"Stop " + text.Count(n, "case") + "?"}, Then: do(vc, api.StopAll{})}
}

func copyResumeCommand(c *state.Case) view.Request {
	if c == nil || report.ResumeCommand(c) == "" {
		return view.Tell("This agent has named no session to resume.")
	}
	return view.Copy{Text: report.ResumeCommand(c), Show: true}
}
