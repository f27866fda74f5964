package rules

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"mvdan.cc/sh/v3/syntax"

	"github.com/fanloft/fanloft/drivers"
)

// maxExactInput bounds the input of a tool that is offered as a rule to edit.
const maxExactInput = 4 << 10

// Narrowest returns allow rules that cover the request and nothing wider: one
// for each file of a call, or each step of a plain command. Anything else gets
// one rule with [Rule.Exact].
func Narrowest(r Request) ([]Rule, error) {
	s := newSubject(r)
	switch {
	case s == nil:
		return nil, errors.New("rules settle approvals, not questions")
	case r.Prompt.Call == nil || s.call.Name == "" && s.call.Action.Kind == drivers.Other:
		return nil, errors.New("the agent does not say which tool it wants, so only a rule that allows everything would cover this")
	case len(r.Prompt.Extra) > 0:
		return nil, fmt.Errorf("no rule can cover just this, because it also asks for %s", strings.Join(r.Prompt.Extra, ", "))
	case s.hasCommand():
		return s.commandRules()
	case s.touchesFiles() || len(s.call.Action.Touched()) > 0:
		return s.pathRules()
	case len(s.exactText()) > maxExactInput:
		return nil, fmt.Errorf("no rule can cover just this, because its input is longer than %d KiB", maxExactInput>>10)
	}
	return []Rule{{Effect: Allow, Tool: s.toolPattern(), Exact: s.exactText()}}, nil
}

func (s *subject) toolPattern() string {
	return cmp.Or(literal(s.call.Name), string(s.call.Action.Kind))
}

// exactText is what [Rule.Exact] must be to match the call, or "" if none can.
func (s *subject) exactText() string {
	switch action := s.call.Action; {
	case len(action.Touched()) > 0, s.hasCommand() && action.Kind != drivers.Run:
		return ""
	case s.hasCommand():
		return s.command().text
	case action.Kind == drivers.Fetch && action.Text != "":
		return action.Text
	}
	return cmp.Or(normalJSON(string(s.call.Input)), s.call.Action.Text)
}

// isExactly reports whether the call is what a [Rule.Exact] says. JSON may be spelt in any way.
func (s *subject) isExactly(exact string) bool {
	text := s.exactText()
	return exact == text || !s.hasCommand() && normalJSON(exact) == text
}

// normalJSON spells equal values alike. A text that is not JSON stays as it is.
func normalJSON(text string) string {
	value := drivers.JSON(text)
	_ = value.Compact(jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false))
	return string(value)
}

// exactDir is what [Rule.Dir] must be to match the call.
func (s *subject) exactDir() string {
	start := s.startFolder()
	dir := cmp.Or(start.real, start.written)
	if relative, inside := s.workspace().relative(dir); inside {
		dir = relative
	}
	if dir == "." {
		return ""
	}
	return dir
}

func (s *subject) commandRules() ([]Rule, error) {
	if obstacle := s.obstacle(); obstacle != "" {
		return nil, fmt.Errorf("no rule can cover just this command, because it %s", obstacle)
	}
	parts := s.parts()
	if s.exactDir() != "" || !isSequence(s.command().tree) || slices.ContainsFunc(parts, part.dependsOnContext) {
		return []Rule{{Effect: Allow, Exact: s.exactText(), Dir: s.exactDir()}}, nil
	}
	var rules []Rule
	for _, p := range parts {
		rules = appendNew(rules, Rule{Effect: Allow, Command: literalCommand(p.env + p.text)})
	}
	return rules, nil
}

// isSequence reports whether commands are joined by nothing but && and ;.
func isSequence(tree *syntax.File) bool {
	for node := range syntax.Preorder(tree) {
		if binary, ok := node.(*syntax.BinaryCmd); ok && binary.Op != syntax.AndStmt {
			return false
		}
	}
	return true
}

var (
	// contextual programs set the scene for later commands, or test it.
	contextual = []string{".", "[", "alias", "cd", "popd", "pushd", "set", "shopt", "source", "test", "umask", "unset"}
	// interpreters run whatever is piped to them.
	interpreters = append([]string{"mysql", "node", "perl", "php", "psql", "python", "python3", "ruby", "sqlite3"}, shells...)
)

// dependsOnContext reports whether a pattern for the part alone would also
// cover something else: with other quoting, other input or in another folder.
func (p part) dependsOnContext() bool {
	words := readWords(p.node.Args)
	name := programName(words[0])
	return slices.ContainsFunc(words, func(w word) bool { return !isPlain(w) }) || p.outside != "" || harmOf(words) != "" ||
		slices.Contains(contextual, name) || slices.Contains(wrappers, name) || slices.Contains(fileWriters, name) ||
		slices.Contains(interpreters, name) && len(words) <= 2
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
