package state

import (
	"maps"
	"slices"
)

// A Gate is a pass rate that the case file asks for, and how the run measures up.
type Gate struct {
	// Agent is empty in the gate of all agents that have none of their own.
	Agent    string
	Required float64
	// Attempts counts every one, also those that were rerun, stopped or never
	// made, so that nothing but a pass raises the rate.
	Passed, Attempts int
}

// Met reports whether enough attempts passed.
func (g Gate) Met() bool {
	const roundingError = 1e-9
	return float64(g.Passed) >= g.Required*float64(g.Attempts)-roundingError
}

// Gates returns those that apply to any case of the run, by the agent's name.
func (r *Run) Gates() []Gate {
	gates := map[string]Gate{}
	for _, c := range r.Counted().Cases {
		agent, gated := r.gateOf(c)
		if !gated {
			continue
		}
		gate := gates[agent]
		gate.Agent, gate.Required = agent, r.PassRates[agent]
		for _, attempt := range c.AllAttempts() {
			if gate.Attempts++; attempt.Passed() {
				gate.Passed++
			}
		}
		gates[agent] = gate
	}
	var sorted []Gate
	for _, agent := range slices.Sorted(maps.Keys(gates)) {
		sorted = append(sorted, gates[agent])
	}
	return sorted
}

func (r *Run) gateOf(c *Case) (agent string, gated bool) {
	if _, own := r.PassRates[c.Agent]; own {
		return c.Agent, true
	}
	_, gated = r.PassRates[""]
	return "", gated
}

// Succeeded decides the exit status: every gate is met, and every case that is
// under none has passed. Without pass rates it is [Run.Passed].
func (r *Run) Succeeded() bool {
	for _, c := range r.Counted().Cases {
		if _, gated := r.gateOf(c); !c.Status.Ended() || !gated && !c.Passed() {
			return false
		}
	}
	return !slices.ContainsFunc(r.Gates(), func(g Gate) bool { return !g.Met() })
}
