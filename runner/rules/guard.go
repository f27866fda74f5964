package rules

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
	"github.com/fanloft/fanloft/runner/internal/jsonwalk"
)

// A certainty is ordered so that min means "and", and max "or".
type certainty int

const (
	no certainty = iota
	maybe
	yes
)

// caughtBy applies a deny or ask rule.
func (s *subject) caughtBy(g guard) certainty {
	switch {
	case !matchName(g.cases, s.Case), !s.isAgent(g.agents):
		return no
	case s.Prompt.Call == nil && g.commands == nil && g.paths == nil && g.exact == "" && matchName(g.tools, ""):
		return yes
	case s.Prompt.Call == nil:
		return maybe
	case g.exact != "" && !s.isExactly(g.exact):
		return no
	case g.target != "" && !s.says(g.target):
		return no
	}
	caught := s.uses(g)
	if g.commands != nil && caught != no {
		caught = min(caught, s.runs(g))
	}
	if g.paths != nil && caught != no {
		named := s.names(g)
		if caught == maybe && named == maybe {
			return no // Another tool than the guard's, and no sign of its path.
		}
		caught = min(caught, named)
	}
	return caught
}

// says looks for a pattern in the call's input, both as JSON and as the text in it.
func (s *subject) says(pattern string) bool {
	texts := []string{s.call.Action.Text, jsonx.Text(s.call.Input)}
	_ = jsonwalk.Values(s.call.Input, func(token jsontext.Token) { // What is not JSON is searched as it is.
		texts = append(texts, strings.Fields(token.String())...)
	})
	return matchText("*"+pattern+"*", strings.ToLower(strings.Join(texts, " ")))
}

// isAgent also knows the words by which checks tell agents apart.
func (s *subject) isAgent(patterns []string) bool {
	if s.Subagent == "" {
		return matchName(patterns, s.Agent) || slices.Contains(patterns, "main")
	}
	return matchName(patterns, s.Agent) || matchName(patterns, s.Subagent) ||
		slices.Contains(patterns, "subagent") || slices.Contains(patterns, "subagents")
}

func matchName(patterns []string, name string) bool {
	name = strings.ToLower(name)
	return patterns == nil || slices.ContainsFunc(patterns, func(pattern string) bool { return matchText(pattern, name) })
}

// claudeTools share their kinds, so one who names one of them means no other.
var claudeTools = []string{"edit", "multiedit", "notebookedit", "write", "glob", "grep", "webfetch", "websearch"}

// fileWriters change the files that they are given.
var fileWriters = []string{"chmod", "cp", "dd", "install", "ln", "mv", "patch", "rm", "shred", "tee", "touch", "truncate", "unlink"}

// uses reports whether the call is of the guard's tool, by any agent's name for it.
func (s *subject) uses(g guard) certainty {
	if matchName(g.tools, s.call.Name) {
		return yes
	}
	own, used := s.kind(), no
	for _, tool := range g.tools {
		kind := toolKind(tool)
		isSibling := tool != string(kind) && slices.Contains(claudeTools, tool) && slices.Contains(claudeTools, strings.ToLower(s.call.Name))
		switch {
		case kind == drivers.Other:
			if slices.ContainsFunc(mcpNames(s.call.Name), func(name string) bool { return matchText(tool, name) }) {
				return yes
			}
		case kind == own && (!isSibling || g.paths != nil), kind == drivers.Run && s.hasCommand():
			return yes
		case g.paths == nil:
		case kind == drivers.Read && own == drivers.Search:
			return yes
		case kind == drivers.Read && s.hasCommand(), kind == drivers.Edit && s.hasCommand() && s.command().writesFiles():
			used = maybe
		}
	}
	return used
}

func (s *script) writesFiles() bool {
	return s.redirects || slices.ContainsFunc(s.runs, func(words []word) bool {
		name := programName(words[0])
		return slices.Contains(fileWriters, name) || (name == "sed" || name == "perl") && hasOption(words[1:], "i", "--in-place")
	})
}

func (s *subject) runs(g guard) certainty {
	if !s.hasCommand() {
		return no
	}
	if s.spellings == nil {
		s.spellings = s.command().spellings()
	}
	if slices.ContainsFunc(g.scriptForms, func(form string) bool { return s.runsPattern(form) == yes }) ||
		g.commandRegexp != nil && slices.ContainsFunc(s.spellings, g.commandRegexp.MatchString) {
		return yes
	}
	ran := no
	if s.command().unseen != "" || len(s.command().runs) == 0 {
		ran = maybe
	}
	for _, pattern := range g.commands {
		ran = max(ran, s.runsPattern(pattern))
	}
	return ran
}

// runsPattern takes a pattern such as "cat * | nc *" to be met when each of its
// commands is run.
func (s *subject) runsPattern(pattern string) certainty {
	// Only in an option does letter case make another command: -d is not -D.
	folds := !strings.Contains(" "+strings.ReplaceAll(pattern, "*", " "), " -")
	if slices.ContainsFunc(s.spellings, func(text string) bool {
		return matchCommand(pattern, text) || folds && matchCommand(strings.ToLower(pattern), strings.ToLower(text))
	}) {
		return yes
	}
	commands := readCommandPatterns(pattern)
	if commands == nil {
		return no
	}
	ran := yes
	for _, p := range commands {
		ran = min(ran, s.runsCommand(p))
	}
	return ran
}

// runsCommand says maybe if the arguments that xargs or the like add could complete the pattern.
func (s *subject) runsCommand(p commandPattern) certainty {
	for run, words := range s.command().guardedRuns {
		p.matchOperand = func(pattern, text string) bool { return s.matchOperand(run, pattern, text) }
		if p.matches(words) {
			return yes
		}
	}
	if slices.ContainsFunc(s.command().extended, p.mayMatchExtended) {
		return maybe
	}
	return no
}

func (s *subject) names(g guard) certainty {
	m, root := s.mentions(), s.workspace()
	named := no
	if m.partial || s.hasCommand() && s.command().unseen != "" {
		named = maybe
	}
	for _, pattern := range g.paths {
		guarded := root.guardedPath(pattern)
		if slices.ContainsFunc(m.places, guarded.matches) {
			return yes
		}
		if slices.ContainsFunc(m.remoteGlobs, guarded.mayMatchGlob) {
			named = maybe
		}
	}
	if g.pathRegexp != nil && slices.ContainsFunc(m.places, func(place string) bool {
		relative, inside := root.relative(place)
		return g.pathRegexp.MatchString(relative) && inside || g.pathRegexp.MatchString(place) && !inside
	}) {
		return yes
	}
	return named
}
