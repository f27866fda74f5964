package rules

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// maxWrapperWords bounds how far into a wrapper's arguments a program is sought.
const maxWrapperWords = 32

var (
	// wrappers run a program that is named somewhere in their arguments.
	wrappers = []string{
		"builtin", "busybox", "caffeinate", "chroot", "command", "doas", "env", "exec", "flock", "ionice",
		"nice", "noglob", "nohup", "npx", "parallel", "setsid", "stdbuf", "strace", "sudo", "taskset",
		"time", "timeout", "unshare", "watch", "xargs",
	}
	shells      = []string{"ash", "bash", "dash", "fish", "ksh", "sh", "su", "zsh"}
	findActions = []string{"-exec", "-execdir", "-ok", "-okdir"}
)

// programName is in lower case, since macOS finds a program by any.
func programName(w word) string { return strings.ToLower(path.Base(w.text)) }

// unmask records all that the words of a simple command may run.
func (s *script) unmask(words []word, depth int) {
	name := programName(words[0])
	wrapped := slices.Contains(wrappers, name)
	if name == "command" && len(words) > 1 && strings.EqualFold(words[1].text, "-v") {
		wrapped = false
	}
	searching := false
	for i, tried := 0, 0; i < len(words); i++ {
		// Each wrapper has options of its own, so any of its words may be the program.
		if i > 0 && !wrapped {
			if name != "find" {
				return
			}
			if !slices.Contains(findActions, words[i-1].text) {
				continue
			}
			wrapped = slices.Contains(wrappers, programName(words[i]))
		}
		if tried++; tried > maxWrapperWords {
			s.blur("gives a wrapper too many arguments to search")
			return
		}
		s.runs = append(s.runs, words[i:])
		if !searching {
			// One nested script a command keeps the work linear.
			searching = s.nest(words[i:], i > 0, depth)
		} else if slices.Contains(shells, programName(words[i])) {
			s.blur("starts several shells")
		}
	}
}

// blur notes what guards cannot see in a command that a pattern may still cover.
func (s *script) blur(why string) { s.obscurity = cmp.Or(s.obscurity, why) }

// nest reads the shell text that words carry, and reports whether there was any.
func (s *script) nest(words []word, wrapped bool, depth int) bool {
	name := programName(words[0])
	switch {
	case wrapped && strings.Contains(words[0].text, " ") && !strings.Contains(words[0].text, "="):
		// As in `watch 'rm x'` and `env -S 'rm x'`.
		s.readNested(words[0].text, depth)
	case name == "eval":
		s.readNested(joinWords(words[1:]), depth)
	case name == "trap" && len(words) > 1:
		s.readNested(words[1].text, depth)
	case slices.Contains(shells, name):
		return s.nestShell(words[1:], depth)
	default:
		return false
	}
	return true
}

func (s *script) nestShell(args []word, depth int) bool {
	flag := slices.IndexFunc(args, func(w word) bool { return hasShortFlag(w.text, "c") })
	if flag < 0 {
		if !slices.ContainsFunc(args, func(w word) bool { return !strings.HasPrefix(w.text, "-") }) {
			s.blur("starts a shell that reads its input")
		}
		return false
	}
	// Options may come between -c and the script, so every word is tried.
	for _, w := range args[flag+1:] {
		if !strings.HasPrefix(w.text, "-") {
			s.readNested(w.text, depth)
		}
	}
	return true
}

// readNested adds to what guards see. Allow rules judge only the outer command.
func (s *script) readNested(text string, depth int) {
	if depth >= maxShellDepth {
		s.blur("nests shells too deeply")
		return
	}
	obstacle := s.obstacle
	tree, obscurity := parseShell(text)
	s.read(text, tree, obscurity, depth+1)
	s.obstacle = obstacle
}

// hasShortFlag reports whether arg is a cluster such as -rf with one of letters.
func hasShortFlag(arg, letters string) bool {
	return len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && strings.ContainsAny(arg, letters)
}

// spellings returns every text under which a guard should know the script.
func (s *script) spellings() []string {
	// The whole text is for patterns such as "curl * | sh".
	texts := []string{strings.Join(strings.Fields(s.text), " ")}
	for _, p := range s.parts {
		if p.env != "" {
			texts = append(texts, p.env+p.text)
		}
	}
	for _, words := range s.runs {
		text, name := joinWords(words), programName(words[0])
		texts = append(texts, text)
		if name != words[0].text {
			texts = append(texts, name+text[len(words[0].text):])
		}
		for _, args := range afterOptions(words[1:]) {
			texts = append(texts, name+" "+joinWords(args))
		}
	}
	return texts
}

// afterOptions returns the places where a subcommand may start, as push does in
// `git -C dir push`. An option may or may not take the next word as its value.
func afterOptions(args []word) [][]word {
	var starts [][]word
	for i := 0; i < min(len(args), maxWrapperWords); i++ {
		if strings.HasPrefix(args[i].text, "-") {
			continue
		}
		if i == 0 {
			break
		}
		starts = append(starts, args[i:])
		if !strings.HasPrefix(args[i-1].text, "-") {
			break
		}
	}
	return starts
}
