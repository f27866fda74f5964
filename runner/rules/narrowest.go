package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fanloft/fanloft/drivers"
)

// Narrowest returns the narrowest allow rules that between them cover the
// request: one for each part of a command, or each file of a call.
func Narrowest(r Request) ([]Rule, error) {
	s := newSubject(r)
	switch {
	case s == nil:
		return nil, errors.New("rules settle approvals, not questions")
	case r.Prompt.Call == nil || s.call.Name == "" && s.call.Action.Kind == drivers.Other:
		return nil, errors.New("the agent does not say which tool it wants, so only a rule that allows everything would cover this")
	case s.hasCommand():
		return s.commandRules()
	case s.touchesFiles() || len(s.call.Action.Touched()) > 0:
		return s.pathRules()
	}
	return []Rule{{Effect: Allow, Tool: s.toolPattern()}}, nil
}

func (s *subject) toolPattern() string {
	return cmp.Or(literal(s.call.Name), string(s.call.Action.Kind))
}

func (s *subject) commandRules() ([]Rule, error) {
	if obstacle := s.obstacle(); obstacle != "" {
		return nil, fmt.Errorf("no rule can cover just this command, because it %s", obstacle)
	}
	var rules []Rule
	for _, p := range s.command().parts {
		rules = appendNew(rules, Rule{Effect: Allow, Command: literalCommand(p.env + p.text)})
	}
	return rules, nil
}

func (s *subject) pathRules() ([]Rule, error) {
	places := s.realPlaces()
	switch {
	case s.Remote:
		return nil, errors.New("no rule can cover just these files, because links on another host cannot be followed")
	case places == nil:
		return nil, errors.New("no rule can cover just these files, because it is not clear where they are")
	}
	var rules []Rule
	for _, place := range places {
		if relative, inside := below(s.workspace().real, place); inside {
			place = relative
		} else if place == "/" {
			place = "/." // A final slash would take in all below.
		}
		rules = appendNew(rules, Rule{Effect: Allow, Tool: s.toolPattern(), Path: literal(place)})
	}
	return rules, nil
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
