package journal

import "github.com/fanloft/fanloft/drivers"

// The bodies that record what the operator has arranged, or is to be told.

// RulesAdded puts rules in force. If Limited, they are for the record's case
// alone; an ID that is in force already then gains that case.
type RulesAdded struct {
	Rules   []NumberedRule `json:"rules"`
	Scope   RuleScope      `json:"scope"`
	Limited bool           `json:"limited,omitzero"`
}

// A NumberedRule is a rule in its one-line form, with its number in the run.
type NumberedRule struct {
	ID   int    `json:"id"`
	Rule string `json:"rule"`
}

// RuleScope is where a rule came from, and so how long it lasts.
type RuleScope string

// The scopes of rules. The operator chooses among the last three.
const (
	FromFile RuleScope = "case file"
	ThisCase RuleScope = "this case"
	ThisRun  RuleScope = "this run"
	Always   RuleScope = "always"
)

// RuleRevoked takes a rule out of force.
type RuleRevoked struct {
	ID int `json:"id"`
}

// An Alert is worth calling the operator back for.
type Alert struct {
	Event AlertEvent `json:"event"`
	Text  string     `json:"text"`
	// Prompt is the number of the one that waits, if the alert is about one.
	Prompt int `json:"prompt,omitzero"`
}

// AlertEvent is what an alert is about.
type AlertEvent string

// The events, as the notify command sees them.
const (
	PromptWaits  AlertEvent = "prompt"
	YourTurn     AlertEvent = "turn"
	CaseFailed   AlertEvent = "failure"
	RuleBypassed AlertEvent = "rule"
	BudgetLow    AlertEvent = "budget"
	RunOver      AlertEvent = "end"
)

// Configured records the settings that the operator has asked the agent for. A
// session that is resumed keeps the model and the effort, but asks again.
type Configured struct {
	Settings drivers.Settings `json:"settings"`
}

// MarkedRead says that the operator has seen the end of the case's last turn.
type MarkedRead struct{}

// Renamed gives the run a title.
type Renamed struct {
	Title string `json:"title"`
}

// Archived puts a conversation away, or takes it out again.
type Archived struct {
	Archived bool `json:"archived"`
}

func (*RulesAdded) Kind() string  { return "rules-added" }
func (*RuleRevoked) Kind() string { return "rule-revoked" }
func (*Alert) Kind() string       { return "alert" }
func (*MarkedRead) Kind() string  { return "marked-read" }
func (*Renamed) Kind() string     { return "renamed" }
func (*Archived) Kind() string    { return "archived" }

func (*Configured) Kind() string { return "configured" }
