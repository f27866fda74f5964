package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/fanloft/fanloft/runner/homedir"
)

// matchOperand is [matchWord] that knows a path by all of its spellings: absolute,
// from the home folder, and from the folder of the command at that index of [script.runs].
func (s *subject) matchOperand(run int, pattern, text string) bool {
	if matchWord(pattern, text) {
		return true
	}
	if key, value, found := strings.Cut(pattern, "="); found && strings.HasPrefix(text, key+"=") {
		pattern, text = value, text[len(key)+1:] // As in dd of=FILE.
	}
	isRelative, hasWildcard := !path.IsAbs(text) && !strings.HasPrefix(text, "~"), strings.Contains(pattern, "*")
	if text == "" || isRelative && hasWildcard && !looksLikePath(pattern) && !strings.HasPrefix(text, "../") {
		return false
	}
	root := s.workspace()
	climbs := pattern == ".." || strings.HasPrefix(pattern, "../")
	if climbs {
		pattern = path.Join(literalCommand(root.written), pattern)
	}
	matchesAny := func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool {
			return matchWord(pattern, name) || len(name) == 1 && matchWord(pattern, name+"/")
		})
	}
	// One who guards /* or ~* does not mean every file that the agent works on.
	sparesWorkspace := (isRelative || climbs) && hasWildcard && matchesAny(s.absoluteNames(root.written))
	return slices.ContainsFunc(s.placesOf(run, text), func(place string) bool {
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
func (s *subject) placesOf(run int, name string) []string {
	if !s.Remote {
		name = homedir.Expand(name)
	}
	if path.IsAbs(name) || strings.HasPrefix(name, "~") {
		return []string{path.Clean(name)}
	}
	if s.runFolders == nil {
		s.runFolders = s.foldersByRun()
	}
	places := make([]string, len(s.runFolders[run]))
	for i, dir := range s.runFolders[run] {
		places[i] = path.Join(dir.written, name)
	}
	return places
}

// foldersByRun follows the script from one cd to the next. Where it cannot, each
// command may run in any folder that the script visits.
func (s *subject) foldersByRun() [][]folder {
	script := s.command()
	visited, _ := s.folders()
	byRun := slices.Repeat([][]folder{visited}, len(script.runs))
	if script.obstacle != "" || slices.ContainsFunc(script.parts, script.hidesMove) {
		return byRun
	}
	for _, p := range s.parts() {
		folders := p.from
		if !p.isPlainCd() {
			folders, _ = reach(p.from, script.runs[p.firstRun:p.endRun])
		}
		for run := p.firstRun; run < p.endRun; run++ {
			byRun[run] = folders
		}
	}
	return byRun
}

// hidesMove reports whether the part may take the shell to a folder that is not plain to see.
func (s *script) hidesMove(p part) bool {
	return !p.isPlainCd() && slices.ContainsFunc(s.runs[p.firstRun:p.endRun], func(words []word) bool {
		return slices.Contains([]string{"cd", "pushd", "popd"}, words[0].text)
	})
}

func (p part) isPlainCd() bool {
	return strings.HasPrefix(p.text, "cd ") && len(p.core) == 2 && !p.core[1].glob && !strings.HasPrefix(p.core[1].text, "-")
}

// absoluteNames returns place, and its name with ~ if it has one. The home folder
// of another host is not known.
func (s *subject) absoluteNames(place string) []string {
	if relative, inside := below(path.Clean(homedir.Expand("~")), place); inside && !s.Remote {
		return []string{place, path.Join("~", relative)}
	}
	return []string{place}
}
