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
		"builtin", "bunx", "busybox", "caffeinate", "chroot", "command", "doas", "env", "exec", "flock", "gtimeout", "ionice",
		"nice", "noglob", "nohup", "npx", "parallel", "setsid", "stdbuf", "strace", "sudo", "taskset",
		"time", "timeout", "unshare", "uvx", "watch", "xargs",
	}
	// subcommandWrappers do the same after that word.
	subcommandWrappers = []string{
		"bun x", "bundle exec", "conda run", "direnv exec", "mise exec", "npm exec", "pdm run", "pipenv run", "pipx run",
		"pnpm dlx", "pnpm exec", "poetry run", "python -m", "uv run", "yarn dlx", "yarn exec",
	}
	shells = []string{"ash", "bash", "dash", "fish", "ksh", "sh", "su", "zsh"}
	// actions are the options of a search that a program follows.
	actions = map[string][]string{
		"fd":   {"-x", "-X", "--exec", "--exec-batch"},
		"find": {"-exec", "-execdir", "-ok", "-okdir"},
	}
	// extenders give the program that they run further arguments, which are not in the command.
	extenders = []string{"fd", "find", "parallel", "xargs"}
	// packageRunners run a program of the project by its name, if they have no such command.
	packageRunners  = []string{"pnpm", "yarn"}
	packageCommands = []string{"env", "install", "link", "ls", "patch", "rm", "test", "unlink"}
)

// programName is in lower case, since macOS finds a program by any.
func programName(w word) string { return strings.ToLower(path.Base(w.text)) }

// addRuns records all that the words of a simple command may run.
func (s *script) addRuns(words []word, depth int) {
	nested, takesText, extends := false, false, false
	for n, i := range programStarts(words) {
		if n == maxWrapperWords {
			s.addUnseen("gives a wrapper too many arguments to search")
			return
		}
		run, name, firstRun := words[i:], programName(words[i]), len(s.runs)
		isText := i > 0 && strings.Contains(words[i].text, " ") && !path.IsAbs(words[i].text)
		if !isText {
			s.runs = append(s.runs, run)
		}
		switch {
		case nested && takesText && isText:
			s.addUnseen("starts several shells")
		case nested:
			// Reading one nested script a command keeps the work linear.
			if slices.Contains(shells, name) {
				s.addUnseen("starts several shells")
			}
		case takesText && isText:
			s.readNested(words[i].text, depth)
			nested = true
		default:
			nested = s.nest(run, depth)
		}
		if extends {
			s.extended = append(s.extended, s.runs[firstRun:]...)
		}
		extends = extends || slices.Contains(extenders, name)
		// As in `watch 'rm x'` and `env -S 'rm x'`.
		takesText = takesText || name == "watch" || name == "parallel" || words[i].text == "-S"
	}
}

// programStarts returns the indexes of the words that may name a program. Each
// wrapper has options of its own, so any of its words may.
func programStarts(words []word) []int {
	starts := []int{0}
	name := programName(words[0])
	looksUp := name == "command" && len(words) > 1 && strings.EqualFold(words[1].text, "-v")
	wrapped := slices.Contains(wrappers, name) && !looksUp ||
		len(words) > 2 && slices.Contains(subcommandWrappers, withoutVersion(name)+" "+words[1].text)
	if len(words) > 1 && (slices.Contains(shells, name) || name == "source" || name == ".") && !strings.HasPrefix(words[1].text, "-") {
		return []int{0, 1} // The file of a script.
	}
	if len(words) > 1 && !wrapped && slices.Contains(packageRunners, name) && isPlain(words[1]) &&
		!slices.Contains(packageCommands, words[1].text) {
		return []int{0, 1}
	}
	for i := 1; i < len(words) && (wrapped || actions[name] != nil); i++ {
		if wrapped || slices.Contains(actions[name], words[i-1].text) {
			starts = append(starts, i)
			wrapped = wrapped || slices.Contains(wrappers, programName(words[i]))
		}
	}
	return starts
}

// evaluatesSubscript reports whether a builtin is given a variable to set or
// test. Bash runs what is in the subscript of `test -v 'a[$(rm x)]'`, for all
// its quotes.
func evaluatesSubscript(words []word) bool {
	switch words[0].text {
	case "printf":
		return len(words) > 1 && strings.HasPrefix(words[1].text, "-v")
	case "test", "[":
		return slices.ContainsFunc(words[1:], func(w word) bool { return w.text == "-v" })
	case "read", "unset", "wait", "getopts", "mapfile", "readarray":
		return slices.ContainsFunc(words[1:], func(w word) bool { return strings.Contains(w.text, "[") })
	}
	return false
}

// addUnseen notes what guards cannot see in a command that a pattern may still cover.
func (s *script) addUnseen(why string) { s.unseen = cmp.Or(s.unseen, why) }

// nest reads the shell text that words carry, and reports whether there was any.
func (s *script) nest(words []word, depth int) bool {
	name := programName(words[0])
	switch {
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
			s.addUnseen("starts a shell that reads its input")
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
		s.addUnseen("nests shells too deeply")
		return
	}
	obstacle := s.obstacle
	tree, unseen := parseShell(text)
	s.read(text, tree, unseen, depth+1)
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
	for _, words := range s.guardedRuns {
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
		if strings.HasPrefix(args[i].text, "-") || i == 0 && strings.HasPrefix(args[i].text, "+") { // As in cargo +nightly.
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
