// Package rules decides requests for approval by what the operator wrote down.
package rules

// Effect is what a rule does with a request. Deny beats Ask beats Allow.
type Effect string

// The effects of rules.
const (
	Allow Effect = "allow"
	Ask   Effect = "ask"
	Deny  Effect = "deny"
)

// A Rule covers the requests that match all of its patterns.
type Rule struct {
	Effect  Effect `json:"effect"`
	Tool    string `json:"tool,omitempty"`
	Command string `json:"command,omitempty"`
	Path    string `json:"path,omitempty"`
	Agent   string `json:"agent,omitempty"`
	Case    string `json:"case,omitempty"`
	// Reason goes to the agent with a denial.
	Reason string `json:"reason,omitempty"`
}
