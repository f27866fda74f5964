package state

import (
	"slices"

	"github.com/fanloft/fanloft/runner/journal"
)

// A Rule is one that is in force, with where it came from and what it has done.
type Rule struct {
	journal.NumberedRule
	Scope journal.RuleScope
	// Cases holds the indexes of those that it is limited to, in order.
	Cases []int
	Hits  int
}

// rule returns the one with that id, or nil. Rules are in the order of their ids.
func (r *Run) rule(id int) *Rule {
	if i, found := slices.BinarySearchFunc(r.Rules, id, func(rule Rule, id int) int { return rule.ID - id }); found {
		return &r.Rules[i]
	}
	return nil
}

func (r *reducer) addRules(added *journal.RulesAdded) {
	for _, numbered := range added.Rules {
		rule := r.run.rule(numbered.ID)
		if rule == nil {
			r.run.Rules = append(r.run.Rules, Rule{NumberedRule: numbered, Scope: added.Scope})
			rule = &r.run.Rules[len(r.run.Rules)-1]
		}
		if added.Limited {
			rule.Cases = append(rule.Cases, r.c.Index)
		}
		r.run.LastRule = max(r.run.LastRule, numbered.ID)
	}
}

func (r *Run) countHits(ids []int) {
	for _, id := range ids {
		if rule := r.rule(id); rule != nil {
			rule.Hits++
		}
	}
}
