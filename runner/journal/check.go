package journal

// A CheckResult is the verdict on one check.
type CheckResult struct {
	Name     string `json:"name"`
	Passed   bool   `json:"passed"`
	Expected string `json:"expected"`
	Actual   string `json:"actual"`
	// Fault is set when the check itself could not be made, which says
	// nothing about the agent.
	Fault bool `json:"fault,omitzero"`
}
