// Package suite reads a case file into the cases that it describes. What it
// returns is complete and valid: defaults are applied, lists of agents and
// repeats are expanded, and local paths are absolute.
package suite

import (
	"time"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/host"
	"github.com/fanloft/fanloft/runner/answerer"
	"github.com/fanloft/fanloft/runner/check"
	"github.com/fanloft/fanloft/runner/prices"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/runner/workspace"
)

// A Suite is the plan of one run.
type Suite struct {
	// File is empty when the cases come from flags. Dir is its folder, or
	// else the current one.
	File string
	Dir  string

	Concurrency int
	Cases       []Case
	// Rules apply to every case.
	Rules  []rules.Rule
	Budget Budget
	// Prices are keyed by model name or pattern.
	Prices Prices
	// PassRates are for [journal.RunStarted].
	PassRates map[string]float64
	// Notify is a shell command to run when the operator is wanted.
	Notify string

	// Setup and Teardown are shell commands that run once, in Dir.
	Setup    []string
	Teardown []string

	// Warnings are worth telling once, and stop nothing.
	Warnings []string

	defaultAgent string
	planner      *planner
}

// A Case is one prompt for one agent.
type Case struct {
	// ID is unique in the run. Group is the id in the file, which the agents
	// and repeats of one entry share.
	ID    string
	Group string
	Tags  []string

	Agent  Agent
	Prompt string
	// Turns are sent one by one, each when the agent is done with the last.
	Turns []string

	// Cwd is the folder that the workspace is made from.
	Cwd       string
	Workspace workspace.Kind
	Host      host.Config
	// Files holds those of the run, then the case's own.
	Files    []workspace.File
	Setup    []string
	Teardown []string
	// Fixtures is a JSON array of {name, value}, or nil.
	Fixtures drivers.JSON
	// Artifacts are globs of workspace files to keep with the run.
	Artifacts []string
	Checks    []check.Check

	InheritEnv bool
	PassEnv    []string

	// A zero limit is no limit.
	StartTimeout  time.Duration
	IdleTimeout   time.Duration
	Timeout       time.Duration
	PromptTimeout time.Duration
	Budget        Budget
	// CallTimeout bounds silence while a tool call is open. It and MaxInterrupts
	// are nil when the file is silent: their defaults depend on whether an
	// operator is there.
	CallTimeout   *time.Duration
	MaxInterrupts *int

	Rules    []rules.Rule
	Answerer answerer.Config

	// defaults are those of its suite, which [Case.Store] does not repeat.
	defaults members
}

// An Agent is a driver with its settings.
type Agent struct {
	// Name is its key under `agents`, or else the driver's name.
	Name   string
	Driver drivers.Driver
	Config drivers.Config
}

// A Budget bounds spending. A zero field is no bound.
type Budget struct {
	Tokens int64   `json:"tokens,omitzero"`
	USD    float64 `json:"usd,omitzero"`
}

// Prices holds what models cost.
type Prices = prices.Table
