package rules

import (
	"slices"
	"strings"

	"github.com/fanloft/fanloft/drivers"
)

// A Request is a prompt with where it came from.
type Request struct {
	// Agent is the agent's name in the case file, and Subagent the name of the
	// subagent that asks, if one does.
	Case, Agent, Subagent string
	Prompt                *drivers.Prompt
	// Workspace is an absolute path. If Remote, it is not on this disk, so
	// links cannot be followed and no path is allowed by pattern.
	Workspace string
	Remote    bool
}

// A Verdict is what a list of rules makes of a request.
type Verdict struct {
	// Effect is empty if no rule decides.
	Effect Effect
	// Rules holds the indexes of those that decided, in order.
	Rules []int
	// Why says in one line why the request was neither allowed nor denied. It
	// is empty if no rule has a bearing on it.
	Why string
}

// Decide judges a request for approval. It leaves other prompts undecided.
func Decide(rules []Rule, r Request) Verdict {
	s := newSubject(r)
	if s == nil {
		return Verdict{}
	}
	var allows, asks, denies []int
	blind := false
	for i, rule := range rules {
		if !s.inScope(rule) {
			continue
		}
		if rule.Effect == Allow {
			allows = append(allows, i)
			continue
		}
		switch caught := s.caughtBy(rule); {
		case caught == maybe:
			blind = true
		case caught == yes && rule.Effect == Deny:
			denies = append(denies, i)
		case caught == yes:
			asks = append(asks, i)
		}
	}
	switch {
	case denies != nil:
		return Verdict{Effect: Deny, Rules: denies}
	case asks != nil:
		return Verdict{Effect: Ask, Rules: asks, Why: "a rule asks: " + rules[asks[0]].String()}
	case blind || allows == nil:
		return Verdict{}
	}
	if covering := s.cover(rules, allows); covering != nil {
		return Verdict{Effect: Allow, Rules: covering}
	}
	return Verdict{}
}

// inScope checks the patterns on who asks and with which tool.
func (s *subject) inScope(rule Rule) bool {
	return rule.hasPattern() &&
		(rule.Case == "" || matchText(rule.Case, s.Case)) &&
		(rule.Agent == "" || matchText(rule.Agent, s.Agent) || s.Subagent != "" && matchText(rule.Agent, s.Subagent)) &&
		(rule.Tool == "" || rule.Tool == string(s.call.Action.Kind) ||
			matchText(strings.ToLower(rule.Tool), strings.ToLower(s.call.Name)) ||
			rule.Effect != Allow && s.Prompt.Call == nil)
}

// A certainty is ordered so that min means "and".
type certainty int

const (
	no certainty = iota
	maybe
	yes
)

// caughtBy applies a guard that is in scope.
func (s *subject) caughtBy(guard Rule) certainty {
	if s.Prompt.Call == nil {
		if guard.Command == "" && guard.Path == "" && strings.Trim(guard.Tool, "*") == "" {
			return yes
		}
		return maybe
	}
	caught := yes
	if guard.Command != "" {
		caught = s.runs(guard.Command)
	}
	if guard.Path != "" && caught != no {
		caught = min(caught, s.names(guard.Path))
	}
	return caught
}

func (s *subject) runs(pattern string) certainty {
	if !s.hasCommand() {
		return no
	}
	if s.spellings == nil {
		s.spellings = s.command().spellings()
	}
	switch {
	case slices.ContainsFunc(s.spellings, func(text string) bool { return matchCommand(pattern, text) }):
		return yes
	case s.command().obscurity != "" || len(s.command().runs) == 0:
		return maybe
	}
	return no
}

func (s *subject) names(pattern string) certainty {
	m := s.mentions()
	switch {
	case len(m.places) > 0 && slices.ContainsFunc(m.places, s.workspace().fence(pattern).catches):
		return yes
	case m.partial || s.hasCommand() && s.command().obscurity != "":
		return maybe
	}
	return no
}

// cover returns those of the allow rules in scope that between them cover the
// whole request, or nil.
func (s *subject) cover(rules []Rule, allows []int) []int {
	var covering []int
	switch {
	case s.hasCommand():
		if s.obstacle() == "" {
			covering = coverEach(s.command().parts, allows, func(p part, i int) bool {
				return rules[i].Command != "" && rules[i].Path == "" && p.matches(rules[i].Command)
			})
		}
	case slices.ContainsFunc(allows, func(i int) bool { return rules[i].Path != "" }):
		covering = coverEach(s.realPlaces(), allows, func(place string, i int) bool {
			// Any other tool may do more than touch its paths, so it must be named.
			return rules[i].Path != "" && rules[i].Command == "" && (s.touchesFiles() || rules[i].Tool != "") &&
				s.workspace().allowsPlace(rules[i].Path, place)
		})
	}
	if covering != nil {
		return covering
	}
	for _, i := range allows {
		if rules[i].Command == "" && rules[i].Path == "" {
			return []int{i}
		}
	}
	return nil
}

// coverEach returns the first rule to cover each item, or nil if one has none.
func coverEach[T any](items []T, rules []int, covers func(item T, rule int) bool) []int {
	var used []int
	for _, item := range items {
		first := slices.IndexFunc(rules, func(rule int) bool { return covers(item, rule) })
		if first < 0 {
			return nil
		}
		used = append(used, rules[first])
	}
	slices.Sort(used)
	return slices.Compact(used)
}
