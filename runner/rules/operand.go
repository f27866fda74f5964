package rules

import (
	"path"
	"slices"
	"strings"
)

// matchOperand is [matchWord] that knows a path by all of its spellings: absolute,
// from the home folder, and from the workspace.
func (s *subject) matchOperand(pattern, text string) bool {
	if matchWord(pattern, text) {
		return true
	}
	if key, value, found := strings.Cut(pattern, "="); found && strings.HasPrefix(text, key+"=") {
		pattern, text = value, text[len(key)+1:] // As in dd of=FILE.
	}
	isRelative, hasWildcard := !path.IsAbs(text) && !strings.HasPrefix(text, "~"), strings.Contains(pattern, "*")
	if text == "" || isRelative && hasWildcard && !looksLikePath(pattern) {
		return false
	}
	matchesAny := func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			return matchWord(pattern, name) || len(name) == 1 && matchWord(pattern, name+"/")
		})
	}
	// One who guards /* or ~* does not mean every file that the agent works on.
	root := s.workspace()
	sparesWorkspace := isRelative && hasWildcard && matchesAny(s.absoluteNames(root.written))
	return slices.ContainsFunc(s.placesOf(text), func(place string) bool {
		switch relative, inside := root.relative(place); {
		case inside && matchesAny([]string{relative}):
			return true
		case inside && sparesWorkspace:
			return false
		}
		return matchesAny(s.absoluteNames(place))
	})
}

func looksLikePath(text string) bool {
	return strings.Contains(text, "/") || strings.HasPrefix(text, "~") || strings.HasPrefix(text, ".")
}

// placesOf returns where an operand may lead, without following links.
func (s *subject) placesOf(name string) []string {
	if !s.Remote {
		name = expandHome(name)
	}
	if path.IsAbs(name) || strings.HasPrefix(name, "~") {
		return []string{path.Clean(name)}
	}
	if s.visited == nil {
		s.visited, _ = s.folders()
	}
	places := make([]string, len(s.visited))
	for i, dir := range s.visited {
		places[i] = path.Join(dir.written, name)
	}
	return places
}

// absoluteNames returns place, and its name with ~ if it has one. The home folder
// of another host is not known.
func (s *subject) absoluteNames(place string) []string {
	if relative, inside := below(path.Clean(expandHome("~")), place); inside && !s.Remote {
		return []string{place, path.Join("~", relative)}
	}
	return []string{place}
}
