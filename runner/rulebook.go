package runner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/api"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/runner/state"
)

func (r *Runner) savedRules() ([]rules.Rule, error) {
	if r.options.ConfigDir == "" {
		return nil, nil
	}
	return rules.Load(r.options.ConfigDir, r.suite.Dir)
}

// putInForce adds rules for the case with that index or, with 0, for all. It
// returns those that are new: a duplicate would go on approving after one was revoked.
func (r *Runner) putInForce(list []rules.Rule, scope journal.RuleScope, index int) []journal.NumberedRule {
	added, lastID := &journal.RulesAdded{Scope: scope, Limited: index > 0}, r.state.LastRule
	for _, rule := range list {
		// One that many cases of the file repeat is listed once.
		i := slices.IndexFunc(r.state.Rules, func(old state.Rule) bool {
			return r.rules[old.ID] == rule && old.Scope == scope && (old.Cases == nil) == (index == 0) &&
				(scope != journal.ThisCase || old.Cases[0] == index)
		})
		switch {
		case slices.ContainsFunc(added.Rules, func(n journal.NumberedRule) bool { return r.rules[n.ID] == rule }):
		case i < 0:
			lastID++
			r.rules[lastID], added.Rules = rule, append(added.Rules, journal.NumberedRule{ID: lastID, Rule: rule.String()})
		case index > 0 && !slices.Contains(r.state.Rules[i].Cases, index):
			added.Rules = append(added.Rules, r.state.Rules[i].NumberedRule)
		}
	}
	if len(added.Rules) > 0 {
		r.rulesVersion++
		r.recordAside(index, added)
	}
	return added.Rules
}

// A ruling is what the rules make of a request.
type ruling struct {
	// settled is nil unless they decide it. Then why says why not, and asking
	// has the ids of the ask rules that matched.
	settled *journal.Settled
	why     string
	asking  []int
}

// applyRules matches a request against the rules of a case. It is called with the
// lock, and gives it up meanwhile, since matching reads the disk. What it
// returns holds for the rules that are in force by then.
func (r *Runner) applyRules(index int, request rules.Request) ruling {
	for {
		var ids []int
		var list []rules.Rule
		for _, rule := range r.state.Rules {
			if _, listed := slices.BinarySearch(rule.Cases, index); listed || rule.Cases == nil {
				ids, list = append(ids, rule.ID), append(list, r.rules[rule.ID])
			}
		}
		var verdict rules.Verdict
		version := r.rulesVersion
		if r.unlocked(func() { verdict = rules.Decide(list, request) }); version == r.rulesVersion {
			return rulingOf(verdict, ids, list)
		}
	}
}

// unlocked gives the lock up for a step.
func (r *Runner) unlocked(step func()) {
	r.mu.Unlock()
	defer r.mu.Lock()
	step()
}

func rulingOf(verdict rules.Verdict, ids []int, list []rules.Rule) ruling {
	settled := &journal.Settled{By: journal.ByRule, Answer: drivers.Answer{Outcome: drivers.Approved}}
	for _, i := range verdict.Rules {
		settled.RuleIDs, settled.Rules = append(settled.RuleIDs, ids[i]), append(settled.Rules, list[i].String())
	}
	switch verdict.Effect {
	case rules.Allow:
		return ruling{settled: settled}
	case rules.Deny:
		rule := list[verdict.Rules[0]]
		settled.Answer = drivers.Answer{Outcome: drivers.Denied, Reason: cmp.Or(rule.Reason, "Denied by the rule: "+rule.String())}
		return ruling{settled: settled}
	}
	return ruling{why: verdict.Why, asking: settled.RuleIDs}
}

func (r *Runner) addRules(add api.AddRules) (result api.Result, err error) {
	if !slices.Contains([]journal.RuleScope{journal.ThisCase, journal.ThisRun, journal.Always}, add.Scope) {
		return result, fmt.Errorf("a rule cannot be added with the scope %q", add.Scope)
	}
	for _, rule := range add.Rules {
		if err := rule.Check(); err != nil {
			return result, err
		}
	}
	if add.Scope == journal.Always {
		if err := r.save(add.Rules); err != nil {
			return result, fmt.Errorf("the rule was not saved: %w", err)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var index, limit int
	if c := r.state.CaseByID(add.Case); c != nil {
		index = c.Index
	}
	if add.Scope == journal.ThisCase {
		if limit = index; index == 0 {
			return result, errors.New("select a case first")
		}
	}
	for _, rule := range r.putInForce(add.Rules, add.Scope, limit) {
		r.record(index, &drivers.Notice{Text: fmt.Sprintf("the operator added a rule (%s): %s", add.Scope, rule.Rule)})
	}
	for _, n := range slices.Sorted(maps.Keys(r.prompts)) {
		if p := r.prompts[n]; p != nil {
			if settled := r.applyRules(p.attempt.index, p.request).settled; settled != nil && r.prompts[n] != nil {
				r.settle(p, settled)
				result.Count++
			}
		}
	}
	return result, nil
}

func (r *Runner) save(added []rules.Rule) error {
	if r.options.ConfigDir == "" {
		return errors.New("there is no config folder")
	}
	for _, rule := range added {
		if err := rules.Save(r.options.ConfigDir, r.suite.Dir, rule); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) revokeRule(id int) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.state.Rules, func(rule state.Rule) bool { return rule.ID == id })
	if i < 0 {
		return nil
	}
	rule, saved := r.rules[id], r.state.Rules[i].Scope == journal.Always
	r.rulesVersion++
	r.recordAside(0, &journal.RuleRevoked{ID: id})
	if r.recordAside(0, &drivers.Notice{Text: "the operator revoked a rule: " + rule.String()}); saved {
		r.unlocked(func() { err = rules.Forget(r.options.ConfigDir, r.suite.Dir, rule) })
	}
	return err
}
