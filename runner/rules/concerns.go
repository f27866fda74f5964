package rules

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
)

// maxOutside is how many paths outside the workspace are named one by one.
const maxOutside = 3

// Concerns returns short warnings for whoever decides the request. They quote
// the agent's text as it is. That there are none does not make a request safe.
func Concerns(r Request) []string {
	s := newSubject(r)
	if s == nil {
		return nil
	}
	var concerns []string
	if s.hasCommand() {
		for _, words := range s.command().runs {
			if harm := harmOf(words); harm != "" {
				concerns = appendNew(concerns, "destructive: "+harm)
			}
		}
		if s.command().pipesDownloadToShell() {
			concerns = append(concerns, "runs a download as a script")
		}
		if s.leavesWorkspace() {
			concerns = append(concerns, "runs outside the workspace, in "+s.call.Action.Dir)
		}
	}
	outside := s.outside()
	for _, place := range outside[:min(len(outside), maxOutside)] {
		concerns = append(concerns, "outside the workspace: "+place)
	}
	if more := len(outside) - maxOutside; more > 0 {
		concerns = append(concerns, fmt.Sprintf("outside the workspace: %d more", more))
	}
	return concerns
}

// outside returns the places beyond the workspace that the request names.
func (s *subject) outside() []string {
	var places []string
	root := s.workspace()
	for _, f := range append(s.files(), s.operandFiles()...) {
		if f.written == "" || root.holds(f) {
			continue
		}
		// The written path tells most, unless it is a link that leads out.
		place := f.written
		if _, looksInside := root.relative(place); looksInside {
			for _, real := range f.real {
				if _, inside := below(root.real, real); !inside {
					place = real
				}
			}
		}
		places = appendNew(places, place)
	}
	return places
}

// operandFiles returns the words of a command that look like paths.
func (s *subject) operandFiles() []file {
	if !s.hasCommand() {
		return nil
	}
	folders, _ := s.folders()
	first, last := folders[0], folders[len(folders)-1]
	script, root := s.command(), s.workspace()
	var files []file
	for _, w := range script.operands[:min(len(script.operands), maxWords)] {
		name := w.text[strings.LastIndexByte(w.text, '=')+1:]
		isSystemProgram := slices.Contains(systemFolders, path.Dir(name)+"/") &&
			slices.ContainsFunc(script.runs, func(words []word) bool { return words[0] == w })
		// From a folder outside, which has a warning of its own, every word leads out.
		saysNothingNew := !path.IsAbs(name) && !strings.HasPrefix(name, "~") && s.leavesWorkspace()
		// The last folder spares `cd sub && cat ../file` a warning.
		if !isSystemProgram && !saysNothingNew && s.looksLikePath(name) && !root.holds(last.locate(name)) {
			files = append(files, first.locate(name))
		}
	}
	return files
}

func (s *subject) looksLikePath(name string) bool {
	if name == "" || len(name) > 255 || strings.HasPrefix(name, "-") || strings.Contains(name, "\n") ||
		slices.Contains([]string{"/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"}, name) {
		return false
	}
	if !path.IsAbs(name) || s.Remote {
		return true
	}
	// A pattern such as /^func/p starts with a slash too.
	top, _, _ := strings.Cut(name[1:], "/")
	_, err := os.Lstat("/" + top)
	return err == nil || top == "*"
}

// harmOf says what a plainly destructive command does.
func harmOf(words []word) string {
	name, args := programName(words[0]), words[1:]
	switch {
	case name == "rm" && hasOption(args, "rR", "--recursive"):
		return "rm deletes whole folders"
	case name == "rm" && slices.ContainsFunc(args, func(w word) bool { return w.glob }):
		return "rm deletes every file that matches"
	case name == "find" && hasOption(args, "", "-delete"):
		return "find deletes every file that matches"
	case name == "dd" && slices.ContainsFunc(args, func(w word) bool { return strings.HasPrefix(w.text, "of=") }):
		return "dd overwrites its target"
	case name == "shred", name == "wipefs", name == "mkfs", strings.HasPrefix(name, "mkfs."):
		return name + " erases its target"
	case (name == "chmod" || name == "chown") && hasOption(args, "R", "--recursive"):
		return name + " changes whole folders"
	case name == "git":
		for _, args := range append(afterOptions(args), args) {
			if harm := harmOfGit(args); harm != "" {
				return harm
			}
		}
	}
	return ""
}

func harmOfGit(args []word) string {
	if len(args) == 0 {
		return ""
	}
	switch verb, args := args[0].text, args[1:]; {
	case verb == "reset" && hasOption(args, "", "--hard"),
		verb == "checkout" && hasOption(args, "f", "--force", "--", "."),
		verb == "restore" && !hasOption(args, "S", "--staged"):
		return "git " + verb + " discards uncommitted changes"
	case verb == "clean" && hasOption(args, "f", "--force"):
		return "git clean deletes untracked files"
	case verb == "push" && hasOption(args, "fd", "--force", "--force-with-lease", "--delete", "--mirror"):
		return "git push overwrites or deletes remote history"
	case verb == "branch" && hasOption(args, "D"):
		return "git branch deletes unmerged work"
	}
	return ""
}

func hasOption(args []word, letters string, long ...string) bool {
	return slices.ContainsFunc(args, func(w word) bool {
		name, _, _ := strings.Cut(w.text, "=")
		return hasShortFlag(w.text, letters) || slices.Contains(long, name)
	})
}

func (s *script) pipesDownloadToShell() bool {
	runsAny := func(names ...string) bool {
		return slices.ContainsFunc(s.runs, func(words []word) bool { return slices.Contains(names, programName(words[0])) })
	}
	return s.unseen != "" && runsAny("curl", "wget") && runsAny(shells...)
}
