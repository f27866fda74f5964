package runner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/runner/journal"
	"github.com/fanloft/fanloft/runner/rules"
	"github.com/fanloft/fanloft/runner/suite"
)

// Scope is how far a rule reaches and how long it lasts.
type Scope string

// The scopes of rules. The operator chooses among the last three.
const (
	FromFile Scope = "case file"
	ThisCase Scope = "this case"
	ThisRun  Scope = "this run"
	Always   Scope = "always"
)

// A RuleInForce is a rule with where it came from and what it has done.
type RuleInForce struct {
	ID    int
	Rule  rules.Rule
	Scope Scope
	// Cases holds the indexes of those that it is limited to, in order.
	Cases []int
	Hits  int
}

type rulebook struct {
	entries []*RuleInForce
	lastID  int
	// ofCases finds a rule that many cases repeat, so that it is listed once.
	ofCases map[rules.Rule]*RuleInForce
}

func (b *rulebook) load(plan *suite.Suite, configDir string) error {
	b.ofCases = map[rules.Rule]*RuleInForce{}
	for _, rule := range plan.Rules {
		b.add(rule, FromFile)
	}
	if configDir == "" {
		return nil
	}
	saved, err := rules.Load(configDir, plan.Dir)
	for _, rule := range saved {
		b.add(rule, Always)
	}
	return err
}

func (b *rulebook) add(rule rules.Rule, scope Scope, cases ...int) *RuleInForce {
	b.lastID++
	entry := &RuleInForce{ID: b.lastID, Rule: rule, Scope: scope, Cases: cases}
	b.entries = append(b.entries, entry)
	return entry
}

func (b *rulebook) addCase(index int, own []rules.Rule) {
	for _, rule := range own {
		if b.ofCases[rule] == nil {
			b.ofCases[rule] = b.add(rule, FromFile)
		}
		b.ofCases[rule].Cases = append(b.ofCases[rule].Cases, index)
	}
}

// decide returns the outcome that the rules give a request, if they give one.
// An ask rule scores a hit only while the request is fresh.
func (b *rulebook) decide(index int, request rules.Request, fresh bool) *journal.Settled {
	var entries []*RuleInForce
	var list []rules.Rule
	for _, entry := range b.entries {
		if _, listed := slices.BinarySearch(entry.Cases, index); listed || entry.Cases == nil {
			entries, list = append(entries, entry), append(list, entry.Rule)
		}
	}
	verdict := rules.Decide(list, request)
	if verdict.Effect == rules.Ask && !fresh {
		return nil
	}
	settled := &journal.Settled{By: journal.ByRule, Answer: drivers.Answer{Outcome: drivers.Approved}}
	for _, i := range verdict.Rules {
		entries[i].Hits++
		settled.Rules = append(settled.Rules, list[i].String())
	}
	switch verdict.Effect {
	case rules.Allow:
		return settled
	case rules.Deny:
		rule := list[verdict.Rules[0]]
		settled.Answer = drivers.Answer{Outcome: drivers.Denied, Reason: cmp.Or(rule.Reason, "Denied by the rule: "+rule.String())}
		return settled
	}
	return nil
}

// Rules lists the rules in force.
func (r *Runner) Rules() []RuleInForce {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := make([]RuleInForce, len(r.rulebook.entries))
	for i, entry := range r.rulebook.entries {
		list[i] = *entry
	}
	return list
}

// Request returns what rules see of prompt n, if it is still open.
func (r *Runner) Request(n int) (rules.Request, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if p := r.prompts[n]; p != nil {
		return p.request, true
	}
	return rules.Request{}, false
}

// AddRules puts rules in force, for the case with that index if the scope is
// ThisCase, and returns how many waiting prompts they settled.
func (r *Runner) AddRules(added []rules.Rule, scope Scope, index int) (settled int, err error) {
	for _, rule := range added {
		if err := rule.Check(); err != nil {
			return 0, err
		}
	}
	if scope == Always {
		if err := r.save(added); err != nil {
			return 0, fmt.Errorf("the rule was not saved: %w", err)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if index < 1 || index > len(r.jobs) {
		index = 0
	}
	var cases []int
	if scope == ThisCase {
		if cases = []int{index}; index == 0 {
			return 0, errNoCase
		}
	}
	for _, rule := range added {
		// A twin would go on approving after the rule was revoked.
		if slices.ContainsFunc(r.rulebook.entries, func(e *RuleInForce) bool {
			return e.Rule == rule && e.Scope == scope && slices.Equal(e.Cases, cases)
		}) {
			continue
		}
		r.rulebook.add(rule, scope, cases...)
		r.record(index, &drivers.Notice{Text: fmt.Sprintf("the operator added a rule (%s): %s", scope, rule)})
	}
	for _, n := range slices.Sorted(maps.Keys(r.prompts)) {
		p := r.prompts[n]
		if outcome := r.rulebook.decide(p.attempt.index, p.request, false); outcome != nil {
			r.settle(p, outcome)
			settled++
		}
	}
	return settled, nil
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

// Revoke takes a rule out of force. One from the case file is back next run.
func (r *Runner) Revoke(id int) error {
	r.mu.Lock()
	i := slices.IndexFunc(r.rulebook.entries, func(entry *RuleInForce) bool { return entry.ID == id })
	if i < 0 {
		r.mu.Unlock()
		return nil
	}
	entry := *r.rulebook.entries[i]
	r.rulebook.entries = slices.Delete(r.rulebook.entries, i, i+1)
	r.record(0, &drivers.Notice{Text: "the operator revoked a rule: " + entry.Rule.String()})
	r.mu.Unlock()
	if entry.Scope == Always {
		return rules.Forget(r.options.ConfigDir, r.suite.Dir, entry.Rule)
	}
	return nil
}
