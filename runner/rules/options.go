package rules

import (
	"regexp"
	"slices"
	"strings"
)

// A commandPattern is a guard's command taken apart, so that it matches however
// the options are ordered, grouped or spelled.
type commandPattern struct {
	program string
	// subcommand holds the words before the first option or lone *. They must
	// be the first operands. Those in operands may be anywhere.
	subcommand, operands, options []string
	// open is set when further arguments may be there.
	open bool
}

var (
	commandSeparator = regexp.MustCompile(`\s*(\|\|?|&&|;)\s*`)
	letters          = regexp.MustCompile(`^-[a-zA-Z]+$`)

	// wordOptions have options such as -delete, which are not groups of letters.
	wordOptions = []string{"clang", "ffmpeg", "find", "gcc", "go", "java", "openssl", "terraform", "tofu", "xcodebuild"}

	// synonyms gives, by program or subcommand, what an option is short for.
	synonyms = map[string]map[string]string{
		"":             {"-f": "--force"},
		"chmod":        {"-R": "--recursive"},
		"chown":        {"-R": "--recursive"},
		"cp":           {"-r": "--recursive", "-R": "--recursive"},
		"curl":         {"-f": "--fail", "-X": "--request", "-d": "--data", "-F": "--form", "-T": "--upload-file", "-k": "--insecure"},
		"docker":       {"-v": "--volume", "-a": "--all"},
		"gh":           {"-X": "--method"},
		"git add":      {"-A": "--all"},
		"git branch":   {"-d": "--delete", "-D": "--delete --force"},
		"git commit":   {"-n": "--no-verify", "-a": "--all", "-m": "--message"},
		"git push":     {"-d": "--delete", "-u": "--set-upstream"},
		"git tag":      {"-d": "--delete"},
		"kubectl":      {"-f": "--filename", "-n": "--namespace", "-A": "--all-namespaces"},
		"npm":          {"-g": "--global"},
		"rm":           {"-r": "--recursive", "-R": "--recursive"},
		"sed":          {"-f": "--file", "-i": "--in-place"},
		"git checkout": {"-B": "-b --force"},
	}
)

func readCommandPatterns(pattern string) []commandPattern {
	var patterns []commandPattern
	for _, command := range commandSeparator.Split(withoutQuotes(pattern), -1) {
		words := strings.Fields(command)
		if len(words) == 0 {
			continue
		}
		p := commandPattern{program: programName(word{text: words[0]}), open: strings.Contains(command, "*")}
		leading := true
		for _, w := range words[1:] {
			leading = leading && w != "*" && w[0] != '-'
			switch {
			case leading:
				p.subcommand = append(p.subcommand, w)
			case w == "*":
			case w[0] == '-':
				options, value := p.readOption(w)
				if p.options = append(p.options, options...); value != "" {
					p.operands = append(p.operands, value)
				}
			default:
				p.operands = append(p.operands, w)
			}
		}
		patterns = append(patterns, p)
	}
	return patterns
}

// readOption returns the options in one word, each by its long name if known.
func (p commandPattern) readOption(text string) (options []string, value string) {
	text, value, _ = strings.Cut(text, "=")
	group := strings.TrimSuffix(text, "*")
	if slices.Contains(wordOptions, p.program) {
		return []string{"-" + strings.TrimLeft(text, "-")}, value
	} else if !letters.MatchString(group) {
		return []string{text}, value
	}
	scopes := []string{"", p.program}
	if len(p.subcommand) > 0 {
		scopes = append(scopes, p.program+" "+p.subcommand[0])
	}
	for _, letter := range group[1:] {
		short := "-" + string(letter)
		name := short
		for _, scope := range scopes {
			if long, known := synonyms[scope][short]; known {
				name = long
			}
		}
		options = append(options, strings.Fields(name)...)
	}
	return options, value
}

func (p commandPattern) matches(words []word) bool {
	if !matchText(p.program, programName(words[0])) {
		return false
	}
	return p.matchesArguments(words[1:], nil) || slices.ContainsFunc(afterOptions(words[1:]), func(args []word) bool {
		return p.subcommand != nil && p.matchesArguments(args, words[1:len(words)-len(args)])
	})
}

// matchesArguments looks for the subcommand at the start of args. global holds
// the program's own options, which came before.
func (p commandPattern) matchesArguments(args, global []word) bool {
	options, operands, values := p.split(args)
	if len(operands) < len(p.subcommand) || !slices.EqualFunc(p.subcommand, operands[:len(p.subcommand)], matchWord) {
		return false
	}
	operands = append(operands[len(p.subcommand):], values...)
	if !p.open && (len(options) != len(p.options) || len(operands) != len(p.operands)) {
		return false
	}
	globalOptions, globalOperands, globalValues := p.split(global)
	return eachMatches(p.options, append(options, globalOptions...), matchOption) &&
		eachMatches(p.operands, slices.Concat(operands, globalOperands, globalValues), matchWord)
}

// split sorts arguments. values are what follows the = of an option.
func (p commandPattern) split(args []word) (options, operands, values []string) {
	ended := false
	for _, arg := range args {
		switch text := arg.text; {
		case !ended && text == "--":
			ended = true
			if slices.Contains(p.options, text) {
				options = append(options, text)
			}
		case !ended && len(text) > 1 && text[0] == '-':
			more, value := p.readOption(text)
			if options = append(options, more...); value != "" {
				values = append(values, value)
			}
		case p.program == "git" && slices.Contains(operands, "push") && len(text) > 1 && text[0] == '+':
			options, operands = append(options, "--force"), append(operands, text[1:])
		case p.program == "git" && slices.Contains(operands, "push") && len(text) > 1 && text[0] == ':':
			options, operands = append(options, "--delete"), append(operands, text[1:])
		default:
			operands = append(operands, text)
		}
	}
	return options, operands, values
}

func eachMatches(patterns, texts []string, match func(pattern, text string) bool) bool {
	return !slices.ContainsFunc(patterns, func(pattern string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return match(pattern, text) })
	})
}

// matchWord takes ./build/ for build.
func matchWord(pattern, text string) bool {
	tidy := func(name string) string {
		if name = strings.ToLower(name); len(name) > 2 {
			return strings.TrimSuffix(strings.TrimPrefix(name, "./"), "/")
		}
		return name
	}
	return matchText(tidy(pattern), tidy(text))
}

// matchOption accepts --forc for --force, as git and GNU programs do.
func matchOption(pattern, option string) bool {
	rest, shortened := strings.CutPrefix(pattern, option)
	return matchText(pattern, option) || shortened && len(option) > len("--x") && !strings.HasPrefix(rest, "-")
}
