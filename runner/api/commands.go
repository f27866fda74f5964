package api

import (
	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/rules"
)

// A Command is what the operator can ask of a run. A case is named by its id,
// which may be empty where the run has only one.
type Command interface{ command() }

// A Result has whichever fields its command sets.
type Result struct {
	// Text says what was done, in words for the operator.
	Text  string   `json:"text,omitempty"`
	Case  string   `json:"case,omitempty"`
	Count int      `json:"count,omitzero"`
	Names []string `json:"names,omitempty"`
}

// Commands has one of each, so that they can be sent by the names of their types.
var Commands = []Command{
	Answer{}, Send{}, RunCommand{}, Configure{}, Interrupt{}, Stop{}, StopAll{}, Rerun{}, RerunFailed{},
	AddCase{}, ListAgents{}, AddRules{}, RevokeRule{}, MarkRead{}, Rename{}, Archive{}, Shutdown{}, Detach{},
	Apply{}, RevertHunk{}, Remove{}, HandBack{}, GoTo{},
}

// Harmless reports whether anyone may send the command, an agent too: it can
// neither grant anything nor put words in the operator's mouth.
func Harmless(command Command) bool {
	switch command.(type) {
	case Stop, StopAll, Shutdown, Interrupt, ListAgents:
		return true
	}
	return false
}

// Answer settles the prompt with that number, unless another answer came first.
type Answer struct {
	Prompt int
	Answer drivers.Answer
	// From names the screen or the command, for the others to see.
	From string
}

// Send gives a case's main agent a message: now if it can take it, else at the
// end of its turn. A finished case continues in its own session.
type Send struct{ Case, Text string }

// RunCommand runs one of the agent's own slash commands, between turns.
type RunCommand struct{ Case, Name, Args string }

// Configure changes the permission mode, the model or the effort of a session.
type Configure struct {
	Case     string
	Settings drivers.Settings
}

// Interrupt ends a case's turn, and leaves its session waiting for a message.
type Interrupt struct{ Case string }

// Stop ends a case or takes it out of the queue. With Agent, it ends only that subagent.
type Stop struct{ Case, Agent string }

// StopAll ends every case.
type StopAll struct{}

// Rerun starts a finished case afresh.
type Rerun struct{ Case string }

// RerunFailed reruns the cases that have ended without passing. It sets Count.
type RerunFailed struct{}

// AddCase queues a new case with the defaults of the run's case file. It sets Case.
type AddCase struct{ Agent, Prompt string }

// ListAgents sets Names to the agents that [AddCase] takes, and Count to how
// many of them, from the first on, are installed.
type ListAgents struct{}

// AddRules puts rules in force, for Case if the scope is that one case. It sets
// Count to the waiting prompts that they settled.
type AddRules struct {
	Rules []rules.Rule
	Scope journal.RuleScope
	Case  string
}

// RevokeRule takes a rule out of force. One from the case file is back next run.
type RevokeRule struct{ ID int }

// MarkRead says that the operator has seen the end of a case's last turn.
type MarkRead struct{ Case string }

// Rename gives the run a title.
type Rename struct{ Title string }

// Archive puts a conversation away, which stops it, or takes it out again.
type Archive struct{ Archived bool }

// Shutdown stops every case and ends the engine. It does not wait for that.
// Hurry also cuts teardown short.
type Shutdown struct {
	Reason string
	Hurry  bool
}

// Detach lets the run go on after the screen that started it has closed.
type Detach struct{}

func (Answer) command()      {}
func (Send) command()        {}
func (RunCommand) command()  {}
func (Configure) command()   {}
func (Interrupt) command()   {}
func (Stop) command()        {}
func (StopAll) command()     {}
func (Rerun) command()       {}
func (RerunFailed) command() {}
func (AddCase) command()     {}
func (ListAgents) command()  {}
func (AddRules) command()    {}
func (RevokeRule) command()  {}
func (MarkRead) command()    {}
func (Rename) command()      {}
func (Archive) command()     {}
func (Shutdown) command()    {}
func (Detach) command()      {}
